import re
import tomllib
import tracemalloc
from pathlib import Path

import pytest

from clustervet.errors import InputError
from clustervet.files.toml import parse_toml
from ratings.scoring.method import parse_method

LONG = ".".join(["a"] * 15_000)
TOO_DEEP = [
    f"{LONG} = 1",
    f"[{LONG}]",
    f"[[{LONG}]]",
    f"x = {{ {LONG} = 1 }}",
    " . ".join(['"a"', "'b'", '"\\""'] * 2000) + " = 1",
    f'x = """a""""\n{LONG} = 1',
    f"x = '''a\\'''\n{LONG} = 1",
    f'# """\n{LONG} = 1',
    "\u00a0.\u00a0".join(["a"] * 5000) + " = 1",
    "x = " + "{ a.a.a.a.a = " * 200 + "1" + " }" * 200,
    "x = " + "[" * 300 + "]" * 300,
]
VALID = [
    f'x = "{LONG}"',
    f"x = '{LONG}'",
    f'x = """\n{LONG} = 1 \\""" ""\n{LONG}"""',
    f"x = '''\n'' {LONG} = 1\n'''",
    f"# {LONG} = 1",
    f'"{LONG}" = 1',
    f'x = "\\" {LONG}"',
    "x = [" + "1.5, " * 1000 + "]",
    ".".join(["a"] * 16) + " = 1",
]


@pytest.mark.parametrize("text", TOO_DEEP, ids=range(len(TOO_DEEP)))
@pytest.mark.parametrize("parse", [parse_toml, parse_method])
def test_deep_nesting_is_refused_in_little_memory(parse, text):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"deep\.toml.*nested"):
            parse(text, file="deep.toml")
        assert tracemalloc.get_traced_memory()[1] < 5 * 10**6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("text", VALID, ids=range(len(VALID)))
def test_dots_outside_keys_are_not_counted(text):
    assert parse_toml(text, file="x.toml", parse_float=float) == tomllib.loads(text)


def test_one_module_reads_toml():
    root = Path(__file__).parents[2]
    readers = [
        path.relative_to(root).as_posix()
        for app in ("clustervet", "ratings", "pricing", "procurement")
        for path in (root / app).rglob("*.py")
        if re.search(r"^\s*(import|from) tomllib", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert readers == ["clustervet/files/toml.py"]

"""The commands, flags, routes, settings, files and links that the manual names all exist."""

import re
from functools import cache
from importlib.util import find_spec
from math import prod

import pytest
from django.core.management import get_commands, load_command_class
from django.urls import is_valid_path

from clustervet.manual.commands import own_parsers, subcommands
from procurement.models.issued import Cause
from ratings.kit.cli import build_parser
from ratings.kit.options import Options
from tests.manual.pages import PAGES, blocks_of, inline_code_of, prose_of
from tests.support import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
_COMMAND = re.compile(r"(?:^|(?<=[ /]))(clustervet|kit\.pyz) +([a-z][^#|>;&\n]*)", re.M)
_FLAG = re.compile(r"(?<!\S)--[a-z][\w-]*")


def typed(page):
    """Each command in a block or in running text, on one line."""
    blocks = (block.code for block in blocks_of(page) if block.language in ("sh", "text"))
    return [*(code.replace("\\\n", " ") for code in blocks), *inline_code_of(page)]


def faults_in(text):
    for program, rest in _COMMAND.findall(text):
        words = rest.split()
        if program == "kit.pyz":
            parser = build_parser(Options())
        elif app := get_commands().get(name := words.pop(0)):
            parser = load_command_class(app, name).create_parser(program, name)
        else:
            yield name
            continue
        if words and (inner := subcommands(parser)):
            if words[0] not in inner:
                yield words[0]
                continue
            parser = inner[words[0]]
        yield from (flag for flag in _FLAG.findall(rest) if flag not in flags_of(parser))


def flags_of(parser):
    inner = (flag for each in subcommands(parser).values() for flag in flags_of(each))
    return {*parser._option_string_actions, *inner}


@cache
def every_flag():
    return set().union(*map(flags_of, [*own_parsers().values(), build_parser(Options())]))


@each_page
def test_commands_and_flags_are_the_parsers(page):
    assert [fault for text in typed(page) for fault in faults_in(text)] == []
    alone = (span.split()[0] for span in inline_code_of(page) if _FLAG.match(span))
    assert [flag for flag in alone if flag not in every_flag()] == []


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("clustervet dilligence .", "dilligence"),
        (".venv/bin/clustervet verify a.pdf --out b", "--out"),
        ("clustervet method adopt", "adopt"),
        ("0 * * * * python3 kit.pyz run --storage a --drills n1", "--drills"),
    ],
)
def test_a_wrong_command_is_found(text, fault):
    assert list(faults_in(text)) == [fault]


@each_page
def test_modules_make_targets_and_files_exist(page):
    text, makefile = "\n".join(typed(page)), (ROOT / "Makefile").read_text()
    assert [name for name in re.findall(r"python -m ([\w.]+)", text) if not find_spec(name)] == []
    targets = re.findall(r"^make ([a-z-]+)", text, re.M)
    assert [name for name in targets if f"\n{name}:" not in makefile] == []
    ours = r"(benchmarks|clustervet|fixtures|pricing|procurement|ratings|scripts|tests)/[\w./-]+"
    paths = {span for span in inline_code_of(page) if re.fullmatch(ours, span)}
    # The reader in that page's example is the reader's to write.
    paths -= {"ratings/readers/image_pull.py", "tests/ratings/samples/image-pull/"}
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_routes_exist(page):
    requests = (re.match(r"(?:GET|POST|PUT|PATCH) ([\w/-]+)", s) for s in inline_code_of(page))
    routes = [found[1].removeprefix("/api/v1/").replace("ID", "1") for found in requests if found]
    assert [route for route in routes if not is_valid_path(f"/api/v1/{route}")] == []


@each_page
def test_settings_are_read(page):
    source = (ROOT / "clustervet/settings.py").read_text()
    source += "".join(path.read_text() for path in (ROOT / "ratings/kit").glob("*.py"))
    names = re.findall(r"\bCLUSTERVET_[A-Z0-9_]+", page.read_text("utf-8"))
    assert [name for name in names if f'"{name}"' not in source] == []


def test_the_table_of_settings_gives_the_defaults():
    source = (ROOT / "clustervet/settings.py").read_text()
    rows = [row.split("|") for row in prose_of(ROOT / "docs/deployment.md").splitlines()]
    calls = re.findall(r'env\.(?:int|bool)\(\s*"([A-Z]\w+)", ([\w *]+)\)', source)
    assert len(calls) > 8
    for name, default in calls:
        [shown] = (row[2] for row in rows if len(row) > 2 and f"`{name}`" in row[1])
        value = {"True": "On", "False": "Off"}.get(default) or prod(map(int, default.split("*")))
        assert str(value) in shown.replace(",", "").split(), name


@pytest.mark.parametrize("walk", ["analysts.md", "buyers.md", "procurement.md"])
def test_the_walks_name_real_buttons(walk):
    sources = [*(ROOT / "templates").rglob("*.html"), *ROOT.glob("*/admin/*.py")]
    sources += ROOT.glob("*/pages/**/*.py")
    shown = " ".join(" ".join(path.read_text("utf-8").split()) for path in sources)
    names = re.findall(r"\*\*([^*]+)\*\*", " ".join(prose_of(ROOT / "docs" / walk).split()))
    assert names
    # The page fills in the claim's next state.
    names = [name.replace("Record as sent", "Record as") for name in names]
    assert [name for name in names if name not in shown] == []


def test_every_cause_of_an_outdated_document_is_explained():
    assert set(Cause.values) - set(inline_code_of(ROOT / "docs/mending.md")) == set()


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    found = re.findall(r'\]\(([^)\s]+)\)|<img src="([^"]+)"', prose_of(page))
    for link in (text or picture for text, picture in found):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) - {target for target, _ in links_of(PAGES[0])} == set()
    shown = {target for page in PAGES for target, _ in links_of(page)}
    assert set((ROOT / "docs/images").iterdir()) - shown == set()

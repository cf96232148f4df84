"""The manual and the commented example must keep up with the dataclasses."""

import dataclasses
import re
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest

from clustervet.intake.hints import Hints
from clustervet.paths import FIXTURES
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms

MANUAL = Path(__file__).parents[3] / "docs/tender-folder.md"
FILES = [
    ("tender.toml", TenderTerms, "", ""),
    ("bid.toml", BidTerms, "", "bids/tortoise"),
    ("evidence.toml", Hints, "files", "bids/tortoise"),
]


def parts(hint):
    yield hint
    if get_origin(hint) is not Literal:
        for argument in get_args(hint):
            yield from parts(argument)


def keys(kind, table):
    """The table, name and choices of every key that holds a value."""
    hints = get_type_hints(kind)
    for field in dataclasses.fields(kind):
        within = list(parts(hints[field.name]))
        if inner := next(filter(dataclasses.is_dataclass, within), None):
            yield from keys(inner, f"{table}.{field.name}".lstrip("."))
        else:
            literals = [part for part in within if get_origin(part) is Literal]
            yield table, field.name, [choice for part in literals for choice in get_args(part)]


def documented(file):
    section = MANUAL.read_text("utf-8").split(f"\n## {file}\n")[1].split("\n## ")[0]
    table, rows = "", {}
    for line in section.splitlines():
        if line.startswith("### "):
            table = line.strip("#`[] ")
        elif line.startswith("| `"):
            _, names, meaning, _ = line.split("|")
            rows |= {(table, name): meaning for name in re.findall(r"`(\w+)`", names)}
    return rows


@pytest.mark.parametrize(("file", "kind", "top", "folder"), FILES)
def test_the_manual_lists_exactly_the_keys_with_their_choices(file, kind, top, folder):
    rows = documented(file)
    expected = list(keys(kind, top))
    assert set(rows) - {("files", "pattern")} == {(table, name) for table, name, _ in expected}
    for table, name, choices in expected:
        assert all(f"`{choice}`" in rows[table, name] for choice in choices), name


@pytest.mark.parametrize(("file", "kind", "top", "folder"), FILES)
def test_the_commented_example_shows_every_key_and_choice(file, kind, top, folder):
    text = (FIXTURES / "example-tender" / folder / file).read_text("utf-8")
    for _, name, choices in keys(kind, top):
        assert re.search(rf"\b{name} = ", text), name
        assert all(choice in text for choice in choices), name

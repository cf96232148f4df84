"""Every term is declared in full, and the manual keeps up with the declarations."""

import re
import shutil
from string import Formatter

import pytest
from django.core.management import CommandError, call_command

from clustervet.intake.hints import Hints
from clustervet.paths import FIXTURES
from clustervet.terms.tree import all_terms, terms_of
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from tests.support import ROOT

MANUAL = ROOT / "docs/tender-folder.md"
EVERY_TERM = [*all_terms(BidTerms).values(), *all_terms(TenderTerms).values()]


@pytest.fixture
def docs(tmp_path):
    return shutil.copytree(ROOT / "docs", tmp_path / "docs", ignore=shutil.ignore_patterns("*.png"))


def test_the_manual_is_current(docs):
    """`clustervet reference` brings it up to date."""
    call_command("reference", docs)
    for page in docs.glob("*.md"):
        assert page.read_text("utf-8") == (ROOT / "docs" / page.name).read_text("utf-8"), page.name


def test_an_edited_table_is_written_again_and_a_lost_mark_is_named(docs):
    page, text = docs / MANUAL.name, MANUAL.read_text("utf-8")
    page.write_text(text.replace("| `setup_fee` |", "| `fee` |"), "utf-8")
    call_command("reference", docs)
    assert page.read_text("utf-8") == text
    page.write_text(text.replace("<!-- end of bid keys -->", ""), "utf-8")
    with pytest.raises(CommandError, match="end of bid keys"):
        call_command("reference", docs)


def test_every_term_has_a_label_and_a_bids_has_help():
    assert [term.key for term in EVERY_TERM if not term.declared.label] == []
    # A spreadsheet refuses a prompt of over 255 characters.
    bids = all_terms(BidTerms).values()
    assert [term.key for term in bids if not 0 < len(term.declared.help) <= 255] == []


def test_a_percentage_says_so_since_cells_and_forms_go_by_the_unit():
    assert [t.key for t in EVERY_TERM if t.name.endswith("percent") != t.is_percent] == []


def test_wording_names_only_choices_and_columns_that_exist():
    for term in EVERY_TERM:
        assert term.declared.choices.keys() <= set(term.choices), term.key
        named = {name for _, name, _, _ in Formatter().parse(term.declared.row) if name}
        assert named <= term.children.keys(), term.key


def test_the_manual_and_the_example_show_every_key_of_evidence_toml():
    section = MANUAL.read_text("utf-8").split("\n## evidence.toml\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1:3] for line in section.splitlines() if line.startswith("| `")]
    meanings = {name: text for names, text in rows for name in re.findall(r"`(\w+)`", names)}
    example = (FIXTURES / "example-tender/bids/tortoise/evidence.toml").read_text("utf-8")
    assert set(meanings) == {"pattern", *terms_of(Hints)}
    for name, term in terms_of(Hints).items():
        assert re.search(rf"\b{name} = ", example), name
        assert all(f"`{c}`" in meanings[name] and c in example for c in term.choices), name

import io
import re
from dataclasses import replace
from datetime import date

import pytest
from pypdf import PdfReader

from procurement.contracts.statement import InService
from procurement.rendering.statement import render_claim, render_statement
from tests.procurement.contracts.months import LOG, down, statement
from tests.support import pdf_pages

LINE = "<b>gpu-1</b> NVRM: Xid 79, GPU has fallen off the bus"


@pytest.fixture(scope="module")
def missed():
    """462 of 46,080 node-hours are down, which earns 30% of 512 GPUs x 720 h x $2."""
    return statement(
        down("gpu-1", 0, 462),
        down("gpu-2", 5, 0.01, cause="A blip"),
        terms={
            "citations": {"sla": {"document": "msa.pdf", "page": 14}},
            "parties__signing_entity": "Invented Holdings Two LLC",
        },
        reference="MSA-0042",
        timezone="UTC",
    )


def words(pdf):
    # The extractor reads the kerning after a 7 as a space.
    return [re.sub(r"7 (?=[,.])", "7", " ".join(page.split())) for page in pdf_pages(pdf)]


def test_the_first_page_gives_the_credit_and_its_deadline(missed):
    pages = words(render_statement(missed, number="2027-04/1"))
    for text in ("commitment missed", "98.997%", "$221,184.00", "claim by 29 Jun 2027"):
        assert text in pages[0]
    # The job of 64 nodes could not be placed for 462 of 720 hours, at $16 a node-hour.
    for text in ("Loss of at least $473,088", "at least $251,904", "at most 35.8%", "resumed_at"):
        assert text in " ".join(pages)
    assert "A blip" in " ".join(pages)


def test_a_statement_with_no_charges_shows_no_money(missed):
    pdf = render_statement(replace(missed, charges=None), number="1")
    text = " ".join(words(pdf))
    assert "98.997%" in text
    assert not re.search(r"\$|USD|221,184|737,280", text)
    assert not PdfReader(io.BytesIO(pdf)).attachments


def test_a_month_with_no_logs_is_unknown():
    text = " ".join(words(render_statement(statement(windows=()), number="1")))
    assert "availability unknown" in text
    assert "Credit due unknown" in text
    assert "100" not in text


def test_a_claim_holds_its_evidence_and_none_of_the_buyers_own_figures(missed):
    lines = {(LOG.sha256, LOG.line): LINE}
    pdf = render_claim(missed, number="1", buyer="Invented Lab", log_lines=lines)
    pages = words(pdf)
    for text in ("We claim $221,184.00", "msa.pdf, page 14", "29 Jun 2027", "Invented Lab"):
        assert text in pages[0]
    for text in (
        "To Invented Holdings Two LLC",
        "signed on 10 Dec 2026",
        "MSA-0042",
        "GPU fee alone, $737,280.00",
        "gpu-1, at 35.833%",
        "applied the steps to their average",
    ):
        assert text in pages[0]
    text = " ".join(pages)
    assert LINE in text
    assert not re.search("forecast|goodput|loss|uncompensated|terminate|blip", text, re.I)
    assert not PdfReader(io.BytesIO(pdf)).attachments


def test_a_claim_gives_the_days_and_nodes_that_its_fee_is_for():
    days = (
        InService(64, date(2027, 1, 1), date(2027, 4, 11)),
        InService(32, date(2027, 4, 21)),
        InService(32, date(2027, 4, 26)),
    )
    month = statement(down("gpu-1", 100, 500), in_service=days)
    letter = words(render_claim(month, number="1", buyer="Invented Lab", log_lines={}))[0]
    assert f"${(10 * 64 + 5 * 32 + 5 * 64) * 24 * 16:,}.00" in letter
    for page in (letter, words(render_statement(month, number="1"))[0]):
        assert "64 nodes in service" not in page
        assert (
            "64 nodes from 1 Apr 2027 to 10 Apr 2027; 32 nodes from 21 Apr 2027 to 25 Apr 2027; "
            "64 nodes from 26 Apr 2027 to 30 Apr 2027"
        ) in page


def test_there_is_no_claim_without_a_credit():
    with pytest.raises(ValueError, match="credit due"):
        render_claim(statement(), number="1", buyer="Invented Lab", log_lines={})

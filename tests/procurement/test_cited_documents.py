"""A bidder cannot borrow the trust in the buyer's documents for a claim of its own choosing."""

from dataclasses import replace

import pytest

from clustervet.intake.hints import Hints
from clustervet.intake.listings import Listing, hints_by_name
from clustervet.jobs.embedded import run_until_idle
from procurement.services.bid_files import remove_file, revise_from_file
from procurement.services.folders import load_folder
from procurement.services.inputs import inputs_for
from procurement.terms.bid import BidAnswer
from procurement.terms.folder import read_folder
from procurement.terms.workbook import bid_workbook
from ratings.models import Evidence
from ratings.scoring.answers import is_independent
from ratings.scoring.method import shipped_method
from ratings.services.evidence import add_evidence, correct_evidence
from tests.procurement.builders import AS_OF
from tests.support import BID_TOML, SOUND_EVIDENCE, TENDER_TOML, make_bid

REPORT = SOUND_EVIDENCE / "documents/soc2-report.pdf"
CITED = BidAnswer(answer="yes", document="soc2.pdf", independent=True)
OURS = BID_TOML + (
    '[answers]\nattestation = { answer = "yes", document = "soc2.pdf", independent = true }\n'
)


def trusted(bid):
    run_until_idle()
    answers = inputs_for(bid.revision, AS_OF).evidence.answers
    return {each.criterion for each in answers if is_independent(each)}


def returned(bid, **answers):
    terms = bid.revision.terms
    filled = replace(terms, answers=terms.answers | answers)
    return bid_workbook(bid.tender.terms, shipped_method(), filled)


@pytest.fixture
def bid(procurer):
    bid = make_bid(procurer, toml=OURS)
    hints, owner = Hints(supplied_by="buyer"), procurer.organisation
    add_evidence(bid.cluster, REPORT, name="soc2.pdf", hints=hints, owner=owner)
    return bid


def test_a_workbooks_citation_counts_once_the_buyer_has_checked_it(bid, procurer):
    revise_from_file(bid, returned(bid, **{"tenant-privacy": CITED}), name="bid.xlsx", anyway=True)
    assert trusted(bid) == {"attestation"}
    [note] = inputs_for(bid.revision, AS_OF).notes
    assert "cites soc2.pdf for tenant-privacy" in str(note)

    checked = Hints(supplied_by="buyer", supports="tenant-privacy")
    report = Evidence.unscoped.get(cluster=bid.cluster)
    correct_evidence(report, checked, reason="Read page 12.", user=procurer)
    assert trusted(bid) == {"attestation", "tenant-privacy"}


def test_undoing_a_later_file_does_not_make_the_citation_the_buyers(bid, procurer):
    revise_from_file(bid, returned(bid, **{"tenant-privacy": CITED}), name="1.xlsx", anyway=True)
    _, later = revise_from_file(bid, OURS.encode(), name="bid.toml", anyway=True)
    remove_file(later, reason="Wrong file.", user=procurer)
    assert "tenant-privacy" in bid.revision.terms.answers
    assert trusted(bid) == {"attestation"}


def test_a_folders_workbook_needs_the_buyers_word_too(bid, outsider, tmp_path):
    (tmp_path / "bids/acme/evidence").mkdir(parents=True)
    (tmp_path / "tender.toml").write_text(TENDER_TOML)
    (tmp_path / "bids/acme/bid.xlsx").write_bytes(returned(bid, **{"tenant-privacy": CITED}))
    (tmp_path / "bids/acme/evidence/soc2.pdf").write_bytes(REPORT.read_bytes())
    (tmp_path / "bids/acme/evidence.toml").write_text(
        '[[files]]\npattern = "*"\nsupplied_by = "buyer"\nsupports = ["attestation"]\n'
    )
    tender = load_folder(read_folder(tmp_path), outsider.organisation)
    assert trusted(tender.bids.get()) == {"attestation"}


def test_a_listing_that_came_with_the_files_cannot_say_what_they_bear_out():
    text = '[[files]]\npattern = "*"\nsupports = ["attestation"]\n'
    hints, notes = hints_by_name([Listing(text, "evidence.toml", foreign=True)], ["a.pdf"], Hints())
    assert (hints["a.pdf"].supports, len(notes)) == (None, 1)

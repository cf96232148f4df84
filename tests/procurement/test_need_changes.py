"""A change to what is being bought, once bids are in, is on record wherever it came from."""

from dataclasses import replace

import pytest

from procurement.models import Tender
from procurement.services.diligence import run_diligence
from procurement.services.dossiers import issue_comparison
from procurement.services.tenders import save_tender
from procurement.terms.folder import parse_terms, read_folder
from procurement.terms.tender import TenderTerms
from tests.doors import Log
from tests.procurement.pages.browsing import submit
from tests.support import BID_TOML, TENDER_TOML, bearer, make_bid

LISTED = """
[[need_changes]]
dated = 2026-11-02
by = "The board"
reason = "A team left."
term = "need.gpus"
before = "64"
after = "32"
"""


@pytest.fixture(params=["page", "api"])
def change(request, client, procurer):
    client.force_login(procurer)
    headers = bearer(procurer)

    def send(tender, reason):
        if request.param == "page":
            typed = {"need.gpus": "32", "must_haves.regions": "KR\nJP", "reason": reason}
            return submit(client, f"/tenders/{tender.pk}/edit/", typed).text
        terms = {"need": {"gpus": 32}, "must_haves": {"regions": ["KR", "JP"]}}
        body = {"terms": terms | {"need_changes": []}, "reason": reason}
        path = f"/api/v1/tenders/{tender.pk}/"
        return client.patch(path, body, "application/json", headers=headers).text

    return send


def test_a_change_needs_a_reason_and_keeps_both_values(procurer, change, quick_pdfs):
    tender, log = make_bid(procurer).tender, Log()
    assert "Say why this has to change: GPUs, Allowed regions." in change(tender, " ")
    assert log.read() == []
    for _ in range(2):
        assert "A team left." in change(tender, "A team left.")
    tender.refresh_from_db()
    assert [(c.by, c.term, c.before, c.after) for c in tender.terms.need_changes] == [
        ("procurer", "need.gpus", "64", "32"),
        ("procurer", "must_haves.regions", "none", "KR; JP"),
    ]
    (entry,) = log.read()
    assert "GPUs: from 64 to 32." in entry[3]
    printed = " ".join(map(str, issue_comparison(tender).contents.award_rule))
    assert "procurer changed “GPUs” from 64 to 32. Reason: A team left." in printed


def test_before_the_first_bid_the_need_changes_freely(procurer, change):
    terms = parse_terms(TenderTerms, TENDER_TOML, file="")
    change(save_tender(Tender(owner=procurer.organisation), terms), "")
    terms = Tender.unscoped.get().terms
    assert (terms.need.gpus, terms.need_changes) == (32, ())


def test_a_new_title_needs_no_reason(procurer):
    tender, log = make_bid(procurer).tender, Log()
    save_tender(tender, replace(tender.terms, title="Another"), user=procurer)
    assert tender.terms.need_changes == ()
    assert log.read()[0][3] == "Title: from Invented tender to Another."


@pytest.mark.parametrize(
    ("loaded_before", "listed", "reason"),
    [
        (False, LISTED, "A team left."),
        (True, LISTED, "A team left."),
        (True, "", "Loaded again from its folder."),
    ],
    ids=["listed", "listed and seen", "seen"],
)
def test_a_folder_shows_its_change(procurer, tmp_path, quick_pdfs, loaded_before, listed, reason):
    (tmp_path / "bids/a").mkdir(parents=True)
    (tmp_path / "bids/a/bid.toml").write_text(BID_TOML)
    changed = TENDER_TOML.replace("gpus = 64", "gpus = 32") + listed
    for text in [TENDER_TOML] * loaded_before + [changed, changed]:
        (tmp_path / "tender.toml").write_text(text)
        done = run_diligence(read_folder(tmp_path), procurer.organisation)
    printed = " ".join(map(str, done.comparison.contents.award_rule))
    assert printed.count("changed “GPUs”") == 1
    assert f"from 64 to 32. Reason: {reason}" in printed

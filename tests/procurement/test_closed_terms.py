"""An award closes the terms for every caller, and the same terms again do no harm."""

from dataclasses import replace

import pytest

from clustervet.errors import InputError
from procurement.models import ContractTerms, Tender
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_dossier
from procurement.services.tenders import record_bid, save_tender
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from tests.support import BID_TOML, TENDER_TOML, make_bid, make_cluster


@pytest.fixture
def won(procurer, quick_pdfs):
    bid = make_bid(procurer)
    issue_dossier(bid)
    record_award(bid, reason="Cheapest.", by=procurer)
    return bid


def test_services_refuse_changes_and_accept_the_same_terms(won):
    tender, terms = won.tender, won.revision.terms
    for change in (
        lambda: save_tender(tender, replace(tender.terms, title="Another")),
        lambda: record_bid(tender, "first", replace(terms, provider="Invented Other")),
        lambda: record_bid(tender, "first", terms, cluster=make_cluster()),
        lambda: record_bid(tender, "late", terms),
    ):
        with pytest.raises(InputError, match="terms are closed"):
            change()
    save_tender(tender, parse_terms(TenderTerms, TENDER_TOML, file="tender.toml"))
    assert record_bid(tender, "first", terms, lock=False) == won
    assert ContractTerms.unscoped.count() == 1
    assert Tender.unscoped.get().title == "Invented tender"


def test_the_admin_says_why_it_refuses(won, admin_client):
    for page, form in (
        (f"tender/{won.tender_id}/change", {"terms": TENDER_TOML.replace("64", "128")}),
        (f"bid/{won.pk}/change", {"terms": BID_TOML.replace("2.5", "2")}),
        ("bid/add", {"tender": won.tender_id, "name": "late", "terms": BID_TOML}),
    ):
        assert "terms are closed" in admin_client.post(f"/admin/procurement/{page}/", form).text

"""A bid keeps its own size and term, from its entry to its contract."""

from dataclasses import replace
from datetime import date
from importlib import import_module

import pytest
from django.apps import apps

from clustervet.errors import ClashError, InputError
from procurement.models import ContractTerms, Tender
from procurement.services.amendments import agreement_of, amend_contract
from procurement.services.awards import record_award, undo_award
from procurement.services.contracts import contract_from_award
from procurement.services.dossiers import issue_dossier
from procurement.services.tenders import record_bid, save_tender
from tests.procurement.builders import bid_inputs
from tests.support import bearer

pytestmark = pytest.mark.usefixtures("quick_pdfs")
NEED = {"need__gpus": 512, "need__start": "2027-02-01", "need__term_months": 12}
TOTAL = {
    "price__per_gpu_hour": None,
    "price__total": 215 * 512 * 8760 // 100,
    "cluster__nodes": 256,
}


@pytest.fixture
def tender(procurer):
    return save_tender(Tender(owner=procurer.organisation), bid_inputs(tender=NEED).tender)


def entered(tender, name="one", **changes):
    return record_bid(tender, name, bid_inputs(provider=f"Invented {name}", **changes).bid)


def grow(tender):
    tender.refresh_from_db()
    need = replace(tender.terms.need, gpus=1024, term_months=24)
    save_tender(tender, replace(tender.terms, need=need), reason="A larger model.")


def shape(bid):
    cost = issue_dossier(type(bid).unscoped.get(pk=bid.pk)).contents.cost
    return cost.gpus, cost.term_months, float(cost.headline_per_gpu_hour.amount)


def test_a_total_is_not_spread_over_a_need_that_grew(tender):
    bid = entered(tender, **TOTAL)
    grow(tender)
    assert shape(bid) == (512, 12, 2.15)
    assert shape(entered(tender, **TOTAL, sla__log_access=False)) == (512, 12, 2.15)
    assert shape(entered(tender, price__per_gpu_hour="2", cluster__nodes=256)) == (1024, 24, 2)


def test_stored_bids_take_the_need_from_the_tenders_history(tender):
    entered(tender, **TOTAL)
    grow(tender)
    entered(tender, **TOTAL, sla__log_access=False)
    entered(tender, "two", **TOTAL)
    ContractTerms.unscoped.update(entered_gpus=0, entered_term_months=0)
    migration = import_module("procurement.migrations.0011_entered_size_and_split_awards")
    migration.record_entered_need(apps, None)
    stored = ContractTerms.unscoped.order_by("id").values_list(
        "entered_gpus", "entered_term_months"
    )
    assert list(stored) == [(512, 12), (512, 12), (1024, 24)]


def test_a_split_award_makes_a_contract_for_each_part(tender, procurer, client):
    part = entered(tender, "part", cluster__nodes=16, price__term_months=18)
    whole = entered(tender, "whole", price__fewest_gpus=256, **TOTAL)
    for bid in (part, whole):
        issue_dossier(bid)
    with pytest.raises(InputError, match="smallest order is 256"):
        record_award(whole, reason="Too few.", by=procurer, gpus=128)
    first = record_award(part, reason="Cheap.", by=procurer, gpus=128)
    with pytest.raises(ClashError):
        record_award(whole, reason="All of it.", by=procurer)
    client.force_login(procurer)
    assert "Award a further part" in client.get(f"/tenders/{tender.pk}/").text
    rest = {"bid": whole.pk, "gpus": 384, "reason": "The rest."}
    assert client.post(f"/tenders/{tender.pk}/award/", rest).status_code == 302
    again = client.post("/api/v1/awards/", rest, "application/json", headers=bearer(procurer))
    assert (again.status_code, again.json()["gpus"]) == (200, 384)

    awards = Tender.unscoped.get().standing_awards
    small, large = (contract_from_award(a, signed_on=date(2026, 12, 20)) for a in awards)
    assert [sum(t.gpus for t in c.tranches.all()) for c in (small, large)] == [128, 384]
    assert [c.term_ends_on for c in (small, large)] == [date(2028, 7, 31), date(2028, 1, 31)]
    assert float(large.baseline.cost.headline_per_gpu_hour.amount) == 2.15

    signed = agreement_of(small)
    more = replace(signed, need=replace(signed.need, gpus=256, term_months=20))
    amend_contract(small, more, reason="Mistyped.", user=procurer)
    small.refresh_from_db()
    assert (small.baseline.cost.gpus, small.baseline.cost.term_months) == (256, 20)
    with pytest.raises(ClashError, match="was made from this award"):
        undo_award(first, reason="No.", user=procurer)

"""A slip in a day, month or year is refused by the page and the API alike."""

from datetime import UTC, date, datetime, timedelta

import pytest
from django.utils import timezone

from clustervet.errors import InputError
from procurement.models import Claim, Contract
from procurement.services import claim_corrections
from procurement.services.acceptance import record_delivery
from procurement.services.claims import move_claim
from procurement.services.contracts import enter_contract
from procurement.services.rulings import rule_on_outage
from tests.doors import Doors
from tests.procurement.builders import bid_inputs
from tests.procurement.contracts.deeds import WHY, amend, bad_april

SIGNED = date(2026, 12, 10)


@pytest.fixture(autouse=True)
def _noon_on_15_june_2027(monkeypatch):
    offset = datetime(2027, 6, 15, 12, tzinfo=UTC) - datetime.now(UTC)
    monkeypatch.setattr(timezone, "now", lambda: datetime.now(UTC) + offset)


@pytest.fixture
def sign(procurer, quick_pdfs):
    def signed_on(day, **tender):
        inputs = bid_inputs(tender=tender)
        return enter_contract(procurer.organisation, inputs.tender, inputs.bid, signed_on=day)

    return signed_on


@pytest.fixture
def claim(sign):
    """For an outage that began on 2 April."""
    return bad_april(sign(SIGNED)).claims.get()


@pytest.fixture
def refusals(procurer):
    """What the page and the API say of one field, which must be the same."""
    doors = Doors(procurer)

    def said(page, method, route, field, **body):
        shown = doors.page(f"/contracts/{page}/", **body)
        answered = doors.api(method, route, **body)
        assert list(shown) == list(answered) == [field]
        assert shown[field][0].lower().rstrip(".") in str(answered[field]).lower()
        return shown[field][0]

    return said


def test_a_claim_is_sent_after_its_downtime_began_and_settled_by_today(claim, refusals):
    path = f"claims/{claim.pk}"
    for day in ("2026-05-03", "2027-03-31", "2027-04-01"):
        assert "began on 2 Apr 2027" in refusals(path, "patch", path, "on", state="sent", on=day)
    assert "not come" in refusals(path, "patch", path, "on", state="sent", on="2027-06-17")
    assert Claim.unscoped.get().state == "draft"
    move_claim(claim, "sent", on=date(2027, 4, 2))
    for state in ("paid", "refused"):
        assert "not come" in refusals(path, "patch", path, "on", state=state, on="2028-05-20")
        assert "before it was" in refusals(path, "patch", path, "on", state=state, on="2027-04-01")
    # It is already the 16th in Auckland.
    assert move_claim(claim, "paid", on=date(2027, 6, 16)).settled_on == date(2027, 6, 16)


def test_a_correction_is_held_to_the_same_days(claim, refusals):
    move_claim(claim, "sent", on=date(2027, 5, 3))
    move_claim(claim, "paid", on=date(2027, 5, 20))
    for path, field, day, cause in (
        ("correct", "sent_on", "2027-03-03", "before the downtime"),
        ("correct", "sent_on", "2027-05-21", "after it was settled"),
        ("payment/correct", "on", "2027-05-02", "before it was sent"),
        ("payment/correct", "on", "2028-05-20", "not come"),
    ):
        path = f"claims/{claim.pk}/{path}"
        assert cause in refusals(path, "post", path, field, reason="A slip.", **{field: day})


def test_a_months_claims_are_sent_in_the_order_of_their_versions(claim):
    move_claim(claim, "sent", on=date(2027, 5, 3))
    amend(claim.contract, terms__price__per_gpu_hour="2.5")
    second = claim_corrections.reissue_claim(claim, **WHY)
    with pytest.raises(InputError, match="that it replaces was sent, on 2027-05-03"):
        move_claim(second, "sent", on=date(2027, 5, 2))
    move_claim(second, "sent", on=date(2027, 5, 10))
    with pytest.raises(InputError, match="that replaces it was sent, on 2027-05-10"):
        claim_corrections.correct_claim(claim, sent_on=date(2027, 5, 11), **WHY)


def test_an_impossible_day_on_record_blocks_no_other_correction(claim):
    wrong = date(2028, 5, 3)
    Claim.unscoped.update(state="paid", sent_on=wrong, settled_on=wrong)
    claim_corrections.correct_claim(claim, sent_on=wrong, note="Ticket 7", **WHY)
    claim_corrections.correct_payment(claim, on=wrong, amount=claim.amount.amount, **WHY)
    assert Claim.unscoped.get().note == "Ticket 7"
    assert Claim.unscoped.get().paid == claim.amount


def test_a_contract_is_signed_by_today_and_within_its_term(sign):
    with pytest.raises(InputError, match=r"signed_on.*not come"):
        sign(date(2027, 12, 10))
    with pytest.raises(InputError, match=r"signed_on.*after the last day, 2027-03-31"):
        sign(date(2027, 4, 10), need__term_months=3)
    assert not Contract.unscoped.exists()
    contract = sign(date(2027, 1, 10), need__term_months=3)
    for day, cause in (("2027-12-10", "not come"), ("2027-04-10", "after the last day")):
        with pytest.raises(InputError, match=cause):
            amend(Contract.unscoped.get(), signed_on=day)
    assert Contract.unscoped.get().signed_on == contract.signed_on


def test_a_delivery_falls_between_signing_and_today_within_the_term(sign, refusals):
    tranche = sign(SIGNED, need__term_months=3).tranches.get()
    path = f"tranches/{tranche.pk}"
    for day, cause in (
        ("2026-01-04", "before signing"),
        ("2028-01-04", "not come"),
        ("2027-04-01", "after the last day"),
    ):
        assert cause in refusals(path, "patch", path, "delivered_on", delivered_on=day)
    assert record_delivery(tranche, date(2027, 1, 4)).delivered_on == date(2027, 1, 4)


def test_an_amendment_may_lie_ahead_but_only_within_the_term(sign):
    contract = sign(SIGNED)
    for day, cause in ((date(2026, 9, 1), "before signing"), (date(2028, 9, 1), "last day")):
        with pytest.raises(InputError, match=cause):
            amend(contract, day, terms__price__per_gpu_hour="2.5")
    assert amend(contract, date(2027, 9, 1), terms__price__per_gpu_hour="2.5").version == 2


def test_no_outage_is_ruled_to_have_ended_on_a_day_to_come(claim):
    [entry], later = claim.statement.contents.entries, timezone.now() + timedelta(days=30)
    with pytest.raises(InputError, match=r"ended_at.*not come"):
        rule_on_outage(claim.contract, entry, verdict="ended", ended_at=later, **WHY)

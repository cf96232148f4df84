from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO

import pytest
from django.core import mail
from pypdf import PdfReader

from clustervet.errors import InputError
from clustervet.i18n.messages import verbatim
from clustervet.jobs.embedded import run_until_idle
from clustervet.money import Money
from pricing.indices.series import IndexPoint
from procurement.rendering.renewal import render_brief
from procurement.renewal.brief import RenewalAsk
from procurement.services import renewals
from procurement.services.claims import move_claim
from procurement.services.renewal_briefs import issue_brief
from procurement.services.statements import issue_statement
from tests.procurement.contracts.deeds import amend, bad_april, log_outage
from tests.procurement.contracts.uploads import table, upload
from tests.procurement.invoices.billing import bill, gpus, sign

RENEWS = {
    "automatic": True,
    "notice_days": 90,
    "term_months": 12,
    "price": "capped",
    "rise_percent": 5,
}
NOTICE_BY = date(2027, 10, 2)


@pytest.fixture
def contract(procurer, monkeypatch):
    procurer.email = "procurer@example.invalid"
    procurer.save()

    def today(self, now=None):
        return now.date() if now else date(2027, 7, 15)

    monkeypatch.setattr("procurement.models.Contract.today", today)
    return sign(procurer, renewal=RENEWS)


def subjects_by(*days_before):
    for days in days_before:
        renewals.remind_of_renewals(datetime.combine(NOTICE_BY - timedelta(days), time(), UTC))
    run_until_idle()
    return [each.subject for each in mail.outbox]


def test_each_reminder_comes_once_and_a_break_is_followed_by_one(contract):
    assert subjects_by(151) == []
    [first] = subjects_by(150, 149, 91)
    assert "Decide by 2 Oct 2027" in first
    assert contract.briefs.count() == 1
    assert len(subjects_by(10, 10, 8)) == 2
    assert "was 2 Oct 2027" in subjects_by(-5, -6)[-1]
    assert len(subjects_by(-200)) == 3


def test_reminders_stop_at_a_decision_and_start_again_for_a_longer_term(contract):
    renewals.record_decision(contract, "renew", user=None)
    assert subjects_by(30) == []
    amend(contract, date(2027, 12, 1), terms__price__term_months=24)
    [subject] = subjects_by(-340)
    assert "2 Oct 2028" in subject


def test_with_no_statement_everything_is_unknown(contract):
    brief = issue_brief(contract).contents
    cost, record = brief.cost, brief.record
    assert (record.met, record.missed, record.unknown) == (0, 0, 6)
    assert {cost.actual, cost.faults, cost.overcharged, record.credits, record.overcharges} == {
        None
    }
    assert (cost.watched_percent, brief.market.place) == (0, None)
    assert brief.asks[0].key == "records"


def test_the_brief_weighs_months_by_their_watched_hours_and_adds_what_was_overcharged(contract):
    april = bad_april(contract).contents
    upload(contract, table(("n1", "05-02T00:00", "05-02T01:00")), since=(5, 1), until=(5, 11))
    may = issue_statement(contract, date(2027, 5, 1)).contents
    bill(contract, gpus(price=2.05))
    brief = issue_brief(contract)
    cost, record = brief.contents.cost, brief.contents.record

    assert (record.met, record.missed, record.unknown) == (0, 1, 5)
    # 40 of 181 days, rounded down.
    assert cost.watched_percent == 22.0
    # An hour costs $2 for each unit of goodput, and the buyer's engineers come on top.
    lines = contract.baseline.cost.lines
    own = sum(float(e.total.amount) for e in lines if e.kind in ("setup", "debugging")) / (
        512 * 8760
    )
    good = [m.outturn.goodput_percent or m.outturn.goodput_at_most_percent for m in (april, may)]
    agreed = own + (30 * 200 / good[0] + 10 * 200 / good[1]) / 40
    assert float(cost.overcharged.amount) == 18_432 / (512 * 24 * 40)
    assert float(cost.actual.amount) == pytest.approx(agreed + 0.0375, abs=1e-4)
    assert cost.is_least
    assert (record.credits.amount, record.overcharges.amount) == (221_184, 18_432)
    assert brief.contents.asks[0].title.params["amount"].amount == 239_616
    assert issue_brief(contract) == brief

    move_claim(move_claim(contract.claims.get(), "sent", on=date(2027, 6, 1)), "paid")
    run_until_idle()
    brief.refresh_from_db()
    assert brief.stale_causes == ["billing"]
    paid = issue_brief(contract).contents.cost.actual.amount
    assert float(paid) == pytest.approx(agreed - 221_184 / (512 * 24 * 40), abs=1e-4)


@pytest.mark.parametrize(
    ("terms", "amended", "billed", "price"),
    [
        ({"price__step_ups": [{"from_month": 7, "percent": 20}]}, None, None, 2),
        ({"price__free_months": 4}, None, None, 0),
        ({}, "3", None, (10 * 2 + 20 * 3) / 30),
        ({}, None, 1.5, 1.5),
    ],
)
def test_the_actual_cost_is_at_the_months_own_price(
    contract, procurer, terms, amended, billed, price
):
    other = sign(procurer, tender={"title": "Another"}, **terms)
    if amended:
        amend(other, date(2027, 4, 11), terms__price__per_gpu_hour=amended)
    if billed:
        bill(other, gpus(price=billed))
    bad_april(contract), bad_april(other)
    plain, cost = (issue_brief(each).contents.cost for each in (contract, other))
    assert float(cost.price.amount) == pytest.approx(price, abs=1e-4)
    moved = float(cost.actual.amount - plain.actual.amount)
    assert moved == pytest.approx((price - 2) * 100 / plain.goodput_percent, abs=2e-3)


@pytest.mark.parametrize("price", [1.5, 2.1])
def test_a_quarters_invoice_is_shared_among_its_months(contract, price):
    bad_april(contract)
    plain = issue_brief(contract).contents.cost
    bill(contract, gpus(512 * 24 * 91, price, until=6))
    cost = issue_brief(contract).contents.cost
    assert float(cost.price.amount + cost.overcharged.amount) == price
    if price > 2:
        move_claim(move_claim(contract.claims.get(), "sent", on=date(2027, 7, 1)), "paid")
        paid = issue_brief(contract).contents.cost.actual.amount
        assert float(plain.actual.amount - paid) == pytest.approx(221_184 / (512 * 720), abs=2e-4)


def test_the_brief_says_how_much_of_the_cost_is_assumed(contract, procurer):
    silent = sign(procurer, tender={"title": "Another"}, price__support_percent=None)
    bad_april(contract), bad_april(silent)
    stated, brief = (issue_brief(each).contents for each in (contract, silent))
    added = float(brief.cost.actual.amount - stated.cost.actual.amount)
    assert (stated.cost.assumed.amount, added > 0) == (0, True)
    assert float(brief.cost.assumed.amount) == pytest.approx(added, abs=2e-4)
    assert "renewal.cost_assumed" in [each.code for each in brief.summary]


def test_an_invoice_that_is_not_confirmed_shows_no_overcharge_of_zero(contract):
    bad_april(contract)
    bill(contract, gpus(price=4, currency="EUR"))
    brief = issue_brief(contract).contents
    assert (brief.cost.overcharged, brief.record.overcharges) == (None, None)
    assert brief.cost.invoiced_months == 0


def test_a_price_for_the_whole_term_is_not_spread_over_a_renewal(procurer):
    contract = sign(procurer, price__per_gpu_hour=None, price__total=8_970_240)
    longer = {"terms__price__term_months": 24}
    with pytest.raises(InputError, match="price of the whole term"):
        amend(contract, date(2028, 1, 1), **longer)
    amend(contract, date(2028, 1, 1), **longer, terms__price__total=17_965_056)
    assert contract.latest_terms.cost.headline_per_gpu_hour.amount == 2


def test_a_statement_that_is_outdated_makes_its_month_unknown(contract):
    bad_april(contract)
    brief = issue_brief(contract)
    log_outage(contract, 4, days=25)
    brief.refresh_from_db()
    assert brief.stale_causes == ["statements"]
    assert issue_brief(contract).contents.record.unknown == 6


@pytest.fixture
def index(monkeypatch):
    prices = {
        name: Money.rate(x, "USD") for name, x in (("index", 1.75), ("p25", 1.7), ("p75", 1.8))
    }
    point = IndexPoint(
        gpu_model="h100-sxm",
        term_months=12,
        month="2027-07",
        credit="A made-up source. " * 8,
        **prices,
    )
    monkeypatch.setattr(
        "procurement.services.renewal_briefs.current_points", lambda *_, **__: (point,)
    )


def test_the_price_on_renewal_is_set_against_todays_index(contract, index):
    brief = issue_brief(contract).contents
    assert (brief.market.place.gap_percent, brief.market.place.verdict) == (20, "above")
    assert brief.asks[0].why.params["saving"].amount == Decimal("0.35") * 512 * 24 * 366


def test_the_next_tender_is_made_once_and_follows_on(contract, procurer):
    tender, new = renewals.start_next_tender(contract, user=procurer)
    assert new
    assert renewals.start_next_tender(contract, user=procurer) == (tender, False)
    terms = tender.terms
    assert (terms.need.start, terms.need.gpus, terms.as_of) == (date(2028, 1, 1), 512, None)
    assert [each.provider for each in tender.invitations.all()] == [contract.cluster.provider]


def test_the_longest_brief_is_one_page_in_each_language(contract, index):
    bad_april(contract)
    bill(contract, gpus(price=2.05))
    brief = issue_brief(contract).contents
    record = replace(brief.record, months=brief.record.months * 30)
    wordy = RenewalAsk(key="", title=brief.asks[0].title, why=verbatim("A long clause. " * 24))
    longest = replace(
        brief, record=record, asks=(wordy,) * 6, title="Title " * 33, provider="Name " * 40
    )
    for language in ("en", "ko"):
        pages = PdfReader(BytesIO(render_brief(longest, number="1", language=language))).pages
        assert len(pages) == 1

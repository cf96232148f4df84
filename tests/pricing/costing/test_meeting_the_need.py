"""Offers of other terms, sizes and timings, against sums that a finance chief would do by hand."""

from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustervet import schema
from clustervet.errors import InputError
from clustervet.money import Money
from pricing.costing.analysis import analyse, total_cost
from pricing.costing.compare import compare
from pricing.costing.resizing import at_unit_price, with_gpus
from pricing.costing.results import Offer, OnDemand
from pricing.terms import Need, Prepayment, Price
from ratings.records import ClusterSpec

START, TODAY = date(2027, 2, 1), date(2026, 12, 1)
NEED = {
    "gpus": 1024,
    "start": START,
    "term_months": 24,
    "discount_rate_percent": 12,
    "cover_per_gpu_hour": "3.40",
    "setup_engineer_months": 0,
    "debugging_engineers": 0,
}
NO_EXTRAS = dict.fromkeys(
    [
        "tax_percent",
        "orchestration_premium_percent",
        "control_plane_per_month",
        "support_percent",
        "setup_fee",
        "exit_fee",
    ],
    0,
)
#: The hours of each month from February 2027, in which 2028 is a leap year.
HOURS = [
    24
    * (date(2027 + (m + 1) // 12, (m + 1) % 12 + 1, 1) - date(2027 + m // 12, m % 12 + 1, 1)).days
    for m in range(1, 61)
]


def need(**changes):
    return schema.load(Need, NEED | changes)


def offer(per_gpu_hour="2.20", *, name="A", prepay=(), ready_on=None, signature=False, **price):
    stated = {"currency": "USD", "per_gpu_hour": per_gpu_hour, **NO_EXTRAS, **price}
    return Offer(
        name=name,
        price=schema.load(Price, stated),
        prepayment=schema.load(Prepayment, dict(prepay)),
        ready_on=ready_on,
        billed_from_signature=signature,
    )


def cost_of(offer, **changes):
    return analyse(need(**changes), offer, as_of=TODAY)


def ledger(*rows):
    """Each row is GPUs, a price, and a first and last month. Gives the cash and its NPV."""
    paid = [(m, n * price * HOURS[m - 1]) for n, price, a, b in rows for m in range(a, b + 1)]
    return sum(x for _, x in paid), sum(x / 1.12 ** (m / 12) for m, x in paid)


def dollars(money):
    return pytest.approx(float(money.amount), abs=0.02)


def loses_to_plain(other):
    ranked = compare(need(), [other, offer(name="Plain")], as_of=TODAY)
    return ranked.cheapest == "Plain"


PLAIN_CASH, PLAIN_NPV = ledger((1024, 2.20, 1, 24))


def test_a_plain_offer_costs_what_its_own_hours_do():
    cost = cost_of(offer())
    met = cost.totals.need
    assert pytest.approx(1024 * 2.20 * 731 * 24) == PLAIN_CASH
    assert (dollars(met.cash), dollars(met.present_value)) == (PLAIN_CASH, PLAIN_NPV)
    assert met.per_useful_gpu_hour == cost.totals.per_useful_gpu_hour
    assert (met.cover_gpu_hours, met.surplus_gpu_hours, cost.fit) == (0, 0, ())


def test_gpus_a_year_late_are_covered():
    tranches = [{"gpus": 128, "delivery": START}, {"gpus": 896, "delivery": "2028-02-01"}]
    late = offer("2.10", tranches=tranches)
    cost = cost_of(late)
    cash, npv = ledger((128, 2.10, 1, 24), (896, 2.10, 13, 24), (896, 3.40, 1, 12))
    assert (cash, npv) == (dollars(cost.totals.need.cash), dollars(cost.totals.need.present_value))
    assert dollars(cost.totals.need.cover) == 896 * 3.40 * 8760
    assert [(m.needed_gpus, m.supplied_gpus) for m in cost.need_months[11:13]] == [
        (1024, 128),
        (1024, 1024),
    ]
    assert sum(month.cover.amount for month in cost.need_months) == cost.totals.need.cover.amount
    assert loses_to_plain(late)


def test_paying_everything_first_outweighs_five_cents():
    prepaid = offer("2.15", prepay={"percent": 100})
    met = cost_of(prepaid).totals.need
    assert dollars(met.present_value) == 1024 * 2.15 * 731 * 24
    assert round(float(met.present_value.amount) - PLAIN_NPV, -5) == 3_400_000
    assert loses_to_plain(prepaid)


@pytest.mark.parametrize(
    "size", [{"gpus": 1280}, {"tranches": [{"gpus": 1280, "delivery": START}]}]
)
def test_a_larger_block_is_paid_for(size):
    block = offer(**size)
    met = cost_of(block).totals.need
    assert dollars(met.cash) == PLAIN_CASH + 9_880_780.80
    assert dollars(met.surplus) == 256 * 2.20 * 731 * 24
    assert loses_to_plain(block)

    resold = cost_of(block, surplus_per_gpu_hour="1.50").totals.need
    saved = float(met.present_cost.amount - resold.present_cost.amount)
    # Those that stand by as spares cannot also be resold.
    spares = 8 * cost_of(block).goodput.spares.paid_nodes
    assert 0 < spares < 256
    assert saved == pytest.approx(ledger((256 - spares, 1.50, 1, 24))[1], abs=0.02)


@pytest.mark.parametrize(("gpus", "extra"), [(1024, 0), (1152, 0), (1224, 72)])
def test_whole_racks_hold_their_own_spares_and_pay_for_them_once(gpus, extra):
    """Sixteen blocks of 64 take sixteen racks of 72, whether or not the offer lists the spares."""
    racks = ClusterSpec(gpu_model="GB200", form="nvl72")
    plain, whole = (
        cost_of(replace(offer(gpus=each), cluster=racks)).totals.need for each in (1024, gpus)
    )
    dearer = float(whole.present_cost.amount - plain.present_cost.amount)
    assert dearer == pytest.approx(ledger((extra, 2.20, 1, 24))[1], abs=0.02)


def test_gpus_that_are_not_paid_for_are_no_spares():
    flexible = {"minimum_commitment_percent": 50}
    plain, large = (cost_of(offer(gpus=n, **flexible)).totals.need for n in (1024, 1280))
    assert dollars(large.present_cost) == float(plain.present_cost.amount)


def test_billing_from_signature_charges_for_the_wait():
    waiting = offer(ready_on=date(2027, 8, 1), signature=True)
    cost = cost_of(waiting)
    assert dollars(cost.totals.need.billed_before_delivery) == 1024 * 2.20 * 181 * 24
    assert ledger((1024, 2.20, 1, 30))[0] == dollars(cost.totals.committed_cash)
    assert ledger((1024, 2.20, 1, 30), (1024, 3.40, 1, 6))[0] == dollars(cost.totals.need.cash)
    assert [(m.number, m.starts_on, m.gpus) for m in cost.months[:1]] == [(-5, START, 0)]
    assert dollars(cost.months[0].cash) == 1024 * 2.20 * 28 * 24
    assert cost.waterfall[-1].running == cost.totals.per_useful_gpu_hour
    assert [step.key for step in cost.waterfall[:2]] == ["headline", "early"]


def test_a_longer_take_or_pay_is_committed_in_full():
    long = offer(term_months=36)
    cost = cost_of(long)
    cash, npv = ledger((1024, 2.20, 1, 36))
    assert (cash, npv) == (dollars(cost.totals.committed_cash), dollars(cost.totals.present_value))
    assert (len(cost.months), cost.ends_on) == (36, date(2030, 1, 31))
    assert [month.needed_gpus for month in cost.need_months] == [1024] * 24 + [0] * 12
    assert loses_to_plain(long)


def test_a_total_is_for_its_own_term():
    short = offer(None, total=Decimal("2.15") * 1024 * 8760, term_months=12)
    cost = cost_of(short)
    assert cost.headline_per_gpu_hour.amount == Decimal("2.15")
    assert ledger((1024, 2.15, 1, 12), (1024, 3.40, 13, 24))[1] == dollars(
        cost.totals.need.present_value
    )
    assert loses_to_plain(short)


def test_a_cluster_of_half_the_need_is_billed_for_half():
    half = offer()
    half = replace(half, cluster=replace(half.cluster, nodes=64, gpus_per_node=8))
    cost = cost_of(half)
    assert (cost.gpus, dollars(cost.totals.committed_cash)) == (512, PLAIN_CASH / 2)
    assert dollars(cost.totals.need.cover) == 512 * 3.40 * 731 * 24
    assert [each.code for each in cost.fit] == ["cost.fit.short", "cost.fit.job"]


@pytest.mark.parametrize(("model", "said"), [("H100", ["cost.fit.variant"]), ("H100 SXM", [])])
def test_an_h100_of_no_stated_board_is_said_to_be_costed_as_sxm(model, said):
    bare = replace(offer(), cluster=replace(offer().cluster, gpu_model=model))
    assert [each.code for each in cost_of(bare).fit] == said


def test_a_teaser_price_is_averaged():
    teaser = offer("1.80", step_ups=[{"from_month": 4, "percent": 60}])
    cash, _ = ledger((1024, 1.80, 1, 3), (1024, 2.88, 4, 24))
    average = cost_of(teaser).average_per_gpu_hour.amount
    assert float(average) == pytest.approx(cash / (1024 * 731 * 24), abs=1e-4)
    assert round(average, 2) == Decimal("2.75")
    assert loses_to_plain(teaser)


RAMP = [{"from_month": 1, "gpus": 256}, {"from_month": 7, "gpus": 1024}]


def test_a_ramp_favours_the_offer_that_follows_it():
    tranches = [{"gpus": 256, "delivery": START}, {"gpus": 768, "delivery": "2027-08-01"}]
    ramped = offer("2.35", name="Ramped", tranches=tranches)
    met = cost_of(ramped, ramp=RAMP).totals.need
    assert ledger((256, 2.35, 1, 24), (768, 2.35, 7, 24))[0] == dollars(met.cash)
    assert (met.cover_gpu_hours, met.surplus_gpu_hours) == (0, 0)
    assert compare(need(ramp=RAMP), [ramped, offer()], as_of=TODAY).cheapest == "Ramped"


@pytest.mark.parametrize(
    ("ramp", "cause"),
    [
        ([{"from_month": 7, "gpus": 2048}], "the most in any month"),
        ([{"from_month": 1, "gpus": 512}], "the most in any month"),
        ([{"from_month": 25, "gpus": 8}], "after the last month"),
        ([{"from_month": 3, "gpus": 8}] * 2, "two steps"),
    ],
)
def test_a_ramp_that_contradicts_the_need_is_refused(ramp, cause):
    with pytest.raises(InputError, match=cause):
        need(ramp=ramp)


def test_use_above_the_minimum_is_at_the_burst_price():
    flexible = offer(minimum_commitment_percent=50, burst_per_gpu_hour="2.80")
    totals = cost_of(flexible, ramp=RAMP).totals
    assert ledger((512, 2.20, 1, 24))[0] == dollars(totals.committed_cash)
    assert ledger((512, 2.20, 1, 24), (512, 2.80, 7, 24))[0] == dollars(totals.invoiced)
    assert dollars(totals.need.surplus) == 256 * 2.20 * 181 * 24


def test_a_deposit_costs_the_time_that_it_is_held():
    cost = cost_of(offer(prepay={"percent": 0, "deposit": 5_000_000}))
    assert dollars(cost.totals.need.present_value) == PLAIN_NPV + 5e6 * (1 - 1 / 1.12**2)
    assert {month.prepayment_outstanding.amount for month in cost.months} == {5_000_000}
    assert sum(month.cash.amount for month in cost.months) == cost.totals.invoiced.amount


def test_credits_count_only_until_they_lapse():
    cost = cost_of(offer(credits=[{"amount": 5_000_000, "until_month": 2}]))
    assert ledger((1024, 2.20, 3, 24))[1] == dollars(cost.totals.need.present_value)
    (lapsed,) = cost.fit
    assert dollars(lapsed.params["amount"]) == 5e6 - 1024 * 2.20 * 59 * 24


@pytest.mark.parametrize(("minimum", "percent"), [(100, 5), (60, 2), (40, 0)])
def test_a_spend_discount_goes_by_what_is_committed(minimum, percent):
    levels = [{"from_spend": s, "percent": p} for s, p in ((20e6, 2), (39e6, 5), (40e6, 9))]
    cost = cost_of(offer(spend_discounts=levels, minimum_commitment_percent=minimum))
    assert dollars(cost.totals.invoiced) == PLAIN_CASH * (1 - percent / 100)


def test_a_term_that_starts_before_the_need_is_paid_from_then():
    met = cost_of(offer(starts_on="2027-01-01")).totals.need
    assert dollars(met.surplus) == 1024 * 2.20 * 31 * 24
    assert dollars(met.cover) == 1024 * 3.40 * 31 * 24


def test_storage_is_still_needed_after_a_short_term():
    short = offer(term_months=12, storage=[{"tier": "hot", "per_month": 100}], egress_per_tb=0)
    met = cost_of(short, storage=[{"tier": "hot", "usable_tb": 500}]).totals.need
    assert dollars(met.cover) == 1024 * 3.40 * 8784 + 12 * 500 * 100


@pytest.mark.parametrize(
    ("own", "index", "assumed"),
    [("2.00", "2.90", "2.90"), ("3.10", "2.90", "3.10"), ("0.10", None, "3.50"), (4, None, 6)],
)
def test_cover_that_the_need_does_not_price_is_never_free(own, index, assumed):
    known = index and OnDemand(Money.rate(Decimal(index), "USD"), "2026-11")
    cost = cost_of(replace(offer(own, gpus=8), on_demand=known), cover_per_gpu_hour=None)
    assert cost.totals.need.cover_per_gpu_hour.amount == Decimal(assumed)
    assert "need.cover_per_gpu_hour" in [each.key for each in cost.assumptions]


def test_an_offer_wholly_after_the_need_is_all_cover():
    after = offer(ready_on=date(2030, 1, 1), minimum_commitment_percent=0)
    met = cost_of(after).totals.need
    assert met.cover_gpu_hours == met.gpu_hours


def test_the_break_even_price_ties_on_the_cost_of_meeting_the_need():
    dear = {"name": "B", "prepay": {"percent": 40}, "term_months": 18, "setup_fee": 90_000}
    _, second = compare(need(), [offer(), offer(**dear)], as_of=TODAY).standings
    tied = total_cost(need(), offer(second.break_even_per_gpu_hour.amount, **dear), as_of=TODAY)
    plain = total_cost(need(), offer(), as_of=TODAY)
    assert float(tied.need.present_cost.amount) == pytest.approx(
        float(plain.need.present_cost.amount), rel=1e-4
    )


def test_resizing_keeps_the_unit_price_of_a_total():
    whole = offer(
        None, total=30_000_000, free_months=2, step_ups=[{"from_month": 13, "percent": 5}]
    )
    assert dollars(cost_of(at_unit_price(need(), whole)).totals.invoiced) == 30e6
    assert dollars(cost_of(with_gpus(need(), whole, 256)).totals.invoiced) == 7.5e6


_SHAPES = st.fixed_dictionaries(
    {
        "gpus": st.sampled_from([128, 512, 1024]),
        "term_months": st.integers(3, 40),
        "tax_percent": st.sampled_from([0, 10]),
        "support_percent": st.sampled_from([0, 5]),
        "control_plane_per_month": st.sampled_from([0, 6000]),
        "setup_fee": st.sampled_from([0, 50_000]),
        "minimum_commitment_percent": st.sampled_from([60, 100]),
        "free_months": st.integers(0, 1),
        "signature": st.booleans(),
        "ready_on": st.dates(START, date(2028, 6, 1)),
        "prepay": st.fixed_dictionaries(
            {
                "percent": st.sampled_from([0, 25, 100]),
                "credited": st.sampled_from(["first-months", "evenly", "last-months"]),
            }
        ),
    }
)
_NEEDS = st.fixed_dictionaries(
    {
        "discount_rate_percent": st.sampled_from([0, 12, 25]),
        "expected_use_percent": st.sampled_from([70, 100]),
        "workload": st.sampled_from(["pretraining", "inference"]),
        "cover_per_gpu_hour": st.sampled_from(["2.60", "3.40", None]),
    }
)
_SEEDED = settings(derandomize=True, max_examples=120, deadline=None)


def _never_cheaper(wanted, shape, **worse):
    before, after = (
        total_cost(need(**wanted), offer(**each), as_of=TODAY).need.present_cost.amount
        for each in (shape, shape | worse)
    )
    assert after >= before - 1


@_SEEDED
@given(_NEEDS, _SHAPES, st.integers(1, 400))
def test_delivering_later_never_pays(wanted, shape, days):
    _never_cheaper(wanted, shape, ready_on=shape["ready_on"] + timedelta(days))


@_SEEDED
@given(_NEEDS, _SHAPES, st.integers(1, 400))
def test_delivering_one_tranche_later_never_pays(wanted, shape, days):
    def tranches(late):
        last = shape["ready_on"] + timedelta(late)
        half = shape["gpus"] // 2
        return [{"gpus": half, "delivery": day} for day in (shape["ready_on"], last)]

    _never_cheaper(wanted, shape | {"tranches": tranches(0)}, tranches=tranches(days))


@_SEEDED
@given(_NEEDS, _SHAPES, st.integers(0, 300), st.integers(0, 100))
def test_paying_earlier_never_pays(wanted, shape, days, percent):
    more = {"percent": max(percent, shape["prepay"]["percent"]), "due": START - timedelta(days)}
    _never_cheaper(wanted, shape, prepay=shape["prepay"] | more | {"deposit": 1000 * days})


@_SEEDED
@given(_NEEDS, _SHAPES, st.integers(0, 2000), st.integers(0, 24))
def test_unneeded_gpus_and_months_never_pay(wanted, shape, gpus, months):
    whole = shape | {"gpus": 1024, "term_months": max(shape["term_months"], 24)}
    _never_cheaper(wanted, whole, gpus=1024 + gpus, term_months=whole["term_months"] + months)

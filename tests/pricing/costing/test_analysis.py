import json
import math
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

from clustervet import schema
from clustervet.errors import InputError
from clustervet.provenance import Basis
from pricing.costing import analysis
from pricing.costing.assumptions import shipped_assumptions
from pricing.costing.credits import credit_percent
from pricing.costing.results import CostAnalysis, Offer
from pricing.terms import ExchangeRate, Price, Sla

AS_OF = date(2026, 12, 1)
MONTH = 2048 * 720 * 2
analyse = partial(analysis.analyse, as_of=AS_OF)
total_cost = partial(analysis.total_cost, as_of=AS_OF)


def lines(cost):
    return {line.kind.value: float(line.total.amount) for line in cost.lines}


def column(cost, name):
    return [float(getattr(month, name).amount) for month in cost.months]


def steps(*pairs):
    return [{"below_percent": below, "credit_percent": credit} for below, credit in pairs]


def rate(base, quote, amount, dated=AS_OF):
    return ExchangeRate(base=base, quote=quote, rate=Decimal(amount), dated=dated, source="Test")


def test_without_evidence_a_large_job_holds_spares_and_a_lone_node_waits(need, offer):
    large, lone = analyse(need(), offer()).goodput, analyse(need(gpus=8), offer()).goodput
    assert (round(large.mtbf_hours.value), large.mtbf_hours.basis) == (13_359, Basis.ASSUMED)
    assert (large.spares.nodes, round(large.overhead_percent, 2)) == (33, 42.40)
    assert (lone.spares.policy, round(lone.overhead_percent, 2)) == ("wait", 2.98)


@pytest.mark.parametrize("gpus", [512, 16_384, 200_000, 1_000_000])
def test_spares_cover_the_99th_percentile_of_faults_in_bursts(need, offer, measured, gpus):
    jobs = [{"name": "job", "job_gpus": 256}]
    cost = analyse(need(gpus=gpus, jobs=jobs), offer(reliability=measured(20_000)))
    mean = gpus * 48 / 20_000
    wanted = stats.nbinom.ppf(0.99, mean / 6, 1 / 7)
    assert cost.goodput.spares.nodes == approx(wanted, abs=1 if wanted >= 1024 else 0)


def test_free_spares_are_not_paid_for(need, offer):
    goodput = analyse(need(), offer(free_spare_nodes=10)).goodput
    assert goodput.spares.paid_nodes == 33 - 10
    assert goodput.overhead_percent == approx(42.40 - 100 * 80 / 2048, abs=0.005)


def test_nvl72_loses_a_block_when_three_nodes_are_out(need, offer, measured):
    racks = offer(cluster={"form": "nvl72"}, reliability=measured(10_000, 0, 100))
    jobs = [{"name": "job", "job_gpus": 2048, "fault_tolerant": False, "init_minutes": 0}]
    goodput = analyse(need(jobs=jobs), racks).goodput
    lost = stats.binom.sf(2, 18, 100 / (2500 + 100))
    expected = math.expm1(0.2048) / 0.2048 / (1 - lost) - 1 + 8 / 64
    assert (goodput.spares.nodes, goodput.overhead_percent) == (64, approx(100 * expected))


@pytest.mark.parametrize(
    ("sla", "minutes", "hours"),
    [
        ({}, 60, 48),
        ({"guaranteed_spares": True}, 60, 8),
        ({"detection_minutes": 5, "replacement_hours": 1}, 60, 48),
        ({"detection_minutes": 90, "replacement_hours": 12, "guaranteed_spares": True}, 90, 12),
    ],
)
def test_unmeasured_times_are_the_worse_of_promise_and_default(need, offer, sla, minutes, hours):
    goodput = analyse(need(), offer(sla=sla)).goodput
    assert (goodput.detect_minutes.value, goodput.repair_hours.value) == (minutes, hours)
    assert goodput.detect_minutes.basis == goodput.repair_hours.basis == Basis.ASSUMED


def test_promises_count_only_in_their_own_scenario(need, offer, measured):
    promising = offer(sla={"detection_minutes": 5}, reliability=measured(20_000, 30, 4))
    cost = analyse(need(), promising)
    kept = total_cost(need(), offer(reliability=measured(20_000, 5, 4)))
    assert cost.goodput.detect_minutes.value == 30
    assert cost.if_promises_hold.detect_minutes.basis == Basis.CLAIMED
    assert cost.if_promises_hold.totals == kept == total_cost(need(), promising, promises_hold=True)
    assert analyse(need(), offer()).if_promises_hold is None


@pytest.mark.parametrize(
    ("workload", "gpus", "sizes"),
    [
        ("pretraining", 100, [100]),
        ("research", 4096, [512, 64, 8]),
        ("research", 100, [24, 8, 8]),
        ("research", 2, [2, 2, 2]),
        ("inference", 512, [8]),
    ],
)
def test_presets_scale_to_the_need(need, offer, workload, gpus, sizes):
    goodput = analyse(need(workload=workload, gpus=gpus), offer()).goodput
    assert [job.job_gpus for job in goodput.jobs] == sizes
    weighted = sum(job.share_percent * job.overhead_percent for job in goodput.jobs) / 100
    assert goodput.overhead_percent == approx(weighted)


def test_the_eight_lines(need, offer):
    wanted = need(
        term_months=12,
        storage=[{"tier": "Hot", "usable_tb": 100}],
        egress_tb_per_month=10,
        public_addresses=4,
        setup_engineer_months=3,
        debugging_engineers=0.5,
    )
    priced = offer(
        orchestration_premium_percent=10,
        storage=[{"tier": "hot", "per_month": 80, "unit": "TiB", "usable_percent": 80}],
        egress_per_tb=50,
        address_per_month=5,
        exit_fee=1000,
        control_plane_per_month=2000,
        support_percent=3,
        setup_fee=7000,
        paid_trial=500,
    )
    cost = analyse(wanted, priced)
    expected = {
        "gpu": 12 * MONTH * 1.1,
        "storage": 12 * 100 / 1.099511627776 / 0.8 * 80,
        "network": 12 * (500 + 20) + 100 * 50 + 1000,
        "control_plane": 24_000,
    }
    expected["support"] = 0.03 * sum(expected.values()) + 7000
    assert float(cost.totals.invoiced.amount) == approx(sum(expected.values()), abs=0.03)
    expected["goodput"] = cost.goodput.overhead_percent / 100 * expected["gpu"]
    assert lines(cost) == approx(expected | {"setup": 50_500, "debugging": 100_000}, abs=0.01)


def test_support_bands_are_graduated(need, offer):
    bands = [{"above": 1_000_000, "percent": 3}, {"percent": 10}]
    cost = analyse(need(), offer(support_percent=None, support_bands=bands))
    assert lines(cost)["support"] == approx(36 * (100_000 + 0.03 * (MONTH - 1_000_000)))


def test_a_bare_price_is_filled_by_marked_assumptions(need):
    bare = Offer(name="A", price=Price(currency="KRW", per_gpu_hour=Decimal(3000)))
    wanted = need(currency="KRW", storage=[{"tier": "hot", "usable_tb": 5}], public_addresses=1)
    cost = analyse(wanted, bare)
    assert all(line.assumed and line.total.amount > 0 for line in cost.lines if line.invoiced)
    keys = {assumption.key for assumption in cost.assumptions}
    assert {"price.tax_percent", "price.egress_per_tb", "exchange_rates"} <= keys
    assert (cost.prepayment, cost.totals.prepayment_cost) == (None, None)
    assert cost.totals.total.amount.as_tuple().exponent == 0
    assert cost.gpu_hours == 2048 * 24 * (365 + 366 + 365)


@pytest.mark.parametrize("price", [{"per_node_month": 11_520}, {"total": 36 * MONTH}])
def test_three_ways_to_state_one_price(need, offer, price):
    cost = analyse(need(), offer(per_gpu_hour=None, **price))
    assert (cost.headline_per_gpu_hour.amount, lines(cost)["gpu"]) == (2, 36 * MONTH)


def test_tranches_step_ups_and_free_months(need, offer):
    staged = offer(
        tranches=[{"gpus": 1024, "delivery": day} for day in ("2027-02-01", "2027-04-16")],
        step_ups=[{"from_month": 4, "percent": 10}, {"from_month": 5, "percent": 10}],
        free_months=1,
    )
    cost = analyse(need(term_months=5), staged)
    assert column(cost, "invoiced") == approx([MONTH * x for x in (0, 0.5, 0.75, 1.1, 1.21)])
    assert (cost.starts_on, cost.ends_on) == (date(2027, 2, 1), date(2027, 6, 30))
    assert [warning.code for warning in cost.warnings] == [
        "cost.fit.steps",
        "cost.fit.short",
        "cost.fit.surplus",
    ]


@pytest.mark.parametrize(("minimum", "billed"), [(None, 1), (80, 0.8), (25, 0.5)])
def test_the_larger_of_minimum_and_use_is_billed(need, offer, minimum, billed):
    cost = analyse(need(expected_use_percent=50), offer(minimum_commitment_percent=minimum))
    assert lines(cost)["gpu"] == approx(36 * MONTH * billed)
    assert cost.totals.committed_cash.amount == 36 * MONTH * (minimum or 100) // 100
    assert cost.useful_gpu_hours == 36 * 2048 * 360


def test_only_tax_that_cannot_be_recovered_is_a_cost(need, offer):
    assert analyse(need(), offer(tax_percent=25)).tax.amount == 9 * MONTH
    assert lines(analyse(need(tax_recoverable=True), offer(tax_percent=25)))["gpu"] == 36 * MONTH


def test_prepaying_a_quarter_adds_6_47_percent(need, offer):
    cost = analyse(need(), offer(prepayment={"percent": 25, "credited": "last-months"}))
    plain = float(total_cost(need(), offer()).present_value.amount)
    assert plain == approx(sum(MONTH / 1.1 ** (n / 12) for n in range(1, 37)))
    assert round(100 * (float(cost.totals.present_value.amount) / plain - 1), 2) == 6.47
    held = [9] * 28 + [8, 7, 6, 5, 4, 3, 2, 1]
    assert column(cost, "prepayment_outstanding") == [MONTH * n for n in held]


@pytest.mark.parametrize(
    ("credited", "due", "held"),
    [
        ("first-months", "2026-11-15", [2, 2, 2, 1, 0, 0]),
        ("evenly", "2027-01-01", [2, 1.5, 1, 0.5]),
        ("first-months", "2027-02-10", [0, 2, 1, 0]),
    ],
)
def test_outstanding_prepayment(need, offer, credited, due, held):
    prepaid = offer(prepayment={"amount": 2 * MONTH, "credited": credited, "due": due})
    cost = analyse(need(term_months=4), prepaid)
    assert column(cost, "prepayment_outstanding") == [MONTH * n for n in held]
    assert cost.prepayment_percent == approx(50)


def test_currency_converts_at_the_latest_rate_on_record(need, offer):
    rates = rate("USD", "KRW", 1400), rate("USD", "KRW", 9, date(2027, 1, 1))
    cost = analyse(need(currency="KRW"), offer(), rates=rates)
    assert (cost.headline_per_gpu_hour.amount, cost.rates) == (2800, rates[:1])
    crossed = rate("EUR", "KRW", 1500), rate("EUR", "USD", "1.25")
    assert analyse(need(currency="KRW"), offer(), rates=crossed).tax.currency == "KRW"
    assert lines(analyse(need(currency="KRW"), offer(), rates=crossed))["gpu"] == 1200 * 36 * MONTH


@pytest.mark.parametrize(("uptime", "credit"), [(99.5, 0), (99, 10), (95, 30), (94.9, 50)])
def test_credit_is_that_of_the_lowest_step_missed(uptime, credit):
    terms = {"credit_steps": steps((99, 30), (99.5, 10), (95, 100)), "credit_cap_percent": 50}
    assert credit_percent(schema.load(Sla, terms), uptime) == credit
    assert credit_percent(Sla(), uptime) is None


@pytest.mark.parametrize(
    ("terms", "share"),
    [
        ({"credit_base": "monthly-fee"}, 0.1),
        # A node is up for 2,500 hours, then down for 48.
        ({"credit_base": "affected-nodes"}, 0.25 * (1 - math.exp(-720 / 2548))),
        ({"down_means": "connectivity"}, 0),
        ({"exclusions": ["Hardware failure"]}, 0),
        ({"shortest_outage_minutes": 5000}, 0),
    ],
)
def test_claimable_credits_are_netted_once(need, offer, measured, terms, share):
    sla = {"scope": "node", "down_means": "gpu-fault", "credit_steps": steps((99, 10), (95, 25))}
    cost = analyse(need(), offer(sla=sla | terms, reliability=measured(20_000)))
    plain = total_cost(need(), offer(reliability=measured(20_000)))
    assert float(cost.sla_credits.amount) == approx(share * 36 * MONTH)
    assert float(plain.total.amount - cost.totals.total.amount) == approx(share * 36 * MONTH)
    assert cost.totals.invoiced == plain.invoiced


def test_credits_never_turn_failures_into_profit(need, offer):
    sla = {"down_means": "gpu-fault", "credit_base": "monthly-fee", "credit_steps": steps((99, 90))}
    assert lines(analyse(need(workload="inference"), offer(sla=sla)))["goodput"] == 0


def test_range_follows_the_failure_rate_when_all_else_is_certain(need, offer, measured):
    shipped = shipped_assumptions()
    certain = replace(shipped.spreads, **dict.fromkeys(vars(shipped.spreads), 1.0))
    known = measured(20_000)
    shipped = replace(shipped, wide_outages=replace(shipped.wide_outages, one_fault_in=1e12))
    cost = analyse(need(), offer(reliability=known), assumptions=replace(shipped, spreads=certain))
    for quantile, drawn in zip(
        (0.1, 0.5, 0.9), vars(cost.per_useful_gpu_hour_range).values(), strict=True
    ):
        past = stats.gamma.rvs(known.shape, size=100_000, random_state=1)
        coming = sorted(past * stats.lognorm.rvs(0.3, size=100_000, random_state=2))
        mtbf = float(known.rate_gpu_hours / coming[round(100_000 * quantile)])
        exact = total_cost(need(), offer(reliability=measured(mtbf))).per_useful_gpu_hour
        assert float(drawn.amount) == approx(float(exact.amount), rel=0.005)


def test_sensitivity_and_job_sizes_match_a_fresh_run(need, offer, measured):
    cost = analyse(need(), offer(reliability=measured(20_000, 40)))
    detect = next(row for row in cost.sensitivity if row.key == "detect")
    slower = total_cost(need(), offer(reliability=measured(20_000, 50)))
    assert (str(detect.high), detect.cost_at_high) == ("50.0 min", slower.per_useful_gpu_hour)
    small = need(jobs=[{"name": "job", "job_gpus": 64}])
    point = next(point for point in cost.by_job_size if point.job_gpus == 64)
    expected = total_cost(small, offer(reliability=measured(20_000, 40)))
    assert point.per_useful_gpu_hour == expected.per_useful_gpu_hour


def test_a_job_that_never_finishes_keeps_the_invoiced_figures(need, offer):
    cost = analyse(need(gpus=1_000_000), offer())
    assert "never finish" in str(cost.warnings[0])
    assert cost.totals.total is cost.per_useful_gpu_hour_range is None
    assert cost.totals.committed_cash.amount == 1_000_000 * 720 * 2 * 36
    assert cost.by_job_size[0].per_useful_gpu_hour is not None


def test_bad_input_names_its_field(need, offer, measured):
    job = {"name": "job", "job_gpus": 8}
    cases = [
        ("need.jobs[2].job_gpus", need(jobs=[job, job | {"job_gpus": 4096}]), offer()),
        ("need.jobs", need(jobs=[job, job]), offer()),
        ("need.egress_tb_per_month", replace(need(), egress_tb_per_month=math.nan), offer()),
        ("exchange_rates", need(), offer(currency="EUR")),
        ("price.free_months", need(), offer(free_months=36)),
        ("price", need(), offer(per_gpu_hour="1e-400")),
        *(
            ("reliability.planning_mtbf_hours", need(), offer(reliability=measured(hours)))
            for hours in (0, -1, math.nan)
        ),
    ]
    for place, wanted, offered in cases:
        with pytest.raises(InputError) as caught:
            analyse(wanted, offered)
        assert caught.value.problems[0].place == place


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    needed=st.fixed_dictionaries(
        {
            "gpus": st.sampled_from([1, 7, 72, 2048, 50_000, 10**8]),
            "term_months": st.integers(2, 180),
            "workload": st.sampled_from(["pretraining", "research", "inference"]),
            "expected_use_percent": st.floats(1, 100),
        }
    ),
    offered=st.fixed_dictionaries(
        {
            "cluster": st.sampled_from([{}, {"form": "nvl72"}, {"gpus_per_node": 100}]),
            "tax_percent": st.floats(0, 100),
            "free_months": st.integers(0, 1),
            "minimum_commitment_percent": st.floats(0, 100),
            "prepayment": st.fixed_dictionaries(
                {
                    "percent": st.floats(0, 100),
                    "due": st.dates(date(2025, 1, 1), date(2030, 1, 1)),
                    "credited": st.sampled_from([None, "evenly", "first-months"]),
                }
            ),
        }
    ),
    mtbf=st.sampled_from([1, 500, 20_000, 1e9]),
)
def test_every_analysis_adds_up_and_survives_json(need, offer, measured, needed, offered, mtbf):
    wanted, bid = need(**needed), offer(**offered, reliability=measured(mtbf))
    cost = analyse(wanted, bid)
    assert schema.load(CostAnalysis, json.loads(json.dumps(schema.dump(cost)))) == cost
    assert cost.totals == total_cost(wanted, bid)
    assert sum(month.cash.amount for month in cost.months) == cost.totals.invoiced.amount
    assert min(column(cost, "prepayment_outstanding")) >= 0
    assert sum(step.amount.amount for step in cost.waterfall) == cost.waterfall[-1].running.amount
    if cost.totals.total:
        assert sum(line.total.amount for line in cost.lines) == cost.totals.total.amount
        assert cost.waterfall[-1].running == cost.totals.per_useful_gpu_hour


def test_cash_that_rests_on_unstated_fees_and_tax_is_told_apart(need, offer):
    usual = shipped_assumptions().prices
    assert analyse(need(), offer(tax_percent=10)).assumed_cash.amount == 0
    cost = analyse(need(), offer(tax_percent=None, support_percent=None))
    markup = (1 + usual.support_percent / 100) * (1 + usual.tax_percent / 100) - 1
    assert float(cost.assumed_cash.amount) == approx(36 * MONTH * markup)
    assert cost.totals.committed_cash.amount - cost.assumed_cash.amount == 36 * MONTH


def test_an_unpriced_storage_tier_is_assumed_cash_and_a_priced_one_is_not(need, offer):
    wanted = [{"tier": "hot", "usable_tb": 10}, {"tier": "cold", "usable_tb": 20}]
    stated = offer(storage=[{"tier": "hot", "per_month": 9000}], egress_per_tb=0)
    assert analyse(need(storage=wanted), stated).assumed_cash.amount == 36 * 20 * 9000


@pytest.mark.parametrize("credited", ["first-months", "last-months", "evenly"])
@pytest.mark.parametrize("percent", [17, 33, 50, 100])
def test_rounding_never_shows_a_month_as_a_refund(need, offer, credited, percent):
    prepayment = {"percent": percent, "credited": credited}
    terms = offer(per_gpu_hour=2.0137, tax_percent=7.7, support_percent=3.3, prepayment=prepayment)
    cost = analyse(need(gpus=520), terms)
    assert min(column(cost, "cash")) >= 0
    assert sum(month.credited.amount for month in cost.months) == cost.prepayment.amount

import csv
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.money import Money
from clustervet.paths import FIXTURES
from pricing.costing.credits import credit_percent
from pricing.indices.series import IndexPoint
from pricing.terms import Sla
from procurement.risks.ratios import credit_ratios, default_percent, letter_grade
from procurement.risks.rules import shipped_rules
from procurement.terms.finances import FinancialPeriod
from ratings.records import Incident
from tests.procurement.risks.samples import NOVEMBER, assess

RULES = shipped_rules().financing
NODE_MONTH = 8 * 720 * 2


def amounts(*moneys):
    return [money and float(money.amount) for money in moneys]


@pytest.mark.parametrize(
    ("uptime", "credits_due"),
    [
        (99.9, [0, 0, 0]),
        (99.5, [0, 10, 0]),
        (99.0, [10, 10, 0]),
        (95.0, [30, 10, 10]),
        (94.9, [100, 25, 25]),
        (89.9, [100, 100, 25]),
    ],
)
def test_public_credit_schedules(uptime, credits_due):
    shown = by_service(shipped_rules().yardsticks)
    services = "EC2", "Compute Engine single instance, Premium Tier", "DGX Cloud"
    slas = [Sla(credit_steps=shown[service].credit_steps) for service in services]
    assert [credit_percent(sla, uptime) for sla in slas] == credits_due


def by_service(yardsticks):
    """Follows each citation to its line of the table, as a reader would."""
    lines = (FIXTURES / "reference/sla-schedules.csv").read_text().splitlines()
    return {next(csv.reader([lines[y.source.line - 1]]))[1]: y for y in yardsticks}


def test_yardsticks_keep_their_evidence_and_their_gaps():
    shown = by_service(assess().sla.yardsticks)
    assert str(shown["DGX Cloud"].evidence_label) == "Second-hand summary"
    assert shown["Single VM, premium disks"].credit_steps is None
    assert (shown["EC2"].kind, shown["Compute VM"].kind) == ("hyperscaler", "other")


def ratios(**figures):
    accounts = schema.load(FinancialPeriod, {"period_end": "2025-12-31", **figures})
    return {ratio.key: ratio for ratio in credit_ratios(accounts, RULES)}


# USD millions, second-hand: CoreWeave's 10-K for 2025 through github.com/Philbertcychan/
# ai-economics; Nebius and Oracle through github.com/Hugoztian/neocloud-credit-dashboard.
@pytest.mark.parametrize(
    ("months", "figures", "cover", "leverage", "runway"),
    [
        (12, (1187, 349, 7926, 1361, 2749, 8702), 3.40, 5.53, 2.7),
        (12, (2408, 1148, 21373, 3127, 3058, 10309), 2.10, 7.58, 5.2),
        (3, (465.8, 112.5, 16478, 7425.6, -273, 7300), 4.14, 4.86, 2.9),
        # Oracle's two cash flows are for a quarter, and its earnings for a year.
        (12, (32485, 5104, 125337, 36369, 4 * 23103, 4 * 28499), 6.36, 2.74, 20.2),
    ],
)
def test_ratios_of_published_accounts(months, figures, cover, leverage, runway):
    names = "ebitda", "interest", "debt", "cash", "operating_cash_flow", "capex"
    found = ratios(months=months, **dict(zip(names, figures, strict=True)))
    assert round(found["interest_cover"].value, 2) == cover
    assert round(found["leverage"].value, 2) == leverage
    assert round(found["runway_months"].value, 1) == runway


def test_altman_score():
    found = ratios(
        working_capital=10, retained_earnings=20, ebit=5, assets=100, liabilities=60, equity=40
    )["altman_z2"]
    assert found.value == pytest.approx(0.656 + 0.652 + 0.336 + 0.7)
    assert found.band == "stretched"


def test_a_loss_is_never_read_as_low_leverage():
    found = ratios(ebitda=-5, debt=100, cash=10, interest=0, capex=1, operating_cash_flow=1)
    assert [(found[key].value, found[key].band) for key in ("leverage", "runway_months")] == [
        (None, "weak"),
        (None, "sound"),
    ]


@pytest.mark.parametrize(
    ("rating", "grade"),
    [
        ("Ba3/B+", "B"),
        ("Baa2 (Moody's), BBB- (S&P)", "BBB"),
        ("bb-", "BB"),
        ("A3", "A"),
        ("Aaa", "AAA"),
        ("CC", "CCC"),
        ("SD", "D"),
        ("A-1", None),
        ("a strong rating", None),
        ("A rating is pending", None),
        ("D&B score 80", None),
    ],
)
def test_letter_grade(rating, grade):
    assert letter_grade(rating) == grade


def test_default_rates_between_and_beyond_the_years_listed():
    rates = [default_percent("BB", years, RULES) for years in (0.5, 2.5, 6)]
    assert rates == pytest.approx([0.315, 2.695, 7.87])


def test_exposure_runs_down_and_a_loss_is_expected_only_with_a_rating():
    terms = {
        "prepayment.secured_percent": 50,
        "prepayment.percent": None,
        "prepayment.amount": 12e5,
    }
    unrated = assess(terms).financing
    peak = 600_000
    assert amounts(unrated.peak_unsecured, unrated.expected_loss) == [peak, None]
    assert unrated.peak_month == date(2027, 1, 1)
    assert assess({"prepayment.secured_percent": 50}).financing.unsecured_percent == 12.5
    curve = amounts(*(month.unsecured for month in unrated.exposure))
    assert curve == pytest.approx([peak * left / 12 for left in range(12, 0, -1)], rel=0.03)
    rated = assess(terms | {"finances.agency_rating": "B"}).financing
    assert amounts(rated.expected_loss) == pytest.approx([peak * 6.5 / 12 * 0.0334], rel=0.01)


def test_security_for_an_unstated_share_is_not_taken_as_whole():
    risk = assess({"prepayment.secured_percent": None}).financing
    assert (risk.level, risk.peak_unsecured, risk.unsecured_percent) == ("unknown", None, None)


@pytest.mark.parametrize(
    ("terms", "credits_due"),
    [
        ({}, [0.02, 4 * 0.02, 128 * 0.02]),
        ({"sla.down_means": "connectivity"}, [0, 4 * 0.02, 0]),
        ({"sla.down_means": "gpu-fault"}, [0.02, 4 * 0.02, 0]),
        ({"sla.scope": "rack"}, [0, 4 * 0.02, 128 * 0.02]),
        ({"sla.scope": "cluster"}, [0, 0, 128 * 0.02]),
        ({"sla.credit_base": "monthly-fee"}, [0, 0, 128 * 0.02]),
        ({"sla.shortest_outage_minutes": 600}, [0.02, 4 * 0.02, 0]),
        ({"sla.credit_cap_percent": 1}, [0.02, 4 * 0.02, 128 * 0.01]),
    ],
)
def test_credit_for_a_node_a_rack_and_the_fabric(terms, credits_due):
    found = amounts(*(outage.credit for outage in assess(terms).sla.outages))
    assert found == pytest.approx([share * NODE_MONTH for share in credits_due])


def test_loss_counts_the_job_that_stops():
    node, _, fabric = assess().sla.outages
    restart = 0.25 + 0.5
    assert amounts(fabric.loss) == [1024 * (8 + restart) * 2]
    # Spares are held, so the rest of the job waits only for the assumed hour of detection.
    assert amounts(node.loss) == [(8 * 24 + 1016 * 1 + 1024 * restart) * 2]


def outage(node, hours):
    start = NOVEMBER.start
    return Incident(
        node=node, cause="Xid 79", occurred_at=start, recovered_at=start + timedelta(hours=hours)
    )


@pytest.mark.parametrize(
    ("terms", "unpaid"),
    # Two hours earn nothing; twenty earn 2% of a month, or 14.4 hours.
    [
        ({}, 2 + 5.6),
        ({"sla.down_means": "connectivity"}, 22),
        ({"sla.scope": "cluster"}, 22),
        ({"sla.exclusions": ["GPU failures"]}, 22),
    ],
)
def test_uncompensated_hours(terms, unpaid):
    found = assess(terms, incidents=(outage("a", 2), outage("b", 20))).sla.uncompensated
    assert found.basis == "measured"
    assert found.outage_node_hours == pytest.approx(22)
    assert found.uncompensated_node_hours == pytest.approx(unpaid)


def test_overlapping_windows_count_once():
    half = replace(NOVEMBER, end=NOVEMBER.start + timedelta(days=15), nodes=8)
    sla = assess(incidents=(outage("a", 72),), windows=(NOVEMBER, half, NOVEMBER)).sla
    assert sla.availability.watched_node_hours == 128 * 720
    uptime, schedulable = sla.levels[:2]
    assert (uptime.promised, uptime.needed, schedulable.measured) == (99.5, 99, 90)
    assert uptime.measured == pytest.approx(100 - 100 * 72 / (128 * 720))


def test_funnel_against_each_tranche():
    days = "2027-06-01", "2027-01-01", "2027-03-01"
    terms = {
        "price.tranches": [
            {"gpus": gpus, "delivery": day} for gpus, day in zip((512, 256, 256), days, strict=True)
        ],
        "delivery.ready_on": None,
        "capacity.gpus_installed": 600,
        "capacity.gpus_accepted": 300,
        "capacity.gpus_uncommitted": 300,
    }
    risks = assess(terms)
    assert [stage.gpus for stage in risks.capacity.funnel] == [10000, 5000, 2048, 600, 300, 300]
    assert [(t.shortfall_gpus, str(t.status)) for t in risks.capacity.tranches] == [
        (0, "Ready"),
        (212, "Installed, not yet accepted"),
        (724, "On order"),
    ]
    assert [link.state for link in risks.financing.chain] == ["shown"] * 3 + ["not_seen"] * 2


def test_cost_of_a_slip():
    day = 1024 * 24
    slips = assess().capacity.slips
    # Cover costs 1 more than the fee; damages are 0.50 an hour for at most 45 days.
    assert amounts(*(slip.net_cost for slip in slips)) == [15 * day, 37.5 * day, 67.5 * day]
    early = assess({"delivery.billing_starts": "signature"}).capacity.slips[0]
    assert amounts(early.net_cost) == [75 * day]


def test_cover_falls_back_on_the_on_demand_index_alone():
    price = Money(Decimal(4), "USD")
    point = IndexPoint(gpu_model="h100-sxm", term_months=0, month="2026-11", index=price)
    tender = {"need.cover_per_gpu_hour": None}
    assert assess(tender=tender, prices=(point,)).capacity.cover_per_gpu_hour == price
    yearly = assess(tender=tender, prices=(replace(point, term_months=12),)).capacity
    assert yearly.slips[0].net_cost is None

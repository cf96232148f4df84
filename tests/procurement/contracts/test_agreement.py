"""Forecast, risk and statement give one credit for the same outages, under any SLA."""

import math
import random
from datetime import date, timedelta

import pytest
from scipy.stats import binom, poisson

from pricing.costing.expected_credits import credit_share
from pricing.costing.losses import Fleet
from procurement.contracts.statement import InService
from tests.procurement.contracts.months import APRIL, down, signed, statement, watched

#: Both have 576 GPUs, in whole racks.
HARDWARE = {"H100 SXM": {"nodes": 72, "rack": 4}, "GB200": {"nodes": 144, "rack": 18}}
EXCLUSIONS = [
    "GPU failures",
    "Scheduled hardware maintenance",
    "Hardware faults",
    "InfiniBand faults",
    "Power outages",
    "Faults caused by the customer's GPU code",
    "Force majeure",
]


def any_sla(seed):
    rng = random.Random(seed)
    model = rng.choice(list(HARDWARE))
    exclusions = rng.sample(EXCLUSIONS, rng.choice([0, 0, 1, 2]))
    corrected = {"exclusion": "".join(exclusions[:1]), "cause": rng.choice(["none", "gpu"])}
    sla = {
        "scope": rng.choice(["node", "rack", "cluster"]),
        "down_means": rng.choice(["connectivity", "gpu-fault", *["gpu-or-fabric-fault"] * 4]),
        "rack_down_nodes": rng.choice([None, 1, 2]),
        "exclusions": exclusions,
        "exclusion_causes": [corrected] if exclusions and rng.random() < 0.4 else [],
        "shortest_outage_minutes": rng.choice([0, 5, 5, 600]),
        "credit_steps": [
            {"below_percent": below, "credit_percent": rng.choice([5, 10, 30, 100])}
            for below in (99.99, *rng.sample([99.9, 99.5, 99, 98.5, 97, 95], 2))
        ],
        "credit_base": rng.choice(["affected-nodes", "monthly-fee"]),
        "credit_cap_percent": rng.choice([None, 20]),
        "detected_by": rng.choice(["provider", "customer"]),
    }
    terms = {f"sla__{key}": value for key, value in sla.items()}
    terms |= {"cluster__gpu_model": model, "cluster__nodes": HARDWARE[model]["nodes"]}
    terms |= {"cluster__form": None, "cluster__gpus_per_node": None}
    return terms | {"tender": {"need__gpus": 576, "need__gpu_models": [model]}}, HARDWARE[model]


def april(terms, hardware, outages, detect_hours, cause="Xid 79"):
    """Each outage is a node's number, the hour at which it began, and its length."""
    incidents = [
        down(
            f"n{node}",
            at,
            hours,
            cause,
            rack=f"r{node // hardware['rack']}",
            detected_at=APRIL + timedelta(hours=at + detect_hours),
        )
        for node, at, hours in outages
    ]
    nodes = hardware["nodes"]
    in_service = (InService(nodes, date(2027, 1, 1)),)
    month = statement(
        *incidents, terms=terms, in_service=in_service, windows=[watched(nodes=nodes)]
    )
    return float(month.charges.credit.amount)


@pytest.mark.parametrize("seed", range(40))
def test_the_risks_three_outages_earn_what_a_statement_pays_for_them(seed):
    terms, hardware = any_sla(seed)
    baseline = signed(terms)
    detect_hours = baseline.cost.goodput.detect_minutes.value / 60
    causes = "Xid 79", "The rack lost power", "InfiniBand switch failed"
    for outage, cause in zip(baseline.risks.sla.outages, causes, strict=True):
        outages = [(node, 0, outage.hours) for node in range(outage.nodes)]
        paid = april(terms, hardware, outages, detect_hours, cause)
        assert float(outage.credit.amount) == pytest.approx(paid, abs=0.5), cause


@pytest.mark.parametrize("seed", range(40))
def test_the_forecast_is_what_statements_pay_for_the_outages_that_it_expects(seed):
    terms, hardware = any_sla(seed)
    bid, rng = signed(terms).inputs.bid, random.Random(seed)
    sla, nodes = bid.sla, hardware["nodes"]
    mtbf, detect, repair = rng.choice([4_000, 20_000]), 0.5, rng.choice([2.9, 13, 41])
    uncounted = detect if sla.detected_by == "customer" else 0
    hours = detect + repair - uncounted

    # A node alternates between up and down, and so does a rack of them.
    share_down = hours / (hours + mtbf * nodes / 576)
    size, together, length = 1, 1, hours
    if sla.scope == "rack":
        size, together = hardware["rack"], sla.rack_down_nodes or 3
        ends_an_hour = together * binom.pmf(together, size, share_down) / hours
        share_down = binom.sf(together - 1, size, share_down)
        length = share_down / ends_an_hour
    units, a_month = nodes // size, share_down * 720 / length

    def paid(units_hit, hours_each):
        # The shortest outage is judged on each node's own, so one node stays down all that time.
        spans = [hours_each] + [max(hours_each, hours)] * (together - 1)
        if hours * 60 < sla.shortest_outage_minutes:
            spans = [hours] * together
        outages = [
            (unit * size + n, 0, span + uncounted)
            for unit in range(units_hit)
            for n, span in enumerate(spans)
        ]
        return april(
            terms | whole_outages | {"sla__credit_cap_percent": None}, hardware, outages, detect
        )

    long_enough = hours * 60 >= sla.shortest_outage_minutes
    whole_outages = {"sla__shortest_outage_minutes": 0} if long_enough else {}
    if sla.credit_base == "monthly-fee":
        expected = paid(units, share_down * 720)
    elif sla.scope == "cluster":
        expected = paid(units, share_down * 720) * (1 - math.exp(-a_month))
    else:
        counts = [k for k in range(1, 40) if poisson.pmf(k, a_month) > 1e-7]
        expected = units * sum(poisson.pmf(k, a_month) * paid(1, k * length) for k in counts)
    expected = min(expected, (sla.credit_cap_percent or 100) / 100 * 576 * 720 * 2)

    fleet = Fleet(
        cluster=bid.cluster, gpus=576, failures_per_gpu_hour=1 / mtbf, detect=detect, repair=repair
    )
    assert credit_share(sla, fleet) * 576 * 720 * 2 == pytest.approx(expected, rel=1e-3, abs=0.5)


@pytest.mark.parametrize(
    ("exclusion", "pays"), [("GPU failures", False), ("Scheduled hardware maintenance", True)]
)
def test_an_exclusion_is_read_alike_everywhere(exclusion, pays):
    steps = [{"below_percent": 99.999, "credit_percent": 0.5}]
    terms = {"sla__exclusions": [exclusion], "sla__credit_steps": steps}
    baseline, month = signed(terms), statement(down("n1", 0, 24), terms=terms)
    # Half a percent of 512 GPUs at $2, for a year and for April.
    assert baseline.cost.sla_credits.amount == pytest.approx(pays * 44_851, abs=1)
    assert float(month.charges.credit.amount) == pays * 3_686.4
    assert baseline.risks.sla.outages[0].credit == month.charges.credit
    flagged = {flag.rule for flag in baseline.risks.sla.flags}
    assert ("sla.hardware_excluded" in flagged) is not pays


def test_a_person_corrects_the_reading_and_the_statement_says_so():
    terms = {"sla__exclusions": ["Component wear"], "sla__credit_base": "affected-nodes"}
    read = statement(down("n1", 0, 24), terms=terms)
    rows = [{"exclusion": "component  WEAR", "cause": "gpu"}]
    corrected = statement(down("n1", 0, 24), terms=terms | {"sla__exclusion_causes": rows})
    assert (read.charges.credit.amount, corrected.charges.credit.amount) == (3_456, 0)
    assert "“Component wear” is recorded as excluding: GPU faults." in map(
        str, corrected.definition
    )


@pytest.mark.parametrize(
    ("detected_by", "hours", "credit"), [("provider", 5, 3_456), ("customer", 3, 0)]
)
def test_downtime_runs_from_the_report_where_the_buyer_must_find_faults(detected_by, hours, credit):
    terms = {"sla__detected_by": detected_by, "sla__credit_base": "affected-nodes"}
    month = statement(down("n1", 0, 5, detected_at=APRIL + timedelta(hours=2)), terms=terms)
    assert (month.entries[0].hours, month.charges.credit.amount) == (hours, credit)


@pytest.mark.parametrize("unstated", ["scope", "credit_base", "down_means", "detected_by"])
@pytest.mark.parametrize("seed", range(4))
def test_leaving_a_term_out_never_raises_the_forecast(seed, unstated):
    terms, _ = any_sla(seed)
    if terms["sla__scope"] == "rack":
        terms |= {"cluster__gpu_model": "GB200"}
    silent = signed(terms | {f"sla__{unstated}": None})
    assert silent.cost.sla_credits.amount <= signed(terms).cost.sla_credits.amount

import json
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from procurement.contracts.build import without_prices
from procurement.contracts.statement import InService, MonthSnapshot
from ratings.records import FaultKind, Incident, Window
from ratings.reliability.incidents import join_incidents
from tests.procurement.contracts.months import APRIL, BARE_GB200, MAY, down, statement, watched

# One node's fee for April is 8 GPUs × 720 hours × $2.
NODE_FEE = Decimal(11_520)
STEPS = [
    {"below_percent": 99.5, "credit_percent": 10},
    {"below_percent": 99, "credit_percent": 30},
    {"below_percent": 95, "credit_percent": 100},
]
EACH_NODE = {"sla__credit_steps": STEPS, "sla__credit_base": "affected-nodes"}
ANY_MAINTENANCE = {"sla__exclusions": ["Maintenance"], "sla__maintenance_hours": None}
SECOND = 1 / 3600


@pytest.mark.parametrize(
    ("hours", "percent"),
    [(3.6, 0), (3.6 + SECOND, 10), (7.2, 10), (7.2 + SECOND, 30), (36, 30), (36 + SECOND, 100)],
)
def test_a_step_applies_only_strictly_below_it(hours, percent):
    credit = statement(down("n1", 10, hours), terms=EACH_NODE).charges.credit
    assert credit.amount == NODE_FEE * percent / 100


@pytest.mark.parametrize(("hours", "percent"), [(230.4, 0), (230.4 + SECOND, 30)])
def test_a_credit_on_the_whole_fee_goes_by_the_average(hours, percent):
    month = statement(down("n1", 10, hours))
    assert month.charges.gpu_fee.amount == 64 * NODE_FEE
    assert month.charges.credit.amount == 64 * NODE_FEE * percent / 100
    # The commitment itself is still for each node.
    assert month.commitment_met is False
    assert month.claim_by == date(2027, 6, 29)


def brute_force(incidents, nodes, step):
    """The percentage of node-steps of April in which no incident covers the node."""
    moments = [APRIL + step * (n + 0.5) for n in range((MAY - APRIL) // step)]
    out = {
        (each.node, moment)
        for each in incidents
        for moment in moments
        if each.occurred_at <= moment < (each.recovered_at or MAY)
    }
    return 100 - 100 * len(out) / (nodes * len(moments))


@pytest.mark.parametrize("seed", range(8))
def test_availability_matches_a_count_of_hours(seed):
    rng = random.Random(seed)
    incidents = [
        down(f"n{rng.randrange(12)}", rng.randrange(-100, 760), rng.choice([None, 1, 7, 30, 200]))
        for _ in range(25)
    ]
    month = statement(*incidents)
    expected = brute_force(incidents, 64, timedelta(hours=1))
    assert month.contract_percent == pytest.approx(expected)
    assert month.measures.gpu_hours_percent == pytest.approx(expected)


def test_a_month_of_a_year_long_fault_trace_matches_a_count(tmp_path):
    rng, events, faults = random.Random(1), [], []
    origin = datetime(2027, 1, 1, tzinfo=APRIL.tzinfo)
    for node in range(64):
        day = rng.randrange(1, 400) / 8
        while day < 340:
            end = day + rng.choice([1, 2, 8, 40, 300]) / 8
            kind = {"Level": "Hardware Failure", "Class": "GPU", "Desc": "GPU lost"}
            for time, event in ((day, "fault_start"), (end, "fault_end")):
                events.append(
                    {
                        "node_id": f"n{node}",
                        "event_time": time,
                        "event_type": event,
                        "fault_type": kind,
                    }
                )
            since, until = (origin + timedelta(days=d) for d in (day, end))
            faults.append(Incident(node=f"n{node}", occurred_at=since, recovered_at=until))
            day = end + rng.randrange(8, 900) / 8
    path = tmp_path / "trace.json"
    path.write_text(json.dumps(sorted(events, key=lambda event: event["event_time"])))
    hints = Hints(nodes=64, trace_starts_at=origin, timezone="UTC")
    records = read_file(path, hints, name="trace.json")[0].records

    month = statement(
        *join_incidents(r for r in records if isinstance(r, Incident)),
        windows=[r for r in records if isinstance(r, Window)],
    )
    assert month.contract_percent == pytest.approx(brute_force(faults, 64, timedelta(hours=3)))
    assert month.contract_percent < 99


def test_a_month_with_no_logs_is_unknown():
    month = statement(windows=[], provider_percent=100)
    assert (month.contract_percent, month.measures, month.commitment_met) == (None, None, None)
    assert (month.charges.credit, month.charges.loss, month.outturn) == (None, None, None)
    assert "cannot confirm" in str(month.provider_difference)


def test_a_gap_in_the_logs_can_prove_a_credit_but_never_that_none_is_due():
    half = [watched(end=APRIL + timedelta(days=15))]
    quiet = statement(windows=half)
    assert (quiet.watched_percent, quiet.contract_percent, quiet.charges.credit) == (50, None, None)
    assert statement(windows=[watched(nodes=32)]).contract_percent is None
    bad = statement(down("n1", 0, 300), windows=half)
    assert (bad.contract_percent, bad.commitment_met) == (None, False)
    assert bad.charges.credit.amount == 64 * NODE_FEE * 30 / 100
    assert bad.charges.uncompensated is None


def test_months_end_at_the_contracts_midnight_and_an_incident_is_split_there():
    # From 10:00 to 20:00 UTC on 30 April. Seoul's April ends at 15:00 UTC.
    incident = down("n1", 706, 10)
    hours = {
        (zone, month): sum(
            entry.hours
            for entry in statement(incident, timezone=zone, month=date(2027, month, 9)).entries
        )
        for zone in ("UTC", "Asia/Seoul")
        for month in (4, 5)
    }
    assert hours == {("UTC", 4): 10, ("UTC", 5): 0, ("Asia/Seoul", 4): 5, ("Asia/Seoul", 5): 5}
    march = statement(timezone="America/New_York", month=date(2027, 3, 1))
    assert march.measures.watched_node_hours == 64 * 743


def test_a_tranche_counts_and_is_charged_from_the_day_it_is_in_service():
    tranches = (InService(32, date(2027, 1, 1)), InService(32, date(2027, 4, 16)))
    month = statement(down("n1", 0, 345.6), in_service=tranches)
    assert month.charges.gpu_fee.amount == 48 * NODE_FEE
    assert month.contract_percent == 99
    with pytest.raises(InputError, match="2028-02 is outside the term"):
        statement(month=date(2028, 2, 1))


def test_the_fee_follows_step_ups_and_the_prices_currency():
    stepped = {"price__step_ups": [{"from_month": 4, "percent": 10}]}
    assert statement(terms=stepped).charges.gpu_fee.amount == 64 * NODE_FEE * Decimal("1.1")
    monthly = {"price__per_gpu_hour": None, "price__per_node_month": 10_000}
    assert statement(terms=monthly).charges.gpu_fee.amount == 640_000


@pytest.mark.parametrize(
    ("incident", "terms", "code"),
    [
        (down("n1", 1, 9, injected=True), {}, "injected"),
        (down("n1", 1, 9, kind=FaultKind.APPLICATION), {}, "application"),
        (down("n1", 1, 4 / 60), {}, "short"),
        (down("n1", 720 - 1 / 60, 9), {}, None),
        (down("n1", 1, 9, "firmware", kind=FaultKind.PLANNED), {}, None),
        (
            down("n1", 1, 9, "firmware", kind=FaultKind.PLANNED),
            ANY_MAINTENANCE,
            "planned",
        ),
        (down("n1", 1, 9), {"sla__exclusions": ["GPU hardware faults"]}, "clause"),
        (down("n1", 1, 9, "Fan failure"), {"sla__exclusions": ["Hardware faults"]}, "clause"),
        (down("n1", 1, 9, "Fan failure"), {"sla__exclusions": ["GPU faults"]}, None),
        (down("n1", 1, 9), {"sla__exclusions": ["InfiniBand faults"]}, None),
        (down("n1", 1, 9, "Site cooling lost"), {"sla__exclusions": ["Hardware faults"]}, None),
        (down("n1", 1, 9, "Planned GPU swap"), {"sla__exclusions": ["GPU faults"]}, None),
        (down("n1", 1, 9, "Planned GPU swap"), ANY_MAINTENANCE, "clause"),
        (down("n1", 1, 9, "Xid 31"), {"sla__exclusions": ["Xids 13, 31 and 43"]}, "clause"),
        (down("n1", 1, 9), {"sla__exclusions": ["Customer misuse of a GPU"]}, None),
        (down("n1", 1, 9), {"sla__exclusions": ["Planned GPU maintenance"]}, None),
        (down("n1", 1, 9), {"sla__exclusions": ["Xid 7"]}, None),
        (down("n1", 1, 9), {"sla__exclusions": ["Xid 79"]}, "clause"),
        (down("n1", 1, 9, "Unscheduled work"), {"sla__exclusions": ["Scheduled work"]}, None),
        (down("n1", 1, 9), {"sla__down_means": "connectivity"}, "reachable"),
        (down("n1", 1, 9, "Not responding"), {"sla__down_means": "connectivity"}, None),
        (down("n1", 1, 9, "Link flap"), {"sla__down_means": "gpu-fault"}, "fabric"),
        (down("n1", 1, 9, "NVLink down"), {"sla__down_means": "gpu-fault"}, None),
    ],
)
def test_each_exclusion_has_its_reason(incident, terms, code):
    month = statement(incident, terms=terms)
    reason = month.entries[0].excluded_because
    assert (reason and reason.code) == (code and f"exclusion.{code}")
    assert (month.contract_percent == 100) is bool(code)


def test_a_match_of_words_is_quoted_with_the_credit_that_hangs_on_it():
    terms = {"sla__exclusions": ["Hardware faults"]}
    month = statement(down("n1", 0, 460.8, "Fan alarm"), terms=terms)
    assert month.entries[0].by_keyword
    assert "“Fan” in its cause" in str(month.entries[0].excluded_because)
    assert month.charges.credit.amount == 0
    assert month.charges.credit_if_keywords_wrong.amount == 64 * NODE_FEE * 30 / 100
    assert any("availability was at most 99.000%" in str(each) for each in month.findings)
    harmless = statement(down("n1", 0, 9, "Fan alarm"), terms=terms)
    assert harmless.charges.credit_if_keywords_wrong is None


def test_excluded_downtime_is_an_uncompensated_loss_and_stays_in_the_measures():
    resumed = APRIL + timedelta(hours=2)
    month = statement(
        down("n1", 1, 72, resumed_at=resumed), terms={"sla__down_means": "connectivity"}
    )
    assert month.measures.gpu_hours_percent == 100 - 10 / 64
    # The node's 72 hours, and one hour of the job's other 63 nodes, at $16 a node-hour.
    assert month.charges.uncompensated.amount == (72 + 63) * 16


def test_a_rack_is_down_only_while_enough_of_its_nodes_are():
    terms = EACH_NODE | {"sla__scope": "rack", "sla__rack_down_nodes": 2}
    month = statement(
        down("a1", 0, 100, rack="A"),
        down("a2", 90, 50, rack="A"),
        down("b1", 0, 500, rack="B"),
        terms=terms,
    )
    assert [(each.name, each.credit_percent) for each in month.shortfalls] == [("A", 30)]
    assert month.shortfalls[0].uptime_percent == pytest.approx(100 - 100 * 10 / 720)
    assert statement(down("a1", 0, 100), terms=terms).contract_percent is None


def test_responses_and_the_providers_figure_are_set_against_the_promise():
    noticed = APRIL + timedelta(minutes=30)
    month = statement(
        down("n1", 0, 0.5, detected_at=noticed), down("n2", 700, None), provider_percent=100
    )
    detection, replacement = month.responses
    assert (detection.mean_minutes, detection.late) == (30, 1)
    assert (replacement.worst_minutes, replacement.late) == (30, 1)
    assert "0.044 points more" in str(month.provider_difference)


def test_the_right_to_terminate_needs_three_missed_months_within_twelve():
    def may_terminate(*missed):
        return statement(down("n1", 0, 400), missed_months=missed).may_terminate

    assert may_terminate(date(2026, 5, 1), date(2027, 3, 1))
    assert not may_terminate(date(2026, 4, 1), date(2027, 3, 1))
    assert not may_terminate(date(2027, 4, 1), date(2027, 5, 1))


def test_a_worse_month_than_forecast_costs_more():
    faults = [
        down(f"n{n}", 10 * n, 9, detected_at=APRIL + timedelta(hours=10 * n + 2)) for n in range(60)
    ]
    # With no credits, which the cost is net of.
    seen = statement(*faults, terms={"sla__credit_steps": []}).outturn
    assert seen.faults == 60 > seen.forecast_faults
    assert seen.goodput_at_most_percent < seen.forecast_goodput_percent
    assert seen.per_useful_gpu_hour_at_least.amount > seen.forecast_per_useful_gpu_hour.amount
    assert statement().outturn.goodput_percent > seen.forecast_goodput_percent


def test_actual_goodput_is_never_above_what_the_logs_show():
    month = statement(*(down(node, -9, 800, resumed_at=APRIL) for node in ("n1", "n2")))
    assert month.outturn.goodput_percent == pytest.approx(100 * 62 / 64)


@pytest.mark.parametrize(
    ("cause", "faults"), [("Scheduled maintenance", 0), ("Unplanned maintenance", 1)]
)
def test_maintenance_given_as_a_cause_is_no_fault(cause, faults):
    assert statement(down("n1", 1, 9, cause)).outturn.faults == faults


def test_a_statement_survives_json_and_exports_with_no_money():
    month = statement(down("n1", 0, 400), provider_percent=99.9)
    assert schema.load(MonthSnapshot, schema.dump(month)) == month
    assert "USD" not in json.dumps(schema.dump(without_prices(month)))


def test_a_gb200_node_has_four_gpus_in_the_fee_though_no_form_is_stated():
    month = statement(terms=BARE_GB200, in_service=(InService(128, date(2027, 1, 1)),))
    assert month.charges.gpu_fee.amount == 1_280_000


def test_the_fee_is_exact_beyond_the_digits_of_a_float():
    terms = {"price__per_gpu_hour": "123456789012.3457"}
    assert statement(terms=terms).charges.gpu_fee.amount == Decimal("45511110701511118.85")

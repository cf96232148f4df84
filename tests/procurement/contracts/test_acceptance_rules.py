from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import cache

import pytest

from clustervet.money import Money
from procurement.acceptance.snapshot import AcceptanceInputs
from procurement.acceptance.verdict import judge_tranche
from procurement.assessment.assess import assess_bid
from ratings.records import ClusterEvidence, EvidenceFile, FileStatus, Measurement, Outcome
from tests.procurement.builders import bid_inputs
from tests.procurement.contracts.months import BARE_GB200

HEALTH, FABRIC, START_UP = "dcgm.run", "fabric.all_reduce", "import-time"


@cache
def baseline(**changes):
    return assess_bid(bid_inputs(**changes))


def log(*rows, day=12):
    rows = tuple(replace(row, line=line) for line, row in enumerate(rows, 1))
    return EvidenceFile(
        name="test.log",
        sha256=f"{hash((repr(rows), day)) % 2**63:064x}",
        status=FileStatus.READ,
        tested_on=date(2027, 1, day),
        measurements=rows,
    )


def health(*numbers, outcome=Outcome.PASSED):
    return [
        Measurement(metric=HEALTH, outcome=outcome, node=f"n{number}", labels={"level": 3})
        for number in numbers
    ]


def all_reduce(gb_per_s, nodes=20):
    labels = {"collective": "all_reduce", "message_bytes": 2**33, "ranks": 8 * nodes}
    return Measurement(metric="nccl.busbw_gb_per_s", value=gb_per_s, nodes=nodes, labels=labels)


def judge(*files, marks=(HEALTH,), terms=None, **changes):
    """A tranche of 20 nodes, under a plan that is cut down to `marks`."""
    signed = baseline(**terms or {})
    kept = tuple(mark for mark in signed.acceptance.marks if mark.key in marks)
    inputs = {
        "title": "Invented contract",
        "tranche": 1,
        "gpus": 160,
        "nodes": 20,
        "signed_on": date(2026, 12, 5),
        "due_on": date(2027, 1, 1),
        "delivered_on": date(2027, 1, 11),
        "as_of": date(2027, 1, 20),
        "baseline": replace(signed, acceptance=replace(signed.acceptance, marks=kept)),
        "tests": ClusterEvidence(cluster=signed.inputs.bid.cluster, files=files),
    }
    return judge_tranche(AcceptanceInputs(**inputs | changes))


@pytest.mark.parametrize(
    ("passed", "failed", "verdict"),
    [
        (20, 0, "accept"),
        (19, 1, "accept_with_defects"),
        (18, 2, "reject"),
        (0, 2, "reject"),
        (19, 0, "not_enough_evidence"),
        (18, 1, "not_enough_evidence"),
    ],
)
def test_one_node_in_twenty_may_fail_but_none_may_go_untested(passed, failed, verdict):
    failures = health(*range(100, 100 + failed), outcome=Outcome.FAILED)
    report = judge(log(*health(*range(passed)), *failures))
    assert (report.verdict, report.nodes_never_tested) == (verdict, 20 - passed - failed)


@pytest.mark.parametrize(
    ("retest", "day", "verdict"),
    [
        (health(0), 13, "accept"),
        (health(0), 12, "accept_with_defects"),
        (health(1), 13, "accept_with_defects"),
        (health(0, outcome=Outcome.UNKNOWN), 13, "accept_with_defects"),
        (health(20), 13, "accept"),
    ],
    ids=["retest", "same day", "another node", "unsettled", "swapped"],
)
def test_what_replaces_a_failure(retest, day, verdict):
    first = log(*health(0, outcome=Outcome.FAILED), *health(*range(1, 20)))
    report = judge(first, log(*retest, day=day))
    assert report.verdict == verdict
    assert [r.replaced for r in report.marks[0].results if r.status == "failed"] == [
        verdict == "accept"
    ]


@pytest.mark.parametrize(
    ("run", "verdict"),
    [
        (all_reduce(310), "accept"),
        (all_reduce(309.9), "reject"),
        (all_reduce(400, nodes=19), "not_enough_evidence"),
        (all_reduce(100, nodes=4), "reject"),
    ],
)
def test_the_fabrics_mark_of_310_needs_every_node(run, verdict):
    assert judge(log(run), marks=[FABRIC]).verdict == verdict


def test_a_small_retest_does_not_lift_a_failure_at_full_scale():
    files = log(all_reduce(200)), log(all_reduce(400, nodes=4), day=14)
    assert judge(*files, marks=[FABRIC]).verdict == "reject"


@pytest.mark.parametrize("mark", ["network-burn-in", "gpu-burn-in"])
@pytest.mark.parametrize(("nodes", "verdict"), [(20, "accept"), (8, "not_enough_evidence")])
def test_a_burn_in_must_span_the_tranche(mark, nodes, verdict):
    length = Measurement(metric="training.duration_s", value=8 * 3600, nodes=nodes)
    ended = Measurement(metric="training.run", outcome=Outcome.PASSED, nodes=nodes)
    assert judge(log(length, ended), marks=[mark]).verdict == verdict


def test_a_lesser_mark_is_a_defect_when_missed_and_a_gap_when_untested():
    nodes, slow = log(*health(*range(20))), Measurement(metric="startup.import_torch_s", value=30)
    assert judge(nodes, log(slow), marks=[HEALTH, START_UP]).verdict == "accept_with_defects"
    assert judge(nodes, marks=[HEALTH, START_UP]).verdict == "not_enough_evidence"


def test_tests_from_before_delivery_do_not_count():
    report = judge(log(*health(*range(20)), day=9))
    assert report.verdict == "not_enough_evidence"
    assert report.unused_files[0].reason.code == "tranche.too_early"


def test_delivery_is_set_against_the_bid():
    mark = judge(log(all_reduce(328.5)), marks=[FABRIC]).marks[0]
    assert (mark.bid.measured, mark.bid.worse, mark.status) == (365, True, "passed")
    assert mark.bid.change_percent == pytest.approx(-10)


@pytest.mark.parametrize(
    ("delivered", "late", "dollars"),
    [(date(2026, 12, 30), 0, 0), (date(2027, 1, 11), 10, 19_200), (None, 151, 172_800)],
)
def test_damages_are_1920_dollars_a_day_for_at_most_90_days(delivered, late, dollars):
    schedule = judge(delivered_on=delivered, as_of=date(2027, 6, 1)).schedule
    assert (schedule.days_late, schedule.damages) == (late, Money(Decimal(dollars), "USD"))
    missed = "tranche.long_stop_missed" in {note.code for note in schedule.notes}
    assert missed == (delivered is None)


def test_what_is_not_recorded_is_unknown():
    assert judge().schedule.deemed_accepted_on == date(2027, 2, 1)
    assert judge(terms={"delivery__delay_damages_percent": None}).schedule.damages is None
    undated = judge(log(*health(0)), delivered_on=None).schedule
    assert (undated.days_late, undated.damages, undated.deemed_accepted_on) == (None, None, None)


def test_damages_on_gb200_go_by_four_gpus_a_node_in_the_report_and_the_dossier():
    # 128 nodes cost $15,360,000 a year, and each of 30 days earns a quarter of a day's fee.
    due = Decimal(15_360_000) / 365 * 30 / 4
    late = {"delivered_on": date(2027, 1, 31), "as_of": date(2027, 2, 1)}
    report = judge(terms=BARE_GB200, gpus=512, nodes=128, **late)
    assert report.schedule.damages.amount == round(due, 2)
    forecast = baseline(**BARE_GB200).risks.capacity.slips[0]
    assert forecast.damages.amount == pytest.approx(due, rel=Decimal("1e-4"))

"""One quick recovery moves the planning figure, but not unnoticed."""

from dataclasses import replace
from datetime import timedelta

import pytest

from procurement.assessment.assess import assess_bid
from tests.procurement.builders import bid_inputs, sound_evidence


def timed(count, repair=timedelta(minutes=30)):
    """Twenty faults, each detected in two minutes, of which `count` show a recovery."""
    evidence = sound_evidence()
    incidents = tuple(
        replace(
            each, resumed_at=None, recovered_at=each.detected_at + repair if n < count else None
        )
        for n, each in enumerate(evidence.incidents)
    )
    terms = {"sla__guaranteed_spares": False, "price__free_spare_nodes": 0}
    return assess_bid(bid_inputs(evidence=replace(evidence, incidents=incidents), **terms))


def repair_range(snapshot):
    row = next(row for row in snapshot.cost.sensitivity if row.key == "repair")
    return row.low.params["value"], row.high.params["value"]


def test_one_recovery_is_used_and_called_thin_with_the_cost_at_the_default():
    one, none = timed(1), timed(0)
    assert one.cost.goodput.repair_hours.value == 0.5
    (flag,) = (flag for flag in one.risks.sla.flags if flag.rule == "sla.thin_record")
    assert flag.severity == "caution"
    assert str(flag.fact) == (
        "The time until a node is back rests on a thin record (faults timed: 1). With the default "
        f"instead, a useful GPU-hour costs {none.decision.cost_per_useful_gpu_hour.shown()}."
    )
    assert "evidence.response_times" in [question.key for question in one.questions]


@pytest.mark.parametrize(("count", "thin"), [(0, False), (9, True), (10, False)])
def test_a_record_is_thin_below_ten_faults(count, thin):
    assert bool(timed(count).cost.goodput.thin_record) is thin


def test_the_range_narrows_as_more_faults_are_timed():
    one, twenty = timed(1), timed(20)
    # exp(1.2816) is 3.602 and exp(1.2816 / √20) is 1.332; one more fault would take 48 hours.
    assert repair_range(one) == pytest.approx((0.5 / 3.602, 48.5 / 2), rel=1e-3)
    assert repair_range(twenty) == pytest.approx((0.5 / 1.332, 58 / 21), rel=1e-3)
    assert one.decision.cost_per_useful_gpu_hour == twenty.decision.cost_per_useful_gpu_hour
    wide, narrow = (each.cost.per_useful_gpu_hour_range.p90.amount for each in (one, twenty))
    assert wide > narrow


def test_an_instant_recovery_still_has_a_range():
    assert repair_range(timed(1, timedelta()))[1] == pytest.approx(24, rel=1e-3)


def test_a_thin_record_that_is_slow_is_offered_no_cheaper_cost():
    assert "default" not in str(timed(1, timedelta(hours=60)).cost.goodput.thin_record)

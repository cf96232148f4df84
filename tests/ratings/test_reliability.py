import math
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from statistics import mean, variance

import pytest

from clustervet import schema
from clustervet.provenance import Source
from ratings.records import ClusterEvidence, ClusterSpec, FaultKind, Incident, Window
from ratings.reliability.figures import Reliability
from ratings.reliability.incidents import join_incidents
from ratings.scoring.admissible import reliability_of

START = datetime(2026, 1, 1, tzinfo=UTC)


def at(days=0, minutes=0):
    return START + timedelta(days=days, minutes=minutes)


def faults(count, first_day, days):
    return [
        Incident(node=f"n{number}", occurred_at=at(first_day + days * number / count))
        for number in range(count)
    ]


def window(first_day, last_day, nodes=2048, chosen_by="buyer"):
    return Window(start=at(first_day), end=at(last_day), nodes=nodes, chosen_by=chosen_by)


def summary(incidents=(), *windows, as_of=date(2026, 12, 1)):
    evidence = ClusterEvidence(cluster=ClusterSpec(), incidents=tuple(incidents), windows=windows)
    return reliability_of(evidence, as_of)


def test_without_a_window_the_default_applies():
    planning = summary(faults(5, 0, 10)).planning_mtbf_hours
    assert (round(planning.value), planning.basis) == (13_359, "assumed")


def test_llama_3_plans_below_its_raw_figure():
    # 419 failures on 16,384 GPUs in 54 days: arXiv:2407.21783, section 3.3.4.
    result = summary(faults(419, 0, 54), window(0, 54))
    assert round(result.observed_mtbf_hours) == 50_677
    assert round(result.planning_mtbf_hours.value) == 43_831
    assert result.mtbf_low_hours < 43_831 < 50_677 < result.mtbf_high_hours
    assert schema.load(Reliability, schema.dump(result)) == result


def test_a_clean_burn_in_shows_almost_nothing():
    result = summary((), Window(start=at(), end=at(minutes=480), nodes=4, chosen_by="buyer"))
    # With no fault in T GPU-hours, the 95% lower bound on the MTBF is T ÷ ln 20.
    assert round(result.watched_gpu_hours / math.log(20)) == 85
    assert result.observed_mtbf_hours is None
    assert result.planning_mtbf_hours.value == pytest.approx(13_359, rel=0.001)


def test_a_window_that_the_provider_chose_can_only_lower_the_estimate():
    chosen = window(0, 54, chosen_by="provider")
    good, bad = summary(faults(10, 0, 54), chosen), summary(faults(4000, 0, 54), chosen)
    assert (round(good.planning_mtbf_hours.value), good.provider_windows_ignored) == (13_359, True)
    assert bad.planning_mtbf_hours.value < 6000
    assert not bad.provider_windows_ignored


def test_overlapping_windows_count_once():
    result = summary(faults(30, 0, 30), window(0, 20, nodes=10), window(10, 30, nodes=20))
    assert (result.counted_faults, result.watched_days) == (30, 30)
    assert result.watched_gpu_hours == (10 * 10 + 20 * 20) * 24 * 8


def test_only_real_node_faults_in_the_window_count():
    real = Incident(node="a", occurred_at=at(1))
    others = [replace(real, node=kind, kind=kind) for kind in FaultKind if kind != "node"]
    others += [replace(real, node="b", injected=True), replace(real, occurred_at=at(10))]
    assert summary(join_incidents([real, real, *others]), window(0, 10)).counted_faults == 1


def test_nothing_after_the_day_is_known():
    slow = Incident(node="a", occurred_at=at(9), recovered_at=at(12))
    result = summary([slow, *faults(3, 10, 5)], window(0, 30), as_of=date(2026, 1, 10))
    assert (result.counted_faults, result.watched_days, result.repair_hours) == (1, 10, None)


@pytest.mark.parametrize("counts", [[5, 40, 8, 3, 30, 10], [9] * 6])
def test_dispersion_is_measured_from_six_months(counts):
    log = [each for month, count in enumerate(counts) for each in faults(count, 30 * month, 30)]
    expected = max(1, variance(counts) / mean(counts))
    assert summary(log, window(0, 180)).dispersion == pytest.approx(expected)
    assert summary(log, window(0, 179)).dispersion == 10


def test_stage_times_and_repeat_offenders():
    result = summary(
        [
            Incident(node="a", occurred_at=at(), detected_at=at(0, 2), recovered_at=at(0, 62)),
            Incident(node="a", occurred_at=at(5), detected_at=at(5, 10), recovered_at=at(5, 190)),
            Incident(node="b", occurred_at=at(6)),
        ]
    )
    assert (result.detection_minutes.value, result.repair_hours.value) == (6, 2)
    assert result.resumption_minutes is None
    assert [(each.node, each.faults) for each in result.repeat_offenders] == [("a", 2)]


def test_two_reports_of_one_fault_join_and_keep_the_worse_times():
    table = Incident(node="GPU-1", occurred_at=at(0, 1), detected_at=at(0, 30), injected=True)
    log = Incident(node="gpu-1", occurred_at=at(), detected_at=at(0, 2), sources=(Source("log"),))
    (joined,) = join_incidents([table, log])
    assert (joined.occurred_at, joined.detected_at, joined.injected) == (at(), at(0, 30), True)
    assert joined.sources == log.sources


def test_distinct_faults_stay_apart():
    first = Incident(node="n1", rack="A", occurred_at=at(), recovered_at=at(0, 2))
    for second in (
        replace(first, node="n2"),
        replace(first, rack="B"),
        replace(first, occurred_at=at(0, 3), recovered_at=None),
        replace(first, occurred_at=at(1), recovered_at=None),
    ):
        assert len(join_incidents([first, second])) == 2


@pytest.mark.parametrize(("days_ago", "counts"), [(365, True), (366, False)])
def test_a_quick_repair_long_ago_does_not_lower_the_cost(days_ago, counts):
    blip = Incident(node="a", occurred_at=at(), recovered_at=at(0, 1))
    result = summary([blip], as_of=at(days_ago).date())
    assert (result.repair_hours is not None) == counts

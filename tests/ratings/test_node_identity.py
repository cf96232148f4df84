import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from procurement.risks.availability import downtimes
from ratings.hardware.identity import count_nodes, identify_incidents, may_be_one
from ratings.records import (
    ClusterEvidence,
    Event,
    EventKind,
    Incident,
    Measurement,
    Outcome,
)
from ratings.reliability.incidents import join_incidents
from ratings.scoring.admissible import reliability_of
from tests.ratings.scoring.builders import AS_OF, HGX, TESTED, file, rate_only

A, B = "gpu-01.a.example", "gpu-01.b.example"


def at(hour):
    return datetime(2026, 11, 1, tzinfo=UTC) + timedelta(hours=hour)


def down(node, start, end, **more):
    return Incident(node=node, occurred_at=at(start), recovered_at=at(end), **more)


def hours_down(incidents):
    hours = {}
    for stretch in downtimes(incidents, at(0), at(720)):
        hours[stretch.node] = hours.get(stretch.node, 0) + stretch.hours
    return hours


@pytest.mark.parametrize(
    ("names", "nodes"),
    [
        (["gpu-01", "GPU-01", " gpu-01\xa0", "ＧＰＵ-01"], 1),
        (["gpu-01", "gpu-01.dc", "GPU-01.DC.example."], 1),
        (["Node 7", "node7"], 1),
        (["gpu-01", "gpu-010", "gpu-1"], 3),
        ([A, B], 2),
        ([A, B, "gpu-01", "gpu-01.a"], 2),
        (["node.1", "node.2"], 2),
        (["10.0.0.1", "10.0.0.2", "10.0.0", "10"], 4),
        (["fd00::1", "FD00:0:0:0:0:0:0:1", "fd00::2"], 2),
        (["row 1 12", "row 11 2"], 2),
        (["", " "], 0),
    ],
)
def test_how_many_nodes_some_names_are(names, nodes):
    assert count_nodes(names) == nodes


def test_two_names_alone():
    assert may_be_one("GPU-01", A)
    assert not any(may_be_one(A, other) for other in (B, "gpu-011", ""))


def test_a_node_keeps_a_spelling_from_the_files_and_its_rack():
    incidents = identify_incidents(
        [
            down("GPU-01.DC.example", 0, 1),
            down("GPU-01", 5, 6, rack="R2"),
            down("GPU-02.dc.example", 7, 8, rack=" r2"),
            down("", 9, 10, rack="R3"),
            down("", 11, 12),
        ]
    )
    assert [(each.node, each.rack) for each in incidents] == [
        ("GPU-01", "R2"),
        ("GPU-01", "R2"),
        ("GPU-02.dc.example", "R2"),
        ("", "R3"),
        ("", ""),
    ]


@pytest.mark.parametrize(
    ("bare", "hours"),
    [
        ([(100, 103)], {A: 3, B: 3}),
        ([(101, 105)], {A: 3, B: 5}),
        ([(110, 112)], {A: 3, B: 5}),
        # One outage in two logs, of which one lies nearer to each node.
        ([(40, 55), (50, 70)], {A: 3, B: 33}),
    ],
)
def test_a_short_name_that_two_domains_hold_is_one_of_them(bare, hours):
    incidents = [down(A, 0, 3), down(B, 100, 103), *(down("gpu-01", *span) for span in bare)]
    assert hours_down(incidents) == hours


@pytest.mark.parametrize("seed", range(30))
def test_repeating_faults_under_other_spellings_adds_no_hour_and_no_node(seed):
    rng = random.Random(seed)
    nodes = [A, B, "gpu-02.a.example", "10.0.0.1", "10.0.0.2"]
    starts = [(node, rng.randrange(60)) for node in nodes * 3]
    faults = [down(node, start, start + rng.randrange(1, 12)) for node, start in starts]
    expected = {
        (f.node, h) for f in faults for h in range(80) if f.occurred_at <= at(h) < f.recovered_at
    }
    spell = [str.upper, " {} ".format, lambda n: n.partition(".")[0] if n[0] == "g" else n]
    records = faults + [replace(f, node=rng.choice(spell)(f.node)) for f in faults * 2]
    rng.shuffle(records)
    for incidents in (records, join_incidents(records)):
        hours = hours_down(incidents)
        assert (len(hours), sum(hours.values())) == (len(nodes), len(expected))


def test_a_scheduler_s_short_name_joins_the_right_domain_s_fault():
    events = [
        Event(kind=EventKind.FAULT, at=at(1), node=B),
        Event(kind=EventKind.DRAINED, at=at(2), until=at(50), node="gpu-01"),
        Event(kind=EventKind.FAULT, at=at(52), node=A),
        Event(kind=EventKind.RETURNED, at=at(50), node="gpu-01"),
    ]
    assert [(i.node, i.isolated_at, i.recovered_at) for i in join_incidents((), events)] == [
        (B, at(2), at(50)),
        (A, None, None),
    ]


def test_like_faults_in_two_domains_stay_two():
    events = [Event(kind=EventKind.FAULT, at=at(1), node=node) for node in (A, B)]
    assert [each.node for each in join_incidents([down(A, 1, 2)], events)] == [A, B]


def test_a_repeat_offender_is_found_under_any_spelling():
    faults = (down("gpu-02", 0, 1), down("GPU-02.dc.example", 9, 10), down(A, 0, 1), down(B, 9, 10))
    offenders = reliability_of(
        ClusterEvidence(cluster=HGX, incidents=faults), AS_OF
    ).repeat_offenders
    assert [(each.node, each.faults) for each in offenders] == [("gpu-02", 2)]


def burn(node, outcome=Outcome.PASSED, on=TESTED):
    run = Measurement(metric="gpu_burn.run", outcome=outcome, node=node)
    length = Measurement(metric="gpu_burn.duration_s", value=28_800, node=node)
    return file(f"burn-{node}.log", [run, length], on)


def burn_in(*files):
    findings = rate_only(*files).findings
    return next(each.status for each in findings if each.criterion == "gpu-burn-in")


def test_one_node_under_four_names_is_no_burn_in_of_four():
    assert burn_in(*map(burn, ("n1", "N1", "n1.dc", "n1.dc.example"))) == "unknown"
    assert burn_in(*map(burn, ("n1", A, B, "gpu-01"))) == "unknown"
    assert burn_in(*map(burn, ("n1", A, B, "gpu-02"))) == "met"


@pytest.mark.parametrize(
    ("retested", "status"), [(A.upper(), "met"), (B, "not_met"), ("gpu-01", "not_met")]
)
def test_only_the_failed_node_s_own_retest_clears_it(retested, status):
    first = [*map(burn, ("n1", "n2", "n3", B)), burn(A, Outcome.FAILED)]
    assert burn_in(*first, burn(retested, on=TESTED + timedelta(1))) == status

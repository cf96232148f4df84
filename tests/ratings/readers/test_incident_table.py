from datetime import UTC, date, datetime

import pytest

from clustervet.errors import InputError
from clustervet.provenance import Source
from ratings.hardware.xid import blames_application
from ratings.records import FaultKind, Incident, Window


def at(hour, minute):
    return datetime(2026, 11, 3, hour, minute, tzinfo=UTC)


def of(kind, readings):
    return [record for record in readings[0].records if isinstance(record, kind)]


def test_every_field_is_read(read, sample):
    first, second, third = of(Incident, read(sample("incident-table/incidents.csv")))
    assert first == Incident(
        node="demo-1",
        rack="R1",
        cause="Xid 79",
        injected=True,
        occurred_at=at(0, 0),
        detected_at=at(0, 2),
        classified_at=at(0, 3),
        isolated_at=at(0, 4),
        resumed_at=at(0, 30),
        recovered_at=at(1, 0),
        detected_by="provider",
        action_correct=True,
        sources=(Source("upload", line=2),),
    )
    assert (second.kind, second.action_correct) == (FaultKind.APPLICATION, None)
    assert third.kind is FaultKind.PLANNED


def test_a_header_alone_is_a_watched_period_without_faults(read):
    period = {"watched_from": date(2026, 11, 1), "watched_to": date(2026, 12, 1)}
    readings = read("node,occurred_at\n", nodes=8, **period)
    (window,) = of(Window, readings)
    assert (window.nodes, window.chosen_by, readings[0].summary["incidents"]) == (8, "provider", 0)
    assert of(Window, read("node,occurred_at\n", **period)) == []


def test_a_naive_time_needs_a_zone(read):
    table = "Node;Occurred At\nn1;2026-11-03 09:00\n"
    assert of(Incident, read(table, timezone="Asia/Seoul"))[0].occurred_at == at(0, 0)
    with pytest.raises(InputError, match=r"line 2, column Occurred At: .*no time zone"):
        read(table)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("rack,occurred_at\n", "needs a header with: node"),
        ("node,started,recovered_at\n", "needs a header with: occurred_at"),
        ("node,occurred_at\nn\0,2026-11-03T09:00Z\n", "line 2: a zero byte"),
        ("node,occurred_at\n" + "n1,2026-11-03T09:00Z\n" * 40 + "\0" * 30, "line 42: a zero byte"),
        (
            "node,occurred_at,detected_at\nn1,2026-11-03T09:00Z,2026-11-02T09:00Z",
            "before the fault",
        ),
        ("node,occurred_at,kind\nn1,2026-11-03T09:00Z,odd", "not one of node, application"),
    ],
)
def test_refusals_name_the_cause(read, table, cause):
    with pytest.raises(InputError, match=cause):
        read(table)


@pytest.mark.parametrize(
    ("cause", "expected"),
    [
        ("XID-13", True),
        ("Xid 31 and 43", True),
        ("NVRM: Xid (PCI:0000:9b:00): 31, pid=7", True),
        ("Xid 31, 79", False),
        ("Xid 13 then Xid 48", False),
        ("SXid 13", False),
        ("Xid 131", False),
        ("Xid 31, then fell off the bus", False),
    ],
)
def test_only_application_xids_excuse_the_node(cause, expected):
    assert blames_application(cause) is expected

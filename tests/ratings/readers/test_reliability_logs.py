import random
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.hostlists import hosts
from clustervet.intake.registry import read_file, readers
from ratings.records import Incident, Measurement, Window

SAMPLES = Path(__file__).parents[1] / "samples"
MARCH = {"nodes": 16, "watched_from": date(2026, 3, 1), "watched_to": date(2026, 4, 1)}
XID = "NVRM: Xid (PCI:0000:9b:00): 48, pid=1, name=a, DBE\n"


def read(name, **hints):
    (reading,) = read_file(SAMPLES / name, Hints(**hints), name="log")
    return reading


@pytest.fixture
def read_text(tmp_path):
    def reading(text, **hints):
        (tmp_path / "log").write_text(text)
        return read(tmp_path / "log", **hints)

    return reading


def records(reading, kind=Incident):
    return [record for record in reading.records if isinstance(record, kind)]


def march(*parts):
    return datetime(2026, 3, *parts, tzinfo=UTC)


def said(reading):
    return " ".join(map(str, reading.warnings))


def test_bursts_are_incidents_and_application_errors_are_not_faults():
    reading = read("kernel-log/journal.log")
    assert reading.summary["xid_codes"] == [13, 43, 45, 79]
    assert (reading.summary["xid_gpu_count"], reading.summary["sxid_lines"]) == (2, 2)
    assert [(i.kind, [s.line for s in i.sources]) for i in records(reading)] == [
        ("application", [1, 2]),
        ("node", [3, 4, 5]),
        ("node", [7, 8]),
    ]
    counts = [m.value for m in records(reading, Measurement) if m.metric == "kernel.faults"]
    assert counts == [1, 0, 1]


@pytest.mark.parametrize(
    "prefix",
    [
        "[Mon Mar  2 17:00:00 2026] ",
        "kern  :warn  : 2026-03-02T08:00:00,000000+00:00 ",
        "2026-03-02T17:00:00+0900 n1 kernel: ",
        "Mar  2 17:00:00 n1 kernel: [  5.000000] ",
        "mar 02 17:00:00 n1 kernel: ",
        "Mär 02 17:00:00 n1 kernel: ",
        " 3월 02 17:00:00 n1 kernel: ",
        "[ 3600.000000] ",
    ],
)
def test_every_prefix_gives_the_same_moment(read_text, prefix):
    hints = {"timezone": "Asia/Seoul", "year": 2026, "node": "n1", "booted_at": march(2, 7)}
    (incident,) = records(read_text(prefix + XID, **hints))
    assert (incident.node, incident.occurred_at) == ("n1", march(2, 8))


def test_a_log_that_crosses_new_year(read_text):
    text = f"Dec 30 10:00:00 n1 kernel: usb 1-1: new device\nMar  2 08:00:00 n1 kernel: {XID}"
    assert records(read_text(text, year=2025, timezone="UTC"))[0].occurred_at == march(2, 8)


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("kernel-log/uptime.log", "(booted_at)"),
        ("kernel-log/uptime.log", "(node)"),
        ("slurm-events/slurmctld.log", "(timezone)"),
        ("sacct/requeued.txt", "(timezone)"),
        ("k8s-events/table.txt", "(captured_at)"),
    ],
)
def test_faults_that_cannot_be_placed_give_no_window_and_say_why(name, wanted):
    reading = read(name, **MARCH)
    assert wanted in said(reading)
    assert records(reading) == records(reading, Window) == []
    assert any(m.value for m in records(reading, Measurement))


def test_a_message_over_three_lines_takes_the_first_line_s_time():
    (incident,) = records(read("kernel-log/uptime.log", node="n1", booted_at=march(2)))
    assert (incident.occurred_at, incident.cause) == (march(2, 0, 10), "GPU has fallen off the bus")


def test_a_large_log_is_searched_past_near_misses(read_text, monkeypatch):
    monkeypatch.setattr("clustervet.intake.document.MAX_HELD_BYTES", 10)
    noise = "[    1.000000] V X NVR SXi\n"
    reading = read_text(XID + noise * 150 + XID + noise * 500 + XID)
    assert reading.summary["xid_lines"] == 3


def test_planned_work_is_no_fault_and_a_scheduler_alone_shows_no_detection_time():
    reading = read("slurm-events/slurmctld.log", timezone="UTC")
    assert (reading.summary["out_events"], reading.summary["return_events"]) == (4, 3)
    assert [(i.node, i.kind, i.detected_at, i.recovered_at) for i in records(reading)] == [
        ("gpu-003", "node", None, march(2, 11)),
        ("gpu-009", "planned", None, march(4, 2)),
        ("gpu-010", "node", None, march(4, 2, 30)),
    ]


def test_adjacent_rows_are_one_outage():
    reading = read("slurm-events/sacctmgr.txt", timezone="UTC")
    assert reading.summary["closed_downtime_s"] == 3 * 3600
    assert [(i.occurred_at, i.recovered_at) for i in records(reading)] == [
        (march(2, 8), march(2, 11))
    ]


def test_reasons_as_slurmdbd_keeps_them(read_text):
    """The layout is that of Slurm 22.05, which escapes neither a pipe nor a line break."""
    rows = [
        "n1|2026-03-02T08:00:00|2026-03-02T09:00:00|DRAIN|NHC: GPU count | 7 of 8",
        "n2|2026-03-02T08:10:00|2026-03-02T09:00:00|DRAIN|maintenance",
        "n2|2026-03-02T09:00:00|Unknown|DRAIN|PSU dead\nsee the ticket",
        "n3|2026-03-02T09:30:00|2026-03-02T10:00:00|MAINT|ECC",
        "n3|2026-03-02T10:00:00|2026-03-02T11:00:00|FAIL|ECC",
    ]
    reading = read_text(
        "\n".join(["NodeName|TimeStart|TimeEnd|State|Reason", *rows]), timezone="UTC"
    )
    assert [(i.node, i.kind, i.occurred_at, i.recovered_at, i.cause) for i in records(reading)] == [
        ("n1", "node", march(2, 8), march(2, 9), "NHC: GPU count | 7 of 8"),
        ("n2", "planned", march(2, 8, 10), march(2, 9), "maintenance"),
        ("n2", "node", march(2, 9), None, "PSU dead"),
        ("n3", "node", march(2, 9, 30), march(2, 11), "ECC"),
    ]


def test_a_snapshot_gives_no_window():
    reading = read("slurm-events/sinfo.txt", timezone="UTC", **MARCH)
    assert (len(records(reading)), records(reading, Window)) == (5, [])


def test_host_lists():
    assert hosts("a[08-10,12],r[1-2]n[1]") == ["a08", "a09", "a10", "a12", "r1n1", "r2n1"]
    assert hosts("a[1-999999999]") == hosts("gpu-[001-00+") == hosts("None assigned") == []


def test_a_failed_job_does_not_say_which_of_its_nodes_failed():
    reading = read("sacct/requeued.txt", timezone="UTC")
    assert [reading.summary[key] for key in ("jobs", "steps", "cancelled_jobs")] == [3, 1, 1]
    assert [(i.node, i.resumed_at) for i in records(reading)] == [("", march(2, 8, 6))]


def test_a_cordon_is_planned_unless_it_follows_a_fault():
    table = records(read("k8s-events/table.txt", captured_at=march(2, 9)))
    assert [(i.kind, i.occurred_at, i.recovered_at) for i in table] == [
        ("planned", march(2, 8, 10), march(2, 8, 30)),
        ("node", march(2, 8, 40), march(2, 8, 55, 30)),
    ]
    (fault,) = records(read("k8s-events/list.json"))
    assert (fault.kind, fault.isolated_at) == ("node", march(2, 8, 3))


def test_a_trace_needs_a_start_and_a_fleet():
    bare = read("fault-trace/trace.json")
    assert (bare.summary["mean_repair_hours"], bare.summary["open_faults"]) == (6, 1)
    assert "(trace_starts_at)" in said(bare)
    reading = read("fault-trace/trace.json", trace_starts_at=march(1), nodes=40)
    assert [(i.occurred_at, i.recovered_at) for i in records(reading)] == [
        (march(2, 12), march(2, 18)),
        (march(5), None),
    ]
    assert [(w.start, w.end.date(), w.nodes) for w in records(reading, Window)] == [
        (march(1), date(2026, 3, 5), 40)
    ]


def test_a_cut_trace_gives_what_it_holds_and_no_window(read_text):
    reading = read_text((SAMPLES / "fault-trace/trace.json").read_text()[:-40], **MARCH)
    assert (reading.complete, len(records(reading)), records(reading, Window)) == (False, 1, [])


def test_no_break_spaces_hide_no_fault(read_text):
    assert read_text(XID + XID.replace(" ", "\xa0")).summary["xid_lines"] == 2


@pytest.mark.parametrize(
    "name", ["kernel-log", "slurm-events", "sacct", "k8s-events", "fault-trace"]
)
def test_cut_and_corrupted_logs_give_no_stage_before_its_fault(name, tmp_path):
    draw, path = random.Random(1), tmp_path / "log"
    (reader,) = (reader for reader in readers() if reader.format == name)
    hints = Hints(timezone="UTC", node="n1", booted_at=march(1), captured_at=march(1), **MARCH)
    for sample in sorted((SAMPLES / name).iterdir()) * 100:
        data = bytearray(sample.read_bytes())
        for _ in range(3):
            data[draw.randrange(len(data))] = draw.choice(b'019 |[]{}"-:\n\xff')
        path.write_bytes(data[: draw.randrange(len(data) // 2, 2 * len(data))])
        for incident in records(reader.read(Document(path, hints))):
            stages = (incident.isolated_at, incident.recovered_at, incident.resumed_at)
            assert all(at >= incident.occurred_at for at in stages if at)

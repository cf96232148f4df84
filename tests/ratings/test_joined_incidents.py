from datetime import UTC, date, datetime
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps

from clustervet.admin.base import admin_url
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from ratings import models
from ratings.reliability.incidents import showing_downtime
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from tests.support import bearer, make_cluster

pytestmark = pytest.mark.django_db
SAMPLES = Path(__file__).parent / "samples"
KERNEL = (SAMPLES / "kernel-log/journal.log").read_bytes()
LOGS = {
    "kernel": KERNEL,
    "kernel-copy": b"".join(KERNEL.splitlines(keepends=True)[4:]),
    "slurmctld": (SAMPLES / "slurm-events/slurmctld.log").read_bytes(),
    "sacctmgr": (SAMPLES / "slurm-events/sacctmgr.txt").read_bytes(),
    "sacct": (SAMPLES / "sacct/requeued.txt").read_bytes(),
}


def gathered(files, name="North", **hints):
    cluster = make_cluster(provider=f"Invented {name}", name=name)
    for file, content in files.items():
        add_evidence(cluster, content, name=file, hints=Hints(timezone="UTC", **hints))
    run_until_idle()
    return gather(cluster)


def faults(evidence):
    return {i.node.split(".")[0]: i for i in evidence.incidents if i.kind == "node"}


def march(*parts):
    return datetime(2026, 3, *parts, tzinfo=UTC)


def test_five_files_give_one_incident_with_its_stages_in_any_order():
    evidence = gathered(LOGS)
    assert [i.node for i in evidence.incidents if i.kind == "node"] == [
        "gpu-003",
        "gpu-007.example.net",
        "gpu-010",
    ]
    fault = faults(evidence)["gpu-003"]
    assert (fault.occurred_at, fault.detected_at, fault.isolated_at) == (
        march(2, 7, 58),
        march(2, 8),
        march(2, 8),
    )
    assert (fault.resumed_at, fault.recovered_at) == (march(2, 8, 6), march(2, 11))
    assert (fault.detected_by, fault.classified_at) == ("provider", None)
    lines = {name: sorted(s.line for s in fault.sources if s.name == name) for name in LOGS}
    assert lines == {
        "kernel": [3, 4, 5],
        "kernel-copy": [1],
        "slurmctld": [2, 3, 4],
        "sacctmgr": [3, 4],
        "sacct": [2, 4],
    }
    assert gathered(dict(reversed(LOGS.items())), "South").incidents == evidence.incidents


def test_a_kernel_log_alone_shows_neither_downtime_nor_a_missed_fault():
    window = {"nodes": 8, "watched_from": date(2026, 3, 1), "watched_to": date(2026, 4, 1)}
    evidence = gathered({"kernel": KERNEL}, **window)
    fault = faults(evidence)["gpu-007"]
    assert (fault.detected_by, fault.recovered_at, len(evidence.windows)) == (None, None, 1)
    assert showing_downtime(evidence).incidents == showing_downtime(evidence).windows == ()


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (KERNEL, ["nobody"]),
        (KERNEL.replace(b"2026-03-03", b"2026-03-09"), [None]),
        (KERNEL.replace(b"gpu-007", b"host7"), [None]),
    ],
)
def test_nobody_detected_a_fault_only_if_a_scheduler_log_watched_it(kernel, expected):
    incidents = gathered({"kernel": kernel, "slurmctld": LOGS["slurmctld"]}).incidents
    assert [i.detected_by for i in incidents if "RmInit" in i.cause] == expected


def test_a_drain_during_a_reported_outage_is_that_outage():
    table = b"node,occurred_at,recovered_at,injected\ngpu-003,2026-03-02 07:30,2026-03-02 11:00,yes"
    (fault,) = gathered({"table": table, "sacctmgr": LOGS["sacctmgr"]}).incidents
    assert (fault.injected, fault.occurred_at, len(fault.sources)) == (True, march(2, 7, 30), 3)


def test_the_admin_shows_a_record_joined_with_the_other_files(analyst_client):
    gathered(LOGS)
    page = analyst_client.get(admin_url(models.Incident.unscoped.get(evidence__name="sacct"))).text
    assert all(text in page for text in ("Incident on gpu-003", "2026-03-02 07:58:00", "3–5"))
    assert "kernel-copy" in analyst_client.get("/admin/ratings/incident/").text


def test_a_0_1_0_database_gives_the_same_incidents_once_migrated():
    trace = (SAMPLES / "fault-trace/trace.json").read_bytes()
    files = {
        **LOGS,
        "table": b"node,occurred_at\ngpu-020,2026-03-09 07:30",
        "log-and-trace": KERNEL.replace(b"gpu-0", b"gpu-9") + trace,
    }
    fresh = gathered(files, trace_starts_at=march(1))
    cluster, rows = models.Cluster.unscoped.get(name="North"), models.Incident.unscoped
    stored = list(rows.values())
    # 0.1.0 kept a log's incidents beside its events, and marked neither.
    rows.update(from_events=False)
    assert gather(cluster).incidents != fresh.incidents

    import_module("ratings.migrations.0002_incident_from_events").mark_logged_incidents(apps, None)
    assert (gather(cluster).incidents, list(rows.values())) == (fresh.incidents, stored)
    reported = rows.filter(from_events=False).values_list("evidence__name", flat=True)
    assert sorted(reported) == ["log-and-trace", "log-and-trace", "table"]


def test_the_api_finds_each_file_s_record_of_a_node_under_any_spelling(client, analyst):
    gathered({"kernel": KERNEL, "table": b"node,occurred_at\nGPU-007,2026-03-09 07:30"})

    def found(node):
        answer = client.get("/api/v1/incidents/", {"node": node}, headers=bearer(analyst))
        return {row["node"] for row in answer.json()["results"]}

    assert found("gpu-007") == {"gpu-007.example.net", "GPU-007"}
    assert found("gpu-007.other.net") == {"GPU-007"}
    assert found("gpu-00") == set()

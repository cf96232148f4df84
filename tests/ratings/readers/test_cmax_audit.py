import json
import socket
import subprocess

import pytest

from ratings.readers.cmax_audit import METRICS
from ratings.records import Outcome

VALUES, REPORT = "cmax-audit/audit.values.json", "cmax-audit/report.txt"


@pytest.fixture
def audit_with(read, sample):
    def audit_with(path, value):
        values = parent = json.loads(sample(VALUES))
        *steps, last = path.split(".")
        for step in steps:
            parent = parent.setdefault(step, {})
        parent[last] = value
        return read(json.dumps(values))[0]

    return audit_with


@pytest.mark.parametrize("name", [VALUES, REPORT])
def test_both_forms_agree_and_name_no_machine(read, sample, measured, name):
    (reading,) = read(sample(name))
    expected = {
        "containers.workerCheckOk": Outcome.PASSED,
        "access.sudoAvailable": Outcome.WARNING,
        "securityVersions.nvidiaContainerToolkit.status": Outcome.FAILED,
        "storage.rwxStatus": Outcome.NOT_APPLICABLE,
        "software.perf.installed": Outcome.UNKNOWN,
    }
    assert {key: measured(reading, f"audit.{key}")[0].outcome for key in expected} == expected
    assert measured(reading, "audit.version.nvidiaContainerToolkit")[0].text == "1.17.5"
    assert (reading.summary["harness"], reading.complete) == ("slurm", True)
    assert "demo-" not in repr(reading)
    assert "192.0.2.7" not in repr(reading)


def test_grading_probes_nothing_and_points_at_lines(read, sample, measured, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a socket"))
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *_, **__: pytest.fail("ran a process"))
    (reading,) = read(sample(VALUES))
    (bmc,) = measured(reading, "audit.bmc-ipmi")
    assert bmc.outcome is Outcome.FAILED
    assert "bmcIpmi" in sample(VALUES).splitlines()[bmc.line - 1]
    assert measured(reading, "audit.fact.xid_count")[0].value == 3
    assert {record.metric for record in reading.records[1:]} <= set(METRICS)


@pytest.mark.parametrize(
    ("key", "value", "outcome"),
    [
        ("containers.enroot", "banana", Outcome.UNKNOWN),
        ("containers.enroot", "", Outcome.UNKNOWN),
        ("containers.enroot", None, Outcome.UNKNOWN),
        ("containers.enroot", "unknown", Outcome.UNKNOWN),
        ("containers.enroot", "n/a", Outcome.NOT_APPLICABLE),
        ("gpus.gpuDirectRdmaPath", {}, Outcome.UNKNOWN),
        ("gpus.pcieAcs.enabled", "true", Outcome.UNKNOWN),
        ("securityVersions.runc.status", "pass", Outcome.UNKNOWN),
        ("vm_iommu.status", "fail", Outcome.WARNING),
    ],
)
def test_only_a_sound_value_passes(audit_with, measured, key, value, outcome):
    assert measured(audit_with(f"audit_data.{key}", value), f"audit.{key}")[0].outcome is outcome


def test_a_standalone_audit_does_not_excuse_what_it_skips(audit_with, measured):
    reading = audit_with("cluster.orchestrator", "standalone")
    assert measured(reading, "audit.healthChecks.nhcInstalled")[0].outcome is Outcome.UNKNOWN


def test_exposed_nodes_are_counted_but_not_named(audit_with, measured):
    bmc = {"exposed": True, "nodesTotal": 4, "nodesChecked": 4, "exposedNodes": ["far-away"]}
    (check,) = measured(audit_with("audit_data.security.bmcIpmi", bmc), "audit.bmc-ipmi")
    assert check.text.startswith("1/4")
    assert "far-away" not in check.text


def test_a_report_with_a_verdict_removed_is_incomplete(read, sample):
    (reading,) = read(sample(REPORT).replace("FAIL ", "x"))
    assert not reading.complete

import csv
import io
import json
from dataclasses import replace
from datetime import date
from typing import get_args

import pytest
from cmax.audit_report import evaluate
from cmax.runtime_paths import package_runtime_root
from pypdf import PdfReader

from clustervet.intake.registry import read_file
from clustervet.paths import FIXTURES
from ratings.examples.bidders import BIDDERS, tender_files
from ratings.examples.evidence import example_files
from ratings.examples.profile import Document, Flaw, Operations, Profile, Trial
from ratings.hardware.geometry import gpus_per_node
from ratings.records import ClusterSpec, Measurement, Outcome

EXAMPLE = FIXTURES / "example-tender"
HGX = ClusterSpec(gpu_model="H100 SXM", form="hgx", fabric="infiniband", scheduler="slurm")
CLUSTERS = [
    HGX,
    replace(HGX, gpu_model="B200", scheduler="kubernetes"),
    replace(HGX, gpu_model="GB200 NVL72", form="nvl72"),
    replace(HGX, gpu_model="MI300X", fabric="roce"),
    replace(HGX, gpu_model="MI355X", fabric="roce", scheduler="kubernetes"),
]
#: What cmax warns of on any bare-metal cluster, since a tenant cannot see the answer.
UNSEEN = {"ufm-profile", "pcie-passthrough", "nvlink-boundary"}
FLAGGED = {
    "old-driver": "securityVersions.nvidiaDriver.status",
    "old-runtimes": "securityVersions.runc.status",
    "escapable-toolkit": "securityVersions.nvidiaContainerToolkit.status",
    "exposed-bmc": "bmc-ipmi",
    "pending-reboot": "security.guestKernel.newerInstalled",
    "no-health-checks": "healthChecks.nhcInstalled",
    "no-monitoring": "healthChecks.monitoringStack.dcgmExporter",
    "no-topology": "networking.topologyConfigured",
    "no-profiling": "software.ncu.profilingEnabled",
    "no-sign-on": "access.externalIdp.detected",
    "pcie-acs": "gpus.pcieAcs.enabled",
}


def files(cluster=HGX, **qualities):
    profile = Profile(
        provider="Invented", slug="x", cluster=cluster, tested_on=date(2026, 11, 27), **qualities
    )
    return {file.name: file for file in example_files(profile)}


def faults_found(made):
    checks = evaluate(json.loads(made["audit.values.json"].content), package_runtime_root())
    return {check.key for check in checks if check.status in ("fail", "warning")} - UNSEEN


def test_the_committed_example_is_what_the_generator_writes():
    paths = [*EXAMPLE.glob("bids/*/evidence/**/*.*"), *EXAMPLE.glob("prices/*.csv")]
    committed = {path.relative_to(EXAMPLE).as_posix(): path.read_bytes() for path in paths}
    generated = tender_files()
    stale = [name for name in committed | generated if committed.get(name) != generated.get(name)]
    assert stale == [], "run python -m ratings.examples"
    assert sum(path.stat().st_size for path in EXAMPLE.rglob("*.*")) < 500_000
    assert all("Example" in profile.provider for profile in BIDDERS)


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_cmax_finds_nothing_wrong_with_a_flawless_cluster(cluster):
    assert faults_found(files(cluster)) == set()


@pytest.mark.parametrize("flaw", get_args(Flaw))
def test_cmax_finds_each_flaw(flaw):
    assert FLAGGED[flaw] in faults_found(files(flaws=(flaw,)))


@pytest.mark.parametrize("cluster", CLUSTERS)
@pytest.mark.parametrize(
    ("collective", "passes"),
    [("all_reduce", 2), ("all_gather", 1), ("reduce_scatter", 1), ("alltoall", 1)],
)
def test_nccl_rows_follow_the_tools_arithmetic(cluster, collective, passes):
    log = files(cluster, tested_nodes=6)[f"nccl/{collective}-6-nodes.log"].content.decode()
    ranks = log.count("#  Rank ")
    rows = [line.split() for line in log.splitlines() if not line.startswith("#")]
    cells = [(int(row[0]), *map(float, row[at : at + 3])) for row in rows for at in (5, 9)]
    assert (ranks, len(cells)) == (6 * gpus_per_node(cluster), 20)
    for size, time_us, algbw, busbw in cells:
        assert algbw == pytest.approx(size / time_us / 1000, abs=0.0051)
        assert busbw == pytest.approx(algbw * passes * (ranks - 1) / ranks, abs=0.016)
    average = float(log.split("Avg bus bandwidth    :")[1].split()[0])
    assert average == pytest.approx(sum(cell[3] for cell in cells) / 20, abs=0.01)


def test_fio_totals_agree_with_each_other():
    jobs = json.loads(files(storage_mib_per_s=5000)["fio-shared.json"].content)["jobs"]
    assert jobs[0]["read"]["bw_bytes"] / 2**20 == pytest.approx(5000, rel=0.021)
    for job in jobs:
        [busy] = [job[way] for way in ("read", "write") if job[way]["total_ios"]]
        block_bytes = int(job["job options"]["bs"].removesuffix("k")) * 1024
        assert busy["bw_bytes"] == pytest.approx(busy["iops"] * block_bytes)
        assert busy["io_bytes"] == pytest.approx(busy["bw"] * 1024 * 120, rel=1e-5)


def test_a_history_has_the_faults_that_its_mtbf_implies_inside_its_window():
    operations = Operations(
        gpu_mtbf_hours=20_000, detect_minutes=60, isolate_minutes=5, repair_hours=48
    )
    history = files(operations=operations)["incidents/history.csv"]
    rows = list(csv.DictReader(io.StringIO(history.content.decode())))
    # 183 * 24 * 512 / 20,000 = 112.4.
    assert len(rows) == 112
    assert (history.hints.watched_from, history.hints.nodes) == (date(2026, 6, 1), 64)
    for row in rows:
        times = [value for key, value in row.items() if key.endswith("_at") and value]
        assert ["2026-06-01", *times, "2026-12-01"] == sorted(["2026-06-01", *times, "2026-12-01"])


def test_a_document_is_a_valid_pdf_that_says_it_is_invented():
    made = files(documents=(Document("a.pdf", "Report (draft) \\ café", ()),))
    [page] = PdfReader(io.BytesIO(made["documents/a.pdf"].content), strict=True).pages
    notice, title = page.extract_text().splitlines()[:2]
    assert notice.startswith("INVENTED EXAMPLE")
    assert title == "Report (draft) \\ café"


def read(file, tmp_path):
    path = tmp_path / "evidence"
    path.write_bytes(file.content)
    [reading] = read_file(path, file.hints, name=file.name)
    return reading


def results(reading, metric):
    return [r for r in reading.records if isinstance(r, Measurement) and r.metric == metric]


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_a_sound_trial_is_read_whole_and_nothing_in_it_fails(cluster, tmp_path):
    made = files(cluster, trial=Trial(), flaws=None, bandwidth_percent=None, storage_mib_per_s=None)
    readings = [read(file, tmp_path) for file in made.values()]
    expected = {"ibstat", "perftest", "training-log", "measurement-table"}
    if not cluster.gpu_model.startswith("MI"):
        expected |= {"gpu-burn", "dcgm-diag", "nvidia-smi"}
    assert {reading.format for reading in readings} == expected
    assert [(r.format, r.warnings) for r in readings if r.warnings or not r.complete] == []
    outcomes = {getattr(each, "outcome", None) for r in readings for each in r.records}
    assert outcomes == {None, Outcome.PASSED}


def test_a_burn_in_lasts_eight_hours_on_four_nodes_and_names_the_faulty_gpu(tmp_path):
    burn = read(files(trial=Trial(faulty_gpu=True))["nodes/gpu-burn.log"], tmp_path)
    lengths = {r.node: r.value for r in results(burn, "gpu_burn.duration_s")}
    assert lengths == dict.fromkeys(["x-001", "x-002", "x-003", "x-004"], 28_800)
    failed = [r for r in results(burn, "gpu_burn.gpu") if r.outcome is Outcome.FAILED]
    assert [(r.node, r.labels["gpu"]) for r in failed] == [("x-004", 2)]

"""Evidence for invented clusters."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from clustervet.provenance import Basis, Source
from ratings.readers.cmax_audit import METRICS
from ratings.records import (
    Answer,
    ClusterEvidence,
    ClusterSpec,
    EvidenceFile,
    FileStatus,
    Incident,
    Measurement,
    Outcome,
    Override,
)
from ratings.scoring.engine import score
from ratings.scoring.method import shipped_method

AS_OF = date(2026, 12, 1)
TESTED = date(2026, 11, 10)
HGX = ClusterSpec(
    gpu_model="H100 SXM", nodes=512, fabric="infiniband", fabric_gbit_per_gpu=400, scheduler="slurm"
)
NVL72 = replace(HGX, gpu_model="GB200", form="nvl72")
CURRENT = {
    "nvidiaDriver": "580.178.04",
    "nvidiaContainerToolkit": "1.19.1",
    "cudaToolkit": "13.4.92",
    "runc": "1.3.6",
    "docker": "29.10.1",
    "connectxFirmware": "28.46.3008",
    "dcgm": "4.5.3",
    "dcgmExporter": "4.8.2",
}


def file(name, measurements, on=TESTED, **fields):
    return EvidenceFile(
        name=name,
        sha256=f"{name}@{on}",
        status=FileStatus.READ,
        tested_on=on,
        measurements=tuple(measurements),
        **fields,
    )


def audit(outcomes=(), versions=(), *, environment="slurm", rest="passed", **fields):
    """A faultless bare-metal cluster's audit, with the given changes."""
    checks = {
        metric.removeprefix("audit."): rest
        for metric in METRICS
        if metric.startswith("audit.") and not metric.startswith("audit.version.")
    }
    checks |= dict.fromkeys(("ufm-profile", "pcie-passthrough", "nvlink-boundary"), "warning")
    checks |= {"fact.virtualized": "failed", **dict(outcomes)}
    del checks["fact.environment"]
    installed = (CURRENT if rest == "passed" else {}) | dict(versions)
    return file(
        "audit.values.json",
        [
            Measurement(metric="audit.fact.environment", text=environment),
            *(Measurement(metric=f"audit.{k}", outcome=Outcome(v)) for k, v in checks.items()),
            *(Measurement(metric=f"audit.version.{k}", text=v) for k, v in installed.items()),
        ],
        **fields,
    )


def nccl(busbw, nodes=4, collective="all_reduce", outcome="passed", size=2**33, ranks=None, **kw):
    labels = {"collective": collective, "ranks": ranks or nodes * 8, "run": 1}
    rows = [
        Measurement(
            metric="nccl.busbw_gb_per_s",
            value=value,
            labels=labels | {"message_bytes": message},
            nodes=nodes,
            line=line,
        )
        for line, message, value in ((10, 8, 0.01), (11, size, busbw))
    ]
    run = Measurement(metric="nccl.run", outcome=Outcome(outcome), labels=labels, nodes=nodes)
    return file(f"{collective}-{nodes}-{busbw}.log", [*rows, run], **kw)


def fio(read=5000, write=3000, clients=1, tier="shared"):
    large = {
        "pattern": "sequential",
        "block_bytes": 2**20,
        "clients": clients,
        "storage_tier": tier,
    }
    small = {"pattern": "random", "block_bytes": 4096, "clients": clients, "storage_tier": tier}
    return file(
        "fio.json",
        [
            Measurement(metric="fio.read_mib_per_s", value=read, labels=large),
            Measurement(metric="fio.write_mib_per_s", value=write, labels=large),
            Measurement(metric="fio.read_mib_per_s", value=300, labels=small),
            Measurement(metric="fio.read_iops", value=76_800, labels=small),
            Measurement(metric="fio.run", outcome=Outcome.PASSED),
        ],
    )


def fault(node="n1", day=10, *, detected=1, isolated=2, recovered=40, resumed=50, **fields):
    start = datetime(2026, 11, day, tzinfo=UTC)
    minutes = {
        "detected": detected,
        "isolated": isolated,
        "recovered": recovered,
        "resumed": resumed,
    }
    times = {f"{k}_at": start + timedelta(minutes=v) for k, v in minutes.items() if v is not None}
    usual = {"detected_by": "provider", "action_correct": True}
    sources = (Source("incidents.csv", "incidents", line=day),)
    return Incident(node=node, occurred_at=start, sources=sources, **times, **usual | fields)


def answer(criterion, said="yes", support="independent", on=TESTED):
    return Answer(
        criterion=criterion,
        answer=said,
        basis=Basis.CLAIMED if support == "claimed" else Basis.DOCUMENTED,
        independent=support == "independent",
        dated=on,
        source=Source("report.pdf", "report"),
    )


def override(criterion, status, until=AS_OF):
    return Override(
        criterion=criterion,
        status=status,
        reason="Seen on site.",
        analyst="analyst",
        made_on=TESTED,
        expires_on=until,
    )


def desk_answers(*, without=()):
    return tuple(
        answer(criterion.id)
        for criterion in shipped_method().criteria
        if criterion.stage == "desk" and criterion.id not in without
    )


def speed_tests():
    others = {"all_gather": 355, "reduce_scatter": 355, "alltoall": 58}
    sharded = (nccl(busbw, collective=name) for name, busbw in others.items())
    return nccl(360), *sharded, nccl(475, nodes=1), fio(), further_tests()


def further_tests():
    """Healthy results of every other tool."""
    figures = {
        "mdtest.ops_per_s": (40_000, {"operation": "file_creation"}),
        "startup.import_torch_s": (1.5, {}),
        "startup.vllm_serve_s": (30, {}),
        "training.tflops_per_gpu": (400, {}),
        "training.duration_s": (30_000, {}),
        "perftest.bandwidth_gbit_per_s": (390, {}),
        "iperf3.received_gbit_per_s": (90, {"protocol": "TCP"}),
        "nvbandwidth.host_to_device_gb_per_s": (55, {}),
        "exporter.coverage_pct": (100, {}),
        "node_state.out_pct": (0, {}),
    }
    passes = (
        "training.run",
        "serving.run",
        "ibstat.port",
        "dcgm.run",
        "nvlink.gpu",
        "ib_counters.port",
    )
    return file(
        "further.log",
        [
            *(Measurement(metric=k, value=v, labels=by, nodes=4) for k, (v, by) in figures.items()),
            *(Measurement(metric=k, outcome=Outcome.PASSED, labels={"level": 3}) for k in passes),
        ],
    )


def excellent(**changes):
    parts = {
        "cluster": HGX,
        "files": (audit(), *speed_tests()),
        "incidents": (fault(),),
        "answers": desk_answers(),
    }
    return ClusterEvidence(**parts | changes)


def rate(evidence, as_of=AS_OF):
    return score(evidence, shipped_method(), as_of)


def rate_only(*files, cluster=HGX, as_of=AS_OF, **records):
    return rate(ClusterEvidence(cluster=cluster, files=files, **records), as_of)

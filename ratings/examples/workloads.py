"""A short training run, and the table of what was timed and checked by hand."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from ratings.examples.profile import Profile, Trial, scatter
from ratings.hardware.geometry import gpus_per_node

#: For a model of eight billion parameters, at a sequence of 8,192 tokens.
_TFLOP_PER_TOKEN = 0.0579
_TOKENS_PER_GPU_STEP = 16_384
_CHECKPOINT_GB = 96

_Row = tuple[str, float | bool, str, str, int | str, str]


def training_log(profile: Profile, trial: Trial) -> str:
    """As torchtitan prints it."""
    chance = profile.chance("training")
    now = datetime.combine(profile.tested_on, time(11))
    gpus = profile.tested_nodes * gpus_per_node(profile.cluster)
    memory_gib = profile.device.memory_mb / 1024 * 0.62
    said = [
        (now, f"Building 1-D device mesh with ['dp_shard'], [{gpus}]"),
        (now, "Training starts at step 1"),
    ]
    for step in range(10, 210, 10):
        mfu = scatter(chance, trial.mfu_percent, 1)
        tflops = profile.device.peak_tflops * mfu / 100
        tokens = tflops / _TFLOP_PER_TOKEN
        now += timedelta(seconds=10 * _TOKENS_PER_GPU_STEP / tokens)
        text = (
            f"step: {step:2}  loss: {5 + 150 / (step + 20):7.4f}  memory: {memory_gib:.2f}GiB"
            f"(62.00%)  tps: {tokens:,.0f}  tflops: {tflops:,.2f}  mfu: {mfu:.2f}%"
        )
        said.append((now, text))
    said.append((now, "Training completed"))
    return "".join(
        f"[titan] {at:%Y-%m-%d %H:%M:%S},{at.microsecond // 1000:03} - root - INFO - {text}\n"
        for at, text in said
    )


def measurement_table(profile: Profile, trial: Trial) -> str:
    lines = ["measurement,value,unit,node,node count,storage tier,date"]
    for name, value, *rest in (*_timings(profile, trial), *_checks(profile, trial)):
        shown = ("yes" if value else "no") if isinstance(value, bool) else f"{round(value, 1):g}"
        lines.append(",".join(map(str, (name, shown, *rest, profile.tested_on))))
    return "\n".join(lines) + "\n"


def _timings(profile: Profile, trial: Trial) -> Iterator[_Row]:
    host, nodes, chance = profile.host(0), profile.tested_nodes, profile.chance("timings")
    yield "Time to import torch", scatter(chance, 1.2, 10), "s", host, "", "local"
    yield "Time to import torch", trial.import_torch_s, "s", host, "", "shared"
    yield "vLLM start-up time", 20 + 9 * trial.import_torch_s, "s", host, "", "shared"
    yield "Image pull time", 30 + 12 * trial.import_torch_s, "s", host, "", ""
    if profile.storage_mib_per_s:
        read_s = _CHECKPOINT_GB * 1e9 / 2**20 / profile.storage_mib_per_s
        yield "Checkpoint size", _CHECKPOINT_GB, "GB", "", nodes, "shared"
        yield "Checkpoint save time", 5 + 2 * read_s, "s", "", nodes, "shared"
        yield "Checkpoint restore time", 5 + read_s, "s", "", nodes, "shared"
    yield "Network burn-in length", trial.burn_in_hours, "h", "", nodes, ""
    yield "Network burn-in ended without errors", True, "", "", nodes, ""
    if profile.operations and profile.operations.injected_faults:
        yield "Job resumed after an injected fault", trial.job_resumes, "", "", nodes, ""


def _checks(profile: Profile, trial: Trial) -> Iterator[_Row]:
    cluster, flaws = profile.cluster, profile.flaws or ()
    reported = 0 if "no-monitoring" in flaws else gpus_per_node(cluster)
    for host in profile.examined_hosts:
        yield "GPUs reported by the exporter", reported, "GPUs", host, "", ""
        yield "GPUs present", gpus_per_node(cluster), "GPUs", host, "", ""
    checks = {
        "Dashboards hide other tenants": True,
        "Storage hides other tenants": True,
        "A VM or separate hardware divides tenants": "escapable-toolkit" not in flaws,
    }
    if profile.flaws is None:
        # Where there is an audit, it checks this itself.
        checks["BMC is closed to tenants"] = True
    if cluster.fabric == "infiniband":
        checks["InfiniBand partition is private to the tenant"] = True
    if cluster.scheduler == "kubernetes":
        checks["NetworkPolicy is enforced"] = trial.enforces_network_policy
        checks["Kubelet is closed to the internet"] = True
    for name, safe in checks.items():
        yield name, safe, "", "", "", ""

"""nvidia-smi: the default table, `-q`, `-q -x` and `--query-gpu` as CSV."""

import re
from collections.abc import Iterator
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.hardware.identity import NodeNames
from ratings.readers.node_runs import gather, report, uuid_label
from ratings.readers.shared import known
from ratings.readers.smi_layouts import SIGNATURE, SLOWDOWNS, Gpu, Listing, feed, parse_xml
from ratings.records import Measurement, Outcome

_NUMBERS = {
    "memory": "memory_mib",
    "temperature": "temperature_c",
    "power_limit": "power_limit_w",
    "remapped": "remapped_rows",
}
_YES_OR_NO = {"Yes": True, "1": True, "No": False, "0": False}
#: The values that show a GPU unfit for work. The first of them decides.
_UNFIT = {
    "recovery_action": "Reset|Reboot|Drain.*",
    **dict.fromkeys(("reset_required", "drain", "pages_pending", "sram_exceeded"), "Yes|1"),
    "fabric_state": "In Progress|Not Started",
    "fabric_status": "(?!.*(?i:success|N/A|not supported)).+",
    **dict.fromkeys(SLOWDOWNS, "Active"),
}
_ECC = {"Enabled": Outcome.PASSED, "Disabled": Outcome.FAILED}


def _number(gpu: Gpu, name: str) -> float | None:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d{1,6})?) ?(?:MiB|C|W)?", gpu.text(name))
    return float(found[1]) if found else None


def _model(gpu: Gpu) -> str | None:
    name = gpu.text("model")
    return name[:100] if name and "..." not in name and "N/A" not in name else None


def _driver(run: Listing) -> str | None:
    return run.driver if re.fullmatch(r"\d{1,4}(?:\.\d{1,4}){1,3}", run.driver or "") else None


def _outcome(run: Listing) -> Outcome:
    if run.no_driver or run.lost or any(gpu.fault_line for gpu in run.gpus):
        return Outcome.FAILED
    return Outcome.PASSED if _lists_all(run) else Outcome.UNKNOWN


def _lists_all(run: Listing) -> bool:
    if run.cut or not run.gpus or len(run.gpus) < (run.attached or 0):
        return False
    if run.layout == "query":
        last = run.gpus[-1]
        return bool(last.fields) and len(last.fields) >= len(run.gpus[0].fields)
    return run.closed or run.layout == "csv"


def _findings(gpu: Gpu) -> Iterator[tuple[str, float | Outcome | str, str]]:
    """Each metric, its result, and the field that it came from."""
    for name, metric in _NUMBERS.items():
        if (value := _number(gpu, name)) is not None:
            yield metric, value, name
    if model := _model(gpu):
        yield "model", model, "model"
    if gpu.text("mig") in ("Enabled", "Disabled"):
        yield "mig_mode", gpu.text("mig"), "mig"
    if gpu.text("ecc") in _ECC:
        yield "ecc", _ECC[gpu.text("ecc")], "ecc"
    counts = known(**{name: _number(gpu, name) for name in gpu.fields if name.startswith("errors")})
    if counts:
        yield "uncorrectable_errors", sum(counts.values()), max(counts, key=counts.__getitem__)
    remaps = {name: _YES_OR_NO.get(gpu.text(name)) for name in ("remap_failed", "remap_pending")}
    if raised := next((name for name, flag in remaps.items() if flag), None):
        yield "row_remap", Outcome.FAILED, raised
    elif None not in remaps.values():
        yield "row_remap", Outcome.PASSED, "remap_pending"
    shown = [name for name in _UNFIT if gpu.text(name)]
    if unfit := next((name for name in shown if re.fullmatch(_UNFIT[name], gpu.text(name))), None):
        yield "fit", Outcome.WARNING if unfit == "sw_thermal_slowdown" else Outcome.FAILED, unfit
    elif shown:
        yield "fit", Outcome.PASSED, shown[0]


def _measurements(run: Listing) -> Iterator[Measurement]:
    yield run.result(
        "nvidia_smi.run", _outcome(run), uuid_label(gpu.text("uuid") for gpu in run.gpus)
    )
    if _lists_all(run):
        yield run.result("nvidia_smi.gpus", len(run.gpus), {})
    if driver := _driver(run):
        yield run.result("nvidia_smi.driver_version", driver, {})
    for gpu in run.gpus + run.lost:
        for metric, found, name in _findings(gpu):
            yield run.result(f"nvidia_smi.{metric}", found, {"gpu": gpu.id}, gpu.fields[name][1])
        line = gpu.fault_line or gpu.fan_fault_line
        if line or gpu.fields:
            answered = Outcome.WARNING if gpu.fan_fault_line else Outcome.PASSED
            outcome = Outcome.FAILED if gpu.fault_line else answered
            yield run.result("nvidia_smi.responding", outcome, {"gpu": gpu.id}, line or gpu.line)


def _summary(runs: list[Listing]) -> dict[str, Any]:
    # A node that was listed twice counts once, by its fullest listing.
    ranked = sorted(runs, key=lambda run: (len(run.gpus), sum(len(g.fields) for g in run.gpus)))
    names = NodeNames(run.stream for run in runs)
    gpus = [gpu for run in {names.hosts(r.stream): r for r in ranked}.values() for gpu in run.gpus]
    models = [model for gpu in gpus if (model := _model(gpu))]
    remapped = [int(rows) for gpu in gpus if (rows := _number(gpu, "remapped")) is not None]
    pending = [_YES_OR_NO.get(gpu.text("remap_pending")) for gpu in gpus]

    def enabled(name: str) -> int | None:
        modes = [gpu.text(name) for gpu in gpus]
        return modes.count("Enabled") if any(modes) else None

    return known(
        driver_version=next(filter(None, map(_driver, runs)), None),
        gpu_count=len(gpus) or None,
        gpu_models=sorted(set(models)) if gpus and len(models) == len(gpus) else None,
        ecc_enabled_gpus=enabled("ecc"),
        mig_enabled_gpus=enabled("mig"),
        remapped_rows_uncorrectable=sum(remapped) if gpus and len(remapped) == len(gpus) else None,
        remap_pending_gpus=pending.count(True) if gpus and None not in pending else None,
        completed=all(map(_lists_all, runs)),
    )


def _read(document: Document) -> Reading:
    runs = [run for run in gather(document, feed) if run.layout or run.lost or run.no_driver]
    if not runs:
        raise document.refusal(msg("smi.no_listing", "the nvidia-smi output is damaged"))
    for run in runs:
        if run.xml:
            parse_xml(run)
    # A looped query repeats itself, so only what changed is kept.
    distinct: dict[object, Measurement] = {}
    for stream, m in ((run.stream, m) for run in runs for m in _measurements(run)):
        distinct.setdefault((stream, m.metric, m.labels.get("gpu"), m.value, m.outcome, m.text), m)
    return report(
        document,
        READER.format,
        [(run, _outcome(run)) for run in runs],
        _summary(runs),
        list(distinct.values()),
        gpu_models=[model for run in runs for gpu in run.gpus if (model := _model(gpu))],
    )


#: The label `gpu` is the tool's index of a GPU, or its bus address where it prints no index.
METRICS = {
    # One for each node.
    "nvidia_smi.run": Metric(msg("metric.smi_run", "GPU listing")),
    "nvidia_smi.gpus": Metric(msg("metric.smi_gpus", "GPUs listed")),
    "nvidia_smi.driver_version": Metric(msg("metric.smi_driver", "GPU driver version")),
    # Labels: gpu. The model and MIG mode are texts.
    "nvidia_smi.model": Metric(msg("metric.smi_model", "GPU model")),
    "nvidia_smi.mig_mode": Metric(msg("metric.smi_mig", "GPU partitioning (MIG)")),
    "nvidia_smi.memory_mib": Metric(msg("metric.smi_memory", "GPU memory"), "MiB"),
    "nvidia_smi.temperature_c": Metric(msg("metric.smi_temperature", "GPU temperature"), "°C"),
    "nvidia_smi.power_limit_w": Metric(msg("metric.smi_power_limit", "GPU power limit"), "W"),
    # Counted since the driver was loaded.
    "nvidia_smi.uncorrectable_errors": Metric(
        msg("metric.smi_uncorrectable", "Uncorrectable GPU memory errors")
    ),
    "nvidia_smi.remapped_rows": Metric(
        msg("metric.smi_remapped", "GPU memory rows remapped after uncorrectable errors")
    ),
    # Labels: gpu. Verdicts, left out where the file does not say. ECC passes when it is on;
    # row_remap fails when a remap is pending or has failed; responding fails for ERR! or lost GPUs.
    "nvidia_smi.ecc": Metric(msg("metric.smi_ecc", "GPU memory error correction")),
    "nvidia_smi.row_remap": Metric(msg("metric.smi_row_remap", "GPU memory row remapping")),
    # Fails for a GPU that needs a reset, whose fabric is not up, or that its hardware slows down.
    "nvidia_smi.fit": Metric(msg("metric.smi_fit", "GPU is fit for work")),
    "nvidia_smi.responding": Metric(msg("metric.smi_responding", "GPU answers its driver")),
}

READER = Reader(
    format="nvidia-smi",
    produced_by=(
        "`nvidia-smi -q`. Also `-q -x`, the default table, and `--query-gpu=... --format=csv` "
        "with its header"
    ),
    gives=(
        "The driver, and each GPU's model, memory, temperature, power limit, ECC, remapped rows, "
        "MIG mode, slowdowns, fabric state and need of a reset"
    ),
    metrics=METRICS,
    find=signature(SIGNATURE),
    read=_read,
    version=4,
)

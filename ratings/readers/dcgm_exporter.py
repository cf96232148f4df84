"""One scrape of dcgm-exporter: the GPUs that it lists, and what it says of their health."""

import re
from dataclasses import dataclass, field

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.hardware.xid import xid_class
from ratings.readers.node_runs import Run, begin, gather, report, uuid_label
from ratings.readers.shared import known, quantity
from ratings.records import Measurement, Outcome

_SAMPLE = re.compile(r"DCGM_(?:FI|EXP)_\w{1,80}\{")
_HELP = r"# (?:HELP|TYPE) DCGM_FI_"
_FAULTS = ("ROW_REMAP_FAILURE", "ROW_REMAP_PENDING", "ECC_DBE_VOL_TOTAL", "RETIRED_PENDING")
#: DCGM marks a reading that it lacks with a number at the top of its type's range.
_BLANK = 0x7FFFFFF0


@dataclass
class _Gpu:
    line: int
    model: str
    values: dict[str, float] = field(default_factory=dict)

    @property
    def outcome(self) -> Outcome:
        if any(self.values.get(name) for name in _FAULTS):
            return Outcome.FAILED
        # The gauge keeps the last Xid until the exporter restarts, so the fault may be long past.
        xid = int(self.values.get("XID_ERRORS", 0))
        if xid and xid_class(xid) not in ("application", "informational"):
            return Outcome.WARNING
        return Outcome.PASSED if self.values.keys() & {*_FAULTS, "XID_ERRORS"} else Outcome.UNKNOWN


@dataclass
class _Scrape(Run):
    #: By UUID, since each slice of a partitioned GPU has its own samples.
    gpus: dict[str, _Gpu] = field(default_factory=dict)
    damaged: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.damaged or self.interrupted:
            return Outcome.UNKNOWN
        return Outcome.PASSED if self.gpus else Outcome.FAILED


def _feed(runs: list[_Scrape], line: Line) -> None:
    from prometheus_client.parser import text_string_to_metric_families

    text = line.text.strip()
    if not _SAMPLE.match(text):
        if not runs and re.match(_HELP, text):
            begin(runs, _Scrape, line)
        return
    try:
        ((sample, *_),) = (family.samples for family in text_string_to_metric_families(text))
    except (ValueError, IndexError):
        (runs[-1] if runs else begin(runs, _Scrape, line)).damaged = True
        return
    labels = {name.lower(): value[:100] for name, value in sample.labels.items()}
    node = line.node or labels.get("hostname", "")
    run = next((each for each in reversed(runs) if each.node == node or not each.gpus), None)
    run = run or begin(runs, _Scrape, line)
    run.node = node
    if name := labels.get("uuid") or labels.get("gpu"):
        gpu = run.gpus.setdefault(name, _Gpu(line.number, labels.get("modelname", "")))
        key, value = sample.name.removeprefix("DCGM_FI_DEV_"), quantity(sample.value)
        if value is not None and value < _BLANK:
            gpu.values[key] = max(value, gpu.values.get(key, 0))


def _measurements(run: _Scrape) -> list[Measurement]:
    found = [run.result("dcgm_exporter.run", run.outcome, uuid_label(run.gpus))]
    if run.outcome is not Outcome.UNKNOWN:
        found.append(run.result("dcgm_exporter.gpus", len(run.gpus), {}))
    for name, gpu in run.gpus.items():
        found.append(run.result("dcgm_exporter.gpu", gpu.outcome, {"gpu": name}, gpu.line))
        if degrees := gpu.values.get("GPU_TEMP"):
            found.append(
                run.result("dcgm_exporter.temperature_c", degrees, {"gpu": name}, gpu.line)
            )
    return found


def _read(document: Document) -> Reading:
    runs = gather(document, _feed)
    gpus = [gpu for run in runs for gpu in run.gpus.values()]
    models = sorted({gpu.model for gpu in gpus} - {""})
    summary = known(
        gpus=len(gpus),
        models=models,
        max_gpu_temp_c=max(
            (g.values["GPU_TEMP"] for g in gpus if "GPU_TEMP" in g.values), default=None
        ),
    )
    found = [measurement for run in runs for measurement in _measurements(run)]
    verdicts = [(run, run.outcome) for run in runs]
    return report(document, READER.format, verdicts, summary, found, gpu_models=models)


METRICS = {
    # One for each node. An exporter that is up and lists no GPU fails.
    "dcgm_exporter.run": Metric(msg("metric.exporter_run", "Scrape of the GPU exporter")),
    "dcgm_exporter.gpus": Metric(msg("metric.exporter_listed", "GPUs that the exporter lists")),
    # Labels: gpu (its UUID). Fails for bad memory, and warns of a hardware Xid.
    "dcgm_exporter.gpu": Metric(msg("metric.exporter_gpu", "GPU health in the exporter")),
    "dcgm_exporter.temperature_c": Metric(msg("metric.smi_temperature", "GPU temperature"), "°C"),
}

READER = Reader(
    format="dcgm-exporter",
    produced_by="`curl localhost:9400/metrics`",
    gives="The GPUs listed, with their model, temperature, last Xid and memory faults",
    metrics=METRICS,
    find=signature(rf"^[ \t]*+(?:{_SAMPLE.pattern}|{_HELP})"),
    read=_read,
    version=2,
)

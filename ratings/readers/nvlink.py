"""`nvidia-smi nvlink -s`: which links of each GPU are up."""

import re
from dataclasses import dataclass, field

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Run, begin, gather, report, uuid_label
from ratings.records import Measurement, Outcome

_GPU = re.compile(r"\s*+GPU (\d{1,3}): (.{1,100}?) \(UUID")
_LINK = r"[ \t]*+Link \d{1,3}: (?:(\d{1,4}(?:\.\d{1,6})?) GB/s|<inactive>)"
_ALL_DOWN = r"NVLink information as all links are in[aA]ctive"
#: Sold with some of their links, or all, unconnected.
_NOT_ALL_LINKED = re.compile(r"PCIe|PCIE|NVL\b|RTX|GeForce|[AH]800|\bL4|\bA[1-4]0\b|GH200")


@dataclass
class _Gpu:
    line: int
    index: int
    model: str
    heading: str
    rates: list[float] = field(default_factory=list)
    inactive: int = 0
    all_down: bool = False

    @property
    def listed(self) -> bool:
        return bool(self.rates or self.inactive or self.all_down)


@dataclass
class _Listing(Run):
    gpus: list[_Gpu] = field(default_factory=list)

    def outcome_of(self, gpu: _Gpu) -> Outcome:
        short = sum(gpu.rates) < 0.99 * max(sum(each.rates) for each in self.gpus)
        down = gpu.inactive or gpu.all_down
        if down and _NOT_ALL_LINKED.search(gpu.model) and not short:
            return Outcome.NOT_APPLICABLE
        if down or (short and gpu is not self.gpus[-1]):
            return Outcome.FAILED
        # The last GPU's list may have been cut off.
        return Outcome.UNKNOWN if short else Outcome.PASSED

    @property
    def outcome(self) -> Outcome:
        outcomes = set(map(self.outcome_of, self.gpus))
        return next(
            (each for each in (Outcome.FAILED, Outcome.UNKNOWN) if each in outcomes), Outcome.PASSED
        )


def _feed(runs: list[_Listing], line: Line) -> None:
    if gpu := _GPU.match(line.text):
        again = not runs or int(gpu[1]) <= runs[-1].gpus[-1].index
        run = begin(runs, _Listing, line) if again else runs[-1]
        run.gpus.append(_Gpu(line.number, int(gpu[1]), gpu[2], line.text))
    elif runs and (link := re.match(_LINK, line.text)):
        last = runs[-1].gpus[-1]
        if rate := float(link[1] or 0):
            last.rates.append(rate)
        else:
            last.inactive += 1
    elif runs and re.search(_ALL_DOWN, line.text):
        runs[-1].gpus[-1].all_down = True


def _measurements(run: _Listing) -> list[Measurement]:
    found = [run.result("nvlink.run", run.outcome, uuid_label(gpu.heading for gpu in run.gpus))]
    for gpu in run.gpus:
        found.append(run.result("nvlink.gpu", run.outcome_of(gpu), {"gpu": gpu.index}, gpu.line))
        found.append(run.result("nvlink.links", len(gpu.rates), {"gpu": gpu.index}, gpu.line))
    return found


def _read(document: Document) -> Reading:
    # gpu-burn and `nvidia-smi -L` list GPUs in the same words.
    runs = [run for run in gather(document, _feed) if any(gpu.listed for gpu in run.gpus)]
    if not runs:
        raise document.refusal(msg("nvlink.no_gpu", "the links are listed without their GPU"))
    gpus = [gpu for run in runs for gpu in run.gpus]
    summary = {
        "gpus": len(gpus),
        "active_links": sum(len(gpu.rates) for gpu in gpus),
        "gpus_with_all_links_down": sum(gpu.listed and not gpu.rates for gpu in gpus),
    }
    found = [measurement for run in runs for measurement in _measurements(run)]
    verdicts = [(run, run.outcome) for run in runs]
    return report(
        document, READER.format, verdicts, summary, found, gpu_models=[gpu.model for gpu in gpus]
    )


METRICS = {
    "nvlink.run": Metric(msg("metric.nvlink_run", "NVLink listing")),
    # Labels: gpu. Fails with a link down, or with less bandwidth than the node's other GPUs.
    "nvlink.gpu": Metric(msg("metric.nvlink_gpu", "NVLinks of a GPU")),
    "nvlink.links": Metric(msg("metric.nvlink_links", "Active NVLinks")),
}

READER = Reader(
    format="nvlink",
    produced_by="`nvidia-smi nvlink -s`",
    gives="Each GPU's active links, and whether any is down or slow",
    metrics=METRICS,
    find=signature(f"^{_LINK}|{_ALL_DOWN}"),
    read=_read,
    version=2,
)

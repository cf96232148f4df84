"""Output that carries GPU ids or timings counts once, under however many node names it comes."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from clustervet.i18n.messages import msg
from ratings.records import EvidenceFile, Measurement, Outcome
from ratings.scoring.scorecard import SetAside

_TIMED = ("gpu_burn.", "nccl.", "nvbandwidth.", "perftest.", "iperf3.", "fio.", "serving.")
_WITH_IDS = ("nvidia_smi.", "nvlink.", "dcgm_exporter.")
#: Two healthy nodes may well agree on a few figures, such as one link's rate.
_TELLING_FIGURES = 8
_FAULTS = (Outcome.FAILED, Outcome.WARNING)

_Run = tuple[int, str, str, object]


def without_copies(
    files: Sequence[EvidenceFile],
) -> tuple[tuple[EvidenceFile, ...], list[SetAside]]:
    """A copy that shows a fault is kept, since dropping it could only flatter."""
    runs: dict[_Run, list[Measurement]] = defaultdict(list)
    for at, file in enumerate(files):
        for found in file.measurements:
            if found.node and (tool := _telling_tool(found.metric)):
                runs[at, found.node, tool, found.labels.get("run")].append(found)
    owners: dict[Hashable, str] = {}
    copies: dict[_Run, str] = {}
    for run, results in runs.items():
        at, node, tool, _ = run
        firsts = [owners.setdefault((tool, mark), node) for mark in _marks(files[at], results)]
        if firsts.count(node) < len(firsts) and not any(e.outcome in _FAULTS for e in results):
            copies[run] = next(name for name in firsts if name != node)
    kept, set_aside = list(files), []
    for at, (node, first) in {run[0]: (run[1], first) for run, first in copies.items()}.items():
        own = tuple(each for each in files[at].measurements if _run_of(at, each) not in copies)
        kept[at] = replace(files[at], measurements=own)
        reason = msg(
            "rating.copy",
            "In {file}, the result for {node} has the GPU ids or timings of {first}. Such copies "
            "count once.",
            file=files[at].name,
            node=node,
            first=first,
        )
        set_aside.append(SetAside(source=files[at].source(), cause="copy", reason=reason))
    return tuple(kept), set_aside


@lru_cache(maxsize=4096)
def _telling_tool(metric: str) -> str:
    return metric.partition(".")[0] if metric.startswith((*_TIMED, *_WITH_IDS)) else ""


def _run_of(at: int, found: Measurement) -> _Run:
    return at, found.node, found.metric.partition(".")[0], found.labels.get("run")


def _marks(file: EvidenceFile, results: Sequence[Measurement]) -> Iterator[Hashable]:
    yield from {each.labels["uuid"] for each in results if "uuid" in each.labels}
    if not results[0].metric.startswith(_TIMED):
        return
    if figures := tuple([(each.metric, each.value) for each in results if each.value]):
        if results[0].line is not None:
            yield file.sha256, results[0].line
        if len(figures) >= _TELLING_FIGURES:
            yield figures

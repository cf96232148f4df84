"""Graded results, and which of them count when a test was run more than once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from math import isfinite
from operator import attrgetter

from clustervet.i18n.messages import Message
from clustervet.provenance import Source
from clustervet.read_only import read_only
from ratings.hardware.geometry import gpus_per_node
from ratings.records import ClusterEvidence, EvidenceFile, Measurement
from ratings.scoring.cut_off import cut_in
from ratings.scoring.method import Method, wording
from ratings.scoring.scorecard import Benchmark, Status

SHORTFALLS = (Status.NOT_MET, Status.PARTLY_MET)
DATED = attrgetter("dated")
_DATE_ASSUMED = attrgetter("date_assumed")
WORST_FIRST = {
    Status.NOT_MET: 0,
    Status.UNKNOWN: 1,
    Status.PARTLY_MET: 2,
    Status.MET: 3,
    Status.NOT_APPLICABLE: 4,
}


# Not frozen: one is made for most results, and freezing would triple the cost of that.
@dataclass(slots=True, eq=False)
class Sample:
    """One result, graded. An unknown one decides nothing, and its reason says why."""

    #: The check. Each has rounds of its own.
    group: str
    #: What was tested, such as a node. A retest replaces results for the same subject only.
    subject: Hashable
    status: Status
    reason: Message
    dated: date
    sources: tuple[Source, ...]
    date_assumed: bool = False
    #: GPUs under load. A smaller test does not replace the shortfall of a larger one.
    scale: int = 0
    #: How near its mark it came, to find the worst of results with one status.
    margin: float = 0.0
    benchmark: Benchmark | None = None
    #: Set if its file is cut off: why it can lower a finding and cannot earn one.
    cut_off: Message | None = None


@read_only()
class Graded:
    samples: Sequence[Sample]
    #: The groups that need a result before the criterion can be met, with their names.
    required: dict[str, Message]


@read_only()
class Results:
    """What all the rules of one criterion found."""

    samples: Sequence[Sample]
    #: The rules that can earn it. One is enough.
    ways: Sequence[Graded]
    #: The results of rules that can only lower it.
    counter: frozenset[Sample]

    def settled_by(self, standing: Iterable[Sample]) -> bool:
        """Whether some rule has a result among them for every check that it needs."""
        stands = {sample for sample in standing if not sample.cut_off}
        for way in self.ways:
            groups = {sample.group for sample in way.samples if sample in stands}
            if groups and way.required.keys() <= groups:
                return True
        return False


class Context:
    """Admissible evidence, indexed once for all the rules."""

    def __init__(self, evidence: ClusterEvidence, method: Method, as_of: date) -> None:
        self.evidence = evidence
        self.method = method
        self.as_of = as_of
        self._index: dict[str, list[tuple[EvidenceFile, Measurement]]] = defaultdict(list)
        index = self._index
        for file in evidence.files:
            by_day: dict[object, EvidenceFile] = {}
            for found in file.measurements:
                if "tested_on" not in found.labels:
                    index[found.metric].append((file, found))
                    continue
                if (day := found.labels["tested_on"]) not in by_day:
                    by_day[day] = _on_its_own_day(file, found)
                if by_day[day].tested_on <= as_of:
                    index[found.metric].append((by_day[day], found))
        self._node_gpus = gpus_per_node(evidence.cluster)
        self._largest: dict[str, list[tuple[EvidenceFile, Measurement]]] = {}
        self.cuts = {file.key: cut for file in evidence.files if (cut := cut_in(file))}
        self._blind = {
            file.sha256: wording("blind_spot", spot.reason)
            for spot in method.blind_spots
            for file, measurement in self.results(spot.metric)
            if measurement.text.strip().casefold() == spot.text.casefold()
        }

    def results(self, metric: str) -> Sequence[tuple[EvidenceFile, Measurement]]:
        return self._index.get(metric, ())

    def largest_messages(self, metric: str) -> Sequence[tuple[EvidenceFile, Measurement]]:
        """From each run of a sweep over message sizes, the slowest row at the largest size."""
        if metric not in self._largest:
            rows: dict[Hashable, tuple[tuple[float, float], EvidenceFile, Measurement]] = {}
            for file, found in self.results(metric):
                labels = found.labels
                size = labels.get("message_bytes", 0)
                if found.value is None or isinstance(size, str) or not isfinite(found.value):
                    continue
                run = file.key, labels.get("run"), labels.get("collective"), found.node
                order = size, -found.value
                if run not in rows or order > rows[run][0]:
                    rows[run] = order, file, found
            self._largest[metric] = [(file, found) for _, file, found in rows.values()]
        return self._largest[metric]

    def gpus_loaded(self, file: EvidenceFile, found: Measurement) -> int:
        """0 where a result does not say."""
        ranks = found.labels.get("ranks")
        if isinstance(ranks, int | float):
            return int(ranks)
        return (found.nodes or file.nodes or 0) * self._node_gpus

    def nodes_loaded(self, file: EvidenceFile, found: Measurement) -> int:
        """0 where a result does not say."""
        gpus = found.labels.get("gpus")
        if not found.nodes and isinstance(gpus, int | float):
            return int(gpus) // self._node_gpus
        return found.nodes or file.nodes or 0

    def is_cut_off(self, file: EvidenceFile, found: Measurement) -> bool:
        cut = self.cuts.get(file.key) if self.cuts else None
        return cut is not None and cut.affects(found)

    def sample(
        self,
        file: EvidenceFile,
        measurement: Measurement,
        status: Status,
        reason: Message,
        *,
        group: str,
        subject: Hashable = None,
        scale: int = 0,
        margin: float = 0.0,
        benchmark: Benchmark | None = None,
    ) -> Sample:
        if self._blind and file.sha256 in self._blind and status is not Status.NOT_MET:
            status, reason = Status.UNKNOWN, self._blind[file.sha256]
        cut_off = None
        if self.cuts and self.is_cut_off(file, measurement):
            cut_off = self.cuts[file.key].reason
            if status is Status.MET:
                status, reason = Status.UNKNOWN, cut_off
                benchmark = benchmark and replace(
                    benchmark, status=status, expected=None, note=reason
                )
        # By position, as keywords would double the cost of making one.
        return Sample(
            group,
            (measurement.node, subject),
            status,
            reason,
            file.tested_on,
            (file.source(measurement.line),),
            file.tested_on_assumed,
            scale,
            margin,
            benchmark,
            cut_off,
        )


def _on_its_own_day(file: EvidenceFile, row: Measurement) -> EvidenceFile:
    try:
        day = date.fromisoformat(str(row.labels["tested_on"]))
    except ValueError:
        return file
    return replace(file, tested_on=day, tested_on_assumed=False)


def run_of(file: EvidenceFile, found: Measurement) -> Hashable:
    """What a figure shares with the verdict on its run."""
    return file.key, file.tested_on, found.node, found.labels.get("run")


def against_marks(value: float, met: float, partly_met: float, *, higher_is_better: bool) -> Status:
    sign = 1 if higher_is_better else -1
    if sign * value >= sign * met:
        return Status.MET
    return Status.PARTLY_MET if sign * value >= sign * partly_met else Status.NOT_MET


def latest_round(samples: Iterable[Sample], round_days: int) -> list[Sample]:
    """The results that stand, worst first."""
    groups: dict[str, list[Sample]] = defaultdict(list)
    unknown = Status.UNKNOWN
    for sample in samples:
        if sample.status is not unknown:
            groups[sample.group].append(sample)
    standing: list[Sample] = []
    for group in groups.values():
        standing += group if len(group) == 1 else _standing(group, round_days)
    if len(standing) > 1:
        standing.sort(key=worst_first)
    return standing


def worst_first(sample: Sample) -> tuple[int, float, str, str]:
    name = sample.sources[0].name if sample.sources else ""
    return WORST_FIRST[sample.status], sample.margin, sample.group, name


def _standing(group: list[Sample], round_days: int) -> list[Sample]:
    standing = _not_replaced(group, round_days)
    if len(standing) == len(group) or not any(map(_DATE_ASSUMED, group)):
        return standing
    # A pass with no date of its own cannot show that it came after a failure that has one.
    dated = [each for each in group if not each.date_assumed or each.status in SHORTFALLS]
    unrefuted = _not_replaced(dated, round_days) if dated else ()
    kept = {*standing, *(e for e in unrefuted if e.status in SHORTFALLS and not e.date_assumed)}
    return [each for each in group if each in kept]


def _not_replaced(group: list[Sample], round_days: int) -> list[Sample]:
    by_day = sorted(group, key=DATED)
    newest = by_day[-1].dated
    if by_day[0].dated == newest:
        return group
    retested = {each.subject: each.dated for each in by_day}
    opened = newest - timedelta(days=min(round_days, newest.toordinal() - 1))
    by_scale: dict[int, date] = {}

    def outlasts_its_round(shortfall: Sample) -> bool:
        if not by_scale:
            by_scale.update({each.scale: each.dated for each in by_day})
        latest = max(dated for scale, dated in by_scale.items() if scale >= shortfall.scale)
        return (latest - shortfall.dated).days <= round_days

    return [
        each
        for each in group
        if (each.dated >= opened or (each.status in SHORTFALLS and outlasts_its_round(each)))
        and each.dated == retested[each.subject]
    ]

"""A cluster's failure rate and response times, from its incidents and watched windows."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from operator import attrgetter
from statistics import fmean

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Figure, Source
from ratings.hardware.geometry import gpus_per_node
from ratings.records import ClusterEvidence, FaultKind, Incident, Window
from ratings.reliability.watched import watched_spans

# Every cluster starts from the same belief, so that a tier never feeds back into its own cost.
_PRIOR_FAULTS = 2.0
_PRIOR_GPU_HOURS = 40_000.0
_PLANNING_QUANTILE = 0.8
# Faults come in bursts, and a short log cannot show how large those are.
_SHORT_LOG_DISPERSION = 10.0
_MONTHS_TO_MEASURE_DISPERSION = 6
# As long as any evidence counts in a rating. Older times describe another operation.
_RESPONSES_COUNT_FOR = timedelta(days=365)
_MONTH = timedelta(days=30)
_HOUR = timedelta(hours=1)
_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class RepeatOffender:
    node: str
    faults: int


@dataclass(frozen=True, kw_only=True)
class ProvidersRecord:
    mtbf_hours: Figure | None
    detection_minutes: Figure | None
    repair_hours: Figure | None
    #: Without it, too little is known to call the failure rate measured.
    stands_alone: bool


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """Failures per GPU-hour follow Gamma(`shape`, `rate_gpu_hours`). MTBFs are per GPU."""

    #: These four describe every watched window, whoever chose it.
    counted_faults: int
    watched_gpu_hours: float
    watched_days: float
    observed_mtbf_hours: float | None
    #: Variance over mean of monthly counts. The evidence is divided by it.
    dispersion: float
    shape: float
    rate_gpu_hours: float
    #: From the 80th percentile of the failure rate.
    planning_mtbf_hours: Figure
    #: The 90% interval.
    mtbf_low_hours: float
    mtbf_high_hours: float
    #: The provider chose a window that would have raised the estimate, so it was left out.
    provider_windows_ignored: bool = False
    #: Means over the last year, each from the fault itself.
    detection_minutes: Figure | None = None
    isolation_minutes: Figure | None = None
    resumption_minutes: Figure | None = None
    #: Mean from detection until a working node was back, so that it adds to detection.
    repair_hours: Figure | None = None
    #: Nodes with more than one fault, the worst first.
    repeat_offenders: tuple[RepeatOffender, ...] = ()
    #: What the provider's own history and drills show. See `with_providers_record`.
    providers: ProvidersRecord | None = None


@dataclass(frozen=True)
class _Span:
    start: datetime
    end: datetime
    gpus: int


@dataclass(frozen=True)
class _Estimate:
    faults: int
    gpu_hours: float
    days: float
    dispersion: float
    sources: tuple[Source, ...]

    @property
    def shape(self) -> float:
        return _PRIOR_FAULTS + self.faults / self.dispersion

    @property
    def rate(self) -> float:
        return _PRIOR_GPU_HOURS + self.gpu_hours / self.dispersion

    def mtbf(self, quantile: float = _PLANNING_QUANTILE) -> float:
        from scipy.special import gammaincinv

        return self.rate / float(gammaincinv(self.shape, quantile))


def measure(evidence: ClusterEvidence, as_of: date) -> Reliability:
    """From evidence that is all admissible. `reliability_of` sifts it first."""
    of_a_node = FaultKind.NODE
    responses = [incident for incident in evidence.incidents if incident.kind is of_a_node]
    faults = [incident for incident in responses if not incident.injected]
    oldest = as_of - _RESPONSES_COUNT_FOR
    responses = [i for i in responses if i.occurred_at.date() >= oldest]
    times = [fault.occurred_at for fault in faults]
    per_node = gpus_per_node(evidence.cluster)
    whole = _estimate(times, evidence.windows, per_node)
    neutral = [window for window in evidence.windows if window.chosen_by != "provider"]
    used = whole
    if len(neutral) < len(evidence.windows):
        used = min(whole, _estimate(times, neutral, per_node), key=_Estimate.mtbf)
    outweighs = used.rate > 2 * _PRIOR_GPU_HOURS or used.shape > 2 * _PRIOR_FAULTS
    basis = Basis.MEASURED if outweighs else Basis.ASSUMED
    counts = Counter(fault.node for fault in faults if fault.node)
    return Reliability(
        counted_faults=whole.faults,
        watched_gpu_hours=whole.gpu_hours,
        watched_days=whole.days,
        observed_mtbf_hours=whole.gpu_hours / whole.faults if whole.faults else None,
        dispersion=used.dispersion,
        shape=used.shape,
        rate_gpu_hours=used.rate,
        planning_mtbf_hours=Figure(used.mtbf(), basis, _reason(used, whole), used.sources),
        mtbf_low_hours=used.mtbf(0.95),
        mtbf_high_hours=used.mtbf(0.05),
        provider_windows_ignored=used is not whole,
        detection_minutes=_mean(((i, i.occurred_at, i.detected_at) for i in responses), _MINUTE),
        isolation_minutes=_mean(((i, i.occurred_at, i.isolated_at) for i in responses), _MINUTE),
        resumption_minutes=_mean(((i, i.occurred_at, i.resumed_at) for i in responses), _MINUTE),
        repair_hours=_mean(
            ((i, i.detected_at or i.occurred_at, i.recovered_at) for i in responses), _HOUR
        ),
        repeat_offenders=tuple(
            RepeatOffender(node=node, faults=count)
            for node, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
            if count > 1
        ),
    )


def _estimate(times: Sequence[datetime], windows: Sequence[Window], per_node: int) -> _Estimate:
    spans = [_Span(each.start, each.end, each.nodes * per_node) for each in watched_spans(windows)]
    faults, gpu_hours = _tally(times, spans)
    return _Estimate(
        faults,
        gpu_hours,
        sum((span.end - span.start) / timedelta(days=1) for span in spans),
        _dispersion([_tally(times, month) for month in _months(spans)]),
        _files(source for window in windows for source in window.sources),
    )


def _tally(times: Sequence[datetime], spans: Sequence[_Span]) -> tuple[int, float]:
    faults = sum(bisect_left(times, span.end) - bisect_left(times, span.start) for span in spans)
    return faults, float(sum(span.gpus * ((span.end - span.start) / _HOUR) for span in spans))


def _months(spans: Sequence[_Span]) -> list[list[_Span]]:
    """Watched time in whole runs of 30 days. A remainder is too short to compare."""
    months: list[list[_Span]] = [[]]
    room = _MONTH
    for span in spans:
        start = span.start
        while start < span.end:
            length = min(span.end - start, room)
            months[-1].append(_Span(start, start + length, span.gpus))
            start, room = start + length, room - length
            if not room:
                months.append([])
                room = _MONTH
    return months[:-1]


def _dispersion(months: Sequence[tuple[int, float]]) -> float:
    if len(months) < _MONTHS_TO_MEASURE_DISPERSION:
        return _SHORT_LOG_DISPERSION
    rate = sum(faults for faults, _ in months) / sum(hours for _, hours in months)
    if not rate:
        return 1.0
    # Pearson's form equals variance over mean for a steady fleet, and allows for one that grows.
    pearson = sum((faults - rate * hours) ** 2 / (rate * hours) for faults, hours in months)
    return max(1.0, pearson / (len(months) - 1))


def _reason(used: _Estimate, whole: _Estimate) -> Message:
    if used.gpu_hours:
        return msg(
            "reliability.measured",
            "A cautious estimate from {gpu_hours:,.0f} watched GPU-hours "
            "(faults counted: {faults:,}).",
            gpu_hours=used.gpu_hours,
            faults=used.faults,
        )
    if whole.gpu_hours:
        return msg(
            "reliability.provider_window",
            "The default applies. The provider chose the period that its log covers, so the log "
            "can lower this figure but cannot raise it.",
        )
    return msg(
        "reliability.default",
        "The default applies, because no incident log states the period and nodes that it watched. "
        "A fleet that fails more often than this gains by staying silent.",
    )


def _mean(
    stages: Iterable[tuple[Incident, datetime, datetime | None]], unit: timedelta
) -> Figure | None:
    # A spare can be in place before a fault is formally detected; that is no wait, not a gain.
    timed = [
        (incident, (end - start) / unit if end > start else 0.0)
        for incident, start, end in stages
        if end is not None and end >= incident.occurred_at
    ]
    if not timed:
        return None
    reason = msg(
        "reliability.mean", "The mean of the recorded times (faults: {count:,}).", count=len(timed)
    )
    sources = _files([source for incident, _ in timed for source in incident.sources])
    return Figure(fmean([length for _, length in timed]), Basis.MEASURED, reason, sources)


def _files(sources: Iterable[Source]) -> tuple[Source, ...]:
    distinct = dict.fromkeys(map(attrgetter("name", "sha256", "page", "dated"), sources))
    return tuple(Source(name, sha256, None, page, dated) for name, sha256, page, dated in distinct)

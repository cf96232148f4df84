"""Rules over incidents: how fast faults were handled, and how often wrongly."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, timedelta
from itertools import compress
from math import ceil, inf
from operator import attrgetter, itemgetter

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Source
from ratings.hardware.identity import may_be_one
from ratings.records import FaultKind, Incident
from ratings.scoring.method import Criterion, MistakesRule, ResponseRule
from ratings.scoring.samples import Context, Graded, Sample, against_marks
from ratings.scoring.scorecard import Benchmark, Status

_SOURCES_SHOWN = 5
_INJECTED, _LOGGED = "injected", "logged"
_UNRECORDED = msg("response.unrecorded", "The incident records leave this out for too many faults.")


def grade_response(criterion: Criterion, rule: ResponseRule, context: Context) -> Graded:
    samples = []
    for group, batch in _batches(criterion, context, (FaultKind.NODE,)):
        timed = _timed(batch, rule)
        if not timed:
            samples.append(_sample(group, batch, [], Status.UNKNOWN, _UNRECORDED, context))
            continue
        timed.sort(key=itemgetter(0))
        rank = max(1, ceil(len(timed) * context.method.incidents.percentile / 100))
        minutes, incident = timed[rank - 1]
        status = against_marks(
            minutes, rule.met_minutes, rule.partly_met_minutes, higher_is_better=False
        )
        reason = _timing(rule, minutes, incident, rank, len(timed), context)
        shown = [each for _, each in timed[rank - 1 :]]
        sample = _sample(group, batch, shown, status, reason, context, recorded=len(timed))
        row = None
        if minutes < inf and incident.sources:
            row = Benchmark(
                criterion=criterion.id,
                title=criterion.heading,
                measured=minutes,
                expected=rule.met_minutes,
                unit="min",
                higher_is_better=False,
                status=sample.status,
                source=incident.sources[0],
                note=sample.reason,
            )
        sample.margin, sample.benchmark = -minutes, row
        samples.append(sample)
    return Graded(samples, {})


def grade_mistakes(criterion: Criterion, rule: MistakesRule, context: Context) -> Graded:
    missed = rule.count == "missed"
    kinds = (FaultKind.NODE,) if missed else (FaultKind.NODE, FaultKind.FALSE_ALARM)
    samples = []
    for group, batch in _batches(criterion, context, kinds):
        verdicts = list(map(_missed if missed else _mishandled, batch))
        wrong = list(compress(batch, verdicts))
        percent = 100 * len(wrong) / len(batch)
        status = against_marks(
            percent, rule.met_percent, rule.partly_met_percent, higher_is_better=False
        )
        reason = _mistakes(missed, len(wrong), batch)
        recorded = len(verdicts) - verdicts.count(None)
        sample = _sample(group, batch, wrong or batch, status, reason, context, recorded=recorded)
        sample.margin = -percent
        samples.append(sample)
    return Graded(samples, {})


def _batches(
    criterion: Criterion, context: Context, kinds: tuple[FaultKind, ...]
) -> Iterator[tuple[str, list[Incident]]]:
    """Each injected fault is a test of its own, so that a long log cannot dilute it."""
    incidents = [each for each in _with_unseen_faults(context) if each.kind in kinds]
    logged = [each for each in incidents if not each.injected]
    if len(logged) < len(incidents):
        yield from ((_INJECTED, [each]) for each in incidents if each.injected)
    if logged:
        oldest = context.as_of - timedelta(context.method.valid_days(criterion))
        yield _LOGGED, logged[bisect_left(logged, oldest, key=_day) :] or logged


def _with_unseen_faults(context: Context) -> Sequence[Incident]:
    """A lost GPU with no recorded response was missed, if its node's exporter then showed none."""
    incidents = context.evidence.incidents
    blind = [pair for pair in context.results("exporter.coverage_pct") if pair[1].value == 0]
    if not blind:
        return incidents
    unseen = [
        (lost.node, log.sha256, table.source(share.line))
        for table, share in blind
        for log, lost in context.results("kernel.lost_gpus")
        if lost.value
        and may_be_one(lost.node, share.node)
        and abs((log.tested_on - table.tested_on).days) <= context.method.round_days
    ]
    latest = {
        (node, log): (place, table)
        for place, incident in enumerate(incidents)
        for node, log, table in unseen
        if incident.kind is FaultKind.NODE
        and may_be_one(node, incident.node)
        and any(source.sha256 == log for source in incident.sources)
    }
    marked = list(incidents)
    for place, table in latest.values():
        each = incidents[place]
        if not (each.detected_by or each.detected_at or each.isolated_at or each.recovered_at):
            marked[place] = replace(each, detected_by="nobody", sources=(table, *each.sources))
    return marked


def _day(incident: Incident) -> date:
    return incident.occurred_at.astimezone(UTC).date()


def _timed(batch: Sequence[Incident], rule: ResponseRule) -> list[tuple[float, Incident]]:
    """Minutes for each that records them. Infinite where the provider never got there."""
    timed, stage = [], attrgetter(f"{rule.until}_at")
    detecting = rule.until == "detected"
    for each in batch:
        reached = stage(each)
        if (detecting and _missed(each)) or (reached is None and each.detected_by == "nobody"):
            timed.append((inf, each))
        elif reached is not None and reached >= each.occurred_at:
            timed.append(((reached - each.occurred_at).total_seconds() / 60, each))
    return timed


def _missed(incident: Incident) -> bool | None:
    return None if incident.detected_by is None else incident.detected_by != "provider"


def _mishandled(incident: Incident) -> bool | None:
    if incident.kind is FaultKind.FALSE_ALARM:
        return True
    return None if incident.action_correct is None else not incident.action_correct


def _sample(
    group: str,
    batch: Sequence[Incident],
    shown: Sequence[Incident],
    status: Status,
    reason: Message,
    context: Context,
    recorded: int = 0,
) -> Sample:
    policy = context.method.incidents
    if status is not Status.NOT_MET and 100 * recorded < policy.recorded_percent * len(batch):
        status, reason = Status.UNKNOWN, _UNRECORDED
    elif status is not Status.NOT_MET and _fleet(batch, context) < policy.min_nodes:
        status = Status.UNKNOWN
        reason = msg(
            "response.few_nodes",
            "A test on fewer than {nodes} nodes cannot show how faults are handled.",
            nodes=policy.min_nodes,
        )
    cut = _cut_off_log(batch, context)
    if cut and status is Status.MET:
        status, reason = Status.UNKNOWN, cut
    sources: list[Source] = [source for each in shown[:_SOURCES_SHOWN] for source in each.sources]
    return Sample(
        group=group,
        subject=(batch[0].node, batch[0].cause) if group == _INJECTED else None,
        status=status,
        reason=reason,
        dated=_day(batch[-1]),
        sources=tuple(sources),
        cut_off=cut,
    )


def _cut_off_log(batch: Sequence[Incident], context: Context) -> Message | None:
    """Why it cannot pass, if a fault is known from cut-off logs alone."""
    for incident in batch if context.cuts else ():
        cuts = (context.cuts.get(source.file_key) for source in incident.sources)
        if incident.sources and all(cut and cut.tools is None for cut in cuts):
            return context.cuts[incident.sources[0].file_key].reason
    return None


def _fleet(batch: Sequence[Incident], context: Context) -> float:
    files = {source.sha256 for incident in batch for source in incident.sources}
    watched = [
        window.nodes
        for window in context.evidence.windows
        for source in window.sources
        if source.sha256 in files
    ]
    return max(watched, default=context.evidence.cluster.nodes or inf)


def _length(minutes: float) -> Message:
    if minutes < 120:
        return msg("length.minutes", "{minutes:g} min", minutes=round(minutes, 1))
    hours, rest = divmod(round(minutes), 60)
    if rest:
        return msg("length.hours_minutes", "{hours:,} h {minutes} min", hours=hours, minutes=rest)
    return msg("length.hours", "{hours:,} h", hours=hours)


def _timing(
    rule: ResponseRule, minutes: float, incident: Incident, rank: int, faults: int, context: Context
) -> Message:
    where = {"node": incident.node or None, "day": _day(incident)}
    if minutes == inf:
        return msg(
            "response.missed", "The provider did not detect the fault on {node} on {day}.", **where
        )
    times = {"time": _length(minutes), "mark": _length(rule.met_minutes)}
    if rank == faults:
        return msg(
            "response.slowest",
            "The slowest case, on {node} on {day}, took {time} from the fault; the mark is {mark}.",
            **where,
            **times,
        )
    return msg(
        "response.percentile",
        "Of {faults:,} faults, {percent:g}% took {time} or less; the mark is {mark}.",
        faults=faults,
        percent=context.method.incidents.percentile,
        **times,
    )


def _mistakes(missed: bool, wrong: int, batch: Sequence[Incident]) -> Message:
    if batch[0].injected and not wrong:
        return msg("mistakes.drill_passed", "The provider did this for the injected faults.")
    if batch[0].injected:
        return msg(
            "mistakes.drill_failed",
            "The provider did not do this for the fault injected on {node} on {day}.",
            node=batch[0].node or None,
            day=_day(batch[0]),
        )
    counts = {"wrong": wrong, "total": len(batch)}
    if missed:
        return msg(
            "mistakes.missed",
            "Logged faults that the provider did not detect: {wrong:,} of {total:,}.",
            **counts,
        )
    return msg(
        "mistakes.wrong_action",
        "Logged interventions on a healthy node or with the wrong remedy: {wrong:,} of {total:,}.",
        **counts,
    )

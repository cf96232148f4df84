"""Decides one criterion from its tests, answers and overrides."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, assert_never

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Source
from clustervet.read_only import read_only
from ratings.hardware.geometry import cluster_form
from ratings.hardware.gpus import gpu_vendor
from ratings.records import Answer, ClusterSpec, Override
from ratings.scoring import method as rules
from ratings.scoring.answers import (
    contradiction,
    deciding_answer,
    is_independent,
    share_on_word,
    weigh,
)
from ratings.scoring.burn_in import grade_burn_in
from ratings.scoring.checks import grade_outcomes, grade_versions
from ratings.scoring.figures import grade_figures
from ratings.scoring.method import Criterion
from ratings.scoring.performance import grade_bandwidth
from ratings.scoring.responses import grade_mistakes, grade_response
from ratings.scoring.samples import (
    DATED,
    SHORTFALLS,
    Context,
    Graded,
    Results,
    Sample,
    latest_round,
    worst_first,
)
from ratings.scoring.scorecard import Attempt, Benchmark, Finding, Status

_REASONS_SHOWN = 3
_SOURCES_SHOWN = 20
_NO_RESULTS = Results((), (), frozenset())
_NO_EVIDENCE = msg("finding.no_evidence", "No evidence has been supplied.")
_ELSEWHERE = msg("finding.elsewhere", "It does not apply to this kind of cluster.")
_UNSTATED = {
    "form": msg(
        "finding.no_form", "It cannot count until the cluster's form, HGX or NVL72, is stated."
    ),
    "scheduler": msg("finding.no_scheduler", "It cannot count until the scheduler is stated."),
    "fabric": msg("finding.no_fabric", "It cannot count until the kind of network is stated."),
    "vendor": msg("finding.no_vendor", "It cannot count until a known GPU model is stated."),
}


@read_only()
class Decided:
    finding: Finding
    #: The finding of a veto criterion that stands failed, whatever an override says.
    failure: Finding | None = None
    benchmarks: tuple[Benchmark, ...] = ()
    #: The largest test that counts and ran to its end, in GPUs.
    scale: int = 0


def attributes(cluster: ClusterSpec) -> dict[str, str | None]:
    return {
        "form": cluster_form(cluster),
        "scheduler": cluster.scheduler,
        "fabric": cluster.fabric,
        "vendor": gpu_vendor(cluster.gpu_model or ""),
    }


def decide(
    criterion: Criterion,
    context: Context,
    stated: dict[str, str | None],
    answers: Sequence[Answer],
    overrides: Sequence[Override],
) -> Decided:
    limits = criterion.applies.limits
    if limits and any(stated[name] and stated[name] not in allowed for name, allowed in limits):
        decided = Decided(_finding(criterion, Status.NOT_APPLICABLE, _ELSEWHERE))
    else:
        decided = _from_evidence(criterion, context, answers)
        unstated = [name for name, _ in limits if stated[name] is None] if limits else ()
        # Otherwise a cluster could collect the credit of every kind by naming none.
        if unstated and decided.finding.earned:
            unknown = _finding(criterion, Status.UNKNOWN, _UNSTATED[unstated[0]])
            attempts = decided.finding.earlier_attempts
            decided = replace(decided, finding=replace(unknown, earlier_attempts=attempts))
    if not overrides:
        return decided
    finding = _overridden(decided.finding, max(overrides, key=lambda ruling: ruling.made_on))
    ruled_out = finding if criterion.veto and finding.status is Status.NOT_MET else None
    return replace(decided, finding=finding, failure=decided.failure or ruled_out)


def _finding(criterion: Criterion, status: Status, reason: Message, **details: Any) -> Finding:
    return Finding(
        criterion.id,
        criterion.heading,
        criterion.category,
        criterion.stage,
        criterion.weight,
        status,
        reason,
        **details,
    )


def grade_rule(criterion: Criterion, rule: rules.Rule, context: Context) -> Graded:
    match rule:
        case rules.OutcomesRule():
            return grade_outcomes(criterion, rule, context)
        case rules.VersionsRule():
            return grade_versions(criterion, rule, context)
        case rules.ThresholdRule() | rules.RelativeRule():
            return grade_figures(criterion, rule, context)
        case rules.BurnInRule():
            return grade_burn_in(rule, context)
        case rules.BandwidthRule():
            return grade_bandwidth(criterion, rule, context)
        case rules.ResponseRule():
            return grade_response(criterion, rule, context)
        case rules.MistakesRule():
            return grade_mistakes(criterion, rule, context)
        case _:
            assert_never(rule)


def _results(criterion: Criterion, context: Context) -> Results:
    if not criterion.rules:
        return _NO_RESULTS
    if len(criterion.rules) == 1 and not criterion.counter_checks:
        only = grade_rule(criterion, criterion.rules[0], context)
        return Results(only.samples, (only,), _NO_RESULTS.counter)
    graded = [grade_rule(criterion, rule, context) for rule in criterion.rules]
    ways = len(graded) - len(criterion.counter_checks)
    counter = frozenset(sample for each in graded[ways:] for sample in each.samples)
    return Results([sample for each in graded for sample in each.samples], graded[:ways], counter)


def _from_evidence(criterion: Criterion, context: Context, answers: Sequence[Answer]) -> Decided:
    graded = _results(criterion, context)
    if not graded.samples and not answers:
        return Decided(_finding(criterion, Status.UNKNOWN, _NO_EVIDENCE))
    life = timedelta(context.method.valid_days(criterion))
    oldest = context.as_of - life
    if (
        not graded.samples
        and not criterion.veto
        and len(answers) == 1
        and answers[0].dated >= oldest
    ):
        return Decided(_answered(criterion, answers[0], life))
    fresh = shown = [sample for sample in graded.samples if sample.dated >= oldest]
    failures = _standing_failures(graded, context) if criterion.veto else []
    standing = failures or (fresh and latest_round(fresh, context.method.round_days))
    if counter := graded.counter:
        standing = [each for each in standing if each not in counter or each.status in SHORTFALLS]
        shown = [sample for sample in fresh if sample not in counter]
    answer = deciding_answer([a for a in answers if a.dated >= oldest]) if answers else None
    vetoing = criterion.veto and not failures

    if vetoing and (admission := _standing_admission(graded, answers)):
        finding = _answered(criterion, admission, life)
    elif standing and _settled(graded, standing):
        finding = _tested(criterion, standing, life, answer)
    elif answer:
        finding = _answered(criterion, answer, life)
    else:
        finding = _gap(criterion, graded, standing, fresh, answers, life)

    counted = set(standing) if finding.basis is Basis.MEASURED else set()
    if len(counted) < len(graded.samples) and (attempts := _attempts(graded.samples, counted)):
        finding = replace(finding, earlier_attempts=attempts)
    failure = None
    if criterion.veto and finding.status is Status.NOT_MET:
        finding = failure = replace(finding, valid_until=None)
    scale = 0
    for each in standing:
        if each.scale > scale and (each.benchmark or each.status is Status.MET):
            scale = each.scale
    measured = [sample for sample in shown if sample.benchmark]
    return Decided(finding, failure, _benchmarks(measured, counted) if measured else (), scale)


def _standing_failures(graded: Results, context: Context) -> list[Sample]:
    """A veto never expires. A file with an assumed date cannot show that it is the newer."""
    dated = [
        sample
        for sample in graded.samples
        if sample.status is Status.NOT_MET
        or (sample.status is not Status.PARTLY_MET and not sample.date_assumed)
    ]
    standing = latest_round(dated, context.method.round_days)
    return [sample for sample in standing if sample.status is Status.NOT_MET]


def _standing_admission(graded: Results, answers: Sequence[Answer]) -> Answer | None:
    """A veto that rests on an answer lasts until a newer test or independent report passes."""
    admissions = [answer for answer in answers if answer.answer == "no"]
    if not admissions:
        return None
    latest = max(admissions, key=lambda answer: answer.dated)
    passes = [each.dated for each in answers if each.answer == "yes" and is_independent(each)]
    if max(passes, default=date.min) > latest.dated:
        return None
    retests = (
        each
        for each in graded.samples
        if each.status is Status.MET and each.dated > latest.dated and not each.date_assumed
    )
    return None if graded.settled_by(retests) else latest


def _settled(graded: Results, standing: Sequence[Sample]) -> bool:
    """Leaving a check out must not be a way to pass it."""
    return standing[0].status is Status.NOT_MET or graded.settled_by(standing)


def _tested(
    criterion: Criterion, standing: Sequence[Sample], life: timedelta, answer: Answer | None
) -> Finding:
    status = standing[0].status
    deciding = [sample for sample in standing if sample.status is status]
    worst_by_group: dict[str, Message] = {}
    sources: dict[Source, None] = {}
    for sample in deciding:
        if sample.group not in worst_by_group:
            worst_by_group[sample.group] = sample.reason
        if len(sources) < _SOURCES_SHOWN:
            for source in sample.sources:
                sources[source] = None
    return _finding(
        criterion,
        status,
        _together(list(worst_by_group.values())),
        basis=Basis.MEASURED,
        sources=tuple(sources)[:_SOURCES_SHOWN],
        dated=max(map(DATED, deciding)),
        valid_until=min(map(DATED, standing)) + life,
        contradiction=answer and contradiction(answer, status),
    )


def _together(reasons: Sequence[Message]) -> Message:
    if len(reasons) == 1:
        return reasons[0]
    if len(reasons) <= _REASONS_SHOWN:
        return msg("finding.reasons", "{reasons: }", reasons=reasons)
    return msg(
        "finding.more_reasons",
        "{reasons: } Other checks with the same result: {more}.",
        reasons=reasons[:_REASONS_SHOWN],
        more=len(reasons) - _REASONS_SHOWN,
    )


def _answered(criterion: Criterion, answer: Answer, life: timedelta) -> Finding:
    status, reason = weigh(criterion, answer)
    return _finding(
        criterion,
        status,
        reason,
        basis=answer.basis,
        independent=is_independent(answer),
        on_word=share_on_word(answer),
        sources=(answer.source,),
        dated=answer.dated,
        valid_until=None if status is Status.UNKNOWN else answer.dated + life,
    )


def _gap(
    criterion: Criterion,
    graded: Results,
    standing: Sequence[Sample],
    fresh: Sequence[Sample],
    answers: Sequence[Answer],
    life: timedelta,
) -> Finding:
    """An unknown finding that says why the evidence on record does not settle it."""
    settled = {sample.group for sample in standing}
    open_results = [s for s in fresh if s.group not in settled and s not in graded.counter]
    if open_results:
        sample = max(open_results, key=lambda each: each.dated)
        return _finding(criterion, Status.UNKNOWN, sample.reason, sources=sample.sources)
    for sample in standing:
        if sample.cut_off:
            return _finding(criterion, Status.UNKNOWN, sample.cut_off, sources=sample.sources)
    if standing:
        begun = (way for way in graded.ways if not settled.isdisjoint(way.required))
        required = next(begun, graded.ways[0]).required if graded.ways else {}
        missing = [title for group, title in required.items() if group not in settled]
        reason = msg("finding.missing", "There is no current result for: {checks}.", checks=missing)
        reason = reason if missing else standing[0].reason
        return _finding(criterion, Status.UNKNOWN, reason, sources=standing[0].sources)
    current = set(fresh)
    lapsed = [(each.dated, each.sources) for each in graded.samples if each not in current]
    lapsed += [(answer.dated, (answer.source,)) for answer in answers]
    if not lapsed:
        return _finding(criterion, Status.UNKNOWN, _NO_EVIDENCE)
    dated, sources = max(lapsed, key=lambda pair: pair[0])
    reason = msg(
        "finding.expired",
        "The evidence from {dated} expired after {until}.",
        dated=dated,
        until=dated + life,
    )
    return _finding(criterion, Status.UNKNOWN, reason, sources=sources)


def _attempts(samples: Sequence[Sample], counted: set[Sample]) -> tuple[Attempt, ...]:
    shortfalls = [each for each in samples if each.status in SHORTFALLS and each not in counted]
    return tuple(
        Attempt(dated=each.dated, status=each.status, reason=each.reason, sources=each.sources)
        for each in sorted(shortfalls, key=lambda each: (each.dated, worst_first(each)))
    )


def _benchmarks(measured: Sequence[Sample], counted: set[Sample]) -> tuple[Benchmark, ...]:
    """One row for each test and scale: the worst result that counts, or else the worst."""
    rows: dict[tuple[str, int | None], Benchmark] = {}
    for sample in sorted(measured, key=lambda each: (each not in counted, worst_first(each))):
        if row := sample.benchmark:
            rows.setdefault((str(row.title), row.nodes), row)
    return tuple(rows[key] for key in sorted(rows, key=lambda key: (key[0], key[1] or 0)))


def _overridden(finding: Finding, ruling: Override) -> Finding:
    status = Status(ruling.status)
    reason = msg(
        "finding.overridden",
        "{analyst} set this finding until {until}: {reason}",
        analyst=ruling.analyst,
        until=ruling.expires_on,
        reason=ruling.reason,
    )
    agrees = status is finding.status
    return replace(
        finding,
        status=status,
        reason=reason,
        basis=finding.basis if agrees else None,
        independent=finding.independent and agrees,
        valid_until=min(ruling.expires_on, finding.valid_until or date.max),
        override=ruling,
        on_word=None,
    )

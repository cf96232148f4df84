"""Rates one cluster."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import TypeVar

from clustervet.i18n.messages import Message
from ratings.records import Answer, ClusterEvidence, Override
from ratings.scoring.admissible import admissible
from ratings.scoring.advice import held_back_by, next_steps, plan_tests
from ratings.scoring.findings import Decided, attributes, decide
from ratings.scoring.method import Method, wording
from ratings.scoring.performance import ungraded_bandwidth
from ratings.scoring.samples import Context
from ratings.scoring.scorecard import (
    Benchmark,
    Finding,
    Scorecard,
    Stage,
    Subscore,
    Veto,
    stage_label,
)
from ratings.scoring.stragglers import slow_parts
from ratings.scoring.suppliers import with_providers_tests
from ratings.scoring.tiers import check_gates, name_tier, percent, tally, waiver

_Record = TypeVar("_Record", Answer, Override)


def score(evidence: ClusterEvidence, method: Method, as_of: date) -> Scorecard:
    """The rating that `method` gives on the day `as_of`, from what was known by then."""
    verified = evidence.verified()
    admitted, set_aside = admissible(evidence, as_of)
    context = Context(admitted, method, as_of)
    decided = without = _decide_all(context)
    if verified is not evidence:
        without = _decide_all(Context(admissible(verified, as_of)[0], method, as_of))
        decided = list(map(with_providers_tests, without, decided))
    listed = tuple(each.finding for each in decided)
    findings = {finding.criterion: finding for finding in listed}
    total = tally(listed)
    sound = percent(total.earned, total.known) >= method.cutoffs.ribbon
    if sound and not tally(each.finding for each in without).tested:
        # A failing test of the provider's own can sink it, and is no trial that earns a ribbon.
        total = replace(total, tested=False)
    vetoes = _vetoes(method, decided, findings)
    gates = check_gates(method, findings)
    gates_hold = all(gate.holds for gate in gates)
    tier = name_tier(method, total, vetoed=bool(vetoes), gates_hold=gates_hold)
    next_tier, steps = next_steps(method, tier, total, findings, vetoes, gates)
    by_category, by_stage = defaultdict(list), defaultdict(list)
    for finding in listed:
        by_category[finding.category].append(finding)
        by_stage[finding.stage].append(finding)
    return Scorecard(
        tier=tier,
        proven=total.proven,
        ceiling=total.ceiling,
        coverage=total.coverage,
        method_version=method.version,
        as_of=as_of,
        categories=tuple(
            _subscore(
                category.id,
                wording(f"category.{category.id}", category.title),
                by_category[category.id],
            )
            for category in method.categories
        ),
        stages=tuple(
            _subscore(stage.value, stage_label(stage), by_stage[stage]) for stage in Stage
        ),
        findings=listed,
        vetoes=vetoes,
        gates=gates,
        held_back_by=held_back_by(method, tier, total, findings, vetoes, gates),
        next_tier=next_tier,
        next_steps=steps,
        test_plan=plan_tests(method, total, findings, gates),
        benchmarks=_benchmarks(decided, context),
        tested_gpus=max((each.scale for each in decided), default=0) or None,
        valid_until=min((each.valid_until for each in listed if each.valid_until), default=None),
        set_aside=set_aside,
        stragglers=slow_parts(context),
    )


def _decide_all(context: Context) -> list[Decided]:
    evidence = context.evidence
    stated = attributes(evidence.cluster)
    answers, overrides = _by_criterion(evidence.answers), _by_criterion(evidence.overrides)
    return [
        decide(criterion, context, stated, answers[criterion.id], overrides[criterion.id])
        for criterion in context.method.criteria
    ]


def _by_criterion(records: Iterable[_Record]) -> dict[str, list[_Record]]:
    grouped: dict[str, list[_Record]] = defaultdict(list)
    for record in records:
        grouped[record.criterion].append(record)
    return grouped


def _vetoes(
    method: Method, decided: Sequence[Decided], findings: Mapping[str, Finding]
) -> tuple[Veto, ...]:
    return tuple(
        Veto(
            criterion=criterion.id,
            reason=wording(f"veto.{criterion.id}", criterion.veto),
            detail=failure.reason,
            dated=failure.dated,
            sources=failure.sources,
        )
        for criterion, each in zip(method.criteria, decided, strict=True)
        if (failure := each.failure) and not waiver(criterion, findings)
    )


def _subscore(name: str, title: Message, findings: Sequence[Finding]) -> Subscore:
    total = tally(findings)
    on_word = sum(each.earned for each in findings if each.rests_on_word)
    applies = total.applicable > 0
    return Subscore(
        id=name,
        title=title,
        weight=total.applicable,
        proven=total.proven if applies else None,
        ceiling=total.ceiling if applies else None,
        coverage=total.coverage if applies else None,
        on_word=percent(on_word, total.applicable) if applies else None,
    )


def _benchmarks(decided: Sequence[Decided], context: Context) -> tuple[Benchmark, ...]:
    slowest: dict[tuple[str, int | None], Benchmark] = {}
    for row in sorted(ungraded_bandwidth(context), key=lambda row: row.measured):
        slowest.setdefault((str(row.title), row.nodes), row)
    return (*(row for each in decided for row in each.benchmarks), *slowest.values())

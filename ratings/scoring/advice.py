"""What holds a tier back, a short way to the next, and which evidence to collect."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from clustervet.i18n.messages import Message, msg
from ratings.scoring.method import Method, wording
from ratings.scoring.scorecard import (
    Finding,
    Gate,
    PlannedTest,
    Stage,
    Status,
    Step,
    Tier,
    Veto,
    tier_label,
)
from ratings.scoring.tiers import (
    TEST_STAGES,
    Tally,
    is_verified,
    medal_cutoffs,
    name_tier,
    percent,
    shows_a_test,
    verified_weight,
)

_SHORTFALLS_SHOWN = 3


def held_back_by(
    method: Method,
    tier: Tier,
    total: Tally,
    findings: Mapping[str, Finding],
    vetoes: Sequence[Veto],
    gates: Sequence[Gate],
) -> tuple[Message, ...]:
    if tier is Tier.PLATINUM:
        return ()
    reasons = [
        msg("held.veto", "{danger} {detail}", danger=veto.reason, detail=veto.detail)
        for veto in vetoes
    ]
    reasons += _short_of_a_rating(method, total)
    if tier is not Tier.UNAVAILABLE:
        reasons += [gate.reason for gate in gates if not gate.holds]
        higher = [pair for pair in medal_cutoffs(method).items() if pair[1] > total.proven]
        if higher and (tier.is_medal or higher[-1][0] is Tier.BRONZE):
            reasons.append(
                msg(
                    "held.proven",
                    "The proven score is {proven:g}; {tier} needs {cutoff:g}.",
                    proven=total.proven,
                    tier=tier_label(higher[-1][0]),
                    cutoff=higher[-1][1],
                )
            )
    vetoed = {veto.criterion for veto in vetoes}
    shortfalls = [
        finding
        for finding in sorted(findings.values(), key=lambda each: each.earned - each.weight)
        if finding.status in (Status.NOT_MET, Status.PARTLY_MET) and finding.criterion not in vetoed
    ]
    reasons += [
        msg(
            "held.shortfall",
            "“{title}” falls short. {reason}",
            title=each.title,
            reason=each.reason,
        )
        for each in shortfalls[:_SHORTFALLS_SHOWN]
    ]
    return tuple(reasons)


def _short_of_a_rating(method: Method, total: Tally) -> Iterator[Message]:
    if not total.tested:
        yield msg(
            "held.untested", "There is no current test of this cluster by anyone but its provider."
        )
    if total.coverage < method.cutoffs.coverage:
        yield msg(
            "held.coverage",
            "Evidence covers {coverage:g}% of the method; a rating needs {needed:g}%.",
            coverage=total.coverage,
            needed=method.cutoffs.coverage,
        )
    elif (share := percent(total.earned, total.known)) < method.cutoffs.ribbon:
        yield msg(
            "held.known",
            "The cluster earns {share:g}% of the weight that is known; a ribbon needs {needed:g}%.",
            share=share,
            needed=method.cutoffs.ribbon,
        )


def next_steps(
    method: Method,
    tier: Tier,
    total: Tally,
    findings: Mapping[str, Finding],
    vetoes: Sequence[Veto],
    gates: Sequence[Gate],
) -> tuple[Tier | None, tuple[Step, ...]]:
    """What no other gain can replace comes first; then the largest gains, until the tier moves."""
    if tier is Tier.PLATINUM:
        return None, ()
    chosen = {veto.criterion: findings[veto.criterion] for veto in vetoes}
    # From no rating or a poor one, the next tier is the ribbon, which has no gates.
    if tier is Tier.RIBBON:
        chosen |= _to_open_gates(method, findings, gates)

    def order(finding: Finding) -> tuple[bool, float]:
        adds_coverage = finding.status is Status.UNKNOWN and finding.stage is not Stage.DESK
        return tier is Tier.UNAVAILABLE and not adds_coverage, finding.earned - finding.weight

    rest = [each for each in findings.values() if _gain(each) and each.criterion not in chosen]
    rest.sort(key=order, reverse=True)
    while True:
        reached = name_tier(
            method,
            _once_met(total, list(chosen.values())),
            vetoed=False,
            gates_hold=_gates_open(method, findings, gates, chosen),
        )
        if (reached.rank or 0) > (tier.rank or 0):
            return reached, tuple(_step(finding, total) for finding in chosen.values())
        if not rest:
            return None, ()
        finding = rest.pop()
        chosen[finding.criterion] = finding


def _gain(finding: Finding) -> float:
    return 0.0 if finding.status is Status.NOT_APPLICABLE else finding.weight - finding.earned


def _once_met(total: Tally, chosen: Sequence[Finding]) -> Tally:
    return Tally(
        total.applicable,
        total.known + sum(each.weight - each.known for each in chosen),
        total.earned + sum(map(_gain, chosen)),
        total.tested or any(each.stage is not Stage.DESK for each in chosen),
    )


def _stage_opens(
    method: Method, findings: Mapping[str, Finding], stage: str, chosen: Mapping[str, Finding]
) -> bool:
    members = [
        each
        for each in findings.values()
        if each.stage == stage and each.status is not Status.NOT_APPLICABLE
    ]
    earned = (
        each.weight if each.criterion in chosen else verified_weight(each) for each in members
    )
    share = percent(sum(earned), sum(each.weight for each in members))
    tested = any(each.criterion in chosen or shows_a_test(each) for each in members)
    return tested and share >= method.cutoffs.stage


def _gates_open(
    method: Method,
    findings: Mapping[str, Finding],
    gates: Sequence[Gate],
    chosen: Mapping[str, Finding],
) -> bool:
    return all(
        _stage_opens(method, findings, gate.id, chosen)
        if gate.id in TEST_STAGES
        else chosen.keys() >= set(gate.criteria)
        for gate in gates
        if not gate.holds
    )


def _to_open_gates(
    method: Method, findings: Mapping[str, Finding], gates: Sequence[Gate]
) -> dict[str, Finding]:
    chosen: dict[str, Finding] = {}
    for gate in gates:
        members = [findings[criterion] for criterion in gate.criteria]
        for finding in sorted(members, key=lambda each: verified_weight(each) - each.weight):
            is_stage = gate.id in TEST_STAGES
            if is_stage and _stage_opens(method, findings, gate.id, chosen):
                break
            chosen[finding.criterion] = finding
    return chosen


def _is_unproven(finding: Finding) -> bool:
    """Better evidence could raise it, with no change to the cluster."""
    if finding.status is Status.PARTLY_MET and not finding.override:
        own_document = finding.stage is not Stage.DESK and not is_verified(finding)
        return own_document or finding.rests_on_word
    return finding.status is Status.UNKNOWN


def _step(finding: Finding, total: Tally) -> Step:
    title = finding.title
    if finding.status is Status.MET and finding.stage is Stage.DESK:
        action = msg("step.verify", "Confirm “{title}” with independent evidence.", title=title)
    elif finding.status is not Status.MET and not _is_unproven(finding):
        action = msg("step.fix", "Put “{title}” right, and supply new evidence.", title=title)
    elif finding.stage is Stage.DESK:
        action = msg("step.document", "Supply a document or report for “{title}”.", title=title)
    else:
        action = msg("step.test", "Supply a passing test for “{title}”.", title=title)
    points = percent(_gain(finding), total.applicable)
    return Step(criterion=finding.criterion, action=action, points=points)


def plan_tests(
    method: Method, total: Tally, findings: Mapping[str, Finding], gates: Sequence[Gate]
) -> tuple[PlannedTest, ...]:
    """Missing evidence: what could open a gate first, then by the points at stake."""
    gated = {criterion for gate in gates for criterion in gate.criteria}
    wanted: dict[str, list[Finding]] = defaultdict(list)
    for criterion in method.criteria:
        finding = findings[criterion.id]
        if _is_unproven(finding) or (finding.status is Status.MET and criterion.id in gated):
            wanted[criterion.procedure].append(finding)
    plan = [
        PlannedTest(
            id=procedure.id,
            title=wording(f"procedure.{procedure.id}", procedure.title),
            how=wording(f"procedure.{procedure.id}.how", procedure.how),
            command=procedure.command,
            criteria=tuple(finding.criterion for finding in open_findings),
            points=percent(sum(map(_gain, open_findings)), total.applicable),
            opens_gate=any(finding.criterion in gated for finding in open_findings),
        )
        for procedure in method.procedures
        if (open_findings := wanted.get(procedure.id))
    ]
    return tuple(sorted(plan, key=lambda test: (not test.opens_gate, -test.points, test.id)))

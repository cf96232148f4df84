"""The verdict on one bid, its reasons and its conditions."""

from collections.abc import Iterator, Sequence

from clustervet.messages import Message, msg
from pricing.costing.results import CostAnalysis
from procurement.assessment.snapshot import Decision, MustHave, MustHaveStatus, RiskLine, Verdict
from procurement.risks.results import Flag, Level, Risk, Risks, Severity
from ratings.scoring.scorecard import Scorecard, Tier, tier_label

# What one page has room for. The rest is named or counted, and set out in its own section.
_MOST_REASONS = 2
_MOST_FLAGS_SPELT_OUT = 6
_MOST_TOPICS = 3


def decide(
    rating: Scorecard, cost: CostAnalysis, risks: Risks, must_haves: Sequence[MustHave]
) -> Decision:
    conditions = tuple(_conditions(cost, risks))
    verdict = verdict_of(rating.tier, [item.status for item in must_haves], bool(conditions))
    return Decision(
        verdict=verdict,
        reasons=tuple(_reasons(verdict, rating, risks, must_haves)),
        committed_cash=cost.totals.committed_cash,
        present_value=cost.totals.present_value,
        cost_per_useful_gpu_hour=cost.totals.per_useful_gpu_hour,
        cost_per_useful_gpu_hour_range=cost.per_useful_gpu_hour_range,
        peak_unsecured_prepayment=risks.financing.peak_unsecured,
        tier=rating.tier,
        risks=(
            RiskLine("sla", risks.sla.title, risks.sla.level),
            RiskLine("capacity", risks.capacity.title, risks.capacity.level),
            RiskLine("financing", risks.financing.title, risks.financing.level),
            RiskLine("security", risks.security.title, risks.security.level),
        ),
        worst_flags=risks.flags[:3],
        conditions=conditions,
    )


def verdict_of(tier: Tier, must_haves: Sequence[MustHaveStatus], has_conditions: bool) -> Verdict:
    if tier is Tier.UNDERPERFORMING or MustHaveStatus.FAILED in must_haves:
        return Verdict.DO_NOT_PROCEED
    if tier is Tier.UNAVAILABLE or MustHaveStatus.UNKNOWN in must_haves:
        return Verdict.NOT_ENOUGH_EVIDENCE
    return Verdict.PROCEED_ON_CONDITIONS if has_conditions else Verdict.PROCEED


def _reasons(
    verdict: Verdict, rating: Scorecard, risks: Risks, must_haves: Sequence[MustHave]
) -> Iterator[Message]:
    """Whatever decided the verdict comes first."""
    failed = [item for item in must_haves if item.status is MustHaveStatus.FAILED]
    unknown = [item for item in must_haves if item.status is MustHaveStatus.UNKNOWN]
    rating_decides = rating.tier is Tier.UNDERPERFORMING or (
        rating.tier is Tier.UNAVAILABLE and not failed
    )
    if rating_decides:
        yield from _rating_reasons(rating)
    yield from _failed(failed)
    yield from _unknown(unknown)
    if verdict.proceeds:
        yield from _risk_reasons(risks)
    if not rating_decides:
        yield from _rating_reasons(rating)


def _failed(items: Sequence[MustHave]) -> Iterator[Message]:
    for item in items[:_MOST_REASONS]:
        yield msg(
            "reason.failed",
            "It fails the must-have “{title}”. {reason}",
            title=item.title,
            reason=item.reason,
        )
    if rest := [item.title for item in items[_MOST_REASONS:]]:
        yield msg("reason.failed_too", "It also fails: {titles:; }.", titles=rest)


def _unknown(items: Sequence[MustHave]) -> Iterator[Message]:
    if len(items) > _MOST_REASONS:
        titles = [item.title for item in items]
        yield msg(
            "reason.unknowns", "These must-haves are unconfirmed: {titles:; }.", titles=titles
        )
        return
    for item in items:
        yield msg(
            "reason.unknown",
            "The must-have “{title}” is unconfirmed. {reason}",
            title=item.title,
            reason=item.reason,
        )


def _risk_reasons(risks: Risks) -> Iterator[Message]:
    high = [risk.title for risk in risks.by_key.values() if risk.level is Level.HIGH]
    unknown = [risk.title for risk in risks.by_key.values() if risk.level is Level.UNKNOWN]
    if high:
        yield msg(
            "reason.high", "Every must-have is met, but risk is high in: {areas}.", areas=high
        )
    elif unknown:
        yield msg("reason.met", "Every must-have is met, and no red flag stands.")
    else:
        yield msg("reason.clear", "Every must-have is met, and no risk is high or unknown.")
    if unknown:
        yield msg("reason.risk_unknown", "Too little is known about: {areas}.", areas=unknown)


def _rating_reasons(rating: Scorecard) -> Iterator[Message]:
    if rating.vetoes:
        yield from _vetoes(rating)
    elif rating.tier.is_medal:
        yield msg(
            "reason.medal",
            "The cluster is rated {tier}, with a proven score of {proven:g} out of 100.",
            tier=tier_label(rating.tier),
            proven=rating.proven,
        )
    elif rating.tier is Tier.UNAVAILABLE:
        yield msg(
            "reason.unrated", "The cluster cannot be rated. {why: }", why=rating.held_back_by[:1]
        )
    else:
        shut = [gate.reason for gate in rating.gates if not gate.holds]
        yield msg(
            "reason.no_medal",
            "The cluster is rated {tier} and holds no medal. {why: }",
            tier=tier_label(rating.tier),
            why=(shut if rating.tier is Tier.RIBBON and shut else rating.held_back_by)[:3],
        )


def _vetoes(rating: Scorecard) -> Iterator[Message]:
    for veto in rating.vetoes[:_MOST_REASONS]:
        if veto.sources:
            yield msg(
                "reason.veto",
                "A veto rules the cluster out, on the evidence of {file}. {danger}",
                file=veto.sources[0].name,
                danger=veto.reason,
            )
        else:
            yield msg(
                "reason.veto_ruled",
                "A veto rules the cluster out. {danger} {detail}",
                danger=veto.reason,
                detail=veto.detail,
            )
    if len(rating.vetoes) > _MOST_REASONS:
        yield msg("reason.vetoes", "In all, {count} vetoes stand.", count=len(rating.vetoes))


def _conditions(cost: CostAnalysis, risks: Risks) -> Iterator[Message]:
    """A risk is high only through a red flag, so the flags' conditions cover it."""
    if cost.totals.per_useful_gpu_hour is None:
        yield msg(
            "condition.never_finishes",
            "Shrink the largest job or checkpoint it more often: as planned it would never finish.",
        )
    flags: list[Flag] = []
    for flag in risks.red_flags:
        if all(flag.ask != earlier.ask for earlier in flags):
            flags.append(flag)
    room = len(flags) if len(flags) <= _MOST_FLAGS_SPELT_OUT else _MOST_FLAGS_SPELT_OUT - 2
    for flag in flags[:room]:
        yield msg("condition.flag", "{flag}. {ask}", flag=flag.title, ask=flag.ask)
    if rest := [flag.title for flag in flags[room:]]:
        yield msg("condition.other_flags", "Clear the other red flags: {flags:; }.", flags=rest)
    for risk in risks.by_key.values():
        yield from _answers_needed(risk)


def _answers_needed(risk: Risk) -> Iterator[Message]:
    flagged = {
        term for flag in risk.flags if flag.severity is Severity.RED_FLAG for term in flag.terms
    }
    topics = [
        unknown.title
        for unknown in risk.unknowns
        if unknown.decisive and not (unknown.terms and flagged.issuperset(unknown.terms))
    ]
    if len(topics) > _MOST_TOPICS:
        yield msg(
            "condition.many_answers",
            "{risk}: get satisfactory written answers on {count} points that could each hide a "
            "red flag.",
            risk=risk.title,
            count=len(topics),
        )
    elif topics:
        yield msg(
            "condition.answers",
            "{risk}: get satisfactory written answers on “{topics:”, “}”.",
            risk=risk.title,
            topics=topics,
        )

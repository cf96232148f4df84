"""The verdict on one bid, its reasons and its conditions."""

from collections.abc import Iterator, Sequence

from clustervet.i18n.messages import Message, msg
from pricing.costing.results import CostAnalysis
from procurement.assessment.must_haves import OPEN_ANSWERS
from procurement.assessment.snapshot import Decision, MustHave, MustHaveStatus, RiskLine, Verdict
from procurement.risks.results import Flag, Level, Risk, Risks, Severity
from ratings.scoring.scorecard import Scorecard, Tier, tier_label

VETO_RULE = "security.veto"
# Beyond these, page one counts them, and their own section sets them out.
_MOST_REASONS = 2
_MOST_QUESTIONS = 2


def decide(
    rating: Scorecard, cost: CostAnalysis, risks: Risks, must_haves: Sequence[MustHave]
) -> Decision:
    conditions = (*_evidence_needed(rating, must_haves), *_conditions(cost, risks))
    verdict = verdict_of(rating.tier, [item.status for item in must_haves], bool(conditions))
    return Decision(
        verdict=verdict,
        reasons=tuple(_reasons(verdict, rating, risks, must_haves)),
        committed_cash=cost.totals.committed_cash,
        assumed_cash=cost.assumed_cash,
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
        to_meet_need=cost.totals.to_meet_need,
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
    must_haves = _beyond_the_rating(rating, must_haves)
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


def _beyond_the_rating(rating: Scorecard, must_haves: Sequence[MustHave]) -> list[MustHave]:
    """Open answers add nothing where the rating itself already bars the bid."""
    barred = rating.tier in (Tier.UNDERPERFORMING, Tier.UNAVAILABLE)
    return [item for item in must_haves if not (barred and item.key == OPEN_ANSWERS)]


def _failed(items: Sequence[MustHave]) -> Iterator[Message]:
    for item in items:
        yield msg(
            "reason.failed",
            "It fails the must-have “{title}”. {reason}",
            title=item.title,
            reason=item.reason,
        )


def _unknown(items: Sequence[MustHave]) -> Iterator[Message]:
    if len(items) > _MOST_REASONS:
        yield msg("reason.unknowns", "{count} must-haves are unconfirmed.", count=len(items))
        return
    for item in items:
        yield msg(
            "reason.unknown",
            "The must-have “{title}” is unconfirmed. {reason}",
            title=item.title,
            reason=item.reason,
        )


def _risk_reasons(risks: Risks) -> Iterator[Message]:
    grave = [
        msg("reason.risk_high", "{area} risk is high.", area=risk.title)
        if risk.level is Level.HIGH
        else msg("reason.risk_unknown", "{area} risk is unknown.", area=risk.title)
        for risk in risks.by_key.values()
        if risk.level in (Level.HIGH, Level.UNKNOWN)
    ]
    if grave:
        yield msg("reason.met", "Every must-have is met. {risks: }", risks=grave)
    else:
        yield msg("reason.clear", "Every must-have is met, and no risk is high or unknown.")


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


def _evidence_needed(rating: Scorecard, must_haves: Sequence[MustHave]) -> Iterator[Message]:
    if rating.tier is Tier.UNAVAILABLE:
        yield msg(
            "condition.tests",
            "Get current audit, performance and reliability test results for the offered "
            "cluster, or permission to run the tests.",
        )
    for item in _beyond_the_rating(rating, must_haves):
        if item.status is not MustHaveStatus.UNKNOWN or item.key == "tier":
            continue
        if item.key == "incident_history":
            yield msg(
                "condition.history",
                "Get the cluster's full incident log, with the period and the number of nodes "
                "that it covers.",
            )
        elif item.key == OPEN_ANSWERS:
            yield msg("condition.questionnaire", "Get the questionnaire answered in full.")
        else:
            yield msg(
                "condition.must_have",
                "Get written confirmation of the must-have “{title}”.",
                title=item.title,
            )


def _conditions(cost: CostAnalysis, risks: Risks) -> Iterator[Message]:
    """A risk is high only through a red flag, so the flags' conditions cover it."""
    if cost.totals.per_useful_gpu_hour is None:
        yield msg(
            "condition.never_finishes",
            "Shrink the largest job or checkpoint it more often: as planned it would never finish.",
        )
    if (need := cost.totals.need).cover_gpu_hours:
        yield msg(
            "condition.cover",
            "Find the {percent:.3g}% of the need that this bid does not supply. At {price} per "
            "GPU-hour that costs {cover}.",
            percent=100 * need.cover_gpu_hours / need.gpu_hours,
            price=need.cover_per_gpu_hour,
            cover=need.cover,
        )
    if (largest := max(job.job_gpus for job in cost.goodput.jobs)) > cost.gpus:
        yield msg(
            "condition.job_too_large",
            "Run the job of {job:,} GPUs elsewhere or shrink it: this bid has {gpus:,}.",
            job=largest,
            gpus=cost.gpus,
        )
    flags: list[Flag] = []
    for flag in risks.red_flags:
        if all(flag.ask != earlier.ask for earlier in flags):
            flags.append(flag)
    for flag in flags:
        # The reasons already give the veto.
        yield (
            flag.ask
            if flag.rule == VETO_RULE
            else msg("condition.flag", "{flag}. {ask}", flag=flag.title, ask=flag.ask)
        )
    for risk in risks.by_key.values():
        yield from _answers_needed(risk)


def _answers_needed(risk: Risk) -> Iterator[Message]:
    flagged = {
        term for flag in risk.flags if flag.severity is Severity.RED_FLAG for term in flag.terms
    }
    questions = [
        unknown
        for unknown in risk.unknowns
        if unknown.decisive and not (unknown.terms and flagged.issuperset(unknown.terms))
    ]
    if len(questions) > _MOST_QUESTIONS:
        yield msg(
            "condition.many_answers",
            "{area} risk has {count} open questions that could each hide a red flag. Get "
            "satisfactory answers in writing.",
            area=risk.title,
            count=len(questions),
        )
        return
    for unknown in questions:
        # These questions list every check, which page one has no room for.
        if unknown.rule == "security.isolation_unknown":
            yield msg(
                "condition.isolation",
                "Get a test or an independent report to show that tenants are kept apart.",
            )
        elif unknown.rule == "security.checks_unknown":
            yield msg("condition.checks", "Get evidence for the security checks still unknown.")
        else:
            yield msg(
                "condition.answer",
                "Get a satisfactory written answer from the bidder: “{question}”",
                question=unknown.question,
            )

"""The verdict on a bid, and the reasons and conditions that go with it."""

from collections.abc import Iterator

from clustervet.messages import Message, msg
from pricing.costing.results import CostAnalysis
from procurement.assessment.snapshot import Decision, MustHave, MustHaveStatus, RiskLine, Verdict
from procurement.risks.results import Level, Risks, Severity
from ratings.scoring.scorecard import Scorecard, Tier, tier_label

_WORRYING = (Level.HIGH, Level.UNKNOWN)


def verdict_on(tier: Tier, must_haves: tuple[MustHave, ...], risks: Risks) -> Verdict:
    statuses = {must_have.status for must_have in must_haves}
    if tier is Tier.UNDERPERFORMING or MustHaveStatus.FAILED in statuses:
        return Verdict.DO_NOT_PROCEED
    if tier is Tier.UNAVAILABLE or MustHaveStatus.UNKNOWN in statuses:
        return Verdict.NOT_ENOUGH_EVIDENCE
    if risks.red_flags or any(risk.level in _WORRYING for risk in risks.by_key.values()):
        return Verdict.PROCEED_ON_CONDITIONS
    return Verdict.PROCEED


def decide(
    rating: Scorecard, must_haves: tuple[MustHave, ...], cost: CostAnalysis, risks: Risks
) -> Decision:
    verdict = verdict_on(rating.tier, must_haves, risks)
    reasons = (
        *_rating_reasons(rating),
        *_must_have_reasons(must_haves),
        *(_risk_reasons(risks) if verdict.proceeds else ()),
        *_cost_reasons(cost),
    )
    conditions = (*_evidence_conditions(rating, must_haves), *_risk_conditions(risks))
    return Decision(
        verdict=verdict,
        reasons=reasons,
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
        conditions=tuple({str(condition): condition for condition in conditions}.values()),
    )


def _rating_reasons(rating: Scorecard) -> Iterator[Message]:
    for veto in rating.vetoes:
        yield msg(
            "decision.veto",
            "A veto stands. {reason} Shown by: {files}.",
            reason=veto.reason,
            files=list(dict.fromkeys(source.name for source in veto.sources)) or None,
        )
    if rating.tier is Tier.UNAVAILABLE:
        yield msg("decision.unrated", "There is too little evidence to rate the cluster.")
    elif not rating.vetoes:
        yield msg(
            "decision.rated",
            "The cluster is rated {tier}, with {proven:.1f} of 100 points proven.",
            tier=tier_label(rating.tier),
            proven=rating.proven,
        )


def _must_have_reasons(must_haves: tuple[MustHave, ...]) -> Iterator[Message]:
    for must_have in must_haves:
        if must_have.status is MustHaveStatus.FAILED:
            yield msg(
                "decision.must_have_failed",
                "It fails a must-have ({title}). {reason}",
                title=must_have.title,
                reason=must_have.reason,
            )
    if unknown := _unknown_titles(must_haves):
        yield msg(
            "decision.must_haves_unknown",
            "Must-haves that it has not shown to be met: {count} of {total}.",
            count=len(unknown),
            total=len(must_haves),
        )
    elif all(must_have.status is MustHaveStatus.MET for must_have in must_haves):
        yield msg("decision.must_haves_met", "It meets every must-have.")


def _unknown_titles(must_haves: tuple[MustHave, ...]) -> list[Message]:
    return [each.title for each in must_haves if each.status is MustHaveStatus.UNKNOWN]


def _risk_reasons(risks: Risks) -> Iterator[Message]:
    high, unknown = ([r.title for r in risks.by_key.values() if r.level is at] for at in _WORRYING)
    if high:
        yield msg("decision.high_risks", "High risk: {risks}.", risks=high)
    if unknown:
        yield msg("decision.unknown_risks", "Too little is disclosed on: {risks}.", risks=unknown)
    if not high and not unknown:
        yield msg("decision.no_risks", "No risk is high or unknown, and no red flag stands.")


def _cost_reasons(cost: CostAnalysis) -> Iterator[Message]:
    if cost.totals.per_useful_gpu_hour is None or cost.totals.overhead_percent is None:
        yield msg("decision.never_finishes", "At this failure rate a job would never finish.")
        return
    yield msg(
        "decision.cost",
        "The quoted {headline} a GPU-hour becomes {effective} a useful GPU-hour, with fees and "
        "{overhead:.1f}% more GPU time for failures, checkpoints and spares.",
        headline=cost.headline_per_gpu_hour,
        effective=cost.totals.per_useful_gpu_hour,
        overhead=cost.totals.overhead_percent,
    )


def _evidence_conditions(rating: Scorecard, must_haves: tuple[MustHave, ...]) -> Iterator[Message]:
    if rating.tier is Tier.UNAVAILABLE and rating.test_plan:
        yield msg(
            "condition.evidence",
            "Get evidence, starting with: {tests:; }.",
            tests=[test.title for test in rating.test_plan[:3]],
        )
    if unknown := _unknown_titles(must_haves):
        yield msg("condition.must_haves", "Confirm the must-haves: {titles:; }.", titles=unknown)


def _risk_conditions(risks: Risks) -> Iterator[Message]:
    yield from (flag.ask for flag in risks.red_flags)
    for risk in risks.by_key.values():
        if open_points := [unknown.title for unknown in risk.unknowns if unknown.decisive]:
            yield msg(
                "condition.disclose",
                "{risk}: get written answers on these points: {points:; }.",
                risk=risk.title,
                points=open_points,
            )
        elif risk.level in _WORRYING and all(
            flag.severity is not Severity.RED_FLAG for flag in risk.flags
        ):
            yield msg(
                "condition.risk",
                "{risk}: settle this first. {why}",
                risk=risk.title,
                why=risk.summary,
            )

"""Gives bids their points under a tender's award rule."""

from collections.abc import Iterator, Mapping

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.results import Totals
from procurement.assessment.snapshot import Snapshot
from procurement.comparison.snapshot import AwardPoints, AwardScore
from procurement.risks.results import Level
from procurement.terms.tender import AwardRule, TenderTerms
from ratings.scoring.scorecard import Tier

RISK_SHARE = {Level.LOW: 1.0, Level.MEDIUM: 0.5, Level.HIGH: 0.0}


def bid_price(totals: Totals, gpu_hours: float) -> Money:
    return Money.rate(float(totals.invoiced.amount) / gpu_hours, totals.invoiced.currency)


def scored_cost(rule: AwardRule, totals: Totals) -> float | None:
    """Over the whole need, or a bid would look cheap for supplying less of it."""
    need = totals.need
    if need.per_reference_hour is None or need.pace is None:
        return None
    if rule.rule == "price-formula":
        early = totals.prepayment_cost.amount if totals.prepayment_cost else 0
        return float(need.cash.amount + early - need.surplus_worth.amount) / (
            need.gpu_hours * need.pace
        )
    return float(need.per_reference_hour.amount)


def cost_points(rule: AwardRule, own: float, costs: Mapping[str, float]) -> float:
    return rule.weights.cost * (max(min(costs.values()), 0) / own if own > 0 else 1)


def technical_points(snapshot: Snapshot) -> tuple[AwardPoints, ...]:
    weights, rating = snapshot.inputs.tender.award.weights, snapshot.rating
    proven = None if rating.tier is Tier.UNAVAILABLE else rating.proven / 100
    shares = [
        ("rating", msg("award.rating", "Rating"), proven),
        *((line.area, line.title, RISK_SHARE.get(line.level)) for line in snapshot.decision.risks),
    ]
    return tuple(
        AwardPoints(
            key=key,
            title=title,
            weight=float(getattr(weights, key)),
            points=None if share is None else round(share * getattr(weights, key), 2),
        )
        for key, title, share in shares
    )


def earned(parts: tuple[AwardPoints, ...]) -> float:
    return round(sum(part.points or 0.0 for part in parts), 2)


def technical_percent(snapshot: Snapshot) -> float | None:
    parts = technical_points(snapshot)
    available = sum(part.weight for part in parts)
    return round(100 * earned(parts) / available, 2) if available else None


def why_not_ranked(snapshot: Snapshot) -> tuple[Message, ...]:
    if not snapshot.decision.verdict.proceeds:
        return snapshot.decision.reasons
    if snapshot.cost.totals.per_useful_gpu_hour is None:
        return (msg("award.never_finishes", "The workload would never finish on this cluster."),)
    if (speed := snapshot.cost.totals.need.speed) and speed.value is None:
        return (speed.source,)
    cutoff = snapshot.inputs.tender.award.technical_cutoff_percent
    percent = technical_percent(snapshot)
    if cutoff is not None and percent is not None and percent < cutoff:
        below = msg(
            "award.below_cutoff",
            "It earns {percent:g}% of the technical points, below the cut-off of {cutoff:g}%.",
            percent=percent,
            cutoff=cutoff,
        )
        return (below,)
    return ()


def award_score(snapshot: Snapshot, costs: Mapping[str, float]) -> AwardScore:
    """`costs` holds the ranked bids alone, so that a bid that is out sets nobody's points."""
    rule = snapshot.inputs.tender.award
    own = costs.get(snapshot.inputs.name)
    by_price = rule.rule == "price-formula"
    cost = AwardPoints(
        key="cost",
        title=msg("award.price", "Price") if by_price else msg("award.cost", "Cost"),
        weight=float(rule.weights.cost),
        points=None if own is None else round(cost_points(rule, own, costs), 2),
    )
    parts = (cost, *technical_points(snapshot))
    return AwardScore(
        parts=parts,
        technical_percent=technical_percent(snapshot),
        total=None if own is None else earned(parts),
    )


def describe_rule(rule: AwardRule) -> Iterator[Message]:
    if rule.rule == "price-formula":
        yield msg(
            "award.rule.price",
            "Price points are {points:g} × the lowest bid price ÷ the bid's own. The bid price is "
            "all that would be invoiced, with unstated charges as assumed, plus cover for any "
            "shortfall and the cost of paying early, per GPU-hour of the need.",
            points=rule.weights.cost,
        )
    else:
        yield msg(
            "award.rule.cost",
            "Cost points are {points:g} × the lowest cost of meeting the need, per useful "
            "GPU-hour, ÷ the bid's own.",
            points=rule.weights.cost,
        )
    yield msg(
        "award.rule.technical",
        "Rating points follow the proven score. A low risk earns all of its points, a medium risk "
        "half, and a high or unknown risk none.",
    )
    yield msg(
        "award.rule.ranked",
        "Only bids that may proceed are ranked, and only they can set the lowest figure.",
    )
    if rule.technical_cutoff_percent is not None:
        yield msg(
            "award.rule.cutoff",
            "A bid needs {cutoff:g}% of the technical points to be ranked.",
            cutoff=rule.technical_cutoff_percent,
        )
    if rule.locked_on:
        yield msg("award.rule.locked", "The weights were locked on {day}.", day=rule.locked_on)
    else:
        yield msg("award.rule.unlocked", "The tender does not say when the weights were locked.")
    for change in rule.changes:
        yield msg(
            "award.rule.changed",
            "Changed after locking, on {day}, by {by}. Before, cost was scored on {basis}, the "
            "technical cut-off in percent was {cutoff:g}, and the weights were cost {cost:g}, "
            "rating {rating:g}, SLA {sla:g}, capacity {capacity:g}, financing {financing:g} and "
            "security {security:g}. Reason: {reason}",
            day=change.dated,
            by=change.by,
            basis=_COST_BASIS[change.rule],
            cutoff=change.technical_cutoff_percent or 0,
            reason=change.reason or _NO_REASON,
            **vars(change.weights),
        )


def describe_need_changes(tender: TenderTerms) -> Iterator[Message]:
    for change in tender.need_changes:
        yield msg(
            "award.need.changed",
            "After bids were in, on {day}, {by} changed “{term}” from {before} to {after}. "
            "Reason: {reason}",
            day=change.dated,
            by=change.by,
            term=change.label,
            before=change.before,
            after=change.after,
            reason=change.reason or _NO_REASON,
        )


_NO_REASON = msg("award.rule.no_reason", "none was given.")
_COST_BASIS = {
    "modelled-cost": msg("award.basis.modelled", "cost per useful GPU-hour"),
    "price-formula": msg("award.basis.price", "the bid price"),
}

"""The advice that heads a comparison, and how each bid differs from the best."""

from collections.abc import Iterator, Sequence

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from clustervet.provenance import Basis
from pricing.costing.results import NeedPart
from procurement.assessment.snapshot import Verdict
from procurement.comparison.snapshot import ComparedBid

_MEASURED = msg("advice.speed_measured", "measured on the same job")
_NOT_MEASURED = msg("advice.speed_assumed", "not measured on this cluster")


def recommend(bids: Sequence[ComparedBid]) -> Iterator[Message]:
    """`bids` is in rank order, with the reasons for any that is not ranked."""
    leaders = [bid for bid in bids if bid.rank == 1]
    if not leaders:
        yield msg("advice.none", "Do not award the contract yet: no bid qualifies as it stands.")
        for bid in bids:
            yield msg("advice.out", "{name}: {why}", name=bid.provider, why=bid.differences[0])
        return
    if len(leaders) > 1:
        yield msg(
            "advice.tie",
            "These bids tie on {points:.2f} points, so the award rule cannot choose: {names}.",
            points=leaders[0].score.total,
            names=[bid.provider for bid in leaders],
        )
    else:
        yield from _award(bids)
    if speed := leaders[0].cost.totals.need.speed:
        yield speed.note
        yield from _on_other_models(bids, leaders[0])
    if len(bids) > 1:
        yield from _why_not_the_cheapest(bids, leaders)


def _on_other_models(bids: Sequence[ComparedBid], best: ComparedBid) -> Iterator[Message]:
    """Only the first such bid, so that the advice keeps to its page."""
    for bid in bids:
        need = bid.cost.totals.need
        if not (need.speed and need.speed.basis and need.pace and need.per_reference_hour):
            continue
        rival = (
            best if bid is not best else next((b for b in bids if b.rank and b is not bid), None)
        )
        yield msg(
            "advice.speed",
            "Each of {name}'s GPUs does the work of {speed:.2f} ({basis}), so its {price} an hour "
            "comes to {cost} in all for that work.",
            name=bid.provider,
            speed=need.pace,
            basis=_MEASURED if need.speed.basis is Basis.MEASURED else _NOT_MEASURED,
            price=bid.cost.headline_per_gpu_hour,
            cost=need.per_reference_hour,
        )
        if rival and _useful(rival):
            yield msg(
                "advice.speed_tie",
                "At a speed of {speed:.2f}, with the order sized to match, it would cost the same "
                "as {rival}.",
                speed=need.pace * _useful(bid) / _useful(rival),
                rival=rival.provider,
            )
        return


def _award(bids: Sequence[ComparedBid]) -> Iterator[Message]:
    best = bids[0]
    if best.decision.verdict is Verdict.PROCEED:
        yield msg("advice.award", "Award the contract to {name}.", name=best.provider)
    else:
        yield msg(
            "advice.award_on_conditions",
            "Award the contract to {name}, once the conditions in its dossier are met.",
            name=best.provider,
        )
    if len(bids) == 1:
        yield msg("advice.only_bid", "It is the only bid, so no rival has tested its price.")
    elif bids[1].rank is None:
        yield msg("advice.only_ranked", "It is the only bid that qualifies as it stands.")
    else:
        yield msg(
            "advice.margin",
            "It scores {points:.2f} out of 100, against {next_points:.2f} for {next}.",
            points=best.score.total,
            next_points=bids[1].score.total,
            next=bids[1].provider,
        )


def _why_not_the_cheapest(
    bids: Sequence[ComparedBid], leaders: Sequence[ComparedBid]
) -> Iterator[Message]:
    best = leaders[0]
    # The leaders come first, so they keep any tie.
    by_price = min(bids, key=lambda bid: bid.cost.headline_per_gpu_hour.amount)
    by_cost = min(bids, key=_useful)
    if by_price is best and by_cost is best:
        yield msg(
            "advice.also_cheapest",
            "No bid has a lower hourly price than {name}, or meets the need for less.",
            name=best.provider,
        )
        return
    if by_price not in leaders:
        yield msg(
            "advice.lowest_price",
            "Why not the cheapest? {name} has the lowest hourly price, {price} against "
            "{best_price}. {why: }",
            name=by_price.provider,
            price=by_price.cost.headline_per_gpu_hour,
            best_price=best.cost.headline_per_gpu_hour,
            why=_against(by_price, best),
        )
    if by_cost is best:
        yield msg(
            "advice.lowest_cost_too",
            "{name} meets the need for least, at {cost} per useful GPU-hour.",
            name=best.provider,
            cost=best.cost.totals.need.per_reference_hour,
        )
    elif by_cost is not by_price and by_cost not in leaders:
        yield msg(
            "advice.lowest_cost",
            "{name} meets the need for least, at {cost} per useful GPU-hour against {best_cost}. "
            "{why: }",
            name=by_cost.provider,
            cost=by_cost.cost.totals.need.per_reference_hour,
            best_cost=best.cost.totals.need.per_reference_hour,
            why=_against(by_cost, best),
        )


def _useful(bid: ComparedBid) -> float:
    cost = bid.cost.totals.need.per_reference_hour
    return float(cost.amount) if cost else float("inf")


def _against(bid: ComparedBid, best: ComparedBid) -> list[Message]:
    dearer = list(_cost_gap(bid, best)) if _useful(bid) > _useful(best) else []
    if bid.rank is None:
        return [*dearer, msg("advice.not_ranked", "It is not ranked."), bid.differences[0]]
    flags = [flag.title for flag in bid.decision.worst_flags]
    worst = (
        [msg("advice.flags", "These are its worst flags. {flags:. }.", flags=flags)]
        if flags
        else []
    )
    return [*dearer, *_points_gap(bid, best), *([] if dearer else worst)]


def differences(bid: ComparedBid, best: ComparedBid) -> Iterator[Message]:
    if bid.name != best.name:
        yield from _cost_gap(bid, best)
        if bid.rank:
            yield from _points_gap(bid, best)


def _for_work(part: NeedPart, bid: ComparedBid) -> float:
    return float(part.per_useful_gpu_hour.amount) / (bid.cost.totals.need.pace or 1)


def _cost_gap(bid: ComparedBid, best: ComparedBid) -> Iterator[Message]:
    own, theirs = (each.cost.totals.need.per_reference_hour for each in (bid, best))
    if own is None or theirs is None or own == theirs:
        return
    sign = 1 if own.amount > theirs.amount else -1
    gaps = [
        (sign * (_for_work(part, bid) - _for_work(other, best)), part.label)
        for part, other in zip(bid.cost.totals.need.parts, best.cost.totals.need.parts, strict=True)
    ]
    amount, label = max(gaps, key=lambda gap: gap[0])
    figures = {
        "own": own,
        "percent": abs(100 * (own.amount - theirs.amount) / theirs.amount) if theirs.amount else 0,
        "best": best.provider,
        "line": label,
        "amount": Money.rate(amount, own.currency),
    }
    if sign > 0:
        yield msg(
            "difference.dearer",
            "Meeting the need costs {own} per useful GPU-hour, which is {percent:.1f}% more than "
            "with {best}. The largest extra is “{line}”, at {amount}.",
            **figures,
        )
    else:
        yield msg(
            "difference.cheaper",
            "Meeting the need costs {own} per useful GPU-hour, which is {percent:.1f}% less than "
            "with {best}. The largest saving is “{line}”, at {amount}.",
            **figures,
        )


def _points_gap(bid: ComparedBid, best: ComparedBid) -> Iterator[Message]:
    lost = [
        ((theirs.points or 0) - (own.points or 0), own.title)
        for own, theirs in zip(bid.score.parts, best.score.parts, strict=True)
    ]
    parts = [
        msg("difference.part", "{part} ({points:.2f})", part=title, points=points)
        for points, title in sorted(lost, key=lambda gap: -gap[0])
        if points > 0
    ]
    if parts:
        yield msg(
            "difference.points",
            "It loses points to {best} on: {parts}.",
            best=best.provider,
            parts=parts,
        )

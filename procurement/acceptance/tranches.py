"""The tranches that a contract's terms call for, through all their amendments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

from pricing.terms import Tranche as Delivery
from procurement.assessment.inputs import BidInputs
from ratings.hardware.geometry import geometry_of


@dataclass(frozen=True)
class Size:
    since: date
    gpus: int
    nodes: int


@dataclass(frozen=True)
class PlannedTranche:
    #: Its size when due.
    due: Size
    #: Its later sizes. One of no GPUs ends it.
    resized: tuple[Size, ...]


def plan_tranches(
    baseline: BidInputs, amended: Sequence[tuple[date, BidInputs]] = ()
) -> list[PlannedTranche]:
    deliveries: list[Delivery] = []
    sizes: list[list[Size]] = []
    before = baseline
    for day, inputs in [(date.min, baseline), *amended]:
        live = [place for place, each in enumerate(deliveries) if sizes[place][-1].gpus]
        standing = [deliveries[place] for place in live]
        wanted = _deliveries(inputs, before, standing, day)
        kept = set()
        for delivery, found in zip(wanted, pair(standing, wanted), strict=True):
            if found is None:
                deliveries.append(delivery)
                sizes.append([Size(date.min, 0, 0)])
            place = len(sizes) - 1 if found is None else live[found]
            deliveries[place] = delivery
            nodes = geometry_of(inputs.bid.cluster).nodes_for(delivery.gpus)
            sizes[place].append(Size(day, delivery.gpus, nodes))
            kept.add(place)
        for place in set(live) - kept:
            sizes[place].append(Size(day, 0, 0))
        before = inputs
    planned = (_planned(each.delivery, own) for each, own in zip(deliveries, sizes, strict=True))
    return [each for each in planned if each.due.gpus]


def _deliveries(
    inputs: BidInputs, before: BidInputs, standing: list[Delivery], day: date
) -> list[Delivery]:
    """Where the terms list none, added GPUs are due on `day`, and the last to come go first."""
    bid, listed, whole = inputs.bid, inputs.commitment.tranches, inputs.commitment.gpus
    due = listed[0].delivery
    if bid.price.tranches or day <= due or not standing:
        return list(listed)
    first, *later = standing
    if due != before.commitment.tranches[0].delivery:
        first = Delivery(gpus=first.gpus, delivery=due)
    left, wanted = whole, []
    for each in (first, *later, Delivery(gpus=whole, delivery=day)):
        if gpus := min(left, each.gpus):
            wanted.append(Delivery(gpus=gpus, delivery=each.delivery))
            left -= gpus
    return wanted


def _planned(due_on: date, sizes: list[Size]) -> PlannedTranche:
    """One that an amendment adds is due no sooner than the amendment's own day."""
    due_on = max(due_on, next(size.since for size in sizes if size.gpus))
    last = due = [size for size in sizes if size.since <= due_on][-1]
    resized = []
    for size in sizes:
        if size.since > due_on and (size.gpus, size.nodes) != (last.gpus, last.nodes):
            resized.append(last := size)
    return PlannedTranche(Size(due_on, due.gpus, due.nodes), tuple(resized))


def pair(old: Sequence[Delivery], new: Sequence[Delivery]) -> list[int | None]:
    """For each of `new`, the place in `old` of the tranche that it continues, or None.

    The closest likeness goes first, so that a tranche keeps its tests when the order changes.
    """
    likenesses: tuple[Callable[[Delivery], object], ...] = (
        lambda each: (each.gpus, each.delivery),
        lambda each: each.delivery,
        lambda each: each.gpus,
        lambda each: None,
    )
    found: list[int | None] = [None] * len(new)
    free = dict(enumerate(old))
    for likeness in likenesses:
        for place, each in enumerate(new):
            alike = [number for number, other in free.items() if likeness(other) == likeness(each)]
            if found[place] is None and alike:
                found[place] = alike[0]
                del free[alike[0]]
    return found

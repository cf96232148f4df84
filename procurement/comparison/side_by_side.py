"""Costs the bids together. A dossier knows no rival, so its speed and failure rate may differ."""

from collections.abc import Mapping
from dataclasses import replace

from pricing.costing.analysis import analyse
from pricing.costing.offer_speeds import with_speeds
from pricing.costing.results import Offer
from pricing.costing.speeds import in_own_gpus
from pricing.terms import ExchangeRate
from procurement.assessment.repricing import offer_of
from procurement.assessment.snapshot import Snapshot


def offers_among(
    snapshots: Mapping[str, Snapshot], providers: Mapping[str, str]
) -> dict[str, Offer]:
    first = next(iter(snapshots.values())).inputs
    offers = [
        replace(offer_of(each.inputs, each.reliability, each.tested), name=providers[name])
        for name, each in snapshots.items()
    ]
    paced = with_speeds(first.tender.need, offers, first.assumptions)
    return {
        name: _at_its_own_size(offer, each)
        for (name, each), offer in zip(snapshots.items(), paced, strict=True)
    }


def _at_its_own_size(offer: Offer, snapshot: Snapshot) -> Offer:
    """A measured speed changes how many GPUs are needed, and not how many were offered."""
    if not _is_resized(offer, snapshot) or offer.price.tranches:
        return offer
    return replace(offer, price=replace(offer.price, gpus=snapshot.inputs.commitment.gpus))


def _is_resized(offer: Offer, snapshot: Snapshot) -> bool:
    inputs = snapshot.inputs
    return in_own_gpus(inputs.tender.need, offer.cluster, offer.speed).gpus != inputs.need.gpus


def as_compared(snapshot: Snapshot, offer: Offer, rates: tuple[ExchangeRate, ...]) -> Snapshot:
    """With its shortfall and surplus as they are at the speed that the comparison uses."""
    if not _is_resized(offer, snapshot):
        return snapshot
    inputs = snapshot.inputs
    cost = analyse(
        inputs.tender.need, offer, rates=rates, as_of=inputs.as_of, assumptions=inputs.assumptions
    )
    return replace(snapshot, cost=cost)

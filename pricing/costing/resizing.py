"""The same offer in another size or at another price."""

from dataclasses import replace
from decimal import Decimal

from pricing.costing.results import Offer
from pricing.costing.schedule import build_schedule
from pricing.terms import Need, Tranche


def at_unit_price(need: Need, offer: Offer) -> Offer:
    """A total holds for one term and size only, so it becomes the hourly price that gives it."""
    price = offer.price
    if price.total is None:
        return offer
    schedule = build_schedule(need, replace(offer, price=replace(price, spend_discounts=())))
    hourly = replace(price, total=None, per_gpu_hour=schedule.headline, spend_discounts=())
    fees = build_schedule(need, replace(offer, price=hourly)).fees[-len(schedule.gpus) :]
    first = schedule.headline * price.total / Decimal(fees.sum())
    return replace(offer, price=replace(price, total=None, per_gpu_hour=first))


def with_gpus(need: Need, offer: Offer, gpus: int) -> Offer:
    """Its earliest GPUs. Sums, such as fees, credits and a fixed prepayment, stay as they are."""
    offer, left, kept = at_unit_price(need, offer), gpus, []
    for tranche in sorted(offer.price.tranches, key=lambda each: each.delivery):
        if taken := min(left, tranche.gpus):
            kept.append(Tranche(gpus=taken, delivery=tranche.delivery))
            left -= taken
    price = replace(offer.price, gpus=gpus, fewest_gpus=None, tranches=tuple(kept))
    return replace(offer, price=price)


def with_gpu_price_times(offer: Offer, factor: float) -> Offer:
    def scaled(amount: Decimal | None) -> Decimal | None:
        return None if amount is None else amount * Decimal(str(factor))

    price = replace(
        offer.price,
        per_gpu_hour=scaled(offer.price.per_gpu_hour),
        per_node_month=scaled(offer.price.per_node_month),
        total=scaled(offer.price.total),
        burst_per_gpu_hour=scaled(offer.price.burst_per_gpu_hour),
    )
    return replace(offer, price=price)

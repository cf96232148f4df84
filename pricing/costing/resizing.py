"""The same offer in another size, at the same price for each GPU-hour."""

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

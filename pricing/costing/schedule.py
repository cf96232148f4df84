"""The months of a contract: when each starts, its GPUs and hours, and its GPU fee."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import accumulate, pairwise
from operator import mul

import numpy as np
from numpy.typing import NDArray

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from pricing.costing.results import Offer
from pricing.terms import Need, Price, Tranche
from ratings.hardware.geometry import gpus_per_node
from ratings.records import ClusterSpec


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Amounts are in the offer's currency, at full use, before premium and tax."""

    #: The first day of each month, and the day after the term.
    bounds: tuple[date, ...]
    gpus: tuple[int, ...]
    gpu_hours: float
    #: What one GPU costs for the whole of each month. Whatever is owed is worked out from this.
    gpu_month_fees: tuple[Decimal, ...]
    headline: Decimal
    #: Each month's fee for all its GPUs, for the model to scale.
    fees: NDArray[np.float64]
    warnings: tuple[Message, ...]


def tranches_of(need: Need, price: Price, ready_on: date | None) -> tuple[Tranche, ...]:
    """Earliest first. Where none is listed, all the GPUs come at once."""
    whole = Tranche(gpus=need.gpus, delivery=ready_on or need.start)
    return tuple(sorted(price.tranches or [whole], key=lambda each: each.delivery))


def build_schedule(need: Need, offer: Offer) -> Schedule:
    """The term runs from the first delivery that the buyer can use; tranches end together."""
    price = offer.price
    tranches = tranches_of(need, price, offer.ready_on)
    start = max(need.start, min(tranche.delivery for tranche in tranches))
    bounds = tuple(add_months(start, n) for n in range(need.term_months + 1))
    months = list(pairwise(bounds))
    gpu_months = [_average_gpus(tranches, first, end) for first, end in months]
    hours = [
        Decimal(str(price.hours_per_month or 24 * (end - first).days)) for first, end in months
    ]
    gpu_hours = _weighted(hours, gpu_months)
    steps = _price_steps(need, offer)
    if price.per_node_month is not None:
        level = [price.per_node_month / gpus_per_node(offer.cluster)] * len(months)
    elif price.total is not None:
        stepped = _weighted(list(map(mul, hours, steps)), gpu_months)
        level = [price.total * each / stepped for each in hours]
    else:
        level = [(price.per_gpu_hour or Decimal(0)) * each for each in hours]
    gpu_month_fees = tuple(map(mul, level, steps))
    gpus = tuple(sum(t.gpus for t in tranches if t.delivery < end) for _, end in months)
    return Schedule(
        bounds=bounds,
        gpus=gpus,
        gpu_hours=float(gpu_hours),
        gpu_month_fees=gpu_month_fees,
        headline=price.per_gpu_hour or (price.total or _weighted(level, gpu_months)) / gpu_hours,
        fees=np.array(list(map(mul, gpu_month_fees, gpu_months)), dtype=float),
        warnings=_warnings(need, offer.cluster, start, gpus[-1]),
    )


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _average_gpus(tranches: tuple[Tranche, ...], first: date, end: date) -> Decimal:
    gpu_days = sum(t.gpus * max((end - max(first, t.delivery)).days, 0) for t in tranches)
    return Decimal(gpu_days) / (end - first).days


def _weighted(amounts: Sequence[Decimal], gpu_months: Sequence[Decimal]) -> Decimal:
    return sum(map(mul, amounts, gpu_months), Decimal(0))


def _price_steps(need: Need, offer: Offer) -> list[Decimal]:
    price = offer.price
    if price.free_months >= need.term_months:
        cause = msg(
            "cost.all_months_free",
            "should be less than the term's month count of {term}, but is {free}",
            term=need.term_months,
            free=price.free_months,
        )
        raise InputError(cause, place="price.free_months")
    moves = [Decimal(1)] * need.term_months
    for step in (step for step in price.step_ups if step.from_month <= need.term_months):
        moves[step.from_month - 1] *= 1 + Decimal(str(step.percent)) / 100
    steps = list(accumulate(moves, mul))
    if max(steps) > 10**6 or min(steps) * 10**6 < 1:
        cause = msg("cost.wild_steps", "together these move the price more than a millionfold")
        raise InputError(cause, place="price.step_ups")
    return [Decimal(0)] * price.free_months + steps[price.free_months :]


def _warnings(need: Need, cluster: ClusterSpec, start: date, gpus: int) -> tuple[Message, ...]:
    warnings = []
    if start > need.start:
        warnings.append(
            msg(
                "cost.late_start",
                "The first GPUs arrive on {start}, after the need starts on {needed}. The term is"
                " costed from that delivery, without the cost of covering the wait.",
                start=start,
                needed=need.start,
            )
        )
    if gpus != need.gpus:
        warnings.append(
            msg(
                "cost.other_size",
                "The GPUs delivered within the term number {gpus:,}, against a need for {need:,}."
                " Totals cover those delivered, so compare costs per useful GPU-hour.",
                gpus=gpus,
                need=need.gpus,
            )
        )
    if cluster.nodes and cluster.nodes * gpus_per_node(cluster) < gpus:
        warnings.append(
            msg(
                "cost.small_cluster",
                "The offer is costed at a GPU count of {gpus:,}, but its cluster has {has:,}.",
                gpus=gpus,
                has=cluster.nodes * gpus_per_node(cluster),
            )
        )
    return tuple(warnings)

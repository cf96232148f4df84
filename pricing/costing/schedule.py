"""The months of a contract: when each starts, its GPUs and hours, and its GPU fee."""

import calendar
import math
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from clustervet.errors import InputError
from clustervet.messages import Message, msg
from pricing.costing.results import Offer
from pricing.terms import Need, Tranche
from ratings.hardware.geometry import gpus_per_node
from ratings.records import ClusterSpec


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Amounts are in the offer's currency, at full use, before premium and tax."""

    #: The first day of each month, and the day after the term.
    bounds: tuple[date, ...]
    gpus: tuple[int, ...]
    #: GPUs in service, averaged over each month's days.
    gpu_months: NDArray[np.float64]
    gpu_hours: float
    fees: NDArray[np.float64]
    headline: float
    warnings: tuple[Message, ...]


def build_schedule(need: Need, offer: Offer) -> Schedule:
    """The term runs from the first delivery that the buyer can use; tranches end together."""
    price = offer.price
    tranches = price.tranches or (Tranche(gpus=need.gpus, delivery=offer.ready_on or need.start),)
    start = max(need.start, min(tranche.delivery for tranche in tranches))
    bounds = tuple(add_months(start, n) for n in range(need.term_months + 1))
    months = list(pairwise(bounds))
    gpu_months = np.array([_average_gpus(tranches, first, end) for first, end in months])
    hours = np.array([price.hours_per_month or 24.0 * (end - first).days for first, end in months])
    gpu_hours = gpu_months * hours
    steps = _price_steps(need, offer)
    if price.total is not None:
        headline = float(price.total) / gpu_hours.sum()
        fees = float(price.total) * gpu_hours * steps / (gpu_hours * steps).sum()
    else:
        if price.per_node_month is not None:
            level = float(price.per_node_month) / gpus_per_node(offer.cluster) * gpu_months
        else:
            level = float(price.per_gpu_hour or 0) * gpu_hours
        headline = float(price.per_gpu_hour or level.sum() / gpu_hours.sum())
        fees = level * steps
    gpus = tuple(sum(t.gpus for t in tranches if t.delivery < end) for _, end in months)
    return Schedule(
        bounds=bounds,
        gpus=gpus,
        gpu_months=gpu_months,
        gpu_hours=float(gpu_hours.sum()),
        fees=fees,
        headline=float(headline),
        warnings=_warnings(need, offer.cluster, start, gpus[-1]),
    )


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _average_gpus(tranches: tuple[Tranche, ...], first: date, end: date) -> float:
    gpu_days = sum(t.gpus * max((end - max(first, t.delivery)).days, 0) for t in tranches)
    return gpu_days / (end - first).days


def _price_steps(need: Need, offer: Offer) -> NDArray[np.float64]:
    price = offer.price
    if price.free_months >= need.term_months:
        cause = msg(
            "cost.all_months_free",
            "should be less than the term's month count of {term}, but is {free}",
            term=need.term_months,
            free=price.free_months,
        )
        raise InputError(cause, place="price.free_months")
    logs = np.zeros(need.term_months)
    for step in price.step_ups:
        logs[step.from_month - 1 :] += math.log1p(step.percent / 100)
    if np.abs(logs).max() > math.log(1e6):
        cause = msg("cost.wild_steps", "together these move the price more than a millionfold")
        raise InputError(cause, place="price.step_ups")
    steps = np.exp(logs)
    steps[: price.free_months] = 0
    return steps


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

"""The credit that an average month's GPU faults would earn."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from math import comb
from typing import Literal

import numpy as np

from pricing.costing import credits as sla_credits
from pricing.costing.credits import Month, Unit
from pricing.costing.exclusions import GPU_FAULT, why_not_counted
from pricing.costing.formulas import Values
from pricing.costing.losses import Fleet, at_most
from pricing.costing.uptime import HOURS_PER_MONTH
from pricing.terms import Sla
from ratings.hardware.geometry import is_nvl72

#: A unit with more outages than this in a month is given the mean of all such units.
_OUTAGES_TOLD_APART = 8


def credit_share(sla: Sla, fleet: Fleet) -> Values:
    """As a share of the GPU fee. Where a term is not stated, the reading that pays least holds."""
    if not sla.credit_steps:
        return 0.0
    scopes: list[Literal["node", "rack", "cluster"]] = ["node", "cluster"]
    if is_nvl72(fleet.cluster):
        scopes.append("rack")
    readings = (
        replace(
            sla,
            scope=scope,
            credit_base=base,
            down_means=sla.down_means or "connectivity",
            detected_by=sla.detected_by or "customer",
        )
        for scope in ((sla.scope,) if sla.scope else scopes)
        for base in ((sla.credit_base,) if sla.credit_base else ("affected-nodes", "monthly-fee"))
    )
    least: Values = reduce(np.minimum, (_share(reading, fleet) for reading in readings))
    return least


def _share(sla: Sla, fleet: Fleet) -> Values:
    month = Month.typical(fleet.geometry.nodes_for(fleet.gpus))
    due = sla_credits.credits_for(sla, expected_units(sla, fleet), month)
    return sla_credits.fee_share(due or (), month)


def expected_units(sla: Sla, fleet: Fleet) -> list[Unit]:
    """The downtime that the SLA counts in an average month."""
    if why_not_counted(sla, GPU_FAULT):
        return []
    hours = fleet.repair + (0.0 if sla_credits.starts_at_report(sla) else fleet.detect)
    down = np.where(sla_credits.is_too_short(sla, hours), 0.0, fleet.node_down_share(hours))
    size, nodes = 1, fleet.geometry.nodes_for(fleet.gpus)
    if sla.scope == "rack":
        size = min(sla_credits.rack_nodes(sla, fleet.cluster), nodes)
        needed = sla_credits.rack_down_nodes(sla)
        if needed > size:
            return []
        # A rack's outage ends when one node comes back while just enough of them are down.
        just_down = comb(size, needed) * down**needed * (1 - down) ** (size - needed)
        down = np.maximum(1 - at_most(needed - 1, size, down), 0)
        hours = hours * down / np.maximum(needed * just_down, 1e-300)
    outages = down * HOURS_PER_MONTH / np.clip(hours, 1e-9, HOURS_PER_MONTH)
    fares = _on_average(down, outages) if sla_credits.is_pooled(sla) else _by_count(down, outages)
    return [Unit("", size, down_hours, share * nodes / size) for share, down_hours in fares]


def _on_average(down: Values, outages: Values) -> Iterator[tuple[Values, Values]]:
    """The share of units that have any outage in a month, and their hours down."""
    hit = np.maximum(-np.expm1(-outages), down)
    yield hit, HOURS_PER_MONTH * down / np.maximum(hit, 1e-300)


def _by_count(down: Values, outages: Values) -> Iterator[tuple[Values, Values]]:
    """The same for units with one outage, with two, and so on. The counts are Poisson."""
    each = HOURS_PER_MONTH * down / np.maximum(outages, 1e-300)
    share, others, their_outages = np.exp(-outages), -np.expm1(-outages), outages
    for count in range(1, _OUTAGES_TOLD_APART + 1):
        share = share * outages / count
        others, their_outages = others - share, their_outages - count * share
        yield share, count * each
    yield np.maximum(others, 0), each * np.maximum(their_outages, 0) / np.maximum(others, 1e-12)

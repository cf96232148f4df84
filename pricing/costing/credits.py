"""What an SLA pays for a month's downtime. Forecast, risk and statement all ask here.

Times are in hours, and any of them may be an array of draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pricing.costing.formulas import Values
from pricing.costing.uptime import HOURS_PER_MONTH, RACK_DOWN_NODES, up_percent
from pricing.terms import Sla
from ratings.hardware.geometry import geometry_of
from ratings.records import ClusterSpec


@dataclass(frozen=True)
class Unit:
    """What the SLA is measured on, a node or a rack, and for how long it counts as down."""

    name: str
    nodes: int
    down_hours: Values
    #: How many units fared like this. In a forecast it is a mean, and so not whole.
    count: Values = 1.0


@dataclass(frozen=True)
class Month:
    hours: float
    #: Of every node in service.
    node_hours: float

    @classmethod
    def typical(cls, nodes: float) -> "Month":
        return cls(HOURS_PER_MONTH, nodes * HOURS_PER_MONTH)


@dataclass(frozen=True)
class Credit:
    """`percent` of the fee for `base_node_hours`."""

    #: None where the credit goes by the average of all the nodes.
    unit: Unit | None
    uptime_percent: Values
    percent: Values
    base_node_hours: Values


def credit_percent(sla: Sla, uptime_percent: float) -> float | None:
    """The credit of the lowest step that uptime is strictly below, within the cap.

    That is what a whole fleet earns. Steps do not add up. None means that no schedule is stated.
    """
    if sla.credit_steps is None:
        return None
    missed = [step for step in sla.credit_steps if uptime_percent < step.below_percent]
    if not missed:
        return 0.0
    step = min(missed, key=lambda step: (step.below_percent, step.credit_percent))
    cap = 100.0 if sla.credit_cap_percent is None else sla.credit_cap_percent
    return float(min(step.credit_percent, cap))


def credits_for(sla: Sla, units: Sequence[Unit], month: Month) -> list[Credit] | None:
    """None where the SLA says too little to work out a credit."""
    if sla.credit_steps == ():
        return []
    if sla.credit_steps is None or sla.scope is None or sla.credit_base is None:
        return None
    thresholds = sorted(step.below_percent for step in sla.credit_steps)
    steps = without_cap(sla)
    percents = np.array([credit_percent(steps, floor) for floor in (-1, *thresholds)], dtype=float)

    def credit(unit: Unit | None, uptime: Values, base: Values) -> Credit:
        percent = percents[np.searchsorted(thresholds, uptime, side="right")]
        return Credit(unit, uptime, percent, np.minimum(base, month.node_hours))

    if not is_pooled(sla):
        each = [
            credit(u, up_percent(u.down_hours, month.hours), u.count * u.nodes * month.hours)
            for u in units
        ]
        return within_cap(sla, each, month)
    affected = sum(unit.count * unit.nodes for unit in units) * month.hours
    base = month.node_hours if sla.credit_base == "monthly-fee" else affected
    return within_cap(sla, [credit(None, pooled_percent(units, month), base)], month)


def without_cap(sla: Sla) -> Sla:
    return replace(sla, credit_cap_percent=None)


def within_cap(sla: Sla, due: list[Credit], month: Month) -> list[Credit]:
    """The cap is on the month's credits together, as a share of its whole fee."""
    if sla.credit_cap_percent is None:
        return due
    owed = sum(credit.percent * credit.base_node_hours for credit in due) / month.node_hours
    kept = np.minimum(sla.credit_cap_percent / np.maximum(owed, 1e-300), 1)
    return [replace(credit, percent=np.round(credit.percent * kept, 9)) for credit in due]


def fee_share(due: Sequence[Credit], month: Month) -> Values:
    """Some credits together, as a share of the month's whole fee."""
    node_hours = sum(credit.percent / 100 * credit.base_node_hours for credit in due)
    share: Values = np.minimum(node_hours / month.node_hours, 1)
    return share


def is_pooled(sla: Sla) -> bool:
    """A credit on the whole fee goes by the average uptime of all the nodes."""
    return sla.scope == "cluster" or sla.credit_base == "monthly-fee"


def pooled_percent(units: Sequence[Unit], month: Month) -> Values:
    return up_percent(sum(u.count * u.nodes * u.down_hours for u in units), month.node_hours)


def rack_down_nodes(sla: Sla) -> int:
    return sla.rack_down_nodes or RACK_DOWN_NODES


def rack_nodes(sla: Sla, cluster: ClusterSpec) -> int:
    return sla.rack_nodes or geometry_of(cluster).rack_nodes


def starts_at_report(sla: Sla) -> bool:
    """Where the buyer must find the faults, the time before its report is not downtime."""
    return sla.detected_by == "customer"


def is_too_short(sla: Sla, hours: Values) -> bool | NDArray[np.bool_]:
    short: bool | NDArray[np.bool_] = np.round(60 * hours, 6) < (sla.shortest_outage_minutes or 0)
    return short

"""Uptime as the contract defines it, and the credit that it earns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from clustervet.messages import Message, msg
from clustervet.money import Money
from pricing.costing.credits import credit_percent
from pricing.terms import Sla
from procurement.assessment.repricing import schedule_of
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.period import Period
from procurement.contracts.statement import Miss, Shortfall
from procurement.risks.availability import Fleet, downtimes, rack_down_hours, up_percent
from ratings.hardware.geometry import gpus_per_node
from ratings.records import Incident


@dataclass(frozen=True)
class Unit:
    """What the SLA is measured on: a node or a rack."""

    name: str
    nodes: int
    down_hours: float


def units_down(
    counted: Sequence[Incident], sla: Sla, fleet: Fleet, period: Period
) -> list[Unit] | None:
    """None where the SLA goes by racks and the records do not say which rack a node is in."""
    down = [each for start, end in period.stretches for each in downtimes(counted, start, end)]
    if sla.scope == "rack":
        if not all(stretch.rack for stretch in down):
            return None
        size = min(fleet.nodes_per_rack or fleet.nodes, fleet.nodes)
        hours = rack_down_hours(down, fleet.rack_down_nodes)
        return [Unit(rack, size, hours[rack]) for rack in sorted(hours)]
    by_node: defaultdict[str, float] = defaultdict(float)
    for stretch in down:
        by_node[stretch.node] += stretch.hours
    return [Unit(node, 1, hours) for node, hours in by_node.items()]


def pooled_percent(units: Sequence[Unit], period: Period) -> float:
    down = sum(unit.nodes * unit.down_hours for unit in units)
    return max(0.0, up_percent(down, period.node_hours))


def misses(units: Sequence[Unit], sla: Sla, period: Period) -> tuple[Miss, ...]:
    if sla.scope not in ("node", "rack") or sla.commitment_percent is None:
        return ()
    each = (Miss(name=u.name, uptime_percent=up_percent(u.down_hours, period.hours)) for u in units)
    short = [miss for miss in each if miss.uptime_percent < sla.commitment_percent]
    return tuple(sorted(short, key=lambda miss: miss.uptime_percent))


def gpu_fee(baseline: Snapshot, period: Period) -> Money:
    """The GPU price alone, before tax, for the nodes and days that were in service."""
    inputs = baseline.inputs
    schedule, fee = schedule_of(inputs), Decimal(0)
    for day, spans in period.days:
        month = bisect_right(schedule.bounds, day) - 1
        calendar_hours = 24 * (schedule.bounds[month + 1] - schedule.bounds[month]).days
        # The nodes in service change only at midnight.
        node_hours = spans[0].nodes * Decimal((spans[-1].end - spans[0].start) / timedelta(hours=1))
        gpu_hours = node_hours * gpus_per_node(inputs.bid.cluster)
        fee += schedule.gpu_month_fees[month] * gpu_hours / calendar_hours
    return Money.total(fee, inputs.bid.price.currency)


def shortfalls(
    units: Sequence[Unit], sla: Sla, period: Period, fee: Money
) -> tuple[Shortfall, ...] | None:
    """None where the contract says too little to work out a credit."""
    if sla.credit_steps == ():
        return ()
    if sla.credit_steps is None or sla.scope is None or sla.credit_base is None:
        return None
    node_fee = float(fee.amount) * period.hours / period.node_hours

    def shortfall(name: str, nodes: int, uptime: float, base: float) -> Shortfall:
        percent = credit_percent(sla, uptime) or 0.0
        return Shortfall(
            name=name,
            nodes=nodes,
            uptime_percent=uptime,
            credit_percent=percent,
            credit=Money.total(min(base, float(fee.amount)) * percent / 100, fee.currency),
        )

    if sla.scope == "cluster" or sla.credit_base == "monthly-fee":
        whole = shortfall("", period.nodes, pooled_percent(units, period), float(fee.amount))
        if sla.credit_base == "affected-nodes":
            nodes = sum(unit.nodes for unit in units)
            whole = shortfall("", nodes, whole.uptime_percent, nodes * node_fee)
        found = [whole]
    else:
        found = [
            shortfall(u.name, u.nodes, up_percent(u.down_hours, period.hours), u.nodes * node_fee)
            for u in units
        ]
    return tuple(each for each in found if each.credit_percent)


def definition(sla: Sla, fleet: Fleet) -> Iterator[Message]:
    if sla.scope == "rack":
        yield msg(
            "statement.scope.rack",
            "Uptime is measured on racks. A rack is down while {count} or more of its nodes are.",
            count=fleet.rack_down_nodes,
        )
    else:
        yield msg(
            "statement.scope.node", "A node is down from its fault until a working node is back."
        )
    if sla.down_means is None:
        yield msg(
            "statement.undefined", "The contract does not define downtime, so every fault counts."
        )
    if sla.scope in ("node", "rack") and sla.credit_base == "monthly-fee":
        yield msg(
            "statement.pooled_for_the_fee",
            "The credit is one share of the whole fee, so it goes by the average uptime of all the "
            "nodes.",
        )
    elif sla.scope == "cluster" or sla.credit_base == "monthly-fee":
        yield msg("statement.pooled", "The credit goes by the average uptime of all the nodes.")
    elif sla.scope and sla.credit_base:
        yield msg(
            "statement.each",
            "Each node or rack earns its own credit. The month's figure is their average.",
        )
    if sla.exclusions:
        yield msg(
            "statement.exclusions",
            "Exclusions are matched to recorded causes by keyword, so check each: {texts:; }.",
            texts=sla.exclusions,
        )
    yield msg(
        "statement.base",
        "Credits are worked out on the GPU fee before tax, without storage, support or other "
        "charges.",
    )

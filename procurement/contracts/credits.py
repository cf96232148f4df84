"""Uptime as the contract defines it, and the credit that it earns."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.credits import (
    Month,
    Unit,
    credits_for,
    is_pooled,
    pooled_percent,
    rack_down_nodes,
    starts_at_report,
    within_cap,
    without_cap,
)
from pricing.costing.exclusions import exclusions_of
from pricing.costing.uptime import up_percent
from pricing.terms import Sla
from procurement.contracts.fees import Fees
from procurement.contracts.period import Day, Period
from procurement.contracts.statement import Miss, Shortfall

#: The days in service of the node or rack with a name.
DaysOf = Callable[[str], Sequence[Day]]


def month_percent(units: Sequence[Unit], period: Period) -> float:
    return float(pooled_percent(units, Month(period.hours, period.node_hours)))


def misses(units: Sequence[Unit], sla: Sla, days_of: DaysOf) -> tuple[Miss, ...]:
    if sla.scope not in ("node", "rack") or sla.commitment_percent is None:
        return ()
    each = (
        Miss(name=u.name, uptime_percent=float(up_percent(u.down_hours, _hours(days_of(u.name)))))
        for u in units
    )
    short = [miss for miss in each if miss.uptime_percent < sla.commitment_percent]
    return tuple(sorted(short, key=lambda miss: miss.uptime_percent))


def shortfalls(
    units: Sequence[Unit], sla: Sla, period: Period, fees: Fees, days_of: DaysOf
) -> tuple[Shortfall, ...] | None:
    """None where the contract says too little to work out a credit.

    A node's or rack's own uptime and fee are those of its own days in service.
    """
    month = Month(period.hours, period.node_hours)
    due = credits_for(sla, units, month)
    if due is None:
        return None
    if not is_pooled(sla):
        own = ((unit, Month(_hours(days_of(unit.name)), period.node_hours)) for unit in units)
        steps = without_cap(sla)
        each = [credit for unit, days in own for credit in credits_for(steps, [unit], days) or ()]
        due = within_cap(sla, each, month)
    whole, found = fees.whole.amount, []
    for credit in (credit for credit in due if credit.percent):
        nodes, base = period.nodes, whole
        if sla.credit_base == "affected-nodes":
            affected = [credit.unit] if credit.unit else units
            nodes = min(sum(unit.nodes for unit in affected), nodes)
            own_fees = (unit.nodes * fees.for_one_node(days_of(unit.name)) for unit in affected)
            base = min(sum(own_fees, Decimal(0)), whole)
        found.append(
            Shortfall(
                name=credit.unit.name if credit.unit else "",
                nodes=nodes,
                uptime_percent=float(credit.uptime_percent),
                credit_percent=float(credit.percent),
                credit=Money.total(base * Decimal(str(credit.percent)) / 100, fees.currency),
            )
        )
    return tuple(found)


def _hours(days: Sequence[Day]) -> float:
    return sum(day.hours for day in days)


def definition(sla: Sla) -> Iterator[Message]:
    if sla.scope == "rack":
        yield msg(
            "statement.scope.rack",
            "Uptime is measured on racks. A rack is down while {count} or more of its nodes are.",
            count=rack_down_nodes(sla),
        )
        yield msg(
            "statement.short_rack",
            "Where the nodes do not fill the last rack, it counts for those that it holds. If the "
            "racks are not numbered in order, the one with most downtime that could be the last "
            "is taken for it, so that no more is claimed than is certain.",
        )
    else:
        yield msg(
            "statement.scope.node", "A node is down from its fault until a working node is back."
        )
    if starts_at_report(sla):
        yield msg(
            "statement.from_report",
            "The buyer must report faults, so downtime runs from a fault's detection where that is "
            "on record.",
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
    if sla.maintenance_hours is not None:
        yield msg(
            "statement.maintenance",
            "Planned work counts once a node has had {hours:g} h of it in the month.",
            hours=sla.maintenance_hours,
        )
    for exclusion in exclusions_of(sla):
        yield exclusion.reading
    yield msg(
        "statement.base",
        "Credits are worked out on the GPU fee before tax, without storage, support or other "
        "charges.",
    )

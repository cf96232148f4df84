"""Uptime as the contract defines it, and the credit that it earns."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.credits import (
    Month,
    Unit,
    credits_for,
    pooled_percent,
    rack_down_nodes,
    starts_at_report,
)
from pricing.costing.exclusions import exclusions_of
from pricing.costing.formulas import Values
from pricing.costing.uptime import up_percent
from pricing.terms import Sla
from procurement.assessment.repricing import schedule_of
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.period import Period
from procurement.contracts.statement import Miss, Shortfall
from ratings.hardware.geometry import gpus_per_node


def month_percent(units: Sequence[Unit], period: Period) -> float:
    return float(pooled_percent(units, Month(period.hours, period.node_hours)))


def misses(units: Sequence[Unit], sla: Sla, period: Period) -> tuple[Miss, ...]:
    if sla.scope not in ("node", "rack") or sla.commitment_percent is None:
        return ()
    each = (
        Miss(name=u.name, uptime_percent=float(up_percent(u.down_hours, period.hours)))
        for u in units
    )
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
    due = credits_for(sla, units, Month(period.hours, period.node_hours))
    if due is None:
        return None
    pooled_nodes = period.nodes
    if sla.credit_base == "affected-nodes":
        pooled_nodes = min(sum(unit.nodes for unit in units), period.nodes)

    def amount(base_node_hours: Values, percent: Values) -> Money:
        base = fee.amount * Decimal(str(base_node_hours)) / Decimal(str(period.node_hours))
        return Money.total(base * Decimal(str(percent)) / 100, fee.currency)

    return tuple(
        Shortfall(
            name=credit.unit.name if credit.unit else "",
            nodes=credit.unit.nodes if credit.unit else pooled_nodes,
            uptime_percent=float(credit.uptime_percent),
            credit_percent=float(credit.percent),
            credit=amount(credit.base_node_hours, credit.percent),
        )
        for credit in due
        if credit.percent
    )


def definition(sla: Sla) -> Iterator[Message]:
    if sla.scope == "rack":
        yield msg(
            "statement.scope.rack",
            "Uptime is measured on racks. A rack is down while {count} or more of its nodes are.",
            count=rack_down_nodes(sla),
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
    for exclusion in exclusions_of(sla):
        yield exclusion.reading
    yield msg(
        "statement.base",
        "Credits are worked out on the GPU fee before tax, without storage, support or other "
        "charges.",
    )

"""What outages cost the buyer, against what the SLA pays for them."""

from math import ceil
from typing import Literal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.credits import (
    Month,
    Unit,
    credits_for,
    fee_share,
    is_pooled,
    is_too_short,
    pooled_percent,
    rack_down_nodes,
    rack_nodes,
    starts_at_report,
)
from pricing.costing.exclusions import FABRIC_FAULT, GPU_FAULT, POWER_CUT, Fault, why_not_counted
from pricing.costing.uptime import up_percent
from pricing.terms import Sla
from procurement.risks.case import Case
from procurement.risks.results import Outage

_FAULTS = {"node": GPU_FAULT, "rack": POWER_CUT, "fabric": FABRIC_FAULT}


def typical_outages(case: Case) -> tuple[Outage, ...]:
    rules = case.rules.sla
    kinds: tuple[tuple[Literal["node", "rack", "fabric"], int, float, Message], ...] = (
        (
            "node",
            1,
            rules.node_outage_hours,
            msg("risk.outage.node", "One GPU fails ({hours:g} h)", hours=rules.node_outage_hours),
        ),
        (
            "rack",
            _rack_size(case),
            rules.rack_outage_hours,
            msg(
                "risk.outage.rack",
                "One rack loses power ({hours:g} h)",
                hours=rules.rack_outage_hours,
            ),
        ),
        (
            "fabric",
            case.nodes,
            rules.fabric_outage_hours,
            msg(
                "risk.outage.fabric",
                "The GPU network fails ({hours:g} h)",
                hours=rules.fabric_outage_hours,
            ),
        ),
    )
    outages = []
    for key, nodes, hours, label in kinds:
        credit, note = _credit(case, _FAULTS[key], nodes, hours)
        loss = case.fee(_lost_gpu_hours(case, nodes, hours))
        outages.append(
            Outage(
                key=key, label=label, nodes=nodes, hours=hours, credit=credit, loss=loss, note=note
            )
        )
    return tuple(outages)


def _lost_gpu_hours(case: Case, nodes: int, hours: float) -> float:
    """The nodes' own hours, and the time for which the main job makes no progress."""
    job, goodput = case.main_job, case.cost.goodput
    down = min(nodes * case.node_gpus, case.gpus)
    stopped = min(ceil(down / job.job_gpus) * job.job_gpus, case.gpus)
    redone = 0 if job.fault_tolerant else job.checkpoint_minutes / 2
    restart_hours = (job.restart_minutes.value + redone) / 60
    carries_on = job.fault_tolerant or nodes <= goodput.spares.nodes
    waited = min(hours, goodput.detect_minutes.value / 60) if carries_on else hours
    return down * hours + (stopped - down) * waited + stopped * restart_hours


def _credit(case: Case, fault: Fault, nodes: int, hours: float) -> tuple[Money | None, Message]:
    """What the outage earns, and the reason for it."""
    sla, month = case.bid.sla, Month.typical(case.nodes)
    if starts_at_report(sla):
        hours = max(hours - case.cost.goodput.detect_minutes.value / 60, 0)
    if refusal := _refusal(sla, fault, nodes, hours):
        return case.money(0), refusal
    units = _units(case, nodes, hours)
    due = credits_for(sla, units, month)
    # Nodes that are out of reach are down by any definition.
    if due is None or (sla.down_means is None and fault.reachable):
        return None, msg("risk.outage.unstated", "The bid says too little to work out a credit.")
    uptime = float(
        pooled_percent(units, month) if is_pooled(sla) else up_percent(hours, month.hours)
    )
    credit = case.fee(float(fee_share(due, month)) * month.node_hours * case.node_gpus)
    if not (due and due[0].percent):
        return credit, msg(
            "risk.outage.above_steps",
            "The month's uptime is still {uptime:.2f}%, which earns no credit.",
            uptime=min(uptime, 99.99),
        )
    figures = {"uptime": uptime, "percent": due[0].percent}
    if sla.credit_base == "monthly-fee":
        return credit, msg(
            "risk.outage.credit_on_all",
            "Uptime of {uptime:.2f}% earns {percent:g}% of the whole monthly fee.",
            **figures,
        )
    return credit, msg(
        "risk.outage.credit_on_nodes",
        "Uptime of {uptime:.2f}% earns {percent:g}% of the monthly fee for the nodes affected.",
        **figures,
    )


def _units(case: Case, nodes: int, hours: float) -> list[Unit]:
    """The nodes that are down fill one rack after another."""
    sla = case.bid.sla
    if sla.scope != "rack":
        return [Unit("", 1, hours, count=nodes)]
    size = _rack_size(case)
    whole, rest = divmod(nodes, size)
    needed = rack_down_nodes(sla)
    last = min(size, case.nodes - whole * size)
    racks = (size, whole * (size >= needed)), (last, int(rest >= needed))
    return [Unit("", held, hours, count=count) for held, count in racks]


def _rack_size(case: Case) -> int:
    return min(rack_nodes(case.bid.sla, case.bid.cluster), case.nodes)


def _refusal(sla: Sla, fault: Fault, nodes: int, hours: float) -> Message | None:
    if found := why_not_counted(sla, fault):
        return {
            "clause": msg(
                "risk.outage.excluded", "The SLA excludes it: “{text}”.", text=found.exclusion
            ),
            "reachable": msg(
                "risk.outage.reachable", "The nodes can still be reached, so it does not count."
            ),
            "fabric": msg(
                "risk.outage.fabric_excluded", "No GPU has failed, so it does not count."
            ),
        }[found.reason]
    if is_too_short(sla, hours):
        return msg("risk.outage.too_short", "It is shorter than the SLA counts.")
    if sla.scope == "rack" and nodes < rack_down_nodes(sla):
        return msg(
            "risk.outage.rack_rule",
            "A rack counts as down only once {needed} of its nodes are.",
            needed=rack_down_nodes(sla),
        )
    return None

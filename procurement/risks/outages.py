"""What outages cost the buyer, against what the SLA pays for them."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil
from typing import Literal

from clustervet.errors import InputError
from clustervet.messages import Message, msg
from clustervet.provenance import Basis, Source
from pricing.costing.credits import credit_percent
from pricing.terms import Sla
from procurement.risks.availability import (
    Availability,
    Fleet,
    downtimes,
    measure_availability,
    pool_availability,
)
from procurement.risks.case import Case
from procurement.risks.results import Outage, Uncompensated
from procurement.risks.rules import RiskRules
from procurement.terms.bid import BidTerms
from ratings.hardware.geometry import geometry_of, gpus_per_node, is_nvl72
from ratings.incidents import showing_downtime
from ratings.records import Incident
from ratings.scoring.admissible import admissible

_MONTH_HOURS = 730
_Kind = Literal["node", "rack", "fabric"]


@dataclass(frozen=True)
class Record:
    """The cluster's uptime over its watched windows."""

    availability: Availability
    days: float
    outage_hours: tuple[float, ...]
    sources: tuple[Source, ...]


def uptime_record(case: Case) -> Record | None:
    """Where windows overlap, the time counts once, for the larger fleet."""
    evidence = showing_downtime(admissible(case.evidence, case.as_of)[0])
    windows, incidents = evidence.windows, evidence.incidents
    edges = sorted({edge for w in windows for edge in (w.start, w.end)})
    spans: list[tuple[datetime, datetime, int]] = []
    for start, end in pairwise(edges):
        nodes = max((w.nodes for w in windows if w.start <= start and end <= w.end), default=0)
        if spans and spans[-1][1:] == (start, nodes):
            spans[-1] = (spans[-1][0], end, nodes)
        elif nodes:
            spans.append((start, end, nodes))
    periods = [_measure(case, incidents, *span) for span in spans]
    if not periods or None in periods:
        return None
    return Record(
        pool_availability([period for period in periods if period]),
        sum((end - start) / timedelta(days=1) for start, end, _ in spans),
        tuple(down.hours for start, end, _ in spans for down in downtimes(incidents, start, end)),
        tuple(source for window in windows for source in window.sources),
    )


def fleet_of(
    bid: BidTerms, rules: RiskRules, *, nodes: int, job_gpus: int, racks: bool = False
) -> Fleet:
    """Racks matter on NVL72, and with `racks` on any hardware."""
    fleet = Fleet(
        nodes=nodes,
        gpus_per_node=gpus_per_node(bid.cluster),
        job_gpus=job_gpus,
        rack_down_nodes=bid.sla.rack_down_nodes or rules.sla.rack_down_nodes,
    )
    if is_nvl72(bid.cluster):
        geometry = geometry_of(bid.cluster)
        block_gpus = min(job_gpus, geometry.block_gpus)
        return replace(fleet, nodes_per_rack=geometry.domain_nodes, block_gpus=block_gpus)
    return replace(fleet, nodes_per_rack=rules.sla.hgx_nodes_per_rack) if racks else fleet


def _measure(
    case: Case, incidents: tuple[Incident, ...], start: datetime, end: datetime, nodes: int
) -> Availability | None:
    plain = Fleet(nodes=nodes, gpus_per_node=case.node_gpus)
    fleet = fleet_of(case.bid, case.rules, nodes=nodes, job_gpus=case.main_job.job_gpus)
    # A log that contradicts the stated racks still tells how many hours were lost.
    for layout in (fleet, plain):
        try:
            return measure_availability(incidents, layout, start, end)
        except InputError:
            continue
    return None


def uncompensated(case: Case, record: Record | None) -> Uncompensated:
    goodput, sla = case.cost.goodput, case.bid.sla
    if record:
        scale = case.nodes * _MONTH_HOURS / record.availability.watched_node_hours
        outages = [(hours, scale) for hours in record.outage_hours]
    else:
        outages = [(goodput.repair_hours.value, goodput.failures_per_month)]
    total = min(sum(hours * count for hours, count in outages), case.nodes * _MONTH_HOURS)
    counted = [o for o in outages if o[0] * 60 >= (sla.shortest_outage_minutes or 0)]
    unpaid = None
    if sla.down_means == "connectivity":
        unpaid = total
    elif _credit(case, "node", 1, _MONTH_HOURS)[0] is not None:
        unpaid = max(0.0, total - _paid_node_hours(case, counted))
    figures = {"total": total, "unpaid": unpaid}
    if unpaid is None:
        note = msg(
            "risk.uncompensated.unknown",
            "Failed nodes would lose an estimated {total:,.0f} node-hours a month. The bid says "
            "too little to tell how many of them earn a credit.",
            total=total,
        )
    elif record:
        note = msg(
            "risk.uncompensated.measured",
            "On this cluster's record, failed nodes would lose {total:,.0f} node-hours a month, "
            "and credits would leave {unpaid:,.0f} of them unpaid.",
            **figures,
        )
    else:
        note = msg(
            "risk.uncompensated.assumed",
            "At the assumed failure rate, failed nodes would lose {total:,.0f} node-hours a "
            "month, and credits would leave {unpaid:,.0f} of them unpaid.",
            **figures,
        )
    return Uncompensated(
        basis=Basis.MEASURED if record else Basis.ASSUMED,
        outage_node_hours=float(total),
        uncompensated_node_hours=unpaid,
        note=note,
    )


def _paid_node_hours(case: Case, outages: list[tuple[float, float]]) -> float:
    """One outage's surplus credit makes good none of another's hours."""
    count = sum(count for _, count in outages)
    if _pooled(case.bid.sla) and count:
        total, nodes = sum(hours * count for hours, count in outages), min(count, case.nodes)
        return min(total, _credit(case, "node", nodes, total / nodes)[0] or 0)
    return sum(n * min(hours, _credit(case, "node", 1, hours)[0] or 0) for hours, n in outages)


def typical_outages(case: Case) -> tuple[Outage, ...]:
    rules = case.rules.sla
    kinds: tuple[tuple[_Kind, int, float, Message], ...] = (
        (
            "node",
            1,
            rules.node_outage_hours,
            msg("risk.outage.node", "One GPU fails ({hours:g} h)", hours=rules.node_outage_hours),
        ),
        (
            "rack",
            min(_rack_nodes(case), case.nodes),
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
        node_hours, note = _credit(case, key, nodes, hours)
        credit = None if node_hours is None else case.fee(node_hours * case.node_gpus)
        loss = case.fee(_lost_gpu_hours(case, nodes, hours))
        outages.append(
            Outage(
                key=key, label=label, nodes=nodes, hours=hours, credit=credit, loss=loss, note=note
            )
        )
    return tuple(outages)


def _rack_nodes(case: Case) -> int:
    return (
        geometry_of(case.bid.cluster).domain_nodes
        if case.is_nvl72
        else case.rules.sla.hgx_nodes_per_rack
    )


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


def _credit(case: Case, kind: _Kind, nodes: float, hours: float) -> tuple[float | None, Message]:
    """The credit in node-hours of fees, and the reason for it."""
    sla = case.bid.sla
    if refusal := _not_counted(case, kind, hours):
        return 0.0, refusal
    pooled = _pooled(sla)
    uptime = max(0, round(100 - 100 * hours / _MONTH_HOURS * (nodes / case.nodes) ** pooled, 9))
    percent = credit_percent(sla, uptime)
    # A rack without power is down by any definition.
    undefined = sla.down_means is None and kind != "rack"
    if percent is None or sla.scope is None or undefined or sla.credit_base is None:
        return None, msg("risk.outage.unstated", "The bid says too little to work out a credit.")
    if not percent:
        return 0.0, msg(
            "risk.outage.above_steps",
            "The month's uptime is still {uptime:.2f}%, which earns no credit.",
            uptime=min(uptime, 99.99),
        )
    figures = {"uptime": uptime, "percent": percent}
    if sla.credit_base == "monthly-fee":
        return percent / 100 * case.nodes * _MONTH_HOURS, msg(
            "risk.outage.credit_on_all",
            "Uptime of {uptime:.2f}% earns {percent:g}% of the whole monthly fee.",
            **figures,
        )
    return percent / 100 * nodes * _MONTH_HOURS, msg(
        "risk.outage.credit_on_nodes",
        "Uptime of {uptime:.2f}% earns {percent:g}% of the monthly fee for the nodes affected.",
        **figures,
    )


def _pooled(sla: Sla) -> bool:
    """A credit on the whole fee goes by the average uptime of all the nodes."""
    return sla.scope == "cluster" or sla.credit_base == "monthly-fee"


def _not_counted(case: Case, kind: _Kind, hours: float) -> Message | None:
    sla = case.bid.sla
    if sla.down_means == "connectivity" and kind != "rack":
        return msg("risk.outage.reachable", "The nodes can still be reached, so it does not count.")
    if sla.down_means == "gpu-fault" and kind == "fabric":
        return msg("risk.outage.fabric_excluded", "No GPU has failed, so it does not count.")
    if hours * 60 < (sla.shortest_outage_minutes or 0):
        return msg("risk.outage.too_short", "It is shorter than the SLA counts.")
    needed = sla.rack_down_nodes or case.rules.sla.rack_down_nodes
    if sla.scope == "rack" and kind == "node" and needed > 1:
        return msg(
            "risk.outage.rack_rule",
            "A rack counts as down only once {needed} of its nodes are.",
            needed=needed,
        )
    return None

"""Which recorded incidents are downtime under an SLA, from when, and why the others are not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from clustervet.i18n.messages import Message, msg
from pricing.costing.credits import (
    Unit,
    is_too_short,
    rack_down_nodes,
    rack_nodes,
    starts_at_report,
)
from pricing.costing.exclusions import Fault, NotCounted, why_not_counted
from pricing.terms import Sla
from procurement.risks.availability import (
    Downtime,
    Fleet,
    downtimes,
    nodes_by_rack,
    rack_down_hours,
)
from procurement.terms.bid import BidTerms
from ratings.hardware.geometry import geometry_of, is_nvl72
from ratings.hardware.identity import identify_incidents
from ratings.records import FaultKind, Incident

_ALWAYS = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Ruling:
    #: From the moment at which the SLA's clock starts.
    incident: Incident
    excluded_because: Message | None
    #: The reason rests on a match of words, which may be wrong.
    by_keyword: bool = False


def rule_on(incidents: Sequence[Incident], sla: Sla) -> list[Ruling]:
    """One for each incident, in their order."""
    rulings = [_ruling(incident, sla) for incident in identify_incidents(incidents)]
    if not sla.shortest_outage_minutes:
        return rulings
    # An outage is judged whole: neither the month's end nor a second report cuts it short.
    long_enough = defaultdict(list)
    for stretch in downtimes(counted(rulings), *_ALWAYS):
        if not is_too_short(sla, stretch.hours):
            long_enough[stretch.node].append(stretch)
    too_short = msg(
        "exclusion.short",
        "It was shorter than the {minutes:g} min from which the SLA counts.",
        minutes=sla.shortest_outage_minutes,
    )

    def stands(incident: Incident) -> bool:
        return any(s.start <= incident.occurred_at <= s.end for s in long_enough[incident.node])

    return [
        each if each.excluded_because or stands(each.incident) else Ruling(each.incident, too_short)
        for each in rulings
    ]


def less_maintenance(
    rulings: Sequence[Ruling], sla: Sla, start: datetime, end: datetime, *, by_words: bool = True
) -> list[Ruling]:
    """In their order, with each node's planned work counting only beyond that month's allowance.

    Without `by_words`, work is planned only where its log records it so.
    """
    found = list(rulings)
    if not sla.maintenance_hours:
        return found
    allowed = msg(
        "exclusion.allowance",
        "It is planned work, within the {hours:g} h a month that the SLA allows on each node.",
        hours=sla.maintenance_hours,
    )
    left = defaultdict[str, timedelta](lambda: timedelta(hours=sla.maintenance_hours or 0))
    #: Two reports of one piece of work use the allowance once.
    allowed_until: dict[str, datetime] = {}
    for at in sorted(range(len(found)), key=lambda at: found[at].incident.occurred_at):
        work = found[at].incident
        recorded, over = work.kind is FaultKind.PLANNED, min(work.recovered_at or end, end)
        planned = recorded or (by_words and "maintenance" in Fault.of(work).causes)
        if found[at].excluded_because or not planned or over <= max(work.occurred_at, start):
            continue
        since = max(work.occurred_at, allowed_until.get(work.node, start))
        used = min(max(over - since, timedelta()), left[work.node])
        left[work.node] -= used
        allowed_until[work.node] = until = since + used
        if until >= over:
            found[at] = Ruling(work, allowed, by_keyword=not recorded)
        else:
            found[at] = Ruling(replace(work, occurred_at=until), None)
    return found


def counted(rulings: Sequence[Ruling]) -> list[Incident]:
    return [ruling.incident for ruling in rulings if ruling.excluded_because is None]


def keyword_exclusion(incident: Incident, sla: Sla) -> Message | None:
    not_counted = why_not_counted(sla, Fault.of(incident))
    return _worded(not_counted) if not_counted else None


def is_fault(incident: Incident) -> bool:
    """A table with no column for the kind may still give maintenance as the cause."""
    planned = "maintenance" in Fault.of(incident).causes
    return incident.kind is FaultKind.NODE and not incident.injected and not planned


def units_down(down: Sequence[Downtime], sla: Sla, fleet: Fleet) -> list[Unit] | None:
    """None where the SLA goes by racks and the records do not say which rack a node is in."""
    if sla.scope == "rack":
        if not all(stretch.rack for stretch in down):
            return None
        hours = rack_down_hours(down, fleet.rack_down_nodes)
        sizes = nodes_by_rack(down, fleet)
        return [Unit(rack, sizes[rack], hours[rack]) for rack in sorted(hours)]
    by_node: defaultdict[str, float] = defaultdict(float)
    for stretch in down:
        by_node[stretch.node] += stretch.hours
    return [Unit(node, 1, hours) for node, hours in by_node.items()]


def fleet_of(bid: BidTerms, *, nodes: int, job_gpus: int) -> Fleet:
    """Racks matter on NVL72, and on any hardware whose SLA goes by them."""
    geometry, linked = geometry_of(bid.cluster), is_nvl72(bid.cluster)
    fleet = Fleet(
        nodes=nodes,
        gpus_per_node=geometry.node_gpus,
        nodes_per_rack=rack_nodes(bid.sla, bid.cluster)
        if linked or bid.sla.scope == "rack"
        else None,
        rack_down_nodes=rack_down_nodes(bid.sla),
        job_gpus=job_gpus,
        block_gpus=min(job_gpus, geometry.block_gpus) if linked else None,
    )
    # A job too large for whole blocks also takes each rack's spares, and any short rack.
    return replace(fleet, block_gpus=None) if fleet.spare_blocks < 0 else fleet


def _ruling(incident: Incident, sla: Sla) -> Ruling:
    if reason := _never_downtime(incident):
        return Ruling(incident, reason)
    if reason := keyword_exclusion(incident, sla):
        return Ruling(incident, reason, by_keyword=True)
    reported = incident.detected_at
    if starts_at_report(sla) and reported and reported > incident.occurred_at:
        incident = replace(incident, occurred_at=min(reported, incident.recovered_at or reported))
    return Ruling(incident, None)


def _never_downtime(incident: Incident) -> Message | None:
    if incident.injected:
        return msg("exclusion.injected", "It was injected as a test.")
    if incident.kind is FaultKind.APPLICATION:
        return msg("exclusion.application", "It was an application's error; the node stayed up.")
    if not incident.shows_downtime:
        return msg("exclusion.untimed", "No record shows whether, or how long, the node was out.")
    return None


def _worded(found: NotCounted) -> Message:
    if found.reason == "reachable":
        return msg(
            "exclusion.reachable",
            "The SLA counts only lost connectivity, and the cause has no word for that, such as "
            "“unreachable”, “not responding” or “power”.",
        )
    if found.reason == "fabric":
        return msg(
            "exclusion.fabric",
            "“{words}” in its cause was taken for a fault of the network between nodes, which the "
            "SLA does not count.",
            words=found.words,
        )
    if not found.words:
        return msg(
            "exclusion.planned",
            "It is recorded as planned work, which was matched to the SLA's exclusion “{text}”.",
            text=found.exclusion,
        )
    return msg(
        "exclusion.clause",
        "“{words}” in its cause was matched to the SLA's exclusion “{text}”.",
        words=found.words,
        text=found.exclusion,
    )

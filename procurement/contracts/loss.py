"""The node-hours that a month's incidents cost: nodes that were down, and a job that stood idle."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import pairwise

from clustervet.errors import InputError
from procurement.contracts.period import Period
from procurement.risks.availability import Fleet, measure_availability
from ratings.hardware.identity import identify_incidents
from ratings.records import FaultKind, Incident


@dataclass(frozen=True, kw_only=True)
class Loss:
    """Both amounts are least figures unless `settled`."""

    node_hours: dict[date, float]
    #: The part of them that fell in the node-hours that logs watched.
    watched_node_hours: float
    #: Incidents with no record of when the job resumed.
    unresumed: int
    #: Incidents with no record of how long the node was out.
    untimed: int
    #: For how long the job is taken to have stood because it could not be placed.
    unplaced_hours: float

    @property
    def settled(self) -> bool:
        return not (self.unresumed or self.untimed)


def loss_of(incidents: Sequence[Incident], fleet: Fleet, period: Period) -> Loss:
    """The job stands from a fault until it resumed or, with no record of that, could be placed.

    `incidents` may be of any month: a job can stand idle long after its node came back.
    """
    stretches = period.stretches
    real = [
        each
        for each in identify_incidents(incidents)
        if not each.injected
        and each.kind is not FaultKind.APPLICATION
        and any(_within(each, start, end) for start, end in stretches)
    ]
    spans = {span.start: (day.on, span) for day in period.days for span in day.spans}
    beginning: defaultdict[datetime, list[Incident]] = defaultdict(list)
    for each in real:
        beginning[max(each.occurred_at, period.start)].append(each)
    ends = {at for each in real for at in (each.recovered_at, each.resumed_at) if at}
    cuts = {*spans, *beginning, period.end, *(at for at in ends if period.start < at < period.end)}

    job_nodes = (fleet.job_gpus or 0) / fleet.gpus_per_node
    lost: defaultdict[date, float] = defaultdict(float)
    watched = unplaced = 0.0
    active: list[Incident] = []
    day, span = spans[period.start]
    for since, until in pairwise(sorted(cuts)):
        day, span = spans.get(since, (day, span))
        active = [
            each
            for each in (*active, *beginning.get(since, ()))
            if _is_down(each, since) or _stops_the_job(each, since)
        ]
        down = [each for each in active if _is_down(each, since)]
        hours = (until - since) / timedelta(hours=1)
        stands = any(_stops_the_job(each, since) for each in active)
        if span.nodes and not stands and any(each.resumed_at is None for each in down):
            stands = _cannot_be_placed(down, replace(fleet, nodes=span.nodes), since, until)
            unplaced += hours * stands
        nodes: float = len({each.node for each in down})
        if stands:
            # One of the nodes that are down is the job's own.
            nodes = max(nodes, job_nodes + max(nodes - 1, 0))
        lost[day] += hours * min(nodes, span.nodes)
        watched += hours * min(nodes, span.watched_nodes)
    return Loss(
        node_hours=lost,
        watched_node_hours=watched,
        unresumed=sum(each.resumed_at is None for each in real),
        untimed=sum(not each.shows_downtime for each in real),
        unplaced_hours=unplaced,
    )


def _within(incident: Incident, start: datetime, end: datetime) -> bool:
    lasts = _is_down(incident, start) or _stops_the_job(incident, start)
    return incident.occurred_at < end and (incident.occurred_at >= start or lasts)


def _is_down(incident: Incident, at: datetime) -> bool:
    return incident.shows_downtime and (incident.recovered_at is None or at < incident.recovered_at)


def _stops_the_job(incident: Incident, at: datetime) -> bool:
    return incident.resumed_at is not None and at < incident.resumed_at


def _cannot_be_placed(down: list[Incident], fleet: Fleet, since: datetime, until: datetime) -> bool:
    try:
        return measure_availability(down, fleet, since, until).schedulable_percent == 0
    except InputError:
        # Records that do not fit the fleet prove nothing about the job.
        return False

"""Three measures of availability, from the incidents of one fleet over one period."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from math import ceil

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from pricing.costing.uptime import RACK_DOWN_NODES, up_percent
from ratings.hardware.identity import identify_incidents, rack_key
from ratings.records import FaultKind, Incident

__all__ = ["Availability", "Fleet", "measure_availability"]


@dataclass(frozen=True, kw_only=True)
class Fleet:
    nodes: int
    gpus_per_node: int = 8
    #: None where racks mean nothing to the scheduler or the contract.
    nodes_per_rack: int | None = None
    #: A whole rack counts as down while this many of its nodes are.
    rack_down_nodes: int = RACK_DOWN_NODES
    job_gpus: int | None = None
    #: The job is placed in blocks of this size, each within one rack. One node unless given.
    block_gpus: int | None = None

    @property
    def rack_sizes(self) -> list[int]:
        size = self.nodes_per_rack or self.nodes
        return [min(size, self.nodes - first) for first in range(0, self.nodes, size)]

    @property
    def block_nodes(self) -> int:
        return ceil((self.block_gpus or 1) / self.gpus_per_node)

    @property
    def spare_blocks(self) -> int:
        """With every node up. Below zero if the job does not fit even then."""
        needed = ceil((self.job_gpus or 0) / (self.block_gpus or self.gpus_per_node))
        return sum(size // self.block_nodes for size in self.rack_sizes) - needed


@dataclass(frozen=True, kw_only=True)
class Downtime:
    """An unbroken stretch for which one node was down, within the period."""

    node: str
    rack: str
    start: datetime
    end: datetime

    @property
    def hours(self) -> float:
        return (self.end - self.start).total_seconds() / 3600


@dataclass(frozen=True, kw_only=True)
class Availability:
    """A measure is None where the fleet or the incidents lack what it needs; `notes` says what."""

    gpu_hours_percent: float
    rack_rule_percent: float | None
    schedulable_percent: float | None
    watched_node_hours: float
    down_node_hours: float
    notes: tuple[Message, ...] = ()


def downtimes(
    incidents: Iterable[Incident], start: datetime, end: datetime
) -> tuple[Downtime, ...]:
    """Overlaps count once, and an incident with no recovery runs to the period's end.

    An application's fault leaves the node up, and an injected one is the tester's doing. To apply
    a contract's other exclusions, leave those incidents out.
    """
    spans: defaultdict[str, list[tuple[datetime, datetime]]] = defaultdict(list)
    racks: dict[str, str] = {}
    identified = identify_incidents(incidents)
    for incident in sorted(identified, key=lambda incident: (incident.occurred_at, incident.rack)):
        if incident.rack:
            racks.setdefault(incident.node, incident.rack)
        since, until = max(incident.occurred_at, start), min(incident.recovered_at or end, end)
        if since >= until or incident.injected or incident.kind == FaultKind.APPLICATION:
            continue
        known = spans[incident.node]
        if known and since <= known[-1][1]:
            known[-1] = (known[-1][0], max(known[-1][1], until))
        else:
            known.append((since, until))
    return tuple(
        Downtime(node=node, rack=racks.get(node, ""), start=since, end=until)
        for node in sorted(spans)
        for since, until in spans[node]
    )


def measure_availability(
    incidents: Iterable[Incident], fleet: Fleet, start: datetime, end: datetime
) -> Availability:
    """`end` is the first moment outside the period."""
    if end <= start:
        raise InputError(msg("availability.period", "the period should end after it starts"))
    down = downtimes(incidents, start, end)
    sizes, block_nodes, spare_blocks = fleet.rack_sizes, fleet.block_nodes, fleet.spare_blocks
    # With no racks, or only one, the labels in the table tell nothing apart.
    placed = len(sizes) == 1 or all(stretch.rack for stretch in down)
    by_rack = len(sizes) > 1 and placed
    rack_sizes = _rack_sizes(down, fleet) if by_rack else {"": fleet.nodes}

    rack_hours = blocked_hours = 0.0
    for hours, out in _stretches(down, rack_sizes):
        rack_hours += hours * sum(
            rack_sizes[rack] if count >= fleet.rack_down_nodes else count
            for rack, count in out.items()
        )
        lost_blocks = sum(
            rack_sizes[rack] // block_nodes - (rack_sizes[rack] - count) // block_nodes
            for rack, count in out.items()
        )
        blocked_hours += hours * (lost_blocks > spare_blocks)

    period_hours = (end - start).total_seconds() / 3600
    watched = period_hours * fleet.nodes
    down_hours = sum(stretch.hours for stretch in down)
    schedulable = None
    if fleet.job_gpus and spare_blocks >= 0 and (placed or block_nodes == 1):
        schedulable = up_percent(blocked_hours, period_hours)
    notes = [] if placed else [_NO_RACKS]
    if spare_blocks < 0:
        notes.append(_JOB_TOO_LARGE)
    has_racks = fleet.nodes_per_rack is not None and placed
    return Availability(
        gpu_hours_percent=up_percent(down_hours, watched),
        rack_rule_percent=up_percent(rack_hours, watched) if has_racks else None,
        schedulable_percent=schedulable,
        watched_node_hours=watched,
        down_node_hours=float(down_hours),
        notes=tuple(notes),
    )


def pool_availability(periods: Sequence[Availability]) -> Availability:
    """Several periods as one, each weighted by its node-hours."""
    watched = sum(period.watched_node_hours for period in periods)

    def mean(percents: list[float | None]) -> float | None:
        weighted = [
            percent * period.watched_node_hours / watched
            for percent, period in zip(percents, periods, strict=True)
            if percent is not None
        ]
        return round(sum(weighted), 9) if len(weighted) == len(periods) else None

    down = sum(period.down_node_hours for period in periods)
    return Availability(
        gpu_hours_percent=up_percent(down, watched),
        rack_rule_percent=mean([period.rack_rule_percent for period in periods]),
        schedulable_percent=mean([period.schedulable_percent for period in periods]),
        watched_node_hours=watched,
        down_node_hours=down,
        notes=tuple({note.code: note for period in periods for note in period.notes}.values()),
    )


def rack_down_hours(down: Sequence[Downtime], needed: int) -> dict[str, float]:
    """For each rack that had `needed` nodes down together, the hours for which it had."""
    hours: defaultdict[str, float] = defaultdict(float)
    for length, out in _stretches(down, {stretch.rack: len(down) for stretch in down}):
        for rack in (rack for rack, count in out.items() if count >= needed and length):
            hours[rack] += length
    return dict(hours)


def nodes_by_rack(down: Sequence[Downtime], fleet: Fleet) -> dict[str, int]:
    """How many of the fleet's nodes each named rack holds. Only the last can be short."""
    sizes, seen = fleet.rack_sizes, defaultdict(set)
    for stretch in down:
        seen[stretch.rack].add(stretch.node)
    names = sorted(seen, key=_rack_order)
    found = dict.fromkeys(names, sizes[0])
    could_be = [name for name in _maybe_last(names, len(sizes)) if len(seen[name]) <= sizes[-1]]
    if could_be:
        hours = rack_down_hours(down, fleet.rack_down_nodes)
        found[max(reversed(could_be), key=lambda name: hours.get(name, 0))] = sizes[-1]
    return found


def _maybe_last(names: list[str], racks: int) -> list[str]:
    if len(names) >= racks:
        return names[-1:]
    numbered = [re.fullmatch(r"(\D*)(\d{1,9})", rack_key(name)) for name in names]
    numbers = [int(each[2]) for each in numbered if each]
    in_one_row = len(numbers) == len(names) and len({each[1] for each in numbered if each}) == 1
    last = racks - (0 in numbers)
    if in_one_row and max(numbers) <= last:
        return [name for name, number in zip(names, numbers, strict=True) if number == last]
    return names


def _rack_sizes(down: Sequence[Downtime], fleet: Fleet) -> dict[str, int]:
    found = nodes_by_rack(down, fleet)
    if len(found) > len(fleet.rack_sizes):
        raise InputError(
            msg(
                "availability.too_many_racks",
                "the incidents name {named} racks, but the fleet has only {racks}",
                named=len(found),
                racks=len(fleet.rack_sizes),
            )
        )
    return found


def _rack_order(name: str) -> tuple[int, str]:
    key = rack_key(name)
    return len(key), key


def _stretches(
    down: Sequence[Downtime], rack_sizes: dict[str, int]
) -> Iterable[tuple[float, Counter[str]]]:
    """Each span of hours in which nothing changed, with the nodes down in each rack."""
    changes = sorted(
        (moment, step, "" if "" in rack_sizes else stretch.rack)
        for stretch in down
        for moment, step in ((stretch.start, 1), (stretch.end, -1))
    )
    out: Counter[str] = Counter()
    for (moment, step, rack), (following, _, _) in pairwise(changes):
        out[rack] += step
        if out[rack] > rack_sizes[rack]:
            raise InputError(
                msg(
                    "availability.too_many_nodes",
                    "{down} nodes are down together at {moment}, where there is room for {nodes}",
                    down=out[rack],
                    moment=moment,
                    nodes=rack_sizes[rack],
                )
            )
        if not out[rack]:
            del out[rack]
        yield (following - moment).total_seconds() / 3600, out


_NO_RACKS = msg(
    "availability.no_racks",
    "Some incidents name no rack, so the measures that depend on racks are unknown.",
)
_JOB_TOO_LARGE = msg(
    "availability.job_too_large",
    "The job would not fit the watched fleet even with every node up.",
)

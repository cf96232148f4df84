"""How long a node is known to have been down, where its incident records no recovery."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from clustervet.provenance import Source
from ratings.hardware.identity import may_be_one, name_parts
from ratings.records import ClusterEvidence, Event, EventKind, FaultKind, Incident, Window
from ratings.reliability.events import OUT, RESPONSE
from ratings.reliability.watched import unbroken_from

NEVER = datetime.max.replace(tzinfo=UTC)
_LASTING = {EventKind.GPU_LOST, *OUT}
_SIGNS_OF_LIFE = {EventKind.ALIVE, EventKind.RETURNED}
_ABOUT_NO_FAULT = {EventKind.CLEARED, EventKind.WATCHED}


@dataclass(frozen=True, kw_only=True)
class Outage:
    incident: Incident
    #: The fault's own time, where no record shows that the node was down at all.
    down_until: datetime
    #: From `down_until` to this, the records do not say whether the node was up.
    open_until: datetime | None = None
    #: The node's first sign of life afterwards. It is the end, unless the outage is open.
    sign: Event | None = None
    #: Records besides the incident's own that the outage's length rests on.
    watches: tuple[Window, ...] = ()
    #: When each of its records begins. A further log may add an earlier one.
    moments: tuple[datetime, ...] = ()


def outages_of(logs: ClusterEvidence, events: Sequence[Event]) -> list[Outage]:
    """One for each incident. `events` are those that were joined, with the signs of life."""
    records = _Records(logs, events)
    return [records.outage(incident) for incident in logs.incidents]


class _Records:
    def __init__(self, logs: ClusterEvidence, events: Sequence[Event]) -> None:
        self._windows = logs.windows
        self._formats = {file.sha256: file.formats for file in logs.files}
        self._own = _events_of(logs.incidents, events)
        watches = (each for each in events if each.kind is EventKind.WATCHED)
        self._dated = {source.sha256 for each in watches for source in each.sources}
        signs = [
            Event(
                kind=EventKind.RETURNED,
                at=each.recovered_at,
                node=each.node,
                sources=each.sources[-1:],
            )
            for each in logs.incidents
            if each.recovered_at and each.kind is not FaultKind.APPLICATION
        ]
        signs += (each for each in events if each.kind in (*_SIGNS_OF_LIFE, EventKind.CLEARED))
        self._signs: defaultdict[tuple[str, ...], list[tuple[str, Event]]] = defaultdict(list)
        for sign in sorted(signs, key=lambda each: (each.at, _files(each.sources))):
            for name in filter(None, (sign.node, *sign.among)):
                self._signs[name_parts(name)[:1]].append((name, sign))

    def outage(self, incident: Incident) -> Outage:
        own = self._own.get(id(incident), [])
        began = incident.occurred_at
        moments = tuple(sorted({began, *(event.at for event in own)}))
        if incident.kind is FaultKind.APPLICATION:
            return Outage(incident=incident, down_until=began, moments=moments)
        if incident.recovered_at:
            return Outage(incident=incident, down_until=incident.recovered_at, moments=moments)
        seen_out = [event.until for event in own if event.kind in OUT and event.until]
        if any(event.kind is EventKind.UNSEEN for event in own) and seen_out:
            return self._lost_sight_of(incident, max(seen_out), moments)
        if incident.shows_downtime or seen_out:
            return self._still_down(incident, seen_out, moments)
        return self._unended(incident, own, moments)

    def _lost_sight_of(
        self, incident: Incident, until: datetime, moments: tuple[datetime, ...]
    ) -> Outage:
        """It is down for as long as monitoring showed it so, and open until it is seen again."""
        # The next file may show it well at the very moment at which the last one ends.
        just_before = until - timedelta(microseconds=1)
        sign = self._first_sign(incident.node, just_before, (*_SIGNS_OF_LIFE, EventKind.CLEARED))
        seen_at = sign.at if sign else NEVER
        return Outage(
            incident=incident,
            down_until=until,
            open_until=seen_at if seen_at > until else None,
            sign=sign,
            moments=moments,
        )

    def _still_down(
        self, incident: Incident, seen_out: list[datetime], moments: tuple[datetime, ...]
    ) -> Outage:
        """Its source records recoveries, so it is down for as long as such a source watched."""
        files = _files(incident.sources)
        recording = [each for each in self._covering(incident.node) if each.shows_downtime]
        own = [each for each in recording if _cites(each.sources, files)]
        if incident.shows_downtime and not own and not (seen_out and self._dated & {*files}):
            return Outage(incident=incident, down_until=NEVER, moments=moments)
        known = max(incident.occurred_at, *seen_out, *(each.end for each in own))
        # Another kind of log would not print this outage's end, so its silence says nothing.
        kinds = self._formats_of(own)
        watches = unbroken_from(known, (e for e in recording if self._formats_of([e]) & kinds))
        until = watches[-1].end if watches else known
        # Signs of life do not end it: a drained node boots, and a faulty one takes jobs.
        returned = self._first_sign(incident.node, known, [EventKind.RETURNED])
        if returned and returned.at <= until:
            return Outage(
                incident=incident,
                down_until=returned.at,
                sign=returned,
                watches=tuple(each for each in watches if each.start < returned.at),
                moments=moments,
            )
        sign = self._first_sign(incident.node, until)
        return Outage(
            incident=incident,
            down_until=until,
            open_until=sign.at if sign else NEVER,
            sign=sign,
            watches=tuple(watches),
            moments=moments,
        )

    def _unended(
        self, incident: Incident, own: list[Event], moments: tuple[datetime, ...]
    ) -> Outage:
        """Most faults pass by themselves, so a late sign of life ends only one that lasts."""
        ends = (e.at if e.kind is EventKind.JOB_FAILED else e.until or e.at for e in own)
        last = max(ends, default=incident.occurred_at)
        lasts = not own or any(event.kind in _LASTING for event in own)
        sign = self._first_sign(incident.node, last)
        if sign:
            closes = sign.at - last <= RESPONSE
            watches: list[Window] = []
            if lasts and not closes:
                # Across a gap in the logs, an earlier sign may be missing.
                closes = _cites(sign.sources, _files(incident.sources))
                if not closes:
                    chain = unbroken_from(last, self._covering(incident.node))
                    watches = [each for each in chain if each.start < sign.at]
                    closes = bool(watches) and watches[-1].end >= sign.at
            if closes:
                return Outage(
                    incident=incident,
                    down_until=sign.at,
                    sign=sign,
                    watches=tuple(watches),
                    moments=moments,
                )
        return Outage(
            incident=incident,
            down_until=incident.occurred_at,
            open_until=(sign.at if sign else NEVER) if lasts else last + RESPONSE,
            sign=sign if lasts else None,
            moments=moments,
        )

    def _first_sign(
        self, node: str, after: datetime, kinds: Container[EventKind] = _SIGNS_OF_LIFE
    ) -> Event | None:
        signs = self._signs.get(name_parts(node)[:1], [])
        later = signs[bisect_right(signs, after, key=lambda pair: pair[1].at) :]
        fitting = (sign for name, sign in later if may_be_one(name, node))
        return next((sign for sign in fitting if sign.kind in kinds), None)

    def _covering(self, node: str) -> list[Window]:
        return [
            window
            for window in self._windows
            if not window.names or any(may_be_one(name, node) for name in window.names)
        ]

    def _formats_of(self, windows: Iterable[Window]) -> set[str]:
        files = (source.sha256 for window in windows for source in window.sources)
        return {name for file in files for name in self._formats.get(file) or ("",)}


def _events_of(incidents: Sequence[Incident], events: Iterable[Event]) -> dict[int, list[Event]]:
    """By each incident's `id`. One line may hold many nodes' faults, or one node's for a month."""
    citing: defaultdict[tuple[Source, tuple[str, ...]], list[Incident]] = defaultdict(list)
    for incident in sorted(incidents, key=lambda each: each.occurred_at):
        for source in incident.sources:
            for name in {name_parts(incident.node)[:1], ()}:
                citing[source, name].append(incident)
    found = defaultdict(list)
    for event in events:
        if not event.sources or event.kind in (*_SIGNS_OF_LIFE, *_ABOUT_NO_FAULT):
            continue
        source = event.sources[0]
        of_a_job = event.kind is EventKind.JOB_FAILED
        near = citing.get((source, () if of_a_job else name_parts(event.node)[:1]), [])
        if event.node and not of_a_job:
            by_job = event.kind is EventKind.APPLICATION
            near = [
                each
                for each in near
                if each.occurred_at <= event.at
                and may_be_one(each.node, event.node)
                and (by_job or each.kind is not FaultKind.APPLICATION)
            ][-1:]
        for incident in near:
            found[id(incident)].append(event)
    return found


def _files(sources: Iterable[Source]) -> list[str]:
    return sorted({source.sha256 for source in sources})


def _cites(sources: Iterable[Source], files: list[str]) -> bool:
    return any(source.sha256 in files for source in sources)

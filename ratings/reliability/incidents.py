"""Incidents as of a day, with each fault counted once however many logs report it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from ratings.hardware.identity import Host, NodeNames, hosts_of, rack_key
from ratings.records import ClusterEvidence, Event, FaultKind, Incident
from ratings.reliability.events import join_events, names_in

T = TypeVar("T")

# Wide enough for two logs' clocks, or a burst of lines; too short for a repair in between.
_SAME_FAULT = timedelta(minutes=5)
_STAGES = ("detected_at", "classified_at", "isolated_at", "recovered_at", "resumed_at")
_TIMES = attrgetter("occurred_at", *_STAGES)
_NEVER = datetime.min.replace(tzinfo=UTC)
_ORDER = attrgetter("occurred_at", "node", "cause", "rack")


def end_of(day: date) -> datetime:
    """The first moment that a calculation as of `day` cannot know about."""
    return datetime.combine(day + timedelta(days=1), time(), UTC)


def known_on(incidents: Iterable[Incident], as_of: date) -> tuple[Incident, ...]:
    """Without the faults, and the stages of a response, that came after `as_of`.

    In order of time.
    """
    end = end_of(as_of)
    ordered = sorted(incidents, key=_ORDER)
    if max(filter(None, chain.from_iterable(map(_TIMES, ordered))), default=_NEVER) < end:
        return tuple(ordered)
    known = []
    for incident in ordered:
        if incident.occurred_at >= end:
            break
        later: dict[str, Any] = {
            stage: None for stage in _STAGES if (at := getattr(incident, stage)) and at >= end
        }
        known.append(replace(incident, **later) if later else incident)
    return tuple(known)


def join_incidents(
    reported: Iterable[Incident], events: Sequence[Event] = (), watched_to: datetime | None = None
) -> tuple[Incident, ...]:
    """The faults that tables report and that logs saw, each once, in order of time.

    Where two reports of a fault disagree, the less flattering one holds.
    """
    reported = tuple(reported)
    names = NodeNames(chain((each.node for each in reported), names_in(events)))
    records = (*reported, *join_events(events, watched_to, names))
    by_node: defaultdict[Host, tuple[list[Incident], list[Incident]]]
    by_node = defaultdict(lambda: ([], []))
    for at, host in enumerate(hosts_of(records, names)):
        by_node[host][at >= len(reported)].append(records[at])
    joined = (each for on_node in by_node.values() for each in _on_one_node(*on_node, names))
    return tuple(sorted(joined, key=_ORDER))


def _on_one_node(
    reported: list[Incident], logged: list[Incident], names: NodeNames
) -> list[Incident]:
    """What the logs show during an outage that a table or trace reports is part of that outage."""
    if len(reported) + len(logged) == 1:
        return reported + logged
    reports, others = _without_repeats(reported, names), []
    for seen in logged:
        same = next(
            (at for at in reversed(range(len(reports))) if _during(reports[at], seen)), None
        )
        if same is None:
            others.append(seen)
            continue
        report = reports[same]
        # A provider has other monitors than its scheduler, whose silence cannot refute a report.
        refuted = seen.detected_by == "nobody" and report.detected_at is not None
        merged = _merged(report, replace(seen, detected_by=None) if refuted else seen, names)
        reports[same] = replace(merged, occurred_at=min(report.occurred_at, seen.occurred_at))
    return (
        _without_repeats(reports + others, names)
        if logged or len(reports) < len(reported)
        else reports
    )


def _without_repeats(on_node: Iterable[Incident], names: NodeNames) -> list[Incident]:
    joined: list[Incident] = []
    latest: dict[tuple[str, FaultKind], list[int]] = {}
    for incident in sorted(on_node, key=_ORDER):
        # Faults with no node name are told apart by their time and cause alone.
        unnamed = "" if incident.node else f"{incident.occurred_at.timestamp()} {incident.cause}"
        earlier = latest.setdefault((unnamed, incident.kind), [])
        while earlier and incident.occurred_at - joined[earlier[0]].occurred_at > _SAME_FAULT:
            del earlier[0]
        for at in earlier:
            if _same_fault(joined[at], incident):
                joined[at] = _merged(joined[at], incident, names)
                break
        else:
            earlier.append(len(joined))
            joined.append(incident)
    return joined


def showing_downtime(evidence: ClusterEvidence) -> ClusterEvidence:
    """Only the incidents and windows from which an availability can be measured."""
    return replace(
        evidence,
        incidents=tuple(incident for incident in evidence.incidents if incident.shows_downtime),
        windows=tuple(window for window in evidence.windows if window.shows_downtime),
    )


def _during(report: Incident, seen: Incident) -> bool:
    if FaultKind.APPLICATION in (report.kind, seen.kind):
        return False
    # Only a kernel log's faults have a detection time; a mere drain is what the table calls it.
    fault_shown = seen.kind is FaultKind.NODE and bool(seen.detected_at or not seen.shows_downtime)
    if fault_shown and report.kind is not FaultKind.NODE:
        return False
    end = report.recovered_at or report.isolated_at or report.detected_at or report.occurred_at
    grace = timedelta() if report.recovered_at else _SAME_FAULT
    return report.occurred_at - _SAME_FAULT <= seen.occurred_at < end + grace


def _same_fault(first: Incident, second: Incident) -> bool:
    other_rack = first.rack and second.rack and rack_key(first.rack) != rack_key(second.rack)
    back = first.recovered_at
    failed_again = back is not None and first.occurred_at < back <= second.occurred_at
    return not other_rack and not failed_again


def _merged(first: Incident, second: Incident, names: NodeNames) -> Incident:
    def later(stage: str) -> datetime | None:
        return max(filter(None, (getattr(first, stage), getattr(second, stage))), default=None)

    return replace(
        first,
        node=min(first.node, second.node, key=names.is_ambiguous),
        rack=first.rack or second.rack,
        cause=first.cause or second.cause,
        # A system log cannot know that the fault it saw was injected.
        injected=first.injected or second.injected,
        detected_at=later("detected_at"),
        classified_at=later("classified_at"),
        isolated_at=later("isolated_at"),
        recovered_at=later("recovered_at"),
        resumed_at=later("resumed_at"),
        detected_by=_first_of(
            ("nobody", "customer", "provider"), first.detected_by, second.detected_by
        ),
        action_correct=_first_of((False, True), first.action_correct, second.action_correct),
        shows_downtime=first.shows_downtime or second.shows_downtime,
        sources=tuple(dict.fromkeys(first.sources + second.sources)),
    )


def _first_of(order: tuple[T, ...], *reported: T | None) -> T | None:
    return next((value for value in order if value in reported), None)

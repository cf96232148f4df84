"""Joins what kernel, scheduler and job logs saw of each fault into one incident."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from ratings.hardware.identity import CLOCKS_DIFFER, Host, NodeNames, Span, name_parts
from ratings.hardware.xid import only_passes
from ratings.records import Event, EventKind, FaultKind, Incident

#: Lines no further apart than this are one burst.
BURST = timedelta(minutes=10)
#: How long after a fault's last sign a response, or a lost GPU's next line, still belongs to it.
RESPONSE = timedelta(hours=24)
# Slurm closes one row and opens the next when a node that is out changes state.
_ADJACENT = timedelta(seconds=60)
_SILENCE_COUNTS = _PROMPTLY = timedelta(hours=1)
_ON_A_GPU = re.compile(r"(?i)xid|gpu|ecc|dcgm|nvidia")

_RANK = {kind: rank for rank, kind in enumerate(EventKind)}
_SIGNS = {EventKind.FAULT, EventKind.GPU_LOST, EventKind.GPU_OUT}
_AUTOMATIC = {EventKind.FENCED, EventKind.DOWN}
_UNPLANNED = {*_AUTOMATIC, EventKind.DRAINED}
REMOVALS = {*_UNPLANNED, EventKind.CORDONED, EventKind.PLANNED}
#: Each shows a node out of service until its `until`.
OUT = {*REMOVALS, EventKind.GPU_OUT}
_ENDINGS = {EventKind.RETURNED, EventKind.CLEARED, EventKind.UNSEEN}


@dataclass
class _Episode:
    kind: FaultKind
    start: datetime
    #: The latest moment at which a record shows it going on.
    last: datetime
    events: list[Event] = field(default_factory=list)
    kinds: set[EventKind] = field(default_factory=set)
    back: datetime | None = None
    #: The scheduler has taken the node out, and has not put it back.
    removed: bool = False
    gpu_out_until: datetime | None = None

    def add(self, event: Event) -> None:
        self.events.append(event)
        self.kinds.add(event.kind)
        self.start = min(self.start, event.at)
        if event.kind is not EventKind.JOB_FAILED and event.kind not in _ENDINGS:
            self.last = max(self.last, event.until or event.at)
            self.back = None
            self.removed |= event.kind in REMOVALS
        if event.kind is EventKind.GPU_OUT:
            self.gpu_out_until = max(self.gpu_out_until or event.at, event.until or event.at)

    def end(self, event: Event) -> None:
        """A node is back once it has both its GPUs and its place in the scheduler."""
        self.add(event)
        if event.kind is EventKind.UNSEEN:
            return
        self.removed &= event.kind is not EventKind.RETURNED
        if self.removed:
            return
        if self.gpu_out_until and event.at < self.gpu_out_until:
            self.last = self.gpu_out_until
        else:
            self.back = event.at

    @property
    def out(self) -> bool:
        return bool(self.kinds & OUT)

    def takes(self, event: Event, within: timedelta) -> bool:
        if EventKind.UNSEEN in self.kinds:
            return False
        if self.back is not None:
            return event.kind in REMOVALS and event.at - self.back <= _ADJACENT
        lasting = self.out or EventKind.GPU_LOST in self.kinds
        since = event.at - self.last
        if not lasting and _PROMPTLY < since <= within and not _ON_A_GPU.search(event.cause):
            # The node worked on after such an Xid, so this has some other cause.
            return {only_passes(e.cause) for e in self.events if e.kind in _SIGNS} != {True}
        return since <= (RESPONSE if lasting else within)

    def first(self, kinds: set[EventKind]) -> Event | None:
        return min((e for e in self.events if e.kind in kinds), key=_order, default=None)


def join_events(
    events: Sequence[Event], watched_to: datetime | None = None, names: NodeNames | None = None
) -> tuple[Incident, ...]:
    """In order of time, whatever the order of the events and however often they are repeated.

    A node with no return counts as still down only if a log shows it out until `watched_to`.
    `names` is for when more are in view than the events' own.
    """
    names = names or NodeNames(names_in(events))
    jobs, watches, on_nodes = [], [], []
    for event in sorted(events, key=_order):
        if event.kind is EventKind.WATCHED:
            watches.append(event)
        elif event.kind is EventKind.JOB_FAILED:
            jobs.append(event)
        elif event.kind is not EventKind.ALIVE:
            on_nodes.append(event)
    episodes = {node: _episodes(seen) for node, seen in _by_node(on_nodes, names).items()}
    incidents = [_incident(e, watches, None, names) for e in _place_jobs(jobs, episodes, names)]
    for on_node in episodes.values():
        # A later outage shows that the node came back, though not when.
        final = max((each.start for each in on_node if each.out), default=None)
        for each in on_node:
            horizon = (watched_to or each.last) if each.start == final else None
            incidents.append(_incident(each, watches, horizon, names))
    return tuple(sorted(incidents, key=lambda each: (each.occurred_at, each.node, each.kind)))


def names_in(events: Iterable[Event]) -> Iterator[str]:
    joined = (event for event in events if event.kind is not EventKind.ALIVE)
    return (name for event in joined for name in (event.node, *event.among))


def _by_node(events: Sequence[Event], names: NodeNames) -> dict[Host, list[Event]]:
    """Under a name that fits several nodes, a removal and its return stay with one of them."""
    runs: list[list[Event]] = []
    unreturned: dict[tuple[str, ...], list[Event]] = {}
    for event in events:
        parts = name_parts(event.node)
        run = unreturned.pop(parts, None)
        if run is None:
            runs.append(run := [])
        run.append(event)
        out = run[0].kind in OUT and event.kind not in _ENDINGS
        if out and names.is_ambiguous(event.node):
            unreturned[parts] = run
    spans = [
        (run[0].node, Span(run[0].at.timestamp(), (run[-1].until or run[-1].at).timestamp()))
        for run in runs
    ]
    by_node: defaultdict[Host, list[Event]] = defaultdict(list)
    for host, run in zip(names.place(spans), runs, strict=True):
        by_node[host] += run
    return {host: sorted(seen, key=_order) for host, seen in by_node.items()}


def _order(event: Event) -> tuple[datetime, int, str, str, list[tuple[str, str, int]]]:
    places = [(source.name, source.sha256, source.line or 0) for source in event.sources[:1]]
    return event.at, _RANK[event.kind], event.cause, event.node, places


def _episodes(events: Sequence[Event]) -> list[_Episode]:
    episodes = []
    latest: dict[FaultKind, _Episode] = {}
    unanswered: list[Event] = []
    for event in events:
        if event.kind in _ENDINGS:
            for each in latest.values():
                if _ended_by(each, event):
                    each.end(event)
            if event.kind is EventKind.RETURNED:
                unanswered = []
            continue
        episode = _continued(latest, event)
        if episode is None and event.kind is EventKind.UNRESPONSIVE:
            unanswered.append(event)
            continue
        if episode is None:
            episode = latest[_kind(event)] = _Episode(_kind(event), event.at, event.at)
            episodes.append(episode)
        if event.kind is EventKind.DOWN:
            for earlier in unanswered:
                if event.at - earlier.at <= BURST:
                    episode.add(earlier)
            unanswered = []
        episode.add(event)
    return episodes


def _ended_by(episode: _Episode, event: Event) -> bool:
    if EventKind.UNSEEN in episode.kinds:
        return False
    if episode.back is not None:
        return event.kind is EventKind.RETURNED and event.at - episode.back <= _ADJACENT
    if event.kind is EventKind.UNSEEN:
        # Another record may go on showing it out.
        return episode.out and episode.last == event.at
    if event.kind is EventKind.CLEARED:
        return episode.gpu_out_until == event.at
    return episode.out and event.at - episode.last <= RESPONSE


def _kind(event: Event) -> FaultKind:
    if event.kind is EventKind.APPLICATION:
        return FaultKind.APPLICATION
    planned = event.kind in (EventKind.PLANNED, EventKind.CORDONED)
    return FaultKind.PLANNED if planned else FaultKind.NODE


def _continued(latest: dict[FaultKind, _Episode], event: Event) -> _Episode | None:
    fault, planned = latest.get(FaultKind.NODE), latest.get(FaultKind.PLANNED)
    if event.kind is EventKind.APPLICATION:
        # A dying GPU takes its jobs with it, and their errors are part of that fault.
        near = (fault, latest.get(FaultKind.APPLICATION))
        return next((e for e in near if e and not e.back and event.at - e.last <= BURST), None)
    within = RESPONSE if event.kind in REMOVALS else BURST
    # Planned work on a node that is already out for a fault is its repair.
    if fault and (fault.out or event.kind is not EventKind.PLANNED) and fault.takes(event, within):
        return fault
    # A node that was emptied for planned work is expected to go silent.
    silent = event.kind in (EventKind.DOWN, EventKind.GPU_OUT)
    expected = _kind(event) is FaultKind.PLANNED or silent
    return planned if planned and expected and planned.takes(event, within) else None


def _place_jobs(
    jobs: Sequence[Event], episodes: dict[Host, list[_Episode]], names: NodeNames
) -> list[_Episode]:
    """Gives each failed job to the fault that ended it, and returns the faults no node log has."""
    suspects = {
        node: [each for each in on_node if each.kind is not FaultKind.APPLICATION]
        for node, on_node in episodes.items()
    }
    unexplained: list[_Episode] = []
    placed: dict[str, _Episode] = {}
    # A record that names the failed node goes first, so that its job's other records follow it.
    for job in sorted(jobs, key=lambda job: not job.node):
        named = (job.node,) if job.node else job.among
        nodes = [host for name in named for host in names.hosts(name)]
        nodes.append((f"job {job.job}",))
        near = [each for node in nodes if (each := _cause_of(job, suspects.get(node, [])))]
        same = placed.get(job.job)
        if same and any(abs(e.at - job.at) <= _ADJACENT for e in same.events if e.job == job.job):
            near = [same]
        episode = min(near, key=lambda each: abs(each.start - job.at), default=None)
        if episode is None:
            episode = _Episode(FaultKind.NODE, job.at, job.at)
            unexplained.append(episode)
            for node in nodes:
                known = suspects.setdefault(node, [])
                known.insert(bisect_right(known, job.at, key=lambda each: each.start), episode)
        episode.add(job)
        placed[job.job] = episode
    return unexplained


def _cause_of(job: Event, episodes: Sequence[_Episode]) -> _Episode | None:
    before = bisect_right(episodes, job.at + CLOCKS_DIFFER, key=lambda each: each.start)
    for episode in reversed(episodes[max(0, before - 3) : before]):
        patience = RESPONSE if EventKind.GPU_LOST in episode.kinds else BURST
        if job.at <= (episode.back or episode.last + patience):
            return episode
    return None


def _incident(
    episode: _Episode, watches: Sequence[Event], horizon: datetime | None, names: NodeNames
) -> Incident:
    events = sorted(episode.events, key=_order)
    fault = episode.kind is FaultKind.NODE
    onset = episode.first(_SIGNS)
    removal = episode.first(REMOVALS)
    noticed = episode.first({*REMOVALS, EventKind.UNRESPONSIVE})

    def stage(event: Event | None) -> datetime | None:
        # Where the response is the first that any log shows, how long it took is not known.
        timed = event and onset and onset.at - event.at <= _ADJACENT
        return event.at if fault and event and timed else None

    node = min(
        (event.node for event in events if event.node),
        key=lambda name: (names.is_ambiguous(name), len(name), name),
        default="",
    )
    detected_by: Literal["provider", "nobody"] | None = None
    if fault and noticed and noticed.kind in (*_AUTOMATIC, EventKind.UNRESPONSIVE):
        detected_by = "provider"
    elif onset and episode.kinds <= {*_SIGNS, *_ENDINGS, EventKind.APPLICATION}:
        detected_by = "nobody" if any(_saw(w, node, episode.start) for w in watches) else None
    named = onset or episode.first(_UNPLANNED if fault else REMOVALS) or events[0]
    followed = horizon is not None and episode.last >= horizon
    sources = (source for event in events for source in event.sources)
    return Incident(
        node=node,
        rack=next((event.rack for event in events if event.rack), ""),
        occurred_at=episode.start,
        cause=named.cause,
        kind=episode.kind,
        detected_at=stage(noticed),
        isolated_at=stage(removal),
        recovered_at=episode.back,
        resumed_at=_resumed(events),
        detected_by=detected_by,
        shows_downtime=episode.back is not None or followed,
        sources=tuple(dict.fromkeys(sources)),
    )


def _resumed(events: Sequence[Event]) -> datetime | None:
    """When the last of the interrupted jobs ran again, if all of them did."""
    jobs = {event.job for event in events if event.job}
    resumed = {event.job: event.until for event in events if event.job and event.until}
    return max(resumed.values()) if jobs and resumed.keys() == jobs else None


def _saw(watch: Event, node: str, moment: datetime) -> bool:
    """A scheduler that names its nodes in another way may have acted on this one unrecognised."""
    if watch.until is None or not watch.at <= moment <= watch.until - _SILENCE_COUNTS:
        return False
    return not watch.among or _pattern(node) in map(_pattern, watch.among)


def _pattern(node: str) -> str:
    return re.sub(r"\d+", "0", "".join(name_parts(node)[:1]))

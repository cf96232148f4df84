"""Prometheus's record of a fleet: when each node was watched, short of a GPU, or taken out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader
from clustervet.provenance import Source
from ratings.hardware.identity import may_be_one, name_parts
from ratings.readers.logs import plain
from ratings.readers.prometheus_nodes import Node, Nodes, wants_values
from ratings.readers.prometheus_series import Answers
from ratings.readers.prometheus_states import History, Seen, Stretch, stretches_of
from ratings.readers.shared import known
from ratings.records import Event, Measurement, Observed, Window
from ratings.reliability.events import join_events

STEP_NOTE, NO_SCHEDULER_NOTE = "prometheus.step", "prometheus.no_scheduler"
#: A sample tells of the five minutes before it, so a longer step leaves most of the time unseen.
_LONGEST_WATCHING_STEP_S = 900
_OPENING = re.compile(
    r'\A\{"clustervet":\{|"resultType"\s*+:\s*+"(?:matrix|vector)"|"errorType"\s*+:\s*+"'
    r'|\{\s*+"metric"\s*+:\s*+\{[^\[]{0,4000}"values?"\s*+:\s*+\['
)
_CLOSING = re.compile(r'(?:\]\s*\}\s*[}\]]|"success"\s*\})\s*\Z')
_NOTHING = msg(
    "prometheus.nothing",
    "it holds no series of dcgm-exporter, AMD's exporter, kube-state-metrics or a Slurm exporter "
    'under its own name; ask for {{__name__=~"DCGM_FI_DEV_(GPU_TEMP|XID_ERROR).*"}}',
)
_OLD_XID = msg(
    "prometheus.old_xid",
    "An Xid that shows in a node's first sample may be of any age, and gives no incident.",
)
_COARSE = msg(
    "prometheus.coarse",
    "A step of over 15 minutes leaves most of the time unseen, so no period counts as watched.",
)
_NO_GPUS = msg(
    "prometheus.no_gpus",
    "No series lists every GPU, as DCGM_FI_DEV_GPU_TEMP does, so this shows some faults and not "
    "that the other nodes worked.",
)
_NO_SCHEDULER = msg(
    "prometheus.no_scheduler",
    "For much of the time no scheduler's series names these nodes, so a drain would not show.",
)


def _fills(document: Document) -> bool:
    opening = next(document.pieces(), "")[:6000]
    bare = re.match(r"[\[\s]*\{", opening) and _OPENING.search(opening)
    return bool(bare and _CLOSING.search(document.closing_text[-200:]))


def _pieces(document: Document) -> Iterator[str]:
    if document.large or _fills(document):
        return document.pieces()
    return iter([document.outputs_with(_OPENING)])


def _read(document: Document) -> Reading:
    answers, fleet = Answers(document, _pieces(document), wants_values), Nodes()
    first, last = float("inf"), 0.0
    for series in answers:
        fleet.add(series)
        if series.runs:
            first, last = min(first, series.runs[0].start), max(last, series.runs[-1].end)
    stated, named = answers.stated, document.hints.watched_names
    nodes = _rented(fleet.by_name(map(plain, (*stated.get("nodes", ()), *named))), named)
    if not any(node.tracks or node.has_gpus for node in nodes.values()) or not answers.step:
        raise document.refusal(_NOTHING)
    # A collection also holds the sample before its day, to tell a new Xid from an old one.
    start, end = stated.get("from", first), max(stated.get("until", last), last)
    tracks = {kind for node in nodes.values() for kind, _ in node.tracks}
    by = next((kind for kind in ("listed", "gpu") if kind in tracks), "gauge")
    stretches = {name: stretches_of(node, start, end, by) for name, node in nodes.items()}
    sizes = {} if by == "gauge" else _sizes(nodes, stretches, stated)
    histories = {name: History(stretches[name], sizes.get(name), start) for name in nodes}

    events, xid_events = [], 0
    for name, history in histories.items():
        xids = list(history.xids())
        faults = [(code, seen) for code, seen in xids if seen]
        xid_events += len(xids)
        found = (*history.outages(), *(seen for _, seen in faults), *history.survived(faults))
        events += [_event(document, name, nodes[name].rack, seen) for seen in found]
    listing = {name: max(each.listed for each in stretches[name]) for name in nodes}
    with_gpus = [name for name, node in nodes.items() if node.has_gpus]
    gaps = sum(1 for name in with_gpus for _ in histories[name].gaps())
    watching = bool(with_gpus) and answers.step <= _LONGEST_WATCHING_STEP_S
    summary: dict[str, Any] = {"nodes": len(nodes), "step_s": round(answers.step)}
    if with_gpus:
        summary |= known(gpus=sum(listing.values()), xid_events=xid_events, gaps=gaps)
    counts = (("prometheus.xid_events", xid_events), ("prometheus.gaps", gaps))
    warnings = [
        _step_note(answers.step),
        *[_COARSE] * (answers.step > _LONGEST_WATCHING_STEP_S),
        *[_NO_GPUS] * (not sizes),
        *[_OLD_XID] * any(history.had_an_xid() for history in histories.values()),
        *[_NO_SCHEDULER] * (watching and _lacks_a_scheduler(stretches)),
        *_on_sizes([name for name in nodes if listing[name] and not sizes.get(name, 1)]),
    ]
    models = sorted({node.model for node in nodes.values()} - {""})
    return Reading(
        format=READER.format,
        summary=summary,
        records=(
            Observed(tested_on=_moment(end - 1).date(), gpu_models=tuple(models)),
            *(Measurement(metric=m, value=n, line=1) for m, n in counts if with_gpus),
            *(_windows(document, histories) if watching else ()),
            *events,
            *join_events(events, _moment(end)),
        ),
        warnings=tuple(warnings),
    )


def _rented(nodes: dict[str, Node], named: tuple[str, ...]) -> dict[str, Node]:
    """A scheduler also knows login and storage nodes, whose outages are not the fleet's."""
    if named:
        alike = defaultdict(list)
        for name in named:
            alike[name_parts(name)[:1]].append(name)
        return {
            name: node
            for name, node in nodes.items()
            if any(may_be_one(name, other) for other in alike[name_parts(name)[:1]])
        }
    return {name: node for name, node in nodes.items() if node.has_gpus} or nodes


def _sizes(
    nodes: dict[str, Node], stretches: dict[str, list[Stretch]], stated: dict[str, Any]
) -> dict[str, int | None]:
    """How many GPUs each node should list, since one may be missing from first to last.

    A node with half of its peers' GPUs, or fewer, may be smaller or broken, so that is unknown
    unless a collection names it as one of the contract's.
    """
    most = {name: max(each.listed for each in stretches[name]) for name in nodes}
    peers: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for name, node in nodes.items():
        if most[name]:
            peers[node.model][most[name]] += 1
    main = max(peers, key=lambda model: sum(n * k for n, k in peers[model].items()), default=None)
    rented, own = stated.get("gpus_per_node"), stated.get("nodes", ())
    sizes: dict[str, int | None] = {}
    for name, node in nodes.items():
        seen = peers[node.model]
        usual = max(seen, key=lambda size: (seen[size], size), default=0)
        is_rented = partial(any, (may_be_one(name, other) for other in own))
        if rented and 2 * usual > rented and node.model == main:
            sizes[name] = rented if 2 * most[name] > rented or is_rented() else None
        elif rented and 2 * usual > rented and is_rented():
            sizes[name] = rented
        else:
            sizes[name] = max(usual, most[name]) if 2 * most[name] > usual else None
    return sizes


def _lacks_a_scheduler(stretches: dict[str, list[Stretch]]) -> bool:
    """For over a tenth of the time in which GPUs were listed."""
    listing = [each for own in stretches.values() for each in own if each.listed]
    blind = (each for each in listing if not any(map(each.shows, ("ready", "cordoned", "slurm"))))
    return 10 * sum(e.end - e.start for e in blind) > sum(e.end - e.start for e in listing)


def _on_sizes(doubtful: list[str]) -> list[Message]:
    note = msg(
        "prometheus.small_nodes",
        "These nodes never list more than half as many GPUs as the others, and count as neither "
        "up nor down: {names}.",
        names=doubtful[:20],
    )
    return [note] if doubtful else []


def _step_note(step: float) -> Message:
    return msg(
        "prometheus.step",
        "Monitoring was sampled every {seconds:,.0f} s. Each start and end is up to that much "
        "late, each length is that much uncertain, and a shorter fault can be missed.",
        seconds=round(step),
    )


def _windows(document: Document, histories: dict[str, History]) -> list[Window]:
    """Nodes that were watched for the same stretch share one."""
    sharing = defaultdict(list)
    for name, history in histories.items():
        for stretch in history.watched():
            sharing[stretch].append(name)
    return [
        Window(
            start=_moment(start),
            end=_moment(end),
            nodes=len(names),
            names=tuple(names),
            chosen_by=document.hints.window_chosen_by or "provider",
            sources=(Source(document.name, line=1),),
        )
        for (start, end), names in sorted(sharing.items())
    ]


def _event(document: Document, node: str, rack: str, seen: Seen) -> Event:
    return Event(
        kind=seen.kind,
        at=_moment(seen.at),
        until=None if seen.until is None else _moment(seen.until),
        node=node,
        rack=rack,
        cause=seen.cause,
        sources=tuple(Source(document.name, line=line) for line in dict.fromkeys(seen.lines)),
    )


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds), UTC)


METRICS = {
    "prometheus.xid_events": Metric(msg("metric.prometheus_xids", "Xids seen by monitoring")),
    "prometheus.gaps": Metric(
        msg("metric.prometheus_gaps", "Stretches in which a node reported no GPU")
    ),
}

READER = Reader(
    format="prometheus",
    produced_by="An answer from `/api/v1/query_range`, or the kit's [`collect`](monitoring.md)",
    gives="When each node was watched, lacked a GPU, showed a new Xid or was out of the scheduler",
    metrics=METRICS,
    find=lambda document: document.find(_OPENING),
    read=_read,
    fills=_fills,
)

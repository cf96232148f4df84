"""Kubernetes events about nodes, from `kubectl get events` as a table or as JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader
from ratings.hardware.identity import count_nodes
from ratings.hardware.xid import blames_application, is_harmless, names_xid
from ratings.readers.logs import Log, iso_time, plain
from ratings.readers.shared import known, whole
from ratings.records import EventKind, Measurement

_HEADER = re.compile(r"LAST ?SEEN {2}.{0,400}?\bREASON {2}.{0,400}?\bMESSAGE")
_ITEM = re.compile(r'"(?:[iI]nvolvedObject|regarding)" ?: ?\{')
_AGE = re.compile(r"(?:(\d{1,2})y)?(?:(\d{1,4})d)?(?:(\d{1,4})h)?(?:(\d{1,4})m)?(?:(\d{1,4})s)?")
_UNIT_SECONDS = (365 * 86_400, 86_400, 3600, 60, 1)
_KINDS = {
    "NodeNotReady": EventKind.DOWN,
    "NodeNotSchedulable": EventKind.CORDONED,
    "NodeReady": EventKind.RETURNED,
    "NodeSchedulable": EventKind.RETURNED,
}
# What node-problem-detector and the GPU health agents report.
_PROBLEM = re.compile(
    r"(?i)xid|KernelOops|KernelDeadlock|FilesystemIsReadOnly|HasIssues|NotHealthy|Unhealthy"
    r"|(?:GPU|NVLink|ECC).*(?:error|fail|missing|lost)"
)
_ALL_CLEAR = re.compile(r"(?:^|Has|Is)No[A-Z]|Is(?:Healthy|OK|Ready)|Resolved|Recovered")
_PROBLEM_TOLD = re.compile(r"(?i)off the bus|double[ -]bit|uncorrectable|GPU.{0,20}missing")
#: Kubernetes forgets an event after this long.
_KEPT = timedelta(hours=1)
_NO_CAPTURE = msg(
    "k8s.no_capture",
    "The table gives only ages. Supply the time at which it was listed (captured_at), or the "
    "output of kubectl get events -A -o json, to get incidents.",
)
_REPEATS = msg(
    "k8s.repeats",
    "Kubernetes keeps only the first and last time of a repeated event, so some faults are not "
    "among the incidents.",
)


@dataclass(frozen=True, kw_only=True)
class _Item:
    line: int
    #: Empty for an event about anything but a node.
    node: str
    reason: str
    message: str
    count: int | None = None
    times: tuple[datetime, ...] = ()
    age: str | None = None


def _find(document: Document) -> int | None:
    return min(filter(None, map(document.find, (_HEADER, _ITEM))), default=None)


def _read(document: Document) -> Reading:
    log = Log(document)
    listed = list(_from_json(document, log)) if document.find(_ITEM) else []
    items = [*listed, *_from_tables(document)]
    on_nodes = [item for item in items if item.node]
    _add_events(on_nodes, log)
    not_ready = [item for item in on_nodes if item.reason == "NodeNotReady"]
    cordoned = [item for item in on_nodes if item.reason == "NodeNotSchedulable"]
    counted = listed and len(listed) == len(items)
    summary = known(
        events=len(items),
        node_events=len(on_nodes),
        not_ready_nodes=sorted({item.node for item in not_ready}),
        cordoned_nodes=sorted({item.node for item in cordoned}),
        not_ready_occurrences=sum(item.count or 1 for item in not_ready) if counted else None,
    )
    if not log.complete:
        # What a damaged list does not show may be in the part that is missing.
        summary = {key: value for key, value in summary.items() if value or key == "events"}
    measurements = [
        Measurement(
            metric=metric,
            value=count_nodes(item.node for item in seen),
            line=seen[0].line if seen else _find(document),
        )
        for metric, seen in (("k8s.not_ready_nodes", not_ready), ("k8s.cordoned_nodes", cordoned))
        if seen or log.complete
    ]
    aside = Log(document)
    shown = (at for item in items for at in _times(item, aside)[-1:])
    period = log.within((*shown, *(_captured(aside) if items else ())), _KEPT)
    return log.reading(READER.format, summary, measurements, shows_downtime=True, period=period)


def _captured(log: Log) -> list[datetime | None]:
    return [log.after(log.hints.captured_at, 0, _NO_CAPTURE)]


def _add_events(items: list[_Item], log: Log) -> None:
    timed = []
    for item in items:
        kind, cause = _KINDS.get(item.reason), item.reason
        if kind is None and _reports_a_fault(item):
            cause = f"{item.reason}: {item.message}"
            kind = EventKind.APPLICATION if blames_application(cause) else EventKind.FENCED
        if kind is None:
            continue
        if kind is EventKind.DOWN and (item.count or 1) > max(len(item.times), 1):
            log.lacks(_REPEATS)
        timed += [(at, item, kind, cause) for at in _times(item, log) if at]

    watched = log.hints.watched
    latest = watched[1] if watched else max((at for at, *_ in timed), default=None)
    cordoned: set[str] = set()
    for at, item, kind, cause in sorted(timed, key=lambda each: (each[0], each[1].line)):
        if item.reason == "NodeNotSchedulable":
            cordoned.add(item.node)
        elif item.reason == "NodeSchedulable":
            cordoned.discard(item.node)
        elif item.reason == "NodeReady" and item.node in cordoned:
            # A node that is ready but still cordoned takes no work.
            continue
        if kind is EventKind.FENCED:
            # An agent's report shows the fault, and takes nothing out of service.
            kind = EventKind.FAULT
        out = kind in (EventKind.DOWN, EventKind.CORDONED)
        log.add(kind, at, item.line, until=latest if out else None, node=item.node, cause=cause)


def _reports_a_fault(item: _Item) -> bool:
    if _ALL_CLEAR.search(item.reason) or is_harmless(item.message) or "THROTTLE" in item.message:
        return False
    told = names_xid(item.message) or _PROBLEM_TOLD.search(item.message)
    return bool(told or _PROBLEM.search(item.reason))


def _times(item: _Item, log: Log) -> list[datetime | None]:
    if item.age is None:
        return [log.in_utc(at) for at in item.times or (None,)]
    ages = []
    for text in re.split(r" \(x\d+ over ", item.age.rstrip(")")):
        age = _AGE.fullmatch(text)
        if not age or not text:
            return [log.in_utc(iso_time(text))]
        ages.append(sum(int(n or 0) * s for n, s in zip(age.groups(), _UNIT_SECONDS, strict=True)))
    return [log.after(log.hints.captured_at, -seconds, _NO_CAPTURE) for seconds in ages]


def _from_tables(document: Document) -> Iterator[_Item]:
    if not document.find(_HEADER):
        return
    columns: dict[str, slice] = {}
    for line in document.lines():
        if line.command:
            columns = {}
        elif _HEADER.search(line.text):
            headings = list(re.finditer(r"\S+(?: \S+)?", line.text))
            ends = [*(heading.start() for heading in headings[1:]), None]
            columns = {
                heading[0].replace(" ", ""): slice(heading.start(), end)
                for heading, end in zip(headings, ends, strict=True)
            }
        elif columns:
            row = {name: line.text[span].strip() for name, span in columns.items()}
            if not _is_row(row):
                # With --watch, later rows are not aligned with the heading.
                row = dict(zip(columns, re.split(r" {2,}", line.text.strip()), strict=False))
            if not _is_row(row):
                continue
            kind, _, name = row.get("OBJECT", "").partition("/")
            if "KIND" in row:
                kind, name = row["KIND"], re.sub(r"\.[0-9a-f]{16}$", "", row.get("NAME", ""))
            repeats = re.search(r"\(x(\d{1,9}) over", row.get("LASTSEEN", ""))
            yield _Item(
                line=line.number,
                node=plain(name) if kind.lower() == "node" else "",
                reason=plain(row.get("REASON")),
                message=plain(row.get("MESSAGE")),
                count=int(repeats[1]) if repeats else whole(row.get("COUNT")),
                age=row.get("LASTSEEN", ""),
            )


def _is_row(row: dict[str, str]) -> bool:
    """Some agents put their own word under TYPE."""
    about = re.fullmatch(r"node/\S+", row.get("OBJECT", ""))
    return row.get("TYPE") in ("Normal", "Warning") or bool(about and row.get("TYPE", "").isalnum())


def _lowered(value: Any) -> dict[str, Any]:
    return {key.lower(): each for key, each in value.items()} if isinstance(value, dict) else {}


def _from_json(document: Document, log: Log) -> Iterator[_Item]:
    needles = ('"involvedObject"', '"InvolvedObject"', '"regarding"')
    lines = [line.number for line in document.lines_with(*needles)]
    items = []
    cut = list(document.cut_json_values(depth=2))
    for first, value in (*document.json_values, *cut):
        listed = value if isinstance(value, list) else _lowered(value).get("items", [value])
        for item in map(_lowered, listed if isinstance(listed, list) else ()):
            if about := _lowered(item.get("involvedobject") or item.get("regarding")):
                items.append((first, item, about))
    if len(items) < len(lines) or not items or any("items" in _lowered(v) for _, v in cut):
        log.damaged(lines[min(len(items), len(lines) - 1)] if lines else 1)
    # A list that is cut off may name the object of one more event than it gives.
    in_step = len(lines) - len(items) in ((0, 1) if cut else (0,))
    for at, (first, item, about) in enumerate(items):
        series = _lowered(item.get("series"))
        keys = ("firsttimestamp", "lasttimestamp", "eventtime")
        printed = [item.get(key) or item.get(f"deprecated{key}") for key in keys]
        times = {t for each in (*printed, series.get("lastobservedtime")) if (t := iso_time(each))}
        yield _Item(
            line=lines[at] if in_step else first,
            node=plain(about.get("name")) if about.get("kind") == "Node" else "",
            reason=plain(item.get("reason")),
            message=plain(item.get("message") or item.get("note")),
            count=whole(series.get("count") or item.get("count") or item.get("deprecatedcount")),
            times=tuple(sorted(times, key=str)),
        )


METRICS = {
    "k8s.not_ready_nodes": Metric(msg("metric.k8s_not_ready", "Kubernetes nodes seen not ready")),
    "k8s.cordoned_nodes": Metric(msg("metric.k8s_cordoned", "Kubernetes nodes seen cordoned")),
}

READER = Reader(
    format="k8s-events",
    produced_by="`kubectl get events -A -o json`, or the table",
    gives="Nodes that were not ready or were cordoned, and faults that a node agent reported",
    metrics=METRICS,
    find=_find,
    read=_read,
    version=3,
)

"""A fleet's fault trace: a JSON list of the start and end of each fault, in days."""

import json
import re
from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import fmean, median

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.hardware.identity import NodeNames, count_nodes
from ratings.hardware.xid import blames_application
from ratings.readers.logs import Log, plain
from ratings.readers.shared import dig, known, quantity
from ratings.records import FaultKind, Incident, Measurement

_EVENT_TYPE = re.compile(r'"event_type" ?: ?"fault_(?:start|end)"')
# Flat but for `fault_type`; finding each event by itself keeps those of a list that is cut off.
_PIECE = r'[^{}"]|"(?:[^"\\]|\\.){0,500}+"'
_OBJECT = re.compile(rf"\{{(?=\s*+\"\w++\")(?:{_PIECE}|\{{(?:{_PIECE}){{0,500}}+\}}){{1,2000}}+\}}")
_NO_START = msg(
    "trace.no_start",
    "The trace counts days from an unstated start. Supply day zero (trace_starts_at) to get "
    "incidents, and the size of the whole fleet (nodes) for a failure rate.",
)
_START_ASSUMED = msg(
    "trace.start_assumed",
    "Day zero was taken to be the start of the watched period. Supply it (trace_starts_at) if "
    "that is wrong.",
)
_END_ASSUMED = msg(
    "trace.end_assumed",
    "The watched period was taken to run from day zero to the last event. Supply it (watched_from "
    "and watched_to) if that is wrong.",
)
_UNMATCHED = msg("trace.unmatched", "Some faults end without having started, and are left out.")


@dataclass(frozen=True, kw_only=True)
class _Entry:
    line: int
    node: str
    day: float
    starts: bool
    fault: tuple[str, ...]


def _entries(document: Document, log: Log) -> list[_Entry]:
    text = document.text()
    entries, line, counted = [], 1, 0
    for found in _OBJECT.finditer(text):
        if not _EVENT_TYPE.search(found[0]):
            continue
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        try:
            item = json.loads(found[0])
        except (ValueError, RecursionError):
            item = None
        day, node, fault = (
            quantity(dig(item, "event_time")),
            dig(item, "node_id"),
            dig(item, "fault_type"),
        )
        node = plain(str(node) if type(node) is int else node)
        if day is None or not node:
            log.damaged(line)
            continue
        parts = (
            [fault.get(key) for key in ("Level", "Class", "Desc")]
            if isinstance(fault, dict)
            else [fault]
        )
        starts = dig(item, "event_type") == "fault_start"
        entries.append(
            _Entry(line=line, node=node, day=day, starts=starts, fault=tuple(map(plain, parts)))
        )
    unclosed = text.lstrip().startswith("[") and "]" not in text[text.rfind("}") :]
    if unclosed or len(entries) < len(_EVENT_TYPE.findall(text)):
        log.damaged(line)
    return sorted(entries, key=lambda entry: (entry.day, not entry.starts))


def _paired(entries: list[_Entry], log: Log) -> list[tuple[_Entry, _Entry | None]]:
    waiting: defaultdict[object, deque[_Entry]] = defaultdict(deque)
    ends: dict[_Entry, _Entry | None] = {}
    names = NodeNames(entry.node for entry in entries)
    # Overlapping exports repeat an event exactly.
    for entry in {(names.hosts(e.node), e.day, e.starts, e.fault): e for e in entries}.values():
        started = waiting[names.hosts(entry.node), entry.fault]
        if entry.starts:
            started.append(entry)
            ends[entry] = None
        elif started:
            ends[started.popleft()] = entry
        else:
            log.warn(_UNMATCHED)
    return list(ends.items())


def _read(document: Document) -> Reading:
    log, hints = Log(document), document.hints
    entries = _entries(document, log)
    faults = _paired(entries, log)
    hours = [(end.day - start.day) * 24 for start, end in faults if end]
    summary = known(
        events=len(entries),
        nodes=count_nodes(entry.node for entry in entries),
        faults=len(faults),
        open_faults=len(faults) - len(hours),
        span_days=round(entries[-1].day - entries[0].day, 4) if entries else None,
        mean_repair_hours=round(fmean(hours), 2) if hours else None,
        median_repair_hours=round(median(hours), 2) if hours else None,
    )
    measurements = [
        Measurement(metric=f"trace.{key}", value=summary[key], line=entries[0].line)
        for key in ("faults", "mean_repair_hours", "median_repair_hours")
        if entries and key in summary
    ]
    origin, period = hints.trace_starts_at, hints.watched
    if origin is None and period:
        origin = period[0]
        log.warn(_START_ASSUMED)

    def moment(day: float) -> datetime | None:
        return log.after(origin, round(day * 86_400), _NO_START)

    incidents = []
    for start, end in faults:
        cause = ": ".join(dict.fromkeys(filter(None, start.fault)))
        if at := moment(start.day):
            incidents.append(
                Incident(
                    node=start.node,
                    occurred_at=at,
                    cause=cause,
                    kind=FaultKind.APPLICATION if blames_application(cause) else FaultKind.NODE,
                    recovered_at=moment(end.day) if end else None,
                    # In a trace that is cut off, a fault's end may be in the part that is missing.
                    shows_downtime=bool(end) or log.complete,
                    sources=log.sources(start.line, *([end.line] if end else [])),
                )
            )
    if not period and entries and (zero := moment(0)) and (last := moment(entries[-1].day)):
        period = zero, last + timedelta(seconds=1)
        if hints.fleet_size:
            log.warn(_END_ASSUMED)
    return log.reading(
        READER.format,
        summary,
        measurements,
        shows_downtime=True,
        period=period,
        incidents=incidents,
    )


METRICS = {
    "trace.faults": Metric(msg("metric.trace_faults", "Faults in the trace")),
    "trace.mean_repair_hours": Metric(msg("metric.trace_mean", "Mean time to repair"), "h"),
    "trace.median_repair_hours": Metric(msg("metric.trace_median", "Median time to repair"), "h"),
}

READER = Reader(
    format="fault-trace",
    produced_by=(
        "A JSON list of `node_id`, `event_time` in days, `event_type` (`fault_start`, "
        "`fault_end`) and `fault_type`"
    ),
    gives="Each fault and its repair time",
    metrics=METRICS,
    find=signature(_EVENT_TYPE.pattern),
    read=_read,
    version=2,
)

"""Nodes going out of service and coming back: sacctmgr's events, `sinfo -R` and slurmctld.log."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.hostlists import hosts
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader
from ratings.hardware.identity import count_nodes
from ratings.readers.drain_reasons import removal_kind
from ratings.readers.logs import Log, iso_time, plain
from ratings.readers.shared import known
from ratings.readers.slurm import Row, Table
from ratings.readers.stamps import Clock, stamp_of
from ratings.records import EventKind, Measurement

_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"
_SACCTMGR = re.compile(
    r"^(?=[\w |+]{0,400}$)(?=.*\bNodeName\b)(?=.*\b(?:Time)?Start\b)", re.MULTILINE
)
_SINFO = re.compile(r"REASON[ |]++USER[ |]++TIMESTAMP[ |]++(?:STATE[ |]++)?NODELIST")
_SINFO_ROW = re.compile(rf"[ |]({_TIME}|Unknown)[ |]++(?:(\S{{1,20}}) ++)?(\S++) *+$")
_STAMP = re.compile(rf"\[?({_TIME}(?:\.\d{{1,6}})?(?:Z|[+-]\d\d:?\d\d)?)\]? ")
_CONTROLLER = re.compile(
    r"(?:\d\]|slurmctld(?:\[\d{1,9}\])?:) (?:slurmctld version |update_node: |drain_nodes: "
    r"|_slurm_rpc_\w|sched: |_job_complete: |error: Nodes \S++ not responding"
    r"|[Nn]ode \S++ (?:returned to service|now responding)|validate_node_specs: )"
)
_NODE_LINE = re.compile(
    r"Nodes? (?P<silent>\S++) not responding(?P<down>, setting DOWN)?"
    r"|(?P<by>update_node|drain_nodes): node (?P<set>\S++) state set to (?P<state>[A-Z_]++)"
    r"|(?:update_node: node|Setting node) (?P<why>\S++) "
    r"(?:reason set to|state to \w++ with reason): ?(?P<reason>.*)"
    r"|Node (?P<rebooted>\S++) unexpectedly rebooted"
    r"|[Nn]ode (?P<back>\S++) returned to service"
    r"|(?:Killing|[Rr]equeue job) (?:JobId=|job_id )(?P<job>\d[\d_+]{0,30})\S*+ "
    r"(?:on failed|due to failure of) node (?P<failed>[\w.-]++)"
)
_SNAPSHOT = msg(
    "slurm.snapshot",
    "sinfo -R lists only the nodes that are out now. Supply the output of sacctmgr -P show event "
    "for a failure rate and repair times.",
)
_SINCE_YESTERDAY = msg(
    "slurm.since_yesterday", "Without Start=, sacctmgr lists only the events since yesterday."
)
_SYSLOG_DATES = msg(
    "slurm.no_stamp",
    "Some lines have no full date, and give no incidents. Supply the year and the time zone, or "
    "slurmctld.log itself.",
)


@dataclass(frozen=True)
class _Out:
    node: str
    start: datetime | None
    line: int


def _starts(document: Document) -> tuple[int | None, int | None, int | None]:
    table = document.find(_SACCTMGR) if document.find(re.compile("NodeName")) else None
    return table, document.find(_SINFO), document.find(_CONTROLLER)


def _find(document: Document) -> int | None:
    return min(filter(None, _starts(document)), default=None)


def _read(document: Document) -> Reading:
    log = Log(document)
    table, snapshot, controller = _starts(document)
    outs: list[_Out] = []
    open_events = downtime = returns = None
    if table:
        open_events, downtime = _sacctmgr(document, log, outs)
    if snapshot:
        listed = list(_sinfo(document, log))
        open_events = (open_events or 0) + len(listed)
        outs += listed
    if controller:
        returns = _controller(document, log, outs)
    if not table and not controller:
        log.lacks(_SNAPSHOT)
    starts = sorted(out.start.isoformat()[:19] for out in outs if out.start)
    summary = known(
        out_events=len(outs),
        nodes=count_nodes(out.node for out in outs),
        first_event=starts[0] if starts else None,
        last_event=starts[-1] if starts else None,
        open_events=open_events,
        closed_downtime_s=downtime,
        return_events=returns,
    )
    line = outs[0].line if outs else _find(document)
    count = Measurement(metric="slurm.out_events", value=len(outs), line=line)
    return log.reading(
        READER.format, summary, (count,), shows_downtime=True, period=_period(document, log, table)
    )


def _period(document: Document, log: Log, table: int | None) -> tuple[datetime, datetime] | None:
    """sacctmgr's table is silent about a quiet time, and a controller's log is not."""
    if not table:
        return log.within(event.until for event in log.events if event.kind is EventKind.WATCHED)
    commands = [line.text for line in document.lines_with("sacctmgr") if line.command]
    if commands and not any("start=" in text.lower() for text in commands):
        log.lacks(_SINCE_YESTERDAY)
    return document.hints.watched


def _start(row: Row) -> datetime | None:
    return iso_time(row.get("timestart") or row.get("start"))


def _sacctmgr(document: Document, log: Log, outs: list[_Out]) -> tuple[int | None, int | None]:
    def is_row(row: Row) -> bool:
        return (row.get("timestart") or row.get("start", ""))[:2].isdecimal()

    rows = Table(log, _SACCTMGR, is_row).rows(document)
    table = [(n, row) for n, row in rows if row["nodename"]]
    watched = document.hints.watched
    latest = max((at for _, row in table if (at := _start(row))), key=str, default=None)
    open_events, downtime, has_ends = 0, 0, True
    for line, row in table:
        start, printed_end = _start(row), row.get("timeend", row.get("end"))
        end, names = iso_time(printed_end), hosts(row["nodename"])
        has_ends &= printed_end is not None
        still_out = printed_end in (None, "Unknown", "None")
        if not start or not names or not (still_out or (end and str(end) >= str(start))):
            log.damaged(line)
            continue
        open_events += still_out * len(names)
        downtime += int((end - start).total_seconds()) * len(names) if end else 0
        reason = plain(row.get("reason"))
        at, back = log.in_utc(start), log.in_utc(end) if end else None
        until = back
        if not end and printed_end:
            until = watched[1] if watched else log.in_utc(latest)
        for node in names:
            outs.append(_Out(node, start, line))
            kind = removal_kind(reason, row.get("state", ""))
            log.add(kind, at, line, until=until, node=node, cause=reason)
            # A return sorts before a removal of the same moment, so it is put just after one.
            after = back.replace(microsecond=1) if back and back == at else back
            log.add(EventKind.RETURNED, after, line, node=node)
    if watched and log.complete and (log.events or not table):
        among = tuple(sorted({out.node for out in outs}))
        log.add(EventKind.WATCHED, watched[0], 1, until=watched[1], among=among)
    return (open_events, downtime) if has_ends else (None, None)


def _sinfo(document: Document, log: Log) -> Iterator[_Out]:
    width = None
    for line in document.lines():
        if header := _SINFO.search(line.text):
            width = line.text.index("USER") - header.start()
        elif line.command:
            width = None
        elif width and (row := _SINFO_ROW.search(line.text)):
            before = line.text[: row.start()]
            reason = plain(before.rpartition("|")[0] if "|" in row[0] else before[:width])
            start, names = iso_time(row[1]), hosts(row[3])
            if not names:
                log.damaged(line.number)
            for node in names:
                kind = removal_kind(reason, row[2] or "")
                log.add(kind, log.in_utc(start), line.number, node=node, cause=reason)
                yield _Out(node, start, line.number)


def _node_lines(
    document: Document,
) -> tuple[list[tuple[int, datetime | None, re.Match[str]]], str, str]:
    """The controller's lines about nodes, and the first and last time of the whole log."""
    found = []
    first = last = ""
    clock = None
    for line in document.lines():
        stamp = _STAMP.match(line.text.lstrip())
        if not stamp and "slurmctld" in line.text and (printed := stamp_of(line.text[:40])):
            clock = clock or Clock(Log(document), printed)
            at = clock.place(printed, "")
            stamp = _STAMP.match(f"{at.isoformat()} ") if at else None
        if stamp:
            first, last = min(first or stamp[1], stamp[1]), max(last, stamp[1])
        if "ode" in line.text and not line.command and (said := _NODE_LINE.search(line.text)):
            found.append((line.number, iso_time(stamp[1]) if stamp else None, said))
    return found, first, last


def _controller(document: Document, log: Log, outs: list[_Out]) -> int:
    found, first, last = _node_lines(document)
    # The reason is logged on a line of its own, just before or after the state.
    reasons = {
        (said["why"], str(at)[:19]): (line, plain(said["reason"]))
        for line, at, said in found
        if said["why"]
    }
    ended = log.in_utc(iso_time(last)) if last else None
    watched = document.hints.watched
    until = max(filter(None, (ended, watched and watched[1])), default=None)
    returns = 0
    named: set[str] = set()
    out_now: set[str] = set()
    stated = {(said["set"], at and at.replace(microsecond=0)) for _, at, said in found}
    for line, printed, said in found:
        # Alone, a reason takes its nodes out, unless it only rewords why they are out.
        if said["why"] and (not printed or _near(said["why"], printed, stated)):
            continue
        if printed is None:
            log.lacks(_SYSLOG_DATES)
        at, state = log.in_utc(printed) if printed else None, said["state"] or ""
        names = hosts(
            said["silent"]
            or said["set"]
            or said["back"]
            or said["failed"]
            or said["why"]
            or said["rebooted"]
        )
        if not names:
            log.damaged(line)
        named.update(names)
        returns += bool(said["back"]) or state == "IDLE"
        why_line, reason = reasons.get((said["set"], str(printed)[:19]), (line, ""))
        for node in names:
            if said["job"]:
                cause = f"NODE_FAIL, job {said['job']}"
                log.add(EventKind.JOB_FAILED, at, line, node=node, job=said["job"], cause=cause)
            elif said["back"] or state in ("IDLE", "ALLOCATED", "MIXED"):
                out_now.discard(node)
                log.add(EventKind.RETURNED, at, line, node=node)
            elif (said["why"] or said["rebooted"]) and node in out_now:
                continue
            elif (cause := _unstated_removal(said)) or state.startswith(("DOWN", "DRAIN", "FAIL")):
                out_now.add(node)
                outs.append(_Out(node, printed, line))
                cause = cause or reason
                kind = removal_kind(cause, state, automatic=said["by"] == "drain_nodes")
                lines = sorted({line, why_line})
                log.add(kind, at, *lines, until=until, node=node, cause=cause or state)
            elif said["silent"]:
                log.add(EventKind.UNRESPONSIVE, at, line, node=node, cause="Not responding")
    if ended and log.complete:
        began = log.in_utc(iso_time(first))
        log.add(EventKind.WATCHED, began, 1, until=ended, among=tuple(sorted(named)))
    return returns


def _near(nodes: str, at: datetime, stated: set[tuple[str, datetime | None]]) -> bool:
    second = at.replace(microsecond=0)
    return any((nodes, second + timedelta(seconds=n)) in stated for n in range(-2, 3))


def _unstated_removal(said: re.Match[str]) -> str:
    """The cause, for the lines that take a node out and name no state."""
    if said["rebooted"]:
        return "Node unexpectedly rebooted"
    return "Not responding" if said["down"] else plain(said["reason"])


METRICS = {
    "slurm.out_events": Metric(msg("metric.slurm_out", "Records of Slurm nodes out of service")),
}

READER = Reader(
    format="slurm-events",
    produced_by="`sacctmgr -P show event Start=2026-01-01`, `slurmctld.log` or `sinfo -R`",
    gives="When each node went out of service, why, and when it came back",
    metrics=METRICS,
    find=_find,
    read=_read,
    version=2,
)

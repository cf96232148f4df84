"""Slurm's job accounting: which jobs a node's failure ended, and when they ran again."""

import re
from collections import Counter, defaultdict
from datetime import UTC
from functools import lru_cache
from typing import NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.hostlists import hosts
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader
from ratings.readers.logs import Log, iso_time
from ratings.readers.slurm import HEADINGS, Row, rows
from ratings.records import EventKind, Measurement

_HEADER = re.compile(
    rf"^(?={HEADINGS}{{0,4000}}$)(?=.*\bJobID(?:Raw)?\b)(?=.*\bState\b)", re.MULTILINE | re.ASCII
)
_ID = re.compile(r"\d[\w.+\[\],%-]{0,200}")
_STATE = re.compile(r"[A-Z_]{2,20}")
_COUNTED = ("NODE_FAIL", "FAILED", "COMPLETED", "CANCELLED", "TIMEOUT")
_RAN = ("COMPLETED", "RUNNING", "TIMEOUT")
#: Of more jobs than this, only each node's first of a day is kept as a sign of life.
_MOST_SIGNS = 20_000
_NO_COLUMNS = msg(
    "sacct.no_columns",
    "Jobs that a node's failure ended give no incidents without the End and NodeList columns. "
    "Supply the output of sacct -a -D -P -o JobID,State,Start,End,NodeList.",
)
_CUT_NODES = msg(
    "sacct.cut_nodes",
    "Some node lists are cut off, so their jobs cannot be matched to a node's fault. Supply the "
    "output of sacct -P.",
)
_HIDDEN = msg(
    "sacct.requeues_hidden",
    "No job is listed twice. Unless sacct was run with -D, a requeued job hides its node failure.",
)


class _Run(NamedTuple):
    start: str
    line: int
    job: str
    nodes: str


def _id(row: Row) -> str:
    return row.get("jobid") or row.get("jobidraw", "")


def _is_row(row: Row) -> bool:
    return bool(_ID.fullmatch(_id(row)) and _STATE.match(row.get("state", "")))


def _is_step(row: Row) -> bool:
    # Fixed width can cut an id before its dot; a step has no partition or user of its own.
    owned = next((row[name] for name in ("partition", "user") if name in row), None)
    unowned = row.get("jobname") in ("batch", "extern") if owned is None else not owned
    return "." in _id(row) or (_id(row).endswith("+") and unowned)


def _state(row: Row) -> str:
    word = row["state"].split()[0]
    cut = word.endswith("+")
    return next((state for state in _COUNTED if cut and state.startswith(word[:-1])), word)


def _read(document: Document) -> Reading:
    log = Log(document)
    states: Counter[str] = Counter()
    starts: defaultdict[str, list[str]] = defaultdict(list)
    start_lines: dict[tuple[str, str], int] = {}
    failures, steps = [], 0
    ran: list[_Run] = []
    ends: list[str] = []
    for line, row in rows(document, log, _HEADER, _is_row):
        if _is_step(row):
            steps += 1
            continue
        states[_state(row)] += 1
        ends += [at for key in ("start", "end") if (at := row.get(key, ""))[:2].isdecimal()]
        starts[_id(row)].append(row.get("start", ""))
        start_lines[_id(row), row.get("start", "")] = line
        if _state(row) == "NODE_FAIL":
            failures.append((line, row))
        elif _state(row) in _RAN and (began := row.get("start")) and row.get("nodelist"):
            ran.append(_Run(began, line, _id(row), row["nodelist"]))
    _add_signs_of_life(ran, log)

    for line, row in failures:
        if "end" not in row or not row.keys() & {"nodelist", "failednode"}:
            log.lacks(_NO_COLUMNS)
            continue
        job, among = _id(row), hosts(row.get("nodelist", ""))
        failed = hosts(row.get("failednode", "")) or among
        if not failed:
            log.lacks(_CUT_NODES)
            continue
        # A cut id may stand for several jobs, so another row's start proves nothing.
        again = [] if job.endswith("+") else starts[job]
        later = (at for at in again if iso_time(at) and at >= row["end"] and at != row.get("start"))
        resumed = min(later, default=None)
        log.add(
            EventKind.JOB_FAILED,
            log.in_utc(iso_time(row["end"])),
            line,
            *([start_lines[job, resumed]] if resumed else []),
            until=log.in_utc(iso_time(resumed)) if resumed else None,
            node=failed[0] if len(failed) == 1 else "",
            among=tuple(among),
            job=job,
            cause=f"NODE_FAIL, job {job}",
        )
    if len(starts) == states.total():
        log.warn(_HIDDEN)
    summary = {
        "jobs": states.total(),
        "steps": steps,
        **{f"{state.lower()}_jobs": states[state] for state in _COUNTED},
    }
    first = READER.find(document)
    measurements = (
        Measurement(metric="sacct.jobs", value=states.total(), line=first),
        Measurement(
            metric="sacct.node_fail_jobs",
            value=len(failures),
            line=failures[0][0] if failures else first,
        ),
    )
    edges = [iso_time(edge(ends)) for edge in (min, max)] if ends else []
    period = log.within(Log(document).in_utc(at) for at in edges)
    return log.reading(READER.format, summary, measurements, shows_downtime=False, period=period)


def _add_signs_of_life(ran: list[_Run], log: Log) -> None:
    """A job that started on a node, and did not fail, shows that the node worked."""
    expand = lru_cache(1024)(hosts)
    last_day: dict[str, str] = {}
    for run in sorted(ran):
        nodes, day = expand(run.nodes), run.start[:10]
        if len(ran) > _MOST_SIGNS:
            nodes = [node for node in nodes if last_day.get(node) != day]
            last_day.update(dict.fromkeys(nodes, day))
        if nodes and (at := iso_time(run.start)) and (zone := at.tzinfo or log.hints.zone):
            at, cause = at.replace(tzinfo=zone).astimezone(UTC), f"the start of job {run.job}"
            log.add_sign_of_life(at, run.line, among=tuple(nodes), cause=cause)


def _find(document: Document) -> int | None:
    return document.find(_HEADER) if document.find(re.compile("JobID")) else None


METRICS = {
    "sacct.jobs": Metric(msg("metric.sacct_jobs", "Slurm jobs recorded")),
    "sacct.node_fail_jobs": Metric(msg("metric.sacct_node_fail", "Jobs ended by a node failure")),
}

READER = Reader(
    format="sacct",
    produced_by=(
        "`sacct -a -D -P -S 2026-01-01 -o JobID,State,Start,End,NodeList`. Fixed width also "
        "works; JSON does not"
    ),
    gives="Jobs by state, those ended by a node's failure, and when they ran again",
    metrics=METRICS,
    find=_find,
    read=_read,
    version=3,
)

"""Slurm's job accounting: which jobs a node's failure ended, and when they ran again."""

import re
from collections.abc import Iterator
from datetime import UTC
from itertools import filterfalse

from clustervet.collector import collector_paused
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.hostlists import hosts
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader
from ratings.readers.job_hosts import HostLists
from ratings.readers.logs import Log, iso_time
from ratings.readers.sacct_jobs import COUNTED, HEADER, Jobs, Run, job_id, read_jobs
from ratings.records import EventKind, Measurement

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


def _add_failures(jobs: Jobs, log: Log) -> None:
    runs = jobs.starts_of({job_id(row) for _, row in jobs.failures})
    for line, row in jobs.failures:
        if "end" not in row or not row.keys() & {"nodelist", "failednode"}:
            log.lacks(_NO_COLUMNS)
            continue
        job, among = job_id(row), hosts(row.get("nodelist", ""))
        failed = hosts(row.get("failednode", "")) or among
        if not failed:
            log.lacks(_CUT_NODES)
            continue
        # A cut id may stand for several jobs, so another row's start proves nothing.
        again = {} if job.endswith("+") else runs[job]
        later = (at for at in again if iso_time(at) and at >= row["end"] and at != row.get("start"))
        resumed = min(later, default=None)
        log.add(
            EventKind.JOB_FAILED,
            log.in_utc(iso_time(row["end"])),
            line,
            *([again[resumed]] if resumed else []),
            until=log.in_utc(iso_time(resumed)) if resumed else None,
            node=failed[0] if len(failed) == 1 else "",
            among=tuple(among),
            job=job,
            cause=f"NODE_FAIL, job {job}",
        )


@collector_paused()
def _read(document: Document) -> Reading:
    log = Log(document)
    jobs = read_jobs(document, log)
    states, failures = jobs.states, jobs.failures
    _add_signs_of_life(jobs.ran, log)
    _add_failures(jobs, log)
    if len(set(jobs.ids)) == states.total():
        log.warn(_HIDDEN)
    summary = {
        "jobs": states.total(),
        "steps": jobs.steps,
        **{f"{state.lower()}_jobs": states[state] for state in COUNTED},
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
    edges = [iso_time(edge(jobs.edges)) for edge in (min, max)] if jobs.edges else []
    period = log.within(Log(document).in_utc(at) for at in edges)
    return log.reading(READER.format, summary, measurements, shows_downtime=False, period=period)


def _add_signs_of_life(ran: list[Run], log: Log) -> None:
    """A job that started on a node, and did not fail, shows that the node worked."""
    ran.sort()
    expanded, stated_zone = HostLists(), log.hints.zone
    many = len(ran) > _MOST_SIGNS
    for run, nodes in _first_of_each_day(ran) if many else ((r, expanded[r[3]]) for r in ran):
        start, line, job, _ = run
        if nodes and (at := iso_time(start)) and (zone := at.tzinfo or stated_zone):
            at, cause = at.replace(tzinfo=zone).astimezone(UTC), f"the start of job {job}"
            log.add_sign_of_life(at, line, among=tuple(nodes), cause=cause)


def _first_of_each_day(ran: list[Run]) -> Iterator[tuple[Run, list[str]]]:
    """Each run with those of its nodes on which it was the day's first, if there are any."""
    expanded = HostLists()
    today, seen = "", set[str]()
    for run in ran:
        start, _, _, listed = run
        if start[:10] != today:
            today, seen = start[:10], set()
        if listed not in seen and not seen.issuperset(nodes := expanded[listed]):
            yield run, list(filterfalse(seen.__contains__, nodes))
            seen.update(nodes)


def _find(document: Document) -> int | None:
    return document.find(HEADER) if document.find(re.compile("JobID")) else None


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

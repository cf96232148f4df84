"""The jobs among sacct's rows. A busy cluster prints millions, so they are taken by the column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import compress

from clustervet.intake.document import Document
from ratings.readers.logs import Log
from ratings.readers.slurm import HEADINGS, Columns, Row, Table

HEADER = re.compile(
    rf"^(?={HEADINGS}{{0,4000}}$)(?=.*\bJobID(?:Raw)?\b)(?=.*\bState\b)", re.MULTILINE | re.ASCII
)
COUNTED = ("NODE_FAIL", "FAILED", "COMPLETED", "CANCELLED", "TIMEOUT")
_RAN = ("COMPLETED", "RUNNING", "TIMEOUT")
_ID = re.compile(r"\d[\w.+\[\],%-]{0,200}")
_STATE = re.compile(r"[A-Z_]{2,20}")

#: The start, line, id and host list of a job that did not fail.
Run = tuple[str, int, str, str]


@dataclass
class Jobs:
    """`ids`, `starts` and `lines` have an item for each row that is not a step."""

    ids: list[str] = field(default_factory=list)
    starts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    states: Counter[str] = field(default_factory=Counter)
    steps: int = 0
    failures: list[tuple[int, Row]] = field(default_factory=list)
    ran: list[Run] = field(default_factory=list)
    #: Times as printed, among which are the earliest and the latest.
    edges: list[str] = field(default_factory=list)

    def add(self, lines: Sequence[int], columns: Columns) -> None:
        blank = [""] * len(lines)
        ids, starts, ends, nodes = (
            columns.get(name, blank) for name in ("jobid", "start", "end", "nodelist")
        )
        if raw := columns.get("jobidraw"):
            ids = [job or other for job, other in zip(ids, raw, strict=True)]
        printed = Counter(columns["state"])
        for cell, count in printed.items():
            self.states[_state(cell)] += count
        self.ids += ids
        self.starts += starts
        self.lines += lines
        self.edges += (*_edges(starts), *_edges(ends))
        ran = {cell for cell in printed if _state(cell) in _RAN}
        rows = zip(starts, lines, ids, nodes, strict=True)
        runs = compress(rows, map(ran.__contains__, columns["state"]))
        self.ran += runs if all(starts) and all(nodes) else filter(all, runs)
        if failed := {cell for cell in printed if _state(cell) == "NODE_FAIL"}:
            self.failures += (
                (lines[at], {name: column[at] for name, column in columns.items()})
                for at in compress(range(len(lines)), map(failed.__contains__, columns["state"]))
            )

    def starts_of(self, jobs: set[str]) -> dict[str, dict[str, int]]:
        """For each of these jobs, the times at which it started, with their lines."""
        found: dict[str, dict[str, int]] = {job: {} for job in jobs}
        for at in compress(range(len(self.ids)), map(jobs.__contains__, self.ids)):
            found[self.ids[at]][self.starts[at]] = self.lines[at]
        return found


def read_jobs(document: Document, log: Log) -> Jobs:
    jobs, table = Jobs(), Table(log, HEADER, _is_row)
    for lines, columns in table.columns(document, lambda row: not _is_step(row)):
        jobs.add(lines, columns)
    jobs.steps = table.unwanted
    return jobs


def job_id(row: Row) -> str:
    return row.get("jobid") or row.get("jobidraw", "")


def _is_row(row: Row) -> bool:
    return bool(_ID.fullmatch(job_id(row)) and _STATE.match(row.get("state", "")))


def _is_step(row: Row) -> bool:
    # Fixed width can cut an id before its dot; a step has no partition or user of its own.
    owned = next((row[name] for name in ("partition", "user") if name in row), None)
    unowned = row.get("jobname") in ("batch", "extern") if owned is None else not owned
    return "." in job_id(row) or (job_id(row).endswith("+") and unowned)


@lru_cache(256)
def _state(cell: str) -> str:
    word = cell.split()[0]
    cut = word.endswith("+")
    return next((state for state in COUNTED if cut and state.startswith(word[:-1])), word)


def _edges(times: Sequence[str]) -> tuple[str, ...]:
    """The first and the last, passing over Unknown and None."""
    edges = min(times), max(times)
    if all(at[:2].isdecimal() for at in edges):
        return edges
    known = [at for at in times if at[:2].isdecimal()]
    return (min(known), max(known)) if known else ()

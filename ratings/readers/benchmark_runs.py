"""Turns the runs of a storage or workload benchmark into a reading."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.unwrap import Line
from ratings.readers.shared import known, quantity
from ratings.records import Measurement, Observed, Outcome

Label = str | int | float

_MAX_WARNINGS = 20
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_CTIME = re.compile(
    rf"\b({_MONTHS.replace(' ', '|')}) {{1,2}}(\d\d?) \d\d:\d\d:\d\d (\d{{4}})\b", re.ASCII
)
_YEAR_FIRST = re.compile(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)(?!\d)")


@dataclass
class Figure:
    #: The metric's name after its tool's prefix.
    name: str
    value: float | None
    line: int
    labels: dict[str, Label] = field(default_factory=dict)


@dataclass(kw_only=True)
class Run:
    line: int
    outcome: Outcome
    figures: list[Figure]
    labels: dict[str, Label | None] = field(default_factory=dict)
    node: str = ""
    nodes: int | None = None
    day: date | None = None
    gpu_model: str | None = None
    #: Takes the place of the usual warning for this outcome.
    warning: Message | None = None
    #: It shows no error and no end, so only its silence can have failed it.
    stops: bool = False


def reading(
    document: Document, tool: str, prefix: str, runs: Sequence[Run], summary: dict[str, Any]
) -> Reading:
    for last in {run.node: run for run in runs}.values() if document.cut_off else ():
        if last.stops:
            last.outcome = Outcome.UNKNOWN
    measurements = [
        measurement
        for number, run in enumerate(runs, 1)
        for measurement in _measurements(document, prefix, run, number)
    ]
    warnings = [warning for run in runs if (warning := run.warning or _warning(run))]
    if not runs:
        warnings.append(msg("runs.none", "The file lists no runs."))
    observed = Observed(
        tested_on=min((run.day for run in runs if run.day), default=None),
        nodes=max((run.nodes for run in runs if run.nodes), default=None),
        gpu_models=tuple(sorted({run.gpu_model for run in runs if run.gpu_model})),
    )
    return Reading(
        format=tool,
        summary=known(runs=len(runs), **summary),
        records=(observed, *measurements),
        warnings=_distinct(warnings),
        complete=bool(runs) and all(r.outcome in {Outcome.PASSED, Outcome.WARNING} for r in runs),
    )


def _measurements(document: Document, prefix: str, run: Run, number: int) -> Iterator[Measurement]:
    labels: dict[str, Label] = known(**run.labels, run=number)
    node = "" if (run.nodes or 1) > 1 else run.node or document.hints.node or ""
    shared: dict[str, Any] = {"node": node, "nodes": run.nodes}
    yield Measurement(
        metric=f"{prefix}.run", outcome=run.outcome, labels=labels, line=run.line, **shared
    )
    for figure in run.figures:
        if figure.value is not None:
            yield Measurement(
                metric=f"{prefix}.{figure.name}",
                value=figure.value,
                labels=labels | figure.labels,
                line=figure.line,
                **shared,
            )


def _warning(run: Run) -> Message | None:
    if run.outcome is Outcome.FAILED:
        return msg(
            "runs.failed", "The run at line {line} failed, hung or did no work.", line=run.line
        )
    if run.outcome is Outcome.UNKNOWN:
        return msg(
            "runs.unfinished",
            "The file does not show how the run at line {line} ended.",
            line=run.line,
        )
    return None


def _distinct(warnings: list[Message]) -> tuple[Message, ...]:
    return tuple({str(warning): warning for warning in warnings}.values())[:_MAX_WARNINGS]


def verdict(*, failed: bool, finished: bool) -> Outcome:
    return Outcome.FAILED if failed else Outcome.PASSED if finished else Outcome.UNKNOWN


def sections(
    document: Document, starts: Callable[[str], object], *, by_task: bool = False
) -> list[list[Line]]:
    """One host's output from each line that `starts` a run, or from a prompt, to the next.

    The tasks of an MPI job make one run, in which any of them may report an error.
    """
    found: list[list[Line]] = []
    current: dict[str, list[Line]] = {}
    for line in document.lines():
        if line.command:
            current = {}
        elif line.text.strip():
            source = line.stream if by_task else line.node
            if source not in current or starts(line.text):
                current[source] = []
                found.append(current[source])
            current[source].append(line)
    return found


def largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)


def count(value: object) -> int | None:
    """A number of nodes, tasks or the like."""
    number = quantity(value)
    return int(number) if number and 1 <= number < 1e9 else None


def short_name(value: object) -> str | None:
    """A name from the file, if it is fit to be a label."""
    return value if isinstance(value, str) and re.fullmatch(r"[\w.+-]{1,80}", value) else None


def printed_day(text: str) -> date | None:
    """The day in `Mon Nov 11 20:14:10 2019`, `2019-11-11` or `20191111`."""
    if match := _CTIME.search(text):
        return calendar_day(match[3], _MONTHS.split().index(match[1]) + 1, match[2])
    match = _YEAR_FIRST.search(text)
    return calendar_day(*match.groups()) if match else None


def calendar_day(*year_month_day: str | int) -> date | None:
    try:
        return date(*map(int, year_month_day))
    except ValueError:
        return None

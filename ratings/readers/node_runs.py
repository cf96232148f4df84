"""For tools that run on one node at a time: splits a file into runs, and reports on them."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from typing import Any, TypeVar

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.unwrap import Line
from ratings.hardware.identity import count_nodes
from ratings.readers.roll_call import call_roll
from ratings.records import Measurement, Observed, Outcome

Labels = dict[str, str | int | float]

_MAX_WARNINGS = 20
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_UUID = re.compile(r"GPU-[0-9a-f]{8}-[0-9a-f-]{27}")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[{}\[\]]')


@dataclass
class Run:
    line: int
    node: str = ""
    day: date | None = None
    #: The file is known to be cut off here, so silence is no sign of a hang.
    interrupted: bool = False
    #: Tells it from other runs that name no node.
    task: str = ""

    @property
    def stream(self) -> str:
        return self.node or self.task

    def result(
        self, metric: str, found: float | Outcome | str, labels: Labels, line: int | None = None
    ) -> Measurement:
        return Measurement(
            metric=metric,
            value=None if isinstance(found, str) else found,
            outcome=found if isinstance(found, Outcome) else None,
            text=found[:100] if type(found) is str else "",
            node=self.node,
            labels=labels,
            line=line or self.line,
        )


R = TypeVar("R", bound=Run)


def gather(
    document: Document,
    feed: Callable[[list[R], Line], None],
    from_json: Sequence[R] = (),
) -> list[R]:
    """`feed` gets each line of output with the runs that its stream began since the last prompt."""
    runs = list(from_json)
    streams: dict[str, list[R]] = {}
    for line in document.lines():
        if line.command:
            runs += [run for begun in streams.values() for run in begun]
            streams = {}
        else:
            feed(streams.setdefault(line.stream, []), line)
    for begun in filter(None, streams.values()):
        begun[-1].interrupted = document.cut_off
        runs += begun
    if not runs:
        raise document.refusal(msg("runs.none", "the output is cut off before its first result"))
    for run in runs:
        run.node = run.node or document.hints.node or ""
    return sorted(runs, key=lambda run: run.line)


def uuid_label(texts: Iterable[str]) -> Labels:
    """One of a node's GPU ids, which tells a copy of its output from another node's."""
    found = [uuid for text in texts for uuid in _UUID.findall(text)]
    return {"uuid": min(found)} if found else {}


def begin(runs: list[R], kind: type[R], line: Line) -> R:
    runs.append(kind(line.number, line.node, task=line.task))
    return runs[-1]


def json_reports(document: Document, key: str) -> list[tuple[Line, Any, bool]]:
    """Each JSON object that has such a key, with its first line and whether it is whole."""
    if document.find(re.compile(rf'"(?:{key})"\s*+:')) is None:
        return []
    lines = sorted((line for line in document.lines() if not line.command), key=lambda x: x.stream)
    numbered = {line.number: line for line in lines}
    whole = {
        number: data
        for number, data in document.json_values
        if isinstance(data, dict) and any(re.fullmatch(key, name) for name in data)
    }
    reports = [(numbered[number], data, True) for number, data in whole.items()]
    text = "\n".join(line.text for line in lines)
    openings = re.finditer(rf'^[ \t]*+\{{\s*+"(?:{key})"', text, re.MULTILINE)
    row = counted = 0
    for start, end in pairwise([*(opening.start() for opening in openings), len(text)]):
        row += text.count("\n", counted, start)
        counted = start
        if lines[row].number not in whole:
            reports.append((lines[row], *_salvaged(text[start:end])))
    return sorted(reports, key=lambda found: (found[0].stream, found[0].number))


def _salvaged(text: str) -> tuple[Any, bool]:
    """JSON up to its last closing bracket, with the brackets still open there closed."""
    closers: list[str] = []
    end, owed = 0, ""
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("{", "["):
            closers.append("}" if token[0] == "{" else "]")
        elif token[0] in ("}", "]"):
            closers.pop()
            end, owed = token.end(), "".join(reversed(closers[:20]))
            if not closers:
                break
    try:
        return json.loads(text[:end] + owed, strict=False), not owed
    except ValueError:
        return {}, False


def printed_time(text: str) -> datetime | None:
    """A time as `date` or nvidia-smi prints it, on the node's own clock."""
    text = text[:100]
    clock = re.search(r"(\d\d?):(\d\d):(\d\d)(?:\.\d+)?(?: ([AP])M)?", text)
    if not clock:
        return None
    hour = int(clock[1]) % 12 + 12 * (clock[4] == "P") if clock[4] else int(clock[1])
    rest = text.replace(clock[0], " ")
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in rest), None)
    numbers = [int(number) for number in re.findall(r"(?<![+\d])\d+", rest)]
    years, others = [n for n in numbers if 2000 <= n < 2200], [n for n in numbers if n <= 31]
    try:
        if month is None and numbers[0] == years[0]:
            month = others.pop(0)
        return datetime(years[0], month or 0, others[0], hour, int(clock[2]), int(clock[3]))  # noqa: DTZ001
    except (ValueError, IndexError):
        return None


def printed_day(text: str) -> date | None:
    moment = printed_time(text)
    return moment.date() if moment else None


def report(
    document: Document,
    tool: str,
    verdicts: Sequence[tuple[Run, Outcome]],
    summary: Mapping[str, Any],
    measurements: Sequence[Measurement],
    *,
    gpu_models: Sequence[str] = (),
    warnings: Sequence[Message] = (),
) -> Reading:
    notes = [*warnings]
    for run, outcome in verdicts:
        at: dict[str, Any] = {"tool": tool, "line": run.line}
        if outcome is Outcome.FAILED:
            notes.append(
                msg("runs.failed", "The {tool} run at line {line} failed or did not finish.", **at)
            )
        elif outcome is Outcome.UNKNOWN:
            notes.append(
                msg("runs.partial", "The {tool} output at line {line} is not a full result.", **at)
            )
    observed = Observed(
        tested_on=min((run.day for run, _ in verdicts if run.day), default=None),
        nodes=_named_nodes([run for run, _ in verdicts]),
        gpu_models=tuple(sorted(set(gpu_models))),
    )
    reading = Reading(
        format=tool,
        summary=dict(summary),
        records=(observed, *measurements),
        warnings=tuple(notes[:_MAX_WARNINGS]),
        complete=all(outcome in (Outcome.PASSED, Outcome.WARNING) for _, outcome in verdicts),
    )
    run_metric = next((m.metric for m in measurements if m.metric.endswith(".run")), "")
    return call_roll(document, reading, run_metric)


def _named_nodes(runs: list[Run]) -> int | None:
    """One name leaves the scale to the supplier: the node may have been one of many under test."""
    nodes = count_nodes(run.node for run in runs)
    return nodes if nodes > 1 else None

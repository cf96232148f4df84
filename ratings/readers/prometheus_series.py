"""Prometheus's `query_range` answers, read a series at a time and kept as runs of one value."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, count, islice, zip_longest
from math import isfinite
from operator import itemgetter, ne, sub
from typing import Any, NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.embedded_json import find_values
from clustervet.progress import step as progress_step

Labels = dict[str, str]

_SERIES = re.compile(r'\{\s*+"(?:metric|values?)"\s*+:')
#: Far above the 11,000 points that Prometheus gives a series, however they are laid out.
_LONGEST_SERIES = 20_000_000
_LONGEST_WRAPPING = 5_000_000
_YEARS = range(631_152_000, 4_102_444_800)
#: Scrapes drift a little, so only a longer silence is a missing sample.
_SLACK = 1.5
_DRIFT_S = 2

_CUT_OFF = msg(
    "prometheus.cut_off",
    "the answer is cut off or damaged, and a series that it lacks would pass for a lost GPU; "
    "save it again",
)
_NOT_A_RANGE = msg(
    "prometheus.instant",
    "this answers for one moment; ask /api/v1/query_range, with a start, an end and a step",
)
_FAILED = msg("prometheus.failed", "Prometheus answered with an error in place of data")
_PARTIAL = msg(
    "prometheus.partial",
    "Prometheus answered with warnings, so series may be missing and pass for lost GPUs; ask again",
)


class Run(NamedTuple):
    """In seconds since 1970. Each sample stands for the step that follows it."""

    start: float
    end: float
    value: float
    #: Those of the series' labels and of the run's first sample.
    lines: tuple[int, int]


@dataclass
class Series:
    labels: Labels
    runs: list[Run]
    #: The least time between two of its samples. None if it has only one.
    spacing: float | None


class Answers:
    """`wants_values` is False for a series that counts only by being there, which reads faster."""

    def __init__(
        self, document: Document, pieces: Iterator[str], wants_values: Callable[[Labels], bool]
    ) -> None:
        self._document, self._pieces, self._wants_values = document, pieces, wants_values
        #: What a collection says of itself on its first line. Empty for a bare answer.
        self.stated: dict[str, Any] = {}
        #: The longest step of any answer, in seconds.
        self.step: float | None = None
        self._wrapping: list[str] = []
        self._times: list[float] = []
        self._breaks: tuple[float | None, list[int]] = None, []

    def __iter__(self) -> Iterator[Series]:
        answer: list[Series] = []
        for series in self._parsed():
            if series is None:
                yield from self._stepped(answer)
                answer = []
            else:
                answer.append(series)
        yield from self._stepped(answer)
        self._check_wrapping()

    def _parsed(self) -> Iterator[Series | None]:
        """None between two answers."""
        decode = json.JSONDecoder().raw_decode
        pieces, text, at, line = self._pieces, "", 0, 1
        with progress_step("Reading the series", self._document.size) as progress:
            while True:
                found, parsed = _SERIES.search(text, at), None
                # It may be whole once the next piece is read.
                with suppress(ValueError, RecursionError):
                    parsed = decode(text, found.start()) if found else None
                if found and parsed:
                    between = text[at : found.start()]
                    line += between.count("\n")
                    if between.strip() != ",":
                        self._wrap(between)
                        yield None
                    raw, at = parsed
                    if series := self._series(raw, text[found.start() : at], line):
                        yield series
                    line += text.count("\n", found.start(), at)
                elif len(text) - at > _LONGEST_SERIES:
                    raise self._document.refusal(_CUT_OFF, line)
                elif piece := next(pieces, ""):
                    text, at = text[at:] + piece, 0
                    progress.done += len(piece)
                elif found:
                    raise self._document.refusal(_CUT_OFF, line + text.count("\n", at))
                else:
                    self._wrap(text[at:])
                    return

    def _wrap(self, text: str) -> None:
        if not self._wrapping and text.startswith('{"clustervet":'):
            self.stated = json.loads(text.partition("\n")[0])["clustervet"]
        self._wrapping.append(text)
        if len(text) > _LONGEST_WRAPPING or len(self._wrapping) > 100_000:
            raise self._document.refusal(_CUT_OFF)

    def _check_wrapping(self) -> None:
        """With their series taken out, the answers must still be whole."""
        text = "".join(self._wrapping)
        # Answers that were appended to one file have no line end between them.
        text = re.sub(r'\}\s*(?=\{\s*"(?:status|data)")', "}\n", text)
        found = find_values(text, range(1, len(text) + 2), file=self._document.name)
        # jq leaves a bare list of series.
        if not found and "".join(text.split()).replace("[]", ""):
            raise self._document.refusal(_CUT_OFF)
        for _, value in found:
            if isinstance(value, str):
                raise self._document.refusal(_CUT_OFF)
            for answer in value if isinstance(value, list) else [value]:
                if answer.get("status") == "error":
                    raise self._document.refusal(_FAILED)
                if answer.get("warnings") or answer.get("isPartial"):
                    raise self._document.refusal(_PARTIAL)

    def _series(self, raw: dict[str, Any], text: str, line: int) -> Series | None:
        if "value" in raw:
            raise self._document.refusal(_NOT_A_RANGE, line)
        if not (samples := raw.get("values")):
            return None
        times = list(map(itemgetter(0), samples))
        if times != self._times:
            self._times, self._breaks = times, self._breaks_in(times, line)
        spacing, starts = self._breaks
        values = list(map(itemgetter(1), samples)) if self._wants_values(raw["metric"]) else None
        if values and values.count(values[0]) < len(values):
            changes = compress(count(1), map(ne, values, islice(values, 1, None)))
            starts = sorted({*starts, *changes})
        runs, place, here = [], 0, line
        for first, after in zip(starts, [*starts[1:], len(times)], strict=True):
            if "\n" in text and (at := text.find(str(int(times[first])), place)) >= 0:
                here, place = here + text.count("\n", place, at), at
            value = float(values[first]) if values else 1.0
            if isfinite(value):
                runs.append(Run(times[first], times[after - 1], value, (line, here)))
        return Series(raw["metric"], runs, spacing)

    def _breaks_in(self, times: list[float], line: int) -> tuple[float | None, list[int]]:
        """The spacing, and the first sample of each stretch that keeps to it."""
        apart = list(map(sub, islice(times, 1, None), times))
        spacing = min(apart, default=None)
        in_order = spacing is None or spacing > 0
        if not (in_order and int(times[0]) in _YEARS and int(times[-1]) in _YEARS):
            raise self._document.refusal(_CUT_OFF, line)
        even = (spacing or 0) + min((spacing or 0) / 4, _DRIFT_S)
        if max(apart, default=0) <= even:
            return spacing, [0]
        return spacing, [0, *(at for at, gap in enumerate(apart, 1) if gap > even)]

    def _stepped(self, answer: list[Series]) -> Iterator[Series]:
        """An answer does not state its step, so that is the least spacing of all its series."""
        spacings = (each.spacing for each in answer if each.spacing)
        step = self.stated.get("step") or min(spacings, default=self.step)
        if not answer:
            return
        if step is None:
            raise self._document.refusal(_NOT_A_RANGE)
        self.step = max(self.step or 0, step)
        for series in answer:
            runs = series.runs
            if series.spacing and series.spacing > _SLACK * step:
                runs = [
                    run._replace(start=at, end=at)
                    for run in runs
                    for at in _every(series.spacing, run.start, run.end)
                ]
            series.runs = [
                Run(run.start, _end(run, after, step), run.value, run.lines)
                for run, after in zip_longest(runs, runs[1:])
            ]
            yield series


def _every(spacing: float, first: float, last: float) -> list[float]:
    return [first + n * spacing for n in range(round((last - first) / spacing) + 1)]


def _end(run: Run, after: Run | None, step: float) -> float:
    return after.start if after and after.start - run.end <= _SLACK * step else run.end + step

"""The tables that sacct and sacctmgr print."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from itertools import chain, compress, groupby

from clustervet.intake.document import Document, Stretch
from ratings.readers.logs import Log

_DASHES = re.compile(r"-++(?: -++)++ *")

#: The characters of a heading row. `--delimiter` may put any in place of the pipe.
HEADINGS = r"[\w +|#,;^~@!%\t]"
_DELIMITER = re.compile(r"[|#,;^~@!%\t]++")

#: So few that a header or a damaged line sends little else the slow way.
_BATCH_LINES = 1000
_MOST_SHAPES = 200_000

Row = dict[str, str]
Columns = dict[str, Sequence[str]]


class _Kind(IntEnum):
    """What a line of some shape is. Only an unwanted row is false."""

    UNWANTED = 0
    #: Splitting it at each delimiter gives its cells.
    PLAIN = 1
    IRREGULAR = 2
    NO_ROW = 3


class Table:
    """The rows under each matching header, with pipes or in fixed width, by lower-case heading."""

    def __init__(self, log: Log, header: re.Pattern[str], is_row: Callable[[Row], bool]) -> None:
        #: How many rows `columns` has left out.
        self.unwanted = 0
        self._log, self._header, self._is_row = log, header, is_row
        self._names: list[str] = []
        self._spans: list[tuple[int, int]] = []
        self._delimiter = ""
        self._kinds: dict[str, _Kind] = {}

    def rows(self, document: Document) -> Iterator[tuple[int, Row]]:
        for batch in self._batches(document):
            yield from self._rows(batch)

    def columns(
        self, document: Document, wanted: Callable[[Row], bool]
    ) -> Iterator[tuple[Sequence[int], Columns]]:
        """The wanted rows and their lines, some hundreds at a time and many times faster.

        Lines are judged by their shapes, so neither `wanted` nor `is_row` may tell digits apart.
        """
        for batch in self._batches(document):
            kinds = self._kinds_of(batch.shapes, wanted)
            if _Kind.NO_ROW in kinds:
                found = list(self._rows(batch))
                kept = [(number, row) for number, row in found if wanted(row)]
                self.unwanted += len(found) - len(kept)
                for names, group in groupby(kept, lambda pair: tuple(pair[1])):
                    numbers, rows = zip(*group, strict=True)
                    yield numbers, {name: [row[name] for row in rows] for name in names}
                continue
            texts = list(compress(batch.texts, kinds))
            self.unwanted += len(kinds) - len(texts)
            if _Kind.IRREGULAR in kinds:
                cells = list(chain.from_iterable(map(self._cells, texts)))
            else:
                cells = "\n".join(texts).replace(self._delimiter, "\n").split("\n")
            if texts:
                width = len(self._names)
                columns: Columns = {name: cells[at::width] for at, name in enumerate(self._names)}
                yield list(compress(batch.numbers, kinds)), columns

    def _batches(self, document: Document) -> Iterator[Stretch]:
        for numbers, texts, shapes, command in document.stretches():
            if command:
                self._start([])
                continue
            for at in range(0, len(texts), _BATCH_LINES):
                part = slice(at, at + _BATCH_LINES)
                yield Stretch(numbers[part], texts[part], shapes[part])

    def _start(self, names: list[str], delimiter: str = "") -> None:
        self._names, self._delimiter, self._spans, self._kinds = names, delimiter, [], {}

    def _rows(self, batch: Stretch) -> Iterator[tuple[int, Row]]:
        for number, text in zip(batch.numbers, batch.texts, strict=True):
            names, piped = self._names, self._delimiter
            if self._header.match(text):
                delimiter = found[0] if (found := _DELIMITER.search(text)) else ""
                headings = text.split(delimiter or None)
                self._start([name.strip().lower() for name in headings], delimiter)
            elif names and not piped and not self._spans:
                self._spans = [found.span() for found in re.finditer("-+", text)]
                if not _DASHES.fullmatch(text) or len(self._spans) != len(names):
                    self._log.damaged(number)
                    self._start([])
            elif names and text.strip():
                cells = self._cells(text)
                row = dict(zip(names, cells, strict=False))
                if len(cells) == len(names) and self._is_row(row):
                    yield number, row
                elif cells and (
                    len(cells) > 1 if piped else self._is_row(row | {"state": "UNKNOWN"})
                ):
                    self._log.damaged(number)

    def _cells(self, text: str) -> list[str]:
        if self._delimiter:
            return _piped(text, self._names, self._delimiter)
        return _fixed(text, self._spans)

    def _kinds_of(self, shapes: list[str], wanted: Callable[[Row], bool]) -> list[_Kind]:
        if not (self._delimiter or self._spans):
            return [_Kind.NO_ROW]
        if len(self._kinds) > _MOST_SHAPES:
            self._kinds = {}
        with suppress(KeyError):
            return list(map(self._kinds.__getitem__, shapes))
        for shape in set(shapes).difference(self._kinds):
            self._kinds[shape] = self._kind(shape, wanted)
        return list(map(self._kinds.__getitem__, shapes))

    def _kind(self, shape: str, wanted: Callable[[Row], bool]) -> _Kind:
        cells = self._cells(shape)
        row = dict(zip(self._names, cells, strict=False))
        if len(cells) != len(self._names) or not self._is_row(row) or self._header.match(shape):
            return _Kind.NO_ROW
        if not wanted(row):
            return _Kind.UNWANTED
        plain = self._delimiter and cells == shape.split(self._delimiter)
        return _Kind.PLAIN if plain else _Kind.IRREGULAR


def _piped(text: str, names: list[str], delimiter: str) -> list[str]:
    cells = text.split(delimiter)
    free = next((at for at, name in enumerate(names) if name in ("jobname", "reason")), None)
    if delimiter == "," and "nodelist" in names:
        free = names.index("nodelist")
    # Slurm does not quote a delimiter in a job's name or a drain's reason.
    if free is not None and (extra := len(cells) - len(names)) > 0:
        cells[free : free + extra + 1] = [delimiter.join(cells[free : free + extra + 1])]
    return [cell.strip() for cell in cells]


def _fixed(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """Widths are in bytes, of whichever encoding the file was first written in."""
    for encoding in ("utf-8", "cp949", "cp1252"):
        data = text.encode(encoding, "replace")
        if not any(data[end : end + 1].strip() for _, end in spans):
            return [data[start:end].decode(encoding, "ignore").strip() for start, end in spans]
    return []

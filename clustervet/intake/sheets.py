"""Splits delimited text and workbooks into numbered rows of text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Protocol
from weakref import WeakKeyDictionary

from clustervet.i18n.messages import msg
from clustervet.intake.document import MAX_WHOLE_BYTES, Document

MAX_WORKBOOK_CELLS = 20_000_000

Rows = Iterator[tuple[int, list[str]]]
_CELL_REFERENCE = re.compile(rb'<(?:\w+:)?c [^<>]{0,80}?\br="([A-Z]{1,3})(\d{1,7})"')


class _RowSource(Protocol):
    def __call__(self, *, whole: bool) -> Rows: ...


@dataclass(frozen=True)
class Sheet:
    """One way to see a file as rows: a worksheet, or the text split at one separator."""

    rows: _RowSource
    name: str = ""
    separator: str = ""


#: Each table format looks for its header, and a workbook is slow to load.
_LOADED: WeakKeyDictionary[Document, list[Sheet]] = WeakKeyDictionary()


def is_workbook(document: Document) -> bool:
    if not document.opening.startswith(b"PK\x03\x04"):
        return False
    try:
        with zipfile.ZipFile(document.path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except zipfile.BadZipFile:
        return False


def sheets(document: Document) -> list[Sheet]:
    if is_workbook(document):
        if document not in _LOADED:
            _LOADED[document] = _worksheets(document)
        return _LOADED[document]
    if document.binary:
        return []
    return [Sheet(partial(_split, document, mark), separator=mark) for mark in ",;\t|"]


def _split(document: Document, separator: str, *, whole: bool) -> Rows:
    text = document.text() if whole else document.opening_text[:100_000]
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
    start, offset = 1, 0
    try:
        for cells in reader:
            if whole and reader.line_num > start and _swallows_rows(cells, separator):
                # Read strictly, a stray mark is an error and a real paragraph is not.
                record = [text[offset : lines.tell()]]
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            yield start, cells
            start, offset = reader.line_num + 1, lines.tell()
    except csv.Error:
        if whole:
            cause = msg("table.open_quote", "a quotation mark is never closed, or a cell is huge")
            raise document.refusal(cause, start) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """An unclosed quotation mark makes the last cell of its row take in the rows after it."""
    last = cells[-1] if cells else ""
    later = last.splitlines()[1:]
    return any(line.count(separator) >= max(len(cells) - 1, 1) for line in later)


def _worksheets(document: Document) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _limit_expansion(document)
        with document.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        grids = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        cause = msg("table.damaged", "the workbook is damaged; save it again")
        raise document.refusal(cause) from None
    return [Sheet(partial(_grid_rows, grid), name=name) for name, grid in grids.items()]


def _limit_expansion(document: Document) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    cause = msg("table.too_large", "the workbook unpacks to too many cells; save it as CSV")
    with zipfile.ZipFile(document.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_WHOLE_BYTES:
            raise document.refusal(cause)
        cells = 0
        for name in (name for name in archive.namelist() if name.endswith(".xml")):
            width = height = 0
            with archive.open(name) as part:
                while piece := part.read(1 << 22):
                    if found := _CELL_REFERENCE.findall(piece):
                        width = max(width, *map(_column_number, {cell[0] for cell in found}))
                        height = max(height, *(int(cell[1]) for cell in found))
            cells += width * height
            if cells > MAX_WORKBOOK_CELLS:
                raise document.refusal(cause)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _grid_rows(grid: Sequence[Sequence[object]], *, whole: bool) -> Rows:
    return ((number, [_cell_text(cell) for cell in row]) for number, row in enumerate(grid, 1))


def _cell_text(cell: object) -> str:
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        # A stored 1.234 is not in doubt, as the same text in a cell would be.
        return text + "0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", text) else text
    return str(cell)

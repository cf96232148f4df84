"""Splits delimited text and workbooks into numbered rows of text."""

import csv
import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Protocol, cast
from weakref import WeakKeyDictionary

from clustervet.i18n.messages import msg
from clustervet.intake.document import MAX_WHOLE_BYTES, Document
from clustervet.intake.formulas import CELL_REFERENCE, column_number, failed_formulas

MAX_WORKBOOK_CELLS = 20_000_000
_MAX_MERGED_CELLS = 2_000_000
_STYLES = "xl/styles.xml"

Rows = Iterator[tuple[int, list[str]]]
_Grid = list[list[object]]
#: A row and a column, counted from 0.
_Place = tuple[int, int]
#: A day or more, in a cell formatted as a clock, comes as a date counted from this.
_DAY_ZERO = datetime.combine(date(1899, 12, 31), time())
_TOO_LARGE = msg("table.too_large", "the workbook unpacks to too many cells; save it as CSV")


class _RowSource(Protocol):
    def __call__(self, *, whole: bool) -> Rows: ...


@dataclass(frozen=True)
class Sheet:
    """One way to see a file as rows: a worksheet, or the text split at one separator."""

    rows: _RowSource
    name: str = ""
    separator: str = ""
    #: By line and position, the text of a merged cell that reaches there from the left.
    merged_across: Mapping[tuple[int, int], str] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not any("".join(row).strip() for _, row in self.rows(whole=False))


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


def number_formats(document: Document) -> list[str]:
    """Those that a workbook defines. They may be all that names its currency."""
    if not is_workbook(document):
        return []
    with zipfile.ZipFile(document.path) as archive:
        styles = archive.read(_STYLES) if _STYLES in archive.namelist() else b""
    codes = re.findall('formatCode="([^"]*)"', styles.decode(errors="replace"))
    return list(map(html.unescape, codes))


def with_only(document: Document, chosen: Sequence[Sheet]) -> Document:
    """The workbook as if these were all its sheets."""
    part = copy(document)
    _LOADED[part] = list(chosen)
    return part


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
        failed = failed_formulas(document.path)
        found = []
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name)
            grid = cast(_Grid, sheet.to_python(skip_empty_area=False))
            _write_in(grid, failed.get(name, {}))
            across = _unmerge(document, grid, sheet.merged_cell_ranges or [])
            found.append(Sheet(partial(_grid_rows, grid), name=name, merged_across=across))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        cause = msg("table.damaged", "the workbook is damaged; save it again")
        raise document.refusal(cause) from None
    return found


def _write_in(grid: _Grid, texts: Mapping[_Place, str]) -> None:
    """The grid stops at the last value, so it may have to grow."""
    if not texts:
        return
    grid += ([] for _ in range(len(grid), max(row for row, _ in texts) + 1))
    width = max(len(grid[0]), *(column + 1 for _, column in texts))
    for cells in grid:
        cells += [""] * (width - len(cells))
    for (row, column), text in texts.items():
        grid[row][column] = text


def _unmerge(
    document: Document, grid: _Grid, ranges: Sequence[tuple[_Place, _Place]]
) -> dict[tuple[int, int], str]:
    """Give a merged cell's value to each row that it spans, and return `Sheet.merged_across`."""
    # A row with nothing of its own is only the lower half of a tall one.
    used = [any(cell != "" for cell in cells) for cells in grid] if ranges else []
    across: dict[tuple[int, int], str] = {}
    covered = 0
    for (top, left), (bottom, right) in ranges:
        rows = range(top, min(bottom + 1, len(grid)))
        columns = range(left, min(right + 1, len(grid[top])) if rows else 0)
        covered += len(rows) * len(columns)
        if covered > _MAX_MERGED_CELLS:
            raise document.refusal(_TOO_LARGE)
        for row in (row for row in rows if columns and used[row]):
            grid[row][left] = grid[top][left]
            across |= {(row + 1, column): _cell_text(grid[top][left]) for column in columns[1:]}
    return across


def _limit_expansion(document: Document) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    with zipfile.ZipFile(document.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_WHOLE_BYTES:
            raise document.refusal(_TOO_LARGE)
        cells = 0
        for name in (name for name in archive.namelist() if name.endswith(".xml")):
            width = height = 0
            with archive.open(name) as part:
                while piece := part.read(1 << 22):
                    if found := CELL_REFERENCE.findall(piece):
                        width = max(width, *map(column_number, {cell[0] for cell in found}))
                        height = max(height, *(int(cell[1]) for cell in found))
            cells += width * height
            if cells > MAX_WORKBOOK_CELLS:
                raise document.refusal(_TOO_LARGE)


def _grid_rows(grid: Sequence[Sequence[object]], *, whole: bool) -> Rows:
    return ((number, [_cell_text(cell) for cell in row]) for number, row in enumerate(grid, 1))


def _cell_text(cell: object) -> str:
    if isinstance(cell, date) and (cell.year, cell.month) < (1900, 3):
        cell = datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO
    if isinstance(cell, timedelta) and cell >= timedelta():
        hours, rest = divmod(cell, timedelta(hours=1))
        return f"{hours}:{str(rest).removeprefix('0:')}"
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        # A stored 1.234 is not in doubt, as the same text in a cell would be.
        return text + "0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", text) else text
    return str(cell)

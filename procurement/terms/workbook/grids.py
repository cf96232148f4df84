"""Loads a workbook's cells with their formats, which tell 0.995 from 99.5%."""

import warnings
import zipfile
from dataclasses import dataclass
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from procurement.terms.workbook.values import Cell, word_of

_MAX_UNPACKED_BYTES = 30_000_000
_HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class Grid:
    name: str
    #: The cells that hold something, by row and column.
    rows: dict[int, dict[int, Cell]]

    def cell(self, row: int, column: int) -> Cell:
        return self.rows.get(row, {}).get(column) or Cell(_place(self.name, row, column))

    def header(self, *headings: str) -> tuple[int, dict[str, int]] | None:
        """The first row with all these headings, and the column of each heading in it."""
        for row in list(self.rows)[:_HEADER_WITHIN_ROWS]:
            columns = {cell.word: at for at, cell in reversed(self.rows[row].items())}
            if all(word_of(heading) in columns for heading in headings):
                return row, columns
        return None


def load_grids(document: Document) -> list[Grid]:
    try:
        with zipfile.ZipFile(document.path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= _MAX_UNPACKED_BYTES:
            return _grids(document)
        cause = msg("workbook.too_large", "is too large to be a bid; remove any pictures from it")
    # openpyxl has no error of its own for a damaged file.
    except Exception:
        cause = msg(
            "workbook.unreadable",
            "cannot be opened as a workbook; save it as .xlsx, without a password",
        )
    raise document.refusal(cause)


def _grids(document: Document) -> list[Grid]:
    with document.path.open("rb") as file, warnings.catch_warnings():
        # These are about features that openpyxl would lose on saving.
        warnings.simplefilter("ignore")
        typed, results = (load_workbook(file, read_only=True, data_only=d) for d in (False, True))
        return [_grid(*pair) for pair in zip(typed.worksheets, results.worksheets, strict=True)]


def _grid(typed: Any, results: Any) -> Grid:
    typed.reset_dimensions()
    results.reset_dimensions()
    rows: dict[int, dict[int, Cell]] = {}
    for pair in zip(typed.iter_rows(), results.iter_rows(), strict=True):
        for entry, result in zip(*pair, strict=True):
            if entry.value is None:
                continue
            # A formula whose result is empty text is saved with the type of text.
            lost = result.value is None and result.data_type == "n"
            rows.setdefault(entry.row, {})[entry.column] = Cell(
                _place(typed.title, entry.row, entry.column),
                result.value,
                result.number_format or "",
                broken=lost or result.data_type == "e",
            )
    return Grid(typed.title, rows)


def _place(sheet: str, row: int, column: int) -> str:
    return f"sheet {sheet}, cell {get_column_letter(column)}{row}"

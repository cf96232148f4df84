"""The mark by which a workbook that was sent out is known again when it comes back.

It is text in a hidden column of every sheet. A document's properties would be lost to some
spreadsheet programs, and a sheet of its own to anyone who returns one sheet, or saves it as CSV.
"""

import re
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from clustervet.intake.document import Document
from clustervet.intake.sheets import sheets

if TYPE_CHECKING:
    from openpyxl import Workbook

_TEXT = re.compile(r"ClusterVet stamp ([a-z]{1,20})/([0-9a-f]{1,32})/([0-9]{1,9})")
_WITHIN_ROWS = 50


@dataclass(frozen=True, order=True)
class Stamp:
    kind: str
    #: The record that it was made for, in hexadecimal or decimal digits.
    subject: str
    revision: int = 0

    def __str__(self) -> str:
        return f"ClusterVet stamp {self.kind}/{self.subject}/{self.revision}"


def add_stamp(book: "Workbook", stamp: Stamp) -> None:
    """Call it last, once each sheet has its full width."""
    for sheet in book.worksheets:
        cell = sheet.cell(1, sheet.max_column + 1, str(stamp))
        sheet.column_dimensions[cell.column_letter].hidden = True


def stamps_in(document: Document) -> list[Stamp]:
    """Several, if sheets of different workbooks were put together."""
    rows = (
        row for sheet in sheets(document) for row in islice(sheet.rows(whole=False), _WITHIN_ROWS)
    )
    found = (_TEXT.fullmatch(cell.strip()) for _, cells in rows for cell in cells)
    return sorted({Stamp(each[1], each[2], int(each[3])) for each in found if each})

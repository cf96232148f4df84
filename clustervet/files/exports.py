"""Tables as CSV or XLSX, in which text that a user typed never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
Rows = Iterable[Sequence[object]]

_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def csv_bytes(rows: Rows) -> bytes:
    """With a BOM, without which Excel misreads UTF-8. Unknown is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _csv_cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _STARTS_A_FORMULA.match(value) else value


def unguarded(text: str) -> str:
    """A cell without the apostrophe that `csv_bytes` may have put before it."""
    return text[1:].lstrip() if text[:1] == "'" and _STARTS_A_FORMULA.match(text, 1) else text


def append_row(sheet: "Worksheet", row: Sequence[object]) -> None:
    from openpyxl.cell import WriteOnlyCell

    cells = [WriteOnlyCell(sheet, _xlsx_cell(value)) for value in row]
    for cell in cells:
        if isinstance(cell.value, str):
            cell.data_type = "s"
    sheet.append(cells)


def xml_safe(text: str) -> str:
    return _NOT_IN_XML.sub("", text)


def _xlsx_cell(value: object) -> Any:
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return xml_safe(value)[:32767] if isinstance(value, str) else value


def xlsx_bytes(sheets: Mapping[str, Rows]) -> bytes:
    """A sheet for each table, whose first row is its heading."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            append_row(sheet, row)
        sheet.freeze_panes = "A2"
        for number, column in enumerate(sheet.iter_cols(max_row=min(sheet.max_row, 200)), 1):
            longest = max(len(str(cell.value or "")) for cell in column)
            sheet.column_dimensions[get_column_letter(number)].width = min(longest + 3, 70)
            column[0].font = Font(bold=True)
            for cell in column:
                cell.alignment = Alignment(vertical="top", wrap_text=longest > 67)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()

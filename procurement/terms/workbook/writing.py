"""Lays out the bid workbook."""

import io
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from math import ceil
from operator import attrgetter
from typing import Any
from unicodedata import east_asian_width

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from clustervet.files.exports import append_row
from clustervet.intake.stamps import Stamp, add_stamp
from clustervet.terms.declaration import Unit
from clustervet.terms.tree import Shape, TermInfo
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from procurement.terms.workbook import cover as _cover
from procurement.terms.workbook.layout import (
    ANSWER,
    ANSWERED_ON,
    COLUMNS,
    DOCUMENT,
    ENTRIES,
    FIELDS,
    KEY,
    PAGE,
    STATEMENTS,
    TERM,
    TERMS,
    UNIT,
    asking,
    columns_of,
    heading_of,
    sheet_of,
)
from ratings.records import ClusterSpec
from ratings.scoring.method import Method
from ratings.scoring.questionnaire import Reply, questions_for, write_questionnaire

_SHADE = PatternFill("solid", "FFF9E5")
_BAND = PatternFill("solid", "DDE6F0")
_LINE = Side("thin", color="BBBBBB")
_WRAPPED = Alignment(horizontal="left", vertical="top", wrap_text=True)
_BOLD = Font(name="Calibri", size=11, bold=True)
_TITLE = Font(name="Calibri", size=14, bold=True)
QUIET_FONT = Font(name="Calibri", size=10, color="595959")
KEY_FONT = Font(name="Calibri", size=8, color="767676")
_DATE = "yyyy-mm-dd"
_SPARE_ENTRIES = 4
_PERIODS = 3
_CITING = {DOCUMENT: 26, PAGE: 7, KEY: 34}
_LONGEST_DROP_DOWN = 250


def write(tender: TenderTerms, method: Method, bid: BidTerms | None, stamp: Stamp | None) -> bytes:
    book = new_book()
    _start(book.worksheets[0], tender)
    for title in _cover.SHEETS:
        sheet = book.create_sheet(title)
        if title == "Questions":
            _questions(sheet, method, tender, bid)
        else:
            fields = [field for field in FIELDS.values() if sheet_of(field) == title]
            write_fields(Form(sheet, tender, bid), fields)
    return saved(book, stamp)


def new_book() -> Workbook:
    book = Workbook()
    book.properties.creator = "ClusterVet"
    return book


def write_fields(form: "Form", fields: list[TermInfo]) -> None:
    if form.sheet.title == "Lists":
        _lists(form, fields)
    elif form.sheet.title == "Accounts":
        _accounts(form)
    else:
        _terms(form, fields)


def saved(book: Workbook, stamp: Stamp | None) -> bytes:
    if stamp:
        add_stamp(book, stamp)
    for sheet in book.worksheets:
        sheet.sheet_view.showGridLines = False
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def add_row(sheet: Any, values: Sequence[object]) -> list[Any]:
    """A ruled row, tall enough for its wrapped text."""
    append_row(sheet, values)
    row = sheet.max_row
    cells = [sheet.cell(row, column) for column in range(1, len(values) + 1)]
    for cell in cells:
        cell.alignment, cell.border = _WRAPPED, Border(bottom=_LINE)
    _fit(sheet, cells)
    return cells


def _fit(sheet: Any, cells: Sequence[Any]) -> None:
    lines = 1
    for cell in cells:
        width = sheet.column_dimensions[cell.column_letter].width
        lines = max(lines, ceil(_width_of(str(cell.value or "")) / width))
    sheet.row_dimensions[cells[0].row].height = 15 * min(lines, 20) + 3


def _width_of(text: str) -> int:
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def as_headings(cells: Sequence[Any]) -> None:
    for cell in cells:
        cell.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
        cell.fill = PatternFill("solid", "1F3A5F")


def _band(cells: list[Any]) -> None:
    for cell in cells:
        cell.fill = _BAND
    cells[0].font = _BOLD


def _start(sheet: Any, tender: TenderTerms) -> None:
    sheet.title = "Start here"
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = 34, 90
    add_row(sheet, ["Bid for", tender.title])
    sheet["A1"].font = sheet["B1"].font = _TITLE
    sheet.row_dimensions[1].height = 22 * ceil(len(tender.title) / 65)
    if tender.invented:
        add_row(sheet, ["Example", "This tender and its buyer are invented."])
    for heading, rows in (
        ("What is being bought", _cover.what_is_bought(tender)),
        ("How to fill this in", _cover.INSTRUCTIONS),
        ("The sheets", _cover.SHEETS.items()),
    ):
        append_row(sheet, [None])
        _band(add_row(sheet, [heading, None]))
        for row in rows:
            add_row(sheet, row)


class Form:
    """A sheet whose rows each end in a document, a page and the key that identifies them."""

    def __init__(self, sheet: Any, tender: TenderTerms, bid: BidTerms | None) -> None:
        self.sheet, self.tender, self.bid = sheet, tender, bid
        self._suggested = _cover.suggestions(tender)
        self._width = 0

    def begin(self, columns: Sequence[tuple[str | None, int]]) -> None:
        self._width = len(columns)
        columns = [*columns, *_CITING.items()]
        for number, (_, width) in enumerate(columns, 1):
            self.sheet.column_dimensions[get_column_letter(number)].width = width
        as_headings(add_row(self.sheet, [heading for heading, _ in columns]))
        self.sheet.freeze_panes, self.sheet.print_title_rows = "B2", "1:1"

    def value(self, key: str) -> Any:
        return attrgetter(key)(self.bid) if self.bid else None

    def row(self, values: Sequence[object], key: str | None = None) -> list[Any]:
        cited = self.bid.citations.get(key or "") if self.bid else None
        citation = (cited.document, cited.page) if cited else (None, None)
        cells = add_row(
            self.sheet, [*values, *[None] * (self._width - len(values)), *citation, key]
        )
        cells[-1].font = KEY_FONT
        if key in TERMS:
            cells[-4].font = QUIET_FONT
            shade(cells[-3], "@")
            shade(cells[-2], "General")
        return cells

    def heading(self, key: str, help_: str = "") -> None:
        term = TERMS[key]
        middle = [None] * (self._width - 2)
        cells = self.row([str(term.label), *middle, help_ or str(term.help)], key)
        _band(cells[: self._width])

    def term(self, field: TermInfo, values: Sequence[object]) -> None:
        shown = [_shown(field, value) for value in values]
        unit = field.unit or {date: "date", bool: "Yes or No"}.get(field.kind)
        cells = self.row([str(field.label), *shown, unit, str(field.help)], field.key)
        cells[len(values) + 1].font = QUIET_FONT
        self.invite(field, cells[1 : len(values) + 1])

    def invite(self, field: TermInfo, cells: Sequence[Any], *, strict: bool = True) -> None:
        # A number stays "General", so that typing 99.5% leaves a format which says so.
        for cell in cells:
            whole = field.unit == Unit.ACCOUNTS
            number = "#,##0" if whole and not isinstance(cell.value, float) else "General"
            shade(cell, {str: "@", date: _DATE}.get(field.kind, number))
        fixed = ["Yes", "No"] if field.kind is bool else list(field.options.values())
        words = [w for w in self._suggested.get(field.key, fixed) if _fits_a_drop_down(w)]
        check = DataValidation(allow_blank=True)
        if words and len(",".join(words)) <= _LONGEST_DROP_DOWN:
            check.type, check.formula1 = "list", f'"{",".join(words)}"'
            check.showErrorMessage = strict and bool(fixed)
            check.error = "Choose from the list, or leave the cell empty."
        if field.key in COLUMNS:
            check.prompt, check.showInputMessage = str(field.help), True
        if check.type or check.prompt:
            check.add(f"{cells[0].coordinate}:{cells[-1].coordinate}")
            self.sheet.add_data_validation(check)


def _fits_a_drop_down(word: str) -> bool:
    """Choosing an entry types it into the cell, so it must not read as a formula."""
    return word[0].isalnum() and word.isprintable() and not {",", '"'} & set(word)


def shade(cell: Any, number_format: str) -> None:
    cell.fill, cell.number_format = _SHADE, number_format
    cell.border = Border(left=_LINE, right=_LINE, top=_LINE, bottom=_LINE)


def _shown(field: TermInfo, value: Any) -> object:
    if value is None:
        return None
    if field.kind is bool:
        return "Yes" if value else "No"
    if field.choices:
        return field.options[value]
    if field.kind in (float, Decimal):
        exact = Decimal(str(value))
        # A spreadsheet keeps 15 digits of a number, and all of a text.
        if Decimal(f"{float(exact):.15g}") != exact:
            return f"{exact:f}"
        return int(exact) if exact == int(exact) else float(exact)
    return value


def _terms(form: Form, fields: list[TermInfo]) -> None:
    form.begin([(TERM, 36), (ANSWER, 30), (UNIT, 16), ("Help", 62)])
    for field in fields:
        if field.shape is Shape.GROUP:
            form.heading(field.key)
        elif field.key != "invented":
            form.term(field, [form.value(field.key)])
        elif form.tender.invented or form.value(field.key):
            form.term(field, [form.value(field.key) if form.bid else True])


def _lists(form: Form, fields: list[TermInfo]) -> None:
    beyond_three = max(len(columns_of(field)) for field in fields) - 3
    form.begin([("List", 44), (None, 30), (None, 14), *[(None, 18)] * beyond_three, ("Help", 52)])
    for field in fields:
        columns = columns_of(field)
        entries, help_ = form.value(field.key), str(field.help)
        form.heading(field.key, help_ + " Write None if there are none." * field.may_state_none)
        headings = [heading_of(column) for column in columns]
        for cell in form.row(headings, field.key + ENTRIES)[: len(headings)]:
            cell.font = _BOLD
        values = [
            [_shown(c, getattr(entry, c.name) if c.key in COLUMNS else entry) for c in columns]
            for entry in entries or ()
        ]
        if field.may_state_none and entries == ():
            values = [["None"]]
        rows = [form.row(row) for row in [*values, *[[]] * _SPARE_ENTRIES]]
        for at, column in enumerate(columns):
            form.invite(column, [row[at] for row in rows])
        for column in columns:
            if form.bid and column.key in COLUMNS and column.key in form.bid.citations:
                form.row([f"{field.label}: {column.label}"], column.key)
        append_row(form.sheet, [None])


def _accounts(form: Form) -> None:
    statements = list(form.value(STATEMENTS) or ())
    statements += [None] * max(1, _PERIODS - len(statements))
    periods = [(f"Period {number}", 19) for number in range(1, len(statements) + 1)]
    form.begin([(TERM, 26), *periods, (UNIT, 17), ("Help", 50)])
    form.heading(STATEMENTS)
    for column in columns_of(TERMS[STATEMENTS]):
        form.term(column, [each and getattr(each, column.name) for each in statements])


def _questions(sheet: Any, method: Method, tender: TenderTerms, bid: BidTerms | None) -> None:
    answers = bid.answers if bid else {}
    method = asking(method, set(answers))
    cluster = bid.cluster if bid else ClusterSpec(scheduler=tender.must_haves.scheduler)
    if answers.keys() - {criterion.id for criterion in questions_for(method, cluster)}:
        cluster = ClusterSpec()
    replies = [
        Reply(
            criterion=criterion,
            answer=given.answer,
            document=given.document or "",
            page=given.page,
            independent=given.independent,
            note=given.note,
        )
        for criterion, given in answers.items()
    ]
    write_questionnaire(sheet, method, cluster, title="Security and operations", replies=replies)
    asked = questions_for(method, cluster)
    column, header = sheet.max_column + 1, sheet.max_row - len(asked)
    sheet.column_dimensions[get_column_letter(column)].width = 14
    sheet.cell(header, column, ANSWERED_ON)
    sheet["A1"].font = _TITLE
    as_headings(sheet[header])
    for row, criterion in enumerate(asked, header + 1):
        given = answers.get(criterion.id)
        cell = sheet.cell(row, column, given.dated if given else None)
        cell.alignment = _WRAPPED
        shade(cell, _DATE)
        for answer in sheet[row][2:7]:
            shade(answer, answer.number_format)
        _fit(sheet, sheet[row])

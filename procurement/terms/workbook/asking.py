"""Lays out a dossier's questions, with a cell for each term that would answer one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from openpyxl.utils import get_column_letter

from clustervet.i18n.messages import Message, msg
from clustervet.intake.stamps import Stamp
from clustervet.terms.tree import TermInfo
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from procurement.terms.workbook.layout import (
    DOCUMENT,
    FIELDS,
    INDEPENDENT,
    KEY,
    NOTE,
    PAGE,
    TERMS,
    Ask,
    sheet_of,
)
from procurement.terms.workbook.writing import (
    KEY_FONT,
    QUIET_FONT,
    Form,
    add_row,
    as_headings,
    new_book,
    saved,
    shade,
    write_fields,
)

_TITLE = msg("asking.title", "Questions")
_TRANSLATED = (
    msg("asking.topic", "Topic"),
    msg("asking.question", "Question"),
    msg("asking.answer", "Answer"),
    msg("asking.how", "How to answer"),
)
_WIDTHS = (5, 16, 58, 34, 44, 30, 22, 7, 13, 26)
_IN_WORDS = msg("asking.in_words", "In your own words. Name any file that you send with it.")
_ON_A_CRITERION = msg(
    "asking.criterion",
    "Yes, Partly, No or Not applicable. Name the document that shows it, and write Yes under "
    "Independent if a third party wrote that.",
)


@dataclass(frozen=True)
class _Row:
    ask: Ask
    #: What its Answer cell states, or "" where it takes words.
    key: str
    #: Its terms that have their rows on other sheets.
    elsewhere: tuple[TermInfo, ...]


def write(
    asks: Sequence[Ask],
    tender: TenderTerms,
    bid: BidTerms,
    worded: Callable[[Message], str],
    stamp: Stamp | None,
) -> bytes:
    book, rows = new_book(), _placed(asks)
    sheet = book.worksheets[0]
    sheet.title = worded(_TITLE)
    for number, width in enumerate(_WIDTHS, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    headings = ["#", *map(worded, _TRANSLATED), NOTE, DOCUMENT, PAGE, INDEPENDENT, KEY]
    as_headings(add_row(sheet, headings))
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    form = Form(sheet, tender, bid)
    for number, row in enumerate(rows, 1):
        _question(form, number, row, worded)
    wanted = {term for row in rows for term in row.elsewhere}
    fields = [field for field in FIELDS.values() if field in wanted]
    for title in dict.fromkeys(map(sheet_of, fields)):
        on_it = [field for field in fields if sheet_of(field) == title]
        write_fields(Form(book.create_sheet(title), tender, bid), on_it)
    return saved(book, stamp)


def _placed(asks: Sequence[Ask]) -> list[_Row]:
    """A term has one cell, however many questions touch on it."""
    beside = {ask.answered_by: ask for ask in reversed(asks) if ask.answered_by}
    return [
        _Row(ask, ask.answered_by, ())
        if beside.get(ask.answered_by) is ask
        else _Row(ask, "", tuple(FIELDS[k] for k in ask.terms if k in FIELDS and k not in beside))
        for ask in asks
    ]


def _question(form: Form, number: int, row: _Row, worded: Callable[[Message], str]) -> None:
    texts = (worded(row.ask.topic), worded(row.ask.text), None, worded(_how(row)))
    cells: list[Any] = add_row(form.sheet, [number, *texts, *[None] * 4, row.key or None])
    _, _, _, answer, how, note, document, page, independent, key = cells
    how.font, key.font = QUIET_FONT, KEY_FONT
    for cell in (answer, note, document):
        shade(cell, "@")
    shade(page, "General")
    if row.key in FIELDS:
        form.invite(FIELDS[row.key], [answer], strict=False)
    elif row.key:
        form.invite(TERMS["answers.answer"], [answer], strict=False)
        form.invite(TERMS["answers.independent"], [independent])


def _how(row: _Row) -> Message:
    if row.elsewhere:
        return msg(
            "asking.elsewhere",
            "On sheet {sheets}, fill in: {terms:; }.",
            sheets=list(dict.fromkeys(map(sheet_of, row.elsewhere))),
            terms=[term.label for term in row.elsewhere],
        )
    if row.key not in FIELDS:
        return _ON_A_CRITERION if row.key else _IN_WORDS
    term = FIELDS[row.key]
    unit = Message(f"term.{term.key}.unit", term.unit)
    if term.kind is date or term.unit:
        return msg(
            "asking.with_unit",
            "{term} ({unit}). {help}",
            term=term.label,
            unit=unit if term.unit else "YYYY-MM-DD",
            help=term.help,
        )
    return msg("asking.plain", "{term}. {help}", term=term.label, help=term.help)

"""Reads a returned questions workbook. An answer that is no term's value is kept as words."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from clustervet import schema
from clustervet.errors import InputError
from clustervet.intake.document import Document
from clustervet.terms.differences import Values, values_of
from clustervet.terms.tree import Shape
from procurement.terms.bid import BidTerms
from procurement.terms.merging import displaced_by
from procurement.terms.workbook.grids import Grid
from procurement.terms.workbook.layout import (
    DOCUMENT,
    FIELDS,
    INDEPENDENT,
    KEY,
    NOTE,
    PAGE,
    TERMS,
)
from procurement.terms.workbook.reading import BidCells, QuestionSheet, SheetScan
from procurement.terms.workbook.values import Cell, value_of, word_of
from ratings.scoring.method import Method
from ratings.scoring.questionnaire import answer_in


@dataclass(frozen=True, kw_only=True)
class Reply:
    question: str
    answer: str


@dataclass(frozen=True, kw_only=True)
class Replies:
    #: The terms that it states.
    values: Values
    written: tuple[Reply, ...]
    #: In a workbook with no keys, how many questions were not among those given.
    strangers: int


def read(
    document: Document,
    grids: list[Grid],
    sheet: QuestionSheet,
    *,
    bid: BidTerms,
    method: Method,
    keys: Mapping[str, str],
) -> Replies:
    """`keys` gives the key for each question's text, for a workbook that has no Key column."""
    cells = BidCells(bid)
    for grid in grids:
        if grid is not sheet.grid:
            SheetScan(grid, cells).scan()
    rows = _Rows(sheet, cells, method)
    keyed = sheet.has_keys
    known, strangers = {word_of(text): key for text, key in keys.items()}, 0
    for row in (row for row in sheet.grid.rows if row > sheet.top):
        question = sheet.grid.cell(row, sheet.question).word
        strangers += bool(question) and not keyed and question not in known
        rows.take(row, rows.at(row, KEY).text if keyed else known.get(question, ""))
    cells.settle()
    cells.table["answers"] = rows.answers
    stated = cells.stated_keys() | {f"answers.{criterion}" for criterion in rows.answers}
    try:
        terms = schema.load(BidTerms, _laid_over(_making_room(bid, stated), cells.table))
    except InputError as error:
        cells.locate(error.problems)
    if cells.problems:
        raise InputError.of([replace(problem, file=document.name) for problem in cells.problems])
    stated |= displaced_by(stated)
    values = {key: value for key, value in values_of(terms).items() if key in stated}
    return Replies(values=values, written=tuple(rows.written), strangers=strangers)


def _making_room(bid: BidTerms, stated: set[str]) -> dict[str, Any]:
    """The bid as a table, less the entries and the alternatives that these terms replace."""
    table: dict[str, Any] = schema.dump(bid, brief=True) | {"answers": {}, "citations": {}}
    for key in displaced_by(stated):
        group, _, name = key.partition(".")
        table.get(group, {}).pop(name, None)
    return table


def _laid_over(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _laid_over(below.get(key), value) for key, value in above.items()}
    return above


class _Rows:
    """Sorts the answers on the sheet of questions into terms, criteria and words."""

    def __init__(self, sheet: QuestionSheet, cells: BidCells, method: Method) -> None:
        self._sheet, self._cells, self._method = sheet, cells, method
        self.answers: dict[str, dict[str, object]] = {}
        self.written: list[Reply] = []

    def at(self, row: int, heading: str) -> Cell:
        column = self._sheet.columns.get(word_of(heading))
        return self._sheet.grid.cell(row, column) if column else Cell("")

    def take(self, row: int, key: str) -> None:
        answer = self._sheet.grid.cell(row, self._sheet.answer)
        if self._on_criterion(row, key, answer):
            return
        words = [self.at(row, NOTE).text]
        if not self._on_term(row, key, answer):
            page = self.at(row, PAGE).text
            cited = ", ".join(filter(None, [self.at(row, DOCUMENT).text, page and f"page {page}"]))
            words = [answer.as_shown, *words, cited and f"({cited})"]
        if text := "\n".join(filter(None, words)):
            question = self._sheet.grid.cell(row, self._sheet.question).text
            self.written.append(Reply(question=question, answer=text))

    def _on_criterion(self, row: int, key: str, answer: Cell) -> bool:
        group, _, criterion = key.partition(".")
        value = answer_in(answer.text)
        if group != "answers" or not value or not self._method.criterion(criterion):
            return False
        if criterion in self.answers:
            return False
        entry = {
            TERMS[f"answers.{heading.lower()}"]: self.at(row, heading)
            for heading in (DOCUMENT, PAGE, INDEPENDENT, NOTE)
        }
        self.answers[criterion] = self._cells.entry(entry, key) | {"answer": value}
        return True

    def _on_term(self, row: int, key: str, answer: Cell) -> bool:
        field, cells = FIELDS.get(key), self._cells
        if not field or field.shape is not Shape.ONE or key in cells.terms:
            return False
        with suppress(InputError):
            if value_of(answer, field, cells.currency(field)) is not None:
                cells.terms[key] = answer
                cells.cite(key, self.at(row, DOCUMENT), self.at(row, PAGE))
                return True
        return False

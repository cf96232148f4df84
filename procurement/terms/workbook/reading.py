"""Reads a bid workbook by its keys and headings, so rows, columns and sheets may move."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.terms.differences import Values, values_of
from clustervet.terms.tree import Shape, TermInfo
from procurement.terms.bid import BidTerms
from procurement.terms.merging import EITHER_OR, GPU_PRICES
from procurement.terms.workbook.grids import Grid
from procurement.terms.workbook.layout import (
    ANSWER,
    ANSWERED_ON,
    COLUMNS,
    DOCUMENT,
    ENTRIES,
    FIELDS,
    KEY,
    LISTS,
    PAGE,
    QUESTION_HEADINGS,
    STATEMENTS,
    TERM,
    TERMS,
    UNIT,
    asking,
    columns_of,
    heading_of,
)
from procurement.terms.workbook.values import Cell, value_of, word_of
from ratings.scoring.method import Method
from ratings.scoring.questionnaire import read_questionnaire

_CITATION = (TERMS["citations.document"], TERMS["citations.page"])
_NONE = {"none", "없음"}
_NO_KEY = msg(
    "workbook.no_key",
    "this row has no key, so its answer would be lost; restore the key or clear the cell",
)

#: One entry of a list, or one citation: a cell for each of its fields.
_Entry = dict[TermInfo, Cell]


@dataclass(frozen=True)
class QuestionSheet:
    """The first sheet of a dossier's questions workbook."""

    grid: Grid
    top: int
    columns: dict[str, int]
    question: int
    answer: int

    @property
    def has_keys(self) -> bool:
        """Those of 0.1.0 have none."""
        return word_of(KEY) in self.columns


def question_sheet(grids: list[Grid]) -> QuestionSheet | None:
    for grid in grids:
        for topic, question, answer in QUESTION_HEADINGS:
            if header := grid.header(topic, question, answer):
                top, at = header
                return QuestionSheet(grid, top, at, at[word_of(question)], at[word_of(answer)])
    return None


def read(document: Document, grids: list[Grid], method: Method) -> tuple[BidTerms, Values]:
    """The terms, and the values of those that the workbook has a cell for."""
    bid = BidCells()
    for grid in grids:
        SheetScan(grid, bid).scan()
    if "price.currency" not in bid.terms and question_sheet(grids):
        cause = msg(
            "workbook.only_answers",
            "holds answers to questions, not a bid; upload it to the bid that was asked",
        )
        raise document.refusal(cause)
    if "price.currency" not in bid.terms and not bid.problems:
        raise document.refusal(
            msg(
                "workbook.not_a_bid",
                "no sheet has the price's rows; start from the workbook that the buyer sent",
            )
        )
    bid.settle()
    bid.read_answers(document, grids, method)
    try:
        terms = schema.load(BidTerms, bid.table)
    except InputError as error:
        bid.locate(error.problems)
    if bid.problems:
        raise InputError.of([replace(problem, file=document.name) for problem in bid.problems])
    values = values_of(terms)
    rows = {*bid.citations, *(key for key, entries in bid.lists.items() if entries)}
    keys = [key for key in values if key in rows]
    keys += [f"answers.{each.id}" for each in method.criteria if "answers" in bid.table]
    keys += [f"citations.{key}" for key in bid.citations]
    return terms, {key: values.get(key) for key in keys}


class BidCells:
    """The cells that were found, the table that they make, and the faults so far."""

    def __init__(self, known: BidTerms | None = None) -> None:
        #: For a workbook that holds only some terms, the bid that it adds to.
        self._known = known
        self.terms: dict[str, Cell] = {}
        self.lists: dict[str, list[_Entry]] = defaultdict(list)
        self.citations: dict[str, _Entry] = {}
        self.problems: list[Problem] = []
        self.table: dict[str, Any] = {"price": {}}
        #: By key as the schema's errors spell it, such as "price.tranches[2].gpus".
        self._places: dict[str, str] = {}
        self._stated: set[str] = set()

    def refuse(self, cell: Cell, cause: Message) -> None:
        self.problems.append(Problem(cause, place=cell.place))

    def cite(self, key: str, document: Cell, page: Cell) -> None:
        self.citations[key] = dict(zip(_CITATION, (document, page), strict=True))

    def stated_keys(self) -> set[str]:
        return self._stated | {f"citations.{key}" for key in self.table["citations"]}

    def settle(self) -> None:
        for key, cell in self.terms.items():
            self._put(key, self._value(cell, FIELDS[key], key))
        for key, entries in self.lists.items():
            self._put(key, self._list(FIELDS[key], entries))
        cited = {key: self.entry(e, f"citations.{key}") for key, e in self.citations.items()}
        self.table["citations"] = {key: entry for key, entry in cited.items() if entry}
        for keys in EITHER_OR:
            self._check_one_of(keys)

    def _put(self, key: str, value: object) -> None:
        if value is not None:
            self._stated.add(key)
            *groups, name = key.split(".")
            table = self.table
            for group in groups:
                table = table.setdefault(group, {})
            table[name] = value

    def currency(self, field: TermInfo) -> str | None:
        keys = ("finances.currency",) * field.key.startswith("finances.") + ("price.currency",)
        given = (self.terms[key] for key in keys if key in self.terms)
        codes = [cell.text.upper() for cell in given if not cell.unstated]
        codes += [TERMS[key].value_in(self._known) for key in keys if self._known]
        return next(filter(None, codes), None)

    def _value(self, cell: Cell, field: TermInfo, key: str) -> object:
        self._places[key] = cell.place
        try:
            return value_of(cell, field, self.currency(field))
        except InputError as error:
            self.problems += error.problems
            self._stated.add(key)
            return None

    def entry(self, entry: _Entry, key: str) -> dict[str, object]:
        values = {f.name: self._value(cell, f, f"{key}.{f.name}") for f, cell in entry.items()}
        return {name: value for name, value in values.items() if value is not None}

    def _list(self, field: TermInfo, entries: list[_Entry]) -> list[object] | None:
        values: list[object] = []
        none = None
        for entry in entries:
            filled = [cell for cell in entry.values() if not cell.unstated]
            key = f"{field.key}[{len(values) + 1}]"
            if filled and all(cell.word in _NONE for cell in filled):
                none = filled[0]
            elif filled and not all(cell.word == "na" for cell in filled):
                self._places.setdefault(field.key, filled[0].place)
                single = field.shape is Shape.LIST
                values.append(
                    self._value(filled[0], field, key) if single else self.entry(entry, key)
                )
        if none and values:
            self.refuse(none, msg("workbook.none", "this says None, but the list has entries"))
        return values or ([] if none and field.may_state_none else None)

    def _check_one_of(self, keys: tuple[str, ...]) -> None:
        given = [key for key in keys if key in self._stated]
        labels = [TERMS[key].label for key in keys]
        if len(given) > 1:
            cause = msg("workbook.only_one", "fill in only one of: {terms:; }", terms=labels)
            self.problems += [Problem(cause, place=self._places[key]) for key in given]
        elif not given and keys is GPU_PRICES and not self._known:
            cause = msg("workbook.no_price", "fill in one of: {terms:; }", terms=labels)
            self.problems.append(Problem(cause, place=self._places.get(keys[0], "")))

    def read_answers(self, document: Document, grids: list[Grid], method: Method) -> None:
        found = [(grid, header) for grid in grids if (header := grid.header("Criterion", ANSWER))]
        if not found:
            return
        grid, (_, columns) = found[0]
        try:
            replies = read_questionnaire(document, asking(method, {c.id for c in method.criteria}))
        except InputError as error:
            self.problems += [_in_a_cell(problem, grid, columns) for problem in error.problems]
            return
        answers = self.table["answers"] = {}
        for reply in replies:
            entry = {
                TERMS[f"answers.{name}"]: grid.cell(reply.row or 0, columns[heading])
                for name, heading in (
                    ("document", "document"),
                    ("dated", word_of(ANSWERED_ON)),
                    ("note", "note"),
                )
                if heading in columns
            }
            answers[reply.criterion] = self.entry(entry, f"answers.{reply.criterion}") | {
                "answer": reply.answer,
                "page": reply.page,
                "independent": reply.independent,
            }

    def locate(self, problems: tuple[Problem, ...]) -> None:
        """Move the schema's faults from keys to cells, less those that are already reported."""
        reported = {problem.place for problem in self.problems}
        for problem in problems:
            place, cause = self._places.get(problem.place, problem.place), problem.cause
            if place in reported or (cause.code == "schema.inconsistent" and reported):
                continue
            if cause.code == "schema.missing":
                label = TERMS.get(re.sub(r"\[\d+\]|(?<=^citations)\..*(?=\.)", "", problem.place))
                term = label.label if label else problem.place
                cause = msg("workbook.required", "“{term}” must be filled in", term=term)
            self.problems.append(Problem(cause, place=place))


def _in_a_cell(problem: Problem, grid: Grid, columns: dict[str, int]) -> Problem:
    match = re.search(r"row (\d+), column (.+)$", problem.place)
    if not match or word_of(match[2]) not in columns:
        return problem
    return replace(problem, place=grid.cell(int(match[1]), columns[word_of(match[2])]).place)


class SheetScan:
    """Finds the cells of one sheet's terms, lists and citations."""

    def __init__(self, grid: Grid, bid: BidCells) -> None:
        self._grid, self._bid = grid, bid
        self._columns: dict[str, int] = {}
        self._periods: dict[int, _Entry] = {}
        #: The list whose entries are being read, with the column of each of its fields.
        self._open: tuple[str, dict[TermInfo, int]] | None = None

    def scan(self) -> None:
        grid = self._grid
        header = (
            grid.header(KEY, DOCUMENT, PAGE) or grid.header(KEY, TERM) or grid.header(KEY, "List")
        )
        if header is None:
            self._check_is_not_a_form()
            return
        top, self._columns = header
        needed = [DOCUMENT, PAGE]
        if "list" not in self._columns:
            periods = any(heading.startswith("period") for heading in self._columns)
            needed += [TERM, UNIT] if periods else [ANSWER]
        if lost := [heading for heading in needed if word_of(heading) not in self._columns]:
            self._refuse_heading(top, lost[0])
            return
        if "list" not in self._columns and "answer" not in self._columns:
            self._periods = {
                at: {} for at in range(self._columns["term"] + 1, self._columns["unit"])
            }
        for row in grid.rows:
            if row > top:
                self._row(row)
        self._bid.lists[STATEMENTS] += self._periods.values()

    def _check_is_not_a_form(self) -> None:
        """A bidder may add sheets of their own, but a sheet of ours must not be skipped."""
        for headings, lost in (
            ((TERM, UNIT, "Help"), KEY),
            (("List", "Help", DOCUMENT), KEY),
            (("Category", "Question", "Independent"), "Criterion"),
            (("Category", "Question", "Independent"), ANSWER),
        ):
            header = self._grid.header(*headings)
            if header and word_of(lost) not in header[1]:
                self._refuse_heading(header[0], lost)
                return
        for cells in self._grid.rows.values():
            for cell in cells.values():
                if "." in cell.text and cell.text.removesuffix(ENTRIES) in FIELDS | COLUMNS:
                    cause = msg("workbook.no_header", "restore the row of headings above this key")
                    self._bid.refuse(cell, cause)
                    return

    def _refuse_heading(self, row: int, heading: str) -> None:
        cause = msg("workbook.no_column", "restore the column headed “{heading}”", heading=heading)
        self._bid.refuse(self._grid.cell(row, 1), cause)

    def _at(self, row: int, heading: str) -> Cell:
        return self._grid.cell(row, self._columns[word_of(heading)])

    def _row(self, row: int) -> None:
        cell = self._at(row, KEY)
        key = cell.text
        if not key:
            self._unkeyed(row)
            return
        self._open = None
        if key.endswith(ENTRIES) and (field := LISTS.get(key.removesuffix(ENTRIES))):
            self._open_list(row, field)
        elif key not in FIELDS and key not in COLUMNS:
            cause = msg("workbook.unknown_key", "a bid has no term “{key}”", key=key[:60])
            self._bid.refuse(cell, cause)
        elif key in self._bid.citations:
            first = self._bid.citations[key][_CITATION[0]].place
            cause = msg("workbook.repeated", "this term also has a row at {place}", place=first)
            self._bid.refuse(cell, cause)
        else:
            self._keyed(row, key)

    def _keyed(self, row: int, key: str) -> None:
        self._bid.cite(key, self._at(row, DOCUMENT), self._at(row, PAGE))
        if key.startswith(f"{STATEMENTS}."):
            for column, period in self._periods.items():
                period[COLUMNS[key]] = self._grid.cell(row, column)
        elif key in FIELDS and "answer" in self._columns:
            cell = self._at(row, ANSWER)
            if FIELDS[key].shape is Shape.ONE:
                self._bid.terms[key] = cell
            elif not cell.unstated:
                cause = msg("workbook.heading", "this row is a heading; answer in the rows below")
                self._bid.refuse(cell, cause)

    def _open_list(self, row: int, field: TermInfo) -> None:
        found = {cell.word: at for at, cell in self._grid.rows[row].items()}
        places = {each: found.get(word_of(heading_of(each))) for each in columns_of(field)}
        columns = {each: at for each, at in places.items() if at}
        lost = [each for each in places if each not in columns]
        # A workbook that was sent out before an optional column was added has no such column.
        optional = columns and all(each.default is None for each in lost)
        if lost and optional and not self._has_strays(row, columns):
            lost = []
        for each in lost:
            self._refuse_heading(row, heading_of(each))
        self._open = field.key, {} if lost else columns

    def _has_strays(self, top: int, columns: dict[TermInfo, int]) -> bool:
        """Whether the entries below row `top` have a value under none of these columns."""
        below = (row for row in self._grid.rows if row > top)
        entries = takewhile(lambda row: not self._at(row, KEY).text, below)
        cells = (each for row in entries for each in self._grid.rows[row].items())
        return any(at not in columns.values() and not cell.unstated for at, cell in cells)

    def _unkeyed(self, row: int) -> None:
        if self._open:
            key, columns = self._open
            self._bid.lists[key].append({f: self._grid.cell(row, at) for f, at in columns.items()})
            return
        answers = [self._columns["answer"]] if "answer" in self._columns else list(self._periods)
        if "list" in self._columns:
            answers = [self._columns["list"]]
        for column in answers:
            if not (cell := self._grid.cell(row, column)).unstated:
                self._bid.refuse(cell, _NO_KEY)

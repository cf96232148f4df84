"""The desk questionnaire as a worksheet, which any workbook can carry."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from clustervet.errors import InputError, Problem
from clustervet.files.exports import append_row
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.tables import Column, Table, read_table
from ratings.records import ClusterSpec
from ratings.scoring.findings import attributes
from ratings.scoring.method import Criterion, Method

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

_Value = Literal["yes", "partly", "no", "not-applicable"]

_LABELS: dict[_Value, str] = {
    "yes": "Yes",
    "partly": "Partly",
    "no": "No",
    "not-applicable": "Not applicable",
}
_SPELLINGS: dict[str, _Value] = {
    **{label.casefold(): value for value, label in _LABELS.items()},
    **dict.fromkeys(("y", "true", "예", "네"), "yes"),
    **dict.fromkeys(("n", "false", "아니오", "아니요"), "no"),
    **dict.fromkeys(("partial", "partially"), "partly"),
    **dict.fromkeys(("n/a", "na", "not-applicable"), "not-applicable"),
}
_UNANSWERED = {"", "-", "–", "—", "unknown", "not stated"}
_WIDTHS = {
    "Category": 16,
    "Question": 70,
    "Answer": 16,
    "Document": 30,
    "Page": 7,
    "Independent": 13,
    "Note": 45,
    "Criterion": 28,
}
_COLUMNS = (
    Column("criterion", blanks=True),
    Column("answer", blanks=True),
    *(Column(name, required=False) for name in ("document", "page", "independent", "note")),
)
_INSTRUCTIONS = (
    "Fill in the shaded cells, and leave an answer empty if you do not know it. Name the document "
    "that supports each answer, and send it with this workbook. Independent means that a third "
    "party, such as an auditor, wrote the document. Do not change the Criterion column."
)
_HEADER_ROW = 3
_LAST_PAGE = 100_000


@dataclass(frozen=True, kw_only=True)
class Reply:
    """One answered row. `document` is a name that the provider typed, not a file on record."""

    criterion: str
    answer: _Value
    document: str = ""
    page: int | None = None
    independent: bool = False
    note: str = ""
    row: int | None = None

    @property
    def label(self) -> str:
        return _LABELS[self.answer]


def questions_for(method: Method, cluster: ClusterSpec) -> tuple[Criterion, ...]:
    """In the order of the categories. What the cluster leaves unstated rules no question out."""
    stated = attributes(cluster)

    def applies(criterion: Criterion) -> bool:
        limits = ((value, getattr(criterion.applies, name)) for name, value in stated.items())
        return all(value in allowed for value, allowed in limits if value and allowed)

    order = [category.id for category in method.categories]
    asked = [c for c in method.criteria if c.question and applies(c)]
    return tuple(sorted(asked, key=lambda criterion: order.index(criterion.category)))


def write_questionnaire(
    sheet: "Worksheet",
    method: Method,
    cluster: ClusterSpec,
    *,
    title: str,
    replies: Iterable[Reply] = (),
) -> None:
    """Fill an empty worksheet with the questions that apply, and any replies already given."""
    categories = {category.id: category.title for category in method.categories}
    given = {reply.criterion: reply for reply in replies}
    for row in ([title], [_INSTRUCTIONS], list(_WIDTHS)):
        append_row(sheet, row)
    for criterion in questions_for(method, cluster):
        cells = _cells(given.get(criterion.id))
        append_row(
            sheet, [categories[criterion.category], criterion.question, *cells, criterion.id]
        )
    _lay_out(sheet)
    if sheet.max_row > _HEADER_ROW:
        _offer(sheet, "C", _LABELS.values())
        _offer(sheet, "F", ("Yes", "No"))


def read_questionnaire(document: Document, method: Method) -> tuple[Reply, ...]:
    """The answered rows, from whichever sheet holds them. Every faulty answer is reported."""
    table = read_table(document, _COLUMNS)
    problems: list[Problem] = []
    pages, independent = _pages(table, problems), _independent(table, problems)
    documents, notes = table.texts("document"), table.paragraphs("note")
    replies: dict[str, Reply] = {}
    rows = zip(table.texts("criterion"), table.texts("answer"), strict=True)
    for row, (name, text) in enumerate(rows):
        if text.casefold() in _UNANSWERED:
            continue
        criterion = method.criterion(name) or method.criterion(name.casefold())
        answer = answer_in(text)
        column = "criterion"
        if not name:
            cause = msg("questionnaire.no_criterion", "this answer's criterion has been removed")
        elif criterion is None or not criterion.question:
            cause = msg(
                "questionnaire.unknown",
                "method {version} has no question “{name}”; restore the cell or clear the answer",
                version=method.version,
                name=name[:60],
            )
        elif criterion.id in replies:
            cause = msg(
                "questionnaire.repeated",
                "this question is already answered in row {row}",
                row=replies[criterion.id].row,
            )
        elif answer is None:
            column = "answer"
            cause = msg(
                "questionnaire.answer",
                "“{text}” is not one of {words}; put any explanation under Note",
                text=text[:60],
                words=list(_LABELS.values()),
            )
        else:
            replies[criterion.id] = Reply(
                criterion=criterion.id,
                answer=answer,
                document=documents[row],
                page=pages[row],
                independent=independent[row],
                note=notes[row],
                row=table.lines[row],
            )
            continue
        problems += table.refusal(row, column, cause).problems
    if problems:
        raise InputError.of(problems)
    return tuple(replies.values())


def answer_in(text: str) -> _Value | None:
    return _SPELLINGS.get(text.casefold().rstrip("."))


def _pages(table: Table, problems: list[Problem]) -> list[int | None]:
    pages: list[int | None] = []
    for row, text in enumerate(table.texts("page")):
        page = int(text) if text.isdecimal() and len(text) < 10 else 0
        pages.append(page or None)
        if not 0 < page <= _LAST_PAGE and text.casefold() not in {*_UNANSWERED, "n/a"}:
            cause = msg("questionnaire.page", "“{text}” is not one page's number", text=text[:60])
            problems += table.refusal(row, "page", cause).problems
    return pages


def _independent(table: Table, problems: list[Problem]) -> list[bool]:
    try:
        return [bool(value) for value in table.booleans("independent")]
    except InputError as error:
        problems += error.problems
        return [False] * len(table)


def _cells(reply: Reply | None) -> list[object]:
    if reply is None:
        return [None] * 5
    independent = "Yes" if reply.independent else None
    return [reply.label, reply.document, reply.page, independent, reply.note]


def _lay_out(sheet: "Worksheet") -> None:
    from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

    wrapped = Alignment(vertical="top", wrap_text=True)
    rule, shade = Border(bottom=Side("thin", color="BBBBBB")), PatternFill("solid", "FFF9E5")
    for letter, width in zip("ABCDEFGH", _WIDTHS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    sheet["A1"].font = Font(bold=True, size=14)
    sheet["A2"].alignment = wrapped
    sheet.merge_cells("A2:D2")
    sheet.row_dimensions[2].height = 48
    for row in sheet.iter_rows(min_row=_HEADER_ROW):
        for cell in row:
            cell.alignment, cell.border = wrapped, rule
            if cell.row == _HEADER_ROW:
                cell.font = Font(bold=True)
            elif cell in row[2:7]:
                # As text, a note that starts with a dash or an equals sign stays as it was typed.
                cell.fill, cell.number_format = shade, "General" if cell is row[4] else "@"
    sheet.freeze_panes = f"A{_HEADER_ROW + 1}"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]


def _offer(sheet: "Worksheet", letter: str, words: Iterable[str]) -> None:
    from openpyxl.worksheet.datavalidation import DataValidation

    choice = DataValidation(
        type="list", formula1=f'"{",".join(words)}"', allow_blank=True, showErrorMessage=True
    )
    choice.add(f"{letter}{_HEADER_ROW + 1}:{letter}{sheet.max_row}")
    sheet.add_data_validation(choice)

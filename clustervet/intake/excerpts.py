"""The few lines of a file that a citation points at, with their secrets removed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.redaction import redact
from clustervet.intake.sheets import is_workbook, sheets
from clustervet.intake.unwrap import without_colours

MAX_CITED_LINES = 20
PAGE_LINES = 100

_CONTEXT_LINES = 12
_MAX_CHARACTERS = 1000
_MAX_COLUMNS = 40
#: Workbooks and PDFs are parsed whole while someone waits.
_MAX_PARSED_BYTES = 10_000_000
#: More than the longest private key, whose first line may come before the excerpt.
_KEY_LINES = 200
_KEY_EDGE = re.compile(r"-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY")


@dataclass(frozen=True)
class Row:
    number: int
    #: One cell for a line of text.
    cells: tuple[str, ...]
    cited: bool
    #: Rows between this one and the one before are left out.
    after_gap: bool


@dataclass(frozen=True)
class Passage:
    rows: tuple[Row, ...]
    sheet: str = ""


@dataclass(frozen=True)
class Excerpt:
    passages: tuple[Passage, ...] = ()
    note: Message | None = None
    #: Where to start in order to read on, in either direction.
    earlier: int | None = None
    later: int | None = None
    #: `earlier` and `later` are pages, not lines.
    by_page: bool = False


def excerpt(
    document: Document,
    cited: Sequence[int] = (),
    *,
    start: int | None = None,
    page: int | None = None,
) -> Excerpt:
    """The cited lines in context, or a run of lines from `start`, or one page of a PDF."""
    cited = sorted(set(cited))[:MAX_CITED_LINES]
    wanted = _wanted(cited, start)
    try:
        if re.match(rb"(?:\xef\xbb\xbf)?\s*%PDF-", document.opening):
            return _of_pdf(document, page or 1)
        if is_workbook(document):
            return _of_workbook(document, wanted, cited)
        if document.binary or document.opening.startswith((b"\xff\xd8\xff", b"GIF8", b"{\\rtf")):
            cause = msg("excerpt.not_text", "This file is not plain text. Download it to read it.")
            return Excerpt(note=cause)
        return _of_text(document, wanted, cited)
    except InputError as error:
        why = error.problems[0].cause
        return Excerpt(note=msg("excerpt.refused", "This file cannot be shown: {why}.", why=why))


def _wanted(cited: Sequence[int], start: int | None) -> set[int]:
    if start or not cited:
        return set(range(start or 1, (start or 1) + PAGE_LINES))
    reach = _CONTEXT_LINES if len(cited) <= 3 else _CONTEXT_LINES // 2
    return {n for line in cited for n in range(max(1, line - reach), line + reach + 1)}


def _of_text(document: Document, wanted: set[int], cited: Sequence[int]) -> Excerpt:
    starts = (number for number in wanted if number - 1 not in wanted)
    before = {n for first in starts for n in range(max(1, first - _KEY_LINES), first)}
    lines = document.lines_at({*wanted, *before, max(wanted) + 1})
    shown = ((n, (text,)) for n, text in _without_keys(lines.items()) if n in wanted)
    return _paged([Passage(_rows(shown, cited))], wanted, more=max(wanted) + 1 in lines)


def _of_workbook(document: Document, wanted: set[int], cited: Sequence[int]) -> Excerpt:
    if document.size > _MAX_PARSED_BYTES:
        return Excerpt(note=_TOO_LARGE)
    passages, more, last = [], False, max(wanted)
    for sheet in sheets(document):
        grid = []
        for number, cells in islice(sheet.rows(whole=True), last + 1):
            more = more or number > last
            if number in wanted or number == 1:
                kept = _without_keys((number, cell) for cell in cells[:_MAX_COLUMNS])
                grid.append((number, tuple(text for _, text in kept)))
        if any(number in wanted for number, _ in grid):
            passages.append(Passage(_rows(grid, cited), redact(sheet.name)))
    doubt = None
    if sum(any(row.cited for row in passage.rows) for passage in passages) > 1:
        doubt = msg(
            "excerpt.several_sheets",
            "A citation names a row and not its sheet, so the row is marked in each sheet.",
        )
    return _paged(passages, wanted, more=more, note=doubt)


def _of_pdf(document: Document, page: int) -> Excerpt:
    from pypdf import PdfReader

    if document.size > _MAX_PARSED_BYTES:
        return Excerpt(note=_TOO_LARGE)
    try:
        pages = PdfReader(document.path).pages
        count = len(pages)
        lines = pages[page - 1].extract_text().splitlines() if page <= count else []
    except Exception:
        # pypdf raises many unrelated kinds on a damaged or locked file.
        return Excerpt(note=msg("excerpt.locked", "This PDF is damaged or needs a password."))
    place = {"page": page, "count": count}
    if page > count:
        note = msg("excerpt.no_page", "There is no page {page}; the last is {count}.", **place)
    elif not lines:
        note = msg("excerpt.scan", "Page {page} of {count} has no text. It may be a scan.", **place)
    else:
        note = msg("excerpt.page", "The text of page {page} of {count}, without layout.", **place)
    shown = ((n, (text,)) for n, text in _without_keys(enumerate(lines[: 3 * PAGE_LINES], 1)))
    return Excerpt(
        (Passage(_rows(shown, ())),) if lines else (),
        note,
        earlier=min(page - 1, count) or None,
        later=page + 1 if page < count else None,
        by_page=True,
    )


def _without_keys(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """`redact` sees one line at a time, and a private key spans many."""
    inside, previous = False, 0
    for number, raw in lines:
        inside = inside and number - previous <= 1
        text = without_colours(raw).strip("\r").replace("\r", " ⏎ ")
        yield number, "[removed]" if inside else text
        if edges := _KEY_EDGE.findall(text):
            inside = edges[-1] == "BEGIN"
        previous = number


def _rows(numbered: Iterable[tuple[int, tuple[str, ...]]], cited: Sequence[int]) -> tuple[Row, ...]:
    rows: list[Row] = []
    for number, cells in numbered:
        gap = bool(rows) and number > rows[-1].number + 1
        rows.append(Row(number, tuple(_cut(redact(cell)) for cell in cells), number in cited, gap))
    return tuple(rows)


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + " […]"


def _paged(
    passages: Sequence[Passage], wanted: set[int], *, more: bool, note: Message | None = None
) -> Excerpt:
    filled = tuple(passage for passage in passages if passage.rows)
    if not filled:
        return Excerpt(note=msg("excerpt.past_end", "The file ends before this place."))
    return Excerpt(
        filled,
        note,
        earlier=max(1, min(wanted) - PAGE_LINES) if min(wanted) > 1 else None,
        later=max(wanted) + 1 if more else None,
    )


_TOO_LARGE = msg("excerpt.too_large", "This file is too large to show. Download it to read it.")

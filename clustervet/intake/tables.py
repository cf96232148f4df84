"""The one reader of CSV and XLSX tables.

    table = read_table(Document(path, hints), (Column("price", ("rate",)), Column("day")))
    for row, (price, day) in enumerate(zip(table.numbers("price"), table.dates("day"))):
        if price < 0:
            raise table.refusal(row, "price", msg(...))

Values come a whole column at a time, because one cell often settles how its neighbours read.
Each distinct spelling is parsed once. An empty cell, or an absent optional column, gives None;
an empty cell in a required column is refused, unless the column says `blanks=True`.
"""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cached_property, partial
from itertools import islice, repeat, takewhile
from typing import TypeVar
from unicodedata import normalize
from zoneinfo import ZoneInfo

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.doubts import CellError, check_formula, localised, moment_in, readings_of
from clustervet.intake.headers import Column, Header, likely_headers, spelling_key
from clustervet.intake.redaction import redact
from clustervet.intake.sheets import sheets
from clustervet.intake.unwrap import without_colours

__all__ = ["Column", "Table", "header_line", "read_table", "trimmed"]

T = TypeVar("T")

_BLANKS = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "unknown"}
_YES_OR_NO = dict.fromkeys(("true", "yes", "y", "t", "1", "x", "예", "네", "wahr", "vrai"), True)
_YES_OR_NO |= dict.fromkeys(
    ("false", "no", "n", "f", "0", "아니오", "아니요", "falsch", "faux"), False
)


class Table:
    """Rows are counted from 0; `lines[row]` is the row's line in the file or worksheet."""

    def __init__(self, document: Document, columns: Sequence[Column], header: Header) -> None:
        self.file = document.name
        self.lines: list[int] = []
        #: Complete once the columns have been read.
        self.warnings: list[Message] = []
        #: The last line, if the text stops within it, short of the cells that every other row has.
        self.cut_at: int | None = None
        self._hints = document.hints
        self._header = header
        self._filled = {c.name for c in columns if c.required and not c.blanks}
        self._cells: dict[str, list[str]] = {name: [] for name in header.positions}
        self._load(document)
        others = (sheet for sheet in sheets(document) if sheet.name != header.sheet.name)
        if unread := [sheet.name for sheet in others if not sheet.is_empty]:
            self.warnings.append(
                msg("table.other_sheets", "These sheets were not read: {sheets}.", sheets=unread)
            )

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def cut_off(self) -> tuple[Message, ...]:
        """The warning, for a reader to which the rows that may be missing matter."""
        if self.cut_at is None:
            return ()
        return (
            msg(
                "table.cut_off",
                "The table is cut off within line {line}, so rows may be missing.",
                line=self.cut_at,
            ),
        )

    @property
    def is_worksheet(self) -> bool:
        return bool(self._header.sheet.name)

    def has(self, column: str) -> bool:
        return column in self._cells

    def heading(self, column: str) -> str:
        """The column's heading as the file spells it."""
        found = self._header.positions.get(column)
        return normalize("NFC", self._header.headings[found[0]].strip()) if found else column

    @property
    def ignored_headings(self) -> tuple[str, ...]:
        used = {found[0] for found in self._header.positions.values()}
        headings = enumerate(self._header.headings)
        return tuple(text.strip() for at, text in headings if at not in used and spelling_key(text))

    @property
    def title_rows(self) -> list[list[str]]:
        """Those above the header."""
        rows = takewhile(
            lambda row: row[0] < self._header.line, self._header.sheet.rows(whole=False)
        )
        return [row for _, row in rows]

    def place(self, row: int, column: str) -> str:
        sheet = self._header.sheet.name
        where = f"sheet {sheet}, row" if sheet else "line"
        return f"{where} {self.lines[row]}, column {self.heading(column)}"

    def refusal(self, row: int, column: str, cause: Message) -> InputError:
        return InputError(cause, file=self.file, place=self.place(row, column))

    def drop(self, rows: Container[int]) -> None:
        """Leave these out, and number the rest again."""
        kept = [row for row in range(len(self)) if row not in rows]
        self.lines = [self.lines[row] for row in kept]
        self._cells = {name: [own[row] for row in kept] for name, own in self._cells.items()}

    def clear(self, rows: Iterable[int], is_label: Callable[[str], bool]) -> None:
        """In these rows, empty each cell that holds a label, such as "Total", and no value."""
        for row in rows:
            for values in self._cells.values():
                if is_label(_tidy(values[row])):
                    values[row] = ""

    def texts(self, column: str) -> list[str]:
        """Trimmed text, which is empty where the cell is."""
        return [text or "" for text in self._parsed(column, str, blanks={""})]

    def paragraphs(self, column: str) -> list[str]:
        """`texts` for a column of prose, which keeps its line breaks and inner spaces."""
        written = zip(self.texts(column), self._cells.get(column) or repeat(""), strict=False)
        return [text and trimmed(without_colours(cell)) for text, cell in written]

    def numbers(self, column: str) -> list[Decimal | None]:
        """Exact values. Currency signs are dropped here; `currencies` reports them."""
        return self._parsed(column, self._number_parser(column))

    def integers(self, column: str) -> list[int | None]:
        number = self._number_parser(column, whole=True)

        def parse(text: str) -> int:
            value = number(text)
            if value != int(value):
                raise CellError(msg("table.not_whole", "“{text}” is not a whole number", text=text))
            return int(value)

        return self._parsed(column, parse)

    def currencies(self, column: str) -> list[str | None]:
        """The ISO code of a sign or code in each cell, or else in the heading."""
        stated = cells.currency_in(self.heading(column))
        return self._parsed(column, lambda text: cells.currency_in(text) or stated)

    def booleans(self, column: str) -> list[bool | None]:
        return self.choices(column, _YES_OR_NO, expected=("yes", "no"))

    def choices(
        self, column: str, meanings: Mapping[str, T], *, expected: Sequence[str] = ()
    ) -> list[T | None]:
        """Each cell's meaning, whatever its case and spacing."""
        known = {spelling_key(word): meaning for word, meaning in meanings.items()}

        def parse(text: str) -> T:
            if spelling_key(text) not in known:
                words = list(expected or meanings)
                raise CellError(
                    msg(
                        "table.choice",
                        "“{text}” is not one of {words}",
                        text=text[:60],
                        words=words,
                    )
                )
            return known[spelling_key(text)]

        return self._parsed(column, parse, blanks=_BLANKS - set(meanings))

    def dates(self, column: str) -> list[date | None]:
        """The day as written, without any time that follows it."""
        moment = self._moment_parser(column)
        return self._parsed(column, lambda text: date(*moment(text).timetuple()[:3]))

    def datetimes(self, column: str) -> list[datetime | None]:
        """Times in UTC. One without an offset takes the heading's zone, or else the hinted one."""
        self._fill_across(column)
        moment = self._moment_parser(column)
        named = re.search(r"(?i)(?<![a-z])(?:utc|gmt|(kst|한국 ?시간))\W*$", self.heading(column))
        zone = ZoneInfo("Asia/Seoul" if named[1] else "UTC") if named else self._hints.zone
        timed = set()

        def parse(text: str) -> datetime:
            when = moment(text)
            timed.add(isinstance(when, datetime))
            when = when if isinstance(when, datetime) else datetime.combine(when, time())
            return (when if when.tzinfo else localised(when, zone, text)).astimezone(UTC)

        values = self._parsed(column, parse)
        # A workbook stores midnight as a bare date.
        if False in timed and not (self.is_worksheet and True in timed):
            self.warnings.append(
                msg(
                    "table.midnight",
                    "Dates without a time in the column “{column}” were taken as midnight.",
                    column=self.heading(column),
                )
            )
        return values

    def _load(self, document: Document) -> None:
        header = self._header
        width = len(header.headings)
        targets = [(self._cells[name].append, at[0]) for name, at in header.positions.items()]
        short = set()
        for line, row in header.sheet.rows(whole=True):
            if line <= header.line or row == header.headings:
                continue
            if len(row) != width:
                if "".join(row[width:]).strip() and not row[0].startswith("#"):
                    raise document.refusal(_TOO_MANY_CELLS, line)
                if len(row) < width:
                    short.add(line)
                row = row + [""] * (width - len(row))
            if not "".join(row[1:]).strip() and (not row[0].strip() or self._is_note(line, row[0])):
                continue
            if row[0].startswith(("# ", "```")):
                continue
            self.lines.append(line)
            for append, position in targets:
                append(row[position])
        ragged = short.intersection(self.lines)
        if header.sheet.separator and len(self) > 1 and ragged == {self.lines[-1]}:
            self.cut_at = None if document.text().endswith(("\n", "\r")) else self.lines[-1]

    def _fill_across(self, column: str) -> None:
        """One time may stand for several stages. A name or an answer is merged only for room."""
        if self.has(column) and (merged := self._header.sheet.merged_across):
            at, own = self._header.positions[column][0], self._cells[column]
            own[:] = map(merged.get, zip(self.lines, repeat(at)), own)

    def _is_note(self, line: int, text: str) -> bool:
        """A sentence alone on its row is a footnote; a lone word may be a row that lost cells."""
        if len(self._filled) < 2 or len(text.split()) < 3:
            return False
        if len(self.warnings) < 10:
            self.warnings.append(
                msg("table.note", "Line {line} was skipped as a note, not a row.", line=line)
            )
        return True

    def _parsed(
        self, column: str, parse: Callable[[str], T], blanks: set[str] = _BLANKS
    ) -> list[T | None]:
        if column not in self._cells:
            return [None] * len(self)
        spellings = self._cells[column]
        values: dict[str, T | None] = dict.fromkeys(spellings)
        for spelling in values:
            text = _tidy(spelling)
            try:
                if text.startswith("#"):
                    check_formula(text)
                if text.casefold() not in blanks:
                    values[spelling] = parse(text)
                elif column in self._filled:
                    raise CellError(msg("table.empty_cell", "this cell needs a value"))
            except CellError as error:
                cause = redact(error.cause)
                raise self.refusal(spellings.index(spelling), column, cause) from None
        return [values[spelling] for spelling in spellings]

    def _spellings(self, column: str) -> Iterable[str]:
        return map(_tidy, dict.fromkeys(self._cells.get(column, ())))

    @cached_property
    def _sample(self) -> list[str]:
        return [text for column in self._cells for text in islice(self._spellings(column), 2000)]

    def _number_parser(self, column: str, *, whole: bool = False) -> Callable[[str], Decimal]:
        marks = _proven_marks(self._spellings(column)) or _proven_marks(self._sample)
        # Spreadsheets that write decimal commas do not separate cells with commas.
        marks = marks or ({"."} if self._header.sheet.separator == "," else set())

        def parse(text: str) -> Decimal:
            readings = readings_of(cells.number, text, ".,")
            if whole:
                readings = {m: n for m, n in readings.items() if n == int(n)} or readings
            if not readings:
                raise CellError(msg("table.not_number", "“{text}” is not a number", text=text[:60]))
            if len(set(readings.values())) == 1:
                return next(iter(readings.values()))
            if len(marks) == 1:
                return readings[next(iter(marks))]
            if "," in text and cells.currency_in(text) == "KRW":
                return readings["."]
            raise CellError(
                msg(
                    "table.ambiguous_number",
                    "“{text}” is ambiguous, as its mark may separate decimals or thousands; "
                    "write it without a thousands mark, or with one more decimal place",
                    text=text,
                )
            )

        return parse

    def _moment_parser(self, column: str) -> Callable[[str], date]:
        hinted = self._hints.date_order
        orders = {hinted} if hinted else cells.shared_orders(self._spellings(column))
        if len(orders) > 1:
            # Without a clock or a full year, 01-13-05 in another column may be a rack.
            dates = (text for text in self._sample if re.search(r":|\d{4}", text))
            orders = orders & cells.shared_orders(dates) or orders
        return partial(moment_in, orders=orders)


_TOO_MANY_CELLS = msg(
    "table.too_many_cells",
    "the row has more cells than the header; put quotes around values that hold the separator",
)


def header_line(document: Document, columns: Sequence[Column]) -> int | None:
    """The line of a header that has every required column, if the file has one."""
    return next((h.line for h in likely_headers(document, columns) if not h.missing), None)


def read_table(document: Document, columns: Sequence[Column]) -> Table:
    """Find the header below any title rows, and take the named columns from the rows under it."""
    headers = sorted(
        likely_headers(document, columns), key=lambda h: (len(h.missing), -len(h.positions))
    )
    if not headers or headers[0].missing:
        missing = headers[0].missing if headers else [c.name for c in columns if c.required]
        raise document.refusal(
            msg("table.missing", "the table needs a header with: {columns}", columns=missing),
            headers[0].line if headers else None,
        )
    header = headers[0]
    if header.sheet.separator and (line := document.zero_byte_line()):
        cause = msg("table.zero_byte", "a zero byte (NUL) has damaged the table; export it again")
        raise document.refusal(cause, line)
    matching = [h.sheet.name for h in headers if h.sheet.name and not h.missing]
    if len(matching) > 1:
        raise document.refusal(
            msg(
                "table.several_sheets",
                "several sheets hold such a table ({sheets}); merge them or save each on its own",
                sheets=matching,
            )
        )
    for name, positions in header.positions.items():
        if len(positions) > 1:
            cause = msg("table.repeated", "more than one column gives {column}", column=name)
            raise document.refusal(cause, header.line)
    return Table(document, columns, header)


def trimmed(text: str) -> str:
    """With one kind of line end, and no space before the first word or after the last."""
    return re.sub(r"\r+\n?", "\n", text).strip()


def _tidy(text: str) -> str:
    return " ".join(without_colours(text).replace("\u200b", "").split())


def _proven_marks(spellings: Iterable[str]) -> set[str]:
    return set(filter(None, map(cells.decimal_mark, spellings)))

"""The days that a line charges for, as invoices write them."""

import re
from contextlib import suppress
from datetime import date, timedelta

from clustervet.i18n.messages import msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.doubts import CellError, moment_in
from clustervet.intake.tables import Table
from pricing.costing.months import add_months, month_number

Days = tuple[date, date]
_RANGE = re.compile(r"\s+(?:-|to)\s+|\s*[–—~]\s*|(?<=/\d{4})-(?=\d\d?/)")
_MONTH = re.compile(r"(\d{4})(?: ?[-/.년] ?|(?=\d\d))(\d\d?)월?|([A-Za-z]{3,9})[ -](\d{4}|\d\d)")
_ONE_DAY = timedelta(days=1)
_MIDNIGHT = re.compile(r"[T ]00?:00(?::00)?(?![:\d])")
_CLOCK = re.compile(r"[T ](\d\d?):(\d\d)")
_NAME = r"[A-Za-z]{3,9}"
#: As in "Sep 1 - Sep 30, 2026" and "1-30 Sep 2026", which give the year once.
SHORT_RANGE = re.compile(
    rf"(?:\b({_NAME})\.? )?\b(\d\d?)(?: ({_NAME}))? ?(?:[-–—~]|to) ?"
    rf"(?:({_NAME})\.? )?(\d\d?)(?: ({_NAME}))?,? (\d{{4}})\b"
)


def orders_for(texts: list[str], document: Document) -> set[cells.DateOrder]:
    hinted = document.hints.date_order
    return {hinted} if hinted else cells.shared_orders(p for t in texts for p in _RANGE.split(t))


def periods_of(table: Table, document: Document) -> list[Days | None]:
    found: list[Days | None] = []
    written = table.texts("period")
    orders = orders_for(written, document)
    spans = list(zip(table.dates("first"), table.dates("last"), strict=True))
    starts, ends = table.texts("first"), table.texts("last")
    metered = _end_at_midnight(spans, ends)
    for row, (first, last) in enumerate(spans):
        if (first is None) != (last is None):
            cause = msg("invoice.half_period", "give both the first day and the last, or neither")
            raise table.refusal(row, "last" if first else "first", cause)
        try:
            days = (first, last) if first and last else period_in(written[row], orders)
        except CellError as error:
            raise table.refusal(row, "period", error.cause) from None
        if days and days[0] < days[1]:
            timed = _in_whole_days(days, starts[row], ends[row])
            days = timed or (days[0], days[1] - _ONE_DAY * (row in metered))
        found.append(days and up_to_last_day(*days))
    return found


def _in_whole_days(days: Days, start: str, end: str) -> Days | None:
    """From 15:00 to 15:00 is so many days in another time zone, and not one more."""
    clocks = [60 * int(at[1]) + int(at[2]) for text in (start, end) if (at := _CLOCK.search(text))]
    # The clocks may have changed, and an end may be given as the minute before.
    if len(clocks) < 2 or abs(clocks[0] - clocks[1]) > 61:
        return None
    if not clocks[1] and days[1].day > 1:
        # Bare dates are often exported with a midnight, and then the last is included.
        return None
    shift = _ONE_DAY * (clocks[0] >= 12 * 60)
    return days[0] + shift, days[1] + shift - _ONE_DAY


def _end_at_midnight(spans: list[tuple[date | None, date | None]], ends: list[str]) -> set[int]:
    """Metering ends a period at the first moment after it, which is where the next one starts."""
    rows = {
        row: (first, last)
        for row, ((first, last), end) in enumerate(zip(spans, ends, strict=True))
        if first and last and first < last and (last == first + _ONE_DAY or _MIDNIGHT.search(end))
    }
    starts = {first for first, _ in rows.values()}
    return set(rows) if any(last in starts for _, last in rows.values()) else set()


def period_in(text: str, orders: set[cells.DateOrder]) -> Days | None:
    if text in ("", "-"):
        return None
    if (short := SHORT_RANGE.fullmatch(text)) and (days := _short_range(short)):
        return days
    parts = [month_in(part) or moment_in(part, orders) for part in _RANGE.split(text)]
    first, last = (date(*parts[at].timetuple()[:3]) for at in (0, -1))
    # A spreadsheet stores "Apr 2027" as the first of that month.
    if month_in(_RANGE.split(text)[-1]) or (len(parts) == 1 and first.day == 1):
        last = add_months(last, 1) - timedelta(days=1)
    return first, last


def _short_range(match: re.Match[str]) -> Days | None:
    names = [each if each and month_in(f"{each} 2000") else "" for each in match.group(1, 3, 4, 6)]
    opening, closing = names[0] or names[1], names[2] or names[3]
    with suppress(ValueError):
        last = cells.moment(f"{match[5]} {closing or opening} {match[7]}", "day-first")
        first = cells.moment(f"{match[2]} {opening or closing} {match[7]}", "day-first")
        return (add_months(first, -12) if first.month > last.month else first), last
    return None


def month_in(text: str) -> date | None:
    if match := _MONTH.fullmatch(text):
        day = f"{match[1]}-{match[2]}-1" if match[1] else f"1 {match[3]} {match[4]}"
        with suppress(ValueError):
            return cells.moment(day, "year-first")
    return None


def up_to_last_day(first: date, last: date) -> Days:
    """From 1 April to 1 May is a month, and not a month and a day."""
    months = month_number(first, last) - 1
    whole = months > 0 and add_months(first, months) == last and first.day == last.day
    return first, last - timedelta(days=whole)

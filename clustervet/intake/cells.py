"""Numbers and times as people and spreadsheets spell them. Bad spellings raise ValueError."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Literal, get_args

DateOrder = Literal["day-first", "month-first", "year-first"]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_SIGNS = {"US$": "USD", "$": "USD", "€": "EUR", "£": "GBP", "₩": "KRW", "￦": "KRW", "원": "KRW"}
_SIGNS |= {
    "C$": "CAD",
    "CA$": "CAD",
    "A$": "AUD",
    "AU$": "AUD",
    "S$": "SGD",
    "₹": "INR",
    "¥": "JPY",
    # Korean Windows draws this byte as ₩, and saves ₩ as it.
    "\\": "KRW",
}
_CODES = "USD|EUR|GBP|KRW|JPY|CNY|CHF|CAD|AUD|SGD|INR|SEK|NOK|DKK|AED|HKD|TWD"
CURRENCY_CODES = tuple(_CODES.split("|"))
_CURRENCY = re.compile(
    r"(?:US|CA|AU|C|A|S)?\$|[€£₩￦원₹¥]|(?<![^ (\['-])\\(?= ?\d|[)\]/]|$)"
    rf"|(?<![A-Z])(?:{_CODES})(?![A-Z])"
)
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:\d{{1,24}}|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}}){{0,6}}[{group}]\d{{3}})?"
        rf"(?:[{mark}]\d{{0,24}})?(?:E[+-]?\d{{1,2}})?",
        re.ASCII,
    )
    for mark, group in ((".", ", '"), (",", ". '"))
}
_LOOKALIKES = str.maketrans("\u00a0\u202f\u2009’−–△", "   '---")


def currency_in(text: str) -> str | None:
    """The ISO code for a sign or code in the text. A bare dollar sign is the US dollar."""
    found = _CURRENCY.findall(text.upper())
    codes = [sign for sign in found if sign not in _SIGNS] or [_SIGNS[sign] for sign in found]
    return codes[0] if codes else None


def number(text: str, mark: str) -> Decimal:
    """Read `text` with this decimal mark, and the other mark for thousands."""
    bare = _CURRENCY.sub("", text.upper()).translate(_LOOKALIKES).strip().lstrip("'")
    if bare.startswith("(") and bare.endswith(")"):
        bare = "-" + bare[1:-1].strip()
    elif credit := re.fullmatch(r"(\d(?:[^-]*\d)?)(?:-| {0,2}CR)", bare):
        # As accounting systems write a credit.
        bare = "-" + credit[1]
    if not _NUMBER[mark].fullmatch(bare) or not re.match(r"[+-]?[.,]?\d", bare):
        raise ValueError(text)
    return Decimal(re.sub(rf"[^\dE+{mark}-]", "", bare).replace(",", "."))


def decimal_mark(text: str) -> str | None:
    """The decimal mark that this spelling proves, if it reads in only one way."""
    fitting = []
    for mark in ".,":
        try:
            number(text, mark)
        except ValueError:
            continue
        fitting.append(mark)
    return fitting[0] if len(fitting) == 1 else None


_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)
}
_CLOCK = re.compile(
    r"(?:(오전|오후) ?)?T?(?<!\d)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]\.?M\.?)?"
    r" ?(Z|UTC|GMT|KST|JST)? ?(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_KOREAN_CLOCK = re.compile(r"(\d\d?)시(?: ?(\d\d?)분)?(?: ?(\d\d?)초)?")
_WEEKDAY = re.compile(
    r"^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\.?,? | AT$|(?<=\d)(?:ST|ND|RD|TH)\b"
    r"|\([월화수목금토일]\)|[월화수목금토일]요일"
)
_YEAR_FIRST = re.compile(
    r"(\d{4}|\d\d(?= ?년)) ?[-/.년] ?(\d\d?) ?[-/.월] ?(\d\d?)[.일]?|(\d{4})(\d\d)(\d\d)"
)
_ANY_ORDER = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d?)\.?(?![\d.])")
_DAY_NAMED = re.compile(r"(?P<d>\d\d?)[-. /]+(?P<m>[A-Z]{3,9})[-., /]+(?P<y>\d{4}|\d\d)")
_NAMED_DAY = re.compile(r"(?P<m>[A-Z]{3,9})[-. /]+(?P<d>\d\d?)[-, /]+(?P<y>\d{4}|\d\d)")
_SERIAL = re.compile(r"[3-7]\d{4}(?:[.,]\d{1,20})?")


_DURATION = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d(?:[.,]\d{1,9})?)")


def duration(text: str) -> timedelta:
    """Hours, minutes and seconds, as in 26:01:48. With two parts it could be either pair."""
    match = _DURATION.fullmatch(text)
    if not match:
        raise ValueError(text)
    seconds = float(match[3].replace(",", "."))
    return timedelta(hours=int(match[1]), minutes=int(match[2]), seconds=seconds)


def date_orders(text: str) -> set[DateOrder]:
    """The orders that this spelling could be in. Empty where the order plays no part.

    The length of the month is not asked, or one slip such as 26.11.31 would settle a whole table.
    """
    match = _ANY_ORDER.match(_WEEKDAY.sub("", text.upper().lstrip("'")))
    return {order for order in DATE_ORDERS if _arranged(match, order)} if match else set()


def shared_orders(texts: Iterable[str]) -> set[DateOrder]:
    """The orders that all of these could be in: one if they settle it, and none if they clash."""
    return set(DATE_ORDERS).intersection(*filter(None, map(date_orders, texts)))


def _arranged(match: re.Match[str], order: DateOrder) -> tuple[int, int, int] | None:
    """The year, month and day, if the parts can be these."""
    places = {"day-first": (3, 2, 1), "month-first": (3, 1, 2), "year-first": (1, 2, 3)}
    year, month, day = match.group(*places[order])
    fits = len(year) > 1 and 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    return (int(year), int(month), int(day)) if fits else None


def moment(text: str, order: DateOrder) -> date | datetime:
    """A date, or a time with the zone that the text gives, if any."""
    if len(text) > 80:
        raise ValueError(text)
    text = " ".join(text.upper().lstrip("'").translate(_LOOKALIKES).split())
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        start = datetime.combine(date(1899, 12, 30), time())
        when = start + timedelta(seconds=round(days * 86400))
        return when.date() if text.isdigit() else when
    text = _KOREAN_CLOCK.sub(lambda m: ":".join(part.zfill(2) for part in m.groups("")), text)
    clock = _CLOCK.search(text)
    if not clock:
        return _day(text, order)
    return datetime.combine(_day(text[: clock.start()], order), _time(clock))


def _day(text: str, order: DateOrder) -> date:
    text = _WEEKDAY.sub("", text.strip(" ,")).strip(" ,")
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
    elif (match := _ANY_ORDER.fullmatch(text)) and (parts := _arranged(match, order)):
        year, month, day = parts
    elif match := _DAY_NAMED.fullmatch(text) or _NAMED_DAY.fullmatch(text):
        year, day = int(match["y"]), int(match["d"])
        month = _MONTH_NUMBERS.get(match["m"].lower(), 0)
    else:
        raise ValueError(text)
    year += 2000 if year < 100 else 0
    if not 1990 <= year <= 2100:
        raise ValueError(text)
    return date(year, month, day)


def _time(clock: re.Match[str]) -> time:
    korean, hours, minutes, seconds, fraction, half, name, sign, east, east_minutes = clock.groups()
    hour = int(hours)
    if half := korean or half:
        if hour > 12:
            raise ValueError(clock[0])
        hour = hour % 12 + (12 if half[0] == "P" or half == "오후" else 0)
    zone: tzinfo | None = None
    if sign:
        offset = timedelta(hours=int(east), minutes=int(east_minutes or 0))
        zone = timezone(offset if sign == "+" else -offset)
    elif name:
        zone = timezone(timedelta(hours=9)) if name in {"KST", "JST"} else UTC
    microseconds = int((fraction or "").ljust(6, "0")[:6])
    return time(hour, int(minutes), int(seconds or 0), microseconds, zone)

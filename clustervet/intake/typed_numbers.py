"""One number that a person typed, with no column around it to show which mark is the decimal."""

import re
from contextlib import suppress
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake import cells

#: Where these are used, 1,250 is a thousand and more.
_DECIMAL_POINT = {"USD", "KRW", "GBP", "JPY", "CNY", "AUD", "SGD", "INR", "HKD", "TWD", "AED"}
#: In any other, no GPU-hour costs thousands.
_SMALL_UNITS = {"KRW", "JPY", "INR"}
_SHARED_SIGNS = {"$": {"USD", "CAD", "AUD", "SGD", "HKD", "TWD", "NZD", "MXN"}, "¥": {"JPY", "CNY"}}


def typed_number(
    text: str,
    *,
    whole: bool = False,
    percent: bool = False,
    hourly: bool = False,
    currency: str | None = "USD",
) -> Decimal:
    """What `text` clearly says. `currency` stands for the habits of whoever typed it."""
    readings = {}
    for mark in ".,":
        with suppress(ValueError):
            readings[mark] = cells.number(text[:80], mark)
    if not readings or len(text) > 80:
        raise InputError(
            msg(
                "number.unread",
                "“{text}” is not a number; write one in full, or 0 for none",
                text=text[:60],
            )
        )
    low, high = (pick(readings.values(), key=abs) for pick in (min, max))
    if low == high or percent:
        return low
    if whole:
        return high
    too_dear = hourly and readings["."] == high and currency not in _SMALL_UNITS
    if currency in _DECIMAL_POINT and not too_dear and (hourly or ".000" not in text):
        return readings["."]
    raise InputError(
        msg(
            "number.two_readings",
            "“{text}” could be two numbers; write {high} or {low}",
            text=text[:60],
            high=unmistakable(high),
            low=unmistakable(low),
        )
    )


def unmistakable(number: Decimal) -> str:
    """A spelling that reads in one way. Three decimals look like thousands."""
    text = f"{number.normalize():f}"
    return f"{text}0" if re.search(r"\.\d{3}$", text) else text


def check_currency(signs: str, currency: str) -> None:
    found = cells.currency_in(signs)
    if found in (None, currency):
        return
    bare = not re.search(r"(?i)[A-Z]\$|USD|JPY", signs) and found in ("USD", "JPY")
    if not (bare and any(s in signs and currency in c for s, c in _SHARED_SIGNS.items())):
        raise InputError(
            msg(
                "number.currency",
                "this amount is marked as {found}, but should be in {currency}",
                found=found,
                currency=currency,
            )
        )


def check_uptime(percent: Decimal | float, *, place: str = "") -> None:
    if 0 < percent < 1:
        cause = msg("number.fraction", "write uptime as a percentage, such as 99.5, not a fraction")
        raise InputError(cause, place=place)

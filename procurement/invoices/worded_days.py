"""The days that a line's own words name, where no column gives them."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, timedelta

from clustervet.intake import cells
from clustervet.intake.doubts import CellError
from pricing.costing.months import add_months
from procurement.invoices.periods import SHORT_RANGE, Days, month_in, period_in, up_to_last_day

_DAY = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[/.]\d\d?[/.]\d{4}"
    r"|\d\d?[ -][A-Za-z]{3,9},?[ -]\d{4}|[A-Za-z]{3,9} \d\d?,? \d{4})"
)
_RANGE = re.compile(rf"\b({_DAY}) ?(?:[-–—~]|to) ?({_DAY})\b")
#: A month alone, with no day before or after it.
_MONTH = re.compile(
    r"(?<!\d )(?<![\w-])(?:(?P<name>[A-Z][A-Za-z]{2,8})(?:[ -](?P<year>20\d\d))?(?!\w| \d)"
    r"|(?P<number>20\d\d-\d\d)(?![\w-])|(?:(?P<nyeon>20\d\d)년 ?)?(?P<wol>\d\d?)월(?! ?\d))"
)
_NAMES = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
#: Part of a date, however it is written.
_ANY_DAY = re.compile(
    rf"(?i)(?<![a-z]){_NAMES}(?![a-z])|\b\d\d?/\d\d?/\d\d|\b\d\d?[/.]20\d\d\b|\b20\d\d[-/.]\d|\d월"
    r"|\bq[1-4]\b|\b(?:last|next|previous|prior) month"
)
#: What follows is the date of an order or a delivery, and not of the charge.
_OTHER_EVENT = re.compile(
    r"(?i)\b(?:delivered|accepted|dated|signed|since|until|valid|ordered|started|effective|expires"
    r"|order|form|contract|agreement|quote|term)(?: of| in| on| from| to)?\W*$"
)


def range_named(description: str, orders: set[cells.DateOrder]) -> Days | None:
    found = _RANGE.search(description) or SHORT_RANGE.search(description)
    if found and not _OTHER_EVENT.search(description[: found.start()]):
        text = f"{found[1]} to {found[2]}" if found.re is _RANGE else found[0]
        with suppress(CellError):
            days = period_in(text, orders)
            return up_to_last_day(*days) if days and days[0] <= days[1] else None
    return None


def names_a_range(description: str) -> bool:
    found = _RANGE.search(description)
    return bool(found and not _OTHER_EVENT.search(description[: found.start()]))


def may_name_others(description: str, understood: Days | None, days: Days) -> bool:
    """It names days that were not understood, or that are not those billed."""
    found = _ANY_DAY.search(description)
    if not found or _OTHER_EVENT.search(description[: found.start()]):
        return False
    named = understood or month_named(description, days[0])
    return not named or are_apart(named, days)


def month_named(description: str, near: date | None) -> Days | None:
    """If it names just one. With no year, that is the one nearest to `near`."""
    months = set()
    for found in _MONTH.finditer(description):
        stated = found["year"] or found["nyeon"]
        years = [stated] if stated else range(near.year - 1, near.year + 2) if near else ()
        texts = [f"{y}-{found['wol']}" if found["wol"] else f"{found['name']} {y}" for y in years]
        fitting = list(filter(None, map(month_in, [found["number"]] if found["number"] else texts)))
        if fitting and not _OTHER_EVENT.search(description[: found.start()]):
            months.add(min(fitting, key=lambda month: abs(month - (near or month))))
    if len(months) != 1:
        return None
    first = months.pop()
    return first, add_months(first, 1) - timedelta(days=1)


def are_apart(one: Days, other: Days) -> bool:
    return one[1] < other[0] or other[1] < one[0]


def are_billed_together(months: Mapping[int, Days], usual: Days) -> bool:
    """Several months, of which one is the invoice's own: the others are in advance or late."""
    return len(set(months.values())) > 1 and not all(are_apart(m, usual) for m in months.values())

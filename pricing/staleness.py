"""When a price is too old to say what the market charges."""

from datetime import date

#: A price that was last confirmed longer than this before its own date enters no index.
CONFIRMED_WITHIN_DAYS = 30
_FRESH_MONTHS = 3


def age_in_months(dated: date, as_of: date) -> int:
    return 12 * (as_of.year - dated.year) + as_of.month - dated.month


def is_stale(dated: date, as_of: date, *, whole_month: bool = False) -> bool:
    """A stale price is shown with a caution, and supports no verdict.

    An index stands for the `whole_month` of its date, so it ages from that month's end.
    """
    return (age_in_months(dated, as_of), as_of.day) > (
        _FRESH_MONTHS,
        31 if whole_month else dated.day,
    )

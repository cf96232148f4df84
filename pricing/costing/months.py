"""Months counted from a start day."""

import calendar
from datetime import date

DAYS_PER_YEAR = 365.25


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def month_number(start: date, day: date) -> int:
    """The month that begins on `start` is 1, and the one before it 0."""
    months = (day.year - start.year) * 12 + day.month - start.month
    return months + (add_months(start, months) <= day)

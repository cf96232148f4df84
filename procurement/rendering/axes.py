"""Words the axes of the reports' charts."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from math import ceil

from clustervet.i18n import rendering
from clustervet.money import Money
from clustervet.templatetags.figures import abbreviated, month


def money_axis(currency: str) -> Callable[[float], str]:
    def show(value: float) -> str:
        if abs(value) >= 100_000 or not value:
            return abbreviated(Decimal(str(value)), currency, 2)
        return rendering.render_message(Money.rate(value, currency))

    return show


def month_number(day: date) -> int:
    return day.year * 12 + day.month - 1


def month_ticks(first: date, last: date) -> list[tuple[float, str]]:
    start, end = month_number(first), month_number(last)
    rough = (end - start) / 7
    step = next((step for step in (1, 2, 3, 6) if step >= rough), 12 * ceil(rough / 12))
    return [
        (number, month(date(number // 12, number % 12 + 1, 1)))
        for number in range(start, end + 1)
        if number % step == 0
    ]

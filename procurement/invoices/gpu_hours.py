"""How many GPU-hours a line stands for, whatever unit it is written in."""

import re
from collections.abc import Sequence
from decimal import Decimal

from procurement.invoices.allowance import Allowance
from procurement.invoices.findings import CitedLine, is_rounding
from procurement.invoices.kinds import is_shortfall
from procurement.invoices.lines import InvoiceLine
from procurement.invoices.stretches import Stretch

_ZERO = Decimal(0)
_PER = {
    "gpu": re.compile(r"(?i)gpu"),
    "node": re.compile(r"(?i)node|instance|server|노드|서버"),
    "hour": re.compile(r"(?i)hour|(?<![a-z])h(?:rs?)?(?![a-z\d])|시간"),
    "month": re.compile(r"(?i)month|(?<![a-z])mo(?![a-z])|월"),
}
#: A unit that is not spelt out is the one whose price is within this factor of the contract's.
NEAR = Decimal("1.5")


def gpu_hours(
    lines: Sequence[InvoiceLine], allowance: Allowance
) -> dict[InvoiceLine, Decimal | None]:
    """None for a discount, which may repeat the hours that it is given on and returns none."""
    found = {line: _stated(line, allowance) for line in lines}
    prices = {line: round(line.amount / hours, 3) for line, hours in found.items() if hours}
    billed = {price for line, price in prices.items() if line.amount > 0}
    for line, price in prices.items():
        returned = (line.quantity or 0) < 0 and _is_near(price, _usual_price(line, allowance))
        if line.amount < 0 and not (returned or price in billed):
            found[line] = None
    return found


def extras_in(stretch: Stretch, allowance: Allowance) -> set[CitedLine]:
    """Small lines beside a GPU fee that is already whole, such as a licence for each GPU-hour."""
    small = {each.cited: each.line for each in stretch.charges if _is_small(each.line, allowance)}
    rest = [
        each.line for each in stretch.charges if each.cited not in small and each.line.amount > 0
    ]
    if not small or not rest:
        return set()
    days = allowance.days(min(each.first for each in rest), max(each.last for each in rest))
    hours = sum(_stated(each, allowance) or _ZERO for each in rest)
    lacking = max(sum((day.fee for day in days), _ZERO) - sum(e.amount for e in rest), _ZERO)
    whole = hours + 1 > sum(day.gpu_hours for day in days) or stretch.is_rounding(lacking)
    # Hours at a fraction of the price are no further hours, however few the others are.
    return {cited for cited, line in small.items() if whole or _is_cheap(line, allowance)}


def _is_small(line: InvoiceLine, allowance: Allowance) -> bool:
    if line.corrected or line.amount <= 0 or is_shortfall(line.description):
        return False
    names_its_unit = any(_PER[each].search(line.unit) for each in ("gpu", "node"))
    if (line.quantity != 1 or names_its_unit) and _stated(line, allowance):
        return _is_cheap(line, allowance)
    days = allowance.days(line.first, line.last)
    node = sum((day.hours * (day.rate or 0) for day in days), _ZERO) * days[0].terms.node_gpus
    whole_nodes = node and is_rounding(line.amount.remainder_near(node), line.currency)
    return not whole_nodes and 2 * line.amount < allowance.fee(line.first, line.last)


def _is_cheap(line: InvoiceLine, allowance: Allowance) -> bool:
    hours = _stated(line, allowance)
    return bool(hours and 2 * line.amount / hours < _usual_price(line, allowance))


def _stated(line: InvoiceLine, allowance: Allowance) -> Decimal | None:
    if not line.units:
        return None
    days = allowance.days(line.first, line.last)
    node = Decimal(days[0].terms.node_gpus)
    month = sum(day.hours for day in days) / sum((day.share for day in days), _ZERO)
    things, times = {"gpu": Decimal(1), "node": node}, {"hour": Decimal(1), "month": month}
    sizes = {size * time for size in _named(things, line) for time in _named(times, line)}
    paid = abs(line.amount / line.units) or abs(line.unit_price or _ZERO)
    usual = _usual_price(line, allowance)
    if len(sizes) == 1:
        size = sizes.pop()
        # As in "8-GPU hours", a unit that names the GPU may be a whole node.
        more = [node] if _named(things, line) == [1] else []
        # As in "512, per GPU-hour", the unit may be the price's, and the quantity a count.
        more += [sum((day.hours for day in days), _ZERO)] if _named(times, line) == [1] else []
        return line.units * size * next((n for n in more if _is_near(paid / size / n, usual)), 1)
    near = [size for size in sizes if _is_near(paid / size, usual)]
    return line.units * near[0] if len(near) == 1 else None


def _usual_price(line: InvoiceLine, allowance: Allowance) -> Decimal:
    day = allowance.days(line.first, line.first)[0]
    return day.rate or day.terms.schedule.headline


def _is_near(paid: Decimal, usual: Decimal) -> bool:
    return usual / NEAR <= paid <= usual * NEAR


def _named(sizes: dict[str, Decimal], line: InvoiceLine) -> list[Decimal]:
    """Those that its unit names, or all of them if it names none."""
    named = [size for name, size in sizes.items() if _PER[name].search(line.unit)]
    return named or list(sizes.values())

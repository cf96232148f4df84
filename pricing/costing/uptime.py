"""What uptime is measured against. It needs no NumPy, so models and pages may import it."""

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from pricing.costing.formulas import Values

Hours = TypeVar("Hours", float, "Values")

#: A month that is not yet any particular one. A statement has its calendar month's own hours.
HOURS_PER_MONTH = 720
#: A rack is down while this many of its nodes are, unless the SLA says otherwise.
RACK_DOWN_NODES = 3


def up_percent(down: Hours, total: float) -> Hours:
    percent = 100 * (1 - down / total) * (down < total)
    # To nine places, so that float noise cannot put an exact 99.5 below a credit step at 99.5.
    return (percent * 1e9 + 0.5) // 1 / 1e9

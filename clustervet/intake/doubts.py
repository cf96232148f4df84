"""A table's cells that read in several ways or in none, and what to tell their author."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, tzinfo
from typing import TypeVar

from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.formulas import UNCALCULATED

T = TypeVar("T")
_Way = TypeVar("_Way")

_FORMULA_ERROR = re.compile(r"#(?:REF!|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!)")


class CellError(Exception):
    def __init__(self, cause: Message) -> None:
        self.cause = cause


def check_formula(text: str) -> None:
    if text == UNCALCULATED:
        raise CellError(
            msg(
                "table.uncalculated",
                "this formula has no saved result; open the workbook in a spreadsheet and save it",
            )
        )
    if _FORMULA_ERROR.fullmatch(text):
        raise CellError(msg("table.formula_error", "this formula gives {error}", error=text))


def moment_in(text: str, orders: set[cells.DateOrder]) -> date:
    fitting = cells.date_orders(text)
    if fitting and not orders:
        raise CellError(msg("table.mixed_dates", "the table mixes dates in different orders"))
    if fitting and not fitting & orders:
        cause = msg("table.other_order", "“{text}” is not in the stated date order", text=text[:60])
        raise CellError(cause)
    tried = fitting & orders or cells.DATE_ORDERS[:1]
    readings = list(readings_of(cells.moment, text, tried).values())
    if not readings:
        raise CellError(
            msg(
                "table.not_date",
                "“{text}” is not a date such as 2026-12-01 or 2026-12-01 09:30+09:00",
                text=text[:60],
            )
        )
    if readings.count(readings[0]) < len(tried):
        raise CellError(
            msg(
                "table.ambiguous_date",
                "“{text}” is ambiguous; state the date order ({orders}), "
                "or write dates like 2026-12-01",
                text=text,
                orders=sorted(tried),
            )
        )
    return readings[0]


def readings_of(parse: Callable[[str, _Way], T], text: str, ways: Iterable[_Way]) -> dict[_Way, T]:
    readings = {}
    for way in ways:
        try:
            readings[way] = parse(text, way)
        except ValueError:
            continue
    return readings


def localised(when: datetime, zone: tzinfo | None, text: str) -> datetime:
    if zone is None:
        raise CellError(
            msg(
                "table.no_zone",
                "“{text}” has no time zone; state the file's time zone, or add an offset such as Z",
                text=text,
            )
        )
    local = when.replace(tzinfo=zone)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise CellError(
            msg("table.clock_change", "“{text}” falls in a clock change; add its offset", text=text)
        )
    return local

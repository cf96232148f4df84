"""One cell as a value of its term, however a person or a spreadsheet has spelt it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.terms.tree import TermInfo

_UNSTATED = {"", "notstated", "unknown", "tbd", "tbc", "미정"}
_YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "1", "예", "네"), True),
    **dict.fromkeys(("no", "n", "false", "0", "아니오", "아니요"), False),
}
#: Where these are used, 1,250 is a thousand and more.
_DECIMAL_POINT = {"USD", "KRW", "GBP", "JPY", "CNY", "AUD", "SGD", "INR", "HKD", "TWD", "AED"}
_SHARED_SIGNS = {"$": {"USD", "CAD", "AUD", "SGD", "HKD", "TWD", "NZD", "MXN"}, "¥": {"JPY", "CNY"}}
_UPTIMES = {"sla.commitment_percent", "sla.credit_steps.below_percent"}


@dataclass(frozen=True)
class Cell:
    #: As in "sheet Terms, cell B12".
    place: str
    value: object = None
    number_format: str = ""
    #: An error such as #REF!, or a formula that was saved without its result.
    broken: bool = False

    @property
    def text(self) -> str:
        if isinstance(self.value, datetime):
            return self.value.date().isoformat()
        if isinstance(self.value, float):
            return f"{self.value:.15g}"
        return "" if self.value is None else str(self.value).replace("\u200b", "").strip()

    @property
    def as_shown(self) -> str:
        """Its text, with a percentage as the sheet shows one."""
        if isinstance(self.value, int | float) and self.is_percentage:
            return f"{self.value * 100:.15g}%"
        return self.text

    @property
    def is_percentage(self) -> bool:
        """A quoted or escaped percent sign is decoration, and does not scale the number."""
        return "%" in re.sub(r'"[^"]*"|[\\_*].', "", self.number_format)

    @property
    def word(self) -> str:
        return word_of(self.text)

    @property
    def unstated(self) -> bool:
        return self.word in _UNSTATED and not self.broken

    def refusal(self, cause: Message) -> InputError:
        return InputError(cause, place=self.place)


def word_of(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def value_of(cell: Cell, field: TermInfo, currency: str | None = None) -> object:
    """None if the cell states nothing. `currency` is the one that its amounts should be in."""
    if cell.broken:
        raise cell.refusal(
            msg("workbook.broken", "the formula in this cell has no result; type the value itself")
        )
    free_text = field.kind is str and not field.choices
    if cell.unstated or (cell.word in ("na", "notapplicable") and not free_text):
        return None
    if free_text:
        return cell.text
    if field.kind is date:
        return _day(cell)
    if field.kind is bool:
        return _chosen(cell, _YES_OR_NO, ["Yes", "No"])
    if field.choices:
        options = field.options
        spellings = {word_of(text): c for c, label in options.items() for text in (label, c)}
        return _chosen(cell, spellings, list(options.values()))
    return _number(cell, field, currency)


def _chosen(cell: Cell, spellings: dict[str, bool] | dict[str, str], offered: list[str]) -> object:
    if cell.word not in spellings:
        raise cell.refusal(
            msg(
                "workbook.choice",
                "“{text}” is not one of: {choices}",
                text=cell.text[:60],
                choices=offered,
            )
        )
    return spellings[cell.word]


def _day(cell: Cell) -> date:
    days = set()
    for order in ("day-first", "month-first"):
        with suppress(ValueError):
            when = cells.moment(cell.text, order)
            days.add(when.date() if isinstance(when, datetime) else when)
    if len(days) == 1:
        return days.pop()
    text = cell.text[:60]
    raise cell.refusal(
        msg("workbook.two_dates", "“{text}” could be two dates; write it as 2027-01-31", text=text)
        if days
        else msg("workbook.date", "“{text}” is not a date such as 2027-01-31", text=text)
    )


def _number(cell: Cell, field: TermInfo, currency: str | None) -> Decimal | float | int:
    text = cell.text
    if isinstance(cell.value, int | float) and not isinstance(cell.value, bool):
        percent = cell.is_percentage
        number = Decimal(text).scaleb(2 * percent)
        signs = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r"\1", cell.number_format)
    else:
        percent, signs = text.endswith(("%", "％")), text
        number = _typed_number(cell, field, currency)
    if not number.is_finite() or (percent and not field.is_percent):
        raise cell.refusal(
            msg("workbook.percent", "this term takes a plain number, not a percentage")
        )
    if field.key in _UPTIMES and not percent and 0 < number < 1:
        raise cell.refusal(
            msg("workbook.fraction", "write uptime as a percentage, such as 99.5, not a fraction")
        )
    if currency and field.is_money:
        _check_currency(cell, signs, currency)
    if number == number.to_integral_value():
        return int(number)
    return Decimal(f"{number.normalize():f}") if field.kind is Decimal else float(number)


def _typed_number(cell: Cell, field: TermInfo, currency: str | None) -> Decimal:
    unit = re.escape(field.unit.removesuffix("s"))
    bare = re.sub(rf"(?i)(?:[%％]|{unit}s?)$" if unit else r"(?i)^p(?:age|\.)?", "", cell.text[:80])
    readings = {}
    for mark in ".,":
        with suppress(ValueError):
            readings[mark] = cells.number(bare, mark)
    if not readings:
        raise cell.refusal(
            msg(
                "workbook.number",
                "“{text}” is not a number; write one in full, or 0 for none",
                text=cell.text[:60],
            )
        )
    if len(set(readings.values())) == 1 or field.is_percent:
        return min(readings.values(), key=abs)
    if field.kind is int:
        return max(readings.values(), key=abs)
    if currency in _DECIMAL_POINT:
        return readings["."]
    raise cell.refusal(
        msg(
            "workbook.two_numbers",
            "“{text}” could be two numbers; enter it as a number, without a thousands mark",
            text=cell.text[:60],
        )
    )


def _check_currency(cell: Cell, signs: str, currency: str) -> None:
    found = cells.currency_in(signs)
    if found in (None, currency):
        return
    bare = not re.search(r"(?i)[A-Z]\$|USD|JPY", signs) and found in ("USD", "JPY")
    if not (bare and any(s in signs and currency in c for s, c in _SHARED_SIGNS.items())):
        raise cell.refusal(
            msg(
                "workbook.currency",
                "this amount is marked as {found}, but should be in {currency}",
                found=found,
                currency=currency,
            )
        )

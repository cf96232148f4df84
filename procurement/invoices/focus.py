"""A FOCUS export, version 1.0 or later: cost and usage, or invoice detail."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.tables import Column, Table, header_line, read_table
from procurement.invoices.files import (
    Given,
    ReadInvoice,
    check_whole,
    checked_line,
    number_or_given,
)
from procurement.invoices.kinds import is_discount, kind_of
from procurement.invoices.lines import InvoiceLine, Kind, Rows

_COLUMNS = (
    Column("BilledCost"),
    Column("currency", ("BillingCurrency",), required=False),
    Column("BillingPeriodStart"),
    Column("BillingPeriodEnd"),
    Column("ChargeCategory"),
    Column("ChargeDescription", ("InvoiceDetailDescription",), required=False),
    *(
        Column(name, required=False)
        for name in (
            "ChargePeriodStart", "ChargePeriodEnd", "ChargeFrequency", "EffectiveCost",
            "PricingQuantity", "PricingUnit", "ContractedUnitPrice", "ServiceName",
            "ServiceCategory", "SkuId", "InvoiceId", "InvoiceIssueDate", "InvoiceIssueStatus",
        )
    ),
)  # fmt: skip
_CATEGORIES = {name: name for name in ("Usage", "Purchase", "Tax", "Credit", "Adjustment")}
_DAY, _SECOND = timedelta(days=1), timedelta(seconds=1)
#: Hourly periods end on the hour, and the clocks may have changed by one since the bill began.
_CLOCK_CHANGE = timedelta(hours=1)


class _Like(NamedTuple):
    """Rows that are alike in these are one line."""

    number: str
    kind: Kind
    description: str
    unit: str
    unit_price: Decimal | None
    currency: str
    month: date
    is_credit: bool


@dataclass
class _Sum:
    first: date
    last: date
    first_row: int
    last_row: int = 0
    count: int = 0
    amount: Decimal = Decimal(0)
    quantity: Decimal | None = Decimal(0)


def is_export(document: Document) -> bool:
    return header_line(document, (Column("BilledCost"),)) is not None


def read(document: Document, given: Given) -> list[ReadInvoice]:
    table = read_table(document, _COLUMNS)
    check_whole(table)
    statuses = enumerate(_texts(table, "InvoiceIssueStatus"))
    table.drop({row for row, status in statuses if status.casefold() == "voided"})
    numbers = number_or_given(_texts(table, "InvoiceId"), given)
    lines = defaultdict[str, list[InvoiceLine]](list)
    for like, total in _sums(table, numbers).items():
        line = checked_line(
            table,
            total.first_row,
            description=like.description,
            kind=like.kind,
            first=total.first,
            last=total.last,
            quantity=total.quantity or None,
            unit=like.unit,
            unit_price=like.unit_price,
            amount=total.amount,
            currency=like.currency or given.currency,
            rows=Rows(
                first=table.lines[total.first_row],
                last=table.lines[total.last_row],
                count=total.count,
            ),
        )
        lines[like.number].append(line)
    issued = dict(zip(numbers, table.dates("InvoiceIssueDate"), strict=True))
    return [
        ReadInvoice(
            number=number,
            issued_on=issued[number] or given.issued_on,
            lines=tuple(own),
            format="focus",
        )
        for number, own in lines.items()
    ]


def _sums(table: Table, numbers: list[str]) -> dict[_Like, _Sum]:
    sums: dict[_Like, _Sum] = {}
    billed, effective = table.numbers("BilledCost"), table.numbers("EffectiveCost")
    categories, days = table.choices("ChargeCategory", _CATEGORIES), _days(table)
    quantities, prices = table.numbers("PricingQuantity"), table.numbers("ContractedUnitPrice")
    units, currencies = _texts(table, "PricingUnit"), table.texts("currency")
    frequencies, families = _texts(table, "ChargeFrequency"), _texts(table, "ServiceCategory")
    names = zip(
        *(_texts(table, c) for c in ("ChargeDescription", "ServiceName", "SkuId")), strict=True
    )
    # A purchase with no effective cost pays for usage that is then billed at nothing.
    covering = [
        category == "Purchase" and cost == 0
        for category, cost in zip(categories, effective, strict=True)
    ]
    # One for some days of one month is that month's fee, however often it is made.
    once = [
        frequency.casefold() == "one-time" and not 0 < (last - first).days < 31
        for frequency, (first, last) in zip(frequencies, days, strict=True)
    ]
    reserved = {numbers[row] for row in range(len(table)) if covering[row] and not once[row]}
    kind_for = cache(_kind)

    def add(row: int, like: _Like, amount: Decimal, quantity: Decimal | None) -> None:
        first, last = days[row]
        total = sums.setdefault(like, _Sum(first, last, row))
        total.first, total.last = min(total.first, first), max(total.last, last)
        total.amount, total.count, total.last_row = total.amount + amount, total.count + 1, row
        unknown = quantity is None or total.quantity is None
        total.quantity = None if unknown else (total.quantity or 0) + (quantity or Decimal(0))

    for row, named in enumerate(names):
        amount, category = billed[row] or Decimal(0), categories[row]
        prepaid = effective[row] if category == "Usage" and not amount else None
        if prepaid and numbers[row] in reserved:
            # The purchase is the fee, and its hours must not count twice.
            continue
        ahead = covering[row] and once[row]
        kind = kind_for(category, named, units[row], families[row], ahead, amount < 0)
        like = _Like(
            numbers[row],
            kind,
            next(filter(None, named), ""),
            units[row],
            prices[row],
            currencies[row],
            days[row][0].replace(day=1),
            amount < 0,
        )
        add(row, like, prepaid or amount, quantities[row])
        if prepaid:
            drawn = like._replace(
                kind="prepayment", description="Usage paid for in advance", unit="", unit_price=None
            )
            add(row, drawn, -prepaid, None)
    return sums


def _kind(
    category: str, names: tuple[str, ...], unit: str, family: str, ahead: bool, off: bool
) -> Kind:
    if category == "Tax":
        return "tax"
    if ahead:
        return "prepayment"
    found = (kind_of(name, unit, Decimal(-off)) for name in (names[0], " ".join(names), family))
    kind: Kind = next((each for each in found if each != "other"), "other")
    if (
        category == "Credit"
        and kind not in ("service-credit", "prepayment", "tax")
        and not (off and is_discount(names[0]))
    ):
        return "credit"
    return kind


def _texts(table: Table, column: str) -> list[str]:
    return ["" if text.casefold() == "null" else text for text in table.texts(column)]


def _days(table: Table) -> list[tuple[date, date]]:
    """By the provider's own calendar, in which its billing period begins at midnight.

    FOCUS gives times in UTC, and a period's end is the first moment after it.
    """
    names = ("BillingPeriodStart", "BillingPeriodEnd", "ChargePeriodStart", "ChargePeriodEnd")

    @cache
    def days(
        opens: datetime, closes: datetime, start: datetime | None, end: datetime | None
    ) -> tuple[date, date]:
        start, end = start or opens, end or closes
        shift = timedelta(hours=opens.hour, minutes=opens.minute)
        shift -= _DAY * (shift >= _DAY / 2 - _CLOCK_CHANGE)
        first, last = (start - shift).date(), (end - shift - _SECOND).date()
        if opens <= start < closes and end <= closes:
            final = (closes - shift - _CLOCK_CHANGE - _SECOND).date()
            first, last = min(first, final), min(last, final)
        return first, max(first, last)

    found = [days(*times) for times in zip(*map(table.datetimes, names), strict=True)]
    starts, ends = map(table.datetimes, names[2:])
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if start and end and end < start:
            cause = msg("invoice.backwards", "the period ends before it starts")
            raise table.refusal(row, "ChargePeriodEnd", cause)
    return found

"""An invoice as a table, with one charge a row and perhaps tax and totals below."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.doubts import CellError, moment_in
from clustervet.intake.tables import Column, Table, header_line, read_table
from clustervet.intake.typed_numbers import check_currency
from clustervet.money import Money
from pricing.costing.months import add_months, month_number
from procurement.invoices.files import (
    Given,
    ReadInvoice,
    check_whole,
    checked_line,
    number_or_given,
)
from procurement.invoices.kinds import kind_named, kind_of
from procurement.invoices.lines import InvoiceLine, Rows


def _optional(name: str, aliases: str) -> Column:
    return Column(name, tuple(aliases.split("|")), required=False)


_BESIDE = (
    _optional("kind", "type|category|구분"),
    _optional("quantity", "qty|units|usage|수량|사용량"),
    _optional("hours", "hrs|gpu hours|node hours|시간|사용 시간"),
    _optional("gpus", "nodes|gpu count|node count"),
    _optional("unit", "uom|unit of measure|단위"),
    _optional("unit price", "price|rate|unit cost|hourly rate|price per hour|단가"),
    _optional("tax", "vat|gst|tax amount|vat amount|세액|부가세"),
    _optional("currency", "ccy|통화"),
    _optional("first", "from|start|start date|period start|period from|service start|시작일"),
    _optional("last", "to|until|end|end date|period end|period to|service end|종료일"),
    _optional("period", "month|billing period|service period|billing month|기간|사용 기간|청구월"),
    _optional("invoice", "invoice number|invoice no|invoice id|청구서 번호|청구 번호"),
    _optional("invoice date", "issued|issued on|issue date|date|작성일자|발행일|청구일"),
)
_DESCRIPTIONS = (
    "item description",
    "details",
    "item",
    "product",
    "service",
    "품목",
    "품명",
    "내역",
)
#: The amount's headings, with those that are surely before tax first.
_AMOUNTS = (
    ("net", "net amount", "amount excl tax", "amount excl vat", "subtotal", "공급가액"),
    ("amount", "line amount", "cost", "charge", "extended price", "금액", "청구 금액"),
    ("total", "line total", "total amount", "total price", "합계", "합계 금액"),
)
_TOTAL = re.compile(
    r"(?i)\W*(?:(?:sub|grand|invoice|net|gross)[ -]?)?(?:total|sum)\b.{0,30}"
    r"|(?:amount|balance|total) (?:due|payable).{0,20}|(?:소|합|총) ?계.{0,12}|총액|청구 ?금액"
)
_RANGE = re.compile(r"\s+(?:-|to)\s+|\s*[–—~]\s*")
_MONTH = re.compile(r"(\d{4}) ?[-/.년] ?(\d\d?)월?|([A-Za-z]{3,9})[ -](\d{4}|\d\d)")
_Days = tuple[date, date]
_SLACK = Decimal("0.01")


def read(document: Document, given: Given) -> list[ReadInvoice]:
    table = _table(document)
    check_whole(table)
    amounts, currencies = table.numbers("due"), _currencies(table, given)
    labels = _labels(table)
    numbers = number_or_given(_filled_down(table.texts("invoice")), given)
    totals = {row for row, label in enumerate(labels) if _is_total(table, row, label, amounts)}
    stated = {numbers[row]: (table.lines[row], amounts[row] or 0) for row in sorted(totals)}
    _check_none_blank(table, labels, amounts, totals)
    kept = [row for row, amount in enumerate(amounts) if amount is not None and row not in totals]
    table.clear(
        {row for row, text in enumerate(table.texts("description")) if not text} | totals, _is_label
    )

    lines = defaultdict[str, list[InvoiceLine]](list)
    taxes, issued = _taxes(table), dict[str, date]()
    quantities, prices, units = _quantities(table, amounts)
    days, dates, kinds = _periods(table, document), table.dates("invoice date"), table.texts("kind")
    for row in kept:
        amount = amounts[row] or Decimal(0)
        if _includes_tax(amount, taxes[row], quantities[row], prices[row]):
            amount -= taxes[row] or 0
        kind = kind_named(kinds[row]) or kind_of(labels[row], units[row], amount)
        if kind == "other" and not kind_named(kinds[row]):
            kind = kind_of(f"{labels[row]} {kinds[row]}", units[row], amount)
        first, last = days[row] or _days_of_invoice(row, numbers, days, labels, units, given)
        line = checked_line(
            table,
            row,
            description=labels[row],
            kind=kind,
            first=first,
            last=last,
            quantity=quantities[row],
            unit=units[row],
            unit_price=prices[row],
            amount=amount,
            currency=currencies[row],
            rows=Rows(first=table.lines[row], last=table.lines[row]),
        )
        lines[numbers[row]].append(line)
        if day := dates[row]:
            issued.setdefault(numbers[row], day)
    for row, own in ((row, lines[numbers[row]]) for row in kept if taxes[row]):
        # A tax row below the lines already holds what this column adds up to.
        if not any(each.kind == "tax" and each.description != table.heading("tax") for each in own):
            line = next(each for each in own if each.rows and each.rows.first == table.lines[row])
            blank = {"quantity": None, "unit": "", "unit_price": None, "amount": taxes[row]}
            own.append(replace(line, description=table.heading("tax"), kind="tax", **blank))  # type: ignore[arg-type]
    return [
        ReadInvoice(
            number=number,
            issued_on=issued.get(number, given.issued_on),
            lines=tuple(own),
            format="table",
            doubts=(*table.warnings, *_unbalanced(own, stated.get(number), len(lines))),
        )
        for number, own in lines.items()
    ]


def _table(document: Document) -> Table:
    description = Column("description", _DESCRIPTIONS, blanks=True)
    # Named apart from every heading, as a column's own name would outrank a better alias.
    layouts = [(description, Column("due", names, blanks=True), *_BESIDE) for names in _AMOUNTS]
    for columns in layouts:
        if header_line(document, columns[:2]):
            return read_table(document, columns)
    return read_table(document, (description, Column("amount")))


def _labels(table: Table) -> list[str]:
    """Below the lines, "VAT" or "Total" often stands in the cell beside its amount."""
    beside = zip(*(table.texts(column.name) for column in _BESIDE), strict=True)
    return [
        description or " ".join(filter(_is_label, others))
        for description, others in zip(table.texts("description"), beside, strict=True)
    ]


def _is_label(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text)) or kind_of(text, "", Decimal(0)) == "tax"


def _is_total(table: Table, row: int, label: str, amounts: list[Decimal | None]) -> bool:
    if label:
        return (
            bool(_TOTAL.fullmatch(label))
            and kind_of(label, "", Decimal(0)) != "gpu"
            and not (re.search(r"(?i)^total (?:vat|gst|tax)", label))
        )
    return row > 0 and amounts[row] == sum(amount or 0 for amount in amounts[:row])


def _check_none_blank(
    table: Table, labels: list[str], amounts: list[Decimal | None], totals: set[int]
) -> None:
    """A heading or a remark has no amount either, but nor has it a price."""
    for row, price in enumerate(table.texts("unit price")):
        if (
            amounts[row] is None
            and labels[row]
            and row not in totals
            and re.search(r"[1-9]", price)
        ):
            raise table.refusal(row, "due", msg("table.empty_cell", "this cell needs a value"))


def _filled_down(texts: list[str]) -> list[str]:
    """The number may stand only beside an invoice's first line."""
    filled, above = [], ""
    for text in texts:
        filled.append(above := above if _is_label(text) else text or above)
    return filled


def _currencies(table: Table, given: Given) -> list[str]:
    """A row with no currency of its own takes that of the row above."""
    found, above = [], given.currency
    for stated, cell, sign in zip(
        table.texts("currency"), table.texts("due"), table.currencies("due"), strict=True
    ):
        above = _unless_shared(stated, above) or (stated if len(stated) == 3 else above)
        if sign:
            signs = cell if cells.currency_in(cell) else table.heading("due")
            above = _unless_shared(signs, above) or above
        found.append(above)
    return found


def _unless_shared(signs: str, expected: str) -> str | None:
    """A bare dollar sign is whichever dollar is expected."""
    with suppress(InputError):
        check_currency(signs, expected)
        return expected if cells.currency_in(signs) else None
    return cells.currency_in(signs)


def _taxes(table: Table) -> list[Decimal | None]:
    """The column may hold a rate or a code instead, which is no amount."""
    if "%" not in "".join((table.heading("tax"), *table.texts("tax"))):
        with suppress(InputError):
            return table.numbers("tax")
    return [None] * len(table)


def _includes_tax(
    amount: Decimal, tax: Decimal | None, quantity: Decimal | None, price: Decimal | None
) -> bool:
    return bool(tax and quantity and price and abs(quantity * price + tax - amount) <= _SLACK)


def _quantities(
    table: Table, amounts: list[Decimal | None]
) -> tuple[list[Decimal | None], list[Decimal | None], list[str]]:
    """With columns for both GPUs and hours, the quantity is their product if the price fits it."""
    names = ("quantity", "hours", "gpus")
    prices, units, quantities = table.numbers("unit price"), table.texts("unit"), []
    for row, (count, hours, gpus) in enumerate(zip(*map(table.numbers, names), strict=True)):
        parts = [each for each in (hours, count, gpus) if each is not None]
        quantity, price, amount = next(iter(parts), None), prices[row], abs(amounts[row] or 0)
        if len(parts) > 1:
            product = parts[0] * parts[1]
            readings = (product, *parts)
            quantity = min(readings, key=lambda q: abs(abs(q * price) - amount)) if price else None
            if quantity == product != parts[0] or quantity is None:
                units[row] = ""
        elif hours is not None and not units[row]:
            units[row] = table.heading("hours")
        quantities.append(quantity)
    return quantities, prices, units


def _periods(table: Table, document: Document) -> list[_Days | None]:
    found: list[_Days | None] = []
    written = table.texts("period")
    hinted = document.hints.date_order
    parts = (part for text in written for part in _RANGE.split(text))
    orders = {hinted} if hinted else cells.shared_orders(parts)
    for row, (first, last) in enumerate(
        zip(table.dates("first"), table.dates("last"), strict=True)
    ):
        if (first is None) != (last is None):
            cause = msg("invoice.half_period", "give both the first day and the last, or neither")
            raise table.refusal(row, "last" if first else "first", cause)
        try:
            days = (first, last) if first and last else _period(written[row], orders)
        except CellError as error:
            raise table.refusal(row, "period", error.cause) from None
        found.append(days and up_to_last_day(*days))
    return found


def _period(text: str, orders: set[cells.DateOrder]) -> _Days | None:
    if text in ("", "-"):
        return None
    parts = [_month(part) or moment_in(part, orders) for part in _RANGE.split(text)]
    first, last = (date(*parts[at].timetuple()[:3]) for at in (0, -1))
    # A spreadsheet stores "Apr 2027" as the first of that month.
    if _month(_RANGE.split(text)[-1]) or (len(parts) == 1 and first.day == 1):
        last = add_months(last, 1) - timedelta(days=1)
    return first, last


def _month(text: str) -> date | None:
    if match := _MONTH.fullmatch(text):
        day = f"{match[1]}-{match[2]}-1" if match[1] else f"1 {match[3]} {match[4]}"
        with suppress(ValueError):
            return cells.moment(day, "year-first")
    return None


def up_to_last_day(first: date, last: date) -> _Days:
    """ "1 April to 1 May" is a month, and not a month and a day."""
    months = month_number(first, last) - 1
    whole = months > 0 and add_months(first, months) == last and first.day == last.day
    return first, last - timedelta(days=whole)


def _days_of_invoice(
    row: int,
    numbers: list[str],
    days: list[_Days | None],
    labels: list[str],
    units: list[str],
    given: Given,
) -> _Days:
    """A line with no days of its own, such as tax or a discount, goes with the GPUs."""
    dated = [(at, each) for at, each in enumerate(days) if each and numbers[at] == numbers[row]]
    gpus = [each for at, each in dated if kind_of(labels[at], units[at], Decimal(0)) == "gpu"]
    if spans := gpus or [each for _, each in dated]:
        return min(first for first, _ in spans), max(last for _, last in spans)
    if given.first and given.last:
        return up_to_last_day(given.first, given.last)
    cause = msg(
        "invoice.no_period",
        "The file does not say which days it charges for. Give the first and last.",
    )
    raise InputError(cause, place="last" if given.first else "first")


def _unbalanced(
    lines: list[InvoiceLine], stated: tuple[int, Decimal | int] | None, invoices: int
) -> Iterator[Message]:
    """The last total may be with or without tax. Under several invoices it may be of them all."""
    if stated is None or invoices > 1 or len({line.currency for line in lines}) > 1:
        return
    row, total = stated
    whole = sum(line.amount for line in lines)
    above = sum(line.amount for line in lines if line.rows and line.rows.first < row)
    untaxed = sum(line.amount for line in lines if line.kind != "tax")
    if min(abs(total - each) for each in (whole, above, untaxed)) > _SLACK * len(lines):
        currency = lines[0].currency
        yield msg(
            "invoice.unbalanced",
            "The total in row {row} is {total} {currency}, but the lines add up to {whole}.",
            row=row,
            total=f"{Money.total(total, currency).amount:,}",
            whole=f"{Money.total(whole, currency).amount:,}",
            currency=currency,
        )

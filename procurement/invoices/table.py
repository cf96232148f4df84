"""An invoice as a table, with one charge a row and perhaps tax and totals below."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.tables import Column, Table, header_line, read_table
from clustervet.intake.typed_numbers import check_currency
from procurement.invoices.files import (
    Given,
    ReadInvoice,
    check_whole,
    checked_line,
    number_or_given,
)
from procurement.invoices.kinds import is_deduction, kind_named, kind_of
from procurement.invoices.lines import (
    LONGEST_DESCRIPTION,
    MOST_LINES,
    TOO_MANY_LINES,
    InvoiceLine,
    Kind,
    Rows,
)
from procurement.invoices.net_amounts import Stage, net_amounts
from procurement.invoices.periods import Days, days_named, periods_of, up_to_last_day
from procurement.invoices.title_block import is_credit_note, with_title_block
from procurement.invoices.totals import TOTAL, totals_in, unbalanced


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
    _optional("discount", "discount amount|disc|할인|할인액"),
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
_AMOUNTS: dict[Stage, tuple[str, ...]] = {
    "net": ("net", "net amount", "amount excl tax", "amount excl vat", "subtotal", "공급가액"),
    "amount": ("amount", "line amount", "cost", "charge", "extended price", "금액", "청구 금액"),
    "total": ("total", "line total", "total amount", "total price", "합계", "합계 금액"),
}
_MOST_DOUBTS = 3


def read(document: Document, given: Given) -> list[ReadInvoice]:
    table, stage = _table(document)
    check_whole(table)
    if len(table) > 2 * MOST_LINES:
        raise document.refusal(TOO_MANY_LINES)
    given = with_title_block(given, table, document)
    labels = _labels(table)
    amounts = _signed(table, labels)
    totals, general = totals_in(labels, amounts, table.texts("unit price"))
    _check_none_blank(table, labels, amounts, totals)
    numbers = _filled_down(table.texts("invoice"))
    rows = [row for row, amount in enumerate(amounts) if amount is not None and row not in totals]
    by_invoice = defaultdict[str, list[int]](list)
    for row, number in zip(rows, number_or_given([numbers[r] for r in rows], given), strict=True):
        by_invoice[number].append(row)
    undescribed = {row for row, text in enumerate(table.texts("description")) if not text}
    table.clear(undescribed | totals, _is_label)
    charges = _Charges(table, document, given, stage, labels, amounts, totals)
    dates, invoices = table.dates("invoice date"), []
    for number, own in by_invoice.items():
        lines, unsure = charges.lines(own)
        doubts = [*table.warnings, *unsure[:_MOST_DOUBTS]]
        if general and len(by_invoice) == 1:
            # Under several invoices, the last total may be of them all.
            doubts += unbalanced(lines, table.lines[max(general)], amounts[max(general)])
        issued_on = next(filter(None, (dates[row] for row in own)), given.issued_on)
        invoices.append(
            ReadInvoice(
                number=number,
                issued_on=issued_on,
                lines=lines,
                format="table",
                doubts=tuple(doubts),
            )
        )
    return invoices


class _Charges:
    def __init__(
        self,
        table: Table,
        document: Document,
        given: Given,
        stage: Stage,
        labels: list[str],
        amounts: list[Decimal | None],
        totals: set[int],
    ) -> None:
        self._table, self._given, self._labels = table, given, labels
        self._amounts = [amount or Decimal(0) for amount in amounts]
        self._totals, self._currencies = totals, _currencies(table, given)
        self._quantities, self._prices, self._units = _quantities(table, self._amounts)
        self._nets = list(net_amounts(table, stage, self._amounts, self._quantities, self._prices))
        self._days = periods_of(table, document)
        self._kinds = [self._kind(row, named) for row, named in enumerate(table.texts("kind"))]

    def lines(self, rows: list[int]) -> tuple[tuple[InvoiceLine, ...], list[Message]]:
        """With any reasons to doubt them."""
        days, doubts = self._days_of(rows)
        lines = [self._line(row, days[row]) for row in rows]
        charged = (row for row in rows if self._kinds[row] not in ("tax", "payment"))
        doubts += [doubt for row in charged if (doubt := self._nets[row].doubt)]
        # A tax row below the lines already holds what a tax column adds up to.
        if any(line.kind == "tax" for line in lines):
            return tuple(lines), doubts
        heading = self._table.heading("tax")[:LONGEST_DESCRIPTION]
        taxes = [
            replace(
                line, description=heading, kind="tax", quantity=None, unit_price=None, amount=tax
            )
            for row, line in zip(rows, lines, strict=True)
            if (tax := self._nets[row].tax)
        ]
        return (*lines, *taxes), doubts

    def _kind(self, row: int, named: str) -> Kind:
        label, unit, amount = self._labels[row], self._units[row], self._amounts[row]
        kind = kind_of(label, unit, amount)
        pays_a_total = any(t < row and self._amounts[t] == -amount for t in self._totals)
        if kind == "credit" and pays_a_total and "credit" not in label.casefold():
            kind = "payment"
        return kind_named(named) or (
            kind_of(f"{label} {named}", unit, amount) if kind == "other" else kind
        )

    def _line(self, row: int, days: Days) -> InvoiceLine:
        place = self._table.lines[row]
        return checked_line(
            self._table,
            row,
            description=self._labels[row],
            kind=self._kinds[row],
            first=days[0],
            last=days[1],
            quantity=self._quantities[row],
            unit=self._units[row],
            unit_price=self._prices[row],
            amount=self._nets[row].amount,
            currency=self._currencies[row],
            rows=Rows(first=place, last=place),
        )

    def _days_of(self, rows: list[int]) -> tuple[dict[int, Days], list[Message]]:
        """A month in a line's words may be that of the order, so alone it moves no charge."""
        usual = self._usual_days(rows)
        undated = (row for row in rows if not self._days[row])
        named = {row: days for row in undated if (days := days_named(self._labels[row], usual[0]))}
        fees = [row for row in named if self._kinds[row] == "gpu" and self._amounts[row] > 0]
        several = len({named[row] for row in fees}) > 1
        found, doubts = {row: self._days[row] or usual for row in rows}, []
        for row, days in named.items():
            apart = days[1] < usual[0] or usual[1] < days[0]
            if several or (apart and self._amounts[row] < 0):
                found[row] = days
            elif apart and row in fees:
                doubts.append(
                    msg(
                        "invoice.other_days",
                        "Row {row} names other days than the invoice does.",
                        row=self._table.lines[row],
                    )
                )
        return found, doubts

    def _usual_days(self, rows: list[int]) -> Days:
        """A line with no days of its own, such as tax or a discount, goes with the GPUs."""
        dated = [(self._kinds[row], days) for row in rows if (days := self._days[row])]
        if spans := [days for kind, days in dated if kind == "gpu"] or [days for _, days in dated]:
            return min(first for first, _ in spans), max(last for _, last in spans)
        first, last = self._given.first, self._given.last
        if first and last:
            return up_to_last_day(first, last)
        cause = msg(
            "invoice.no_period",
            "The file does not say which days it charges for. Give the first and last.",
        )
        raise InputError(cause, place="last" if first else "first")


def _table(document: Document) -> tuple[Table, Stage]:
    description = Column("description", _DESCRIPTIONS, blanks=True)
    for stage, names in _AMOUNTS.items():
        # Named apart from every heading, as a column's own name would outrank a better alias.
        columns = description, Column("due", names, blanks=True), *_BESIDE
        if header_line(document, columns[:2]):
            return read_table(document, columns), stage
    return read_table(document, (description, Column("amount"))), "amount"


def _signed(table: Table, labels: list[str]) -> list[Decimal | None]:
    """A credit note, and a line such as "Less discount", may be printed with no sign."""
    amounts = table.numbers("due")
    if is_credit_note(table) and next(filter(None, amounts), 0) > 0:
        return [amount and -amount for amount in amounts]
    return [
        -abs(amount) if amount and is_deduction(label) else amount
        for label, amount in zip(labels, amounts, strict=True)
    ]


def _labels(table: Table) -> list[str]:
    """Below the lines, "VAT" or "Total" often stands in the cell beside its amount."""
    beside = zip(*(table.texts(column.name) for column in _BESIDE), strict=True)
    return [
        description or " ".join(filter(_is_label, others))
        for description, others in zip(table.texts("description"), beside, strict=True)
    ]


def _is_label(text: str) -> bool:
    below = kind_of(text, "", Decimal(0)) in ("tax", "payment", "prepayment", "deposit")
    return below or bool(TOTAL.fullmatch(text)) or is_deduction(text)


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


def _quantities(
    table: Table, amounts: list[Decimal]
) -> tuple[list[Decimal | None], list[Decimal | None], list[str]]:
    """With columns for both GPUs and hours, the quantity is their product if the price fits it."""
    names = ("quantity", "hours", "gpus")
    prices, units, quantities = table.numbers("unit price"), table.texts("unit"), []
    for row, (count, hours, gpus) in enumerate(zip(*map(table.numbers, names), strict=True)):
        parts = [each for each in (hours, count, gpus) if each is not None]
        quantity, price, amount = next(iter(parts), None), prices[row], abs(amounts[row])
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

"""An invoice as a table, with one charge a row and perhaps tax and totals below."""

import re
from collections import defaultdict
from dataclasses import replace
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.tables import Table
from procurement.invoices import cautions
from procurement.invoices.columns import BESIDE, invoice_table
from procurement.invoices.currencies import currencies_of, currencies_shown, not_as_shown
from procurement.invoices.files import (
    Given,
    ReadInvoice,
    check_whole,
    checked_line,
    number_or_given,
)
from procurement.invoices.kinds import TAX_INSIDE, is_deduction, is_discount, kind_named, kind_of
from procurement.invoices.lines import (
    LONGEST_DESCRIPTION,
    MOST_LINES,
    TOO_MANY_LINES,
    InvoiceLine,
    Kind,
    Rows,
)
from procurement.invoices.net_amounts import (
    TAX_UNSTATED,
    Net,
    Stage,
    net_amounts,
    without_tax,
)
from procurement.invoices.periods import Days
from procurement.invoices.row_days import RowDays
from procurement.invoices.title_block import is_credit_note, with_title_block
from procurement.invoices.totals import TOTAL, totals_in, unbalanced

_MOST_DOUBTS = 3
_VOID = re.compile(r"(?i)void(?:ed)?|deleted|cancell?ed|취소")
_CREDIT_NOTE = re.compile(r"(?i)credit[ _]?(?:note|memo)")


def read(document: Document, given: Given) -> list[ReadInvoice]:
    table, stage = invoice_table(document)
    check_whole(table)
    if len(table) > 2 * MOST_LINES:
        raise document.refusal(TOO_MANY_LINES)
    table.drop({row for row, text in enumerate(table.texts("status")) if _VOID.fullmatch(text)})
    given = with_title_block(given, table, document)
    labels = _labels(table)
    amounts = _signed(table, labels)
    totals, general = totals_in(labels, amounts, table.texts("unit price"), table.texts("quantity"))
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
    unread, shown = list(cautions.on_columns(table.ignored_headings)), currencies_shown(document)
    for number, own in by_invoice.items():
        lines, unsure = charges.lines(own)
        doubts = [*table.warnings, *unsure[:_MOST_DOUBTS], *unread, *not_as_shown(lines, shown)]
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
        self._table, self._labels = table, labels
        self._amounts = [amount or Decimal(0) for amount in amounts]
        self._totals, self._currencies = totals, currencies_of(table, given)
        self._quantities, self._prices, self._units = _quantities(table, self._amounts)
        self._kinds = [self._kind(row, named) for row, named in enumerate(table.texts("kind"))]
        nets = net_amounts(table, stage, self._amounts, self._quantities, self._prices)
        self._nets = [
            Net(amount, Decimal(0)) if kind in ("tax", "payment") else net
            for net, kind, amount in zip(nets, self._kinds, self._amounts, strict=True)
        ]
        self._wholes = table.numbers("whole")
        self._days = RowDays(table, document, given, labels, self._kinds, self._amounts)

    def lines(self, rows: list[int]) -> tuple[tuple[InvoiceLine, ...], list[Message]]:
        """With any reasons to doubt them."""
        days, doubts = self._days.of(rows)
        lines = [self._line(row, days[row]) for row in rows]
        doubts += [doubt for row in rows if (doubt := self._nets[row].doubt)]
        doubts += [
            cautions.on_total(self._table.lines[row])
            for row in rows
            if (whole := self._wholes[row]) is not None
            and abs(whole) + 1 < abs(self._nets[row].amount)
        ]
        # A tax row below the lines already holds what a tax column adds up to.
        if any(line.kind == "tax" for line in lines):
            if self._holds_its_tax(rows, lines):
                lines, more = without_tax(lines)
                doubts += more
            return tuple(lines), doubts
        inside = [self._amounts[t] for t in self._totals if TAX_INSIDE.search(self._labels[t])]
        if sum(self._amounts[row] for row in rows) in inside:
            doubts += [TAX_UNSTATED] * all(net.tax == 0 for net in self._nets)
        heading = self._table.heading("tax")[:LONGEST_DESCRIPTION]
        taxes = [
            replace(
                line, description=heading, kind="tax", quantity=None, unit_price=None, amount=tax
            )
            for row, line in zip(rows, lines, strict=True)
            if (tax := self._nets[row].tax)
        ]
        return (*lines, *taxes), doubts

    def _holds_its_tax(self, rows: list[int], lines: list[InvoiceLine]) -> bool:
        """The tax row says so, or a total below it is no more than the charges."""
        if any(self._nets[row].amount != self._amounts[row] for row in rows):
            return False
        taxes = [row for row in rows if self._kinds[row] == "tax"]
        charged = sum(line.amount for line in lines if line.kind not in ("tax", "payment"))
        below = [self._amounts[row] for row in self._totals if row > taxes[-1]]
        with_tax = charged + sum(self._amounts[row] for row in taxes)
        said = any(TAX_INSIDE.search(self._labels[row]) for row in taxes)
        return with_tax not in below and (said or charged in below)

    def _kind(self, row: int, named: str) -> Kind:
        label, unit, amount = self._labels[row], self._units[row], self._amounts[row]
        kind = kind_of(label, unit, amount)
        pays_a_total = any(t < row and self._amounts[t] == -amount for t in self._totals)
        if kind == "other" and amount < 0 and pays_a_total:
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


def _signed(table: Table, labels: list[str]) -> list[Decimal | None]:
    """A credit note, and a line such as "Less discount", may be printed with no sign."""
    amounts = table.numbers("due")
    if is_credit_note(table) and next(filter(None, amounts), 0) > 0:
        return [amount and -amount for amount in amounts]
    return [
        -abs(amount) if amount and (is_deduction(label) or _CREDIT_NOTE.search(kind)) else amount
        for label, kind, amount in zip(labels, table.texts("kind"), amounts, strict=True)
    ]


def _labels(table: Table) -> list[str]:
    """Below the lines, "VAT" or "Total" often stands in the cell beside its amount."""
    beside = zip(*(table.texts(column.name) for column in BESIDE), strict=True)
    return [
        description or " ".join(filter(_is_label, others))
        for description, others in zip(table.texts("description"), beside, strict=True)
    ]


def _is_label(text: str) -> bool:
    below = kind_of(text, "", Decimal(0)) in ("tax", "payment", "prepayment", "deposit")
    return below or bool(TOTAL.fullmatch(text)) or is_deduction(text) or is_discount(text)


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

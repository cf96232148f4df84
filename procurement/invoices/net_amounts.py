"""What a row charges before tax and after its discount, however the table's columns put it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Literal, NamedTuple

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.tables import Table
from procurement.invoices.kinds import TAX_INSIDE
from procurement.invoices.lines import InvoiceLine

#: What the heading of the amounts calls them.
Stage = Literal["net", "amount", "total"]

_ZERO, _CENT = Decimal(0), Decimal("0.01")
_WITH_TAX = re.compile(r"(?i)\binc(?:l\w*)?\b|\bgross\b|brutto|\bttc\b|포함")
_WITHOUT_TAX = re.compile(r"(?i)\bex(?:cl\w*)?\b|\bbefore\b|\bnet\b|별도")
_PERCENT = re.compile(r"(?<![\d.,])(\d\d?(?:[.,]\d{1,4})?) ?%")
TAX_UNSTATED = msg("invoice.total_with_tax", "The total includes tax, and no row says how much.")
#: A larger amount than this many times the product is for something that no column counts.
_SAME_UNITS = Decimal("1.5")


class Net(NamedTuple):
    amount: Decimal
    tax: Decimal
    doubt: Message | None = None


class _Part(NamedTuple):
    """A cell of tax or discount, which is a sum or a rate."""

    sum: Decimal = _ZERO
    rate: Decimal = _ZERO

    def on(self, amount: Decimal) -> Decimal:
        return self.sum or (amount * self.rate).quantize(_CENT)

    def within(self, gross: Decimal) -> Decimal:
        return self.sum or (gross * self.rate / (1 + self.rate)).quantize(_CENT)


def net_amounts(
    table: Table,
    stage: Stage,
    amounts: Sequence[Decimal],
    quantities: Sequence[Decimal | None],
    prices: Sequence[Decimal | None],
) -> Iterator[Net]:
    heading, above = table.heading("due"), " ".join(map(" ".join, table.title_rows))
    stage = "net" if _WITHOUT_TAX.search(heading) else stage
    all_gross = bool(_WITH_TAX.search(heading) or TAX_INSIDE.search(above))
    taxes, discounts = _parts(table, "tax", amounts), _parts(table, "discount", amounts)
    words = zip(table.texts("description"), table.texts("tax"), strict=True)
    for row, (description, on_tax) in enumerate(words):
        amount, tax, said = amounts[row], taxes[row], TAX_INSIDE.search(description)
        if said and not any(tax):
            tax = _rate_in(said[0] + description[said.end() : said.end() + 8])
        gross = stage != "net" and bool(all_gross or said or _WITH_TAX.search(on_tax))
        counted = abs(quantities[row] or _ZERO), abs(prices[row] or _ZERO)
        net = _Row(table.lines[row], *counted, tax, discounts[row]).net(
            abs(amount), stage, gross=gross
        )
        yield net._replace(amount=net.amount.copy_sign(amount), tax=net.tax.copy_sign(amount))


def without_tax(lines: Sequence[InvoiceLine]) -> tuple[list[InvoiceLine], list[Message]]:
    """Where the tax that is stated below the charges is already inside them."""
    charges = [line for line in lines if line.kind not in ("tax", "payment")]
    tax = sum((line.amount for line in lines if line.kind == "tax"), _ZERO)
    net = sum((line.amount for line in charges), _ZERO) - tax
    if not 0 < tax < net or not (len(charges) == 1 or _is_a_rate(tax, net)):
        doubt = msg("invoice.tax_inside", "The amounts include tax, and not all at one rate.")
        return list(lines), [doubt]
    share = net / (net + tax)
    return [
        line
        if line.kind in ("tax", "payment")
        else replace(line, amount=(line.amount * share).quantize(_CENT))
        for line in lines
    ], []


def _is_a_rate(tax: Decimal, net: Decimal) -> bool:
    """Nearly every rate of tax is a multiple of half a per cent."""
    return net > 0 and abs(200 * tax / net - round(200 * tax / net)) < Decimal("0.002")


class _Row(NamedTuple):
    line: int
    quantity: Decimal
    price: Decimal
    tax: _Part
    discount: _Part

    def net(self, amount: Decimal, stage: Stage, *, gross: bool) -> Net:
        product, tax = self.quantity * self.price, self.tax
        off = self.discount.on(product or amount)
        due = product - off if product else None
        if off and stage == "amount" and not gross and self._is(amount, product):
            return Net(amount - off, tax.sum)
        taxed = bool(tax.sum or tax.rate)
        inside_only = _is_a_rate(tax.sum, amount - tax.sum) and not _is_a_rate(tax.sum, amount)
        gross = gross or (inside_only and stage != "net")
        untaxed = self._is(amount, due) and not gross
        if taxed and not untaxed:
            inside = tax.within(amount)
            if gross or stage == "total" or self._is(amount - inside, due):
                return Net(amount - inside, inside)
        if gross and due and due < amount and not self._is(amount, due):
            return Net(due.quantize(_CENT), amount - due.quantize(_CENT))
        return Net(amount, tax.sum, self._doubt(amount, due, stage, gross=gross))

    def _is(self, amount: Decimal, product: Decimal | None) -> bool:
        """A printed price may have been rounded in its last place."""
        last_place = Decimal(1).scaleb(min(int(self.price.as_tuple().exponent), -2))
        return bool(product and abs(amount - product) <= self.quantity * last_place / 2 + _CENT)

    def _doubt(
        self, amount: Decimal, due: Decimal | None, stage: Stage, *, gross: bool
    ) -> Message | None:
        if gross and amount:
            return msg(
                "invoice.with_tax",
                "The amount in row {row} includes tax, and the row does not say how much.",
                row=self.line,
            )
        if due and due < amount <= due * _SAME_UNITS and not self._is(amount, due):
            return msg(
                "invoice.wrong_product",
                "The amount in row {row} is more than its quantity times its price, and may "
                "include tax.",
                row=self.line,
            )
        if not due and stage == "amount" and self.discount.on(amount):
            return msg(
                "invoice.before_discount",
                "The amount in row {row} may be before its discount.",
                row=self.line,
            )
        return None


def _parts(table: Table, column: str, amounts: Sequence[Decimal]) -> list[_Part]:
    """The column may hold a code instead, which is neither."""
    texts = table.texts(column)
    if table.is_worksheet and _are_fractions(texts, amounts):
        return [_Part(rate=Decimal(text or 0)) for text in texts]
    if not re.search(r"(?i)%|\brate\b", " ".join((table.heading(column), *texts))):
        with suppress(InputError):
            return [_Part(sum=abs(each or _ZERO)) for each in table.numbers(column)]
    return [_rate_in(text if "%" in text else f"{text}%" * text[:1].isdigit()) for text in texts]


def _are_fractions(texts: Sequence[str], amounts: Sequence[Decimal]) -> bool:
    """A workbook stores 20% as 0.2, which as a sum would be cents on a large amount."""
    large = any(text and abs(amount) > 1000 for text, amount in zip(texts, amounts, strict=True))
    return large and all(re.fullmatch(r"|0|0\.\d+", text) for text in texts)


def _rate_in(text: str) -> _Part:
    found = _PERCENT.search(text)
    return _Part(rate=Decimal(found[1].replace(",", ".")) / 100) if found else _Part()

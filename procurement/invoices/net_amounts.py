"""What a row charges before tax and after its discount, however the table's columns put it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Literal, NamedTuple

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.tables import Table

#: What the heading of the amounts calls them.
Stage = Literal["net", "amount", "total"]

_ZERO, _CENT = Decimal(0), Decimal("0.01")
_WITH_TAX = re.compile(r"(?i)\binc(?:l\w*)?\b|\bgross\b|brutto|\bttc\b|포함")
_WITHOUT_TAX = re.compile(r"(?i)\bex(?:cl\w*)?\b|\bbefore\b|\bnet\b|별도")
_PERCENT = re.compile(r"-?(\d\d?(?:[.,]\d{1,4})?) ?%?")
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
    heading = table.heading("due")
    stage = "net" if _WITHOUT_TAX.search(heading) else stage
    gross = stage != "net" and bool(_WITH_TAX.search(heading))
    rows = zip(
        amounts, quantities, prices, _parts(table, "tax"), _parts(table, "discount"), strict=True
    )
    for line, (amount, quantity, price, tax, discount) in zip(table.lines, rows, strict=True):
        row = _Row(line, abs(quantity or _ZERO), abs(price or _ZERO), tax, discount)
        net = row.net(abs(amount), stage, gross=gross)
        yield net._replace(amount=net.amount.copy_sign(amount), tax=net.tax.copy_sign(amount))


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


def _parts(table: Table, column: str) -> list[_Part]:
    """The column may hold a code instead, which is neither."""
    texts = table.texts(column)
    if not re.search(r"(?i)%|\brate\b", " ".join((table.heading(column), *texts))):
        with suppress(InputError):
            return [_Part(sum=abs(each or _ZERO)) for each in table.numbers(column)]
    rates = (_PERCENT.fullmatch(text) for text in texts)
    return [_Part(rate=Decimal(e[1].replace(",", ".")) / 100) if e else _Part() for e in rates]

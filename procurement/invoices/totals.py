"""The rows of an invoice that add up others, and whether the lines bear them out."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from procurement.invoices.kinds import head_of, is_discount, kind_of
from procurement.invoices.lines import InvoiceLine

TOTAL = re.compile(
    r"(?i)\W*(?:(?:sub|grand|invoice|net|gross)[ -]?)?(?:total|sum)\b.{0,30}"
    r"|(?:amount|balance|total) (?:due|payable|to pay).{0,20}"
    r"|(?:소|합|총) ?계.{0,12}|총액|청구 ?금액|공급 ?가액.{0,6}"
)
_ADDS_UP = re.compile(r"(?i)total|\bsum\b|[소합총] ?계")
#: A total even where a spreadsheet has added up the prices too.
_BARE = re.compile(r"(?i)\W*(?:(?:sub|grand)[ -]?)?(?:totals?|sum|[소합총] ?계)\W*")
_SLACK = Decimal("0.01")


class Totals(NamedTuple):
    rows: set[int]
    #: Those of them that name no one thing, and so should be of the whole invoice.
    general: set[int]


def totals_in(
    labels: Sequence[str],
    amounts: Sequence[Decimal | None],
    prices: Sequence[str],
    quantities: Sequence[str],
) -> Totals:
    """A row such as "Total VAT" or "Total GPUs" is a charge, unless rows above add up to it."""
    found, whole, before = Totals(set(), set()), Decimal(0), set[Decimal]()
    priced = [
        bool(re.search(r"[1-9]", price)) and price != label and not _BARE.fullmatch(label)
        for label, price in zip(labels, prices, strict=True)
    ]
    for row, (label, amount) in enumerate(zip(labels, amounts, strict=True)):
        if not label:
            general = row > 0 and amount == whole
        else:
            general = bool(TOTAL.fullmatch(label)) and _names_nothing(label) and not priced[row]
        adds_up = amount is not None and whole - amount in before and _ADDS_UP.search(label)
        heads = not (quantities[row] or priced[row]) and _heads_a_group(row, label, amounts, priced)
        if general or (not priced[row] and (adds_up or heads)):
            found.rows.add(row)
            found.general.update([row] * general)
        elif amount is not None:
            before.add(whole)
            whole += amount
    return found


def _names_nothing(label: str) -> bool:
    return kind_of(head_of(label), "", Decimal(0)) == "other" and not is_discount(label)


def _heads_a_group(
    row: int, label: str, amounts: Sequence[Decimal | None], priced: Sequence[bool]
) -> bool:
    """A heading may carry the sum of the priced rows below it, and a summary of those above."""
    amount = amounts[row]
    if not amount or amount < 0 or kind_of(label, "", amount) not in ("gpu", "other"):
        return False
    sides = range(row + 1, len(amounts)), range(row - 1, -1, -1)
    groups = (takewhile(priced.__getitem__, side) for side in sides)
    return any(sum(amounts[each] or 0 for each in group) == amount for group in groups)


def unbalanced(lines: Sequence[InvoiceLine], row: int, total: Decimal | None) -> list[Message]:
    """The total may be with or without tax, and more lines may follow it."""
    if total is None or len({line.currency for line in lines}) > 1:
        return []
    whole = sum(line.amount for line in lines)
    above = sum(line.amount for line in lines if line.rows and line.rows.first < row)
    untaxed = sum(line.amount for line in lines if line.kind != "tax")
    if min(abs(total - each) for each in (whole, above, untaxed)) <= _SLACK * len(lines):
        return []
    currency = lines[0].currency
    doubt = msg(
        "invoice.unbalanced",
        "The total in row {row} is {total} {currency}, but the lines add up to {whole}.",
        row=row,
        total=f"{Money.total(total, currency).amount:,}",
        whole=f"{Money.total(whole, currency).amount:,}",
        currency=currency,
    )
    return [doubt]

"""Signs that an invoice may be misread, which matter only if it differs from the contract.

Layouts have no end, so a difference is trusted only where nothing was left unread.
"""

import re
from collections.abc import Iterator, Sequence

from clustervet.i18n.messages import Message, msg
from clustervet.intake.cells import DATE_ORDERS
from procurement.invoices.findings import InvoiceFinding
from procurement.invoices.kinds import TAX_INSIDE, is_deduction
from procurement.invoices.lines import InvoiceLine
from procurement.invoices.worded_days import may_name_others, range_named

#: Headings that say who, where or which, and never how much or for which days.
_HARMLESS = re.compile(
    r"(?i)(?!.*currency).*(?:\bid|_id|(?-i:[a-z]I[dD])|code|name|번호)"
    r"|no|line|pos|po|ref|reference|sku|region|zone|project|customer|cluster|due ?date|상호"
)
_FEES = ("gpu_fee", "price")
_COUNTED = (*_FEES, "hours", "storage", "egress", "addresses")


def is_caution(doubt: Message) -> bool:
    return doubt.code.startswith("invoice.caution.")


def on_columns(unread: Sequence[str]) -> Iterator[Message]:
    if headings := [each[:60] for each in unread if not _HARMLESS.fullmatch(each.strip(" *.#"))]:
        yield msg(
            "invoice.caution.columns",
            "These columns were not read, and may change an amount or its days: {headings}.",
            headings=headings[:12],
        )


def on_total(row: int) -> Message:
    return msg(
        "invoice.caution.total",
        "The total in row {row} is less than was read as its amount.",
        row=row,
    )


def on_days(place: str) -> Message:
    return msg("invoice.caution.days", "{place} names days that were not read.", place=place)


def on_typed(lines: Sequence[InvoiceLine]) -> Iterator[Message]:
    """A typed amount is taken as it stands, whatever its words say."""
    for number, line in enumerate(lines, 1):
        words = line.description
        if (
            line.amount > 0
            and line.kind != "tax"
            and (is_deduction(words) or TAX_INSIDE.search(words))
        ):
            yield msg(
                "invoice.caution.typed",
                "Line {line} reads as a deduction, or as including tax. Amounts are before tax, "
                "and a deduction needs a minus sign.",
                line=number,
            )
        named = range_named(line.description, set(DATE_ORDERS))
        if line.kind == "gpu" and line.amount > 0:
            others = may_name_others(line.description, named, (line.first, line.last))
            yield from [on_days(f"Line {number}")] * others


def on_size(findings: Sequence[InvoiceFinding]) -> Iterator[Message]:
    """Cents, thousands, another currency or a total read as a charge is likelier than this."""
    for each in findings:
        if each.key in _COUNTED and each.allowed and each.allowed.amount > 0:
            times = each.billed.amount / each.allowed.amount
            if times >= 1.5 or (each.key in _FEES and times < 0.5):
                yield msg(
                    "invoice.caution.size",
                    "{place} comes to {billed}, where the contract gives {allowed}. So large a "
                    "difference may be a misreading.",
                    place=each.places[-1],
                    billed=each.billed,
                    allowed=each.allowed,
                )
                return

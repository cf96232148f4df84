"""The currency of each row of a table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.sheets import number_formats
from clustervet.intake.tables import Table
from clustervet.intake.typed_numbers import check_currency
from procurement.invoices.files import Given
from procurement.invoices.lines import InvoiceLine


def currencies_of(table: Table, given: Given) -> list[str]:
    """A row with no currency of its own takes that of the row above."""
    found, above = [], given.currency
    for stated, cell, sign in zip(
        table.texts("currency"), table.texts("due"), table.currencies("due"), strict=True
    ):
        above = _unless_shared(stated, above) or (stated.upper() if len(stated) == 3 else above)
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


def currencies_shown(document: Document) -> set[str]:
    """By a workbook's number formats. A dollar sign there is only part of their syntax."""
    bare = (re.sub(r"\[\$|\\|(?<![A-Z])\$", " ", each) for each in number_formats(document))
    return set(filter(None, map(cells.currency_in, bare)))


def not_as_shown(lines: Sequence[InvoiceLine], shown: set[str]) -> Iterator[Message]:
    if shown and shown.isdisjoint(line.currency for line in lines):
        yield msg(
            "invoice.currency_shown",
            "The workbook shows amounts in {shown}, and they were read as {read}.",
            shown=sorted(shown),
            read=lines[0].currency,
        )

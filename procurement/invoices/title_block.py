"""The number, date, period and currency that an invoice gives above its table."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date

from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.doubts import CellError, moment_in
from clustervet.intake.headers import spelling_key
from clustervet.intake.tables import Table
from procurement.invoices.files import Given
from procurement.invoices.periods import orders_for, period_in

_LABELS = {
    "number": "invoice number|invoice no|invoice id|invoice|청구서 번호|청구 번호"
    "|credit note number|credit note no|credit memo number",
    "issued": "invoice date|issue date|date of issue|date|작성일자|발행일|청구일",
    "period": "billing period|service period|period|billing month|사용 기간|청구월",
    "currency": "currency|통화",
}
_CREDIT_NOTE = re.compile(r"(?i)\s*(?:tax )?credit (?:note|memo)\s*(?:$|[#:]|no\b|number|\S*\d)")
_NAMES = {spelling_key(word): name for name, words in _LABELS.items() for word in words.split("|")}


def with_title_block(given: Given, table: Table, document: Document) -> Given:
    """A date that could be read in two ways is left to the sender."""
    said = _labelled(table.title_rows)
    issued, period = said.get("issued", ""), said.get("period", "")
    orders = orders_for([issued, period], document)
    with suppress(CellError):
        given = replace(given, issued_on=date(*moment_in(issued, orders).timetuple()[:3]))
    with suppress(CellError):
        if days := period_in(period, orders):
            given = replace(given, first=days[0], last=days[1])
    stated = said.get("currency", "")
    code = stated.upper() if len(stated) == 3 and stated.isascii() and stated.isalpha() else None
    currency = code or (None if "$" in stated else cells.currency_in(stated))
    return replace(
        given, number=said.get("number", given.number), currency=currency or given.currency
    )


def is_credit_note(table: Table) -> bool:
    return any(_CREDIT_NOTE.match(cell) for row in table.title_rows for cell in row)


def _labelled(rows: list[list[str]]) -> dict[str, str]:
    """A value follows its label after a colon, or in the next cell that holds anything."""
    found: dict[str, str] = {}
    for row in rows:
        texts = [text for cell in row if (text := " ".join(cell.split()))]
        for text, beside in zip(texts, [*texts[1:], ""], strict=False):
            label, _, value = text.partition(":")
            value = value.strip() or ("" if ":" in beside and beside[0].isalpha() else beside)
            name = _NAMES.get(spelling_key(label))
            # A bare "Invoice" is as often the page's title, beside a name or another label.
            is_title = text.casefold() == "invoice" and not any(map(str.isdigit, value))
            if name and value and spelling_key(value) not in _NAMES and not is_title:
                found.setdefault(name, value)
    return found

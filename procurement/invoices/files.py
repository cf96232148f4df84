"""What the two readers of invoices take, give and share."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.tables import Table
from procurement.invoices.lines import LONGEST_DESCRIPTION, LONGEST_UNIT, InvoiceLine


@dataclass(frozen=True, kw_only=True)
class Given:
    """What the sender says of a file. Each is used only where the file is silent."""

    currency: str
    number: str = ""
    issued_on: date | None = None
    first: date | None = None
    last: date | None = None


@dataclass(frozen=True, kw_only=True)
class ReadInvoice:
    number: str
    issued_on: date | None
    lines: tuple[InvoiceLine, ...]
    format: Literal["table", "focus"]
    #: Reasons to doubt that the lines are the whole invoice.
    doubts: tuple[Message, ...] = ()


def checked_line(table: Table, row: int, **values: Any) -> InvoiceLine:
    values["description"] = values["description"][:LONGEST_DESCRIPTION]
    values["unit"] = values["unit"][:LONGEST_UNIT]
    try:
        return schema.load(InvoiceLine, values)
    except InputError as error:
        problem = error.problems[0]
        raise table.refusal(row, problem.place or "last", problem.cause) from None


def check_whole(table: Table) -> None:
    """Half an invoice would read as one that lacks its credits."""
    if table.cut_at:
        cause = msg("invoice.cut_off", "the table is cut off within this line; export it again")
        raise InputError(cause, file=table.file, place=f"line {table.cut_at}")


def number_or_given(numbers: Sequence[str], given: Given) -> list[str]:
    if not given.number and not all(numbers):
        cause = msg(
            "invoice.no_number", "The file does not say which invoice it is. Give its number."
        )
        raise InputError(cause, place="number")
    return [number or given.number for number in numbers]

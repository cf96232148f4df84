"""An invoice's lines, as the provider wrote them."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from clustervet.i18n.messages import msg
from clustervet.money import Money
from clustervet.schema import Currency, Day, SignedAmount, Typed

Kind = Literal[
    "gpu", "scheduler", "storage", "egress", "addresses", "control-plane", "support", "setup",
    "exit", "prepayment", "deposit", "credit", "service-credit", "payment", "tax", "other",
]  # fmt: skip
KINDS: dict[Kind, str] = {
    "gpu": "GPU fee",
    "scheduler": "Managed scheduler",
    "storage": "Storage",
    "egress": "Egress",
    "addresses": "Public addresses",
    "control-plane": "Control plane",
    "support": "Support",
    "setup": "Set-up fee",
    "exit": "Exit fee",
    "prepayment": "Prepayment",
    "deposit": "Deposit",
    "credit": "Usage credit",
    "service-credit": "Service credit or refund",
    "payment": "Payment received",
    "tax": "Tax",
    "other": "Something else",
}
LONGEST_DESCRIPTION, LONGEST_UNIT, MOST_LINES = 300, 60, 2000
TOO_MANY_LINES = msg(
    "invoice.too_long",
    "An invoice may have up to {limit:,} lines. Export only this contract's charges.",
    limit=MOST_LINES,
)
_Words = Annotated[str, Field(pattern=r"^[^\x00]*$")]


@dataclass(frozen=True, kw_only=True)
class Rows(Typed):
    """Where a line stands in its file. An export's hourly rows are added up into one line."""

    first: int
    last: int
    count: int = 1

    def __str__(self) -> str:
        if self.count == 1:
            return f"row {self.first}"
        if self.count == self.last - self.first + 1:
            return f"rows {self.first} to {self.last}"
        return f"{self.count:,} rows from {self.first} to {self.last}"


@dataclass(frozen=True, kw_only=True)
class InvoiceLine(Typed):
    description: Annotated[_Words, Field(max_length=LONGEST_DESCRIPTION)] = ""
    kind: Kind
    #: The days that it charges for, both included.
    first: Day
    last: Day
    quantity: SignedAmount | None = None
    unit: Annotated[_Words, Field(max_length=LONGEST_UNIT)] = ""
    unit_price: SignedAmount | None = None
    #: Before tax. Below zero for a credit, and for a prepayment that is set against the bill.
    amount: SignedAmount
    currency: Currency
    #: None for a line that was typed in.
    rows: Rows | None = None
    #: A person changed it, so it may no longer say what those rows do.
    corrected: bool = False

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise ValueError("the last day should not be before the first")
        if (self.last - self.first).days > 15 * 366:
            raise ValueError("the days should span no more than 15 years")

    @property
    def money(self) -> Money:
        return Money.total(self.amount, self.currency)

    @property
    def label(self) -> str:
        return KINDS[self.kind]

    @property
    def units(self) -> Decimal | None:
        """A credit note may put its minus sign on the amount alone."""
        return self.quantity.copy_sign(self.amount or self.quantity) if self.quantity else None


def totals_of(lines: tuple[InvoiceLine, ...]) -> list[Money]:
    """One for each currency, as amounts in two are never added."""
    charged = [line for line in lines if line.kind != "payment"]
    return [
        Money.total(sum(line.amount for line in charged if line.currency == currency), currency)
        for currency in dict.fromkeys(line.currency for line in lines)
    ]

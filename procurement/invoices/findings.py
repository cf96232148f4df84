"""What the invoices came to against the contract. None means unknown."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum

from babel.numbers import get_currency_precision

from clustervet.i18n.messages import Message
from clustervet.money import Money
from procurement.invoices.lines import Rows

#: In a currency's smallest unit. Less than this is how the provider rounds.
_ROUNDING = 100


class Outcome(StrEnum):
    """From the one that most needs attention."""

    OVER = "over"
    UNKNOWN = "unknown"
    UNDER = "under"
    AGREES = "agrees"
    APART = "apart"

    @property
    def label(self) -> str:
        return {
            Outcome.OVER: "Overcharged",
            Outcome.UNKNOWN: "Not confirmed",
            Outcome.UNDER: "Below the contract",
            Outcome.AGREES: "Agrees",
            Outcome.APART: "Set apart",
        }[self]

    @property
    def tone(self) -> str:
        return {Outcome.OVER: "bad", Outcome.UNKNOWN: "warn", Outcome.AGREES: "good"}.get(self, "")


@dataclass(frozen=True, kw_only=True)
class CitedLine:
    invoice_id: int
    invoice: str
    #: Its place on the invoice, from 1.
    line: int
    #: Empty for an invoice that was typed in.
    file: str
    sha256: str
    rows: Rows | None
    corrected: bool


@dataclass(frozen=True, kw_only=True)
class InvoiceFinding:
    """One thing that some lines were checked for."""

    key: str
    title: str
    first: date
    last: date
    billed: Money
    #: What the contract allows in its place.
    allowed: Money | None
    outcome: Outcome
    #: False where the difference is no saving, such as hours that may yet be billed.
    counts: bool
    reason: Message
    lines: tuple[CitedLine, ...]

    @property
    def difference(self) -> Money | None:
        return self.allowed and Money(
            self.billed.amount - self.allowed.amount, self.billed.currency
        )

    @property
    def month(self) -> date:
        """Whose claim it joins."""
        return self.first.replace(day=1)

    @property
    def places(self) -> list[str]:
        """Each invoice's lines and rows, in words."""
        by_invoice: dict[int, list[CitedLine]] = {}
        for each in self.lines:
            by_invoice.setdefault(each.invoice_id, []).append(each)
        return [_place(own) for own in by_invoice.values()]


def _place(lines: list[CitedLine]) -> str:
    one, rows = lines[0], [each.rows for each in lines if each.rows]
    if not rows:
        numbers = ", ".join(str(each.line) for each in lines)
        return f"Invoice {one.invoice}, line{'s' * (len(lines) > 1)} {numbers}"
    first, last = min(each.first for each in rows), max(each.last for each in rows)
    whole = Rows(
        first=first, last=last, count=min(sum(each.count for each in rows), last - first + 1)
    )
    listed = ", ".join(map(str, rows)) if len(rows) <= 3 and whole.count <= last - first else whole
    changed = ", as corrected" if any(each.corrected for each in lines) else ""
    return f"Invoice {one.invoice}: {one.file}, {listed}{changed}"


@dataclass(frozen=True, kw_only=True)
class Heading:
    """What a letter says of its contract."""

    title: str
    reference: str
    signed_on: date
    provider: str
    signing_entity: str | None
    invented: bool


@dataclass(frozen=True, kw_only=True)
class Overcharge:
    """What one month's claim asks back, before tax."""

    heading: Heading
    month: date
    total: Money
    #: Those in the provider's favour are among them, and are netted.
    findings: tuple[InvoiceFinding, ...]

    @property
    def charges(self) -> list[InvoiceFinding]:
        """Without what was only asked for too soon, which adds nothing to the cost."""
        return [e for e in self.findings if e.key not in ("set_off", "prepayment", "deposit")]

    @property
    def invoices(self) -> list[CitedLine]:
        """One line of each."""
        cited = (line for each in self.findings for line in each.lines)
        return list({line.invoice_id: line for line in cited}.values())


@dataclass(frozen=True, kw_only=True)
class Check:
    """All of a contract's invoices together, since one may put another right."""

    findings: tuple[InvoiceFinding, ...] = ()
    overcharges: tuple[Overcharge, ...] = ()
    #: Credits that the provider granted, and that no later invoice shows.
    uncredited: Money | None = None

    def on_invoice(self, invoice_id: int) -> list[InvoiceFinding]:
        return [f for f in self.findings if any(c.invoice_id == invoice_id for c in f.lines)]

    def overcharge_in(self, month: date) -> Overcharge | None:
        return next((each for each in self.overcharges if each.month == month), None)


def worst(findings: list[InvoiceFinding]) -> Outcome:
    """Differences within a month offset each other, as they do in its claim."""
    found = {each.outcome for each in findings if not each.counts}
    for month in {each.month for each in findings if each.counts}:
        net = net_of([each for each in findings if each.month == month])
        found.add(Outcome.OVER if net > 0 else Outcome.UNDER if net else Outcome.AGREES)
    # An invoice with no finding at all has passed no check.
    return next((each for each in Outcome if each in found), Outcome.UNKNOWN)


def net_of(findings: list[InvoiceFinding]) -> Decimal:
    differences = [found for each in findings if each.counts and (found := each.difference)]
    net = sum((each.amount for each in differences), Decimal(0))
    return Decimal(0) if net and is_rounding(net, differences[0].currency) else net


def is_rounding(amount: Decimal, currency: str) -> bool:
    return abs(amount).scaleb(get_currency_precision(currency)) < _ROUNDING

"""Lines that charge for the same days are checked together, whichever invoices they are on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from procurement.invoices.findings import CitedLine, InvoiceFinding, Outcome, is_rounding
from procurement.invoices.lines import InvoiceLine


@dataclass(frozen=True)
class Charge:
    line: InvoiceLine
    cited: CitedLine
    #: Its invoice's date, or else the day on which that was entered.
    dated: date
    #: Why it may have been misread. No difference on it then counts.
    doubt: Message | None = None


@dataclass(frozen=True)
class Stretch:
    first: date
    last: date
    currency: str
    charges: tuple[Charge, ...]

    @classmethod
    def of(cls, *charges: Charge) -> "Stretch":
        lines = [each.line for each in charges]
        first, last = min(line.first for line in lines), max(line.last for line in lines)
        return cls(first, last, lines[0].currency, charges)

    @property
    def lines(self) -> list[InvoiceLine]:
        return [each.line for each in self.charges]

    @property
    def amount(self) -> Decimal:
        return sum((line.amount for line in self.lines), Decimal(0))

    def only(self, wanted: Callable[[InvoiceLine], bool]) -> "Stretch":
        return replace(self, charges=tuple(each for each in self.charges if wanted(each.line)))

    def is_rounding(self, amount: Decimal) -> bool:
        return is_rounding(amount, self.currency)

    def finding(
        self,
        key: str,
        title: str,
        reason: Message,
        *,
        billed: Decimal | None = None,
        allowed: Decimal | None = None,
        counts: bool = True,
        apart: bool = False,
    ) -> InvoiceFinding:
        """Without `allowed` it is unknown, or else `apart`."""
        paid = Money.total(self.amount if billed is None else billed, self.currency)
        due = None if allowed is None else Money.total(allowed, self.currency)
        if due is None:
            outcome = Outcome.APART if apart else Outcome.UNKNOWN
        elif self.is_rounding(paid.amount - due.amount):
            outcome = Outcome.AGREES
        else:
            outcome = Outcome.OVER if paid.amount > due.amount else Outcome.UNDER
        doubt = next(filter(None, (each.doubt for each in self.charges)), None)
        if doubt and outcome in (Outcome.OVER, Outcome.UNDER):
            outcome, due, reason = Outcome.UNKNOWN, None, then(reason, doubt)
        return InvoiceFinding(
            key=key,
            title=title,
            first=self.first,
            last=self.last,
            billed=paid,
            allowed=due,
            outcome=outcome,
            counts=outcome == Outcome.OVER or (counts and outcome == Outcome.UNDER),
            reason=reason,
            lines=tuple(each.cited for each in self.charges),
        )

    def total(self, amount: Decimal) -> str:
        """In full, since a message would drop the cents of a large amount."""
        return f"{Money.total(amount, self.currency).amount:,} {self.currency}"

    def rate(self, amount: Decimal) -> str:
        return f"{Money.rate(amount, self.currency).amount:,} {self.currency}"


def then(first: Message, second: Message) -> Message:
    return msg("invoice.then", "{first} {second}", first=first, second=second)


def stretches_of(charges: Iterable[Charge]) -> Iterator[Stretch]:
    """Each run of lines whose days overlap, earliest first."""
    run: list[Charge] = []
    last = date.min
    for charge in sorted(charges, key=lambda each: each.line.first):
        if run and charge.line.first > last:
            yield Stretch.of(*run)
            run = []
        run.append(charge)
        last = max(last, charge.line.last)
    if run:
        yield Stretch.of(*run)

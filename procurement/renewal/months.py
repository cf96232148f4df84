"""A finished month, with whatever is on record of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from clustervet.money import Money
from pricing.costing.months import add_months
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.statement import MonthSnapshot
from procurement.invoices.findings import Check, InvoiceFinding, Outcome, Overcharge, net_of

_ON_THE_FEE = ("gpu_fee", "hours", "price", "step", "free_month", "not_accepted", "minimum")


@dataclass(frozen=True, kw_only=True)
class MonthRun:
    month: date
    #: Those in force at its start.
    terms: Snapshot
    #: In service. Zero for one in which the provider billed, and nothing served.
    node_hours: float
    statement: MonthSnapshot | None = None
    version: int = 0
    #: Of all the contract's invoices.
    check: Check
    #: Against its claim. None if a payment's amount is not on record.
    received: Money | None

    @property
    def overcharge(self) -> Overcharge | None:
        return self.check.overcharge_in(self.month)

    @property
    def invoiced(self) -> bool:
        """Its GPU fee has been compared with the contract."""
        compared = any(each.key in _ON_THE_FEE and each.allowed for each in self._findings)
        return compared or bool(self.overcharge)

    @property
    def unconfirmed(self) -> bool:
        return any(each.outcome == Outcome.UNKNOWN for each in self._findings)

    @property
    def billed_below(self) -> Decimal:
        """A lower price for the GPUs, as far as no other line makes up for it."""
        on_price = self.part_of(each for each in self._findings if each.key in ("price", "hours"))
        return -min(max(on_price, self.part_of(self._findings)), Decimal(0))

    @property
    def overcharged(self) -> Decimal:
        """For its own days, whichever month's claim asks for it."""
        claimed = (self.part_of(each.charges) for each in self.check.overcharges)
        return max(sum(claimed, Decimal(0)), Decimal(0))

    def part_of(self, findings: Iterable[InvoiceFinding]) -> Decimal:
        """Of their net difference, by days."""
        parts = (
            net_of([each]) * self._days_of(each) / ((each.last - each.first).days + 1)
            for each in findings
        )
        return sum(parts, Decimal(0))

    def _days_of(self, finding: InvoiceFinding) -> int:
        last = min(add_months(self.month, 1) - timedelta(1), finding.last)
        return max((last - max(self.month, finding.first)).days + 1, 0)

    @property
    def _findings(self) -> list[InvoiceFinding]:
        return [each for each in self.check.findings if self._days_of(each)]

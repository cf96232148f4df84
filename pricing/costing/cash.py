"""What is paid when, and what that is worth at the need's start."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.model import AS_PLANNED, invoice
from pricing.costing.plan import Plan
from pricing.costing.results import Assumption, Month
from pricing.costing.schedule import add_months

_DAYS_PER_YEAR = 365.25


@dataclass(frozen=True, kw_only=True)
class Cash:
    """Arrays hold one entry for each month of the term, paid at its end."""

    invoices: NDArray[np.float64]
    credits: NDArray[np.float64]
    discounts: NDArray[np.float64]
    committed: float
    prepayment: float | None
    due: date
    #: The number of the month in which the prepayment falls due.
    due_month: int
    prepayment_cost: float

    @property
    def present_value(self) -> float:
        return float(self.invoices @ self.discounts) + self.prepayment_cost


def cash_flow(plan: Plan) -> Cash:
    need, terms, bounds = plan.need, plan.offer.prepayment, plan.schedule.bounds
    minimum = plan.tariff.minimum
    invoices = _invoices(plan, max(need.expected_use_percent / 100, minimum))
    committed = float(_invoices(plan, minimum).sum())
    prepayment = None
    if terms.amount is not None:
        prepayment = float(terms.amount) * plan.tariff.exchange
    elif terms.percent is not None:
        prepayment = terms.percent / 100 * committed
    due = min(terms.due or need.start, bounds[-1])
    due_month = min(_month_number(bounds[0], due), need.term_months)
    offsets = _credits(invoices, prepayment or 0, max(due_month - 1, 0), terms.credited)
    growth = 1 + need.discount_rate_percent / 100
    delay = (bounds[0] - need.start).days / _DAYS_PER_YEAR
    discounts = growth ** -(delay + np.arange(1, need.term_months + 1) / 12)
    paid_early = (prepayment or 0) * growth ** -((due - need.start).days / _DAYS_PER_YEAR)
    return Cash(
        invoices=invoices,
        credits=offsets,
        discounts=discounts,
        committed=committed,
        prepayment=prepayment,
        due=due,
        due_month=due_month,
        prepayment_cost=float(paid_early - offsets @ discounts),
    )


def month_rows(plan: Plan, cash: Cash, invoiced: Money) -> tuple[Month, ...]:
    """Rounded so that the columns add up to `invoiced` and to the prepayment exactly."""
    currency, schedule = plan.need.currency, plan.schedule
    prepayment = Money.total(cash.prepayment or 0, currency)
    invoices = _rounded(cash.invoices, invoiced)
    offsets = _within(_rounded(cash.credits, prepayment), invoices, max(cash.due_month - 1, 0))
    nothing = Money.total(0, currency).amount
    first = min(cash.due_month, 1) if prepayment.amount else 1
    rows = []
    held = nothing
    for number in range(first, plan.need.term_months + 1):
        prepaid = prepayment.amount if number == cash.due_month else nothing
        billed = invoices[number - 1] if number > 0 else nothing
        credited = offsets[number - 1] if number > 0 else nothing
        held += prepaid
        rows.append(
            Month(
                number=number,
                starts_on=add_months(schedule.bounds[0], number - 1),
                gpus=schedule.gpus[number - 1] if number > 0 else 0,
                invoiced=Money(billed, currency),
                prepaid=Money(prepaid, currency),
                credited=Money(credited, currency),
                cash=Money(billed + prepaid - credited, currency),
                prepayment_outstanding=Money(held, currency),
            )
        )
        held -= credited
    return tuple(rows)


def prepayment_assumptions(plan: Plan, cash: Cash) -> tuple[Assumption, ...]:
    terms = plan.offer.prepayment
    if cash.prepayment is None:
        text = msg(
            "cost.assumed.prepayment",
            "The offer does not say whether it needs a prepayment. The cash flow shows none.",
        )
        return (Assumption(key="prepayment.percent", text=text),)
    assumed = []
    if cash.prepayment and terms.due is None:
        text = msg(
            "cost.assumed.due", "The prepayment is assumed to fall due on {due}.", due=cash.due
        )
        assumed.append(Assumption(key="prepayment.due", text=text))
    if cash.prepayment and terms.credited is None:
        text = msg(
            "cost.assumed.credited",
            "The prepayment is assumed to be credited against the last invoices.",
        )
        assumed.append(Assumption(key="prepayment.credited", text=text))
    return tuple(assumed)


def prepayment_warnings(plan: Plan, cash: Cash) -> tuple[Message, ...]:
    excess = float(cash.credits[-1] - cash.invoices[-1])
    if excess <= max(1e-9 * cash.committed, 0.01):
        return ()
    text = msg(
        "cost.excess_prepayment",
        "The prepayment exceeds the invoices that follow it by {amount}, which is shown as"
        " refunded in the last month. Check its amount and date.",
        amount=Money.total(excess, plan.need.currency),
    )
    return (text,)


def _invoices(plan: Plan, billed: float) -> NDArray[np.float64]:
    fees = plan.schedule.fees * billed
    is_first, is_last = np.zeros((2, len(fees)))
    is_first[0] = is_last[-1] = 1
    return np.asarray(sum(invoice(plan, AS_PLANNED, fees, is_first, is_last).values()))


def _month_number(start: date, day: date) -> int:
    months = (day.year - start.year) * 12 + day.month - start.month
    return months + (add_months(start, months) <= day)


def _credits(
    invoices: NDArray[np.float64], prepayment: float, first: int, credited: str | None
) -> NDArray[np.float64]:
    """No invoice is credited by more than its amount, or before the prepayment is made."""
    offsets = np.zeros(len(invoices))
    months = list(range(first, len(invoices)))
    if credited == "evenly":
        # Smallest first, so that what a small invoice cannot take is spread over the rest.
        months.sort(key=lambda month: float(invoices[month]))
    elif credited != "first-months":
        months.reverse()
    left = prepayment
    for done, month in enumerate(months):
        wanted = left / (len(months) - done) if credited == "evenly" else left
        offsets[month] = min(wanted, invoices[month])
        left -= offsets[month]
    offsets[-1] += left
    return offsets


def _rounded(amounts: NDArray[np.float64], total: Money) -> list[Decimal]:
    running = [Money.total(float(x), total.currency).amount for x in (0, *np.cumsum(amounts))]
    running = [min(amount, total.amount) for amount in running[:-1]] + [total.amount]
    return [running[n + 1] - running[n] for n in range(len(amounts))]


def _within(offsets: list[Decimal], invoices: list[Decimal], first: int) -> list[Decimal]:
    """Rounded apart, a credit can pass its invoice by a cent, which would read as a refund."""
    kept = [min(pair) for pair in zip(offsets, invoices, strict=True)]
    left = sum(offsets, Decimal(0)) - sum(kept)
    for month in sorted(range(first, len(kept)), key=lambda month: not kept[month]):
        moved = min(left, invoices[month] - kept[month])
        kept[month] += moved
        left -= moved
    kept[-1] += left
    return kept

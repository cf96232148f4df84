"""What is paid when, and what that is worth at the need's start."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.discounting import discount
from pricing.costing.model import AS_PLANNED, invoice_for
from pricing.costing.months import add_months, month_number
from pricing.costing.plan import Plan
from pricing.costing.results import Assumption, LineKind, Month


@dataclass(frozen=True, kw_only=True)
class Cash:
    """Arrays hold one entry for each of the plan's bills."""

    invoices: NDArray[np.float64]
    #: Their GPU line.
    gpu_fees: NDArray[np.float64]
    credits: NDArray[np.float64]
    committed: float
    prepayment: float | None
    deposit: float
    due: date
    #: The number of the month in which the prepayment and the deposit fall due.
    due_month: int
    prepayment_cost: float
    deposit_cost: float
    present_value: float


def cash_flow(plan: Plan) -> Cash:
    need, terms, term = plan.need, plan.offer.prepayment, plan.schedule.commitment
    invoices, gpu_fees = _invoices(plan, need.expected_use_percent / 100)
    committed = float(_invoices(plan, 0)[0].sum())
    prepayment = None
    if terms.amount is not None:
        prepayment = float(terms.amount) * plan.tariff.exchange
    elif terms.percent is not None:
        prepayment = terms.percent / 100 * committed
    deposit = float(terms.deposit or 0) * plan.tariff.exchange
    due = min(terms.due or min(need.start, term.start), term.end)
    due_month = min(month_number(term.start, due), term.term_months)
    offsets = _credits(invoices, prepayment or 0, _place(plan, due_month), terms.credited)
    when_due, discounts = float(discount(need, due)), plan.discounts
    prepayment_cost = (prepayment or 0) * when_due - float(offsets @ discounts)
    deposit_cost = deposit * (when_due - float(discounts[-1]))
    return Cash(
        invoices=invoices,
        gpu_fees=gpu_fees,
        credits=offsets,
        committed=committed,
        prepayment=prepayment,
        deposit=deposit,
        due=due,
        due_month=due_month,
        prepayment_cost=prepayment_cost,
        deposit_cost=deposit_cost,
        present_value=float(invoices @ discounts) + prepayment_cost + deposit_cost,
    )


def _place(plan: Plan, month: int) -> int:
    """Of the first bill that is not before that month."""
    return max(month - plan.schedule.invoices[0].number, 0)


def month_rows(plan: Plan, cash: Cash, invoiced: Money) -> tuple[Month, ...]:
    """Rounded so that the columns add up to `invoiced` and to the prepayment exactly."""
    currency, schedule = plan.need.currency, plan.schedule
    prepayment, deposit = (Money.total(x or 0, currency) for x in (cash.prepayment, cash.deposit))
    invoices = rounded_to(cash.invoices, invoiced)
    offsets = _within(rounded_to(cash.credits, prepayment), invoices, _place(plan, cash.due_month))
    offsets[-1] += deposit.amount
    nothing, advance = Money.total(0, currency).amount, prepayment.amount + deposit.amount
    opening = schedule.invoices[0].number
    first = min(cash.due_month, opening) if advance else opening
    rows = []
    held = nothing
    for number in range(first, schedule.commitment.term_months + 1):
        prepaid = advance if number == cash.due_month else nothing
        billed = invoices[number - opening] if number >= opening else nothing
        credited = offsets[number - opening] if number >= opening else nothing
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
    if (cash.prepayment or cash.deposit) and terms.due is None:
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


def _invoices(plan: Plan, use: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each bill's total at that use, and its GPU line."""
    bills = plan.bills_at(use)
    lines = {bill: invoice_for(plan, AS_PLANNED, bill, use) for bill in set(bills)}
    totals = np.array([sum(lines[bill].values()) for bill in bills], dtype=float)
    return totals, np.array([lines[bill][LineKind.GPU] for bill in bills], dtype=float)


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


def rounded_to(amounts: NDArray[np.float64], total: Money) -> list[Decimal]:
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

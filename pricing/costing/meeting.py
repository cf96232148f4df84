"""What it costs to meet the whole need with one offer. Offers are ranked on this."""

from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from clustervet.money import Money
from pricing.costing.cash import Cash, cash_flow, rounded_to
from pricing.costing.charges import invoice
from pricing.costing.coverage import gpus_by_month
from pricing.costing.discounting import discount
from pricing.costing.factors import AS_PLANNED, Factors
from pricing.costing.formulas import Values
from pricing.costing.idle_spares import spared_by_surplus
from pricing.costing.model import Outcome, evaluate
from pricing.costing.months import add_months, month_number
from pricing.costing.plan import Plan
from pricing.costing.results import LineKind, NeedCost, NeedMonth, NeedPart, PartKind


@dataclass(frozen=True, kw_only=True)
class Meeting:
    """Present values at the need's start, with tax."""

    parts: dict[PartKind, Values]
    #: Discounted like money, so that a level price comes out as itself.
    useful_hours: Values
    endless: bool | NDArray[np.bool_]
    speed: Values | None

    @property
    def unit_cost(self) -> Values:
        """Per useful GPU-hour of the need; infinite where a job never finishes."""
        return np.where(self.endless, np.inf, sum(self.parts.values()) / self.useful_hours)

    @property
    def work_cost(self) -> Values:
        """Per useful hour of the reference GPU; infinite too where the speed is unknown."""
        cost = self.unit_cost
        return np.full_like(cost, np.inf) if self.speed is None else cost / self.speed


def meet(plan: Plan, factors: Factors = AS_PLANNED, outcome: Outcome | None = None) -> Meeting:
    outcome = outcome or evaluate(plan, factors)
    discounts, tariff = need_discounts(plan), plan.tariff
    rented = float(_rent(plan) @ discounts) * factors.cover
    running = sum(invoice(plan, factors, 0.0, 0.0, 0.0).values())
    wanted_hours = 24 * plan.coverage.by_month(plan.coverage.wanted)
    lost = outcome.overhead - outcome.credit_share - spared_by_surplus(plan, factors)
    parts = {
        PartKind.GPUS: outcome.present_gpus,
        PartKind.SURPLUS: outcome.present_surplus - float(_worth(plan) @ plan.discounts),
        PartKind.OTHER: outcome.present_other,
        PartKind.PAYING_EARLY: _paying_early(plan, factors, outcome),
        PartKind.COVER: rented + running * float(_unserved(plan) @ discounts),
        # Rented GPUs fail as the offer's do, and earn no credits.
        PartKind.GOODPUT: np.maximum(lost, 0) * outcome.present_gpus + outcome.overhead * rented,
        PartKind.ENGINEERING: outcome.lines[LineKind.SETUP]
        + tariff.debugging * factors.engineering * float(discounts.sum()),
    }
    hours = outcome.use * float(wanted_hours @ discounts)
    speed = None if plan.pace is None else plan.pace * factors.speed
    return Meeting(parts=parts, useful_hours=hours, endless=outcome.endless, speed=speed)


def need_discounts(plan: Plan) -> NDArray[np.float64]:
    return discount(plan.need, plan.need.start, np.arange(1, plan.need.term_months + 1))


def _rent(plan: Plan) -> NDArray[np.float64]:
    hours = 24 * plan.coverage.by_month(plan.coverage.short)
    return hours * plan.tariff.cover * (1 + plan.tariff.tax)


def _unserved(plan: Plan) -> NDArray[np.float64]:
    """The share of each month outside the term, when storage and the like are bought elsewhere."""
    coverage, term = plan.coverage, plan.schedule.commitment
    days = np.arange(len(coverage.wanted))
    first, end = ((day - plan.need.start).days for day in (term.start, term.end))
    outside = ((days < first) | (days >= end)) & (coverage.short > 0)
    return coverage.by_month(outside.astype(float)) / coverage.by_month(np.ones(len(days)))


def _surplus_hours(plan: Plan) -> NDArray[np.float64]:
    """In service and paid for, but not needed."""
    return np.array(
        [
            bill.gpu_hours * max(bill.minimum - bill.needed_share / bill.delivered_share, 0)
            if bill.delivered_share
            else 0
            for bill in plan.bills
        ]
    )


def _worth(plan: Plan) -> NDArray[np.float64]:
    return _surplus_hours(plan) * float(plan.need.surplus_per_gpu_hour)


def _paying_early(plan: Plan, factors: Factors, outcome: Outcome) -> Values:
    terms, payment = plan.offer.prepayment, plan.offer.payment
    if not any(
        (terms.percent, terms.amount, terms.deposit, payment.instalments, payment.says_when)
    ):
        return 0.0
    cash = cash_flow(plan)
    exchange = factors.exchange if plan.is_foreign else 1.0
    # A share of the contract moves with its invoices, and a sum only with its currency.
    invoices = outcome.present_gpus + outcome.present_surplus + outcome.present_other
    planned = float(cash.invoices @ plan.discounts)
    scale = invoices / planned if planned else exchange
    shares = sum(each.amount for each in cash.advances if each.is_share) / (cash.prepayment or 1)
    return (
        cash.prepayment_cost * (shares * scale + (1 - shares) * exchange)
        + cash.deposit_cost * exchange
        + cash.invoicing_cost * scale
    )


def cover_by_month(plan: Plan) -> NDArray[np.float64]:
    running = float(sum(invoice(plan, AS_PLANNED, 0.0, 0.0, 0.0).values()))
    return _rent(plan) + running * _unserved(plan)


def need_cost(plan: Plan, outcome: Outcome, cash: Cash, invoiced: Money) -> NeedCost:
    currency, meeting, coverage = plan.need.currency, meet(plan, outcome=outcome), plan.coverage
    finishes, hours = not meeting.endless, float(meeting.useful_hours)
    parts = {k: float(x) for k, x in meeting.parts.items() if finishes or k != PartKind.GOODPUT}
    cover, short = (
        Money.total(float(cover_by_month(plan).sum()), currency),
        float(coverage.short.sum()),
    )
    use = plan.need.expected_use_percent / 100
    for_need = np.array([float(bill.share_for_need(use)) for bill in plan.bills])
    early = np.array([1 - bill.delivered_share for bill in plan.bills])
    work = float(meeting.work_cost) if finishes and plan.pace else None
    tokens, run = plan.need.tokens_per_gpu_second, plan.need.run_gpu_hours
    return NeedCost(
        gpu_hours=24 * float(coverage.wanted.sum()),
        cover_gpu_hours=24 * short,
        cover_per_gpu_hour=Money.rate(plan.tariff.cover, currency) if short else None,
        cover=cover,
        surplus_gpu_hours=float(_surplus_hours(plan).sum()),
        surplus=Money.total(float(cash.gpu_fees @ (1 - for_need)), currency),
        surplus_worth=Money.total(float(_worth(plan).sum()), currency),
        billed_before_delivery=Money.total(float(cash.gpu_fees @ early), currency),
        cash=Money(invoiced.amount + cover.amount, currency),
        present_value=Money.total(cash.present_value + parts[PartKind.COVER], currency),
        present_cost=Money.total(sum(parts.values()), currency) if finishes else None,
        per_useful_gpu_hour=Money.rate(float(meeting.unit_cost), currency) if finishes else None,
        speed=plan.offer.speed,
        per_reference_hour=None if work is None else Money.rate(work, currency),
        per_million_tokens=Money.rate(work * 1e6 / 3600 / tokens, currency)
        if work and tokens
        else None,
        per_run=Money.total(work * run, currency) if work and run else None,
        parts=tuple(
            NeedPart(
                kind=kind,
                label=kind.label,
                present_value=Money.total(amount, currency),
                per_useful_gpu_hour=Money.rate(amount / hours, currency),
            )
            for kind, amount in parts.items()
        ),
    )


def need_months(plan: Plan, cover: Money) -> tuple[NeedMonth, ...]:
    """The need's own months, and any before or after them that the term reaches."""
    need, term = plan.need, plan.schedule.commitment
    levels, amounts = gpus_by_month(need), rounded_to(cover_by_month(plan), cover)
    short = 24 * plan.coverage.by_month(plan.coverage.short)
    last = month_number(need.start, term.end - timedelta(days=1))
    rows = []
    for number in range(min(month_number(need.start, term.start), 1), max(last, len(levels)) + 1):
        first, end = (add_months(need.start, n) for n in (number - 1, number))
        row = NeedMonth(
            number=number,
            starts_on=first,
            needed_gpus=0,
            supplied_gpus=term.gpu_days(first, end) / (end - first).days,
            cover_gpu_hours=0,
            cover=Money.total(0, need.currency),
        )
        if 0 <= (at := number - 1) < len(levels):
            row = replace(
                row,
                needed_gpus=levels[at],
                cover_gpu_hours=float(short[at]),
                cover=Money(amounts[at], need.currency),
            )
        rows.append(row)
    return tuple(rows)

"""A need and an offer, checked, with every gap filled: all that the model reads."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.money import Money
from clustervet.provenance import Figure
from pricing.costing.assumptions import Assumptions, shipped_assumptions
from pricing.costing.billing import Bill, bills_of, time_share
from pricing.costing.coverage import Coverage, cover_need
from pricing.costing.discounting import discount
from pricing.costing.health import Health, derive_health
from pricing.costing.invoicing import Due, Invoicing
from pricing.costing.results import Assumption, Offer
from pricing.costing.schedule import Schedule, build_schedule
from pricing.costing.speeds import in_own_gpus
from pricing.costing.tariff import Tariff, build_tariff
from pricing.costing.workload import job_mix, restart_minutes
from pricing.payment_terms import PaymentTerms
from pricing.terms import ExchangeRate, JobClass, Need, Prepayment, Price, Sla
from ratings.records import ClusterSpec

_PLAUSIBLE_PRICES = 1e-12, 1e24


@dataclass(frozen=True, kw_only=True)
class Plan:
    need: Need
    offer: Offer
    assumptions: Assumptions
    jobs: tuple[JobClass, ...]
    schedule: Schedule
    coverage: Coverage
    tariff: Tariff
    health: Health

    @property
    def pace(self) -> float | None:
        return self.offer.speed.value if self.offer.speed else 1.0

    @property
    def is_foreign(self) -> bool:
        return self.offer.price.currency != self.need.currency

    @property
    def headline(self) -> float:
        return float(self.schedule.headline) * self.tariff.exchange

    @property
    def average(self) -> Money:
        return Money.rate(self.schedule.average * self.tariff.exchange, self.need.currency)

    @cached_property
    def bills(self) -> tuple[Bill, ...]:
        return self.bills_at(self.need.expected_use_percent / 100)

    def bills_at(self, use: float) -> tuple[Bill, ...]:
        return bills_of(self.offer.price, self.schedule, self.coverage, self.tariff.minimum, use)

    @cached_property
    def discounts(self) -> NDArray[np.float64]:
        """For each bill, at its month's end. Paying at another time is priced apart."""
        numbers = [invoice.number for invoice in self.schedule.invoices]
        return discount(self.need, self.schedule.commitment.start, numbers)

    @cached_property
    def dues(self) -> tuple[Due, ...]:
        """For each bill."""
        invoicing, term = Invoicing.of(self.offer.payment), self.schedule.commitment
        return tuple(invoicing.due(self.need, term, each.number) for each in self.schedule.invoices)

    @property
    def assumed(self) -> tuple[Assumption, ...]:
        if self.need.jobs:
            return self.tariff.assumed
        text = msg("cost.assumed.jobs", "The need lists no jobs, so a preset workload is used.")
        return (*self.tariff.assumed, Assumption(key="need.jobs", text=text))

    def restart_minutes(self, job: JobClass) -> Figure:
        return restart_minutes(job, self.assumptions)

    def if_promises_hold(self) -> "Plan":
        return replace(self, health=self.health.if_promises_hold(self.offer.sla))


@dataclass(frozen=True, kw_only=True)
class _Terms:
    need: Need
    price: Price
    prepayment: Prepayment
    payment: PaymentTerms
    sla: Sla
    cluster: ClusterSpec


def make_plan(
    need: Need,
    offer: Offer,
    rates: tuple[ExchangeRate, ...],
    as_of: date,
    assumptions: Assumptions | None,
    wanted: NDArray[np.float64] | None = None,
) -> Plan:
    """`wanted` is what other suppliers have left of the need, day by day."""
    # Terms that were built in code have passed no check yet, and may hold NaN.
    given = _Terms(
        need=need,
        price=offer.price,
        prepayment=offer.prepayment,
        payment=offer.payment,
        sla=offer.sla,
        cluster=offer.cluster,
    )
    terms = schema.load(_Terms, asdict(given))
    need = in_own_gpus(terms.need, terms.cluster, offer.speed)
    offer = replace(
        offer,
        price=terms.price,
        prepayment=terms.prepayment,
        payment=terms.payment,
        sla=terms.sla,
        cluster=terms.cluster,
    )
    assumptions = assumptions or shipped_assumptions()
    jobs, schedule = job_mix(need, assumptions), build_schedule(need, offer)
    coverage = cover_need(
        need, schedule.commitment, time_share=time_share(offer.price), wanted=wanted
    )
    short = bool(coverage.short.any())
    plan = Plan(
        need=need,
        offer=offer,
        assumptions=assumptions,
        jobs=jobs,
        schedule=schedule,
        coverage=coverage,
        tariff=build_tariff(need, offer, rates, as_of, assumptions, schedule, needs_cover=short),
        health=derive_health(offer, as_of, assumptions),
    )
    if not _PLAUSIBLE_PRICES[0] < plan.headline < _PLAUSIBLE_PRICES[1]:
        cause = msg(
            "cost.wild_price",
            "works out at {price:g} {currency} per GPU-hour; check it and the exchange rate",
            price=plan.headline,
            currency=need.currency,
        )
        raise InputError(cause, place="price")
    return plan


def as_stated(plan: Plan, rates: tuple[ExchangeRate, ...], as_of: date) -> Plan:
    """With nothing charged for the fees and tax that the offer leaves unstated."""
    given = plan.need, plan.offer, rates, as_of, plan.assumptions, plan.schedule
    return replace(plan, tariff=build_tariff(*given, needs_cover=False, stated_only=True))

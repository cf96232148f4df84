"""A need and an offer, checked, with every gap filled: all that the model reads."""

from dataclasses import asdict, dataclass, replace
from datetime import date

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.provenance import Figure
from pricing.costing.assumptions import Assumptions, shipped_assumptions
from pricing.costing.health import Health, derive_health
from pricing.costing.results import Assumption, Offer
from pricing.costing.schedule import Schedule, build_schedule
from pricing.costing.tariff import Tariff, build_tariff
from pricing.costing.workload import job_mix, restart_minutes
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
    tariff: Tariff
    health: Health

    @property
    def is_foreign(self) -> bool:
        return self.offer.price.currency != self.need.currency

    @property
    def headline(self) -> float:
        return float(self.schedule.headline) * self.tariff.exchange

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
    sla: Sla
    cluster: ClusterSpec


def make_plan(
    need: Need,
    offer: Offer,
    rates: tuple[ExchangeRate, ...],
    as_of: date,
    assumptions: Assumptions | None,
) -> Plan:
    # Terms that were built in code have passed no check yet, and may hold NaN.
    given = _Terms(
        need=need,
        price=offer.price,
        prepayment=offer.prepayment,
        sla=offer.sla,
        cluster=offer.cluster,
    )
    terms = schema.load(_Terms, asdict(given))
    need = terms.need
    offer = replace(
        offer, price=terms.price, prepayment=terms.prepayment, sla=terms.sla, cluster=terms.cluster
    )
    assumptions = assumptions or shipped_assumptions()
    plan = Plan(
        need=need,
        offer=offer,
        assumptions=assumptions,
        jobs=job_mix(need, assumptions),
        schedule=build_schedule(need, offer),
        tariff=build_tariff(need, offer, rates, as_of, assumptions),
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

"""What the contract allows for each day, from the cost model's own schedule."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from zoneinfo import ZoneInfo

from pricing.costing.advances import advances_of, set_against
from pricing.costing.cash import cash_flow
from pricing.costing.months import add_months, month_number
from pricing.costing.plan import Plan, as_stated
from procurement.assessment.repricing import offer_of, plan_of, rates_of
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.service_days import Billable
from procurement.contracts.statement import InService
from procurement.terms.bid import BidTerms
from ratings.hardware.geometry import gpus_per_node


@dataclass(frozen=True, kw_only=True)
class Agreed:
    terms_on: Callable[[date], Snapshot]
    signed_on: date
    ended_on: date | None
    timezone: str
    tranches: tuple[Billable, ...]


@dataclass(frozen=True, kw_only=True)
class BilledDay:
    on: date
    terms: "Terms"
    #: Of the term, from 1.
    month: int
    #: Of the month for which it is billed.
    share: Decimal
    #: For one GPU. A fixed month, such as one of 730 hours, is spread over its days.
    hours: Decimal
    #: What a provider that bills by the clock adds on the day that it goes back.
    extra_hours: Decimal
    #: For a GPU-hour. None after the term, and before it unless the contract says.
    rate: Decimal | None
    gpus: int
    #: Those of them whose delivery or acceptance is not on record.
    unconfirmed_gpus: int
    #: The contract's other GPUs.
    waiting_gpus: int

    @property
    def gpu_hours(self) -> Decimal:
        return self.gpus * self.hours

    @property
    def fee(self) -> Decimal:
        return self.gpu_hours * (self.rate or 0)


class Terms:
    """One version of the contract: in its own currency, before tax, with nothing assumed."""

    def __init__(self, snapshot: Snapshot, allowance: "Allowance") -> None:
        inputs, self._allowance = snapshot.inputs, allowance
        self.bid: BidTerms = inputs.bid
        self.currency, self.node_gpus = self.bid.price.currency, gpus_per_node(self.bid.cluster)
        need = replace(
            inputs.tender.need,
            currency=self.currency,
            tax_recoverable=True,
            expected_use_percent=100,
        )
        inputs = replace(inputs, tender=replace(inputs.tender, need=need), prices=())
        plan = plan_of(inputs, offer_of(inputs, None))
        self.plan: Plan = as_stated(plan, rates_of(inputs), inputs.as_of)
        self.schedule, self.term = plan.schedule, plan.schedule.commitment
        self._months = {each.number: each for each in plan.schedule.invoices}

    def month_hours(self, number: int) -> Decimal:
        first, end = (add_months(self.term.start, n) for n in (number - 1, number))
        return Decimal(str(self.bid.price.hours_per_month or 24 * (end - first).days))

    def rate_in(self, number: int) -> Decimal:
        """For a GPU-hour. Outside the term it is the headline price, less any discount."""
        if 0 < number <= self.term.term_months:
            return self.schedule.gpu_month_fees[number - 1] / self.month_hours(number)
        return self.schedule.headline * (1 - Decimal(str(self.schedule.discount_percent)) / 100)

    def rate_over(self, number: int, hours: Decimal, *, evenly: bool) -> Decimal:
        """Where that month's fee is billed for a month of so many hours."""
        if not 0 < number <= self.term.term_months:
            return self.rate_in(number)
        if self.bid.price.per_node_month:
            return self.schedule.gpu_month_fees[number - 1] / hours
        return self.rate_in(number) * (self._mean_month_hours / hours if evenly else 1)

    @cached_property
    def _mean_month_hours(self) -> Decimal:
        months = self.term.term_months
        return sum(map(self.month_hours, range(1, months + 1)), Decimal(0)) / months

    def share_due(self, use: Decimal) -> Decimal:
        """Of the fee at full use, under the minimum commitment and any burst price."""
        bill = replace(self.plan.bills[-1], fee=1.0, needed_share=1.0)
        return Decimal(str(round(float(bill.before_credit(float(use))), 12)))

    @cached_property
    def prepayment(self) -> Decimal | None:
        """A share is of all the charges that the contract states."""
        whole = cash_flow(self.plan).prepayment
        return None if whole is None else Decimal(str(whole))

    @cached_property
    def _as_delivered(self) -> Plan:
        """Credits are spent as fast as the fees allow, so a late tranche moves them."""
        fee = self._allowance.fee
        invoices = tuple(
            replace(each, fee=float(fee(each.first, each.end - timedelta(1))))
            for each in self.schedule.invoices
        )
        return replace(self.plan, schedule=replace(self.schedule, invoices=invoices))

    @cached_property
    def credits(self) -> dict[int, Decimal]:
        """The promised credits, by month of the term."""
        if not self.bid.price.credits:
            return {}
        return self._by_month([bill.credit for bill in self._as_delivered.bills])

    @cached_property
    def set_off(self) -> dict[int, Decimal]:
        """The prepayment, by month. A share is of the GPU fee alone, the least that it can be."""
        if not self.prepayment:
            return {}
        committed = sum(float(bill.owed(0)) for bill in self.plan.bills_at(0))
        actual = self._as_delivered
        offsets = set_against(actual, cash_flow(actual).invoices, advances_of(self.plan, committed))
        return self._by_month(offsets.tolist())

    def _by_month(self, amounts: Sequence[float]) -> dict[int, Decimal]:
        return {n: Decimal(str(each)) for n, each in zip(self._months, amounts, strict=True)}


class Allowance:
    def __init__(self, agreed: Agreed) -> None:
        self.agreed = agreed
        self._terms: dict[int, Terms] = {}
        self._days: dict[tuple[date, int, bool], BilledDay] = {}
        self._spans: dict[tuple[date, date, bool], list[BilledDay]] = {}

    def terms_on(self, day: date) -> Terms:
        snapshot = self.agreed.terms_on(day)
        if id(snapshot) not in self._terms:
            self._terms[id(snapshot)] = Terms(snapshot, self)
        return self._terms[id(snapshot)]

    def days(self, first: date, last: date, *, evenly: bool = False) -> list[BilledDay]:
        """Whole months count from `first`, though the term's own may begin on another day."""
        if known := self._spans.get((first, last, evenly)):
            return known
        end = last + timedelta(1)
        term = self.terms_on(first).term.start
        anchor = next((each for each in (term, first) if are_bounds(each, first, end)), None)
        keys = []
        for day in (first + timedelta(n) for n in range((end - first).days)):
            # Part of a month may be prorated on the calendar's, or on the term's.
            starts = (anchor,) if anchor else (day.replace(day=1), self.terms_on(day).term.start)
            keys.append((day, min(_month_length(each, day) for each in starts), evenly))
        self._days |= {key: self._day(*key) for key in keys if key not in self._days}
        return self._spans.setdefault((first, last, evenly), [self._days[key] for key in keys])

    def days_as_billed(self, first: date, last: date, amount: Decimal) -> list[BilledDay]:
        """A price for the whole term may be billed by the hour, or in equal months."""
        ways = (False, True) if self.terms_on(first).bid.price.total else (False,)
        spreads = (self.days(first, last, evenly=each) for each in ways)
        return min(spreads, key=lambda days: abs(sum(day.fee for day in days) - amount))

    def fee(self, first: date, last: date) -> Decimal:
        return sum((day.fee for day in self.days(first, last)), Decimal(0))

    def unconfirmed_tranches(self, days: Sequence[BilledDay]) -> Iterator[int]:
        for each in self.agreed.tranches:
            if any(_nodes(each.at_most, day.on) > _nodes(each.surely, day.on) for day in days):
                yield each.tranche

    def _day(self, day: date, length: int, evenly: bool) -> BilledDay:
        agreed, terms = self.agreed, self.terms_on(day)
        term, number = terms.term, month_number(terms.term.start, day)
        hours = Decimal(str(terms.bid.price.hours_per_month or 24 * length))
        nodes = (
            sum(_nodes(each.surely, day) for each in agreed.tranches),
            sum(_nodes(each.at_most, day) for each in agreed.tranches),
        )
        sure, most = (min(count * terms.node_gpus, term.gpus) for count in nodes)
        from_signature = terms.bid.delivery.billing_starts == "signature"
        if from_signature:
            sure = most = term.gpus if day >= agreed.signed_on else 0
        ended = day > (agreed.ended_on or date.max)
        if ended:
            sure = most = 0
        outside = day >= term.end or (day < term.start and not from_signature)
        return BilledDay(
            on=day,
            terms=terms,
            month=number,
            share=Decimal(1) / length,
            hours=hours / length,
            extra_hours=Decimal(0) if terms.bid.price.hours_per_month else self._extra_hours(day),
            rate=None if outside and most else terms.rate_over(number, hours, evenly=evenly),
            gpus=most,
            unconfirmed_gpus=most - sure,
            waiting_gpus=0 if ended else term.gpus - most,
        )

    def _extra_hours(self, day: date) -> Decimal:
        zone = ZoneInfo(self.agreed.timezone)
        start, end = (
            datetime.combine(day + timedelta(n), time(), zone).astimezone(UTC) for n in (0, 1)
        )
        return max(Decimal(str((end - start) / timedelta(hours=1))) - 24, Decimal(0))


def are_bounds(start: date, *days: date) -> bool:
    """Whether each begins a month, counting from `start`."""
    return all(add_months(start, month_number(start, day) - 1) == day for day in days)


def _month_length(start: date, day: date) -> int:
    number = month_number(start, day)
    return (add_months(start, number) - add_months(start, number - 1)).days


def _nodes(stretches: Sequence[InService], day: date) -> int:
    return sum(each.nodes for each in stretches if each.covers(day))

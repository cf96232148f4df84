"""Draws up a renewal brief from the statements as issued. A month with none is unknown."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import fmean

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.calculator import goodput_percent
from pricing.costing.results import LineKind
from pricing.indices.series import IndexPoint, place_in_index
from pricing.terms import ExchangeRate
from procurement.assessment.repricing import offer_of, plan_of, schedule_of
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.statement import MonthSnapshot
from procurement.invoices.findings import Overcharge
from procurement.renewal.asks import what_to_ask
from procurement.renewal.brief import Brief, Cost, Market, MonthOnRecord, Record
from procurement.renewal.deadline import Deadline
from procurement.upgrades import FORMAT_VERSION
from ratings.hardware.geometry import gpus_per_node


@dataclass(frozen=True, kw_only=True)
class MonthRun:
    """A finished month, with whatever is on record of it."""

    month: date
    #: Those in force at its start.
    terms: Snapshot
    #: In service. Zero for one in which the provider billed, and nothing served.
    node_hours: float
    statement: MonthSnapshot | None = None
    version: int = 0
    invoiced: bool = False
    overcharge: Overcharge | None = None
    #: Against its claim. None if a payment's amount is not on record.
    received: Money | None


@dataclass(frozen=True, kw_only=True)
class BriefInputs:
    as_of: date
    title: str
    ended_on: date | None
    #: What the decision to sign was made on, and its number if it is a dossier.
    forecast: Snapshot
    dossier: str
    #: As last amended.
    terms: Snapshot
    months: tuple[MonthRun, ...]
    prices: tuple[IndexPoint, ...]
    rates: tuple[ExchangeRate, ...]


def build_brief(inputs: BriefInputs) -> Brief:
    terms, bid = inputs.terms, inputs.terms.inputs.bid
    deadline = Deadline.of(bid.renewal, terms.cost.ends_on)
    cost, record, market = _cost(inputs), _record(inputs), _market(inputs)
    ending = (
        msg(
            "renewal.ended",
            "The contract was ended early. Its last day is {day}.",
            day=inputs.ended_on,
        )
        if inputs.ended_on
        else deadline.in_words(inputs.as_of)
    )
    return Brief(
        format_version=FORMAT_VERSION,
        as_of=inputs.as_of,
        title=inputs.title,
        provider=terms.inputs.provider,
        invented=bid.invented or terms.inputs.tender.invented,
        gpus=terms.cost.gpus,
        gpu_model=bid.cluster.gpu_model,
        deadline=deadline,
        ended_on=inputs.ended_on,
        summary=(ending, *_on_cost(cost), _on_record(record)),
        cost=cost,
        record=record,
        market=market,
        asks=what_to_ask(terms, record, market),
    )


def _cost(inputs: BriefInputs) -> Cost:
    """Each month's own figure, weighted by the hours that were watched in it."""
    forecast, currency = inputs.forecast.cost, inputs.terms.cost.currency
    watched = [
        (run, run.statement.outturn, run.node_hours * run.statement.watched_percent / 100)
        for run in inputs.months
        if run.statement and run.statement.outturn
    ]
    hourly = [
        (_hourly(run, 100 / good - 1), hours)
        for run, outturn, hours in watched
        if (good := outturn.goodput_percent or outturn.goodput_at_most_percent)
        and run.terms.cost.currency == currency
    ]

    def mean(part: Callable[[_Hourly], float]) -> float:
        return sum(part(each) * hours for each, hours in hourly) / sum(h for _, h in hourly)

    def rate(part: Callable[[_Hourly], float]) -> Money | None:
        return Money.rate(mean(part), currency) if hourly else None

    in_service = sum(run.node_hours for run in inputs.months)
    return Cost(
        forecast=forecast.totals.per_useful_gpu_hour,
        dossier=inputs.dossier,
        actual=rate(lambda each: each.agreed + each.overcharged - each.received),
        is_least=any(each.per_useful_gpu_hour is None for _, each, _ in watched),
        overcharged=rate(lambda e: e.overcharged)
        if any(r.invoiced for r, _, _ in watched)
        else None,
        received=rate(lambda each: each.received),
        forecast_goodput_percent=forecast.goodput.goodput_percent,
        goodput_percent=goodput_percent(100 * mean(lambda each: each.overhead)) if hourly else None,
        forecast_faults=sum(each.forecast_faults for _, each, _ in watched) if watched else None,
        faults=sum(each.faults for _, each, _ in watched) if watched else None,
        watched_percent=100 * sum(h for _, _, h in watched) / in_service if in_service else None,
        invoiced_months=sum(run.invoiced for run in inputs.months if run.node_hours),
    )


@dataclass(frozen=True, kw_only=True)
class _Hourly:
    """A month's amounts for each useful GPU-hour."""

    overhead: float
    agreed: float
    overcharged: float
    received: float


def _hourly(run: MonthRun, overhead: float) -> _Hourly:
    """The model expects credits. Here they count only once they have come."""
    signed, cost = run.terms.inputs, run.terms.cost
    totals = {line.kind: float(line.total.amount) for line in cost.lines if line.total}
    agreed = sum(amount for kind, amount in totals.items() if kind != LineKind.GOODPUT)
    agreed += overhead * totals[LineKind.GPU]
    useful_hours = (
        run.node_hours * gpus_per_node(signed.bid.cluster) * cost.useful_gpu_hours / cost.gpu_hours
    )
    exchange = plan_of(signed, offer_of(signed, None)).tariff.exchange
    over = max(run.overcharge.charges, Decimal(0)) if run.overcharge else Decimal(0)
    # A prepayment that came back through the claim was the buyer's own money.
    prepaid = run.overcharge.total.amount - over if run.overcharge else 0
    received = max((run.received.amount if run.received else 0) - prepaid, 0)
    return _Hourly(
        overhead=overhead,
        agreed=agreed / cost.useful_gpu_hours,
        overcharged=float(over) * exchange / useful_hours,
        received=float(received) * exchange / useful_hours,
    )


def _record(inputs: BriefInputs) -> Record:
    bid, months = inputs.terms.inputs.bid, inputs.months
    statements = [run.statement for run in months if run.statement]
    charges = [each.charges for each in statements if each.charges]

    def total(amounts: Iterable[Money | None]) -> Money | None:
        known = [each.amount for each in amounts if each and each.currency == bid.price.currency]
        return Money.total(sum(known), bid.price.currency) if known else None

    def late(stage: int) -> int | None:
        counts = [each.responses[stage].late for each in statements]
        return None if set(counts) <= {None} else sum(filter(None, counts))

    nothing = Money.total(0, bid.price.currency)
    received = [run.received for run in months]
    return Record(
        commitment_percent=bid.sla.commitment_percent,
        months=tuple(_on_month(run) for run in months if run.node_hours),
        late_detections=late(0),
        late_replacements=late(1),
        credits=total(each.credit for each in charges),
        loss=total(each.loss or each.loss_at_least for each in charges),
        overcharges=total(
            run.overcharge.total if run.overcharge else nothing for run in months if run.invoiced
        ),
        received=None if None in received else total((nothing, *received)),
    )


def _on_month(run: MonthRun) -> MonthOnRecord:
    seen = run.statement
    return MonthOnRecord(
        month=run.month,
        statement=f"{run.month:%Y-%m}/{run.version}" if seen else "",
        availability_percent=seen.contract_percent if seen else None,
        commitment_met=seen.commitment_met if seen else None,
        watched_percent=seen.watched_percent if seen else None,
    )


def _market(inputs: BriefInputs) -> Market:
    signed = inputs.terms.inputs
    schedule, renewal = schedule_of(signed), signed.bid.renewal
    # A fee by the month would look dearer for ending in February.
    last = schedule.invoices[-12 if signed.bid.price.per_node_month else -1 :]
    rate = schedule.gpu_month_fees[-1] / Decimal(str(fmean(each.hours for each in last)))
    currency, rise = signed.bid.price.currency, renewal.most_rise_percent
    price = Money.rate(rate, currency)
    most = None if rise is None else Money.rate(rate * (1 + Decimal(str(rise)) / 100), currency)
    months = renewal.term_months or inputs.terms.cost.term_months
    model = signed.bid.cluster.gpu_model or ""
    place = place_in_index(
        most or price, model, months, inputs.prices, inputs.as_of, rates=inputs.rates
    )
    return Market(price=price, on_renewal=most, term_months=months, place=place)


def _on_cost(cost: Cost) -> Iterator[Message]:
    facts = {"actual": cost.actual, "forecast": cost.forecast}
    if cost.actual is None:
        yield msg(
            "renewal.cost_unknown",
            "What a useful GPU-hour cost is unknown, as no current statement shows it.",
        )
        return
    if cost.is_least:
        yield msg(
            "renewal.cost_least",
            "A useful GPU-hour cost at least {actual}, against a forecast of {forecast}.",
            **facts,
        )
    else:
        yield msg(
            "renewal.cost",
            "A useful GPU-hour cost {actual}, against a forecast of {forecast}.",
            **facts,
        )
    if cost.watched_percent is not None and cost.watched_percent < 100 - 1e-9:
        yield msg(
            "renewal.cost_part",
            "That is for the {percent:g}% of the hours that logs watched; the rest are unknown.",
            percent=int(10 * cost.watched_percent) / 10,
        )


def _on_record(record: Record) -> Message:
    if not record.months:
        return msg("renewal.no_months", "No month in service has ended yet.")
    if record.commitment_percent is None:
        return msg("renewal.no_commitment", "The contract commits to no uptime.")
    return msg(
        "renewal.record",
        "Months against {percent:g}% uptime: {met} met, {missed} missed, {unknown} unknown.",
        percent=record.commitment_percent,
        met=record.met,
        missed=record.missed,
        unknown=record.unknown,
    )

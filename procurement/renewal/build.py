"""Draws up a renewal brief from the statements as issued. A month with none is unknown."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from statistics import fmean

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.indices.series import IndexPoint, place_in_index
from pricing.terms import ExchangeRate
from procurement.assessment.repricing import schedule_of
from procurement.assessment.snapshot import Snapshot
from procurement.renewal.asks import what_to_ask
from procurement.renewal.brief import Brief, Market, MonthOnRecord, Record
from procurement.renewal.cost import cost_in_words, cost_of, overcharges_are_known
from procurement.renewal.deadline import Deadline
from procurement.renewal.months import MonthRun
from procurement.upgrades import FORMAT_VERSION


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
    cost = cost_of(inputs.months, inputs.forecast, inputs.dossier, terms.cost.currency)
    record, market = _record(inputs), _market(inputs)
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
        summary=(ending, *cost_in_words(cost), _on_record(record)),
        cost=cost,
        record=record,
        market=market,
        asks=what_to_ask(terms, record, market),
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
        overcharges=total((nothing, *(run.overcharge.total for run in months if run.overcharge)))
        if overcharges_are_known(months)
        else None,
        unconfirmed=any(run.unconfirmed for run in months),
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

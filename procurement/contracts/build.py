"""Draws up a month's statement from the logs. A month that no log watched is unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.money import Money
from clustervet.provenance import Source
from pricing.costing.credits import Unit
from pricing.costing.schedule import add_months
from pricing.costing.workload import main_job
from pricing.terms import Sla
from procurement.assessment.snapshot import Snapshot
from procurement.contracts import credits as sla_credits
from procurement.contracts import findings
from procurement.contracts.fees import Fees
from procurement.contracts.loss import Loss, loss_of
from procurement.contracts.outturn import outturn, responses
from procurement.contracts.period import Period, Span, period_of
from procurement.contracts.statement import (
    Charges,
    Entry,
    MonthSnapshot,
    Shortfall,
    StatementInputs,
)
from procurement.risks.availability import (
    Availability,
    Fleet,
    downtimes,
    measure_availability,
    pool_availability,
)
from procurement.risks.downtime import Ruling, counted, fleet_of, is_fault, rule_on, units_down
from procurement.upgrades import FORMAT_VERSION
from ratings.hardware.identity import identify_incidents
from ratings.records import EvidenceFile, FaultKind, Incident


def build_statement(inputs: StatementInputs) -> MonthSnapshot:
    written = inputs.logs.incidents
    inputs = replace(inputs, logs=replace(inputs.logs, incidents=identify_incidents(written)))
    period = period_of(inputs)
    baseline = inputs.terms_on(period.days[0].on)
    terms, month = baseline.inputs.bid, inputs.month.replace(day=1)
    sla, fleet = terms.sla, _fleet(baseline, period.nodes)
    rulings = rule_on(inputs.logs.incidents, sla)
    entries = tuple(_entries(inputs.logs.incidents, rulings, period))
    incidents = [entry.incident for entry in entries]
    stretches = period.stretches
    faults = [
        each
        for each in incidents
        if is_fault(each) and any(a <= each.occurred_at < b for a, b in stretches)
    ]
    loss = loss_of(inputs.logs.incidents, fleet, period)

    units = _units(rulings, sla, fleet, period)
    if all(entry.excluded_because for entry in entries) and not period.watched_node_hours:
        units = None
    at_most = None if units is None else sla_credits.month_percent(units, period)
    known = at_most if period.wholly_watched else None
    met = _commitment_met(sla.commitment_percent, known, at_most)
    fees = Fees(inputs, period)
    earning = None if units is None else sla_credits.shortfalls(units, sla, period, fees)
    uptime_otherwise, earning_otherwise = _if_keywords_wrong(inputs, entries, fleet, period, fees)
    may_terminate, chronic = findings.chronic_breach(inputs, baseline, month, met)
    last_day = add_months(month, 1) - timedelta(days=1)

    statement = MonthSnapshot(
        format_version=FORMAT_VERSION,
        title=inputs.title,
        reference=inputs.reference,
        signed_on=inputs.signed_on,
        provider=baseline.inputs.provider,
        signing_entity=terms.parties.signing_entity,
        invented=terms.invented or baseline.inputs.tender.invented,
        month=month,
        timezone=inputs.timezone,
        start=period.start,
        end=period.end,
        nodes=period.nodes,
        in_service=period.in_service,
        watched_percent=100 * period.watched_node_hours / period.node_hours,
        sla=sla,
        clause=terms.citations.get("sla.credit_steps") or terms.citations.get("sla"),
        definition=tuple(sla_credits.definition(sla)),
        contract_percent=known,
        at_most_percent=at_most,
        commitment_met=met,
        misses=sla_credits.misses(units or (), sla, period),
        measures=_measures(incidents, baseline, period),
        provider_percent=inputs.provider_percent,
        provider_difference=findings.provider_difference(inputs.provider_percent, known, at_most),
        entries=entries,
        responses=responses(faults, sla, period),
        shortfalls=earning or (),
        charges=_charges(inputs, fees, earning, earning_otherwise, loss, period),
        claim_by=None
        if sla.claim_deadline_days is None
        else last_day + timedelta(days=min(sla.claim_deadline_days, 36500)),
        may_terminate=may_terminate,
        chronic_breach=chronic,
        outturn=outturn(faults, loss, baseline, period) if period.watched_node_hours else None,
        findings=(),
        files=logs_used(inputs, period),
        windows=_watching(inputs, period),
    )
    said = (
        findings.headline(statement),
        *findings.on_misses(statement),
        *findings.on_terms(inputs, period),
        *findings.remarks(statement, inputs, earning),
        *findings.on_keywords(statement, uptime_otherwise),
        *findings.on_names(written, statement),
        *findings.on_loss(loss),
    )
    return replace(statement, findings=said)


def logs_used(inputs: StatementInputs, period: Period) -> tuple[EvidenceFile, ...]:
    """Those that watched the period or show one of its incidents, without their test results."""
    shown = (incident for incident in inputs.logs.incidents if _overlaps(incident, period))
    cited = (source for incident in shown for source in incident.sources)
    used = {source.sha256 for source in (*_watching(inputs, period), *cited)}
    return tuple(replace(f, measurements=()) for f in inputs.logs.files if f.sha256 in used)


def _watching(inputs: StatementInputs, period: Period) -> tuple[Source, ...]:
    windows = (w for w in inputs.logs.windows if w.start < period.end and w.end > period.start)
    return tuple(source for window in windows for source in window.sources)


def without_prices(statement: MonthSnapshot) -> MonthSnapshot:
    """For the teams who use a cluster that someone else rents."""
    seen = statement.outturn
    return replace(
        statement,
        shortfalls=(),
        charges=None,
        claim_by=None,
        outturn=seen
        and replace(
            seen,
            forecast_per_useful_gpu_hour=None,
            per_useful_gpu_hour=None,
            per_useful_gpu_hour_at_least=None,
        ),
    )


def _fleet(baseline: Snapshot, nodes: int) -> Fleet:
    job = main_job(baseline.cost.goodput.jobs)
    return fleet_of(baseline.inputs.bid, nodes=nodes, job_gpus=job.job_gpus)


def _units(rulings: Sequence[Ruling], sla: Sla, fleet: Fleet, period: Period) -> list[Unit] | None:
    incidents = counted(rulings)
    down = [each for start, end in period.stretches for each in downtimes(incidents, start, end)]
    return units_down(down, sla, fleet)


def _entries(
    incidents: Sequence[Incident], rulings: Sequence[Ruling], period: Period
) -> Iterator[Entry]:
    for incident, ruling in zip(incidents, rulings, strict=True):
        overlaps = [
            max(end - max(ruling.incident.occurred_at, start), timedelta())
            for start, end in _overlaps(incident, period)
        ]
        if overlaps:
            yield Entry(
                incident=incident,
                hours=sum(overlaps, timedelta()) / timedelta(hours=1) if _lasts(incident) else None,
                excluded_because=ruling.excluded_because,
                by_keyword=ruling.by_keyword,
            )


def _lasts(incident: Incident) -> bool:
    return incident.shows_downtime and incident.kind is not FaultKind.APPLICATION


def _overlaps(incident: Incident, period: Period) -> list[tuple[datetime, datetime]]:
    """Each stretch in service that it touches, up to its own end."""
    began = incident.occurred_at
    until = (incident.recovered_at or period.end) if _lasts(incident) else began
    return [
        (start, min(until, end))
        for start, end in period.stretches
        if start <= began < end or began < start < until
    ]


def _if_keywords_wrong(
    inputs: StatementInputs, entries: Sequence[Entry], fleet: Fleet, period: Period, fees: Fees
) -> tuple[float | None, tuple[Shortfall, ...] | None]:
    """The month's figure and what earns a credit, with no incident excluded by its words."""
    if not any(entry.by_keyword for entry in entries):
        return None, None
    known, sla = inputs.logs.incidents, inputs.terms_on(period.days[0].on).inputs.bid.sla
    everything = replace(sla, exclusions=(), exclusion_causes=(), down_means=None)
    units = _units(rule_on(known, everything), sla, fleet, period)
    if units is None:
        return None, None
    uptime = sla_credits.month_percent(units, period)
    return uptime, sla_credits.shortfalls(units, sla, period, fees)


def _measures(
    incidents: Sequence[Incident], baseline: Snapshot, period: Period
) -> Availability | None:
    timed = [incident for incident in incidents if incident.shows_downtime]
    spans: list[Span] = []
    for span in (span for span in period.spans if span.watched_nodes):
        joins = spans and (spans[-1].end, spans[-1].watched_nodes) == (
            span.start,
            span.watched_nodes,
        )
        spans.append(replace(spans.pop(), end=span.end) if joins else span)
    measured = []
    for span in spans:
        fleet = _fleet(baseline, span.watched_nodes)
        try:
            measured.append(measure_availability(timed, fleet, span.start, span.end))
        except InputError as error:
            cause = msg(
                "statement.contradiction",
                "the logs do not fit the nodes in service: {cause}",
                cause=error.problems[0].cause,
            )
            raise InputError(cause) from None
    return pool_availability(measured) if measured else None


def _commitment_met(
    commitment: float | None, known: float | None, at_most: float | None
) -> bool | None:
    if commitment is None or at_most is None:
        return None
    if at_most < commitment:
        return False
    return None if known is None else True


def _charges(
    inputs: StatementInputs,
    fees: Fees,
    earning: tuple[Shortfall, ...] | None,
    earning_otherwise: tuple[Shortfall, ...] | None,
    loss: Loss,
    period: Period,
) -> Charges:
    fee = fees.whole
    amended = any(period.days[0].on < day <= period.days[-1].on for day, _ in inputs.amended)

    def owed(shortfalls: tuple[Shortfall, ...] | None) -> Money:
        total = sum((each.credit.amount for each in shortfalls or ()), Decimal(0))
        return Money.total(min(total, fee.amount), fee.currency)

    credit = left = None
    # In a month with gaps, no credit seen is not the same as none due.
    if earning is not None and (earning or period.wholly_watched):
        credit = owed(earning)
    otherwise = owed(earning_otherwise)
    lost = Money.total(fees.for_node_hours(loss.node_hours), fee.currency)
    # A least loss less a least credit bounds nothing, so the credit must be known in full.
    if credit and period.wholly_watched and not loss.untimed:
        left = Money.total(max(lost.amount - credit.amount, Decimal(0)), fee.currency)
    exact = loss.settled and period.wholly_watched
    return Charges(
        gpu_fee=fee,
        billed=fees.runs() if amended else (),
        credit=credit,
        credit_if_keywords_wrong=otherwise if otherwise.amount > owed(earning).amount else None,
        loss=lost if exact else None,
        loss_at_least=lost if not exact and lost.amount else None,
        uncompensated=left if exact else None,
        uncompensated_at_least=left if not exact and left and left.amount else None,
    )

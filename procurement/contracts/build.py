"""Draws up a month's statement from the logs. A month that no log watched is unknown."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.money import Money
from pricing.costing.credits import Unit
from pricing.costing.months import add_months
from pricing.costing.workload import main_job
from pricing.terms import Sla
from procurement.assessment.snapshot import Snapshot
from procurement.contracts import credits as sla_credits
from procurement.contracts import findings, reminders
from procurement.contracts.fees import Fees
from procurement.contracts.loss import Loss, loss_of
from procurement.contracts.outturn import outturn
from procurement.contracts.period import Period, period_of
from procurement.contracts.responses import promises, step_notes
from procurement.contracts.sources import logs_cited, logs_followed, watching
from procurement.contracts.statement import (
    Charges,
    Entry,
    MonthSnapshot,
    Shortfall,
    StatementInputs,
)
from procurement.contracts.surplus import Surplus
from procurement.contracts.tally import Tally, cases_of, unmatched_rulings
from procurement.risks.availability import (
    Availability,
    Fleet,
    downtimes,
    measure_availability,
    pool_availability,
)
from procurement.risks.downtime import fleet_of, units_down
from procurement.upgrades import FORMAT_VERSION
from ratings.records import EvidenceFile, Incident
from ratings.reliability.watched import Watched, steady_spans


def build_statement(inputs: StatementInputs, *, so_far: bool = False) -> MonthSnapshot:
    """With `so_far`, of the month up to the inputs' `as_of`."""
    period = period_of(inputs, so_far=so_far)
    baseline = inputs.terms_on(period.days[0].on)
    terms, month = baseline.inputs.bid, inputs.month.replace(day=1)
    sla, fleet = terms.sla, _fleet(baseline, period.nodes)
    cases = cases_of(inputs, period)
    tally = Tally(cases, sla, period)
    entries, incidents = tally.entries, tally.all_incidents()
    outages = tally.faults()
    faults = [each.incident for each in outages]
    open_faults = sum(entry.open_since is not None for entry in entries)
    loss = loss_of(incidents, fleet, period)
    loss = replace(loss, untimed=max(loss.untimed, open_faults))

    units = _units(tally.counted(), sla, fleet, period)
    if all(entry.excluded_because for entry in entries) and not period.watched_node_hours:
        units = None
    at_most = None if units is None else sla_credits.month_percent(units, period)
    misnamed = _may_be_misnamed(inputs, entries, period)
    surplus = Surplus(inputs, period).doubt()
    complete = period.wholly_watched and not (open_faults or misnamed or surplus)
    known = at_most if complete else None
    fees, days_of = Fees(inputs, period), tally.days_of
    misses = sla_credits.misses(units or (), sla, days_of)
    # A commitment that is made for each node or rack is missed by any one, whatever the average.
    met = False if misses else _commitment_met(sla.commitment_percent, known, at_most)
    earning = None if units is None else sla_credits.shortfalls(units, sla, period, fees, days_of)
    uptime_otherwise, earning_otherwise = _if_keywords_wrong(tally, sla, fleet, period, fees)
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
        misses=misses,
        measures=_measures(incidents, baseline, period),
        provider_percent=inputs.provider_percent,
        provider_difference=findings.provider_difference(inputs.provider_percent, known, at_most),
        entries=entries,
        responses=tuple(p.response for p in promises(outages, sla, inputs.logs.files, period.end)),
        shortfalls=earning or (),
        charges=_charges(inputs, fees, earning, earning_otherwise, loss, period, complete=complete),
        claim_by=None
        if sla.claim_deadline_days is None
        else last_day + timedelta(days=min(sla.claim_deadline_days, 36500)),
        may_terminate=may_terminate,
        chronic_breach=chronic,
        outturn=outturn(faults, loss, baseline, period) if period.watched_node_hours else None,
        findings=(),
        files=_files(inputs, logs_cited(inputs, period) | logs_followed(cases, period)),
        windows=watching(inputs, period),
    )
    said = (
        findings.headline(statement),
        *filter(None, [surplus]),
        *findings.on_open_faults(statement),
        *findings.on_misses(statement),
        *findings.on_terms(inputs, period),
        *reminders.on_credit(statement, inputs, period.serving[-1].on),
        *reminders.on_renewal(inputs, period.days[-1].on),
        *findings.remarks(statement, inputs, earning),
        *filter(None, [findings.on_scheduler(statement, inputs)]),
        *findings.on_keywords(statement, uptime_otherwise),
        *findings.on_other_nodes(statement, misnamed=misnamed),
        *findings.on_rulings(statement, unmatched_rulings(inputs, cases, period)),
        *findings.on_names(inputs.logs.incidents, statement),
        *findings.on_loss(loss, open_faults),
        *{str(note): note for note in step_notes(statement.files).values()}.values(),
    )
    return replace(statement, findings=said)


def _may_be_misnamed(inputs: StatementInputs, entries: Sequence[Entry], period: Period) -> bool:
    """Logs that never name a node of the contract may know them by other names, such as serials."""
    lists = period.roster.lists
    if not any(e.outside and not e.ruling and not lists(e.incident.node) for e in entries):
        return False
    named = [each.node for each in inputs.logs.incidents]
    return not any(map(lists, (*named, *(n for each in inputs.logs.windows for n in each.names))))


def _files(inputs: StatementInputs, used: set[str]) -> tuple[EvidenceFile, ...]:
    return tuple(replace(f, measurements=()) for f in inputs.logs.files if f.sha256 in used)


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


def _units(
    incidents: Sequence[Incident], sla: Sla, fleet: Fleet, period: Period
) -> list[Unit] | None:
    down = [each for start, end in period.stretches for each in downtimes(incidents, start, end)]
    return units_down(down, sla, fleet)


def _if_keywords_wrong(
    tally: Tally, sla: Sla, fleet: Fleet, period: Period, fees: Fees
) -> tuple[float | None, tuple[Shortfall, ...] | None]:
    """The month's figure and what earns a credit, with no incident excluded by its words."""
    if not any(entry.by_keyword for entry in tally.entries):
        return None, None
    units = _units(tally.counted_without_keywords(), sla, fleet, period)
    if units is None:
        return None, None
    earning = sla_credits.shortfalls(units, sla, period, fees, tally.days_of)
    return sla_credits.month_percent(units, period), earning


def _measures(
    incidents: Sequence[Incident], baseline: Snapshot, period: Period
) -> Availability | None:
    timed = [
        each
        for each in incidents
        if each.shows_downtime
        and each.occurred_at < period.end
        and (each.recovered_at or period.end) > period.start
    ]
    watched = (Watched(s.start, s.end, s.watched_nodes) for s in period.spans if s.watched_nodes)
    measured = []
    for span in steady_spans(watched):
        fleet = _fleet(baseline, span.nodes)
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
    *,
    complete: bool,
) -> Charges:
    fee = fees.whole
    amended = any(period.days[0].on < day <= period.days[-1].on for day, _ in inputs.amended)

    def owed(shortfalls: tuple[Shortfall, ...] | None) -> Money:
        total = sum((each.credit.amount for each in shortfalls or ()), Decimal(0))
        return Money.total(min(total, fee.amount), fee.currency)

    credit = left = None
    # In a month with gaps or an open fault, no credit seen is not the same as none due.
    if earning is not None and (earning or complete):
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

"""Draws up a month's statement from the logs. A month that no log watched is unknown."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

from clustervet.errors import InputError
from clustervet.messages import Message, msg
from clustervet.money import Money
from pricing.costing.schedule import add_months
from procurement.assessment.snapshot import Snapshot
from procurement.contracts import credits as sla_credits
from procurement.contracts.exclusions import exclusions, is_fault
from procurement.contracts.outturn import lost_node_hours, outturn, responses
from procurement.contracts.period import Period, Span, period_of
from procurement.contracts.statement import (
    FORMAT_VERSION,
    Charges,
    Entry,
    Shortfall,
    Statement,
    StatementInputs,
)
from procurement.risks.availability import (
    Availability,
    Fleet,
    measure_availability,
    pool_availability,
)
from procurement.risks.outages import fleet_of
from ratings.records import FaultKind, FileStatus, Incident

#: Providers round their figures, so a smaller gap in percentage points is no disagreement.
_ROUNDING = 0.005


def draw_up(inputs: StatementInputs) -> Statement:
    baseline, period = inputs.baseline, period_of(inputs)
    terms, month = baseline.inputs.bid, inputs.month.replace(day=1)
    sla, fleet = terms.sla, _fleet(baseline, period.nodes)
    entries = tuple(_entries(inputs, period))
    incidents = [entry.incident for entry in entries]
    counted = [entry.incident for entry in entries if entry.excluded_because is None]
    faults = [each for each in incidents if is_fault(each) and each.occurred_at >= period.start]

    units = sla_credits.units_down(counted, sla, fleet, period)
    if not counted and not period.watched_node_hours:
        units = None
    at_most = None if units is None else sla_credits.pooled_percent(units, period)
    known = at_most if period.wholly_watched else None
    met = _commitment_met(sla.commitment_percent, known, at_most)
    fee = sla_credits.gpu_fee(baseline, period)
    earning = None if units is None else sla_credits.shortfalls(units, sla, period, fee)
    may_terminate, chronic = _chronic_breach(inputs, month, met)
    last_day = add_months(month, 1) - timedelta(days=1)
    windows = [w for w in inputs.logs.windows if w.start < period.end and w.end > period.start]
    watching = tuple(source for window in windows for source in window.sources)
    used = {source.sha256 for source in watching}
    used |= {source.sha256 for incident in incidents for source in incident.sources}

    statement = Statement(
        format_version=FORMAT_VERSION,
        title=inputs.title,
        provider=baseline.inputs.provider,
        invented=terms.invented or baseline.inputs.tender.invented,
        month=month,
        timezone=inputs.timezone,
        start=period.start,
        end=period.end,
        nodes=period.nodes,
        watched_percent=100 * period.watched_node_hours / period.node_hours,
        sla=sla,
        clause=terms.citations.get("sla.credit_steps") or terms.citations.get("sla"),
        definition=tuple(sla_credits.definition(sla, fleet)),
        contract_percent=known,
        at_most_percent=at_most,
        commitment_met=met,
        measures=_measures(incidents, baseline, period),
        provider_percent=inputs.provider_percent,
        provider_difference=_difference(inputs.provider_percent, known, at_most),
        entries=entries,
        responses=responses(faults, sla, period),
        shortfalls=earning or (),
        charges=_charges(fee, earning, incidents, baseline, period),
        claim_by=None
        if sla.claim_deadline_days is None
        else last_day + timedelta(days=min(sla.claim_deadline_days, 36500)),
        may_terminate=may_terminate,
        chronic_breach=chronic,
        outturn=outturn(faults, incidents, baseline, period) if period.watched_node_hours else None,
        findings=(),
        files=tuple(
            replace(file, measurements=()) for file in inputs.logs.files if file.sha256 in used
        ),
        windows=watching,
    )
    return replace(
        statement, findings=(_headline(statement), *_remarks(statement, inputs, earning))
    )


def without_prices(statement: Statement) -> Statement:
    """For the teams who use a cluster that someone else rents."""
    seen = statement.outturn
    return replace(
        statement,
        shortfalls=(),
        charges=None,
        claim_by=None,
        outturn=seen and replace(seen, forecast_per_useful_gpu_hour=None, per_useful_gpu_hour=None),
    )


def _fleet(baseline: Snapshot, nodes: int) -> Fleet:
    job = max(baseline.cost.goodput.jobs, key=lambda job: (job.share_percent, job.job_gpus))
    bid, rules = baseline.inputs.bid, baseline.inputs.rules
    return fleet_of(bid, rules, nodes=nodes, job_gpus=job.job_gpus, racks=bid.sla.scope == "rack")


def _entries(inputs: StatementInputs, period: Period) -> Iterator[Entry]:
    known, terms = inputs.logs.incidents, inputs.baseline.inputs
    reasons = exclusions(known, terms.bid.sla, terms.rules.sla.hardware_words)
    for incident, reason in zip(known, reasons, strict=True):
        lasts = incident.shows_downtime and incident.kind is not FaultKind.APPLICATION
        until = (incident.recovered_at or period.end) if lasts else incident.occurred_at
        began_within = period.start <= incident.occurred_at < period.end
        if began_within or incident.occurred_at < period.start < until:
            within = min(until, period.end) - max(incident.occurred_at, period.start)
            hours = within / timedelta(hours=1) if lasts else None
            yield Entry(incident=incident, hours=hours, excluded_because=reason)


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
    fee: Money,
    earning: tuple[Shortfall, ...] | None,
    incidents: Sequence[Incident],
    baseline: Snapshot,
    period: Period,
) -> Charges:
    credit = loss = uncompensated = None
    # In a month with gaps, no credit seen is not the same as none due.
    if earning is not None and (earning or period.wholly_watched):
        owed = sum((each.credit.amount for each in earning), Decimal(0))
        credit = Money.total(min(owed, fee.amount), fee.currency)
    lost = lost_node_hours(incidents, baseline, period)
    if lost or period.wholly_watched:
        loss = Money.total(float(fee.amount) * lost / period.node_hours, fee.currency)
    if loss and credit and period.wholly_watched:
        uncompensated = Money.total(max(loss.amount - credit.amount, Decimal(0)), fee.currency)
    return Charges(gpu_fee=fee, credit=credit, loss=loss, uncompensated=uncompensated)


def _difference(theirs: float | None, known: float | None, at_most: float | None) -> Message | None:
    if theirs is None:
        return None
    if at_most is not None and theirs - at_most > _ROUNDING:
        return msg(
            "statement.provider_higher",
            "The provider reports {theirs:g}%, which is {gap:.3f} points more than the logs allow.",
            theirs=theirs,
            gap=theirs - at_most,
        )
    if known is None:
        return msg(
            "statement.provider_unchecked",
            "The provider reports {theirs:g}%, which the logs cannot confirm.",
            theirs=theirs,
        )
    if known - theirs > _ROUNDING:
        return msg(
            "statement.provider_lower",
            "The provider reports {theirs:g}%, which is {gap:.3f} points less than the logs show. "
            "Ask for its incident list, as a larger credit may be due.",
            theirs=theirs,
            gap=known - theirs,
        )
    return msg("statement.provider_agrees", "The provider's {theirs:g}% agrees.", theirs=theirs)


def _chronic_breach(
    inputs: StatementInputs, month: date, met: bool | None
) -> tuple[bool, Message | None]:
    earlier = {each for each in inputs.missed_months if add_months(month, -11) <= each < month}
    missed, rights = len(earlier) + (met is False), inputs.baseline.inputs.bid.exit
    if not missed:
        return False, None
    if not rights.on_chronic_breach or rights.chronic_breach_months is None:
        return False, msg(
            "statement.no_right",
            "Months missed in the last twelve: {missed}. The terms on record set no number of "
            "missed months at which the buyer may terminate.",
            missed=missed,
        )
    counts = {"missed": missed, "needed": rights.chronic_breach_months}
    if missed >= rights.chronic_breach_months:
        return True, msg(
            "statement.may_terminate",
            "A right to terminate has arisen. Months missed in the last twelve: {missed}; the "
            "contract requires {needed}.",
            **counts,
        )
    return False, msg(
        "statement.towards_termination",
        "Months missed in the last twelve: {missed}. A right to terminate arises at {needed}.",
        **counts,
    )


def _headline(statement: Statement) -> Message:
    figures = {"uptime": statement.at_most_percent, "promised": statement.sla.commitment_percent}
    if statement.at_most_percent is None and statement.watched_percent:
        return msg(
            "statement.no_racks",
            "Availability is unknown: the SLA goes by racks, and some incidents name no rack.",
        )
    if statement.at_most_percent is None:
        return msg("statement.no_logs", "Availability is unknown: no log watched this month.")
    if statement.contract_percent is None and statement.commitment_met is False:
        return msg(
            "statement.missed_despite_gaps",
            "Availability was at most {uptime:.3f}%, short of the {promised:g}% committed.",
            **figures,
        )
    if statement.contract_percent is None:
        return msg(
            "statement.gaps",
            "Availability is unknown, as the logs have gaps. It was at most {uptime:.3f}%.",
            uptime=statement.at_most_percent,
        )
    if statement.commitment_met is None:
        return msg(
            "statement.no_commitment",
            "Availability was {uptime:.3f}%. The contract commits to no figure.",
            uptime=statement.contract_percent,
        )
    if statement.commitment_met:
        return msg(
            "statement.met",
            "Availability was {uptime:.3f}%, which meets the {promised:g}% committed.",
            **figures,
        )
    return msg(
        "statement.missed",
        "Availability was {uptime:.3f}%, short of the {promised:g}% committed.",
        **figures,
    )


def _remarks(
    statement: Statement, inputs: StatementInputs, earning: tuple[Shortfall, ...] | None
) -> Iterator[Message]:
    if statement.contract_percent is None and statement.watched_percent < 100:
        yield msg(
            "statement.watched",
            "Logs watched {percent:.1f}% of the node-hours in service. Upload the rest, each with "
            "its period, time zone and number of nodes.",
            percent=min(statement.watched_percent, 99.9),
        )
    if earning is None and statement.at_most_percent is not None:
        yield msg(
            "statement.no_schedule",
            "No credit can be worked out until the contract's scope, credit steps and base are "
            "all on record.",
        )
    if open_ended := [
        entry.incident.node
        for entry in statement.entries
        if entry.excluded_because is None and entry.incident.recovered_at is None
    ]:
        yield msg(
            "statement.still_down",
            "No recovery is on record for these nodes, so they count as down to the month's end: "
            "{nodes}.",
            nodes=sorted(set(open_ended))[:20],
        )
    if unread := [file.name for file in inputs.logs.files if file.status is FileStatus.UNREAD]:
        yield msg("statement.unread", "These files could not be read: {names}.", names=unread[:20])

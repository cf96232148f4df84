"""What a statement says in words. None of it holds an amount of money."""

from collections.abc import Iterator, Sequence
from datetime import date

from clustervet.i18n.messages import Message, msg
from pricing.costing.months import add_months
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.loss import Loss
from procurement.contracts.period import Period
from procurement.contracts.statement import MonthSnapshot, OutageRuling, Shortfall, StatementInputs
from ratings.hardware.identity import NodeNames
from ratings.readers.prometheus import NO_SCHEDULER_NOTE
from ratings.records import FileStatus, Incident

#: Providers round their figures, so a smaller gap in percentage points is no disagreement.
_ROUNDING = 0.005


def provider_difference(
    theirs: float | None, known: float | None, at_most: float | None
) -> Message | None:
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


def chronic_breach(
    inputs: StatementInputs, terms: Snapshot, month: date, met: bool | None
) -> tuple[bool, Message | None]:
    earlier = {each for each in inputs.missed_months if add_months(month, -11) <= each < month}
    missed, rights = len(earlier) + (met is False), terms.inputs.bid.exit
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


def headline(statement: MonthSnapshot) -> Message:
    figures = {"uptime": statement.at_most_percent, "promised": statement.sla.commitment_percent}
    if statement.at_most_percent is None and statement.watched_percent:
        return msg(
            "statement.no_racks",
            "Availability is unknown: the SLA goes by racks, and some incidents name no rack.",
        )
    if statement.at_most_percent is None:
        return msg("statement.no_logs", "Availability is unknown: no log watched this month.")
    if statement.misses and statement.at_most_percent >= (statement.sla.commitment_percent or 0):
        if statement.contract_percent is None:
            return msg(
                "statement.missed_in_part_despite_gaps",
                "Part of the cluster missed the {promised:g}% committed. The average was at most "
                "{uptime:.3f}%.",
                **figures,
            )
        return msg(
            "statement.missed_in_part",
            "Part of the cluster missed the {promised:g}% committed, although the average was "
            "{uptime:.3f}%.",
            **figures,
        )
    if statement.contract_percent is None and statement.commitment_met is False:
        return msg(
            "statement.missed_despite_gaps",
            "Availability was at most {uptime:.3f}%, short of the {promised:g}% committed.",
            **figures,
        )
    is_open = any(entry.open_since for entry in statement.entries)
    if is_open and statement.watched_percent >= 100:
        return msg(
            "statement.open",
            "Availability is unknown while a fault is open. It was at most {uptime:.3f}%.",
            uptime=statement.at_most_percent,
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


def remarks(
    statement: MonthSnapshot, inputs: StatementInputs, earning: tuple[Shortfall, ...] | None
) -> Iterator[Message]:
    if statement.contract_percent is None and statement.watched_percent < 100:
        yield msg(
            "statement.watched",
            "Logs watched {percent:.1f}% of the node-hours in service. Upload the rest, each with "
            "its period, time zone and number of nodes. Logs of different nodes add up once each "
            "says which nodes it watched.",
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
        if not (entry.excluded_because or entry.back_at or entry.open_since)
    ]:
        yield msg(
            "statement.still_down",
            "No recovery is on record for these nodes, so they count as down to the month's end: "
            "{nodes}.",
            nodes=sorted(set(open_ended))[:20],
        )
    if unread := [file.name for file in inputs.logs.files if file.status is FileStatus.UNREAD]:
        yield msg("statement.unread", "These files could not be read: {names}.", names=unread[:20])


def on_scheduler(statement: MonthSnapshot, inputs: StatementInputs) -> Message | None:
    """A drained node still lists its GPUs, so monitoring alone would show it as up."""
    blind = any(note.code == NO_SCHEDULER_NOTE for f in statement.files for note in f.notes)
    told = (f for f in inputs.logs.files if {"slurm-events", "k8s-events"} & set(f.formats))
    if not blind or any(f.tested_on and f.tested_on >= statement.month for f in told):
        return None
    return msg(
        "statement.no_scheduler",
        "For much of the time no scheduler's record names these nodes, so a drain or a cordon "
        "would not show, and availability may be lower. Collect with the scheduler, or upload its "
        "events.",
    )


def on_terms(inputs: StatementInputs, period: Period) -> Iterator[Message]:
    first, last = period.days[0].on, period.days[-1].on
    sla = inputs.terms_on(first).inputs.bid.sla
    within = [(since, terms) for since, terms in inputs.amended if first < since <= last]
    if within:
        yield msg(
            "statement.amended",
            "The contract was amended from {days}. Each day is charged at its own price and size.",
            days=[since for since, _ in within],
        )
    if changed := [since for since, terms in within if terms.inputs.bid.sla != sla]:
        yield msg(
            "statement.sla_amended",
            "The SLA changed on {day}. A month is measured whole, so this one goes by the SLA of "
            "its first day. If the change covers the whole month, date it from {first}.",
            day=changed[0],
            first=first,
        )
    if inputs.ended_on == last:
        yield msg("statement.ended", "The contract was ended early, on {day}.", day=last)


def on_open_faults(statement: MonthSnapshot) -> Iterator[Message]:
    if nodes := [entry.incident.node for entry in statement.entries if entry.open_since]:
        yield msg(
            "statement.open_faults",
            "Open faults: {count}. No record shows when, or whether, their nodes were back, so "
            "that time is not claimed. Add a log that does, or rule on each.",
            count=len(nodes),
        )


def on_other_nodes(statement: MonthSnapshot, *, misnamed: bool) -> Iterator[Message]:
    if misnamed:
        yield msg(
            "statement.misnamed",
            "The logs name none of this contract's nodes, so they may use other names. The month "
            "is unknown until you add those names to a tranche or rule on the incidents.",
        )
    if nodes := [entry.incident.node for entry in statement.entries if entry.outside]:
        yield msg(
            "statement.other_nodes",
            "Incidents left out as their nodes were not in service under this contract: {count}, "
            "on {nodes}. If one is a replacement or has another name, add it to its tranche.",
            count=len(nodes),
            nodes=sorted(set(nodes))[:20],
        )


def on_rulings(statement: MonthSnapshot, unmatched: Sequence[OutageRuling]) -> Iterator[Message]:
    if count := sum(entry.ruling is not None for entry in statement.entries):
        yield msg(
            "statement.rulings",
            "Incidents that a person ruled on: {count}. Each is listed with the reason.",
            count=count,
        )
    if unmatched:
        yield msg(
            "statement.unmatched_rulings",
            "Rulings that have no effect, as the logs no longer show their outages apart: "
            "{count}, on {nodes}.",
            count=len(unmatched),
            nodes=sorted({each.node for each in unmatched})[:20],
        )


def on_names(written: Sequence[Incident], statement: MonthSnapshot) -> Iterator[Message]:
    """`written` are the incidents with their nodes as the logs name them."""
    names = NodeNames(each.node for each in written)
    listed = {(entry.incident.occurred_at, entry.incident.sources) for entry in statement.entries}
    if doubtful := {
        each.node
        for each in written
        if names.is_ambiguous(each.node) and (each.occurred_at, each.sources) in listed
    }:
        yield msg(
            "statement.ambiguous_nodes",
            "These names each fit more than one node: {names}. Each fault under them is counted "
            "once, for the node whose own faults are nearest in time. Full host names in the logs "
            "would settle it.",
            names=sorted(doubtful)[:20],
        )


def on_misses(statement: MonthSnapshot) -> Iterator[Message]:
    """The month's figure is an average, which can hide those that fell short."""
    if statement.misses:
        yield msg(
            "statement.misses",
            "The commitment is for each {unit}, and {count} fell short of it. The lowest was "
            "{name}, at {uptime:.3f}%.",
            unit=statement.sla.scope,
            count=len(statement.misses),
            name=statement.misses[0].name,
            uptime=statement.misses[0].uptime_percent,
        )


def on_keywords(statement: MonthSnapshot, otherwise: float | None) -> Iterator[Message]:
    """`otherwise` is the month's figure if the incidents excluded by keyword counted."""
    count = sum(entry.by_keyword for entry in statement.entries)
    if count and otherwise is not None and otherwise != statement.at_most_percent:
        yield msg(
            "statement.keywords",
            "Incidents excluded by a match of words: {count}. Check each against the contract. If "
            "they all count, availability was at most {uptime:.3f}%.",
            count=count,
            uptime=otherwise,
        )


def on_loss(loss: Loss, open_faults: int) -> Iterator[Message]:
    if loss.unresumed:
        yield msg(
            "statement.unresumed",
            "Incidents with no record of when the job resumed: {count}. The loss and goodput are "
            "therefore known only as bounds. To settle them, fill in the incident table's "
            "resumed_at column; where no job stopped, repeat occurred_at.",
            count=loss.unresumed,
        )
    if loss.unplaced_hours:
        yield msg(
            "statement.unplaced",
            "The bounds take the main job as idle for the {hours:,.1f} h in which too few nodes "
            "were up to place it.",
            hours=loss.unplaced_hours,
        )
    if loss.untimed > open_faults:
        yield msg(
            "statement.untimed",
            "Excluded faults with no record of how long the node was out: {count}. The loss may "
            "therefore be larger.",
            count=loss.untimed - open_faults,
        )

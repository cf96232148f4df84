"""Where a month that is still running stands. Every figure is the statement's own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from clustervet.i18n.messages import Message
from procurement.contracts.build import build_statement
from procurement.contracts.findings import on_scheduler
from procurement.contracts.period import Period, Stretch, period_of, stretches_of
from procurement.contracts.responses import Promise, promises
from procurement.contracts.statement import Entry, MonthSnapshot, StatementInputs
from procurement.contracts.surplus import Surplus
from procurement.contracts.tally import Tally, cases_of
from procurement.risks.downtime import is_fault
from ratings.hardware.identity import NodeNames
from ratings.records import FaultKind, Window

_A_MONTH = timedelta(days=31)


@dataclass(frozen=True)
class Down:
    entry: Entry
    #: Within the month, for as long as the node is known to have been out.
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Blind:
    """Nodes in service that monitoring does not show now."""

    count: int
    #: Those that it has shown before, each with when it last did.
    since: dict[str, datetime]


@dataclass(frozen=True, kw_only=True)
class LiveMonth:
    as_of: datetime
    #: Of the time that has passed.
    so_far: MonthSnapshot
    #: Of the whole month if nothing more goes wrong, so its credit can only grow.
    at_best: MonthSnapshot
    downs: tuple[Down, ...]
    out_now: tuple[Down, ...]
    #: Time in service that nothing watched, by node.
    unwatched: dict[str, list[Stretch]]
    blind: Blind
    #: Monitoring shows these, and they are in no tranche.
    unlisted: tuple[str, ...]
    surplus: Message | None
    no_scheduler: Message | None
    promises: tuple[Promise, ...]
    #: For last month's faults that were still out when this one began, and may run late in it.
    carried_promises: tuple[Promise, ...]


def live_month(inputs: StatementInputs) -> LiveMonth:
    period = period_of(inputs, so_far=True)
    so_far, cases = build_statement(inputs, so_far=True), cases_of(inputs, period)
    outages = {(c.outage.incident.node, c.outage.incident.occurred_at): c.outage for c in cases}
    downs, out_now = [], []
    for entry in so_far.entries:
        incident = entry.incident
        if entry.outside or incident.kind is FaultKind.APPLICATION:
            continue
        outage = outages[incident.node, incident.occurred_at]
        start = max(incident.occurred_at, period.start)
        downs.append(Down(entry, start, max(start, min(outage.down_until, period.end))))
        if outage.down_until >= period.end and not entry.back_at:
            out_now.append(downs[-1])
    watched = _by_node(inputs.logs.windows, period)
    unwatched = {
        node: gaps
        for node, seen in watched.items()
        if (gaps := _without(stretches_of(period.days_of(node)), seen))
    }
    faults = Tally(cases, so_far.sla, period).faults()
    zone = ZoneInfo(inputs.timezone)
    carried = [
        outages[each.node, each.occurred_at]
        for each in (down.entry.incident for down in downs)
        if is_fault(each)
        and period.start - _A_MONTH < each.occurred_at < period.start
        and period.roster.serves(each.node, each.occurred_at.astimezone(zone).date())
    ]
    return LiveMonth(
        as_of=period.end,
        so_far=so_far,
        at_best=build_statement(inputs),
        downs=tuple(downs),
        out_now=tuple(out_now),
        unwatched={} if period.wholly_watched else unwatched,
        blind=_blind(watched, period),
        unlisted=tuple(node for node in watched if not period.days_of(node)),
        surplus=Surplus(inputs, period).doubt(),
        no_scheduler=on_scheduler(so_far, inputs),
        promises=promises(faults, so_far.sla, inputs.logs.files, period.end),
        carried_promises=promises(carried, so_far.sla, inputs.logs.files, period.end),
    )


def _by_node(windows: Sequence[Window], period: Period) -> dict[str, list[Stretch]]:
    """Each node's watched times in order, with its last before the month."""
    timed = sorted((each for each in windows if each.shows_downtime), key=lambda each: each.start)
    earlier = max((each.end for each in timed if each.end <= period.start), default=period.start)
    recent = [each for each in timed if each.end >= earlier and each.start < period.end]
    written = {name for each in recent for name in each.names}
    names = NodeNames(written)
    spelt = {name: names.spelling(names.hosts(name)[0]) for name in written}
    found = defaultdict(list)
    for window in recent:
        # A log that names no node stands for all of them only if it watched as many.
        whole = spelt if window.nodes >= period.nodes else ()
        for name in window.names or whole:
            found[spelt[name]].append((window.start, window.end))
    return dict(sorted(found.items()))


def _without(wanted: Iterable[Stretch], taken: Sequence[Stretch]) -> list[Stretch]:
    left = []
    for start, end in wanted:
        for since, until in taken:
            if start < min(since, end):
                left.append((start, min(since, end)))
            start = max(start, until)
        if start < end:
            left.append((start, end))
    return left


def _blind(watched: dict[str, list[Stretch]], period: Period) -> Blind:
    now = period.spans[-1]
    count = now.nodes - now.watched_nodes
    last = {
        node: max(until for _, until in seen)
        for node, seen in watched.items()
        if period.roster.serves(node, period.days[-1].on)
    }
    # One that was replaced is never seen again, so the latest to vanish are those that are missed.
    gone = sorted((node for node in last if last[node] < period.end), key=last.__getitem__)
    return Blind(count, {node: last[node] for node in gone[::-1][:count]})

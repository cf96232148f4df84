"""A contract's month: when it runs, which nodes were in service, and what the logs watched."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from pricing.costing.months import add_months
from procurement.contracts.roster import Roster
from procurement.contracts.statement import Days, StatementInputs
from ratings.reliability.watched import watched_spans

_HOUR = timedelta(hours=1)

Stretch = tuple[datetime, datetime]


@dataclass(frozen=True)
class Span:
    """A stretch in which neither count changed."""

    start: datetime
    end: datetime
    nodes: int
    watched_nodes: int

    @property
    def hours(self) -> float:
        return (self.end - self.start) / _HOUR


@dataclass(frozen=True)
class Day:
    """The nodes in service and the terms change only at midnight."""

    on: date
    spans: tuple[Span, ...]

    @property
    def nodes(self) -> int:
        return self.spans[0].nodes

    @property
    def hours(self) -> float:
        return (self.spans[-1].end - self.spans[0].start) / _HOUR


@dataclass(frozen=True)
class Period:
    #: The first to the last day in service. Those after a rejection may have no nodes.
    days: tuple[Day, ...]
    roster: Roster
    _by_node: dict[str, tuple[Day, ...]] = field(default_factory=dict)

    @cached_property
    def serving(self) -> tuple[Day, ...]:
        return tuple(day for day in self.days if day.nodes)

    def days_of(self, node: str) -> tuple[Day, ...]:
        """Those on which it was in service. With no name, those on which any node was."""
        if node not in self._by_node:
            self._by_node[node] = tuple(d for d in self.serving if self.roster.serves(node, d.on))
        return self._by_node[node]

    @cached_property
    def spans(self) -> list[Span]:
        return [span for day in self.days for span in day.spans]

    @property
    def start(self) -> datetime:
        return self.spans[0].start

    @property
    def end(self) -> datetime:
        return self.spans[-1].end

    @property
    def hours(self) -> float:
        return sum(span.hours for span in self.spans if span.nodes)

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The unbroken times for which some node was in service."""
        return stretches_of(self.serving)

    @property
    def in_service(self) -> tuple[Days, ...]:
        runs = groupby(self.days, key=lambda day: day.nodes)
        dated = [(nodes, [day.on for day in run]) for nodes, run in runs if nodes]
        return tuple(Days(first=days[0], last=days[-1], nodes=nodes) for nodes, days in dated)

    @property
    def nodes(self) -> int:
        return max(span.nodes for span in self.spans)

    @property
    def node_hours(self) -> float:
        return sum(span.nodes * span.hours for span in self.spans)

    @property
    def watched_node_hours(self) -> float:
        return sum(span.watched_nodes * span.hours for span in self.spans)

    @property
    def wholly_watched(self) -> bool:
        return all(span.watched_nodes == span.nodes for span in self.spans)


def stretches_of(days: Iterable[Day]) -> list[Stretch]:
    found: list[Stretch] = []
    for day in days:
        start, end = day.spans[0].start, day.spans[-1].end
        found.append((found.pop()[0] if found and found[-1][1] == start else start, end))
    return found


def period_of(inputs: StatementInputs, *, so_far: bool = False) -> Period:
    """With `so_far`, it ends at the inputs' `as_of`."""
    first, zone = inputs.month.replace(day=1), ZoneInfo(inputs.timezone)
    roster = Roster(inputs.in_service)
    opens, closes = (midnight(each, zone) for each in (first, add_months(first, 1)))
    closes = min(closes, inputs.as_of) if so_far and inputs.as_of else closes
    timed = (window for window in inputs.logs.windows if window.shows_downtime)
    watched = watched_spans([each for each in timed if each.start < closes and opens < each.end])
    days: list[Day] = []
    for day in (first + timedelta(n) for n in range((add_months(first, 1) - first).days)):
        nodes = sum(tranche.nodes for tranche in inputs.in_service if tranche.covers(day))
        cost = inputs.terms_on(day).cost
        if not cost.starts_on <= day <= min(cost.ends_on, inputs.ended_on or date.max):
            nodes = 0
        if not (nodes or days):
            continue
        start, end = midnight(day, zone), min(midnight(day + timedelta(1), zone), closes)
        if start >= closes:
            break
        today = [each for each in watched if each.start < end and start < each.end]
        cuts = {edge for each in today for edge in (each.start, each.end) if start < edge < end}
        spans = []
        for since, until in pairwise(sorted({start, end} | cuts)):
            watching = (
                roster.watched(each, day) for each in today if each.start <= since < each.end
            )
            spans.append(Span(since, until, nodes, min(nodes, max(watching, default=0))))
        days.append(Day(day, tuple(spans)))
    while days and not days[-1].nodes:
        days.pop()
    if not days:
        raise InputError(_why_not_in_service(inputs, first), place="month")
    return Period(tuple(days), roster)


def midnight(day: date, zone: ZoneInfo) -> datetime:
    """As UTC, so that the day on which clocks change has its true length."""
    return datetime.combine(day, time(), zone).astimezone(UTC)


def _why_not_in_service(inputs: StatementInputs, first: date) -> Message:
    cost, month = inputs.terms_on(first).cost, f"{first:%Y-%m}"
    if inputs.ended_on and inputs.ended_on < max(first, cost.starts_on):
        return msg(
            "statement.after_end",
            "{month} is after the contract was ended, on {day}",
            month=month,
            day=inputs.ended_on,
        )
    last = min(add_months(first, 1) - timedelta(1), cost.ends_on)
    if last < max(first, cost.starts_on):
        return msg(
            "statement.outside_term",
            "{month} is outside the term, which runs from {start} to {end}",
            month=month,
            start=cost.starts_on,
            end=cost.ends_on,
        )
    if any(since <= last for since, _ in inputs.amended):
        return msg(
            "statement.none_as_amended",
            "no tranche was in service in {month}, going by the contract as amended and the "
            "deliveries and acceptance reports on record",
            month=month,
        )
    if rejections := [
        t.until for t in inputs.in_service if t.nodes and t.until and t.until <= last
    ]:
        return msg(
            "statement.rejected",
            "no tranche was in service in {month}, after the rejection on {day}; a rejected "
            "tranche counts again from the report that accepts it",
            month=month,
            day=max(rejections),
        )
    if starts := [t.since for t in inputs.in_service if t.since != t.until]:
        return msg(
            "statement.not_yet_in_service",
            "no tranche was in service in {month}: going by the deliveries and acceptance reports "
            "on record, the first entered service on {day}",
            month=month,
            day=min(starts),
        )
    return msg(
        "statement.never_in_service",
        "no tranche was in service in {month}: each was rejected, and either has no day of "
        "delivery on record or is billed only from acceptance",
        month=month,
    )

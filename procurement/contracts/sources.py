"""The files and rulings that bear on a month, so that any other leaves its statement current."""

from collections.abc import Sequence

from clustervet.provenance import Source
from procurement.contracts.collected import COLLECTED
from procurement.contracts.period import Period
from procurement.contracts.rulings import match_rulings
from procurement.contracts.statement import OutageRuling, StatementInputs
from procurement.contracts.tally import Case, cases_of, logged_outages, touches, unmatched_rulings
from ratings.records import FaultKind, Incident, Window


class History:
    """Every month's outages, worked out once however many months are reviewed."""

    def __init__(self, inputs: StatementInputs) -> None:
        self._outages = logged_outages(inputs)
        self._ruled = match_rulings(self._outages, inputs.rulings)

    def cases_near(self, inputs: StatementInputs, period: Period) -> list[Case]:
        """Those that may touch the period, and every one that has a ruling."""
        start, end = period.start, period.end
        near = [
            each
            for at, each in enumerate(self._outages)
            if at in self._ruled
            or start <= each.incident.occurred_at < end
            or each.incident.occurred_at < start < (each.open_until or each.down_until)
        ]
        return cases_of(inputs, period, near)


def watching(inputs: StatementInputs, period: Period) -> tuple[Source, ...]:
    return tuple(source for window in _windows(inputs, period) for source in window.sources)


def _windows(inputs: StatementInputs, period: Period) -> list[Window]:
    return [w for w in inputs.logs.windows if w.start < period.end and w.end > period.start]


def logs_cited(inputs: StatementInputs, period: Period) -> set[str]:
    """The hashes of those that watched the period, or record an incident as lasting into it."""
    start, end = period.start, period.end
    shown = (
        each
        for each in inputs.logs.incidents
        if each.occurred_at < end
        and (each.occurred_at >= start or (each.recovered_at or end) > start)
        and _overlaps(each, period)
    )
    cited = (source for incident in shown for source in incident.sources)
    return {source.sha256 for source in (*watching(inputs, period), *cited)}


def _overlaps(incident: Incident, period: Period) -> bool:
    began = incident.occurred_at
    lasts = incident.shows_downtime and incident.kind is not FaultKind.APPLICATION
    until = (incident.recovered_at or period.end) if lasts else began
    return any(start <= began < end or began < start < until for start, end in period.stretches)


def logs_followed(cases: Sequence[Case], period: Period) -> set[str]:
    """The hashes of those that settle how long the period's outages lasted."""
    sources: list[Source] = []
    for outage in (case.outage for case in cases if touches(case.outage, period.stretches)):
        sources += outage.incident.sources
        sources += (s for each in outage.watches if each.start < period.end for s in each.sources)
        if outage.sign and (outage.open_until is None or outage.open_until < period.end):
            sources += outage.sign.sources
    return {source.sha256 for source in sources}


def logs_awaiting_an_end(
    inputs: StatementInputs, cases: Sequence[Case], period: Period
) -> set[str]:
    """The hashes of later days' monitoring that shows only that a node is still out.

    One comes every day, and each would outdate the statement and its claim, with no figure changed.
    """
    last = period.days[-1].on
    later = {
        file.sha256
        for file in inputs.logs.files
        if file.name.startswith(COLLECTED) and file.tested_on and file.tested_on > last
    }
    ended = [case for case in cases if case.logged.open_until is None]
    return later - logs_followed(ended, period)


def rulings_on(
    inputs: StatementInputs, cases: Sequence[Case], period: Period
) -> list[OutageRuling]:
    """With any that takes an outage out of the period."""
    applied = [
        case.ruling
        for case in cases
        if case.ruling and any(touches(o, period.stretches) for o in (case.logged, case.outage))
    ]
    return [*applied, *unmatched_rulings(inputs, cases, period)]


def nodes_placed(inputs: StatementInputs, cases: Sequence[Case], period: Period) -> list[object]:
    """What the tranches' node names decide: when each node that the logs name served."""
    nodes = {case.outage.incident.node for case in cases if touches(case.outage, period.stretches)}
    nodes.update(name for window in _windows(inputs, period) for name in window.names)
    partly = (node for node in sorted(nodes) if len(period.days_of(node)) < len(period.serving))
    return [(node, [day.on for day in period.days_of(node)]) for node in partly]

"""What a month makes of each incident: whose node it was, how long it lasted, whether it counts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

from clustervet.i18n.messages import Message, msg
from pricing.terms import Sla
from procurement.contracts.period import Day, Period, Stretch, stretches_of
from procurement.contracts.rulings import as_ruled, match_rulings
from procurement.contracts.statement import Entry, OutageRuling, StatementInputs
from procurement.contracts.surplus import Surplus
from procurement.risks.downtime import (
    Ruling,
    counted,
    is_fault,
    keyword_exclusion,
    less_maintenance,
    rule_on,
)
from ratings.hardware.identity import identify_incidents
from ratings.records import FaultKind, Incident
from ratings.reliability.outages import NEVER, Outage, outages_of

_NOT_RENTED = msg("exclusion.not_rented", "Its node is in none of the contract's tranches.")
_NOT_IN_SERVICE = msg("exclusion.not_in_service", "Its node's tranche was not in service.")
_RULED_OUT = msg("exclusion.ruled", "It was excluded by a ruling.")


@dataclass(frozen=True)
class Case:
    """An outage as the logs show it, and as it stands after any ruling."""

    logged: Outage
    ruling: OutageRuling | None
    outage: Outage

    @property
    def verdict(self) -> str | None:
        return self.ruling.verdict if self.ruling else None

    @property
    def end_is_ruled(self) -> bool:
        return bool(self.ruling and self.ruling.ended_at)


def logged_outages(inputs: StatementInputs) -> list[Outage]:
    logs = replace(inputs.logs, incidents=identify_incidents(inputs.logs.incidents))
    return outages_of(logs, inputs.events)


def cases_of(
    inputs: StatementInputs, period: Period, outages: list[Outage] | None = None
) -> list[Case]:
    """Of every month, since an outage is judged whole, or else of these `logged_outages`."""
    outages = Surplus(inputs, period).spare(logged_outages(inputs) if outages is None else outages)
    if not period.watched_node_hours:
        # A log that states no period does not speak for a later month that no log watched.
        outages = [
            replace(each, down_until=period.start, open_until=NEVER)
            if each.down_until == NEVER and each.incident.occurred_at < period.start
            else each
            for each in outages
        ]
    if now := inputs.as_of:
        outages = [_known_at(each, now) for each in outages if each.incident.occurred_at < now]
    rulings = match_rulings(outages, inputs.rulings)
    return [
        Case(each, rulings.get(at), as_ruled(each, rulings.get(at)))
        for at, each in enumerate(outages)
    ]


def _known_at(outage: Outage, now: datetime) -> Outage:
    if outage.down_until <= now:
        return outage
    incident = replace(outage.incident, recovered_at=None)
    return replace(outage, incident=incident, down_until=now, open_until=NEVER, sign=None)


def touches(outage: Outage, stretches: Sequence[Stretch]) -> bool:
    began, until = outage.incident.occurred_at, outage.open_until or outage.down_until
    return any(start <= began < end or began < start < until for start, end in stretches)


def unmatched_rulings(
    inputs: StatementInputs, cases: Sequence[Case], period: Period
) -> list[OutageRuling]:
    applied = {case.ruling for case in cases}
    made_here = (each for each in inputs.rulings if period.start <= each.occurred_at < period.end)
    return [each for each in made_here if each not in applied]


class Tally:
    """Each list of incidents is cut to the days on which their nodes were in service."""

    def __init__(self, cases: Sequence[Case], sla: Sla, period: Period) -> None:
        self._cases, self._sla, self._period = cases, sla, period
        self._timed = [_timed(case, period) for case in cases]
        self._days = [_days(case, period) for case in cases]
        self._judged = self._judge(sla)
        self.entries = tuple(self._entries())

    def all_incidents(self) -> list[Incident]:
        """Whether the contract counts them or not."""
        return self._in_service(enumerate(self._timed))

    def counted(self) -> list[Incident]:
        return self._counted(self._judged)

    def counted_without_keywords(self) -> list[Incident]:
        return self._counted(self._judge(_without_exclusions(self._sla), by_words=False))

    def faults(self) -> list[Outage]:
        """Those that began in service, with a recovery only where one is known."""
        return [
            replace(
                case.outage,
                incident=replace(timed, recovered_at=None) if case.outage.open_until else timed,
            )
            for case, timed, days in zip(self._cases, self._timed, self._days, strict=True)
            if is_fault(timed)
            and any(start <= timed.occurred_at < end for start, end in self._stretches(days))
        ]

    @cached_property
    def _dates(self) -> dict[str, set[date]]:
        dates: defaultdict[str, set[date]] = defaultdict(set)
        for each, days in zip(self._timed, self._days, strict=True):
            dates[each.rack if self._sla.scope == "rack" else each.node].update(d.on for d in days)
        return dates

    def days_of(self, unit: str) -> tuple[Day, ...]:
        """Those in service of the node, or where the SLA goes by racks the rack, with this name."""
        return tuple(day for day in self._period.days if day.on in self._dates[unit])

    def _judge(self, sla: Sla, *, by_words: bool = True) -> dict[int, Ruling]:
        """What the SLA says, by each case's place. A person's verdict goes before it."""
        by_sla = [at for at, case in enumerate(self._cases) if case.verdict in (None, "ended")]
        forced = [at for at, case in enumerate(self._cases) if case.verdict == "counted"]
        anything = replace(
            _without_exclusions(sla), shortest_outage_minutes=None, maintenance_hours=None
        )
        judged = {
            at: Ruling(self._timed[at], _RULED_OUT)
            for at, case in enumerate(self._cases)
            if case.verdict == "excluded"
        }
        for places, terms in ((by_sla, sla), (forced, anything)):
            said = rule_on([self._timed[at] for at in places], terms)
            month = self._period.start, self._period.end
            said = less_maintenance(said, terms, *month, by_words=by_words)
            for at, each in zip(places, said, strict=True):
                # Names were settled among all the incidents, and must not be again among these.
                timed = replace(self._timed[at], occurred_at=each.incident.occurred_at)
                judged[at] = replace(each, incident=timed)
        return judged

    def _counted(self, judged: dict[int, Ruling]) -> list[Incident]:
        return self._in_service((at, each) for at in judged for each in counted([judged[at]]))

    def _stretches(self, days: tuple[Day, ...]) -> list[Stretch]:
        period = self._period
        return period.stretches if len(days) == len(period.serving) else stretches_of(days)

    def _in_service(self, incidents: Iterator[tuple[int, Incident]]) -> list[Incident]:
        found = []
        for at, each in incidents:
            if len(self._days[at]) == len(self._period.serving):
                found.append(each)
                continue
            until = (each.recovered_at or NEVER) if each.shows_downtime else each.occurred_at
            found += [
                replace(
                    each,
                    occurred_at=max(each.occurred_at, start),
                    recovered_at=min(until, end) if each.shows_downtime else None,
                )
                for start, end in stretches_of(self._days[at])
                if start <= each.occurred_at < end or each.occurred_at < start < until
            ]
        return found

    def _entries(self) -> Iterator[Entry]:
        for at, case in enumerate(self._cases):
            if touches(case.outage, self._period.stretches):
                yield self._entry(case, self._judged[at], self._stretches(self._days[at]))

    def _entry(self, case: Case, judged: Ruling, stretches: list[Stretch]) -> Entry:
        outage, timed = case.outage, judged.incident
        entry = Entry(
            incident=outage.incident,
            hours=None,
            excluded_because=judged.excluded_because,
            by_keyword=judged.by_keyword,
            ruling=case.ruling,
        )
        if not touches(outage, stretches):
            listed = self._period.roster.lists(timed.node)
            reason = _NOT_IN_SERVICE if listed else _NOT_RENTED
            return replace(entry, excluded_because=reason, by_keyword=False, outside=True)
        if timed.shows_downtime and timed.kind is not FaultKind.APPLICATION:
            until = timed.recovered_at or NEVER
            lengths = (min(until, end) - max(timed.occurred_at, start) for start, end in stretches)
            hours = sum((max(each, timedelta()) for each in lengths), timedelta())
            entry = replace(entry, hours=hours / timedelta(hours=1))
        if outage.open_until is None:
            if outage.sign:
                # The claim quotes an incident's first few lines, which must show both its ends.
                own = outage.incident.sources
                sources = tuple(dict.fromkeys((*own[:1], *outage.sign.sources, *own[1:])))
                entry = replace(entry, incident=replace(outage.incident, sources=sources))
            if outage.sign or case.end_is_ruled:
                entry = replace(entry, ended_at=outage.down_until, ended_by=_ended_by(outage))
            return entry
        unsettled = any(
            outage.down_until < end and start < outage.open_until for start, end in stretches
        )
        if not unsettled or case.verdict == "excluded" or timed.injected:
            return entry
        if case.verdict != "counted" and (excluded := keyword_exclusion(timed, self._sla)):
            return replace(entry, excluded_because=excluded, by_keyword=True)
        return replace(entry, open_since=outage.down_until)


def _days(case: Case, period: Period) -> tuple[Day, ...]:
    """A ruling that counts an outage outside its node's days says that those days are wrong."""
    days = period.days_of(case.outage.incident.node)
    ruled_in = case.verdict == "counted" and touches(case.outage, period.stretches)
    return period.serving if ruled_in and not touches(case.outage, stretches_of(days)) else days


def _timed(case: Case, period: Period) -> Incident:
    """The incident with the end that the records, or a ruling, give it."""
    outage = case.outage
    incident, until = outage.incident, outage.down_until
    if case.verdict == "counted":
        by_job = incident.kind is FaultKind.APPLICATION
        incident = replace(
            incident, injected=False, kind=FaultKind.NODE if by_job else incident.kind
        )
    if incident.kind is FaultKind.APPLICATION or until == incident.recovered_at:
        return incident
    if outage.open_until and until <= max(incident.occurred_at, period.start):
        return replace(incident, shows_downtime=False)
    unended = until == NEVER or (outage.open_until and until >= period.end)
    recovered_at: datetime | None = None if unended else until
    return replace(incident, shows_downtime=True, recovered_at=recovered_at)


def _without_exclusions(sla: Sla) -> Sla:
    return replace(sla, exclusions=(), exclusion_causes=(), down_means=None)


def _ended_by(outage: Outage) -> Message:
    if outage.sign is None:
        return msg("outage.end_ruled", "The buyer set its end.")
    return msg(
        "outage.end_inferred",
        "Its log gives no end, so it ends at the node's next sign of life: {sign}.",
        sign=outage.sign.cause or msg("outage.returned", "a return to service"),
    )

"""What one month of a contract came to. None means unknown; money is in the price's currency."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from clustervet.i18n.messages import Message
from clustervet.money import Money
from clustervet.provenance import Source
from pricing.terms import Sla
from procurement.assessment.snapshot import Snapshot
from procurement.risks.availability import Availability
from procurement.terms.bid import Citation
from ratings.records import ClusterEvidence, Event, EvidenceFile, FaultKind, Incident

#: Of each incident's log lines, in a claim. Monitoring cites them in pairs.
LINES_QUOTED = 4


@dataclass(frozen=True)
class InService:
    """A tranche that the buyer has been using since the start of a day."""

    nodes: int
    since: date
    #: The day of its rejection, which is the first out of service.
    until: date | None = None
    #: Of its nodes, as far as they are known. Replacements may make them more than `nodes`.
    names: tuple[str, ...] = ()

    def covers(self, day: date) -> bool:
        return self.since <= day and (self.until is None or day < self.until)


@dataclass(frozen=True, kw_only=True)
class OutageRuling:
    """A person's word on one outage, which is named as it stood in the statement before them."""

    id: int
    node: str
    occurred_at: datetime
    kind: FaultKind
    cause: str
    #: With "ended", the SLA still decides whether it counts.
    verdict: Literal["excluded", "counted", "ended"]
    ended_at: datetime | None
    reason: str
    made_by: str
    made_at: datetime


@dataclass(frozen=True, kw_only=True)
class StatementInputs:
    title: str
    reference: str = ""
    signed_on: date
    #: Any day in it.
    month: date
    #: Where the contract's days and months end.
    timezone: str
    #: The terms from the start, and the forecast that was made from them.
    baseline: Snapshot
    #: Each day from which the terms change, in order, with all the terms in force from it.
    amended: tuple[tuple[date, Snapshot], ...] = ()
    #: The last day in service of a contract that was ended early.
    ended_on: date | None = None
    in_service: tuple[InService, ...]
    #: The logs of the rented nodes.
    logs: ClusterEvidence
    #: What their incidents were joined from, and the nodes' signs of life.
    events: tuple[Event, ...] = ()
    #: Oldest first.
    rulings: tuple[OutageRuling, ...] = ()
    provider_percent: float | None = None
    #: Earlier months in which the commitment is known to have been missed.
    missed_months: tuple[date, ...] = ()
    #: For a month that is still running: the moment after which nothing is known.
    as_of: datetime | None = None

    def terms_on(self, day: date) -> Snapshot:
        in_force = (terms for since, terms in reversed(self.amended) if since <= day)
        return next(in_force, self.baseline)


@dataclass(frozen=True, kw_only=True)
class Days:
    """A run of days with the same number of nodes in service."""

    first: date
    last: date
    nodes: int


@dataclass(frozen=True, kw_only=True)
class Billed(Days):
    """A run of days that also had one price."""

    per_gpu_hour: Money
    fee: Money


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One incident, and what the contract makes of it."""

    incident: Incident
    #: Within the month. None where no record shows how long the node was out.
    hours: float | None
    #: Why it does not count towards the contract's figure; None if it counts.
    excluded_because: Message | None
    #: The exclusion rests on a match of words, which may be wrong.
    by_keyword: bool
    #: Its node was not one of those in service.
    outside: bool = False
    #: The end that a sign of life or a ruling gave it, in place of any that its log records.
    ended_at: datetime | None = None
    ended_by: Message | None = None
    #: From then on no record says whether the node was down, so nothing is claimed for it.
    open_since: datetime | None = None
    ruling: OutageRuling | None = None

    @property
    def back_at(self) -> datetime | None:
        return self.ended_at or self.incident.recovered_at


@dataclass(frozen=True, kw_only=True)
class Miss:
    """A node or a rack whose own uptime was below a commitment that is made for each."""

    name: str
    uptime_percent: float


@dataclass(frozen=True, kw_only=True)
class Shortfall:
    """A node, a rack or the whole cluster whose uptime earns a credit."""

    #: Empty for the whole cluster.
    name: str
    nodes: int
    uptime_percent: float
    credit_percent: float
    credit: Money


@dataclass(frozen=True, kw_only=True)
class Response:
    """Detection or replacement times of the month's faults, against the promise."""

    title: Message
    promised_minutes: float | None
    faults_timed: int
    mean_minutes: float | None
    worst_minutes: float | None
    #: None where nothing was promised or nothing was timed.
    late: int | None


@dataclass(frozen=True, kw_only=True)
class Outturn:
    """The cost model at signing, and run again on the faults and times that logs watched.

    Where they do not show how long the job stood idle, a bound takes the place of each figure.
    """

    forecast_faults: float
    faults: int
    forecast_goodput_percent: float | None
    goodput_percent: float | None
    goodput_at_most_percent: float | None
    #: These three are in the tender's currency.
    forecast_per_useful_gpu_hour: Money | None
    per_useful_gpu_hour: Money | None
    per_useful_gpu_hour_at_least: Money | None


@dataclass(frozen=True, kw_only=True)
class Charges:
    """Every amount of a statement but the shortfalls' and the outturn's."""

    gpu_fee: Money
    #: How the fee adds up. Empty unless an amendment took effect within the period.
    billed: tuple[Billed, ...] = ()
    #: A least figure where the logs leave part of the month out, or a fault open.
    credit: Money | None
    #: What it would be if the incidents excluded by keyword counted. None unless that is more.
    credit_if_keywords_wrong: Money | None
    #: Fees for GPU-hours that were down, or that stood idle until the job resumed.
    loss: Money | None
    #: Each bound is given only where its figure is unknown, and is never zero.
    loss_at_least: Money | None
    uncompensated: Money | None
    uncompensated_at_least: Money | None


@dataclass(frozen=True, kw_only=True)
class MonthSnapshot:
    format_version: int
    title: str
    #: The contract's own; empty if none is on record.
    reference: str
    signed_on: date
    provider: str
    signing_entity: str | None
    invented: bool
    #: Its first day.
    month: date
    timezone: str
    #: The part of the month that was in service; `end` is the first moment after it.
    start: datetime
    end: datetime
    #: The most that were in service on one day.
    nodes: int
    #: More than one where a tranche entered or left service within the period.
    in_service: tuple[Days, ...] = ()
    #: The share of the node-hours in service that a log watched.
    watched_percent: float
    sla: Sla
    #: Where the contract states its SLA, if the terms cite a document.
    clause: Citation | None
    #: The definition that was applied, in words.
    definition: tuple[Message, ...]
    #: As the contract defines it. None unless logs watched the whole month and no fault is open.
    contract_percent: float | None
    #: The same, if nothing went wrong where no log was watching. None with no record at all.
    at_most_percent: float | None
    commitment_met: bool | None
    #: Worst first.
    misses: tuple[Miss, ...]
    #: The three measures, with no exclusion of the contract's, over the time that was watched.
    measures: Availability | None
    provider_percent: float | None
    provider_difference: Message | None
    entries: tuple[Entry, ...]
    responses: tuple[Response, ...]
    #: Empty in a statement without prices, as `charges` is None.
    shortfalls: tuple[Shortfall, ...]
    charges: Charges | None
    claim_by: date | None
    may_terminate: bool
    #: On the right to terminate for chronic breach.
    chronic_breach: Message | None
    outturn: Outturn | None
    #: The first says what the month came to. None holds an amount of money.
    findings: tuple[Message, ...]
    #: The logs that were used, without their test results.
    files: tuple[EvidenceFile, ...]
    windows: tuple[Source, ...]

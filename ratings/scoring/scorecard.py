"""A cluster's rating, with every finding and the evidence behind it."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Source
from clustervet.read_only import read_only
from ratings.records import Override


class Tier(StrEnum):
    PLATINUM = "platinum"
    GOLD = "gold"
    SILVER = "silver"
    BRONZE = "bronze"
    RIBBON = "ribbon"
    UNDERPERFORMING = "underperforming"
    UNAVAILABLE = "unavailable"

    @property
    def is_medal(self) -> bool:
        return self in (Tier.PLATINUM, Tier.GOLD, Tier.SILVER, Tier.BRONZE)

    @property
    def rank(self) -> int | None:
        """Higher is better. Unavailable is not a verdict, so it has no rank."""
        return _RANKED.index(self) if self in _RANKED else None


_RANKED = (Tier.UNDERPERFORMING, Tier.RIBBON, Tier.BRONZE, Tier.SILVER, Tier.GOLD, Tier.PLATINUM)


class Status(StrEnum):
    MET = "met"
    PARTLY_MET = "partly_met"
    NOT_MET = "not_met"
    UNKNOWN = "unknown"
    NOT_APPLICABLE = "not_applicable"


#: The share of its weight that each known status earns.
_EARNS = {Status.MET: 1.0, Status.PARTLY_MET: 0.5, Status.NOT_MET: 0.0}


class Stage(StrEnum):
    DESK = "desk"
    AUDIT = "audit"
    PERFORMANCE = "performance"
    RELIABILITY = "reliability"


@read_only(kw_only=True)
class Attempt:
    """A shortfall that newer evidence replaced, or that has expired."""

    dated: date
    status: Status
    reason: Message
    sources: tuple[Source, ...]


@read_only()
class Finding:
    criterion: str
    title: Message
    category: str
    stage: Stage
    weight: float
    status: Status
    reason: Message
    #: None where no evidence decided it, as under an override.
    basis: Basis | None = None
    independent: bool = False
    sources: tuple[Source, ...] = ()
    dated: date | None = None
    #: The last day on which the evidence counts. None for a veto, which never expires.
    valid_until: date | None = None
    #: Set where the provider's answer and a test disagree.
    contradiction: Message | None = None
    earlier_attempts: tuple[Attempt, ...] = ()
    override: Override | None = None
    #: Where it rests on the provider's own file: the share of its weight that this earns.
    on_word: float | None = None

    @property
    def known(self) -> float:
        """What the provider's own file does not earn is unknown, and no shortfall."""
        if self.status not in _EARNS:
            return 0.0
        return self.weight if self.on_word is None else self.weight / 2

    @property
    def rests_on_word(self) -> bool:
        return (self.on_word is not None or self.basis is Basis.CLAIMED) and bool(self.earned)

    @property
    def earned(self) -> float:
        return self.weight * (
            _EARNS.get(self.status, 0.0) if self.on_word is None else self.on_word
        )


@read_only(kw_only=True)
class Subscore:
    """One category or stage. The three scores are None where nothing in it applies."""

    id: str
    title: Message
    weight: float
    proven: float | None
    ceiling: float | None
    coverage: float | None
    #: The part of `proven` that rests on the provider's word or files.
    on_word: float | None = None


@dataclass(frozen=True, kw_only=True)
class Veto:
    criterion: str
    #: The danger, in one sentence.
    reason: Message
    #: What the evidence showed.
    detail: Message
    dated: date | None
    sources: tuple[Source, ...]


@dataclass(frozen=True, kw_only=True)
class Gate:
    """A condition of every medal."""

    #: "attestation", "veto-checks", or a test stage.
    id: str
    title: Message
    holds: bool
    reason: Message
    #: The criteria that keep it shut.
    criteria: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Step:
    """One thing to do towards the next tier."""

    criterion: str
    action: Message
    #: What it adds to the proven score.
    points: float


@read_only(kw_only=True)
class PlannedTest:
    """One piece of missing evidence, and the criteria that it would decide."""

    id: str
    title: Message
    how: Message
    #: Empty where the evidence is a document.
    command: str
    criteria: tuple[str, ...]
    #: The most that it could add to the proven score.
    points: float
    opens_gate: bool


@read_only(kw_only=True)
class Benchmark:
    """A measured figure beside what it should be. `expected` is None if it cannot be graded."""

    criterion: str
    title: Message
    measured: float
    expected: float | None
    unit: str
    higher_is_better: bool = True
    status: Status
    nodes: int | None = None
    source: Source
    #: Where the expected figure comes from, or why there is none.
    note: Message | None = None


@dataclass(frozen=True, kw_only=True)
class SlowPart:
    """A straggler: the GPUs or adapters of one node that fall behind their peers in one test."""

    node: str
    part: Message
    test: Message
    #: Of the slowest of them, and the median of all the peers.
    measured: float
    usual: float
    unit: str
    peers: int
    source: Source

    @property
    def percent(self) -> float:
        return 100 * self.measured / self.usual


@dataclass(frozen=True, kw_only=True)
class SetAside:
    """A file on record that the rating does not use."""

    source: Source
    cause: Literal["later", "other_generation", "copy"]
    reason: Message


@dataclass(frozen=True, kw_only=True)
class Scorecard:
    tier: Tier
    #: From 0 to 100, rounded down to one decimal so that none appears to reach a cut-off.
    proven: float
    ceiling: float
    coverage: float
    method_version: str
    as_of: date
    categories: tuple[Subscore, ...] = ()
    stages: tuple[Subscore, ...] = ()
    findings: tuple[Finding, ...] = ()
    vetoes: tuple[Veto, ...] = ()
    gates: tuple[Gate, ...] = ()
    #: Whole sentences, the most serious first. Empty at platinum.
    held_back_by: tuple[Message, ...] = ()
    #: The tier that `next_steps` would reach.
    next_tier: Tier | None = None
    next_steps: tuple[Step, ...] = ()
    test_plan: tuple[PlannedTest, ...] = ()
    benchmarks: tuple[Benchmark, ...] = ()
    #: The largest scale at which a current performance test ran.
    tested_gpus: int | None = None
    #: The last day before some evidence or override lapses.
    valid_until: date | None = None
    set_aside: tuple[SetAside, ...] = ()
    stragglers: tuple[SlowPart, ...] = ()

    def finding(self, criterion: str) -> Finding | None:
        return next((found for found in self.findings if found.criterion == criterion), None)

    @property
    def proven_if_known(self) -> float | None:
        """With no coverage, the 0 that the arithmetic gives says nothing."""
        return self.proven if self.coverage else None

    @property
    def overridden(self) -> tuple[Finding, ...]:
        return tuple(found for found in self.findings if found.override)


_TIERS = {
    Tier.PLATINUM: msg("tier.platinum", "Platinum"),
    Tier.GOLD: msg("tier.gold", "Gold"),
    Tier.SILVER: msg("tier.silver", "Silver"),
    Tier.BRONZE: msg("tier.bronze", "Bronze"),
    Tier.RIBBON: msg("tier.ribbon", "Ribbon"),
    Tier.UNDERPERFORMING: msg("tier.underperforming", "Underperforming"),
    Tier.UNAVAILABLE: msg("tier.unavailable", "Unavailable"),
}
_STATUSES = {
    Status.MET: msg("status.met", "Met"),
    Status.PARTLY_MET: msg("status.partly_met", "Partly met"),
    Status.NOT_MET: msg("status.not_met", "Not met"),
    Status.UNKNOWN: msg("status.unknown", "Unknown"),
    Status.NOT_APPLICABLE: msg("status.not_applicable", "Not applicable"),
}
_STAGES = {
    Stage.DESK: msg("stage.desk", "Desk"),
    Stage.AUDIT: msg("stage.audit", "Audit"),
    Stage.PERFORMANCE: msg("stage.performance", "Performance"),
    Stage.RELIABILITY: msg("stage.reliability", "Reliability"),
}


def tier_label(tier: Tier) -> Message:
    return _TIERS[tier]


def status_label(status: Status) -> Message:
    return _STATUSES[status]


def stage_label(stage: Stage) -> Message:
    return _STAGES[stage]

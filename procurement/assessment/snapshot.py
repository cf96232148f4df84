"""The frozen record behind a dossier: its inputs, and every figure drawn from them."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from clustervet.i18n.messages import Message, msg, verbatim
from clustervet.money import Money
from clustervet.provenance import Basis
from pricing.costing.results import CostAnalysis, NeedCost, Range
from pricing.indices.series import IndexPlace
from procurement.assessment.inputs import BidInputs
from procurement.risks.results import Flag, Level, Risks
from ratings.reliability.figures import Reliability
from ratings.scoring.scorecard import Scorecard, Tier
from ratings.scoring.throughput import Throughput

#: Rises whenever the same inputs would give another figure. `corrections/` says which.
CALCULATION_VERSION = 4

RiskArea = Literal["sla", "capacity", "financing", "security"]


class Verdict(StrEnum):
    """From best to worst."""

    PROCEED = "proceed"
    PROCEED_ON_CONDITIONS = "proceed_on_conditions"
    NOT_ENOUGH_EVIDENCE = "not_enough_evidence"
    DO_NOT_PROCEED = "do_not_proceed"

    @property
    def proceeds(self) -> bool:
        return self in (Verdict.PROCEED, Verdict.PROCEED_ON_CONDITIONS)

    @property
    def label(self) -> Message:
        return {
            Verdict.PROCEED: msg("verdict.proceed", "Proceed"),
            Verdict.PROCEED_ON_CONDITIONS: msg("verdict.on_conditions", "Proceed on conditions"),
            Verdict.NOT_ENOUGH_EVIDENCE: msg("verdict.not_enough", "Not enough evidence"),
            Verdict.DO_NOT_PROCEED: msg("verdict.do_not_proceed", "Do not proceed"),
        }[self]


class MustHaveStatus(StrEnum):
    MET = "met"
    FAILED = "failed"
    UNKNOWN = "unknown"

    @property
    def label(self) -> Message:
        return {
            MustHaveStatus.MET: msg("must_have.met", "Met"),
            MustHaveStatus.FAILED: msg("must_have.failed", "Failed"),
            MustHaveStatus.UNKNOWN: msg("must_have.unknown", "Unknown"),
        }[self]


@dataclass(frozen=True)
class MustHave:
    """Every bid for one tender has the same keys and titles, in the same order."""

    key: str
    title: Message
    status: MustHaveStatus
    reason: Message


@dataclass(frozen=True, kw_only=True)
class DealBreaker:
    key: str
    title: Message
    why: Message
    #: False where the bid shows a part of it and leaves the rest unstated.
    confirmed: bool
    facts: tuple[Message, ...]
    #: Any one of them clears it.
    remedies: tuple[Message, ...]
    waived_because: str | None

    @property
    def reason(self) -> Message:
        if self.waived_because is not None:
            return msg(
                "deal_breaker.waived",
                "The buyer has waived the deal-breaker “{title}”. Its reason: {reason}",
                title=self.title,
                reason=self.waived_because,
            )
        if self.confirmed:
            return msg(
                "deal_breaker.stands",
                "Deal-breaker: {title}. {why}",
                title=self.title,
                why=self.why,
            )
        return msg(
            "deal_breaker.open",
            "What the bid leaves unstated could hide a deal-breaker: {title}.",
            title=self.title,
        )

    @property
    def way_out(self) -> Message:
        first, second = self.remedies
        return msg(
            "deal_breaker.way_out", "{first} Or instead: {second}", first=first, second=second
        )


@dataclass(frozen=True)
class RiskLine:
    area: RiskArea
    title: Message
    level: Level


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Page one. Amounts are in the tender's currency."""

    verdict: Verdict
    reasons: tuple[Message, ...]
    committed_cash: Money
    #: The part of it that is fees and tax which the bid does not state.
    assumed_cash: Money
    #: Of the invoiced cash, at the tender's discount rate.
    present_value: Money
    #: None where a job is too large ever to finish.
    cost_per_useful_gpu_hour: Money | None
    cost_per_useful_gpu_hour_range: Range | None
    #: None where the bid does not say whether it wants a prepayment.
    peak_unsecured_prepayment: Money | None
    tier: Tier
    risks: tuple[RiskLine, ...]
    worst_flags: tuple[Flag, ...]
    #: What to settle before signing. Under a verdict against, meeting them is not enough.
    conditions: tuple[Message, ...]
    #: None only in a dossier that 0.1.0 issued.
    to_meet_need: NeedCost | None = None
    #: Under a verdict to proceed, those beyond the five with most at stake.
    further_conditions: tuple[Message, ...] = ()
    deal_breakers: tuple[DealBreaker, ...] = ()


class Gain(StrEnum):
    """A saving is expected; an exposure is only lost if things go wrong. Never add the two."""

    SAVING = "saving"
    EXPOSURE_REMOVED = "exposure_removed"
    NOT_PRICED = "not_priced"

    @property
    def label(self) -> Message:
        return {
            Gain.SAVING: msg("gain.saving", "Saving"),
            Gain.EXPOSURE_REMOVED: msg("gain.exposure_removed", "Exposure removed"),
            Gain.NOT_PRICED: msg("gain.not_priced", "Not priced"),
        }[self]


@dataclass(frozen=True, kw_only=True)
class Ask:
    """One change to negotiate, priced alone. Asks overlap, so their values do not add up."""

    key: str
    title: Message
    gain: Gain
    value: Money | None
    #: What was changed to get the value, and in which scenario.
    reason: Message
    clause: Message


@dataclass(frozen=True, kw_only=True)
class TermChange:
    """One term from one round to the next, valued with all the others as they are now."""

    key: str
    label: str
    old: str
    new: str
    #: For the buyer. None where it is neither.
    better: bool | None
    #: Never below zero. Worths overlap, so they do not add up.
    worth: Money | None
    #: What the worth is of.
    reason: Message | None
    #: `label`, `old` and `new`, for any language. Older records have only their English.
    messages: tuple[Message, ...] = ()

    @property
    def cells(self) -> tuple[Message, ...]:
        return self.messages or tuple(map(verbatim, (self.label, self.old, self.new)))

    @property
    def direction(self) -> Message:
        if self.better is None:
            return msg("round.changed", "Changed")
        return msg("round.better", "Better") if self.better else msg("round.worse", "Worse")

    @property
    def text(self) -> Message:
        term, old, new = self.cells
        said = {"term": term, "old": old, "new": new, "direction": self.direction}
        if self.worth is None:
            return msg("round.term", "{term}: from {old} to {new}. {direction}.", **said)
        return msg(
            "round.term_worth",
            "{term}: from {old} to {new}. {direction} by {worth}. {reason}",
            worth=self.worth,
            reason=self.reason,
            **said,
        )


@dataclass(frozen=True, kw_only=True)
class Question:
    """Fit to send to the bidder: it holds none of the buyer's figures or judgements."""

    key: str
    topic: Message
    text: Message


@dataclass(frozen=True, kw_only=True)
class PassMark:
    """Met when every result for `metric` that carries `labels` meets the comparison.

    A metric such as "incident.detected_minutes" is the time from an injected fault to that stage.
    """

    key: str
    title: Message
    metric: str
    comparison: Literal["at_least", "at_most", "passes"]
    #: In the unit that ends the metric's name; None under "passes".
    threshold: float | None = None
    labels: dict[str, str | int | float] = field(default_factory=dict)
    #: Inclusive limits on numeric labels, such as the message size.
    labels_at_least: dict[str, float] = field(default_factory=dict)
    labels_at_most: dict[str, float] = field(default_factory=dict)
    #: How many nodes a run must span; 1 asks for a run on each node. None if any number will do.
    nodes: int | None = None
    #: The result is divided by the nodes that took part.
    per_node: bool = False
    #: The comparison and threshold in words, such as "At least 340 GB/s".
    requirement: Message
    basis: Basis
    reason: Message


@dataclass(frozen=True, kw_only=True)
class RunStep:
    key: str
    title: Message
    passes_when: Message


@dataclass(frozen=True, kw_only=True)
class AcceptancePlan:
    gpus: int
    nodes: int
    marks: tuple[PassMark, ...]
    #: Run in this order, without a break.
    chained_run: tuple[RunStep, ...]
    ground_rules: tuple[Message, ...]


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """`assess_bid(snapshot.inputs)` gives this again, under the same calculation version."""

    format_version: int
    calculation_version: int
    inputs: BidInputs
    rating: Scorecard
    reliability: Reliability
    cost: CostAnalysis
    price_index: IndexPlace | None
    risks: Risks
    must_haves: tuple[MustHave, ...]
    decision: Decision
    asks: tuple[Ask, ...]
    questions: tuple[Question, ...]
    acceptance: AcceptancePlan
    #: Since `inputs.earlier`, the worse ones first.
    round: tuple[TermChange, ...] = ()
    tested: Throughput = field(default_factory=Throughput)

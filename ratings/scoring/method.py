"""The rating method: everything that decides a tier, read from one versioned file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property, lru_cache
from typing import Annotated, Literal

from pydantic import Field

from clustervet.errors import InputError, Problem
from clustervet.files.toml import parse_toml
from clustervet.i18n.messages import Message, msg
from clustervet.paths import FIXTURES
from clustervet.schema import (
    Count,
    Day,
    Name,
    Percent,
    PositiveCount,
    PositiveQuantity,
    Quantity,
    Text,
    Typed,
    load,
)
from ratings.kit.commands import printed_for
from ratings.readers.metrics import unit_of
from ratings.scoring.expected import ExpectedPerformance, Reference
from ratings.scoring.scorecard import Stage

SHIPPED_METHOD = FIXTURES / "method" / "method.toml"

_Days = Annotated[int, Field(gt=0, le=36500)]
_Version = Annotated[str, Field(pattern=r"^\d{1,9}(\.\d{1,9})*(-rc\.?\d{1,9})?$")]


@dataclass(frozen=True, kw_only=True)
class OutcomesRule(Typed):
    """Checks that must all pass."""

    kind: Literal["outcomes"]
    metrics: tuple[Name, ...] = ()
    #: Checks that a tool may rightly skip on some hardware.
    if_applicable: tuple[Name, ...] = ()
    #: "unknown" suits a check that warns whenever a tenant cannot see the answer.
    warning: Literal["partly_met", "not_met", "unknown"] = "partly_met"
    failure: Literal["not_met", "unknown"] = "not_met"
    #: Other tests of the same thing, each with the check that it stands in for.
    stand_ins: dict[str, Name] = field(default_factory=dict)
    #: A result with a lower label, such as a shallow diagnostic's, can fail but cannot pass.
    labels_at_least: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class FigureRule(Typed):
    """Which figures to grade."""

    metric: Name
    unit: Name
    labels: dict[str, str] = field(default_factory=dict)
    #: Inclusive limits on numeric labels, such as the block size.
    labels_at_least: dict[str, float] = field(default_factory=dict)
    labels_at_most: dict[str, float] = field(default_factory=dict)
    per_node: bool = False
    #: Of a file's figures for one node. "best" suits a sweep over queue depths or sizes.
    pick: Literal["best", "worst"] = "best"
    #: A label whose values are graded apart, such as the adapter.
    each: Name = "storage_tier"
    #: A figure cannot pass if this verdict on its run is a failure or a warning.
    run_metric: Name | None = None
    #: A test of fewer nodes, or of an unstated number, can fail but cannot pass.
    min_nodes: PositiveCount | None = None
    #: Results from local disks are left out. Under "stated", so are those that name neither kind.
    shared_storage: Literal["stated", "unless-local"] | None = None


@dataclass(frozen=True, kw_only=True)
class ThresholdRule(FigureRule):
    """A figure against fixed marks. Lower is better if `met` is the lower mark."""

    kind: Literal["threshold"]
    met: Quantity
    partly_met: Quantity


@dataclass(frozen=True, kw_only=True)
class RelativeRule(FigureRule):
    """A figure as a share of a reference for the cluster's hardware."""

    kind: Literal["relative"]
    reference: Reference
    met_percent: Percent
    partly_met_percent: Percent


@dataclass(frozen=True, kw_only=True)
class BurnInRule(Typed):
    """Load sustained without a fault. Shorter or smaller runs can fail but cannot pass."""

    kind: Literal["burn_in"]
    #: The run's length, in a unit of seconds or hours.
    metric: Name
    run_metric: Name
    hours: PositiveQuantity
    min_nodes: PositiveCount


@dataclass(frozen=True, kw_only=True)
class BandwidthRule(Typed):
    """Collective bandwidth, as a share of what the hardware should reach."""

    kind: Literal["bandwidth"]
    metric: Name
    run_metric: Name
    collectives: tuple[Name, ...]
    #: 1 grades single nodes. Otherwise smaller multi-node runs can fail but cannot pass.
    min_nodes: PositiveCount
    min_message_bytes: Annotated[int, Field(gt=0)]
    #: It cannot pass until each collective that has a reference figure was run.
    every_collective: bool = False
    met_percent: Percent
    partly_met_percent: Percent


@dataclass(frozen=True, kw_only=True)
class VersionsRule(Typed):
    """Installed versions against `at_least`, or else against the minimums then in force."""

    kind: Literal["versions"]
    components: tuple[Name, ...]
    at_least: _Version | None = None


@dataclass(frozen=True, kw_only=True)
class ResponseRule(Typed):
    """Minutes from a fault to one stage of the response."""

    kind: Literal["response"]
    until: Literal["detected", "classified", "isolated", "recovered", "resumed"]
    met_minutes: Quantity
    partly_met_minutes: Quantity


@dataclass(frozen=True, kw_only=True)
class MistakesRule(Typed):
    """The share of incidents that the provider missed or mishandled."""

    kind: Literal["mistakes"]
    count: Literal["missed", "wrong_action"]
    met_percent: Percent
    partly_met_percent: Percent


Rule = (
    OutcomesRule
    | ThresholdRule
    | RelativeRule
    | BurnInRule
    | BandwidthRule
    | VersionsRule
    | ResponseRule
    | MistakesRule
)
_TaggedRule = Annotated[Rule, Field(discriminator="kind")]


@dataclass(frozen=True, kw_only=True)
class Applies(Typed):
    """An empty list sets no limit."""

    form: tuple[Literal["hgx", "nvl72"], ...] = ()
    scheduler: tuple[Literal["slurm", "kubernetes", "none"], ...] = ()
    fabric: tuple[Literal["infiniband", "roce", "efa", "ethernet"], ...] = ()
    vendor: tuple[Literal["nvidia", "amd"], ...] = ()

    @cached_property
    def limits(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        named = ((each.name, getattr(self, each.name)) for each in fields(self))
        return tuple((name, allowed) for name, allowed in named if allowed)


@dataclass(frozen=True, kw_only=True)
class Criterion(Typed):
    id: Name
    category: Name
    stage: Stage
    title: Name
    reason: Text
    weight: PositiveQuantity
    #: The ClusterMAX topics that it accounts for, such as "security-9".
    topics: tuple[Name, ...] = ()
    applies: Applies = field(default_factory=Applies)
    #: The id of the procedure that collects its evidence.
    procedure: Name
    #: The procedure's period unless given.
    valid_days: _Days | None = None
    rule: _TaggedRule | None = None
    #: Other tools' rules, any one of which is enough. The worst result of them all counts.
    alternatives: tuple[_TaggedRule, ...] = ()
    #: Rules that can lower the finding but cannot earn it.
    counter_checks: tuple[_TaggedRule, ...] = ()
    #: Worded so that "yes" meets the criterion.
    question: Text = ""
    #: The danger that makes "not met" a veto.
    veto: Text = ""
    #: Another criterion that, when a test or an independent report meets it, lifts the veto.
    veto_unless: Name | None = None

    @cached_property
    def heading(self) -> Message:
        return wording(f"criterion.{self.id}", self.title)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return (*([self.rule] if self.rule else []), *self.alternatives, *self.counter_checks)


@dataclass(frozen=True, kw_only=True)
class Category(Typed):
    id: Name
    title: Name


@dataclass(frozen=True, kw_only=True)
class Procedure(Typed):
    """How to collect one kind of evidence."""

    id: Name
    title: Name
    how: Text
    command: Text = ""
    valid_days: _Days


@dataclass(frozen=True, kw_only=True)
class Cutoffs(Typed):
    platinum: Percent
    gold: Percent
    silver: Percent
    bronze: Percent
    #: Of the known weight.
    ribbon: Percent
    coverage: Percent
    #: Of each test stage's weight, for a medal.
    stage: Percent

    def __post_init__(self) -> None:
        if not self.platinum > self.gold > self.silver > self.bronze:
            raise ValueError("the cut-offs should fall from platinum to bronze")


@dataclass(frozen=True, kw_only=True)
class IncidentPolicy(Typed):
    #: Real faults are graded at this percentile; injected ones on the worst.
    percentile: Percent
    #: A log can pass only if it records the stage for this share of its faults.
    recorded_percent: Percent
    #: A smaller test can fail but cannot pass.
    min_nodes: PositiveCount


@dataclass(frozen=True, kw_only=True)
class BlindSpot(Typed):
    """A file in which `metric` reads `text` can fail a check but cannot pass one."""

    metric: Name
    text: Name
    reason: Text


@dataclass(frozen=True, kw_only=True)
class MinimumVersions(Typed):
    """One dated table. It holds until the next one's date."""

    as_of: Day
    source: Text
    #: By component, then by branch: "all", a version's leading numbers, or a GPU family.
    components: dict[str, dict[str, _Version]]
    #: Leading numbers that name the device and not the release.
    ignored_parts: dict[str, Count] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Method(Typed):
    version: Name
    #: Results this close to the newest belong to one round of tests.
    round_days: Count
    #: The criterion that every medal needs a document for.
    attestation: Name
    cutoffs: Cutoffs
    incidents: IncidentPolicy
    expected: ExpectedPerformance
    blind_spots: tuple[BlindSpot, ...] = ()
    minimum_versions: tuple[MinimumVersions, ...] = ()
    categories: tuple[Category, ...]
    procedures: tuple[Procedure, ...]
    criteria: tuple[Criterion, ...]

    def criterion(self, name: str) -> Criterion | None:
        return next((criterion for criterion in self.criteria if criterion.id == name), None)

    def valid_days(self, criterion: Criterion) -> int:
        return criterion.valid_days or self._periods[criterion.procedure]

    @cached_property
    def _periods(self) -> dict[str, int]:
        return {each.id: each.valid_days for each in self.procedures}


@lru_cache(maxsize=4096)
def wording(code: str, text: str) -> Message:
    """Text from a method file, as a message that a catalogue can translate."""
    return Message(f"method.{code}", text.replace("{", "{{").replace("}", "}}"))


def parse_method(text: str, *, file: str) -> Method:
    method = load(Method, parse_toml(text, file=file, parse_float=float), file=file)
    problems = [Problem(cause, file, place) for place, cause in _inconsistencies(method)]
    if problems:
        raise InputError.of(problems)
    procedures = (replace(p, command=p.command or printed_for(p.id)) for p in method.procedures)
    return replace(method, procedures=tuple(procedures))


@cache
def shipped_method() -> Method:
    return parse_method(SHIPPED_METHOD.read_text(encoding="utf-8"), file=SHIPPED_METHOD.name)


def _inconsistencies(method: Method) -> Iterator[tuple[str, Message]]:
    ids = {
        "categories": [category.id for category in method.categories],
        "procedures": [procedure.id for procedure in method.procedures],
        "criteria": [criterion.id for criterion in method.criteria],
    }
    for table, names in ids.items():
        for name, uses in Counter(names).items():
            if uses > 1:
                yield table, msg("method.duplicate", "the id {id} is used more than once", id=name)
    yield from _dangling("attestation", method.attestation, ids["criteria"])
    for number, criterion in enumerate(method.criteria, start=1):
        place = f"criteria[{number}]"
        yield from _dangling(f"{place}.category", criterion.category, ids["categories"])
        yield from _dangling(f"{place}.procedure", criterion.procedure, ids["procedures"])
        yield from _dangling(f"{place}.veto_unless", criterion.veto_unless, ids["criteria"])
        if criterion.rule is None and not criterion.question:
            yield place, msg("method.undecidable", "a criterion needs a rule or a question")
        if criterion.alternatives and criterion.rule is None:
            yield place, msg("method.no_first_rule", "a criterion with alternatives needs a rule")
        for rule in criterion.rules:
            if isinstance(rule, OutcomesRule):
                for name in rule.stand_ins.values():
                    yield from _dangling(f"{place}.rule.stand_ins", name, rule.metrics)
            if isinstance(rule, BurnInRule) and unit_of(rule.metric) not in ("s", "h"):
                cause = msg("method.no_length", "{id} is not a length of time", id=rule.metric)
                yield f"{place}.rule.metric", cause
        if any(map(_marks_reversed, criterion.rules)):
            cause = msg("method.marks", "the mark for met should be the stricter of the two")
            yield f"{place}.rule", cause


def _dangling(place: str, name: str | None, known: Iterable[str]) -> Iterator[tuple[str, Message]]:
    if name is not None and name not in known:
        yield place, msg("method.undefined", "{id} is not defined in this file", id=name)


def _marks_reversed(rule: Rule) -> bool:
    if isinstance(rule, BandwidthRule | RelativeRule):
        return rule.met_percent < rule.partly_met_percent
    if isinstance(rule, MistakesRule):
        return rule.met_percent > rule.partly_met_percent
    return isinstance(rule, ResponseRule) and rule.met_minutes > rule.partly_met_minutes

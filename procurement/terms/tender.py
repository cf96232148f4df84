"""The contents of `tender.toml`."""

from dataclasses import dataclass, field
from typing import Literal

from clustervet.schema import Day, Name, Percent, PositiveCount, Text, Typed
from pricing.terms import ExchangeRate, Need


@dataclass(frozen=True, kw_only=True)
class MustHaves(Typed):
    """Conditions beyond the need's GPU count and models. A bid that fails one is out."""

    scheduler: Literal["slurm", "kubernetes"] | None = None
    regions: tuple[Name, ...] = ()
    attestations: tuple[Name, ...] = ()
    minimum_tier: Literal["ribbon", "bronze", "silver", "gold", "platinum"] | None = None
    minimum_sla_percent: Percent | None = None
    incident_history_days: PositiveCount | None = None
    delivery_by: Day | None = None
    maximum_unsecured_prepayment_percent: Percent | None = None


@dataclass(frozen=True, kw_only=True)
class Weights(Typed):
    cost: Percent = 40
    rating: Percent = 25
    sla: Percent = 10
    capacity: Percent = 10
    financing: Percent = 10
    security: Percent = 5

    def __post_init__(self) -> None:
        total = sum(vars(self).values())
        if abs(total - 100) > 1e-9:
            raise ValueError(f"the six weights should add up to 100, but add up to {total:g}")


@dataclass(frozen=True, kw_only=True)
class AwardChange(Typed):
    """A change to the award rule after it was locked, with the rule as it was before."""

    dated: Day
    by: Name
    reason: Text = ""
    rule: Literal["modelled-cost", "price-formula"]
    weights: Weights
    technical_cutoff_percent: Percent | None = None


@dataclass(frozen=True, kw_only=True)
class AwardRule(Typed):
    """Under "price-formula" the cost points go by bid price, as public buyers must score it."""

    rule: Literal["modelled-cost", "price-formula"] = "modelled-cost"
    weights: Weights = field(default_factory=Weights)
    #: The share of the other points that a bid needs before its price is scored.
    technical_cutoff_percent: Percent | None = None
    locked_on: Day | None = None
    changes: tuple[AwardChange, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TenderTerms(Typed):
    title: Name
    buyer: Name | None = None
    reference: Name | None = None
    #: Marks every page as an example about companies that do not exist.
    invented: bool = False
    as_of: Day | None = None
    data_sensitivity: Literal["public", "internal", "confidential", "regulated"] = "confidential"
    needed_availability_percent: Percent | None = None
    need: Need
    must_haves: MustHaves = field(default_factory=MustHaves)
    award: AwardRule = field(default_factory=AwardRule)
    exchange_rates: tuple[ExchangeRate, ...] = ()

"""What a buyer needs and what a provider charges. None means not stated."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from clustervet.schema import (
    Amount,
    Count,
    Currency,
    Day,
    Name,
    Percent,
    PositiveAmount,
    PositiveCount,
    PositiveQuantity,
    Quantity,
    Typed,
)

Months = Annotated[PositiveCount, Field(le=180)]


@dataclass(frozen=True, kw_only=True)
class JobClass(Typed):
    """One kind of job in the workload mix."""

    name: Name
    job_gpus: PositiveCount
    share_percent: Percent = 100
    fault_tolerant: bool = False
    checkpoint_minutes: Annotated[PositiveQuantity, Field(ge=0.001)] = 60
    checkpoint_write_minutes: Quantity = 0
    init_minutes: Quantity | None = None
    failover_minutes: Quantity | None = None
    slowdown_percent: Percent = 0


@dataclass(frozen=True, kw_only=True)
class StorageNeed(Typed):
    tier: Name
    usable_tb: Quantity


@dataclass(frozen=True, kw_only=True)
class Need(Typed):
    """The work to be bought, the same for every offer. Amounts are in `currency`."""

    gpus: PositiveCount
    start: Day
    term_months: Months
    currency: Currency = "USD"
    gpu_models: tuple[Name, ...] = ()
    #: A preset mix, used when no `jobs` are listed.
    workload: Literal["pretraining", "research", "inference"] = "pretraining"
    jobs: tuple[JobClass, ...] = ()
    expected_use_percent: Annotated[Percent, Field(ge=1)] = 100
    storage: tuple[StorageNeed, ...] = ()
    egress_tb_per_month: Quantity = 0
    exit_tb: Quantity | None = None
    public_addresses: Count = 0
    discount_rate_percent: Percent = 10
    tax_recoverable: bool = False
    engineer_cost_per_year: Amount | None = None
    setup_engineer_months: Quantity | None = None
    debugging_engineers: Quantity | None = None
    #: What a GPU-hour would cost elsewhere while a delivery is late.
    cover_per_gpu_hour: PositiveAmount | None = None


@dataclass(frozen=True, kw_only=True)
class ExchangeRate(Typed):
    """One unit of `base` costs `rate` units of `quote`."""

    base: Currency
    quote: Currency
    rate: PositiveAmount
    dated: Day
    source: Name


@dataclass(frozen=True, kw_only=True)
class Tranche(Typed):
    gpus: PositiveCount
    delivery: Day


@dataclass(frozen=True, kw_only=True)
class StepUp(Typed):
    """From this month of the term (the first is 1), the GPU price moves by `percent`."""

    from_month: Months
    percent: Annotated[float, Field(gt=-100, le=1000)]


@dataclass(frozen=True, kw_only=True)
class StoragePrice(Typed):
    tier: Name
    per_month: Amount
    unit: Literal["TB", "TiB", "GB", "GiB"] = "TB"
    #: Below 100 where the price is for raw capacity.
    usable_percent: Annotated[Percent, Field(ge=1)] = 100


@dataclass(frozen=True, kw_only=True)
class SupportBand(Typed):
    """The share charged on the part of the monthly bill above `above`."""

    above: Amount = Decimal(0)
    percent: Percent


@dataclass(frozen=True, kw_only=True)
class Price(Typed):
    """Exactly one of `per_gpu_hour`, `per_node_month` and `total` gives the GPU price."""

    currency: Currency
    per_gpu_hour: PositiveAmount | None = None
    per_node_month: PositiveAmount | None = None
    total: PositiveAmount | None = None
    #: Billed hours in a month, where the contract does not use the calendar's.
    hours_per_month: Annotated[PositiveQuantity, Field(ge=1, le=744)] | None = None
    tax_percent: Percent | None = None
    orchestration_premium_percent: Percent | None = None
    tranches: tuple[Tranche, ...] = ()
    step_ups: tuple[StepUp, ...] = ()
    free_months: Count = 0
    minimum_commitment_percent: Percent | None = None
    storage: tuple[StoragePrice, ...] = ()
    egress_per_tb: Amount | None = None
    address_per_month: Amount | None = None
    exit_fee: Amount | None = None
    control_plane_per_month: Amount | None = None
    support_percent: Percent | None = None
    support_bands: tuple[SupportBand, ...] = ()
    setup_fee: Amount | None = None
    paid_trial: Amount | None = None
    #: Spare nodes that the provider holds for the buyer at no charge.
    free_spare_nodes: Count | None = None

    def __post_init__(self) -> None:
        if sum(p is not None for p in (self.per_gpu_hour, self.per_node_month, self.total)) != 1:
            raise ValueError("should give exactly one of per_gpu_hour, per_node_month and total")
        if self.support_percent is not None and self.support_bands:
            raise ValueError("should give support_percent or support_bands, not both")


@dataclass(frozen=True, kw_only=True)
class Prepayment(Typed):
    """`percent = 0` states that there is none."""

    percent: Percent | None = None
    amount: Amount | None = None
    due: Day | None = None
    credited: Literal["first-months", "evenly", "last-months"] | None = None
    refundable: bool | None = None
    security: Literal["none", "escrow", "guarantee", "letter-of-credit"] | None = None
    secured_percent: Percent | None = None

    def __post_init__(self) -> None:
        if self.percent is not None and self.amount is not None:
            raise ValueError("should give percent or amount, not both")


@dataclass(frozen=True, kw_only=True)
class CreditStep(Typed):
    """The credit due when monthly uptime is strictly below `below_percent`."""

    below_percent: Percent
    credit_percent: Percent


@dataclass(frozen=True, kw_only=True)
class Sla(Typed):
    scope: Literal["node", "rack", "cluster"] | None = None
    #: Under "connectivity" a reachable node with a dead GPU counts as up.
    down_means: Literal["connectivity", "gpu-fault", "gpu-or-fabric-fault"] | None = None
    commitment_percent: Percent | None = None
    rack_down_nodes: PositiveCount | None = None
    exclusions: tuple[Name, ...] | None = None
    shortest_outage_minutes: Quantity | None = None
    credit_steps: tuple[CreditStep, ...] | None = None
    credit_base: Literal["affected-nodes", "monthly-fee"] | None = None
    credit_cap_percent: Percent | None = None
    claim_deadline_days: Count | None = None
    sole_remedy: bool | None = None
    detection_minutes: Quantity | None = None
    detected_by: Literal["provider", "customer"] | None = None
    replacement_hours: Quantity | None = None
    #: The contract guarantees a replacement node from a pool.
    guaranteed_spares: bool | None = None
    health_checks_by_default: bool | None = None
    log_access: bool | None = None

"""The defaults that fill what an offer or a need leaves out."""

from dataclasses import dataclass, field
from functools import cache
from typing import Annotated

from pydantic import Field

from clustervet import schema
from clustervet.files.toml import shipped_toml
from clustervet.paths import FIXTURES
from clustervet.schema import Currency, Percent, PositiveCount, PositiveQuantity, Typed

_Share = Annotated[Percent, Field(gt=0)]
_Ratio = Annotated[float, Field(ge=1)]
_Factor = Annotated[float, Field(ge=1, le=10)]


def _shipped() -> "Assumptions":
    """For what an older snapshot lacks."""
    return shipped_assumptions()


@dataclass(frozen=True, kw_only=True)
class _Prices(Typed):
    orchestration_premium_percent: _Share
    tax_percent: _Share
    support_percent: _Share
    storage_per_tb_month: PositiveQuantity
    egress_per_tb: PositiveQuantity
    address_per_month: PositiveQuantity
    control_plane_per_gpu_month: PositiveQuantity
    setup_fee_per_gpu: PositiveQuantity
    exit_fee_per_gpu: PositiveQuantity
    cover_per_gpu_hour: PositiveQuantity = field(
        default_factory=lambda: _shipped().prices.cover_per_gpu_hour
    )
    cover_markup_percent: _Share = field(
        default_factory=lambda: _shipped().prices.cover_markup_percent
    )


@dataclass(frozen=True, kw_only=True)
class _Engineering(Typed):
    cost_per_year: PositiveQuantity
    setup_months: PositiveQuantity
    debugging_engineers: PositiveQuantity


@dataclass(frozen=True, kw_only=True)
class _Times(Typed):
    detect_minutes: PositiveQuantity
    repair_hours: PositiveQuantity
    guaranteed_repair_hours: PositiveQuantity
    init_minutes: PositiveQuantity
    failover_minutes: PositiveQuantity
    fewest_timed_faults: PositiveCount


@dataclass(frozen=True, kw_only=True)
class _Spreads(Typed):
    measured_time: _Factor
    assumed_time: _Factor
    restart_time: _Factor
    data_volume: _Factor
    engineering: _Factor
    use: _Factor


@dataclass(frozen=True, kw_only=True)
class _Speed(Typed):
    communication_percent: _Share


@dataclass(frozen=True, kw_only=True)
class _WideOutages(Typed):
    one_fault_in: _Ratio
    least_hours: PositiveQuantity


@dataclass(frozen=True, kw_only=True)
class PresetJob(Typed):
    """A job of a preset mix, sized as a share of the need's GPUs but at most `most_gpus`."""

    name: str
    share_percent: _Share
    size_percent: _Share = 100
    most_gpus: int | None = None
    fault_tolerant: bool = False
    checkpoint_minutes: PositiveQuantity = 60
    checkpoint_write_minutes: float = 0


@dataclass(frozen=True, kw_only=True)
class Assumptions(Typed):
    """Amounts are in US dollars. A snapshot keeps a copy, so that it can be recomputed."""

    prices: _Prices
    engineering: _Engineering
    times: _Times
    spreads: _Spreads
    rough_units_per_dollar: dict[Currency, PositiveQuantity]
    workloads: dict[str, tuple[PresetJob, ...]]
    speed: _Speed = field(default_factory=lambda: _shipped().speed)
    wide_outages: _WideOutages = field(default_factory=lambda: _shipped().wide_outages)


@cache
def shipped_assumptions() -> Assumptions:
    data = _read("cost-assumptions.toml") | {"workloads": _read("workloads.toml")}
    return schema.load(Assumptions, data, file="cost-assumptions.toml")


def _read(name: str) -> dict[str, object]:
    return shipped_toml(FIXTURES / name)

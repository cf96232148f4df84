"""What it would cost the buyer to own the GPUs. None leaves a figure to ClusterVet's table."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from clustervet.schema import (
    Amount,
    Name,
    Percent,
    PositiveAmount,
    PositiveQuantity,
    Quantity,
    Typed,
)
from clustervet.terms.declaration import Term, Unit


@dataclass(frozen=True, kw_only=True)
class OwnCosts(Typed):
    gpu_model: Annotated[
        Name | None, Term("GPU to buy", "By default, that of the offer it is set against.")
    ] = None
    price_per_gpu: Annotated[
        PositiveAmount | None,
        Term(
            "Purchase price per GPU", "With its share of the server, before tax.", Unit.NEED_MONEY
        ),
    ] = None
    network_percent: Annotated[
        Percent | None, Term("Network", "On top of the purchase price.", Unit.PERCENT)
    ] = None
    kw_per_gpu: Annotated[
        PositiveQuantity | None, Term("Power per GPU", "With its server and cooling.", "kW")
    ] = None
    per_kwh: Annotated[Amount | None, Term("Electricity, per kWh", unit=Unit.NEED_MONEY)] = None
    colocation_per_kw_month: Annotated[
        Amount | None, Term("Colocation, per kW a month", unit=Unit.NEED_MONEY)
    ] = None
    engineers: Annotated[Quantity | None, Term("Engineers who run the hardware", "Full time.")] = (
        None
    )
    spares_percent: Annotated[
        Percent | None, Term("Spare parts and warranty", "Of the purchase.", "% a year")
    ] = None
    life_years: Annotated[
        Annotated[PositiveQuantity, Field(ge=1, le=15)] | None, Term("Useful life", unit="years")
    ] = None
    resale_percent: Annotated[
        Annotated[Percent, Field(lt=100)] | None,
        Term("Resale value", "Of the purchase, when the need ends.", Unit.PERCENT),
    ] = None

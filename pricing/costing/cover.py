"""The price of renting elsewhere what an offer does not supply."""

from collections.abc import Sequence
from datetime import date

from clustervet.money import Money
from pricing.costing.results import OnDemand
from pricing.indices.exchange import conversion
from pricing.indices.series import IndexPoint, latest_points
from pricing.terms import ExchangeRate, Need


def on_demand_index(
    need: Need,
    gpu_model: str | None,
    points: Sequence[IndexPoint],
    rates: Sequence[ExchangeRate],
    as_of: date,
) -> OnDemand | None:
    """For the GPU on offer, or else for one that the need accepts, in the need's currency."""
    on_demand = [point for point in points if point.term_months == 0]
    for model in filter(None, (gpu_model, *need.gpu_models)):
        latest = latest_points(on_demand, model, as_of)
        point = min(latest, key=lambda p: (p.is_stale(as_of), bool(p.publisher)), default=None)
        if point is None or (index := point.index) is None:
            continue
        rate = conversion(index.currency, need.currency, rates, as_of)
        if rate or index.currency == need.currency:
            price = Money.rate(index.amount * (rate[0] if rate else 1), need.currency)
            return OnDemand(price, point.month)
    return None

"""Stored exchange rates, as the calculations take them."""

from datetime import date
from decimal import Decimal

from pricing.models import Rate
from pricing.terms import ExchangeRate


def rates_as_of(as_of: date) -> tuple[ExchangeRate, ...]:
    """The latest rate for each pair of currencies, dated `as_of` or before."""
    latest = {frozenset((rate.base, rate.quote)): rate for rate in rate_history(as_of)}
    return tuple(sorted(latest.values(), key=lambda rate: (rate.base, rate.quote)))


def rate_history(until: date = date.max) -> tuple[ExchangeRate, ...]:
    """Every rate up to a day, oldest first."""
    rows = Rate.objects.filter(dated__lte=until).order_by("dated", "id")
    return tuple(
        ExchangeRate(
            base=row.base,
            quote=row.quote,
            rate=Decimal(f"{row.rate.normalize():f}"),
            dated=row.dated,
            source=row.source,
        )
        for row in rows
    )

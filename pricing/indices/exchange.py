"""Picks the exchange rate that was in force on a day."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from pricing.terms import ExchangeRate


def conversion(
    source: str, target: str, rates: Iterable[ExchangeRate], on: date
) -> tuple[Decimal, ExchangeRate] | None:
    """What one unit of `source` costs in `target`, at the latest rate dated `on` or before."""
    known = [r for r in rates if {r.base, r.quote} == {source, target} and r.dated <= on]
    if not known:
        return None
    latest = max(known, key=lambda rate: rate.dated)
    return (latest.rate if latest.base == source else 1 / latest.rate), latest

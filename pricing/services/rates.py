"""Stored exchange rates, as the calculations take them."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal

from django.db.models import Max, Q

from pricing.models import Rate
from pricing.quotes import INDEX_CURRENCY
from pricing.terms import ExchangeRate


def rates_as_of(as_of: date) -> tuple[ExchangeRate, ...]:
    """The latest rate for each pair of currencies, dated `as_of` or before."""
    pairs = Rate.objects.filter(dated__lte=as_of).order_by().values("base", "quote")
    days = pairs.annotate(last=Max("dated")).values("last")
    rows = Rate.objects.filter(dated__in=days).order_by("dated", "id")
    latest = {frozenset((rate.base, rate.quote)): rate for rate in _rates(rows)}
    return tuple(sorted(latest.values(), key=lambda rate: (rate.base, rate.quote)))


def rate_history(
    until: date = date.max, *, currencies: Collection[str] | None = None
) -> tuple[ExchangeRate, ...]:
    """Every rate up to a day, oldest first; or only those between `currencies` and the dollar."""
    rows = Rate.objects.filter(dated__lte=until).order_by("dated", "id")
    if currencies is not None:
        rows = rows.filter(
            Q(base=INDEX_CURRENCY, quote__in=currencies)
            | Q(base__in=currencies, quote=INDEX_CURRENCY)
        )
    return _rates(rows)


def add_rates(rates: Sequence[ExchangeRate]) -> int:
    """Store those whose currencies have no rate for the day yet, and count them."""
    stored = Rate.objects.filter(dated__gte=min(rate.dated for rate in rates))
    known = set(stored.values_list("base", "quote", "dated"))
    new = [
        Rate(base=rate.base, quote=rate.quote, rate=rate.rate, dated=rate.dated, source=rate.source)
        for rate in rates
        if not known & {(rate.base, rate.quote, rate.dated), (rate.quote, rate.base, rate.dated)}
    ]
    Rate.objects.bulk_create(new, batch_size=500)
    return len(new)


def _rates(rows: Iterable[Rate]) -> tuple[ExchangeRate, ...]:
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

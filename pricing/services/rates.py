"""Stored exchange rates, as the calculations take them."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import Max, Q

from clustervet.key_batches import batches
from pricing.models import Rate
from pricing.quotes import INDEX_CURRENCY
from pricing.terms import ExchangeRate

_Key = tuple[str, str, date]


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
    known = _stored(rates)
    new = [
        Rate(base=rate.base, quote=rate.quote, rate=rate.rate, dated=rate.dated, source=rate.source)
        for rate in rates
        if (rate.base, rate.quote, rate.dated) not in known
        and (rate.quote, rate.base, rate.dated) not in known
    ]
    Rate.objects.bulk_create(new, batch_size=500)
    return len(new)


def contradicted_rates(rates: Sequence[ExchangeRate]) -> int:
    """How many of these are stored with another figure."""
    stored = _stored(rates)
    held = [(rate, stored.get((rate.base, rate.quote, rate.dated))) for rate in rates]
    return sum(1 for rate, row in held if row and not _same_figure(row, rate))


def delete_rates(rates: Sequence[ExchangeRate]) -> set[_Key]:
    """Delete those that are stored as given, so not one that was typed or corrected."""
    stored, gone = _stored(rates), {}
    for rate in rates:
        row = stored.get(key := (rate.base, rate.quote, rate.dated))
        if row and _same_figure(row, rate) and row.source == rate.source:
            gone[key] = row.pk
    for part in batches(gone.values()):
        rows: Any = Rate.objects.filter(pk__in=part)
        # They came with no history, and writing one for each of 50,000 would take minutes.
        rows._raw_delete(rows.db)
    return set(gone)


def _stored(rates: Sequence[ExchangeRate]) -> dict[_Key, Rate]:
    days = [rate.dated for rate in rates]
    rows = Rate.objects.filter(dated__range=(min(days), max(days))) if days else ()
    return {(row.base, row.quote, row.dated): row for row in rows}


def _same_figure(row: Rate, rate: ExchangeRate) -> bool:
    return row.rate == round(rate.rate, 10)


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

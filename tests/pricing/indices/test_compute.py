import random
import statistics
from datetime import date
from decimal import Decimal

import pandas as pd
import pytest

from clustervet import schema
from clustervet.provenance import Source
from pricing.indices.compute import compute_indices
from pricing.indices.series import Exclusion, IndexPoint
from pricing.quotes import PriceBasis
from pricing.terms import ExchangeRate

USUAL = {"dated": date(2026, 7, 10), "gpu_model": "h100-sxm", "term_months": 12}
USUAL |= {"kind": "firm", "basis": "list", "currency": "USD", "invented": False}


def quote(provider, price, **other):
    return {**USUAL, "provider": provider, "price": price, **other}


def panel(prices=(2, 3, 4, 5, 10), **other):
    return [quote(f"invented-{n}", price, **other) for n, price in enumerate(prices)]


def compute(rows, **options):
    return compute_indices(pd.DataFrame(rows), **options)


def figures(point):
    return [float(price.amount) for price in (point.p25, point.median, point.p75, point.index)]


def test_a_provider_has_one_vote_however_often_it_quotes():
    (point,) = compute(panel() + [quote("invented-4", 10)] * 50).points
    assert figures(point) == [3, 4, 5, 4]
    assert (point.providers, point.quotes, point.month) == (5, 55, "2026-07")
    assert schema.load(IndexPoint, schema.dump(point)) == point


def test_four_providers_give_only_a_count():
    (point,) = compute(panel((2, 3, 4, 5))).points
    assert (point.providers, point.index, point.p25, point.median) == (4, None, None, None)


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_the_standard_library(seed):
    draw = random.Random(seed)
    rows = [
        quote(f"invented-{draw.randrange(9)}", draw.uniform(1, 5), dated=date(2026, month, 9))
        for month in (6, 7, 8)
        for _ in range(50)
    ]
    draw.shuffle(rows)
    for month, point in zip((6, 7, 8), compute(rows).points, strict=True):
        prices = {}
        for row in rows:
            if row["dated"].month == month:
                prices.setdefault(row["provider"], []).append(row["price"])
        votes = map(statistics.median, prices.values())
        low, middle, high = statistics.quantiles(votes, method="inclusive")
        assert figures(point) == pytest.approx([low, middle, high, (low + high) / 2], abs=6e-5)


@pytest.mark.parametrize(
    "other", [{"kind": "spot"}, {"term_months": 0}, {"gpu_model": "h100-pcie"}, {"invented": True}]
)
def test_other_products_are_series_of_their_own(other):
    points = compute(panel() + panel((1, 1, 1, 1, 1), **other)).points
    assert sorted(point.index.amount for point in points) == [1, 4]


def test_the_move_ignores_providers_who_joined():
    december = panel(dated=date(2025, 12, 31))
    january = panel((2.2, 3.3, 4.4, 5.5, 11, 12, 12, 12), dated=date(2026, 1, 1))
    march = panel(dated=date(2026, 3, 1))
    points = compute(december + january + march).points
    assert [(p.move_percent, p.matched_providers) for p in points] == [
        (None, 0),
        (10, 5),
        (None, 0),
    ]


def test_no_move_with_too_few_providers_in_both_months():
    later = [*panel((2, 3, 4, 5), dated=date(2026, 8, 1)), quote("new", 4, dated=date(2026, 8, 1))]
    point = compute(panel() + later).points[1]
    assert (point.providers, point.matched_providers, point.move_percent) == (5, 4, None)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (quote("odd", 0), Exclusion.NO_PRICE),
        (quote("odd", None), Exclusion.NO_PRICE),
        (quote("odd", 0.01), Exclusion.IMPLAUSIBLE),
        (quote("odd", 0.4), Exclusion.IMPLAUSIBLE),
        (quote("odd", 36), Exclusion.IMPLAUSIBLE),
        (quote("odd", 4000, currency="KRW"), Exclusion.NO_RATE),
        (quote("odd", 4, checked_on=date(2026, 6, 9)), Exclusion.STALE),
    ],
)
def test_a_bad_row_is_left_out_with_its_reason(row, reason):
    result = compute([*panel(), {**row, "basis": "transaction"}])
    (point,) = result.points
    assert result.excluded == {5: reason}
    assert figures(point) == [3, 4, 5, 4]
    assert (point.excluded, point.rests_on) == (1, (PriceBasis.LIST,))


def test_a_series_of_nothing_but_bad_rows_has_no_providers():
    (point,) = compute(panel((0, 0))).points
    assert (point.providers, point.excluded, point.index) == (0, 2, None)


def test_prices_convert_at_the_rate_of_their_own_day():
    rates = [
        ExchangeRate(base="USD", quote="KRW", rate=Decimal(rate), dated=day, source="Invented")
        for rate, day in ((1000, date(2026, 7, 1)), (2000, date(2026, 7, 11)))
    ]
    (point,) = compute(panel((2000, 3000, 4000, 5000, 9000), currency="KRW"), rates=rates).points
    assert figures(point) == [3, 4, 5, 4]


def test_rows_that_another_file_already_gave_count_once():
    rows = panel(file=0) + panel(file=1)
    result = compute(rows, sources=[Source("first"), Source("second")])
    assert result.excluded == dict.fromkeys(range(5, 10), Exclusion.REPEATED)
    assert result.points[0].sources == (Source("first"),)

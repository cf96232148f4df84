from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.money import Money
from pricing.indices.series import IndexPlace, IndexPoint, place_in_index
from pricing.quotes import PriceKind
from pricing.terms import ExchangeRate

AS_OF = date(2026, 12, 1)


def usd(amount):
    return Money(Decimal(amount), "USD")


POINT = IndexPoint(
    gpu_model="h100-sxm", term_months=12, month="2026-11", index=usd(3), p25=usd(2), p75=usd(4)
)


def place(price, *points, **options):
    return place_in_index(price, "NVIDIA H100 SXM5", 12, points, AS_OF, **options)


@pytest.mark.parametrize(
    ("price", "verdict"),
    [
        ("1.49", "far-below"),
        ("1.50", "below"),
        ("2", "within"),
        ("4", "within"),
        ("5", "above"),
        ("5.01", "far-above"),
    ],
)
def test_verdicts_at_their_edges(price, verdict):
    found = place(usd(price), POINT)
    assert found.verdict == verdict
    assert schema.load(IndexPlace, schema.dump(found)) == found


def test_another_term_is_shown_as_a_different_product():
    found = place(usd(1), replace(POINT, term_months=0), replace(POINT, term_months=18))
    assert (found.point.term_months, found.same_product) == (18, False)
    assert (found.verdict, found.gap_percent) == (None, None)
    assert "different product" in str(found.summary)


@pytest.mark.parametrize(
    "change",
    [{"gpu_model": "h100-pcie"}, {"kind": PriceKind.SPOT}, {"month": "2027-01"}, {"index": None}],
)
def test_no_place_without_a_firm_index_for_the_gpu(change):
    assert place(usd(3), replace(POINT, **change)) is None


def test_an_old_index_passes_no_verdict():
    assert place(usd(3), replace(POINT, month="2026-09")).verdict == "within"
    assert place(usd(3), replace(POINT, month="2026-08")).verdict is None


def test_another_currency_needs_a_rate():
    won = Money(Decimal(4500), "KRW")
    rate = ExchangeRate(base="USD", quote="KRW", rate=Decimal(1000), dated=AS_OF, source="Invented")
    assert place(won, POINT).verdict is None
    found = place(won, POINT, rates=[rate])
    assert (found.price, found.verdict, found.gap_percent) == (usd("4.5"), "above", 50)


def test_a_published_index_stands_beside_our_own():
    published = replace(POINT, publisher="Invented Research", p25=None, p75=None)
    found = place(usd(3), published, POINT)
    assert (found.point, found.published) == (POINT, (published,))
    assert place(usd(3), published).verdict is None

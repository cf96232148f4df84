"""Other publishers' figures: those that ship with ClusterVet, and those that analysts type."""

import csv
from datetime import date
from decimal import Decimal
from functools import cache

from clustervet.money import Money
from clustervet.paths import FIXTURES
from clustervet.provenance import Source
from pricing.indices.series import IndexPoint
from pricing.models import PublishedIndex
from pricing.quotes import INDEX_CURRENCY


def published_figures() -> list[PublishedIndex]:
    """Oldest statement first. A typed figure follows a shipped one of its day, to outrank it."""
    return sorted((*_shipped(), *PublishedIndex.objects.all()), key=lambda row: row.published_on)


def published_points(first: date = date.min, as_of: date = date.max) -> tuple[IndexPoint, ...]:
    """Each month as last stated by `as_of`."""
    restated = {
        (row.gpu_model, row.publisher, row.term_months, f"{row.month:%Y-%m}"): row
        for row in published_figures()
        if first <= row.month <= as_of and row.published_on <= as_of
    }
    return tuple(published_point(restated[key]) for key in sorted(restated))


def published_point(row: PublishedIndex) -> IndexPoint:
    return IndexPoint(
        gpu_model=row.gpu_model,
        term_months=row.term_months,
        month=f"{row.month:%Y-%m}",
        index=dollars(row.index_usd),
        p25=dollars(row.p25_usd),
        p75=dollars(row.p75_usd),
        publisher=row.publisher,
        credit=row.credit,
        sources=(Source(row.credit, dated=row.published_on),),
    )


def dollars(amount: Decimal | None) -> Money | None:
    return None if amount is None else Money.rate(amount, INDEX_CURRENCY)


@cache
def _shipped() -> tuple[PublishedIndex, ...]:
    text = (FIXTURES / "reference" / "published-indices.csv").read_text(encoding="utf-8")
    return tuple(
        PublishedIndex(
            publisher=row["publisher"],
            gpu_model=row["gpu_model"],
            term_months=int(row["term_months"]),
            month=date.fromisoformat(f"{row['month']}-01"),
            index_usd=Decimal(row["index_usd"]),
            published_on=date.fromisoformat(row["published_on"]),
            credit=row["credit"],
        )
        for row in csv.DictReader(text.splitlines())
    )

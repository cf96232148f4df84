"""Shortlists from the published catalogue, which each process keeps until it changes."""

from collections import defaultdict
from collections.abc import Hashable
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING
from uuid import uuid4

from django.utils import timezone

from clustervet import schema
from clustervet.api.caching import PRICES, SHARED, cache_version
from clustervet.money import Money
from pricing.models import IndexValue
from pricing.products import product_name
from pricing.quotes import INDEX_CURRENCY, PriceKind
from pricing.services.current_prices import latest_quotes
from pricing.shortlist.records import (
    Candidate,
    KnownPrice,
    Listed,
    OthersTier,
    PublishedRating,
    Shortlist,
    ShortlistInputs,
)
from ratings.hardware.gpus import gpu_variant
from ratings.models import Cluster, Provider, PublishedTier, Rating
from ratings.records import ClusterSpec
from ratings.scoring.scorecard import Tier
from ratings.scoring.summary import RatingSummary
from ratings.services.disclosures import DISCLOSURES, marks_of
from ratings.services.facts import facts_of

if TYPE_CHECKING:
    from pricing.shortlist.ranking import Market


def shortlist(inputs: ShortlistInputs) -> Shortlist:
    return published_market().shortlist(inputs)


def published_market() -> "Market":
    """The same object until the day or the catalogue changes.

    Every model that it is made from must be given to `watch_tables`.
    """
    return _market(cache_version(SHARED, PRICES) or uuid4(), timezone.now().date())


@lru_cache(maxsize=1)
def _market(state: Hashable, today: date) -> "Market":
    from pricing.shortlist.ranking import Market

    return Market(_candidates(today), today)


def _candidates(today: date) -> list[Candidate]:
    ratings, quotes, indices = _ratings(), latest_quotes(today), _latest_indices(today)
    candidates, unplaced = [], dict(quotes)
    facts = facts_of({pk for pk, _ in quotes})
    tiers = _others_tiers(today)
    clusters = Cluster.objects.owned_by(None).select_related("provider")
    for cluster in clusters.prefetch_related(*DISCLOSURES):
        if rating := ratings.get(cluster.pk):
            rating.cluster, rating.read_on = cluster, today
        provider, variant = cluster.provider, gpu_variant(cluster.gpu_model)
        gpu = variant.id if variant else ""
        unplaced.pop((provider.pk, gpu), None)
        candidate = Candidate(
            listed=_listed(provider, cluster, rating),
            spec=cluster.spec,
            rating=_published(rating) if rating else None,
            quotes=tuple(quotes.get((provider.pk, gpu), ())),
            indices=tuple(indices.get((gpu, provider.invented), ())),
            facts=facts.get(provider.pk, ()),
            others_tier=tiers.get(provider.pk),
        )
        candidates.append(candidate)
    providers = {provider.pk: provider for provider in Provider.objects.owned_by(None)}
    return candidates + [
        Candidate(
            listed=_listed(providers[pk]),
            spec=ClusterSpec(gpu_model=product_name(gpu), region=region or None),
            quotes=tuple(price for price in prices if price.region == region),
            facts=facts[pk],
            others_tier=tiers.get(pk),
        )
        for (pk, gpu), prices in sorted(unplaced.items())
        if pk in providers
        for region in sorted({price.region for price in prices})
    ]


def _listed(
    provider: Provider, cluster: Cluster | None = None, rating: Rating | None = None
) -> Listed:
    return Listed(
        provider_id=provider.pk,
        provider=provider.name,
        invented=provider.invented,
        cluster_id=cluster.pk if cluster else None,
        cluster=cluster.name if cluster else None,
        marks=marks_of(rating) if rating else (),
    )


def _others_tiers(today: date) -> dict[int, OthersTier]:
    return {
        row.provider_id: OthersTier(
            publisher=row.publisher,
            edition=f"{row.scheme} {row.edition}",
            tier=row.tier,
            published_on=row.published_on,
            second_hand=row.transcribed,
            source=row.source,
        )
        for row in PublishedTier.unscoped.filter(published_on__lte=today).order_by("published_on")
    }


def _ratings() -> dict[int, Rating]:
    rows = Rating.unscoped.filter(status=Rating.Status.PUBLISHED, summary__isnull=False)
    return {rating.cluster_id: rating for rating in rows.defer("scorecard")}


def _published(rating: Rating) -> PublishedRating:
    return PublishedRating(
        id=rating.pk,
        tier=Tier(rating.tier),
        valid_until=rating.valid_until,
        summary=schema.load(RatingSummary, rating.summary),
    )


def _latest_indices(today: date) -> dict[tuple[str, bool], list[KnownPrice]]:
    """By GPU, and whether the prices are invented."""
    values = IndexValue.objects.filter(
        superseded_at=None, kind=PriceKind.FIRM, month__lte=f"{today:%Y-%m}"
    )
    latest = {
        (value.gpu_model, value.invented, value.term_months): KnownPrice(
            usd=Money.rate(value.index_usd, INDEX_CURRENCY),
            term_months=value.term_months,
            dated=date.fromisoformat(f"{value.month}-01"),
            basis=None,
            credit=value.credit,
        )
        for value in values.defer("sources").order_by("month")
        if value.index_usd
    }
    indices = defaultdict(list)
    for (gpu, invented, _), price in latest.items():
        indices[gpu, invented].append(price)
    return indices

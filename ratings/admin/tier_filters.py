from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from clustervet.admin.filters import ListFilter
from ratings.models import PublishedTier, Rating
from ratings.models.ratings import TierChoice
from ratings.scoring.scorecard import Tier
from ratings.scoring.standing import tier_range

_PUBLISHERS_ORDER = ("Platinum", "Gold", "Silver", "Bronze", "Participation Ribbon")


class TierFilter(ListFilter):
    """By the published tier, which for a provider is the lowest of its clusters'."""

    title = "ClusterVet tier"
    parameter_name = "tier"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*TierChoice.choices, ("none", "Not rated")]

    def keep(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        path = "cluster" if rows.model._meta.model_name == "cluster" else "cluster__provider"
        rated = Rating.unscoped.filter(status=Rating.Status.PUBLISHED, **{path: OuterRef("pk")})
        if value == "none":
            return rows.exclude(Exists(rated))
        if value not in TierChoice.values:
            return rows
        wanted = Tier(value)
        lower = [tier for tier in Tier if tier_range([tier, wanted])[0] != wanted]
        holding = rows.filter(Exists(rated.filter(tier=wanted)))
        return holding.exclude(Exists(rated.filter(tier__in=lower)))


class ClusterMaxFilter(ListFilter):
    title = "latest ClusterMAX edition"
    parameter_name = "clustermax"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        tiers = set(_latest_edition().values_list("tier", flat=True))
        medals = [tier for tier in _PUBLISHERS_ORDER if tier in tiers]
        ordered = [*medals, *sorted(tiers - {*medals}, reverse=True)]
        return [*((tier, tier) for tier in ordered), ("none", "Not listed")]

    def keep(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        if value == "none":
            return rows.exclude(pk__in=_latest_edition().values("provider"))
        listed = _latest_edition().filter(tier=value).values("provider")
        return rows.filter(pk__in=listed) if value else rows


def _latest_edition() -> QuerySet[PublishedTier]:
    tiers = PublishedTier.objects.owned_by(None).filter(scheme="ClusterMAX")
    return tiers.filter(edition=tiers.values("edition")[:1])

from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from ratings.models import PublishedTier, Rating
from ratings.models.ratings import TierChoice
from ratings.scoring.scorecard import Tier
from ratings.scoring.standing import tier_range

_PUBLISHERS_ORDER = ("Platinum", "Gold", "Silver", "Bronze", "Participation Ribbon")


class TierFilter(admin.SimpleListFilter):
    """By the published tier, which for a provider is the lowest of its clusters'."""

    title = "ClusterVet tier"
    parameter_name = "tier"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*TierChoice.choices, ("none", "Not rated")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        path = "cluster" if queryset.model._meta.model_name == "cluster" else "cluster__provider"
        rated = Rating.unscoped.filter(status=Rating.Status.PUBLISHED, **{path: OuterRef("pk")})
        if self.value() == "none":
            return queryset.exclude(Exists(rated))
        if self.value() not in TierChoice.values:
            return queryset
        wanted = Tier(str(self.value()))
        lower = [tier for tier in Tier if tier_range([tier, wanted])[0] != wanted]
        holding = queryset.filter(Exists(rated.filter(tier=wanted)))
        return holding.exclude(Exists(rated.filter(tier__in=lower)))


class ClusterMaxFilter(admin.SimpleListFilter):
    title = "latest ClusterMAX edition"
    parameter_name = "clustermax"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        tiers = set(_latest_edition().values_list("tier", flat=True))
        medals = [tier for tier in _PUBLISHERS_ORDER if tier in tiers]
        ordered = [*medals, *sorted(tiers - {*medals}, reverse=True)]
        return [*((tier, tier) for tier in ordered), ("none", "Not listed")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "none":
            return queryset.exclude(pk__in=_latest_edition().values("provider"))
        listed = _latest_edition().filter(tier=self.value()).values("provider")
        return queryset.filter(pk__in=listed) if self.value() else queryset


def _latest_edition() -> QuerySet[PublishedTier]:
    tiers = PublishedTier.objects.owned_by(None).filter(scheme="ClusterMAX")
    return tiers.filter(edition=tiers.values("edition")[:1])

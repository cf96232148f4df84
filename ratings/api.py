"""Providers, clusters and published ratings."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.routers import SimpleRouter

from clustervet.resources import ScopedViewSet, with_wording
from ratings.models import Cluster, Provider, Rating
from ratings.models.ratings import TierChoice
from ratings.scoring.scorecard import Tier
from ratings.standing import tier_range

_RATINGS = Rating.objects.exclude(status=Rating.Status.DRAFT).select_related("method")


def _with_current_rating(clusters: QuerySet[Cluster]) -> QuerySet[Cluster]:
    current = _RATINGS.filter(status=Rating.Status.PUBLISHED).defer("scorecard", "method__text")
    return clusters.prefetch_related(Prefetch("ratings", current, "current"))


class RatingSerializer(serializers.ModelSerializer[Rating]):
    provider = serializers.IntegerField(source="cluster.provider_id")
    method_version = serializers.CharField(source="method.version")

    class Meta:
        model = Rating
        fields = [
            "id", "provider", "cluster", "status", "tier", "proven", "ceiling", "coverage",
            "as_of", "valid_until", "method_version", "published_at", "ended_at",
        ]  # fmt: skip


class RatingDetailSerializer(RatingSerializer):
    scorecard = serializers.SerializerMethodField()

    class Meta(RatingSerializer.Meta):
        fields = [*RatingSerializer.Meta.fields, "scorecard"]

    def get_scorecard(self, rating: Rating) -> dict[str, Any]:
        return dict(with_wording(rating.scorecard))


class ClusterSerializer(serializers.ModelSerializer[Cluster]):
    rating = serializers.SerializerMethodField(help_text="Null until a rating is published.")

    class Meta:
        model = Cluster
        fields = [
            "id", "provider", "name", "site", "region", "gpu_model", "nodes", "form",
            "gpus_per_node", "fabric", "fabric_gbit_per_gpu", "scheduler", "rating",
        ]  # fmt: skip

    @extend_schema_field(RatingSerializer(allow_null=True))
    def get_rating(self, cluster: Any) -> Any:
        return RatingSerializer(cluster.current[0]).data if cluster.current else None


class ProviderSerializer(serializers.ModelSerializer[Provider]):
    aliases = serializers.StringRelatedField[Any](many=True)
    tier = serializers.SerializerMethodField(help_text="The lowest of its clusters' tiers.")
    best_tier = serializers.SerializerMethodField()
    clusters = ClusterSerializer(many=True, source="known_clusters")

    class Meta:
        model = Provider
        fields = [
            "id", "name", "aliases", "kind", "hq_country", "website", "invented", "source",
            "tier", "best_tier", "clusters",
        ]  # fmt: skip

    @extend_schema_field(serializers.ChoiceField(TierChoice.choices, allow_null=True))
    def get_tier(self, provider: Any) -> Tier | None:
        return _range(provider)[0]

    @extend_schema_field(serializers.ChoiceField(TierChoice.choices, allow_null=True))
    def get_best_tier(self, provider: Any) -> Tier | None:
        return _range(provider)[1]


def _range(provider: Any) -> tuple[Tier | None, Tier | None]:
    return tier_range([Tier(r.tier) for c in provider.known_clusters for r in c.current])


class ProviderViewSet(ScopedViewSet):
    """A provider with no published rating has a null tier."""

    queryset = Provider.objects.all()
    serializer_class = ProviderSerializer
    filterset_fields = ["kind", "hq_country", "invented"]
    search_fields = ["name", "aliases__name"]

    def get_queryset(self) -> QuerySet[Provider]:
        clusters = _with_current_rating(Cluster.objects.visible_to(self.request.user))
        known = Prefetch("clusters", clusters, "known_clusters")
        return super().get_queryset().prefetch_related("aliases", known)


class ClusterFilter(filters.FilterSet):
    # Plain numbers: a choice of records would tell a private id from one that does not exist.
    provider = filters.NumberFilter("provider_id")

    class Meta:
        model = Cluster
        fields = ["gpu_model", "region", "form", "fabric", "scheduler"]


class ClusterViewSet(ScopedViewSet):
    queryset = _with_current_rating(Cluster.objects.all())
    serializer_class = ClusterSerializer
    filterset_class = ClusterFilter
    search_fields = ["name", "provider__name", "site", "region", "gpu_model"]


class RatingFilter(filters.FilterSet):
    provider = filters.NumberFilter("cluster__provider_id")
    cluster = filters.NumberFilter("cluster_id")

    class Meta:
        model = Rating
        fields = ["tier", "status"]


class RatingViewSet(ScopedViewSet):
    """Every rating ever published, newest first. `?status=published` gives those in force."""

    queryset = _RATINGS.select_related("cluster").defer("scorecard", "method__text")
    filterset_class = RatingFilter
    search_fields = ["cluster__name", "cluster__provider__name"]

    def get_serializer_class(self) -> type[RatingSerializer]:
        return RatingDetailSerializer if self.detail else RatingSerializer


router = SimpleRouter()
router.register("providers", ProviderViewSet)
router.register("clusters", ClusterViewSet)
router.register("ratings", RatingViewSet)
urlpatterns = router.urls

"""A rating as the API shows it, today or as of an earlier day."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers

from clustervet.api.resources import CatalogueViewSet
from clustervet.api.shapes import shape
from clustervet.api.wording import with_wording
from clustervet.web.queries import only_value
from ratings.models import Conflict, Dispute, Rating
from ratings.scoring.scorecard import Scorecard
from ratings.services.disclosures import conflicts_of, disputes_of


class _AsOfQuery(serializers.Serializer[Any]):
    as_of = serializers.DateField(
        required=False, help_text="Show the ratings in force at the end of this day, in UTC."
    )


AS_OF = extend_schema(parameters=[_AsOfQuery])


class AsOfViewSet(CatalogueViewSet):
    query_keys = ("as_of",)

    @cached_property
    def as_of(self) -> date | None:
        given = only_value(self.request.query_params, "as_of") if self.request else None
        query = _AsOfQuery(data={"as_of": given} if given else {})
        query.is_valid(raise_exception=True)
        day: date | None = query.validated_data.get("as_of")
        return day

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "as_of": self.as_of}


class RatingOverrideSerializer(serializers.Serializer[Any]):
    criterion = serializers.CharField()
    status = serializers.CharField()
    reason = serializers.CharField()
    analyst = serializers.CharField()
    made_on = serializers.DateField()
    expires_on = serializers.DateField()


class DisputeSerializer(serializers.ModelSerializer[Dispute]):
    kind = serializers.CharField(help_text="Either dispute or reply.")
    status = serializers.CharField(help_text="Either open or resolved.")

    class Meta:
        model = Dispute
        fields = [
            "id", "rating", "kind", "status", "received_on", "statement", "response", "resolved_on",
        ]  # fmt: skip


class ConflictSerializer(serializers.ModelSerializer[Conflict]):
    analyst = serializers.CharField(source="analyst_name")

    class Meta:
        model = Conflict
        fields = ["analyst", "interest", "began_on", "ended_on"]


class RatingSerializer(serializers.ModelSerializer[Rating]):
    provider = serializers.IntegerField(source="cluster.provider_id")
    provider_name = serializers.CharField(source="cluster.provider.name")
    invented = serializers.BooleanField(source="cluster.provider.invented")
    cluster_name = serializers.CharField(source="cluster.name")
    method_version = serializers.CharField(source="method.version")
    expired = serializers.BooleanField(help_text="Some evidence is past `valid_until`.")
    overrides = RatingOverrideSerializer(many=True)
    disputes = serializers.SerializerMethodField()
    conflicts = serializers.SerializerMethodField()

    class Meta:
        model = Rating
        fields = [
            "id", "provider", "provider_name", "invented", "cluster", "cluster_name", "status",
            "tier", "expired", "proven", "ceiling", "coverage", "as_of", "valid_until",
            "method_version", "published_at", "ended_at", "withdrawal_reason", "overrides",
            "disputes", "conflicts",
        ]  # fmt: skip

    def to_representation(self, instance: Rating) -> dict[str, Any]:
        instance.read_on = self.context.get("as_of")
        return super().to_representation(instance)

    @extend_schema_field(DisputeSerializer(many=True))
    def get_disputes(self, rating: Rating) -> Any:
        return DisputeSerializer(disputes_of(rating, rating.read_on), many=True).data

    @extend_schema_field(ConflictSerializer(many=True))
    def get_conflicts(self, rating: Rating) -> Any:
        return ConflictSerializer(conflicts_of(rating, rating.read_on), many=True).data


@dataclass(frozen=True, kw_only=True)
class RatingScorecard(Scorecard):
    """Here and in each category and stage, `proven` is null while `coverage` is 0."""

    proven: float | None  # type: ignore[assignment]


class RatingDetailSerializer(RatingSerializer):
    scorecard = serializers.SerializerMethodField()

    class Meta(RatingSerializer.Meta):
        fields = [*RatingSerializer.Meta.fields, "scorecard"]

    @extend_schema_field(shape(RatingScorecard))
    def get_scorecard(self, rating: Rating) -> dict[str, Any]:
        card = dict(with_wording(rating.scorecard))
        for scored in (card, *card["categories"], *card["stages"]):
            if not scored["coverage"]:
                scored["proven"] = None
        return card

"""Test results, incidents and watched windows, and the method that grades them."""

from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet import schema
from clustervet.api.access import CatalogueReader
from clustervet.api.lists import IdFilter
from clustervet.api.long_lists import LongPagination
from clustervet.api.resources import ResourceViewSet
from clustervet.api.shapes import shape
from ratings.hardware.identity import may_be_one
from ratings.models import Evidence, Incident, MethodVersion, Rating, TestResult, WatchedWindow
from ratings.scoring.method import Method
from ratings.services.methods import method_in_force, rules_of

_STANDING = (Rating.Status.PUBLISHED, Rating.Status.SUPERSEDED)


class EvidenceSummarySerializer(serializers.ModelSerializer[Evidence]):
    sha256 = serializers.CharField(source="file.sha256", help_text="As a scorecard cites it.")
    private = serializers.SerializerMethodField()
    set_aside = serializers.SerializerMethodField(help_text="It counts towards nothing new.")

    class Meta:
        model = Evidence
        fields = ["name", "sha256", "tested_on", "tested_on_assumed", "private", "set_aside"]

    def get_private(self, evidence: Evidence) -> bool:
        return evidence.owner_id is not None

    def get_set_aside(self, evidence: Evidence) -> bool:
        return evidence.set_aside_at is not None


class _ReadingSerializer(serializers.ModelSerializer[Any]):
    cluster = serializers.IntegerField(source="evidence.cluster_id")
    invented = serializers.BooleanField(source="evidence.cluster.provider.invented")
    file = EvidenceSummarySerializer(source="evidence")


_ORIGIN = ("invented", "file", "line")


class TestResultSerializer(_ReadingSerializer):
    labels = serializers.DictField()

    class Meta:
        model = TestResult
        fields = [
            "id", "cluster", "metric", "value", "outcome", "text", "node", "nodes", "labels",
            *_ORIGIN,
        ]  # fmt: skip


class IncidentSerializer(_ReadingSerializer):
    class Meta:
        model = Incident
        ref_name = "RecordedIncident"
        fields = [
            "id", "cluster", "node", "rack", "cause", "kind", "injected", "occurred_at",
            "detected_at", "classified_at", "isolated_at", "recovered_at", "resumed_at",
            "detected_by", "action_correct", "shows_downtime", *_ORIGIN,
        ]  # fmt: skip


class WatchedWindowSerializer(_ReadingSerializer):
    class Meta:
        model = WatchedWindow
        fields = [
            "id",
            "cluster",
            "start",
            "end",
            "nodes",
            "names",
            "chosen_by",
            "shows_downtime",
            *_ORIGIN,
        ]


class _RatingFilter(IdFilter):
    def filter(self, rows: QuerySet[Any], value: int | None) -> QuerySet[Any]:
        if value is None:
            return rows
        cited = Evidence.unscoped.filter(cited_by=value, cited_by__status__in=_STANDING)
        return rows.filter(evidence__in=cited)


class _NodeFilter(filters.CharFilter):
    def filter(self, rows: QuerySet[Any], value: str) -> QuerySet[Any]:
        if not value:
            return rows
        written = rows.order_by().values_list("node", flat=True).distinct()
        return rows.filter(node__in=[name for name in written if may_be_one(name, value)])


class _ReadingFilter(filters.FilterSet):
    provider = IdFilter("evidence__cluster__provider_id")
    cluster = IdFilter("evidence__cluster_id")
    rating = _RatingFilter("evidence")
    sha256 = filters.CharFilter("evidence__file__sha256", help_text="Of the file.")


class TestResultFilter(_ReadingFilter):
    node = _NodeFilter()

    class Meta:
        model = TestResult
        fields = ["metric", "outcome", "node"]


class IncidentFilter(_ReadingFilter):
    node = _NodeFilter()
    since = filters.DateFilter("occurred_at", "date__gte")
    until = filters.DateFilter("occurred_at", "date__lte")

    class Meta:
        model = Incident
        fields = ["kind", "injected", "node"]


class _ReadingViewSet(ResourceViewSet):
    permission_classes = [CatalogueReader]
    pagination_class = LongPagination
    filterset_class = _ReadingFilter
    orderings = {"cluster": F("evidence__cluster_id"), "tested_on": F("evidence__tested_on")}

    def get_queryset(self) -> QuerySet[Any]:
        user = self.request.user
        # Asked file by file: a list of every visible file would grow with the whole catalogue.
        file = OuterRef("evidence__pk")
        citing = Rating.objects.visible_to(user).filter(status__in=_STANDING, cited_evidence=file)
        cited = Q(Exists(citing), evidence__owner=None)
        own = Exists(Evidence.objects.visible_to(user).filter(pk=file))
        rows = super().get_queryset().filter(cited | own).order_by("evidence_id", "id")
        return rows.select_related("evidence__file", "evidence__cluster__provider").defer(
            "evidence__parts", "evidence__notes", "evidence__hints"
        )


class TestResultViewSet(_ReadingViewSet):
    """Figures and checks, from your own files and from those that a published rating cites."""

    queryset = TestResult.unscoped.all()
    serializer_class = TestResultSerializer
    filterset_class = TestResultFilter
    search_fields = ["metric", "node", "text"]


class IncidentViewSet(_ReadingViewSet):
    """Faults, from your own files and from those that a published rating cites.

    Each is one file's record, so two files can describe the same fault.
    """

    queryset = Incident.unscoped.all()
    serializer_class = IncidentSerializer
    filterset_class = IncidentFilter
    search_fields = ["cause", "node", "rack"]


class WatchedWindowViewSet(_ReadingViewSet):
    """The fleet and the time that each log covers. Without one, incidents give no rate."""

    queryset = WatchedWindow.unscoped.all()
    serializer_class = WatchedWindowSerializer
    search_fields = ["evidence__name"]


class MethodVersionSerializer(serializers.ModelSerializer[MethodVersion]):
    in_force = serializers.SerializerMethodField()

    class Meta:
        model = MethodVersion
        fields = ["id", "version", "in_force", "adopted_at", "sha256"]

    def get_in_force(self, method: MethodVersion) -> bool:
        return bool(method == self.context["view"].in_force)


class MethodVersionDetailSerializer(MethodVersionSerializer):
    rules = serializers.SerializerMethodField()

    class Meta(MethodVersionSerializer.Meta):
        fields = [*MethodVersionSerializer.Meta.fields, "rules"]

    @extend_schema_field(shape(Method))
    def get_rules(self, method: MethodVersion) -> Any:
        return schema.dump(rules_of(method))


class MethodViewSet(ResourceViewSet):
    """Each version of the rating method that has been adopted, the latest first."""

    permission_classes = [CatalogueReader]
    queryset = MethodVersion.objects.exclude(adopted_at=None).order_by("-adopted_at")
    filterset_fields = ["version"]
    search_fields = ["version"]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.in_force = method_in_force()

    def get_serializer_class(self) -> type[MethodVersionSerializer]:
        return MethodVersionSerializer if self.action == "list" else MethodVersionDetailSerializer

    @action(detail=False)
    def current(self, request: Request) -> Response:
        """The method in force, with its criteria, weights and cut-offs."""
        return Response(self.get_serializer(self.in_force).data)

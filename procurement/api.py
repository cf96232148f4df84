"""An organisation's tenders, bids and dossiers."""

import io
from typing import Any

from django.conf import settings
from django.http import FileResponse
from django.urls import re_path
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action, api_view
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.routers import SimpleRouter

from clustervet.admin_base import user_of
from clustervet.exports import XLSX
from clustervet.intake.storage import attachment, download
from clustervet.jobs.api import JobSerializer
from clustervet.jobs.models import Job
from clustervet.resources import ScopedViewSet, file_action, with_wording
from procurement.models import Bid, Comparison, Dossier, Tender
from procurement.rendering.workbooks import comparison_workbook, questions_workbook
from procurement.services.dossiers import (
    contents_of,
    request_comparison,
    request_dossier,
    snapshot_of,
)


class TenderSerializer(serializers.ModelSerializer[Tender]):
    terms = serializers.JSONField(source="stored_terms")

    class Meta:
        model = Tender
        fields = ["id", "title", "terms", "bids", "created_at"]


class _IssuedSerializer(serializers.ModelSerializer[Any]):
    sha256 = serializers.CharField(source="pdf.sha256", help_text="Of the PDF.")


class DossierSerializer(_IssuedSerializer):
    revision = serializers.IntegerField(source="revision.number")
    pdf = serializers.HyperlinkedIdentityField("dossier-pdf")
    snapshot = serializers.HyperlinkedIdentityField("dossier-snapshot")
    questions = serializers.HyperlinkedIdentityField("dossier-questions")
    outdated_by = serializers.ListField(child=serializers.ChoiceField(Dossier.Cause.choices))
    changes = serializers.SerializerMethodField(help_text="What moved since the version before.")

    def get_changes(self, dossier: Dossier) -> list[dict[str, Any]]:
        return list(with_wording(dossier.changes))

    class Meta:
        model = Dossier
        fields = [
            "id", "bid", "number", "version", "revision", "language", "as_of", "verdict", "tier",
            "issued_at", "outdated_at", "outdated_by", "changes", "sha256", "pdf", "snapshot",
            "questions",
        ]  # fmt: skip


class ComparisonSerializer(_IssuedSerializer):
    pdf = serializers.HyperlinkedIdentityField("comparison-pdf")
    snapshot = serializers.HyperlinkedIdentityField("comparison-snapshot")
    workbook = serializers.HyperlinkedIdentityField("comparison-workbook")

    class Meta:
        model = Comparison
        fields = [
            "id",
            "tender",
            "version",
            "language",
            "as_of",
            "issued_at",
            "sha256",
            "pdf",
            "snapshot",
            "workbook",
        ]


class BidSerializer(serializers.ModelSerializer[Bid]):
    revision = serializers.IntegerField(source="revision.number")
    terms = serializers.JSONField(source="revision.stored_terms")
    dossier = DossierSerializer(source="latest_dossier", allow_null=True)

    class Meta:
        model = Bid
        fields = ["id", "tender", "name", "cluster", "revision", "terms", "dossier", "created_at"]


class IssueSerializer(serializers.Serializer[Any]):
    language = serializers.ChoiceField(settings.LANGUAGES, default="en")


def _language(request: Request) -> str:
    asked = IssueSerializer(data=request.data)
    asked.is_valid(raise_exception=True)
    return str(asked.validated_data["language"])


def _accepted(request: Request, job: Job) -> Response:
    location = reverse("job-detail", [job.pk], request=request)
    return Response(
        JobSerializer(job).data, status.HTTP_202_ACCEPTED, headers={"Location": location}
    )


_WORKBOOK = {(200, XLSX): OpenApiTypes.BINARY}
_PDF = {(200, "application/pdf"): OpenApiTypes.BINARY}


class TenderViewSet(ScopedViewSet):
    queryset = Tender.objects.prefetch_related("bids")
    serializer_class = TenderSerializer
    search_fields = ["title"]

    @extend_schema(request=IssueSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def comparison(self, request: Request, pk: str) -> Response:
        """Issue a comparison of the tender's bids."""
        tender, language = self.get_object(), _language(request)
        return _accepted(
            request, request_comparison(tender, language=language, user=user_of(request))
        )


class BidFilter(filters.FilterSet):
    tender = filters.NumberFilter("tender_id")


class BidViewSet(ScopedViewSet):
    queryset = Bid.objects.prefetch_related("revisions", "dossiers__pdf", "dossiers__revision")
    serializer_class = BidSerializer
    filterset_class = BidFilter
    search_fields = ["name", "cluster__provider__name"]

    @extend_schema(responses=_PDF)
    @file_action
    def dossier(self, request: Request, pk: str) -> FileResponse:
        """Download the bid's latest dossier."""
        dossier = self.get_object().latest_dossier
        if dossier is None:
            raise NotFound("No dossier has been issued for this bid. POST here to issue one.")
        return download(dossier.pdf, f"{dossier.file_stem}.pdf", "application/pdf")

    @extend_schema(request=IssueSerializer, responses={202: JobSerializer})
    @dossier.mapping.post
    def issue_dossier(self, request: Request, pk: str) -> Response:
        """Issue a dossier. If nothing has changed, the job's result is the latest one."""
        bid, language = self.get_object(), _language(request)
        return _accepted(request, request_dossier(bid, language=language, user=user_of(request)))


class _IssuedViewSet(ScopedViewSet):
    @extend_schema(responses=_PDF)
    @file_action
    def pdf(self, request: Request, pk: str) -> FileResponse:
        issued = self.get_object()
        return download(issued.pdf, f"{issued.file_stem}.pdf", "application/pdf")

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @file_action
    def snapshot(self, request: Request, pk: str) -> FileResponse:
        """The JSON that the PDF was rendered from."""
        issued = self.get_object()
        return download(issued.snapshot, f"{issued.file_stem}.json", "application/json")


class DossierFilter(filters.FilterSet):
    bid = filters.NumberFilter("bid_id")
    tender = filters.NumberFilter("bid__tender_id")


class DossierViewSet(_IssuedViewSet):
    queryset = Dossier.objects.select_related("pdf", "revision")
    serializer_class = DossierSerializer
    filterset_class = DossierFilter
    search_fields = ["number", "bid__name"]

    @extend_schema(responses=_WORKBOOK)
    @file_action
    def questions(self, request: Request, pk: str) -> FileResponse:
        """The questions alone, fit to send to the bidder."""
        dossier = self.get_object()
        workbook = questions_workbook(snapshot_of(dossier), language=dossier.language)
        return attachment(io.BytesIO(workbook), f"{dossier.file_stem}-questions.xlsx", XLSX)


class ComparisonViewSet(_IssuedViewSet):
    queryset = Comparison.objects.select_related("pdf")
    serializer_class = ComparisonSerializer
    filterset_class = BidFilter
    search_fields = ["tender__title"]

    @extend_schema(responses=_WORKBOOK)
    @file_action
    def workbook(self, request: Request, pk: str) -> FileResponse:
        comparison = self.get_object()
        workbook = comparison_workbook(contents_of(comparison), language=comparison.language)
        return attachment(io.BytesIO(workbook), f"{comparison.file_stem}.xlsx", XLSX)


class IssuedSerializer(serializers.Serializer[Any]):
    issued = serializers.BooleanField()
    dossier = DossierSerializer(allow_null=True)
    comparison = ComparisonSerializer(allow_null=True)


@extend_schema(responses=IssuedSerializer)
@api_view(["GET"])
def issued(request: Request, sha256: str) -> Response:
    """Whether this server issued the PDF with this hash to your organisation."""
    found = {
        name: model.objects.visible_to(request.user).filter(pdf__sha256=sha256.lower()).first()
        for name, model in (("dossier", Dossier), ("comparison", Comparison))
    }
    answer = {"issued": any(found.values()), **found}
    return Response(IssuedSerializer(answer, context={"request": request}).data)


router = SimpleRouter()
router.register("tenders", TenderViewSet)
router.register("bids", BidViewSet)
router.register("dossiers", DossierViewSet)
router.register("comparisons", ComparisonViewSet)
urlpatterns = [
    *router.urls,
    re_path(r"^issued/(?P<sha256>[0-9a-fA-F]{64})/$", issued, name="issued"),
]

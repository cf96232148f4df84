"""An organisation's dossiers and comparisons."""

import io
from typing import Any

from django.db.models import F
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.api.lists import IdFilter
from clustervet.api.resources import ScopedViewSet, file_action
from clustervet.api.wording import with_wording
from clustervet.files.exports import DOCX, XLSX
from clustervet.files.storage import attachment, download
from procurement.models import Cause, Comparison, Dossier
from procurement.rendering.workbooks import comparison_workbook
from procurement.services.workbooks import counter_offer_download, dossier_questions


class IssuedFileSerializer(serializers.ModelSerializer[Any]):
    sha256 = serializers.CharField(source="pdf.sha256", help_text="Of the PDF.")
    outdated_at = serializers.DateTimeField(
        source="stale_since", allow_null=True, help_text="Null while it is current."
    )
    outdated_by = serializers.ListField(
        source="stale_causes", child=serializers.ChoiceField(Cause.choices)
    )


class DossierSerializer(IssuedFileSerializer):
    revision = serializers.IntegerField(source="revision.number")
    pdf = serializers.HyperlinkedIdentityField("dossier-pdf")
    snapshot = serializers.HyperlinkedIdentityField("dossier-snapshot")
    questions = serializers.HyperlinkedIdentityField("dossier-questions")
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


class ComparisonSerializer(IssuedFileSerializer):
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
            "outdated_at",
            "outdated_by",
            "sha256",
            "pdf",
            "snapshot",
            "workbook",
        ]


WORKBOOK = {(200, XLSX): OpenApiTypes.BINARY}
PDF = {(200, "application/pdf"): OpenApiTypes.BINARY}


class TenderFilter(filters.FilterSet):
    tender = IdFilter("tender_id")


class IssuedViewSet(ScopedViewSet):
    orderings = {"outdated_at": F("stale_since")}

    @extend_schema(responses=PDF)
    @file_action
    def pdf(self, request: Request, pk: str) -> FileResponse:
        issued = self.get_object()
        return download(issued.pdf, f"{issued.file_stem}.pdf", "application/pdf", of=issued)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @file_action
    def snapshot(self, request: Request, pk: str) -> FileResponse:
        """The JSON that the PDF was rendered from."""
        issued = self.get_object()
        return download(issued.snapshot, f"{issued.file_stem}.json", "application/json", of=issued)


class DossierFilter(filters.FilterSet):
    bid = IdFilter("bid_id")
    tender = IdFilter("bid__tender_id")


class DossierViewSet(IssuedViewSet):
    """Every version of each bid's dossier, newest first."""

    queryset = Dossier.unscoped.select_related("pdf", "revision")
    serializer_class = DossierSerializer
    filterset_class = DossierFilter
    search_fields = ["number", "bid__name"]

    @extend_schema(responses=WORKBOOK)
    @file_action
    def questions(self, request: Request, pk: str) -> FileResponse:
        """The questions alone, fit to send to the bidder."""
        dossier = self.get_object()
        workbook = dossier_questions(dossier)
        return attachment(
            io.BytesIO(workbook), f"{dossier.file_stem}-questions.xlsx", XLSX, of=dossier
        )

    @extend_schema(responses={(200, DOCX): OpenApiTypes.BINARY})
    @file_action(url_path="counter-offer")
    def counter_offer(self, request: Request, pk: str) -> FileResponse:
        """Its asks as a letter to edit and send. It names no rival."""
        return counter_offer_download(self.get_object())


class ComparisonViewSet(IssuedViewSet):
    """Every version of each tender's comparison, newest first."""

    queryset = Comparison.unscoped.select_related("pdf")
    serializer_class = ComparisonSerializer
    filterset_class = TenderFilter
    search_fields = ["tender__title"]

    @extend_schema(responses=WORKBOOK)
    @file_action
    def workbook(self, request: Request, pk: str) -> FileResponse:
        comparison = self.get_object()
        workbook = comparison_workbook(comparison.contents, language=comparison.language)
        return attachment(io.BytesIO(workbook), f"{comparison.file_stem}.xlsx", XLSX, of=comparison)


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

"""Sending evidence, and seeing what was read from it."""

from typing import Any, cast

from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet import schema
from clustervet.accounts.models import Organisation
from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.lists import IdFilter
from clustervet.api.resources import (
    ReasonSerializer,
    RequestSerializer,
    ScopedViewSet,
    file_action,
    id_field,
)
from clustervet.api.shapes import SmallJsonParser
from clustervet.api.wording import with_wording
from clustervet.files.storage import download
from clustervet.intake.hints import Hints
from clustervet.jobs.models import Job
from ratings.models import Cluster, Evidence, Upload
from ratings.services import moving, removal
from ratings.services.evidence import correct_evidence
from ratings.services.upload_reports import report_on
from ratings.services.uploads import submit_upload


class EvidenceSerializer(serializers.ModelSerializer[Evidence]):
    sha256 = serializers.CharField(source="file.sha256")
    size_bytes = serializers.IntegerField(source="file.size_bytes")
    formats = serializers.ListField(child=serializers.CharField())
    private = serializers.SerializerMethodField()
    notes = serializers.SerializerMethodField(help_text="Warnings, or why it was not read.")
    download = serializers.HyperlinkedIdentityField("evidence-download")

    class Meta:
        model = Evidence
        fields = [
            "id", "cluster", "name", "private", "status", "formats", "notes", "tested_on",
            "tested_on_assumed", "nodes", "gpu_models", "sha256", "size_bytes", "uploaded_at",
            "set_aside_at", "set_aside_reason", "moved_to", "download", "supplied_by",
        ]  # fmt: skip

    def get_private(self, evidence: Evidence) -> bool:
        return evidence.owner_id is not None

    def get_notes(self, evidence: Evidence) -> list[dict[str, Any]]:
        return list(with_wording(evidence.notes))


class EvidenceDetailSerializer(EvidenceSerializer):
    class Meta(EvidenceSerializer.Meta):
        fields = [*EvidenceSerializer.Meta.fields, "hints", "parts"]


class NewEvidenceSerializer(RequestSerializer):
    cluster = id_field()
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)

    def get_fields(self) -> dict[str, Any]:
        hints = {name: serializers.CharField(required=False) for name in vars(Hints())}
        return super().get_fields() | hints


class EvidenceCorrectionSerializer(ReasonSerializer):
    def get_fields(self) -> dict[str, Any]:
        hints = {
            name: serializers.JSONField(required=False, allow_null=True) for name in vars(Hints())
        }
        return super().get_fields() | hints


class MoveSerializer(ReasonSerializer):
    cluster = id_field(help_text="A cluster, a bid's `cluster`, or a tranche's `tests_cluster`.")
    month = serializers.DateField(
        input_formats=["iso-8601", "%Y-%m"],
        default=None,
        help_text="For logs given the wrong month: the one that they watched, as 2027-04.",
    )


def _cluster(pk: int, owner: Organisation | None) -> Cluster:
    cluster = Cluster.objects.known_to(owner).filter(pk=pk).first()
    if cluster is None:
        raise ValidationError({"cluster": ["There is no such cluster."]})
    return cluster


def _mend(view: Any) -> Any:
    # Views that shared one `action` would share its options, and with them one schema.
    return action(detail=True, methods=["post"], parser_classes=[SmallJsonParser])(view)


class _RemovableViewSet(ScopedViewSet):
    @extend_schema(request=ReasonSerializer)
    @_mend
    def remove(self, request: Request, pk: str) -> Response:
        """Stop it counting. It is kept, and what rested on it is scored again or outdated."""
        record = self.get_object()
        removal.remove(record, user=user_of(request), **ReasonSerializer.read(request))
        return Response(self.get_serializer(record).data)

    @extend_schema(request=ReasonSerializer)
    @_mend
    def restore(self, request: Request, pk: str) -> Response:
        """Make what was removed count again."""
        record = self.get_object()
        removal.restore(record, user=user_of(request), **ReasonSerializer.read(request))
        return Response(self.get_serializer(record).data)

    @extend_schema(request=MoveSerializer)
    @_mend
    def move(self, request: Request, pk: str) -> Response:
        """Remove it here and add it to another cluster or month. The answer is the record there."""
        record, given = self.get_object(), MoveSerializer.read(request)
        cluster = _cluster(given["cluster"], record.owner)
        moved = moving.move(
            record, cluster, month=given["month"], reason=given["reason"], user=user_of(request)
        )
        return Response(self.get_serializer(moved).data)


class EvidenceFilter(filters.FilterSet):
    cluster = IdFilter("cluster_id")

    class Meta:
        model = Evidence
        fields = ["status"]


class EvidenceViewSet(_RemovableViewSet):
    """Analysts see and add shared evidence; procurement, its own organisation's."""

    queryset = Evidence.unscoped.select_related("file")
    filterset_class = EvidenceFilter
    search_fields = ["name", "cluster__name", "cluster__provider__name", "file__sha256"]
    parser_classes = [MultiPartParser]

    def get_serializer_class(self) -> type[EvidenceSerializer]:
        return EvidenceDetailSerializer if self.detail else EvidenceSerializer

    @extend_schema(request=NewEvidenceSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Send files or archives. The finished job's result names the upload and its report."""
        user = user_of(request)
        if not (user.curates or user.procures_for):
            raise PermissionDenied("Only analysts and procurement may add evidence.")
        given = NewEvidenceSerializer.read(request)
        files, owner = given.pop("files"), user.procures_for
        cluster = _cluster(given.pop("cluster"), owner)
        hints = schema.load(Hints, given)
        sent = [(file.name, file) for file in files]
        upload = submit_upload(cluster, sent, hints=hints, owner=owner, user=user)
        return accepted(request, cast(Job, upload.job))

    @extend_schema(request=EvidenceCorrectionSerializer)
    @_mend
    def correct(self, request: Request, pk: str) -> Response:
        """Replace the hints that are named, and read the file again. Null clears one."""
        evidence, given = self.get_object(), EvidenceCorrectionSerializer.read(request)
        reason = given.pop("reason")
        named = {key: value for key, value in (evidence.hints | given).items() if value is not None}
        correct_evidence(evidence, schema.load(Hints, named), reason=reason, user=user_of(request))
        return Response(self.get_serializer(evidence).data)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @file_action
    def download(self, request: Request, pk: str) -> FileResponse:
        evidence = self.get_object()
        return download(evidence.file, evidence.name, of=evidence)


class UploadSerializer(serializers.ModelSerializer[Upload]):
    class Meta:
        model = Upload
        fields = [
            "id",
            "cluster",
            "title",
            "job",
            "uploaded_at",
            "set_aside_at",
            "set_aside_reason",
            "moved_to",
        ]


class UploadDetailSerializer(UploadSerializer):
    report = serializers.SerializerMethodField()

    class Meta(UploadSerializer.Meta):
        fields = [*UploadSerializer.Meta.fields, "report"]

    def get_report(self, upload: Upload) -> dict[str, Any]:
        return report_on(upload).as_json()


class UploadFilter(filters.FilterSet):
    cluster = IdFilter("cluster_id")


class UploadViewSet(_RemovableViewSet):
    """Each upload's report of what was new, duplicate, partial or unread."""

    queryset = Upload.unscoped.all()
    filterset_class = UploadFilter
    search_fields = ["title", "cluster__name"]

    def get_serializer_class(self) -> type[UploadSerializer]:
        return UploadDetailSerializer if self.detail else UploadSerializer

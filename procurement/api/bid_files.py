"""The workbooks and TOML files that an organisation's bids were made and revised from."""

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.api.resources import ReasonSerializer, file_action
from clustervet.files.storage import download
from procurement.api.base import ISSUE_PARSERS, ProcurementViewSet
from procurement.api.bids import RevisionFilter
from procurement.api.file_shapes import BidFileSerializer
from procurement.models import BidFile
from procurement.services.bid_files import remove_file


class BidFileViewSet(ProcurementViewSet):
    """Each file that added or revised a bid, with the bidder's answers in words."""

    queryset = BidFile.unscoped.select_related("file", "revision", "created_by", "withdrawn_by")
    serializer_class = BidFileSerializer
    filterset_class = RevisionFilter
    search_fields = ["name", "bid__name"]

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @file_action
    def download(self, request: Request, pk: str) -> FileResponse:
        """The file as it was uploaded."""
        kept = self.get_object()
        return download(kept.file, kept.name, of=kept)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def remove(self, request: Request, pk: str) -> Response:
        """Take back what the file changed, in a new revision. Later edits stay."""
        return self._mend(remove_file)

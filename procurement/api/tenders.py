"""An organisation's tenders."""

import io

from django.db import transaction
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.resources import ReasonSerializer, file_action
from clustervet.files.exports import XLSX
from clustervet.files.storage import attachment
from procurement.api import file_shapes
from procurement.api import tender_shapes as shapes
from procurement.api.base import (
    ISSUE_PARSERS,
    ProcurementViewSet,
    checked_terms,
    merge_patch,
    named_cluster,
)
from procurement.api.documents import WORKBOOK
from procurement.models import Tender
from procurement.services.bid_files import add_from_file
from procurement.services.dossiers import request_comparison
from procurement.services.tenders import (
    add_tender,
    cancel_tender,
    locked,
    reopen_tender,
    save_tender,
)
from procurement.services.terms import read_upload
from procurement.services.workbooks import blank_workbook
from procurement.terms.tender import TenderTerms


class TenderViewSet(ProcurementViewSet):
    """Your organisation's tenders. `terms` has the keys of `tender.toml`."""

    queryset = Tender.unscoped.select_related("withdrawn_by").prefetch_related("bids", "awards")
    serializer_class = shapes.TenderSerializer
    search_fields = ["title"]

    @extend_schema(
        request=shapes.NewTenderSerializer,
        responses={200: shapes.TenderSerializer, 201: shapes.TenderSerializer},
    )
    def create(self, request: Request) -> Response:
        """Create a tender. The same terms again answer 200; others under its title, 409."""
        owner = self._organisation()
        terms = checked_terms(TenderTerms, shapes.NewTenderSerializer.read(request)["terms"])
        tender, new = add_tender(owner, terms, user=user_of(request))
        return self._answer(tender, self.serializer_class, created=new)

    @extend_schema(request=shapes.TenderChangeSerializer)
    def update(self, request: Request, pk: str) -> Response:
        """Replace the terms."""
        tender, given = self.get_object(), shapes.TenderChangeSerializer.read(request)
        with transaction.atomic():
            tender = locked(tender)
            before = tender.stored_terms
            asked = (
                merge_patch(before, given["terms"]) if request.method == "PATCH" else given["terms"]
            )
            terms = checked_terms(TenderTerms, asked)
            save_tender(tender, terms, user=user_of(request), reason=given["reason"])
        return self._answer(tender, self.serializer_class)

    @extend_schema(request=shapes.TenderPatchSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change the terms that are named. Null clears one, and a list is replaced whole."""
        return self.update(request, pk)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def cancel(self, request: Request, pk: str) -> Response:
        """Close the tender with no award. Its bids and documents are kept."""
        return self._mend(cancel_tender)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reopen(self, request: Request, pk: str) -> Response:
        """Open a cancelled tender again."""
        return self._mend(reopen_tender)

    @extend_schema(request=shapes.IssueSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def comparison(self, request: Request, pk: str) -> Response:
        """Issue a comparison of the tender's bids."""
        tender, given = self.get_object(), shapes.IssueSerializer.read(request)
        job = request_comparison(tender, user=user_of(request), **given)
        return accepted(request, job)

    @extend_schema(responses=WORKBOOK)
    @file_action(url_path="bid-workbook", parser_classes=[MultiPartParser])
    def bid_workbook(self, request: Request, pk: str) -> FileResponse:
        """An empty workbook for a bidder to fill in."""
        tender = self.get_object()
        return attachment(io.BytesIO(blank_workbook(tender)), "bid.xlsx", XLSX, of=tender)

    @extend_schema(
        request=file_shapes.NewBidWorkbookSerializer,
        responses=dict.fromkeys((200, 201), file_shapes.AddedBidSerializer),
    )
    @bid_workbook.mapping.post
    def add_from_workbook(self, request: Request, pk: str) -> Response:
        """Add a bid from a filled workbook. `doubts` says if it seems to belong to another."""
        tender, given = self.get_object(), file_shapes.NewBidWorkbookSerializer.read(request)
        # The caller names a new bid, for which another's workbook is a common start.
        bid, new, doubts = add_from_file(
            tender,
            given["name"],
            read_upload(given["file"]),
            name=given["file"].name,
            cluster=named_cluster(tender, given),
            anyway=True,
            user=user_of(request),
        )
        answer = self._answer(bid, shapes.BidSerializer, created=new)
        answer.data["doubts"] = list(map(str, doubts))
        return answer

"""An organisation's tenders, bids and awards: reading, creating and changing them."""

import io
from dataclasses import replace
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import Model
from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.parsers import FormParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.routers import SimpleRouter

from clustervet.accounts.models import Organisation
from clustervet.accounts.signed_in import user_of
from clustervet.api.lists import IdFilter
from clustervet.errors import InputError
from clustervet.exports import XLSX
from clustervet.intake.storage import attachment, download
from clustervet.jobs.api import JobSerializer, accepted
from clustervet.messages import Message, msg
from clustervet.resources import ScopedViewSet, file_action
from clustervet.shapes import TermsJsonParser
from clustervet.wording import word
from procurement import api_shapes as shapes
from procurement.api import PDF, WORKBOOK, TenderFilter
from procurement.models import Award, Bid, ContractTerms, Tender
from procurement.services.awards import record_award
from procurement.services.dossiers import request_comparison, request_dossier
from procurement.services.tenders import add_bid, add_tender, record_bid, save_tender
from procurement.services.terms import terms_from_file, terms_from_table
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster
from ratings.services.methods import method_in_force, rules_of

_Terms = TypeVar("_Terms", TenderTerms, BidTerms)
_ISSUE_PARSERS = [TermsJsonParser, FormParser, MultiPartParser]
_BID_RESPONSES = {200: shapes.BidSerializer, 201: shapes.BidSerializer}


class ProcurementViewSet(ScopedViewSet):
    parser_classes = [TermsJsonParser]

    def _organisation(self) -> Organisation:
        owner = user_of(self.request).procures_for
        if owner is None:
            raise PermissionDenied(
                word(msg("api.not_procurement", "Only procurement may do this."))
            )
        return owner

    def _answer(self, record: Model, serializer: Any, *, created: bool = False) -> Response:
        fresh = type(record)._default_manager.get(pk=record.pk)
        body = serializer(fresh, context=self.get_serializer_context()).data
        address = reverse(f"{record._meta.model_name}-detail", [record.pk], request=self.request)
        return Response(body, 201 if created else 200, headers={"Location": address})

    def _add_bid(self, tender: Tender, given: dict[str, Any], terms: BidTerms) -> Response:
        cluster = None
        if given.get("cluster"):
            cause = msg("api.no_cluster", "There is no such cluster.")
            cluster = named_record(Cluster.objects.known_to(tender.owner), given, "cluster", cause)
        bid, new = add_bid(
            tender, given["name"], terms, cluster=cluster, user=user_of(self.request)
        )
        return self._answer(bid, shapes.BidSerializer, created=new)


class TenderViewSet(ProcurementViewSet):
    """Your organisation's tenders. `terms` has the keys of `tender.toml`."""

    queryset = Tender.objects.select_related("award").prefetch_related("bids")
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
            tender = _locked(tender)
            before = tender.stored_terms
            asked = _merged(before, given["terms"]) if request.method == "PATCH" else given["terms"]
            terms = checked_terms(TenderTerms, asked)
            save_tender(tender, terms, user=user_of(request), reason=given["reason"])
        return self._answer(tender, self.serializer_class)

    @extend_schema(request=shapes.TenderPatchSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change the terms that are named. Null clears one, and a list is replaced whole."""
        return self.update(request, pk)

    @extend_schema(request=shapes.IssueSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=_ISSUE_PARSERS)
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
        return _workbook(tender, None, "bid", of=tender)

    @extend_schema(request=shapes.NewBidWorkbookSerializer, responses=_BID_RESPONSES)
    @bid_workbook.mapping.post
    def add_from_workbook(self, request: Request, pk: str) -> Response:
        """Add a bid from a filled workbook."""
        tender, given = self.get_object(), shapes.NewBidWorkbookSerializer.read(request)
        return self._add_bid(tender, given, terms_from_file(given["file"], name=given["file"].name))


class BidViewSet(ProcurementViewSet):
    """Bids, with their latest terms and dossier. `terms` has the keys of `bid.toml`."""

    queryset = Bid.objects.prefetch_related("revisions", "dossiers__pdf", "dossiers__revision")
    serializer_class = shapes.BidSerializer
    filterset_class = TenderFilter
    search_fields = ["name", "cluster__provider__name"]

    @extend_schema(request=shapes.NewBidSerializer, responses=_BID_RESPONSES)
    def create(self, request: Request) -> Response:
        """Add a bid. The same bid again answers 200; another under its name, 409."""
        tenders = Tender.objects.owned_by(self._organisation())
        given = shapes.NewBidSerializer.read(request)
        tender = named_record(
            tenders, given, "tender", msg("api.no_tender", "There is no such tender.")
        )
        return self._add_bid(tender, given, checked_terms(BidTerms, given["terms"]))

    @extend_schema(request=shapes.BidChangeSerializer)
    def update(self, request: Request, pk: str) -> Response:
        """Replace the terms. If they differ, this adds a revision."""
        bid, asked = self.get_object(), shapes.BidChangeSerializer.read(request)["terms"]
        with transaction.atomic():
            latest = _locked(bid.tender).bids.get(pk=bid.pk).revision
            whole = _merged(latest.stored_terms, asked) if request.method == "PATCH" else asked
            return self._revise(bid, checked_terms(BidTerms, whole))

    @extend_schema(request=shapes.BidPatchSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change the terms that are named. Null clears one, and a list is replaced whole."""
        return self.update(request, pk)

    def _revise(self, bid: Bid, terms: BidTerms) -> Response:
        revised = record_bid(bid.tender, bid.name, terms, user=user_of(self.request))
        return self._answer(revised, self.serializer_class)

    @extend_schema(responses=WORKBOOK)
    @file_action(parser_classes=[MultiPartParser])
    def workbook(self, request: Request, pk: str) -> FileResponse:
        """The bid's latest terms, as a workbook."""
        bid = self.get_object()
        return _workbook(bid.tender, bid.revision.terms, bid.name, of=bid)

    @extend_schema(request=shapes.BidWorkbookSerializer, responses=shapes.BidSerializer)
    @workbook.mapping.post
    def revise_from_workbook(self, request: Request, pk: str) -> Response:
        """Replace the terms with a workbook's. If they differ, this adds a revision."""
        bid, given = self.get_object(), shapes.BidWorkbookSerializer.read(request)
        return self._revise(bid, terms_from_file(given["file"], name=given["file"].name))

    @extend_schema(responses=PDF)
    @file_action(parser_classes=_ISSUE_PARSERS)
    def dossier(self, request: Request, pk: str) -> FileResponse:
        """Download the bid's latest dossier."""
        dossier = self.get_object().latest_dossier
        if dossier is None:
            cause = msg("api.no_dossier", "This bid has no dossier yet. POST here to issue one.")
            raise NotFound(word(cause))
        return download(dossier.pdf, f"{dossier.file_stem}.pdf", "application/pdf", of=dossier)

    @extend_schema(request=shapes.IssueSerializer, responses={202: JobSerializer})
    @dossier.mapping.post
    def issue_dossier(self, request: Request, pk: str) -> Response:
        """Issue a dossier. If nothing has changed, the job's result is the latest one."""
        bid, given = self.get_object(), shapes.IssueSerializer.read(request)
        job = request_dossier(bid, user=user_of(request), **given)
        return accepted(request, job)


class RevisionFilter(filters.FilterSet):
    bid = IdFilter("bid_id")
    tender = IdFilter("bid__tender_id")


class RevisionViewSet(ScopedViewSet):
    """Every set of terms that a bid has had, newest first. They never change."""

    queryset = ContractTerms.objects.select_related("created_by")
    serializer_class = shapes.BidRevisionSerializer
    filterset_class = RevisionFilter
    search_fields = ["bid__name"]


class AwardViewSet(ProcurementViewSet):
    """Which bid won each tender, why, and on which documents."""

    queryset = Award.objects.select_related("decided_by")
    serializer_class = shapes.AwardSerializer
    filterset_class = TenderFilter
    search_fields = ["tender__title", "bid__name", "reason"]

    @extend_schema(
        request=shapes.NewAwardSerializer,
        responses={200: shapes.AwardSerializer, 201: shapes.AwardSerializer},
    )
    def create(self, request: Request) -> Response:
        """Award a tender, for good, to a bid that has a current dossier."""
        bids = Bid.objects.owned_by(self._organisation())
        given = shapes.NewAwardSerializer.read(request)
        bid = named_record(bids, given, "bid", msg("api.no_bid", "There is no such bid."))
        new = not Award.objects.filter(tender=bid.tender_id).exists()
        award = record_award(bid, reason=given["reason"], by=user_of(request))
        return self._answer(award, self.serializer_class, created=new)


def named_record(records: Any, given: dict[str, Any], field: str, missing: Message) -> Any:
    """Another organisation's id gets the same answer as one that does not exist."""
    record = records.filter(pk=given[field]).first()
    if record is None:
        raise InputError(missing, place=field)
    return record


def _locked(tender: Tender) -> Tender:
    return Tender.objects.select_for_update().get(pk=tender.pk)


def _merged(stored: Any, patch: Any) -> Any:
    """A JSON merge patch, as in RFC 7396."""
    if not isinstance(patch, dict):
        return patch
    base = stored if isinstance(stored, dict) else {}
    whole = base | {key: _merged(base.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in whole.items() if value is not None}


def checked_terms(kind: type[_Terms], table: dict[str, Any], field: str = "terms") -> _Terms:
    try:
        return terms_from_table(kind, table)
    except InputError as error:
        placed = [replace(p, place=f"{field}.{p.place}".rstrip(".")) for p in error.problems]
        raise InputError.of(placed) from None


def _workbook(tender: Tender, bid: BidTerms | None, stem: str, *, of: Model) -> FileResponse:
    from procurement.terms.workbook import bid_workbook

    content = bid_workbook(tender.terms, rules_of(method_in_force()), bid)
    return attachment(io.BytesIO(content), f"{stem}.xlsx", XLSX, of=of)


router = SimpleRouter()
router.register("tenders", TenderViewSet)
router.register("bids", BidViewSet)
router.register("bid-revisions", RevisionViewSet, "bid-revision")
router.register("awards", AwardViewSet)
urlpatterns = router.urls

"""An organisation's contracts, and the acceptance reports, statements and claims under them."""

from typing import Any

from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.lists import IdFilter
from clustervet.api.resources import file_action
from clustervet.files.storage import download
from clustervet.i18n.messages import msg
from procurement.api import contract_shapes as shapes
from procurement.api.base import ProcurementViewSet, checked_terms, named_record
from procurement.api.documents import PDF, IssuedViewSet
from procurement.models import AcceptanceReport, Award, Claim, Contract, Statement, Tranche
from procurement.services.acceptance import record_delivery, request_report
from procurement.services.claims import move_claim
from procurement.services.contracts import contract_from_award, enter_contract
from procurement.services.statements import request_statement
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster

_DETAIL = shapes.ContractDetailSerializer


class ContractViewSet(ProcurementViewSet):
    """Contracts, with their terms as signed. `terms` has the keys of `bid.toml`."""

    queryset = Contract.unscoped.prefetch_related("tranches")
    search_fields = ["title", "cluster__provider__name"]

    def get_serializer_class(self) -> Any:
        return _DETAIL if self.detail else shapes.ContractSerializer

    @extend_schema(request=shapes.NewContractSerializer, responses={200: _DETAIL, 201: _DETAIL})
    def create(self, request: Request) -> Response:
        """Make an award into a contract, or enter one that was signed elsewhere."""
        owner, given = self._organisation(), shapes.NewContractSerializer.read(request)
        terms = checked_terms(BidTerms, given["terms"]) if "terms" in given else None
        signing: dict[str, Any] = {
            key: given[key] for key in ("signed_on", "timezone", "reference")
        }
        signing["user"] = user_of(request)
        known = set(Contract.objects.owned_by(owner).values_list("pk", flat=True))
        if terms and "tender" in given:
            cluster = None
            if "cluster" in given:
                cause = msg("api.no_cluster", "There is no such cluster.")
                cluster = named_record(Cluster.objects.known_to(owner), given, "cluster", cause)
            tender = checked_terms(TenderTerms, given["tender"], "tender")
            contract = enter_contract(owner, tender, terms, cluster=cluster, **signing)
        else:
            cause = msg("api.no_award", "There is no such award.")
            award = named_record(Award.objects.owned_by(owner), given, "award", cause)
            contract = contract_from_award(award, terms=terms, **signing)
        return self._answer(contract, _DETAIL, created=contract.pk not in known)

    @extend_schema(request=shapes.NewStatementSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def statement(self, request: Request, pk: str) -> Response:
        """Draw up a month's statement from the logs, and draft the claim for any credit."""
        contract, given = self.get_object(), shapes.NewStatementSerializer.read(request)
        job = request_statement(contract, user=user_of(request), **given)
        return accepted(request, job)


class ContractFilter(filters.FilterSet):
    contract = IdFilter("contract_id")


class TrancheViewSet(ProcurementViewSet):
    """The deliveries under each contract."""

    queryset = Tranche.unscoped.all()
    serializer_class = shapes.ContractTrancheSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title"]

    @extend_schema(request=shapes.DeliverySerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Record the day of delivery."""
        tranche, given = self.get_object(), shapes.DeliverySerializer.read(request)
        record_delivery(tranche, given["delivered_on"], user=user_of(request))
        return self._answer(tranche, self.serializer_class)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def report(self, request: Request, pk: str) -> Response:
        """Issue an acceptance report from the tests that were uploaded."""
        tranche = self.get_object()
        job = request_report(tranche, user=user_of(request))
        return accepted(request, job)


class ReportFilter(filters.FilterSet):
    contract = IdFilter("tranche__contract_id")
    tranche = IdFilter("tranche_id")


class AcceptanceReportViewSet(IssuedViewSet):
    """Every version of each tranche's report, newest first."""

    queryset = AcceptanceReport.unscoped.select_related("pdf")
    serializer_class = shapes.AcceptanceReportSerializer
    filterset_class = ReportFilter
    search_fields = ["tranche__contract__title"]


class StatementViewSet(IssuedViewSet):
    """Every version of each month's statement, latest first. Null means unknown."""

    queryset = Statement.unscoped.select_related("pdf")
    serializer_class = shapes.MonthlyStatementSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title"]

    @extend_schema(responses=PDF)
    @file_action(url_path="pdf-without-prices")
    def pdf_without_prices(self, request: Request, pk: str) -> FileResponse:
        """For the teams who use a cluster that you rent."""
        statement = self.get_object()
        name = f"{statement.file_stem}-without-prices.pdf"
        return download(statement.pdf_without_prices, name, "application/pdf", of=statement)


class ClaimViewSet(ProcurementViewSet):
    """A claim is drafted for each month whose statement shows a credit."""

    queryset = Claim.unscoped.select_related("statement")
    serializer_class = shapes.ClaimSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title", "note"]

    @extend_schema(request=shapes.ClaimChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Record that it was sent, paid or refused."""
        claim, given = self.get_object(), shapes.ClaimChangeSerializer.read(request)
        claim = move_claim(claim, user=user_of(request), **given)
        return self._answer(claim, self.serializer_class)

    @extend_schema(responses=PDF)
    @file_action
    def pdf(self, request: Request, pk: str) -> FileResponse:
        """The letter to send to the provider."""
        claim = self.get_object()
        return download(claim.pdf, f"{claim.file_stem}.pdf", "application/pdf", of=claim)

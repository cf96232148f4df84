"""An organisation's contracts, and the acceptance reports and statements under them."""

from typing import Any

from django.db import transaction
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet import schema
from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.lists import IdFilter
from clustervet.api.resources import ReasonSerializer
from clustervet.api.shapes import as_json, shape
from clustervet.i18n.messages import msg
from procurement.api import contract_shapes as shapes
from procurement.api.base import (
    ISSUE_PARSERS,
    ProcurementViewSet,
    checked_terms,
    merge_patch,
    named_record,
)
from procurement.api.documents import IssuedViewSet
from procurement.api.live import MonthSoFar, month_so_far
from procurement.models import (
    AcceptanceReport,
    Amendment,
    Award,
    Contract,
    Tranche,
)
from procurement.services import acceptance
from procurement.services.amendments import (
    agreement_of,
    amend_contract,
    end_contract,
    reinstate_amendment,
    reinstate_contract,
    undo_end,
    withdraw_amendment,
    withdraw_contract,
)
from procurement.services.contract_lock import lock_contract
from procurement.services.contracts import contract_from_award, enter_contract
from procurement.services.statements import request_statement
from procurement.services.tranche_nodes import name_nodes
from procurement.terms.amending import Agreement
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster

_DETAIL = shapes.ContractDetailSerializer


class ContractViewSet(ProcurementViewSet):
    """Contracts. `terms` has the keys of `bid.toml`, as corrected and before any amendment."""

    queryset = Contract.unscoped.select_related("withdrawn_by").prefetch_related("tranches")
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

    @extend_schema(responses=shape(MonthSoFar))
    @action(detail=True)
    def live(self, request: Request, pk: str) -> Response:
        """Where the running month stands, by the contract's monitoring."""
        return Response(as_json(month_so_far(self.get_object())))

    @extend_schema(responses=shapes.AmendmentSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def amendments(self, request: Request, pk: str) -> Response:
        """Its corrections and amendments, newest first."""
        versions = self.get_object().amendments.select_related("created_by", "withdrawn_by")
        return Response(shapes.AmendmentSerializer(versions, many=True).data)

    @extend_schema(request=shapes.NewAmendmentSerializer, responses={200: _DETAIL, 201: _DETAIL})
    @amendments.mapping.post
    @transaction.atomic
    def amend(self, request: Request, pk: str) -> Response:
        """Amend it from a day, or correct it from the start. 200 if it says so already."""
        contract, patch = self.get_object(), shapes.NewAmendmentSerializer.read(request)
        day, reason = patch.pop("effective_on"), patch.pop("reason")
        lock_contract(contract)
        table = merge_patch(schema.dump(agreement_of(contract, day), brief=True), patch)
        table["terms"] = schema.dump(checked_terms(BidTerms, table["terms"]))
        agreement, user = schema.load(Agreement, table), user_of(request)
        made = amend_contract(contract, agreement, effective_on=day, reason=reason, user=user)
        return self._answer(contract, _DETAIL, created=made is not None)

    @extend_schema(request=shapes.EndSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def end(self, request: Request, pk: str) -> Response:
        """End it before its term does."""
        return self._mend(end_contract, shapes.EndSerializer)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS, url_path="end/undo")
    def undo_end(self, request: Request, pk: str) -> Response:
        """Let it run to the end of its term again."""
        return self._mend(undo_end)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def withdraw(self, request: Request, pk: str) -> Response:
        """For one that was entered by mistake. Its documents still download."""
        return self._mend(withdraw_contract)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reinstate(self, request: Request, pk: str) -> Response:
        """Take back its withdrawal."""
        return self._mend(reinstate_contract)


class ContractFilter(filters.FilterSet):
    contract = IdFilter("contract_id")


class AmendmentViewSet(ProcurementViewSet):
    """Each version of a contract after the first. Add one at `contracts/ID/amendments/`."""

    queryset = Amendment.unscoped.select_related("created_by", "withdrawn_by")
    serializer_class = shapes.AmendmentSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title", "reason"]

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def withdraw(self, request: Request, pk: str) -> Response:
        """The contract then reads as if it had not been made."""
        return self._mend(withdraw_amendment)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reinstate(self, request: Request, pk: str) -> Response:
        """Take back its withdrawal."""
        return self._mend(reinstate_amendment)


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
        acceptance.record_delivery(tranche, given["delivered_on"], user=user_of(request))
        return self._answer(tranche, self.serializer_class)

    @extend_schema(request=shapes.NodeNamesSerializer)
    @action(detail=True, methods=["post"])
    def nodes(self, request: Request, pk: str) -> Response:
        """Name its nodes, so that only their outages count. Statements follow."""
        tranche, given = self.get_object(), shapes.NodeNamesSerializer.read(request)
        names = ",".join(given["names"])
        name_nodes(tranche, names=names, reason=given["reason"], user=user_of(request))
        return self._answer(tranche, self.serializer_class)

    @extend_schema(request=None, responses={202: JobSerializer})
    @action(detail=True, methods=["post"])
    def report(self, request: Request, pk: str) -> Response:
        """Issue an acceptance report from the tests that were uploaded."""
        tranche = self.get_object()
        job = acceptance.request_report(tranche, user=user_of(request))
        return accepted(request, job)

    @extend_schema(request=shapes.DeliveryCorrectionSerializer)
    @action(
        detail=True, methods=["post"], parser_classes=ISSUE_PARSERS, url_path="delivery/correct"
    )
    def correct_delivery(self, request: Request, pk: str) -> Response:
        """Give the right day of delivery."""
        return self._mend(acceptance.correct_delivery, shapes.DeliveryCorrectionSerializer)

    @extend_schema(request=ReasonSerializer)
    @action(
        detail=True, methods=["post"], parser_classes=ISSUE_PARSERS, url_path="delivery/withdraw"
    )
    def withdraw_delivery(self, request: Request, pk: str) -> Response:
        """For a delivery that did not happen."""
        return self._mend(acceptance.withdraw_delivery)


class ReportFilter(filters.FilterSet):
    contract = IdFilter("tranche__contract_id")
    tranche = IdFilter("tranche_id")


class AcceptanceReportViewSet(IssuedViewSet, ProcurementViewSet):
    """Every version of each tranche's report, newest first."""

    queryset = AcceptanceReport.unscoped.select_related("pdf", "withdrawn_by")
    serializer_class = shapes.AcceptanceReportSerializer
    filterset_class = ReportFilter
    search_fields = ["tranche__contract__title"]

    @extend_schema(request=shapes.ReportCorrectionSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def correct(self, request: Request, pk: str) -> Response:
        """Withdraw it for a new version, from the tests now on record."""
        report, given = self.get_object(), shapes.ReportCorrectionSerializer.read(request)
        job = acceptance.request_correction(report, user=user_of(request), **given)
        return accepted(request, job)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def withdraw(self, request: Request, pk: str) -> Response:
        """Its verdict no longer counts. Its PDF still downloads."""
        return self._mend(acceptance.withdraw_report)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reinstate(self, request: Request, pk: str) -> Response:
        """Take back its withdrawal."""
        return self._mend(acceptance.reinstate_report)

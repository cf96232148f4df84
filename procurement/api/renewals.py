"""Each contract's renewal: its deadline, its briefs, the decision and the next tender."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.resources import RequestSerializer
from clustervet.api.shapes import as_json, shape
from procurement.api.base import ISSUE_PARSERS, ProcurementViewSet
from procurement.api.contracts import ContractFilter
from procurement.api.documents import IssuedFileSerializer, IssuedViewSet
from procurement.api.tender_shapes import IssueSerializer
from procurement.models import Contract, Renewal, RenewalBrief
from procurement.renewal.deadline import Deadline
from procurement.services import renewals
from procurement.services.renewal_briefs import request_brief


class RenewalBriefSerializer(IssuedFileSerializer):
    pdf = serializers.HyperlinkedIdentityField("renewal-brief-pdf")
    snapshot = serializers.HyperlinkedIdentityField("renewal-brief-snapshot")

    class Meta:
        model = RenewalBrief
        fields = [
            "id", "contract", "version", "language", "as_of", "issued_at", "outdated_at",
            "outdated_by", "sha256", "pdf", "snapshot",
        ]  # fmt: skip


class RenewalBriefViewSet(IssuedViewSet):
    """Every version of each contract's renewal brief, newest first."""

    queryset = RenewalBrief.unscoped.select_related("pdf")
    serializer_class = RenewalBriefSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title"]


class ContractRenewalSerializer(serializers.ModelSerializer[Contract]):
    deadline = serializers.SerializerMethodField()
    decision = serializers.SerializerMethodField()
    next_tender = serializers.SerializerMethodField()

    @extend_schema_field(shape(Deadline))
    def get_deadline(self, contract: Contract) -> Any:
        return as_json(renewals.deadline_of(contract))

    def get_decision(self, contract: Contract) -> str:
        return renewals.renewal_of(contract).decision

    def get_next_tender(self, contract: Contract) -> int | None:
        return renewals.renewal_of(contract).next_tender_id

    class Meta:
        model = Contract
        fields = ["id", "title", "ended_on", "deadline", "decision", "next_tender"]


class RenewalDecisionSerializer(RequestSerializer):
    decision = serializers.ChoiceField(Renewal.Decision.choices)


class RenewalViewSet(ProcurementViewSet):
    """One for each contract, under the contract's own id."""

    queryset = Contract.unscoped.select_related("snapshot").prefetch_related(
        "amendments__snapshot", "renewals"
    )
    serializer_class = ContractRenewalSerializer
    search_fields = ["title"]

    @extend_schema(request=RenewalDecisionSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Record the decision, which stops the reminders. The provider is told nothing."""
        contract, given = self.get_object(), RenewalDecisionSerializer.read(request)
        renewals.record_decision(contract, user=user_of(request), **given)
        return Response(ContractRenewalSerializer(self.get_object()).data)

    @extend_schema(request=IssueSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def brief(self, request: Request, pk: str) -> Response:
        """Issue its renewal brief."""
        contract, given = self.get_object(), IssueSerializer.read(request)
        return accepted(request, request_brief(contract, user=user_of(request), **given))

    @extend_schema(request=None, responses=dict.fromkeys((200, 201), ContractRenewalSerializer))
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def tender(self, request: Request, pk: str) -> Response:
        """Start the next tender from its need. 200 if that was done before."""
        _, new = renewals.start_next_tender(self.get_object(), user=user_of(request))
        return Response(ContractRenewalSerializer(self.get_object()).data, 201 if new else 200)

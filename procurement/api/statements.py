"""A contract's monthly statements, and the rulings on their outages."""

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.resources import ReasonSerializer, file_action, id_field
from clustervet.files.storage import download
from clustervet.i18n.messages import msg
from procurement.api.base import ProcurementViewSet, named_record
from procurement.api.contract_shapes import MonthlyStatementSerializer
from procurement.api.contracts import ContractFilter
from procurement.api.documents import PDF, IssuedViewSet
from procurement.models import Ruling, Statement
from procurement.services import rulings
from procurement.services import statement_corrections as corrections
from ratings.records import FaultKind


class StatementCorrectionSerializer(ReasonSerializer):
    provider_percent = serializers.FloatField(
        required=False, allow_null=True, help_text="Null removes it. Left out, it is kept."
    )


class StatementViewSet(IssuedViewSet, ProcurementViewSet):
    """Every version of each month's statement, latest first. Null means unknown."""

    queryset = Statement.unscoped.select_related("pdf")
    serializer_class = MonthlyStatementSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title"]

    @extend_schema(responses=PDF)
    @file_action(url_path="pdf-without-prices")
    def pdf_without_prices(self, request: Request, pk: str) -> FileResponse:
        """For the teams who use a cluster that you rent."""
        statement = self.get_object()
        name = f"{statement.file_stem}-without-prices.pdf"
        return download(statement.pdf_without_prices, name, "application/pdf", of=statement)

    @extend_schema(
        request=StatementCorrectionSerializer,
        responses={200: MonthlyStatementSerializer, 202: JobSerializer},
    )
    @action(detail=True, methods=["post"])
    def correct(self, request: Request, pk: str) -> Response:
        """Issue a new version of its month. If none is needed, answers with the newest."""
        statement, given = self.get_object(), StatementCorrectionSerializer.read(request)
        newest = statement.contract.statements.filter(month=statement.month)[0]
        given.setdefault("provider_percent", newest.provider_percent)
        job = corrections.correct_statement(statement, user=user_of(request), **given)
        return accepted(request, job) if job else self._answer(newest, self.serializer_class)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Its month stops counting, and its draft claim is dropped."""
        return self._mend(corrections.withdraw_statement)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def reinstate(self, request: Request, pk: str) -> Response:
        """Undo its withdrawal."""
        return self._mend(corrections.reinstate_statement)


class RulingSerializer(serializers.ModelSerializer[Ruling]):
    class Meta:
        model = Ruling
        fields = [
            "id", "contract", "node", "occurred_at", "cause", "verdict", "ended_at", "reason",
            "made_by", "created_at", "withdrawn_at", "withdrawn_reason",
        ]  # fmt: skip


class NewRulingSerializer(ReasonSerializer):
    statement = id_field(help_text="Any whose snapshot lists the outage under `entries`.")
    node = serializers.CharField(allow_blank=True)
    occurred_at = serializers.DateTimeField()
    kind = serializers.ChoiceField(
        [kind.value for kind in FaultKind], required=False, help_text="If two began together."
    )
    verdict = serializers.ChoiceField(Ruling.Verdict.choices)
    ended_at = serializers.DateTimeField(
        required=False, allow_null=True, help_text="With `ended`, or to count one with no end."
    )


class RulingViewSet(ProcurementViewSet):
    """What people decided about single outages, newest first."""

    queryset = Ruling.unscoped.all()
    serializer_class = RulingSerializer
    filterset_class = ContractFilter
    search_fields = ["contract__title", "node", "reason"]

    @extend_schema(
        request=NewRulingSerializer, responses={200: RulingSerializer, 201: RulingSerializer}
    )
    def create(self, request: Request) -> Response:
        """Exclude an outage, count it, or end it at another time. Its statements follow."""
        owner, given = self._organisation(), NewRulingSerializer.read(request)
        cause = msg("api.no_statement", "There is no such statement.")
        statement = named_record(Statement.objects.owned_by(owner), given, "statement", cause)
        contract = statement.contract
        known = set(contract.rulings.all())
        ruling = rulings.rule_on_outage(
            contract,
            rulings.find_entry(
                statement, given["node"], given["occurred_at"], given.get("kind", "")
            ),
            verdict=given["verdict"],
            ended_at=given.get("ended_at"),
            reason=given["reason"],
            user=user_of(request),
        )
        return self._answer(ruling, self.serializer_class, created=ruling not in known)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """The outage goes by its logs and the SLA again."""
        return self._mend(rulings.withdraw_ruling)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def reinstate(self, request: Request, pk: str) -> Response:
        """Undo its withdrawal."""
        return self._mend(rulings.reinstate_ruling)

"""An organisation's claims, their letters and their payments."""

from django.http import FileResponse
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.jobs import JobSerializer, accepted
from clustervet.api.lists import IdFilter
from clustervet.api.resources import ReasonSerializer, ScopedViewSet, file_action
from clustervet.files.storage import download
from clustervet.i18n.messages import msg
from procurement.api import contract_shapes as shapes
from procurement.api.base import ISSUE_PARSERS, ProcurementViewSet, named_record
from procurement.api.contracts import ContractFilter
from procurement.api.documents import PDF
from procurement.models import Claim, ClaimLetter
from procurement.services import claim_corrections as corrections
from procurement.services.claims import move_claim


class ClaimViewSet(ProcurementViewSet):
    """A claim is drafted for each month with a service credit or an overcharge."""

    queryset = Claim.unscoped.select_related(
        "statement", "withdrawn_by", "replaces"
    ).prefetch_related(
        "contract__claims", "contract__statements", "contract__invoice_check", "letters"
    )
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

    @extend_schema(request=ReasonSerializer, responses={202: JobSerializer})
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reissue(self, request: Request, pk: str) -> Response:
        """Draft its next version from the month's current statement. Payments carry over."""
        claim, given = self.get_object(), ReasonSerializer.read(request)
        return accepted(request, corrections.request_reissue(claim, user=user_of(request), **given))

    @extend_schema(request=shapes.ClaimCorrectionSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def correct(self, request: Request, pk: str) -> Response:
        """Correct the record of its sending or its refusal."""
        claim, given = self.get_object(), shapes.ClaimCorrectionSerializer.read(request)
        if "letter" in given:
            cause = msg("api.no_letter", "This claim has no such letter.")
            given["letter"] = named_record(claim.letters.all(), given, "letter", cause)
        corrections.correct_claim(claim, user=user_of(request), **given)
        return self._answer(claim, self.serializer_class)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def withdraw(self, request: Request, pk: str) -> Response:
        """Stop pursuing it. Its letters still download."""
        return self._mend(corrections.withdraw_claim)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reinstate(self, request: Request, pk: str) -> Response:
        """Take back its withdrawal."""
        return self._mend(corrections.reinstate_claim)

    @extend_schema(request=shapes.PaymentCorrectionSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS, url_path="payment/correct")
    def correct_payment(self, request: Request, pk: str) -> Response:
        """Give the right amount or day of its payment."""
        return self._mend(corrections.correct_payment, shapes.PaymentCorrectionSerializer)

    @extend_schema(request=ReasonSerializer)
    @action(
        detail=True, methods=["post"], parser_classes=ISSUE_PARSERS, url_path="payment/withdraw"
    )
    def withdraw_payment(self, request: Request, pk: str) -> Response:
        """For a payment that did not come. The claim stands as sent again."""
        return self._mend(corrections.withdraw_payment)


class LetterFilter(filters.FilterSet):
    contract = IdFilter("claim__contract_id")
    claim = IdFilter("claim_id")


class ClaimLetterViewSet(ScopedViewSet):
    """Every PDF that a claim has had, newest first."""

    queryset = ClaimLetter.unscoped.select_related("statement")
    serializer_class = shapes.ClaimLetterSerializer
    filterset_class = LetterFilter
    search_fields = ["claim__contract__title"]

    @extend_schema(responses=PDF)
    @file_action
    def pdf(self, request: Request, pk: str) -> FileResponse:
        """The letter as it was written."""
        letter = self.get_object()
        return download(letter.pdf, f"{letter.file_stem}.pdf", "application/pdf", of=letter)

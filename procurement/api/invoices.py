"""An organisation's invoices, and what each came to against its contract."""

from dataclasses import replace
from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.resources import ReasonSerializer, RequestSerializer, file_action, id_field
from clustervet.api.shapes import as_json, shape
from clustervet.errors import InputError
from clustervet.files.storage import download
from clustervet.i18n.messages import msg
from clustervet.intake.cells import DATE_ORDERS
from clustervet.money import Money
from procurement.api.base import ISSUE_PARSERS, ProcurementViewSet, named_record
from procurement.api.contracts import ContractFilter
from procurement.invoices.findings import InvoiceFinding, Outcome
from procurement.invoices.lines import KINDS, MOST_LINES, InvoiceLine
from procurement.models import Contract, Invoice
from procurement.services import invoices


class InvoiceSerializer(serializers.ModelSerializer[Invoice]):
    totals = shape(Money)(many=True, help_text="With tax, one for each currency.")
    outcome = serializers.ChoiceField(
        [each.value for each in Outcome], allow_null=True, help_text="Null if it is withdrawn."
    )
    sha256 = serializers.CharField(source="file.sha256", allow_null=True, help_text="Of its file.")
    format = serializers.CharField(help_text="`typed`, `table` or `focus`.")

    class Meta:
        model = Invoice
        fields = [
            "id", "contract", "number", "issued_on", "totals", "outcome", "format", "file_name",
            "sha256", "created_at", "withdrawn_at", "withdrawn_reason",
        ]  # fmt: skip


class InvoiceDetailSerializer(InvoiceSerializer):
    lines = shape(InvoiceLine)(many=True)
    findings = shape(InvoiceFinding)(
        many=True, help_text="Those that `counts` join the month's claim."
    )
    doubts = serializers.SerializerMethodField(help_text="Why it may be misread.")

    def get_doubts(self, invoice: Invoice) -> list[dict[str, Any]]:
        return list(map(as_json, invoice.doubts))

    class Meta(InvoiceSerializer.Meta):
        fields = [*InvoiceSerializer.Meta.fields, "lines", "findings", "doubts"]


def _decimal(**options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(None, None, required=False, allow_null=True, **options)


class TypedLineSerializer(RequestSerializer):
    description = serializers.CharField(required=False, allow_blank=True)
    kind = serializers.CharField(
        required=False, help_text=f"One of {', '.join(KINDS)}. By default its words decide."
    )
    first = serializers.DateField(required=False)
    last = serializers.DateField(required=False, help_text="The last day charged.")
    quantity = _decimal()
    unit = serializers.CharField(required=False, allow_blank=True)
    unit_price = _decimal()
    amount = _decimal(help_text="Before tax. By default the quantity times the unit price.")
    currency = serializers.CharField(required=False)


class _InvoiceHeadingSerializer(RequestSerializer):
    contract = id_field()
    issued_on = serializers.DateField(required=False, allow_null=True)
    first = serializers.DateField(required=False, help_text="For lines that have no days.")
    last = serializers.DateField(required=False)
    currency = serializers.CharField(required=False, help_text="By default the contract's.")
    anyway = serializers.BooleanField(default=False, help_text="Even if it looks like another.")


class NewInvoiceSerializer(_InvoiceHeadingSerializer):
    number = serializers.CharField()
    lines = serializers.ListField(
        child=serializers.DictField(),
        max_length=MOST_LINES,
        help_text="Each has the keys that `lines/correct/` takes, but for `line` and `reason`.",
    )


class InvoiceUploadSerializer(_InvoiceHeadingSerializer):
    file = serializers.FileField(help_text="A CSV or XLSX table, or a FOCUS export.")
    number = serializers.CharField(required=False, help_text="If the file has none.")
    date_order = serializers.ChoiceField(DATE_ORDERS, required=False)


class InvoiceCorrectionSerializer(ReasonSerializer):
    number = serializers.CharField(required=False)
    issued_on = serializers.DateField(required=False, allow_null=True)
    compared = serializers.BooleanField(
        required=False,
        help_text="You have compared it with the original, which clears its `doubts`.",
    )


class LineCorrectionSerializer(ReasonSerializer, TypedLineSerializer):
    line = serializers.IntegerField(source="place", help_text="From 1. One past the last adds one.")


def _line(number: int, shared: dict[str, Any], given: dict[str, Any]) -> InvoiceLine:
    form = TypedLineSerializer(data=given)
    if not form.is_valid():
        raise serializers.ValidationError(
            {f"lines.{number}.{k}": v for k, v in form.errors.items()}
        )
    try:
        return invoices.typed_line(**(shared | form.validated_data))
    except InputError as error:
        placed = [replace(p, place=f"lines.{number}.{p.place}".rstrip(".")) for p in error.problems]
        raise InputError.of(placed) from None


_DETAIL = InvoiceDetailSerializer


class InvoiceViewSet(ProcurementViewSet):
    """The providers' invoices and credit notes, newest first."""

    queryset = Invoice.unscoped.select_related("file").prefetch_related("contract__invoice_check")
    filterset_class = ContractFilter
    search_fields = ["contract__title", "number"]

    def get_serializer_class(self) -> Any:
        return _DETAIL if self.detail else InvoiceSerializer

    def _contract(self, given: dict[str, Any]) -> Contract:
        cause = msg("api.no_contract", "There is no such contract.")
        owned = Contract.objects.owned_by(self._organisation())
        contract: Contract = named_record(owned, given, "contract", cause)
        del given["contract"]
        return contract

    @extend_schema(request=NewInvoiceSerializer, responses={200: _DETAIL, 201: _DETAIL})
    def create(self, request: Request) -> Response:
        """Enter one and check it. 200 if it is on record already."""
        self._organisation()
        given = NewInvoiceSerializer.read(request)
        contract = self._contract(given)
        shared = {"currency": contract.latest_terms.inputs.bid.price.currency}
        shared |= {key: given.pop(key) for key in ("first", "last", "currency") if key in given}
        given["lines"] = [_line(n, shared, each) for n, each in enumerate(given["lines"])]
        invoice, new = invoices.enter_invoice(contract, user=user_of(request), **given)
        return self._answer(invoice, _DETAIL, created=new)

    @extend_schema(
        request=InvoiceUploadSerializer, responses=dict.fromkeys((200, 201), _DETAIL(many=True))
    )
    @action(
        detail=False,
        methods=["post"],
        parser_classes=[MultiPartParser],
        pagination_class=None,
        filter_backends=[],
    )
    def upload(self, request: Request) -> Response:
        """Read and check each invoice in a file. 200 if all are on record already."""
        self._organisation()
        given = InvoiceUploadSerializer.read(request)
        contract, file = self._contract(given), given.pop("file")
        made = invoices.upload_invoices(contract, file.name, file, user=user_of(request), **given)
        fresh = self.queryset.filter(pk__in=[invoice.pk for invoice, _ in made]).order_by("id")
        return Response(_DETAIL(fresh, many=True).data, 201 if any(new for _, new in made) else 200)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @file_action
    def download(self, request: Request, pk: str) -> FileResponse:
        """The file as it was uploaded. 404 for an invoice that was entered by hand."""
        invoice = self.get_object()
        if invoice.file is None:
            raise Http404
        return download(invoice.file, invoice.file_name, of=invoice)

    @extend_schema(request=InvoiceCorrectionSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def correct(self, request: Request, pk: str) -> Response:
        """Give its right number or date."""
        return self._mend(invoices.correct_invoice, InvoiceCorrectionSerializer)

    @extend_schema(request=LineCorrectionSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS, url_path="lines/correct")
    def correct_line(self, request: Request, pk: str) -> Response:
        """Correct or add a line. What is not given stays."""
        return self._mend(invoices.correct_line, LineCorrectionSerializer)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def withdraw(self, request: Request, pk: str) -> Response:
        """It stops counting, and its number is free."""
        return self._mend(invoices.withdraw_invoice)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"], parser_classes=ISSUE_PARSERS)
    def reinstate(self, request: Request, pk: str) -> Response:
        """Undo its withdrawal."""
        return self._mend(invoices.reinstate_invoice)

"""Entering an invoice by hand, or uploading a file of them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError, Problem
from clustervet.intake.cells import DATE_ORDERS
from clustervet.web.numbers import AmountField
from clustervet.web.pages import add_errors
from procurement.invoices.lines import KINDS, LONGEST_DESCRIPTION, LONGEST_UNIT, InvoiceLine
from procurement.models import Contract, Invoice
from procurement.pages.contracts.signing import day_field
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import invoices

_TYPED_LINES = 8
_FOR_ALL_LINES = ("first", "last", "currency")


def optional_day(label: str, help_text: str = "") -> forms.DateField:
    field = day_field(label, help_text)
    field.required = False
    return field


def line_fields(currency: str) -> dict[str, forms.Field]:
    money: dict[str, Any] = {"required": False, "currency": currency}
    return {
        "description": forms.CharField(
            label="Description", required=False, max_length=LONGEST_DESCRIPTION
        ),
        "kind": forms.ChoiceField(
            label="Kind", required=False, choices=[("", "Automatic"), *KINDS.items()]
        ),
        "quantity": AmountField(label="Quantity", required=False),
        "unit": forms.CharField(label="Unit", required=False, max_length=LONGEST_UNIT),
        "unit_price": AmountField(label="Unit price", **money),
        "amount": AmountField(label="Amount before tax", **money),
    }


class _InvoiceForm(forms.Form):
    number = forms.CharField(label="Invoice number", max_length=100)
    issued_on = optional_day("Invoice date", "Optional.")
    first = day_field("First day charged")
    last = day_field("Last day charged")
    currency = forms.CharField(label="Currency", max_length=3)
    anyway = forms.BooleanField(label="This is another invoice", required=False)

    def __init__(self, request: HttpRequest, contract: Contract) -> None:
        currency = contract.latest_terms.inputs.bid.price.currency
        data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
        super().__init__(data, files, initial={"currency": currency})
        self.code = request.POST.get("currency", "").strip().upper() or currency

    def clean_currency(self) -> str:
        return self.code

    @property
    def heading(self) -> list[forms.BoundField]:
        """The tick is offered only once the invoice has been taken for another."""
        asked = "anyway" in self.errors or self["anyway"].value()
        return [f for f in self if "." not in f.name and (f.name != "anyway" or asked)]


class _TypedForm(_InvoiceForm):
    def __init__(self, request: HttpRequest, contract: Contract) -> None:
        super().__init__(request, contract)
        self.rows = []
        for row in range(1, _TYPED_LINES + 1):
            fields = {f"{row}.{name}": field for name, field in line_fields(self.code).items()}
            self.fields.update(fields)
            self.rows.append([self[name] for name in fields])
        self.fields["1.description"].required = True

    def lines(self) -> list[InvoiceLine]:
        shared, lines = {key: self.cleaned_data[key] for key in _FOR_ALL_LINES}, []
        for number, row in enumerate(self.rows, 1):
            own = {field.name.partition(".")[2]: self.cleaned_data[field.name] for field in row}
            if any(value not in (None, "") for value in own.values()):
                try:
                    lines.append(invoices.typed_line(**shared, **own))
                except InputError as error:
                    problems = [
                        Problem(
                            p.cause,
                            place=f"{number}.{p.place}" if p.place in own else p.place or "last",
                        )
                        for p in error.problems
                    ]
                    raise InputError.of(problems) from None
        return lines


class _UploadForm(_InvoiceForm):
    field_order = ["file"]

    file = forms.FileField(
        label="Invoice file",
        help_text="A CSV or XLSX table with a description and an amount, or a FOCUS export.",
    )
    date_order = forms.ChoiceField(
        label="Date order",
        help_text="Only if its dates could be read in two ways.",
        required=False,
        choices=[("", "As the file shows"), *((each, each) for each in DATE_ORDERS)],
    )

    def __init__(self, request: HttpRequest, contract: Contract) -> None:
        super().__init__(request, contract)
        for name in ("number", "issued_on", *_FOR_ALL_LINES):
            self.fields[name].required = False
            self.fields[name].help_text = "Used if the file does not say."


def _show(request: HttpRequest, recorded: list[tuple[Invoice, bool]]) -> HttpResponse:
    for new, words in (
        (True, "Recorded and checked"),
        (False, "On record already, and counted once"),
    ):
        if numbers := [invoice.number for invoice, is_new in recorded if is_new == new]:
            messages.success(request, f"{words}: {', '.join(numbers)}.")
    invoice = recorded[0][0]
    if len(recorded) > 1:
        return redirect("contract-invoices", invoice.contract_id)
    return redirect("invoice", invoice.pk)


@form_page
@record_page(Contract)
def enter_invoice(request: HttpRequest, contract: Contract) -> HttpResponse:
    form = _TypedForm(request, contract)
    if form.is_valid():
        given = {key: form.cleaned_data[key] for key in ("number", "issued_on", "anyway")}
        try:
            made = invoices.enter_invoice(
                contract, lines=form.lines(), user=user_of(request), **given
            )
        except InputError as error:
            add_errors(form, error)
        else:
            return _show(request, [made])
    return render(request, "site/contracts/invoice_new.html", {"contract": contract, "form": form})


@form_page
@record_page(Contract)
def upload_invoice(request: HttpRequest, contract: Contract) -> HttpResponse:
    form = _UploadForm(request, contract)
    if form.is_valid():
        given = dict(form.cleaned_data)
        file = given.pop("file")
        try:
            made = invoices.upload_invoices(
                contract, file.name, file, user=user_of(request), **given
            )
        except InputError as error:
            add_errors(form, error)
        else:
            return _show(request, made)
    return render(
        request, "site/contracts/invoice_upload.html", {"contract": contract, "form": form}
    )

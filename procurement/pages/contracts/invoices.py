"""A contract's invoices, each against the contract, and their mends."""

from decimal import Decimal
from functools import partial

from django import forms
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from clustervet.accounts.activity import activity_on
from clustervet.files.storage import download
from clustervet.money import Money
from clustervet.web.confirming import confirm
from procurement.invoices.findings import InvoiceFinding, Outcome, net_of, worst
from procurement.models import Claim, Contract, Invoice
from procurement.models.invoices import check_of
from procurement.pages.contracts.invoice_entry import line_fields, optional_day
from procurement.pages.contracts.signing import day_field
from procurement.pages.contracts.work import work_under
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import invoices

_PER_PAGE = 50


def _claims_for(
    contract: Contract, findings: list[InvoiceFinding]
) -> list[tuple[Money, Claim | None, InvoiceFinding]]:
    """For each month that they are overcharged in: its total, its claim and one of them."""
    check, months = check_of(contract), {each.month: each for each in findings if each.counts}
    return [
        (overcharge.total, contract.claims.filter(month=month).first(), finding)
        for month, finding in months.items()
        if (overcharge := check.overcharge_in(month))
    ]


@require_safe
@record_page(Contract)
def invoices_page(request: HttpRequest, contract: Contract) -> HttpResponse:
    check = check_of(contract)
    context = {
        "page": Paginator(contract.invoices.all(), _PER_PAGE).get_page(request.GET.get("page")),
        "overcharges": _claims_for(contract, list(check.findings)),
        "uncredited": check.uncredited,
    }
    return render(request, "site/contracts/invoices.html", work_under(contract) | context)


@require_safe
@record_page(Invoice)
def invoice_page(request: HttpRequest, invoice: Invoice) -> HttpResponse:
    contract, findings = invoice.contract, invoice.findings
    by_line: dict[int, list[InvoiceFinding]] = {}
    for finding in findings:
        for cited in (each for each in finding.lines if each.invoice_id == invoice.pk):
            by_line.setdefault(cited.line, []).append(finding)
    compared = [each for each in findings if each.allowed]
    currency = compared[0].billed.currency if compared else ""
    over = max(net_of(compared), Decimal(0))
    unconfirmed = sum(each.outcome == Outcome.UNKNOWN for each in findings)
    context = {
        "invoice": invoice,
        "findings": findings,
        "lines": [
            (number, line, worst(by_line[number]) if number in by_line else None)
            for number, line in enumerate(invoice.lines, 1)
        ],
        "overcharged": Money.total(over, currency)
        if over or (compared and not unconfirmed)
        else None,
        "unconfirmed": unconfirmed,
        "shared": any(cited.invoice_id != invoice.pk for each in findings for cited in each.lines),
        "overcharges": _claims_for(contract, findings),
        "mends": activity_on(invoice, "corrected", "withdrew", "reinstated"),
    }
    return render(request, "site/contracts/invoice.html", work_under(contract) | context)


@require_safe
@record_page(Invoice)
def invoice_file(request: HttpRequest, invoice: Invoice) -> FileResponse:
    if invoice.file is None:
        raise Http404
    return download(invoice.file, invoice.file_name, of=invoice)


@form_page
@record_page(Invoice)
def correct_invoice(request: HttpRequest, invoice: Invoice) -> HttpResponse:
    issued_on = optional_day("Invoice date")
    issued_on.initial = invoice.issued_on
    compared = forms.BooleanField(
        label="I have compared its lines with the original", required=False
    )
    return confirm(
        request,
        partial(invoices.correct_invoice, invoice),
        title=f"Correct invoice {invoice.number}",
        effects=["Its lines are corrected one by one, from its page."],
        button="Correct the invoice",
        done="The invoice is saved.",
        back=reverse("invoice", args=[invoice.pk]),
        fields={
            "number": forms.CharField(label="Invoice number", initial=invoice.number),
            "issued_on": issued_on,
            **({"compared": compared} if invoice.doubts else {}),
        },
    )


@form_page
@record_page(Invoice)
def correct_line(request: HttpRequest, invoice: Invoice, number: int) -> HttpResponse:
    """One past the last adds a line."""
    lines = invoice.lines
    if not 0 < number <= len(lines) + 1:
        raise Http404
    adding, line = number > len(lines), lines[min(number, len(lines)) - 1]
    shared: dict[str, forms.Field] = {
        "first": day_field("First day charged"),
        "last": day_field("Last day charged"),
        "currency": forms.CharField(label="Currency", max_length=3),
    }
    fields = line_fields(line.currency) | shared
    for name in shared if adding else fields:
        fields[name].initial = getattr(line, name)
    fields["amount"].required = adding
    return confirm(
        request,
        partial(invoices.correct_line, invoice, number),
        title=f"{'Add' if adding else 'Correct'} line {number} of invoice {invoice.number}",
        effects=[
            "Give what the provider's invoice says. Any draft claim follows.",
            "A credit, or a prepayment that is set off, is below zero. To strike a line out, give "
            "0 as its quantity and its amount.",
        ],
        button="Save the line",
        done="The line is saved.",
        back=reverse("invoice", args=[invoice.pk]),
        fields=fields,
    )


@form_page
@record_page(Invoice)
def withdraw_invoice(request: HttpRequest, invoice: Invoice) -> HttpResponse:
    return confirm(
        request,
        partial(invoices.withdraw_invoice, invoice),
        title=f"Withdraw invoice {invoice.number}",
        effects=[
            "It stops counting, and leaves any draft claim. A claim that was sent stays as it was.",
            "Its number is free for the right invoice, and you can reinstate it.",
        ],
        button="Withdraw the invoice",
        done="The invoice is withdrawn.",
        back=reverse("invoice", args=[invoice.pk]),
    )


@form_page
@record_page(Invoice)
def reinstate_invoice(request: HttpRequest, invoice: Invoice) -> HttpResponse:
    return confirm(
        request,
        partial(invoices.reinstate_invoice, invoice),
        title=f"Reinstate invoice {invoice.number}",
        effects=["It is checked again, and any overcharge joins its month's claim."],
        button="Reinstate the invoice",
        done="The invoice is reinstated.",
        back=reverse("invoice", args=[invoice.pk]),
    )

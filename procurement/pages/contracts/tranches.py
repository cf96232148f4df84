"""A tranche: its delivery, its tests and its acceptance reports."""

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from clustervet.accounts.activity import activity_on
from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError
from clustervet.files.storage import download
from clustervet.web.pages import add_errors
from procurement.acceptance.snapshot import Status
from procurement.models import AcceptanceReport, Tranche
from procurement.pages.contracts.files import files_shown, kept_under
from procurement.pages.contracts.signing import day_field
from procurement.pages.contracts.work import work_under
from procurement.pages.evidence import EvidenceForm
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services.acceptance import record_delivery, request_report
from procurement.services.statements import days_in_service
from ratings.models import Evidence

_WORST_FIRST = (Status.FAILED, Status.UNKNOWN, Status.PASSED)


class _DeliveryForm(forms.Form):
    delivered_on = day_field("Delivered on", "Lateness and deemed acceptance go by this day.")


@form_page
@record_page(Tranche)
def tranche_page(request: HttpRequest, tranche: Tranche) -> HttpResponse:
    form = _DeliveryForm(request.POST or None)
    if form.is_valid():
        day = form.cleaned_data["delivered_on"]
        try:
            record_delivery(tranche, day, user=user_of(request))
        except InputError as error:
            add_errors(form, error)
        else:
            messages.success(request, "The delivery is recorded.")
            return redirect("tranche", tranche.pk)
    reports = list(tranche.reports.all())
    tests = kept_under(tranche.contract, Evidence).filter(cluster=tranche.tests_id)
    context = {"tranche": tranche, "form": form, "reports": reports, "tests": tests.count()}
    context["resized_on"] = dict(tranche.later_gpus)
    context["mends"] = activity_on(tranche, "changed", "corrected", "withdrew")
    context["in_service"] = [days for days in days_in_service(tranche) if days.since != days.until]
    return render(request, "site/contracts/tranche.html", work_under(tranche.contract) | context)


@form_page
@record_page(Tranche)
def tests_page(request: HttpRequest, tranche: Tranche) -> HttpResponse:
    contract = tranche.contract
    sent = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    form = EvidenceForm(*sent)
    if upload := form.submit(request, tranche.tests, contract.owner):
        return redirect("contract-upload", contract.pk, upload.pk)
    context = {"tranche": tranche, "form": form, "hints": form.optional_fields}
    context |= files_shown(request, contract, tranche.tests)
    return render(request, "site/contracts/tests.html", context)


@require_POST
@record_page(Tranche)
def issue_report(request: HttpRequest, tranche: Tranche) -> HttpResponse:
    request_report(tranche, user=user_of(request))
    return redirect("tranche", tranche.pk)


@require_safe
@record_page(AcceptanceReport)
def report_page(request: HttpRequest, report: AcceptanceReport) -> HttpResponse:
    nodes = report.contents.named_nodes
    context = {
        "contract": report.tranche.contract,
        "tranche": report.tranche,
        "report": report,
        "r": report.contents,
        "marks": sorted(report.contents.marks, key=lambda mark: _WORST_FIRST.index(mark.status)),
        "compared": [mark for mark in report.contents.marks if mark.bid],
        "lacking": [node for node in nodes if node.status is not Status.PASSED],
        "passed": [node.name for node in nodes if node.status is Status.PASSED],
        "newest": report.tranche.reports.first(),
    }
    return render(request, "site/contracts/report.html", context)


@require_safe
@record_page(AcceptanceReport)
def report_pdf(request: HttpRequest, report: AcceptanceReport) -> FileResponse:
    return download(report.pdf, f"{report.file_stem}.pdf", "application/pdf", of=report)

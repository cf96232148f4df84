"""Issuing, watching and downloading dossiers and comparisons."""

import io

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.files.exports import XLSX
from clustervet.files.storage import attachment, download
from clustervet.jobs.services import retry
from procurement.models import Bid, Comparison, Dossier, Tender
from procurement.pages.guards import record_page
from procurement.pages.standing import jobs_of, work_on
from procurement.rendering.workbooks import comparison_workbook
from procurement.services import workbooks
from procurement.services.dossiers import request_all, request_dossier

_UNCHANGED = "A document whose inputs have not changed keeps its version."


def _back(request: HttpRequest, tender: Tender) -> HttpResponse:
    page = request.POST.get("next", "")
    if page.startswith("/tenders/") and url_has_allowed_host_and_scheme(page, None):
        return redirect(page)
    return redirect("tender", tender.pk)


@require_POST
@record_page(Tender)
def issue_all(request: HttpRequest, tender: Tender) -> HttpResponse:
    request_all(tender, language=request.POST.get("language", "en"), user=user_of(request))
    messages.info(request, f"You asked for every dossier and the comparison. {_UNCHANGED}")
    return _back(request, tender)


@require_POST
@record_page(Bid)
def issue_one(request: HttpRequest, bid: Bid) -> HttpResponse:
    request_dossier(bid, language=request.POST.get("language", "en"), user=user_of(request))
    messages.info(request, f"You asked for this bid's dossier. {_UNCHANGED}")
    return redirect("bid", bid.pk)


@require_safe
@record_page(Tender)
def progress(request: HttpRequest, tender: Tender) -> HttpResponse:
    """Polled by htmx, which reloads the whole page when the last job ends."""
    work = work_on(tender)
    response = render(request, "site/tenders/_running.html", work)
    if not work["running"]:
        response["HX-Refresh"] = "true"
    return response


@require_POST
@record_page(Tender)
def retry_job(request: HttpRequest, tender: Tender, job_id: int) -> HttpResponse:
    job = get_object_or_404(jobs_of(tender, list(tender.bids.all())), pk=job_id)
    retry(job, user=user_of(request))
    return _back(request, tender)


@require_safe
@record_page(Dossier)
def dossier_pdf(request: HttpRequest, dossier: Dossier) -> FileResponse:
    return download(dossier.pdf, f"{dossier.file_stem}.pdf", "application/pdf", of=dossier)


@require_safe
@record_page(Dossier)
def dossier_questions(request: HttpRequest, dossier: Dossier) -> FileResponse:
    workbook = workbooks.dossier_questions(dossier)
    return attachment(io.BytesIO(workbook), f"{dossier.file_stem}-questions.xlsx", XLSX, of=dossier)


@require_safe
@record_page(Dossier)
def dossier_counter_offer(request: HttpRequest, dossier: Dossier) -> FileResponse:
    return workbooks.counter_offer_download(dossier)


@require_safe
@record_page(Comparison)
def comparison_pdf(request: HttpRequest, comparison: Comparison) -> FileResponse:
    return download(comparison.pdf, f"{comparison.file_stem}.pdf", "application/pdf", of=comparison)


@require_safe
@record_page(Comparison)
def comparison_sheets(request: HttpRequest, comparison: Comparison) -> FileResponse:
    workbook = comparison_workbook(comparison.contents, language=comparison.language)
    return attachment(io.BytesIO(workbook), f"{comparison.file_stem}.xlsx", XLSX, of=comparison)

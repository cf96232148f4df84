"""Issuing, watching and downloading dossiers and comparisons."""

import io

from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from clustervet.accounts.activity import log_activity
from clustervet.accounts.signed_in import user_of
from clustervet.exports import XLSX
from clustervet.intake.storage import attachment, download
from clustervet.jobs.services import retry
from procurement.models import Bid, Comparison, Dossier, Tender
from procurement.pages.guards import record_page
from procurement.pages.standing import jobs_of, work_on
from procurement.rendering.workbooks import comparison_workbook, questions_workbook
from procurement.services.dossiers import request_all, request_dossier

_UNCHANGED = "A document whose inputs have not changed keeps its version."


def _language(request: HttpRequest) -> str | None:
    language = request.POST.get("language", "en")
    if language in dict(settings.LANGUAGES):
        return language
    messages.error(request, "Choose one of the languages listed.")
    return None


def _back(request: HttpRequest, tender: Tender) -> HttpResponse:
    page = request.POST.get("next", "")
    if page.startswith("/tenders/") and url_has_allowed_host_and_scheme(page, None):
        return redirect(page)
    return redirect("tender", tender.pk)


@require_POST
@record_page(Tender)
def issue_all(request: HttpRequest, tender: Tender) -> HttpResponse:
    if not tender.bids.exists():
        messages.error(request, "Add a bid before issuing dossiers.")
    elif language := _language(request):
        request_all(tender, language=language, user=user_of(request))
        log_activity(request, "requested", tender, f"Dossiers and comparison ({language})")
        messages.info(request, f"You asked for every dossier and the comparison. {_UNCHANGED}")
    return _back(request, tender)


@require_POST
@record_page(Bid)
def issue_one(request: HttpRequest, bid: Bid) -> HttpResponse:
    if language := _language(request):
        request_dossier(bid, language=language, user=user_of(request))
        log_activity(request, "requested", bid, f"Dossier ({language})")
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
    if retry(job):
        log_activity(request, "retried", job)
    return _back(request, tender)


@require_safe
@record_page(Dossier)
def dossier_pdf(request: HttpRequest, dossier: Dossier) -> FileResponse:
    log_activity(request, "downloaded", dossier, "PDF")
    return download(dossier.pdf, f"{dossier.file_stem}.pdf", "application/pdf")


@require_safe
@record_page(Dossier)
def dossier_questions(request: HttpRequest, dossier: Dossier) -> FileResponse:
    workbook = questions_workbook(dossier.contents, language=dossier.language)
    log_activity(request, "downloaded", dossier, "Questions")
    return attachment(io.BytesIO(workbook), f"{dossier.file_stem}-questions.xlsx", XLSX)


@require_safe
@record_page(Comparison)
def comparison_pdf(request: HttpRequest, comparison: Comparison) -> FileResponse:
    log_activity(request, "downloaded", comparison, "PDF")
    return download(comparison.pdf, f"{comparison.file_stem}.pdf", "application/pdf")


@require_safe
@record_page(Comparison)
def comparison_sheets(request: HttpRequest, comparison: Comparison) -> FileResponse:
    workbook = comparison_workbook(comparison.contents, language=comparison.language)
    log_activity(request, "downloaded", comparison, "Workbook")
    return attachment(io.BytesIO(workbook), f"{comparison.file_stem}.xlsx", XLSX)

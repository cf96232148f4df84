"""The pages that show, add and revise a bid."""

import io

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from clustervet.accounts.activity import log_activity
from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError, Problem
from clustervet.exports import XLSX
from clustervet.intake.storage import attachment
from clustervet.terms.tree import all_terms
from procurement.models import Bid, Tender
from procurement.pages.bid_forms import BidFileForm, BidForm
from procurement.pages.evidence import own_evidence
from procurement.pages.guards import record_page
from procurement.pages.standing import work_on
from procurement.pages.tenders import form_page
from procurement.services.tenders import record_bid
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import terms_as_toml
from procurement.terms.workbook import bid_workbook
from ratings.services.methods import method_in_force, rules_of


@require_safe
@record_page(Bid)
def bid_page(request: HttpRequest, bid: Bid) -> HttpResponse:
    revisions = list(bid.revisions.select_related("created_by"))
    terms = revisions[0].terms
    basis = next(
        key for key in ("per_gpu_hour", "per_node_month", "total") if vars(terms.price)[key]
    )
    context = {
        "bid": bid,
        "terms": terms,
        "price": f"{getattr(terms.price, basis):,f}",
        "price_basis": all_terms(BidTerms)[f"price.{basis}"].label,
        "gpu_model": terms.cluster.gpu_model or bid.cluster.gpu_model or None,
        "files": own_evidence(bid).count(),
        "revisions": revisions,
        "dossiers": bid.dossiers.select_related("revision"),
    }
    return render(request, "site/tenders/bid.html", work_on(bid.tender) | context)


@form_page
@record_page(Tender, until_awarded=True)
def new_bid(request: HttpRequest, tender: Tender) -> HttpResponse:
    return _by_form(request, tender, None)


@form_page
@record_page(Bid, until_awarded=True)
def edit_bid(request: HttpRequest, bid: Bid) -> HttpResponse:
    return _by_form(request, bid.tender, bid)


@form_page
@record_page(Tender, until_awarded=True)
def import_bid(request: HttpRequest, tender: Tender) -> HttpResponse:
    return _by_file(request, tender, None)


@form_page
@record_page(Bid, until_awarded=True)
def import_revision(request: HttpRequest, bid: Bid) -> HttpResponse:
    return _by_file(request, bid.tender, bid)


def _by_form(request: HttpRequest, tender: Tender, bid: Bid | None) -> HttpResponse:
    form = BidForm(request.POST or None, tender, bid)
    if form.is_valid():
        try:
            return _record(request, tender, bid, form, form.cleaned_data["terms"])
        except InputError as error:
            form.refuse(error)
    context = {"tender": tender, "bid": bid, "form": form}
    return render(request, "site/tenders/bid_form.html", context)


def _by_file(request: HttpRequest, tender: Tender, bid: Bid | None) -> HttpResponse:
    sent = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    form = BidFileForm(*sent)
    form.file_under(tender, bid)
    problems: tuple[Problem, ...] = ()
    if form.is_valid():
        try:
            return _record(request, tender, bid, form, form.read())
        except InputError as error:
            problems = error.problems
    context = {"tender": tender, "bid": bid, "form": form, "problems": problems}
    return render(request, "site/tenders/bid_import.html", context)


def _record(
    request: HttpRequest,
    tender: Tender,
    bid: Bid | None,
    form: BidForm | BidFileForm,
    terms: BidTerms,
) -> HttpResponse:
    name, terms, cluster = form.filing(terms)
    if bid and terms == bid.revision.terms:
        messages.info(request, "Nothing changed, so no revision was added.")
        return redirect("bid", bid.pk)
    saved = record_bid(tender, name, terms, cluster=cluster, user=user_of(request), new=bid is None)
    number = saved.revision.number
    log_activity(request, "changed" if bid else "created", saved, f"Revision {number}")
    messages.success(request, f"The bid is saved as revision {number}.")
    return redirect("bid", saved.pk)


@require_safe
@record_page(Tender)
def blank_workbook(request: HttpRequest, tender: Tender) -> FileResponse:
    workbook = bid_workbook(tender.terms, rules_of(method_in_force()))
    log_activity(request, "downloaded", tender, "Blank bid workbook")
    return attachment(io.BytesIO(workbook), "bid.xlsx", XLSX)


@require_safe
@record_page(Bid)
def filled_workbook(request: HttpRequest, bid: Bid) -> FileResponse:
    workbook = bid_workbook(bid.tender.terms, rules_of(method_in_force()), bid.revision.terms)
    log_activity(request, "downloaded", bid, "Bid workbook")
    return attachment(io.BytesIO(workbook), f"{bid.name}.xlsx", XLSX)


@require_safe
@record_page(Bid)
def revision_toml(request: HttpRequest, bid: Bid, number: int) -> FileResponse:
    revision = get_object_or_404(bid.revisions, number=number)
    log_activity(request, "downloaded", revision)
    content = io.BytesIO(terms_as_toml(revision.terms).encode())
    return attachment(content, f"{bid.name}-revision-{number}.toml", "application/toml")

"""The pages that show, add and revise a bid."""

import io

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError, Problem
from clustervet.files.exports import XLSX
from clustervet.files.storage import attachment
from clustervet.terms.tree import all_terms
from clustervet.web.pages import add_errors
from procurement.models import Bid, Tender
from procurement.pages.bid_forms import BidFileForm, BidForm
from procurement.pages.evidence import own_evidence
from procurement.pages.guards import record_page
from procurement.pages.standing import work_on
from procurement.pages.tenders import form_page
from procurement.services.tenders import add_bid, record_bid
from procurement.services.terms import terms_from_file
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
@record_page(Tender, while_open=True)
def new_bid(request: HttpRequest, tender: Tender) -> HttpResponse:
    return _by_form(request, tender, None)


@form_page
@record_page(Bid, while_open=True)
def edit_bid(request: HttpRequest, bid: Bid) -> HttpResponse:
    return _by_form(request, bid.tender, bid)


@form_page
@record_page(Tender, while_open=True)
def import_bid(request: HttpRequest, tender: Tender) -> HttpResponse:
    return _by_file(request, tender, None)


@form_page
@record_page(Bid, while_open=True)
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
    form.file_under(bid)
    problems: tuple[Problem, ...] = ()
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            return _record(request, tender, bid, form, terms_from_file(file, name=file.name))
        except InputError as error:
            if error.problems[0].place in form.fields:
                add_errors(form, error)
            else:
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
    user = user_of(request)
    if bid:
        before = bid.revision
        saved = record_bid(tender, bid.name, terms, user=user)
        changed = saved.revision != before
    else:
        name, cluster = form.cleaned_data["name"], form.cleaned_data["catalogue_cluster"]
        saved, changed = add_bid(tender, name, terms, cluster=cluster, user=user)
    if not changed:
        messages.info(request, "Nothing changed, so no revision was added.")
        return redirect("bid", saved.pk)
    messages.success(request, f"The bid is saved as revision {saved.revision.number}.")
    return redirect("bid", saved.pk)


@require_safe
@record_page(Tender)
def blank_workbook(request: HttpRequest, tender: Tender) -> FileResponse:
    workbook = bid_workbook(tender.terms, rules_of(method_in_force()))
    return attachment(io.BytesIO(workbook), "bid.xlsx", XLSX, of=tender)


@require_safe
@record_page(Bid)
def filled_workbook(request: HttpRequest, bid: Bid) -> FileResponse:
    workbook = bid_workbook(bid.tender.terms, rules_of(method_in_force()), bid.revision.terms)
    return attachment(io.BytesIO(workbook), f"{bid.name}.xlsx", XLSX, of=bid)


@require_safe
@record_page(Bid)
def revision_toml(request: HttpRequest, bid: Bid, number: int) -> FileResponse:
    revision = get_object_or_404(bid.revisions, number=number)
    content = io.BytesIO(terms_as_toml(revision.terms).encode())
    return attachment(
        content, f"{bid.name}-revision-{number}.toml", "application/toml", of=revision
    )

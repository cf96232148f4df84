"""The pages that take a bid's workbook, show what it would change, and remove a wrong one."""

import io
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError, Problem
from clustervet.files import storage
from clustervet.files.exports import XLSX
from clustervet.files.tickets import redeem, ticket_for
from clustervet.web.confirming import confirm
from clustervet.web.pages import add_errors
from procurement.models import Bid, Tender
from procurement.pages.bid_forms import BidFileForm, ReturnedFileForm
from procurement.pages.bids import announce
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import bid_files, workbooks
from procurement.services.previews import preview_file
from procurement.services.terms import read_upload
from procurement.terms.merging import State

_CHOICE = "choice:"


@require_safe
@record_page(Tender)
def blank_workbook(request: HttpRequest, tender: Tender) -> FileResponse:
    content = io.BytesIO(workbooks.blank_workbook(tender))
    return storage.attachment(content, "bid.xlsx", XLSX, of=tender)


@require_safe
@record_page(Bid)
def filled_workbook(request: HttpRequest, bid: Bid) -> FileResponse:
    content = io.BytesIO(workbooks.terms_workbook(bid))
    return storage.attachment(content, f"{bid.name}.xlsx", XLSX, of=bid)


@form_page
@record_page(Tender, while_open=True)
def import_bid(request: HttpRequest, tender: Tender) -> HttpResponse:
    form = BidFileForm(*_sent(request))
    problems: tuple[Problem, ...] = ()
    if form.is_valid():
        given = form.cleaned_data
        try:
            bid, new, _ = bid_files.add_from_file(
                tender,
                given["name"],
                read_upload(given["file"]),
                name=given["file"].name,
                cluster=given["catalogue_cluster"],
                anyway=given["anyway"],
                user=user_of(request),
            )
        except InputError as error:
            problems = _unplaced(form, error)
        else:
            return announce(request, bid, changed=new)
    if not form.has_error("anyway"):
        del form.fields["anyway"]
    context = {"tender": tender, "form": form, "problems": problems}
    return render(request, "site/tenders/bid_import.html", context)


@form_page
@record_page(Bid, while_open=True)
def import_revision(request: HttpRequest, bid: Bid) -> HttpResponse:
    ticket, use = request.POST.get("ticket"), f"bid/{bid.pk}"
    form = ReturnedFileForm() if ticket else ReturnedFileForm(*_sent(request))
    problems: tuple[Problem, ...] = ()
    try:
        if ticket:
            stored, name = redeem(ticket, use=use)
            return _apply(request, bid, storage.read_bytes(stored), name)
        if form.is_valid():
            file = form.cleaned_data["file"]
            return _show(request, bid, read_upload(file), file.name)
    except InputError as error:
        problems = error.problems
    context = {"tender": bid.tender, "bid": bid, "form": form, "problems": problems}
    return render(request, "site/tenders/bid_import.html", context)


def _sent(request: HttpRequest) -> tuple[Any, Any]:
    return (request.POST, request.FILES) if request.method == "POST" else (None, None)


def _unplaced(form: BidFileForm, error: InputError) -> tuple[Problem, ...]:
    if error.problems[0].place not in form.fields:
        return error.problems
    add_errors(form, error)
    return ()


def _choices(request: HttpRequest) -> dict[str, str]:
    sent = request.POST
    return {
        name.removeprefix(_CHOICE): str(sent[name]) for name in sent if name.startswith(_CHOICE)
    }


def _show(
    request: HttpRequest, bid: Bid, content: bytes, name: str, refusal: InputError | None = None
) -> HttpResponse:
    preview = preview_file(bid, content, name=name)
    # A choice that was made about an earlier revision's value is no choice about this one's.
    same = request.POST.get("revision") == str(preview.revision.number)
    chosen = _choices(request) if same else {}
    usual = {State.CHANGED: "take", State.KEPT: "keep", State.CLASH: ""}
    rows: dict[str, list[Any]] = {state.value: [] for state in State}
    for change in preview.changes:
        rows[change.state].append((change, chosen.get(change.key, usual[change.state])))
    context = {
        "tender": bid.tender,
        "bid": bid,
        "name": name,
        "preview": preview,
        "rows": rows,
        "refusal": refusal,
        "ticket": ticket_for(content, name, use=f"bid/{bid.pk}"),
    }
    return render(request, "site/tenders/bid_preview.html", context)


def _apply(request: HttpRequest, bid: Bid, content: bytes, name: str) -> HttpResponse:
    chosen, seen = _choices(request), request.POST.get("revision", "")
    try:
        _, kept = bid_files.revise_from_file(
            bid,
            content,
            name=name,
            take=[key for key, choice in chosen.items() if choice == "take"],
            keep=[key for key, choice in chosen.items() if choice == "keep"],
            anyway="anyway" in request.POST,
            revision=int(seen) if seen.isdecimal() and len(seen) < 10 else 0,
            user=user_of(request),
        )
    except InputError as error:
        return _show(request, bid, content, name, error)
    if kept and kept.replies:
        messages.success(request, "The bidder's answers in words are kept below.")
        if not kept.revision:
            return redirect("bid", bid.pk)
    return announce(request, bid, changed=bool(kept and kept.revision))


@require_safe
@record_page(Bid)
def download_file(request: HttpRequest, bid: Bid, file_id: int) -> FileResponse:
    kept = get_object_or_404(bid.files, pk=file_id)
    return storage.download(kept.file, kept.name, of=kept)


@form_page
@record_page(Bid, while_open=True)
def remove_file(request: HttpRequest, bid: Bid, file_id: int) -> HttpResponse:
    kept = get_object_or_404(bid.files, pk=file_id)
    return confirm(
        request,
        partial(bid_files.remove_file, kept),
        title=f"Remove {kept.name} from {bid.name}",
        effects=[
            "A new revision takes back the terms that it changed, unless they have changed again.",
            "Its answers in words are no longer shown.",
            "You can still download the file, and upload it here or to another bid.",
        ],
        button="Remove the file",
        done="The file is removed, and its changes are taken back.",
        back=reverse("bid", args=[bid.pk]),
    )

"""A month's claim: its deadline, its PDF and what became of it."""

from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from clustervet.accounts.activity import activity_on
from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError
from clustervet.files.storage import download
from clustervet.web.numbers import AmountField
from clustervet.web.pages import add_errors
from procurement.models import Claim, ClaimLetter
from procurement.models.invoices import check_of
from procurement.pages.contracts.signing import day_field
from procurement.pages.contracts.work import work_under
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services.claims import days_left, move_claim, next_states

_NEAR_DAYS = 14


@dataclass(frozen=True)
class Deadline:
    claim: Claim
    #: Negative once it has passed. None if the contract sets no deadline.
    days_left: int | None
    tone: str


def deadline_of(claim: Claim) -> Deadline:
    left = days_left(claim)
    if left is None or left > _NEAR_DAYS:
        return Deadline(claim, left, "")
    return Deadline(claim, left, "bad" if left < 0 else "warn")


def note_field(initial: str = "") -> forms.CharField:
    return forms.CharField(
        label="Note",
        help_text="Optional, such as a ticket number or the provider's answer.",
        required=False,
        initial=initial,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
    )


def amount_field(label: str, **options: Any) -> AmountField:
    return AmountField(label=label, required=False, min_value=0, **options)


class _MoveForm(forms.Form):
    #: Sent by the button that was pressed.
    state = forms.ChoiceField(choices=Claim.State.choices)
    on = day_field("On")
    amount = amount_field("Amount paid", help_text="Left empty, it is all that is outstanding.")
    note = note_field()


@form_page
@record_page(Claim)
def claim_page(request: HttpRequest, claim: Claim) -> HttpResponse:
    contract = claim.contract
    form = _MoveForm(request.POST or None, initial={"on": contract.today()})
    if form.is_valid():
        try:
            moved = move_claim(claim, user=user_of(request), **form.cleaned_data)
        except InputError as error:
            add_errors(form, error)
        else:
            messages.success(request, f"The claim is recorded as {moved.state}.")
            return redirect("claim", claim.pk)
    left, newest = claim.outstanding, contract.statements.filter(month=claim.month).first()
    disputed, overcharged = claim.overcharge, check_of(contract).overcharge_in(claim.month)
    context = {
        "contract": contract,
        "claim": claim,
        "deadline": deadline_of(claim) if claim.awaits_sending else None,
        "newest": newest,
        "redraw": newest and newest.is_stale and not (newest.withdrawn and overcharged),
        "heading": claim.statement.contents if claim.statement else disputed and disputed.heading,
        "overcharged": overcharged,
        "states": next_states(claim),
        "form": form,
        "overpaid": replace(left, amount=-left.amount) if left and left.amount < 0 else None,
        "letters": ClaimLetter.objects.owned_by(contract.owner)
        .filter(claim__in=claim.versions)
        .select_related("claim", "statement"),
        "mends": activity_on(claim, "corrected", "withdrew", "reinstated"),
    }
    return render(request, "site/contracts/claim.html", work_under(contract) | context)


@require_safe
@record_page(Claim)
def claim_pdf(request: HttpRequest, claim: Claim) -> FileResponse:
    return download(claim.pdf, f"{claim.file_stem}.pdf", "application/pdf", of=claim)


@require_safe
@record_page(ClaimLetter)
def letter_pdf(request: HttpRequest, letter: ClaimLetter) -> FileResponse:
    return download(letter.pdf, f"{letter.file_stem}.pdf", "application/pdf", of=letter)

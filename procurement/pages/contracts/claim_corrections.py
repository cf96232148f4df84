"""The pages that correct, withdraw and reissue a claim, and mend its payment."""

from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clustervet.i18n.rendering import month, render_message
from clustervet.web.confirming import confirm
from procurement.models import Claim, ClaimLetter
from procurement.pages.contracts.claims import amount_field, note_field
from procurement.pages.contracts.signing import day_field
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import claim_corrections as corrections


class _LetterChoice(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: ClaimLetter) -> str:
        return f"{obj.number}, for {render_message(obj.amount)}"


@form_page
@record_page(Claim)
def reissue_claim(request: HttpRequest, claim: Claim) -> HttpResponse:
    return confirm(
        request,
        partial(corrections.request_reissue, claim),
        title=f"Reissue the claim for {month(claim.month)}",
        effects=[
            "A new letter is drafted from the current statement and invoices. It replaces claim "
            f"{claim.number}, which stays as it was sent.",
            "What the provider has paid carries over.",
        ],
        button="Reissue the claim",
        done="You asked for the claim to be reissued.",
        back=reverse("claim", args=[claim.pk]),
    )


@form_page
@record_page(Claim)
def correct_claim(request: HttpRequest, claim: Claim) -> HttpResponse:
    fields: dict[str, forms.Field] = {}
    if earlier := corrections.earlier_states(claim):
        fields["state"] = forms.ChoiceField(
            label="State",
            help_text="Choose Draft if it was never sent.",
            choices=[(each, Claim.State(each).label) for each in (claim.state, *earlier)],
        )
    if claim.was_sent:
        fields["sent_on"] = day_field("Sent on", initial=claim.sent_on)
        fields["letter"] = _LetterChoice(
            claim.letters.all(),
            label="Letter that was sent",
            initial=claim.letter,
            empty_label=None,
        )
    if claim.state == Claim.State.REFUSED:
        fields["refused_on"] = day_field("Refused on", initial=claim.settled_on)
    return confirm(
        request,
        partial(corrections.correct_claim, claim),
        title=f"Correct the record of claim {claim.number}",
        effects=["No letter changes. For another amount, correct what the claim rests on."],
        button="Correct the claim",
        done="The claim is saved.",
        back=reverse("claim", args=[claim.pk]),
        fields=fields | {"note": note_field(claim.note)},
    )


@form_page
@record_page(Claim)
def withdraw_claim(request: HttpRequest, claim: Claim) -> HttpResponse:
    return confirm(
        request,
        partial(corrections.withdraw_claim, claim),
        title=f"Withdraw claim {claim.number}",
        effects=[
            "You are no longer reminded of it. If it was sent, tell the provider yourself.",
            "Its letters are kept, any payment still counts, and you can reinstate it.",
        ],
        button="Withdraw the claim",
        done="The claim is withdrawn.",
        back=reverse("claim", args=[claim.pk]),
    )


@form_page
@record_page(Claim)
def reinstate_claim(request: HttpRequest, claim: Claim) -> HttpResponse:
    return confirm(
        request,
        partial(corrections.reinstate_claim, claim),
        title=f"Reinstate claim {claim.number}",
        effects=["It stands as it did before it was withdrawn."],
        button="Reinstate the claim",
        done="The claim is reinstated.",
        back=reverse("claim", args=[claim.pk]),
    )


@form_page
@record_page(Claim)
def correct_payment(request: HttpRequest, claim: Claim) -> HttpResponse:
    paid = claim.paid
    return confirm(
        request,
        partial(corrections.correct_payment, claim),
        title=f"Correct the payment on claim {claim.number}",
        effects=["Give all that was paid against this claim, less anything that you paid back."],
        button="Correct the payment",
        done="The payment is saved.",
        back=reverse("claim", args=[claim.pk]),
        fields={
            "amount": amount_field("Amount paid", initial=paid and paid.amount),
            "currency": forms.CharField(initial=(paid or claim.amount).currency),
            "on": day_field("Paid on", initial=claim.settled_on),
        },
    )


@form_page
@record_page(Claim)
def withdraw_payment(request: HttpRequest, claim: Claim) -> HttpResponse:
    return confirm(
        request,
        partial(corrections.withdraw_payment, claim),
        title=f"Withdraw the payment on claim {claim.number}",
        effects=["The claim stands as sent again, and the payment no longer carries over."],
        button="Withdraw the payment",
        done="The payment is withdrawn.",
        back=reverse("claim", args=[claim.pk]),
    )

"""Correcting and amending a contract's terms, and how each version is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from clustervet import schema
from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError
from clustervet.intake.hints import zone_names
from clustervet.terms.tree import TermInfo, all_terms, terms_of
from procurement.models import Amendment, Contract
from procurement.pages.bid_forms import BidTermsForm
from procurement.pages.contracts.signing import day_field
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.pages.term_fields import as_typed, caption_of
from procurement.pages.terms_form import Section, TermsForm
from procurement.services.amendments import agreement_of, amend_contract
from procurement.terms.amending import Agreement, Change, changes_between, with_changes
from procurement.terms.bid import BidTerms

_SIZE = ("need.gpus", "need.term_months", "need.workload")
_TERMS = tuple(
    replace(section, keys=tuple(f"terms.{key}".rstrip(".") for key in section.keys))
    for section in BidTermsForm.sections
)


class _VersionForm(TermsForm):
    kind = Agreement

    reason = forms.CharField(
        help_text="It is kept with your name and the time.", widget=forms.Textarea({"rows": 2})
    )

    def refuse(self, error: InputError) -> None:
        """The cost model names a bid's term without the `terms` above it."""
        for problem in error.problems:
            of_bid = problem.place.partition(".")[0] in terms_of(BidTerms)
            place = f"terms.{problem.place}" if of_bid else problem.place
            super().refuse(InputError(problem.cause, place=place))


class _CorrectionForm(_VersionForm):
    sections = (
        Section("The contract", ("title", "reference", "signed_on", "timezone"), open=True),
        Section("What was rented", ("need.start", *_SIZE), open=True),
        *_TERMS,
        Section("Your workload and costs", ("need",), "These inform only the forecast."),
    )

    def __init__(self, data: Mapping[str, Any] | None, stored: dict[str, Any]) -> None:
        super().__init__(data, stored)
        zones = [(zone, zone) for zone in zone_names()]
        self.fields["timezone"] = forms.ChoiceField(
            label="Time zone", choices=zones, required=False
        )


class _AmendmentForm(_VersionForm):
    sections = (Section("What is rented", _SIZE, open=True), *_TERMS)

    effective_on = day_field("In force from", "The first day on the new terms.")


@form_page
@record_page(Contract)
def correct_contract(request: HttpRequest, contract: Contract) -> HttpResponse:
    return _version_page(request, contract, _CorrectionForm, agreement_of(contract))


@form_page
@record_page(Contract)
def amend_from_a_day(request: HttpRequest, contract: Contract) -> HttpResponse:
    latest = agreement_of(contract, contract.term_ends_on)
    return _version_page(request, contract, _AmendmentForm, latest)


def _version_page(
    request: HttpRequest, contract: Contract, kind: type[_VersionForm], shown: Agreement
) -> HttpResponse:
    form = kind(request.POST or None, schema.dump(shown, brief=True))
    if form.is_valid():
        day, reason = form.cleaned_data.get("effective_on"), form.cleaned_data["reason"]
        # The page may show later terms than those in force on the day.
        typed = changes_between(shown, form.cleaned_data["terms"])
        try:
            agreement = with_changes(agreement_of(contract, day), typed)
            made = amend_contract(
                contract, agreement, effective_on=day, reason=reason, user=user_of(request)
            )
        except InputError as error:
            contract.refresh_from_db()
            form.refuse(error)
        else:
            if made:
                messages.success(request, f"Version {made.version} of the contract is recorded.")
            else:
                messages.info(request, "Nothing was changed: the contract says so already.")
            return redirect("contract", contract.pk)
    return render(request, "site/contracts/amend.html", {"contract": contract, "form": form})


@dataclass(frozen=True)
class ShownChange:
    label: str
    old: str
    new: str


def versions_of(contract: Contract) -> list[tuple[Amendment, list[ShownChange]]]:
    return [(each, list(map(_shown, each.listed))) for each in contract.amendments.all()]


def _shown(change: Change) -> ShownChange:
    terms = all_terms(Agreement)
    term, group = terms[change.key], change.key.rpartition(".")[0]
    label = caption_of(term).label or term.name
    if group.startswith("terms."):
        label = f"{terms[group].label}: {label}"
    return ShownChange(label, _in_words(term, change.old), _in_words(term, change.new))


def _in_words(term: TermInfo, value: Any) -> str:
    """Figures stay as they were typed, since rounding could make two of them look alike."""
    if value in (None, ""):
        return "not stated"
    if isinstance(value, list):
        return "; ".join(_in_words(term, each) for each in value) or "none"
    if isinstance(value, dict):
        parts = ((key, term.children.get(key), each) for key, each in value.items())
        said = (
            f"{caption_of(part).label if part else key}: {_in_words(part or term, each)}"
            for key, part, each in parts
            if each is not None
        )
        return ", ".join(said) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return term.wording_of(value) if term.choices else as_typed(value)

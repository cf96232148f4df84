"""Recording a contract: from a tender's award, or one that was signed elsewhere."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Annotated, Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from clustervet import schema
from clustervet.accounts.signed_in import procurement_page, user_of
from clustervet.errors import InputError
from clustervet.intake.hints import zone_names
from clustervet.terms.declaration import Term
from procurement.models import Award
from procurement.pages.bid_forms import BidTermsForm, ClusterChoice
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.pages.term_fields import Caption
from procurement.pages.terms_form import Section
from procurement.services.awards import awarded_terms
from procurement.services.contracts import contract_from_award, enter_contract
from procurement.terms.bid import BidTerms
from procurement.terms.tender import TenderTerms
from ratings.models import Cluster

_NEED = ("title", "need.gpus", "need.start", "need.term_months", "need.workload")
_CAPTIONS = {
    "tender.title": Caption("Title", "As it should appear on reports and claims."),
    "tender.need.workload": Caption("Workload", "Decides what a fault is forecast to cost."),
}


def day_field(label: str, help_text: str = "", initial: date | None = None) -> forms.DateField:
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    return forms.DateField(label=label, help_text=help_text, initial=initial, widget=widget)


class _SigningForm(BidTermsForm):
    signed_on = day_field("Signed on")
    reference = forms.CharField(
        label="Contract's reference",
        help_text="The contract or order number, which claims quote.",
        required=False,
        max_length=100,
    )
    timezone = forms.ChoiceField(
        label="Time zone",
        help_text="Where the contract's days and months end.",
        choices=lambda: [(zone, zone) for zone in zone_names()],
        initial="UTC",
    )

    def caption(self, key: str) -> Caption:
        return _CAPTIONS.get(key) or super().caption(key)


class _AwardedForm(_SigningForm):
    sections = tuple(replace(section, open=False) for section in BidTermsForm.sections)


@dataclass(frozen=True, kw_only=True)
class _Entry(BidTerms):
    """Both sets of terms as one, so that one form takes them and lists their faults together."""

    tender: Annotated[TenderTerms, Term("Contract", in_form=False)]


class _EntryForm(_SigningForm):
    kind = _Entry
    sections = (
        Section("What was rented", tuple(f"tender.{key}" for key in _NEED), open=True),
        *BidTermsForm.sections,
    )

    catalogue_cluster = ClusterChoice(
        Cluster.objects.owned_by(None).select_related("provider"),
        label="Cluster in the catalogue",
        help_text="Its evidence then informs the forecast.",
        empty_label="None of these",
        required=False,
    )

    def __init__(self, data: Mapping[str, Any] | None, buyer: str) -> None:
        super().__init__(data, {"price": {"currency": "USD"}, "tender": {"buyer": buyer}})

    def entered(self) -> tuple[TenderTerms, BidTerms]:
        entry = self.cleaned_data["terms"]
        terms = BidTerms(**{each.name: getattr(entry, each.name) for each in fields(BidTerms)})
        need = replace(entry.tender.need, currency=terms.price.currency)
        return replace(entry.tender, need=need), terms

    def refuse(self, error: InputError) -> None:
        for problem in error.problems:
            place = f"tender.{problem.place}" if problem.place in _NEED else problem.place
            super().refuse(InputError(problem.cause, place=place))


@form_page
@record_page(Award)
def from_award(request: HttpRequest, award: Award) -> HttpResponse:
    if made := award.contract:
        return redirect("contract", made.pk)
    awarded = schema.dump(awarded_terms(award), brief=True)
    form = _AwardedForm(request.POST or None, awarded)
    if form.is_valid():
        names = ("signed_on", "reference", "timezone", "terms")
        given = {name: form.cleaned_data[name] for name in names}
        try:
            contract = contract_from_award(award, user=user_of(request), **given)
        except InputError as error:
            form.refuse(error)
        else:
            return redirect("contract", contract.pk)
    return render(request, "site/contracts/from_award.html", {"award": award, "form": form})


@form_page
@procurement_page
def new_contract(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    owner = user.procures_for
    assert owner is not None
    form = _EntryForm(request.POST or None, owner.name)
    if form.is_valid():
        try:
            contract = enter_contract(
                owner,
                *form.entered(),
                signed_on=form.cleaned_data["signed_on"],
                reference=form.cleaned_data["reference"],
                timezone=form.cleaned_data["timezone"],
                cluster=form.cleaned_data["catalogue_cluster"],
                user=user,
            )
        except InputError as error:
            form.refuse(error)
        else:
            return redirect("contract", contract.pk)
    return render(request, "site/contracts/new.html", {"form": form})

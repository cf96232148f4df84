"""For an operator, or procurement staff within their own organisation. Analysts have no access."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from unfold.decorators import action, display
from unfold.widgets import UnfoldAdminTextInputWidget

from clustervet.accounts.models import Organisation, User
from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import CheckedForm, ModelAdmin, ReadOnlyAdmin, admin_url, link, watch
from clustervet.errors import InputError
from clustervet.i18n.rendering import render_message
from procurement.models import Bid, ContractTerms, Tender
from procurement.pages.evidence import EvidenceForm
from procurement.services.dossiers import request_all, request_dossier
from procurement.services.tenders import add_bid, record_bid, save_tender
from procurement.services.terms import terms_from_toml
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import terms_as_toml
from procurement.terms.tender import TenderTerms


class _TermsForm(CheckedForm):
    """Terms are edited as the same TOML that a tender folder holds."""

    kind: Any
    terms = forms.CharField(widget=forms.Textarea({"class": "cv-code", "rows": 32}))

    def clean_terms(self) -> Any:
        try:
            return terms_from_toml(self.kind, self.cleaned_data["terms"])
        except InputError as error:
            raise forms.ValidationError([str(problem) for problem in error.problems]) from error

    def show(self, error: InputError) -> None:
        for problem in error.problems:
            if problem.place in self.fields:
                self.add_error(problem.place, render_message(problem.cause))
            else:
                self.add_error("terms", str(problem))


class TenderForm(_TermsForm):
    kind = TenderTerms
    reason = forms.CharField(
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="Needed to change a locked award rule, or the need once bids are in. "
        "The comparison prints it.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["terms"] = terms_as_toml(self.instance.terms)

    def check(self) -> None:
        self.record(copy(self.instance), None)

    def record(self, tender: Tender, user: User | None) -> None:
        given = self.cleaned_data
        save_tender(tender, given["terms"], user=user, reason=given["reason"])


@admin.register(Tender)
class TenderAdmin(ModelAdmin):
    form = TenderForm
    list_display = ["title", "owner", "created_at"]
    list_select_related = ["owner"]
    search_fields = ["title"]
    actions = ["issue"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["owner", "terms", *(["reason"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["owner"] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if not user_of(request).is_superuser:
            kwargs["queryset"] = Organisation.objects.filter(members=user_of(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: Tender, form: Any, change: bool) -> None:
        form.record(obj, user_of(request))

    @admin.action(description="Issue dossiers and a comparison", permissions=["change"])
    def issue(self, request: HttpRequest, tenders: QuerySet[Tender]) -> HttpResponse:
        return watch([job for t in tenders for job in request_all(t, user=user_of(request))])


class BidForm(_TermsForm):
    kind = BidTerms

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["terms"] = terms_as_toml(self.instance.revision.terms)
        else:
            self.fields["cluster"].required = False
            self.fields["cluster"].help_text = "Leave empty to describe it in the terms."

    def check(self) -> None:
        self.record(None)

    def record(self, user: User | None) -> Bid:
        bid, terms = self.instance, self.cleaned_data["terms"]
        if bid.pk:
            return record_bid(bid.tender, bid.name, terms, user=user)
        cluster = self.cleaned_data["cluster"]
        return add_bid(bid.tender, bid.name, terms, cluster=cluster, user=user)[0]


@admin.register(Bid)
class BidAdmin(ModelAdmin):
    form = BidForm
    list_display = ["name", "tender", "cluster", "dossier", "withdrawn_at"]
    search_fields = ["name", "tender__title"]
    fields = ["tender", "name", "cluster", "terms"]
    actions = ["issue"]
    actions_detail = ["upload_evidence"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Bid]:
        bids: QuerySet[Bid] = super().get_queryset(request)
        return bids.select_related("tender", "cluster__provider").prefetch_related("dossiers")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tender", "name", "cluster"] if obj else []

    @display(description="Latest dossier")
    def dossier(self, bid: Bid) -> str:
        latest = bid.latest_dossier
        return link(admin_url(latest), latest.get_verdict_display()) if latest else "None yet"

    def save_model(self, request: HttpRequest, obj: Bid, form: Any, change: bool) -> None:
        bid = form.record(user_of(request))
        obj.pk, obj.cluster = bid.pk, bid.cluster

    @admin.action(description="Issue dossiers", permissions=["change"])
    def issue(self, request: HttpRequest, bids: QuerySet[Bid]) -> HttpResponse:
        return watch([request_dossier(bid, user=user_of(request)) for bid in bids])

    @action(description="Upload evidence", url_path="upload")
    def upload_evidence(self, request: HttpRequest, object_id: str) -> HttpResponse:
        bid = self.record_or_404(request, object_id, to="change")
        form = EvidenceForm(request.POST or None, request.FILES or None)
        if upload := form.submit(request, bid.cluster, bid.tender.owner):
            return redirect(admin_url(upload))
        title, page = f"Evidence for {bid.name}", "admin/ratings/upload_form.html"
        return self.form_page(request, form, title=title, submit="Upload", template=page)


@admin.register(ContractTerms)
class ContractTermsAdmin(ReadOnlyAdmin):
    """Editing a bid's terms adds a revision here."""

    list_display = ["bid", "number", "created_at", "created_by"]
    list_select_related = ["bid__tender", "created_by"]
    search_fields = ["bid__name", "bid__tender__title"]
    fields = [*list_display, "as_written"]

    @display(description="Terms")
    def as_written(self, revision: ContractTerms) -> str:
        return format_html('<pre class="cv-code">{}</pre>', terms_as_toml(revision.terms))

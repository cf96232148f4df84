"""For an operator, or procurement staff within their own organisation. Analysts have no access."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from unfold.decorators import action, display

from clustervet.accounts.models import Organisation
from clustervet.accounts.signed_in import user_of
from clustervet.admin_base import ModelAdmin, ReadOnlyAdmin, admin_url, link, watch
from clustervet.errors import InputError
from clustervet.intake.forms import FilesField, HintsForm
from procurement.models import Bid, ContractTerms, Tender
from procurement.services.dossiers import request_all, request_dossier
from procurement.services.tenders import (
    check_not_a_rivals,
    check_open,
    check_tender,
    record_bid,
    save_tender,
)
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import parse_terms, terms_as_toml
from procurement.terms.tender import TenderTerms
from ratings.services.uploads import submit_upload


class _TermsForm(forms.ModelForm[Any]):
    """Terms are edited as the same TOML that a tender folder holds."""

    kind: Any
    terms = forms.CharField(widget=forms.Textarea({"class": "cv-code", "rows": 32}))

    def clean_terms(self) -> Any:
        try:
            return parse_terms(self.kind, self.cleaned_data["terms"], file="")
        except InputError as error:
            raise forms.ValidationError([str(problem) for problem in error.problems]) from error


class TenderForm(_TermsForm):
    kind = TenderTerms

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["terms"] = terms_as_toml(self.instance.terms)

    def clean(self) -> dict[str, Any]:
        cleaned = self.cleaned_data
        if not self.errors:
            owner = cleaned.get("owner") or self.instance.owner
            try:
                check_tender(Tender(pk=self.instance.pk, owner=owner), cleaned["terms"])
                if self.instance.pk:
                    check_open(self.instance)
            except InputError as error:
                self.add_error("terms", str(error))
        return cleaned


@admin.register(Tender)
class TenderAdmin(ModelAdmin):
    form = TenderForm
    list_display = ["title", "owner", "created_at"]
    list_select_related = ["owner"]
    search_fields = ["title"]
    fields = ["owner", "terms"]
    actions = ["issue"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["owner"] if obj else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if not user_of(request).is_superuser:
            kwargs["queryset"] = Organisation.objects.filter(members=user_of(request))
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: Tender, form: Any, change: bool) -> None:
        save_tender(obj, form.cleaned_data["terms"], user=user_of(request))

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

    def clean(self) -> dict[str, Any]:
        tender, cluster = self.cleaned_data.get("tender"), self.cleaned_data.get("cluster")
        if tender and cluster and cluster.owner_id not in (None, tender.owner_id):
            self.add_error("cluster", "This cluster belongs to another organisation.")
        name, terms = self.cleaned_data.get("name", ""), self.cleaned_data.get("terms")
        if self.instance.pk:
            tender, name, cluster = self.instance.tender, self.instance.name, self.instance.cluster
        if tender:
            try:
                check_open(tender)
                if cluster and terms:
                    check_not_a_rivals(cluster, tender, name, terms)
            except InputError as error:
                self.add_error("terms", str(error))
        return self.cleaned_data


class _EvidenceForm(HintsForm):
    files = FilesField(  # type: ignore[assignment]
        allow_empty_file=True, help_text="Files or archives. Only your organisation sees them."
    )
    field_order = ["files"]


@admin.register(Bid)
class BidAdmin(ModelAdmin):
    form = BidForm
    list_display = ["name", "tender", "cluster", "dossier"]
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
        terms, cluster = form.cleaned_data["terms"], form.cleaned_data.get("cluster")
        bid = record_bid(obj.tender, obj.name, terms, cluster=cluster, user=user_of(request))
        obj.pk, obj.cluster = bid.pk, bid.cluster

    @admin.action(description="Issue dossiers", permissions=["change"])
    def issue(self, request: HttpRequest, bids: QuerySet[Bid]) -> HttpResponse:
        return watch([request_dossier(bid, user=user_of(request)) for bid in bids])

    @action(description="Upload evidence", url_path="upload")
    def upload_evidence(self, request: HttpRequest, object_id: str) -> HttpResponse:
        bid = self.record_or_404(request, object_id, to="change")
        form = _EvidenceForm(request.POST or None, request.FILES or None)
        if not form.is_valid():
            title, page = f"Evidence for {bid.name}", "admin/ratings/upload_form.html"
            return self.form_page(request, form, title=title, submit="Upload", template=page)
        upload = submit_upload(
            bid.cluster,
            [(file.name, file) for file in form.cleaned_data["files"]],
            hints=form.cleaned_data["hints"],
            owner=bid.tender.owner,
            user=user_of(request),
        )
        return redirect(admin_url(upload))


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

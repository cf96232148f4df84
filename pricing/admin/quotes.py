"""Price files, their quotes, and the queue of names that only an analyst can settle."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Min, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join
from unfold.decorators import action, display

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ReadOnlyAdmin, link
from clustervet.admin.filters import ListFilter
from clustervet.errors import InputError
from clustervet.files.storage import download
from clustervet.i18n.messages import Message
from clustervet.i18n.rendering import render_message
from clustervet.web.pages import add_errors
from pricing.admin.forms import ResolveForm, WithdrawForm, gpu_name
from pricing.admin.lists import GpuFilter, Uploads, quotes_url
from pricing.models import PriceImport, PriceQuote, QuoteQuerySet, WaitingQuote
from pricing.services import quotes as service

_COLOURS = {"used": "success", "waiting": "warning", "excluded": "danger", "withdrawn": "info"}


class _StateFilter(ListFilter):
    title = "status"
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(state, state.capitalize()) for state in _COLOURS]

    def keep(self, quotes: Any, value: str) -> Any:
        return {
            "used": quotes.ready().filter(excluded_because=""),
            "waiting": quotes.waiting(),
            "excluded": quotes.ready().exclude(excluded_because=""),
            "withdrawn": quotes.exclude(withdrawn_because=""),
        }.get(value, quotes)


def _waits_for(quote: PriceQuote) -> str:
    provider = quote.provider_id is None and not quote.price_import.providers_as_given
    if not quote.gpu_model:
        return "Unknown provider and GPU" if provider else "Unknown GPU"
    return "Unknown provider" if provider else ""


def _resolve_url(quote: PriceQuote) -> str:
    return reverse("admin:pricing_waitingquote_change", args=[quote.pk])


def _count(quotes: QuerySet[PriceQuote]) -> Subquery:
    return Subquery(quotes.order_by().values("price_import").annotate(n=Count("pk")).values("n"))


@admin.register(PriceImport)
class PriceImportAdmin(Uploads, ReadOnlyAdmin):
    list_display = ["name", "format", "dated", "rows", "waiting", "imported_at", "imported_by"]
    list_select_related = ["imported_by"]
    search_fields = ["name", "file__sha256"]
    fields = [*list_display, "provider_name", "sha256", "notes"]
    actions_list = ["upload"]
    actions_detail = ["download_file"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[PriceImport]:
        quotes = PriceQuote.objects.filter(price_import=OuterRef("pk"))
        files: QuerySet[PriceImport] = super().get_queryset(request)
        return files.annotate(quote_count=_count(quotes), waiting_count=_count(quotes.waiting()))

    @display(description="Quotes")
    def rows(self, record: Any) -> str:
        return link(quotes_url(price_import__id__exact=record.pk), record.quote_count or 0)

    @display(description="Waiting")
    def waiting(self, record: Any) -> str:
        count = record.waiting_count
        return link(reverse("admin:pricing_waitingquote_changelist"), count) if count else "0"

    @display(description="SHA-256")
    def sha256(self, record: PriceImport) -> str:
        return record.file.sha256

    @display(description="Warnings")
    def notes(self, record: PriceImport) -> str:
        worded = [(render_message(schema.load(Message, warning)),) for warning in record.warnings]
        return format_html_join("", "<p>{}</p>", worded)

    @action(description="Download", url_path="download")
    def download_file(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        record = self.record_or_404(request, object_id)
        return download(record.file, record.name, of=record)


@admin.register(PriceQuote)
class PriceQuoteAdmin(Uploads, ReadOnlyAdmin):
    list_display = ["dated", "seller", "gpu", "term_months", "kind", "shown_price", "state"]
    list_filter = [_StateFilter, GpuFilter, "term_months", "kind", "basis", "price_import"]
    list_select_related = ["provider", "price_import"]
    search_fields = ["provider_name", "provider__name", "gpu_name", "gpu_model", "region", "source"]
    date_hierarchy = "dated"
    actions = ["withdraw", "restore"]
    actions_list = ["upload"]
    fields = [
        *list_display[:-1],
        "state_in_words",
        *("basis", "region", "source", "checked_on", "as_written", "price_import", "line"),
        "withdrawn_because",
    ]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup == "price_import__id__exact" or super().lookup_allowed(lookup, value, request)

    @display(description="Provider", ordering="provider_name")
    def seller(self, quote: PriceQuote) -> str:
        name = quote.provider.name if quote.provider else quote.provider_name
        invented = quote.invented or (quote.provider and quote.provider.invented)
        return f"{name} (invented)" if invented else name

    @display(description="GPU", ordering="gpu_model")
    def gpu(self, quote: PriceQuote) -> str:
        return gpu_name(quote.gpu_model) or quote.gpu_name

    @display(description="Per GPU-hour", ordering="price")
    def shown_price(self, quote: PriceQuote) -> str | None:
        if quote.price is None:
            return None
        whole, fraction = f"{quote.price:,.6f}".split(".")
        return f"{whole}.{fraction.rstrip('0'):0<2} {quote.currency}"

    @display(description="Status")
    def state_in_words(self, quote: PriceQuote) -> str:
        return str(self.state(quote)[1])

    @display(description="Status", label=_COLOURS)
    def state(self, quote: PriceQuote) -> tuple[str, str]:
        if quote.withdrawn_because:
            return "withdrawn", "Withdrawn"
        if unknown := _waits_for(quote):
            return "waiting", unknown
        if quote.excluded_because:
            return "excluded", quote.get_excluded_because_display()
        return "used", "Used"

    @display(description="Names as written")
    def as_written(self, quote: PriceQuote) -> str:
        return link(_resolve_url(quote), f"{quote.provider_name}, {quote.gpu_name}")

    def has_curate_permission(self, request: HttpRequest) -> bool:
        return user_of(request).has_perm("pricing.change_pricequote")

    @admin.action(description="Withdraw the selected quotes", permissions=["curate"])
    def withdraw(self, request: HttpRequest, quotes: QuoteQuerySet) -> HttpResponse | None:
        form = WithdrawForm(request.POST if "reason" in request.POST else None)
        if form.is_valid():
            count = service.withdraw(quotes, form.cleaned_data["reason"], user=user_of(request))
            self.message_user(request, f"Quotes withdrawn: {count}.")
            return None
        # The admin finds the selection again from these when the form comes back.
        for name in ("action", "select_across", "_selected_action"):
            form.fields[name] = forms.Field(
                widget=forms.MultipleHiddenInput, initial=request.POST.getlist(name), required=False
            )
        intro = f"Quotes selected: {quotes.count()}. They stay on record, out of every index."
        return self.form_page(
            request, form, title="Withdraw quotes", submit="Withdraw", intro=intro
        )

    @admin.action(description="Restore the selected withdrawn quotes", permissions=["curate"])
    def restore(self, request: HttpRequest, quotes: QuoteQuerySet) -> None:
        count = service.restore(quotes, user=user_of(request))
        self.message_user(request, f"Quotes restored: {count}.")


@admin.register(WaitingQuote)
class WaitingQuoteAdmin(ReadOnlyAdmin):
    """One line for each spelling, however many quotes use it."""

    list_display = ["provider_name", "gpu_name", "problem", "rows", "price_import", "next_step"]
    list_select_related = ["price_import"]
    search_fields = ["provider_name", "gpu_name"]
    ordering = ["provider_name", "gpu_name"]
    actions = ["match_again"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        spellings = PriceQuote.objects.waiting().order_by().values("provider_name", "gpu_name")
        own = spellings.filter(
            provider_name=OuterRef("provider_name"), gpu_name=OuterRef("gpu_name")
        )
        return WaitingQuote.objects.filter(
            pk__in=spellings.annotate(first=Min("pk")).values("first")
        ).annotate(alike=Subquery(own.annotate(count=Count("pk")).values("count")))

    @display(description="Waits because")
    def problem(self, quote: PriceQuote) -> str:
        return _waits_for(quote)

    @display(description="Quotes", ordering="alike")
    def rows(self, quote: Any) -> str:
        names = {"provider_name": quote.provider_name, "gpu_name": quote.gpu_name}
        return link(quotes_url(status="waiting", **names), quote.alike)

    @display(description="Next step")
    def next_step(self, quote: PriceQuote) -> str:
        return link(_resolve_url(quote), "Resolve")

    def has_curate_permission(self, request: HttpRequest) -> bool:
        return user_of(request).has_perm("pricing.change_waitingquote")

    @admin.action(description="Match the queue with the catalogue again", permissions=["curate"])
    def match_again(self, request: HttpRequest, quotes: QuoteQuerySet) -> None:
        count = service.match_waiting(user=user_of(request))
        self.message_user(request, f"Quotes no longer waiting: {count}.")

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Takes any quote, waiting or not, so that a wrong decision can be put right."""
        self.require(request, "change")
        quote = self.admin_site.get_model_admin(PriceQuote).record_or_404(request, object_id)
        initial = {"provider": quote.provider_id, "gpu_model": quote.gpu_model}
        form = ResolveForm(request.POST if request.method == "POST" else None, initial=initial)
        if form.is_valid():
            try:
                self.message_user(request, _decide(quote, user_of(request), **form.cleaned_data))
            except InputError as error:
                add_errors(form, error)
            else:
                return redirect("admin:pricing_waitingquote_changelist")
        intro = (
            f"{quote.price_import.name}, line {quote.line}, names the provider "
            f"“{quote.provider_name}” and the GPU “{quote.gpu_name}”. "
            "Your decision applies to every quote spelt the same way."
        )
        return self.form_page(request, form, title="Resolve names", submit="Save", intro=intro)


def _decide(quote: PriceQuote, user: User, *, withdraw_because: str, **names: Any) -> str:
    if withdraw_because:
        return f"Quotes withdrawn: {service.withdraw_alike(quote, withdraw_because, user=user)}."
    return f"Saved. Quotes no longer waiting: {service.resolve_names(quote, user=user, **names)}."

"""Public feeds, which analysts watch and only an operator sets up."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from unfold.decorators import display

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ModelAdmin, watch
from clustervet.errors import InputError
from clustervet.i18n.rendering import render_message
from pricing.models import PriceFeed
from pricing.services.feeds import describe_feed, request_feed, save_feed


@admin.register(PriceFeed)
class PriceFeedAdmin(ModelAdmin):
    list_display = ["name", "format", "enabled", "fetched_at", "state"]
    list_select_related = ["latest"]
    readonly_fields = ["state", "tried_at", "fetched_at", "latest"]
    fields = ["name", "format", "url", "provider_name", "enabled", *readonly_fields]
    actions = ["refresh"]

    # The server fetches whatever address a feed has, so no analyst may write one.
    def has_add_permission(self, request: HttpRequest) -> bool:
        return user_of(request).is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return user_of(request).is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return user_of(request).is_superuser

    def has_curate_permission(self, request: HttpRequest) -> bool:
        return user_of(request).has_perm("pricing.add_priceimport")

    def save_model(self, request: HttpRequest, obj: PriceFeed, form: Any, change: bool) -> None:
        save_feed(obj, user=user_of(request))

    @display(description="Prices")
    def state(self, feed: PriceFeed) -> str:
        return render_message(describe_feed(feed, timezone.now().date()))

    @admin.action(description="Refresh the selected feeds now", permissions=["curate"])
    def refresh(self, request: HttpRequest, feeds: QuerySet[PriceFeed]) -> Any:
        jobs = []
        for feed in feeds:
            try:
                jobs.append(request_feed(feed, user=user_of(request)))
            except InputError as error:
                self.refuse(request, error)
        return watch(jobs) if jobs else None

"""Public feeds, which analysts watch and only an operator sets up."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from unfold.decorators import display

from clustervet.accounts.signed_in import user_of
from clustervet.admin_base import ModelAdmin, watch
from clustervet.wording import word
from pricing.models import PriceFeed
from pricing.services.feeds import describe_feed, queue_feed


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
        if {"url", "format", "provider_name"} & set(form.changed_data):
            obj.etag = obj.last_modified = obj.error = ""
            obj.latest = obj.fetched_at = obj.tried_at = None
        super().save_model(request, obj, form, change)

    @display(description="Prices")
    def state(self, feed: PriceFeed) -> str:
        return word(describe_feed(feed, timezone.now().date()))

    @admin.action(description="Refresh the selected feeds now", permissions=["curate"])
    def refresh(self, request: HttpRequest, feeds: QuerySet[PriceFeed]) -> Any:
        if off := ", ".join(feed.name for feed in feeds if not feed.enabled):
            self.message_user(request, f"An operator must first turn on: {off}.", messages.WARNING)
        jobs = [queue_feed(feed, requested_by=user_of(request)) for feed in feeds if feed.enabled]
        return watch(jobs) if jobs else None

from typing import Any

from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from unfold.decorators import display

from clustervet.admin_base import HistoryAdmin, TabularInline, link
from ratings.admin._forms import SharedNameForm
from ratings.models import Provider, ProviderAlias


class AliasInline(TabularInline):
    model = ProviderAlias


@admin.register(Provider)
class ProviderAdmin(HistoryAdmin):
    form = SharedNameForm
    list_display = ["name", "kind", "hq_country", "cluster_count", "invented"]
    list_filter = ["kind", "invented"]
    search_fields = ["name", "aliases__name"]
    fields = ["name", "kind", "hq_country", "website", "invented", "source", "note"]
    inlines = [AliasInline]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        shared = Count("clusters", filter=Q(clusters__owner=None), distinct=True)
        providers: QuerySet[Provider] = super().get_queryset(request).annotate(shared=shared)
        return providers.order_by(*Provider._meta.ordering or ())

    @display(description="Clusters", ordering="shared")
    def cluster_count(self, provider: Any) -> str:
        url = reverse("admin:ratings_cluster_changelist", query={"provider": provider.pk})
        return link(url, provider.shared)

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from unfold.decorators import display

from clustervet.accounts.models import Role, User
from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import HistoryAdmin
from ratings.models import Cluster, Conflict, Dispute, Provider, Rating


class _DisclosureAdmin(HistoryAdmin):
    """Buyers have seen these, so they are ended or resolved, and never deleted."""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices: dict[str, QuerySet[Any]] = {
            "cluster": Cluster.objects.owned_by(None).select_related("provider"),
            "provider": Provider.objects.owned_by(None),
            "rating": Rating.unscoped.select_related("cluster__provider").defer("scorecard"),
            "analyst": User.objects.filter(Q(role=Role.ANALYST) | Q(is_superuser=True)),
        }
        kwargs["queryset"] = choices[db_field.name]
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


@admin.register(Dispute)
class DisputeAdmin(_DisclosureAdmin):
    list_display = ["cluster", "kind", "state", "received_on", "opening"]
    list_filter = ["status", "kind"]
    list_select_related = ["cluster__provider"]
    search_fields = ["cluster__name", "cluster__provider__name", "statement", "response"]
    fields = ["cluster", "rating", "kind", "received_on", "statement", "response", "status"]

    @display(description="Status", ordering="status", label={"open": "warning", "resolved": ""})
    def state(self, dispute: Dispute) -> tuple[str, str]:
        return dispute.status, dispute.get_status_display()

    @display(description="Statement")
    def opening(self, dispute: Dispute) -> str:
        return Truncator(dispute.statement).chars(90)


@admin.register(Conflict)
class ConflictAdmin(_DisclosureAdmin):
    list_display = fields = ["provider", "analyst", "interest", "began_on", "ended_on"]
    list_select_related = ["provider", "analyst"]
    search_fields = ["provider__name", "analyst__username", "interest"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"analyst": user_of(request).pk, **super().get_changeform_initial_data(request)}

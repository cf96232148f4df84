from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html_join
from unfold.decorators import action, display
from unfold.widgets import UnfoldAdminSelectWidget

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import CheckedForm, TabularInline, admin_url, link, watch
from ratings.admin.cluster_list import ClusterList
from ratings.admin.cluster_page import ClusterPage
from ratings.admin.tiers import TIER_COLOURS
from ratings.models import Answer, Cluster, Override, Rating
from ratings.services.clusters import check_cluster, save_cluster
from ratings.services.judgements import (
    check_answer,
    check_override,
    delete_judgement,
    documents_for,
    record_answer,
    record_override,
)
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import request_rescore


class _CriterionInline(TabularInline):
    tab = True

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name != "criterion":
            return super().formfield_for_dbfield(db_field, request, **kwargs)
        criteria = rules_of(method_in_force()).criteria
        choices = [("", "Choose a criterion"), *((c.id, str(c.title)) for c in criteria)]
        return forms.ChoiceField(choices=choices, widget=UnfoldAdminSelectWidget)


class _CriterionRow(CheckedForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field: Any = self.fields.get("criterion")
        if field and (stored := self.instance.criterion) not in dict(field.choices):
            field.choices = [*field.choices, (stored, f"{stored} (not in the method in force)")]


class _AnswerRow(_CriterionRow):
    def check(self) -> None:
        check_answer(self.instance)


class _OverrideRow(_CriterionRow):
    def check(self) -> None:
        check_override(self.instance)


class AnswerInline(_CriterionInline):
    model = Answer
    form = _AnswerRow
    fields = ["criterion", "answer", "dated", "document", "page", "independent"]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        route = request.resolver_match.kwargs if request.resolver_match else {}
        # The Edit page's address names the cluster `pk`.
        cluster = route.get("object_id") or route.get("pk")
        kwargs["queryset"] = documents_for(cluster)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)


class OverrideInline(_CriterionInline):
    model = Override
    form = _OverrideRow
    fields = ["criterion", "status", "reason", "expires_on"]


class _ClusterForm(CheckedForm):
    def check(self) -> None:
        check_cluster(self.instance)


@admin.register(Cluster)
class ClusterAdmin(ClusterList, ClusterPage):
    form = _ClusterForm
    list_display = ["name", "provider", "gpu_model", "nodes", "region", "published", "draft"]
    list_filter = ["form", "fabric", "scheduler"]
    search_fields = ["name", "provider__name", "site", "region", "gpu_model"]
    autocomplete_fields = ["provider"]
    readonly_fields = ["standing"]
    fields = [
        "standing", "provider", "name", "site", "region", "gpu_model", "nodes", "form",
        "gpus_per_node", "fabric", "fabric_gbit_per_gpu", "scheduler",
    ]  # fmt: skip
    inlines = [AnswerInline, OverrideInline]
    actions = ["rescore"]
    actions_detail = ["upload_evidence"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Cluster]:
        live = Rating.unscoped.filter(status__in=["draft", "published"]).defer("scorecard")
        visible: Any = super().get_queryset(request).select_related("provider")
        one = request.resolver_match and "object_id" in request.resolver_match.kwargs
        clusters: QuerySet[Cluster] = visible if one else visible.listed()
        return clusters.prefetch_related(Prefetch("ratings", live, "live"))

    @display(description="Published", label=TIER_COLOURS)
    def published(self, cluster: Any) -> tuple[str, str] | None:
        return _tier(cluster, Rating.Status.PUBLISHED)

    @display(description="Draft", label=TIER_COLOURS)
    def draft(self, cluster: Any) -> tuple[str, str] | None:
        return _tier(cluster, Rating.Status.DRAFT)

    @display(description="Ratings")
    def standing(self, cluster: Any) -> str:
        links = [
            (link(admin_url(r), f"{r.get_status_display()}: {r.tier_shown}"),)
            for r in getattr(cluster, "live", [])
        ]
        return format_html_join(" · ", "{}", links) or "Not scored yet."

    @action(description="Upload evidence", permissions=["change"], url_path="upload")
    def upload_evidence(self, request: HttpRequest, object_id: str) -> HttpResponse:
        cluster = self.record_or_404(request, object_id)
        return redirect(reverse("admin:ratings_evidence_add", query={"cluster": cluster.pk}))

    @admin.action(description="Score the selected clusters again", permissions=["change"])
    def rescore(self, request: HttpRequest, clusters: Any) -> HttpResponse:
        return watch([request_rescore(c, user=user_of(request)) for c in clusters.owned_by(None)])

    def save_inline(self, request: HttpRequest, record: Any) -> None:
        save: Any = record_override if isinstance(record, Override) else record_answer
        save(record, user=user_of(request))

    def delete_inline(self, request: HttpRequest, record: Any) -> None:
        delete_judgement(record, user=user_of(request))

    def save_model(self, request: HttpRequest, obj: Cluster, form: Any, change: bool) -> None:
        save_cluster(obj, user=user_of(request))


def _tier(cluster: Any, status: Rating.Status) -> tuple[str, str] | None:
    return next(((r.tier, r.tier_shown) for r in cluster.live if r.status == status), None)

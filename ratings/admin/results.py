from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.decorators import display

from clustervet.admin_base import ReadOnlyAdmin, admin_url, link
from clustervet.wording import word
from ratings.metrics import describe, unit_of
from ratings.models import Incident, TestResult


class _FromEvidenceAdmin(ReadOnlyAdmin):
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("evidence__cluster__provider")

    @display(description="Cluster")
    def cluster(self, record: Any) -> str:
        return str(record.evidence.cluster)

    @display(description="Source")
    def source(self, record: Any) -> str:
        line = f", line {record.line}" if record.line else ""
        return link(admin_url(record.evidence), f"{record.evidence}{line}")


@admin.register(TestResult)
class TestResultAdmin(_FromEvidenceAdmin):
    list_display = fields = ["measure", "result", "outcome", "conditions", "cluster", "source"]
    list_filter = ["outcome"]
    search_fields = ["metric", "node", "evidence__name", "evidence__cluster__name"]

    @display(description="Measure", ordering="metric")
    def measure(self, result: TestResult) -> str:
        return word(describe(result.metric))

    @display(description="Result", ordering="value")
    def result(self, result: TestResult) -> str:
        if result.value is None:
            return result.text
        return f"{result.value:,.6g} {unit_of(result.metric)}"

    @display(description="Conditions")
    def conditions(self, result: TestResult) -> str:
        known = {"node": result.node, "nodes": result.nodes, **result.labels}
        return ", ".join(
            f"{key.replace('_', ' ')} {value}" for key, value in known.items() if value
        )


@admin.register(Incident)
class IncidentAdmin(_FromEvidenceAdmin):
    list_display = ["occurred_at", "node", "cause", "kind", "injected", "recovered_at", "cluster"]
    list_filter = ["kind", "injected"]
    search_fields = ["node", "cause", "evidence__cluster__name"]
    fields = [
        "cluster", "node", "rack", "cause", "kind", "injected", "occurred_at", "detected_at",
        "classified_at", "isolated_at", "recovered_at", "resumed_at", "detected_by",
        "action_correct", "source",
    ]  # fmt: skip

from datetime import UTC
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from unfold.decorators import display

from clustervet.admin.base import ReadOnlyAdmin, admin_url, link
from clustervet.admin.filters import EmptyFilter
from clustervet.i18n.rendering import render_message
from ratings import records
from ratings.admin.tables import TableExport
from ratings.hardware.identity import may_be_one
from ratings.models import Evidence, Incident, TestResult
from ratings.readers.metrics import describe, unit_of
from ratings.services.gathering import gather_incidents

_REMOVED = ("evidence__set_aside_at", EmptyFilter)


class _FromEvidenceAdmin(TableExport, ReadOnlyAdmin):
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("evidence__cluster__provider")

    @display(description="Cluster")
    def cluster(self, record: Any) -> str:
        return str(record.evidence.cluster)

    @display(description="Source")
    def source(self, record: Any) -> str:
        line = f", line {record.line}" if record.line else ""
        cited = link(admin_url(record.evidence), f"{record.evidence}{line}")
        if removal := record.evidence.removal:
            return format_html('{} <span class="cv-badge cv-flag">{}</span>', cited, removal)
        return cited


@admin.register(TestResult)
class TestResultAdmin(_FromEvidenceAdmin):
    list_display = fields = ["measure", "result", "outcome", "conditions", "cluster", "source"]
    list_filter = ["outcome", _REMOVED]
    search_fields = ["metric", "node", "evidence__name", "evidence__cluster__name"]

    @display(description="Measure", ordering="metric")
    def measure(self, result: TestResult) -> str:
        return render_message(describe(result.metric))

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
    """Lists each file's own account of a fault, and shows it joined with every other file's."""

    list_display = ["occurred_at", "node", "cause", "kind", "injected", "cluster", "source"]
    list_filter = ["kind", "injected", _REMOVED]
    search_fields = ["node", "cause", "evidence__cluster__name", "evidence__name"]
    date_hierarchy = "occurred_at"

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> Any:
        row = self.record_or_404(request, object_id)
        cluster, owner = row.evidence.cluster, row.evidence.owner
        joined = gather_incidents(cluster, owner)
        place = row.evidence.file.sha256, row.line
        citing = [i for i in joined if any((s.sha256, s.line) == place for s in i.sources)]
        shown = min(
            citing,
            key=lambda each: (not may_be_one(each.node, row.node), each.kind != row.kind),
            default=None,
        )
        files = Evidence.objects.known_to(owner).filter(cluster=cluster).select_related("file")
        page = Paginator(joined[::-1], self.list_per_page).get_page(request.GET.get("page"))
        return self.page(
            request,
            "admin/ratings/incident.html",
            title=f"Incident on {shown.node}" if shown and shown.node else "Incident",
            cluster=cluster,
            evidence=row.evidence,
            incident=shown and _summary(shown),
            sources=_sources(shown, {e.file.sha256: e for e in files}) if shown else (),
            page=page,
            others=[_summary(each) for each in page],
        )


_STAGES = {
    "occurred_at": "First record",
    "detected_at": "Detected",
    "classified_at": "Classified",
    "isolated_at": "Taken out of service",
    "recovered_at": "Working node back",
    "resumed_at": "Job resumed",
}
_DETECTORS = {"provider": "The provider", "customer": "The customer", "nobody": "Nobody"}
_ACTIONS = {True: "Right", False: "Wrong"}


def _summary(incident: records.Incident) -> dict[str, Any]:
    return {
        "record": incident,
        "kind": Incident.Kind(incident.kind).label,
        "detected_by": _DETECTORS.get(incident.detected_by or ""),
        "action": None if incident.action_correct is None else _ACTIONS[incident.action_correct],
        "stages": _stages(incident),
        "files": len({source.sha256 for source in incident.sources}),
    }


def _stages(incident: records.Incident) -> list[dict[str, Any]]:
    moments = {name: getattr(incident, stage) for stage, name in _STAGES.items()}
    return [
        {
            "name": name,
            "at": at and f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S}",
            "after": at and _elapsed((at - incident.occurred_at).total_seconds()),
        }
        for name, at in moments.items()
    ]


def _elapsed(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _sources(incident: records.Incident, files: dict[str, Evidence]) -> list[tuple[str, str]]:
    """A link to each file, and its lines with runs shortened, as in 3–9, 14."""
    runs: dict[str, list[list[int]]] = {source.sha256: [] for source in incident.sources}
    for sha256, line in sorted({(s.sha256, s.line) for s in incident.sources if s.line}):
        if runs[sha256] and runs[sha256][-1][1] == line - 1:
            runs[sha256][-1][1] = line
        else:
            runs[sha256].append([line, line])
    return [
        (
            link(admin_url(files[sha256]), files[sha256]),
            ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in spans),
        )
        for sha256, spans in runs.items()
    ]

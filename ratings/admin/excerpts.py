"""The page that shows the lines of evidence behind a citation."""

from typing import Any

from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path

from clustervet.admin.base import ReadOnlyAdmin
from clustervet.files.storage import local_path
from clustervet.intake.document import Document
from clustervet.intake.excerpts import excerpt
from ratings.models import Evidence


class ExcerptPage(ReadOnlyAdmin):
    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self._cited)
        route = path("cited/<int:cluster>/<slug:sha256>/", view, name="ratings_evidence_cited")
        return [route, *super().get_urls()]

    def _cited(self, request: HttpRequest, cluster: int, sha256: str) -> HttpResponse:
        """A scorecard knows its files by content, so linking to them takes no query."""
        self.require(request, "view")
        copies = self.get_queryset(request).filter(cluster=cluster, file__sha256=sha256)
        evidence = copies.order_by(F("owner").asc(nulls_first=True)).first()
        if evidence is None:
            raise Http404
        return self.excerpt_page(request, evidence)

    def excerpt_page(self, request: HttpRequest, evidence: Evidence) -> HttpResponse:
        cited = _numbers(request, "line")
        start, page = (min(_numbers(request, name), default=None) for name in ("start", "page"))
        with local_path(evidence.file) as file:
            shown = excerpt(Document(file, name=evidence.name), cited, start=start, page=page)
        return self.page(
            request,
            "admin/ratings/excerpt.html",
            title=evidence.name,
            original=evidence,
            evidence=evidence,
            excerpt=shown,
        )


def _numbers(request: HttpRequest, name: str) -> list[int]:
    given = request.GET.getlist(name)
    return [int(text) for text in given if text.isdecimal() and len(text) < 12 and int(text)]

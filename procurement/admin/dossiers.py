from typing import Any

from django.contrib import admin
from django.urls import reverse
from unfold.decorators import display

from clustervet.admin.base import ReadOnlyAdmin, link
from procurement.models import Award, Comparison, Dossier, Issued


class IssuedAdmin(ReadOnlyAdmin):
    @display(description="Outdated")
    def outdated(self, issued: Issued) -> str:
        return issued.why_stale


class _TenderDocumentAdmin(IssuedAdmin):
    @display(description="Download")
    def download(self, issued: Any) -> str:
        return link(reverse(f"{self.opts.model_name}-pdf", args=[issued.pk]), "PDF")

    @display(description="SHA-256 of the PDF")
    def sha256(self, issued: Any) -> str:
        return str(issued.pdf.sha256)


@admin.register(Dossier)
class DossierAdmin(_TenderDocumentAdmin):
    list_display = ["number", "verdict", "tier", "as_of", "issued_at", "outdated", "download"]
    list_filter = ["verdict", "tier"]
    search_fields = ["number", "bid__tender__title", "pdf__sha256"]
    fields = [*list_display, "bid", "revision", "language", "issued_by", "sha256"]


@admin.register(Comparison)
class ComparisonAdmin(_TenderDocumentAdmin):
    list_display = ["tender", "version", "as_of", "issued_at", "outdated", "download"]
    list_select_related = ["tender"]
    search_fields = ["tender__title"]
    fields = [*list_display, "language", "issued_by", "sha256"]


@admin.register(Award)
class AwardAdmin(ReadOnlyAdmin):
    list_display = ["tender", "dossier", "decided_by", "decided_at", "undone"]
    list_select_related = ["tender", "dossier", "decided_by", "bid"]
    search_fields = ["tender__title", "bid__name"]
    fields = [*list_display, "comparison", "reason"]

    @display(description="Undone")
    def undone(self, award: Award) -> str:
        return award.withdrawn_reason

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import path
from unfold.decorators import display

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ReadOnlyAdmin
from ratings.admin.removal import RemovalAdmin
from ratings.models import Upload
from ratings.services.upload_reports import OUTCOMES, report_on

_MOST_URGENT_FIRST = ["unread", "partial", "pending", "new", "duplicate"]


@admin.register(Upload)
class UploadAdmin(RemovalAdmin, ReadOnlyAdmin):
    list_display = ["title", "cluster", "outcome", "uploaded_at", "uploaded_by"]
    list_select_related = ["cluster__provider", "job", "uploaded_by"]
    search_fields = ["title", "cluster__name", "cluster__provider__name"]
    actions_detail = ["remove_record", "restore_record", "move_record"]

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(_measurement_template)
        return [path("measurements.csv", view, name="measurement_template"), *super().get_urls()]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(user_of(request).procures_for or super().has_view_permission(request, obj))

    def require(self, request: HttpRequest, action: str) -> None:
        if action != "view" or not self.has_view_permission(request):
            raise PermissionDenied

    @display(description="Outcome")
    def outcome(self, upload: Upload) -> str:
        if upload.set_aside_at:
            return "Moved" if upload.moved_to_id else "Removed"
        job = upload.job
        return (job.error or job.result.get("summary") or job.progress) if job else ""

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        upload = self.record_or_404(request, object_id)
        report = report_on(upload)
        response = self.page(
            request,
            "admin/ratings/upload_report.html",
            title=f"Upload of {upload}",
            upload=upload,
            may_mend=self.has_remove_permission(request),
            notes=report.notes,
            files=sorted(report.files, key=lambda file: _MOST_URGENT_FIRST.index(file.outcome)),
            counts=[
                (OUTCOMES[key], n) for key, n in report.counts.items() if n or key != "pending"
            ],
        )
        if upload.job and not upload.job.finished:
            response["Refresh"] = "2"
        return response


def _measurement_template(request: HttpRequest) -> HttpResponse:
    from ratings.readers.measurement_table import template_csv

    headers = {"Content-Disposition": 'attachment; filename="measurements.csv"'}
    return HttpResponse(template_csv(), content_type="text/csv; charset=utf-8", headers=headers)

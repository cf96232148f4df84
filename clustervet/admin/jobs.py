from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from unfold.decorators import display

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ReadOnlyAdmin, link
from clustervet.jobs.models import Job
from clustervet.jobs.services import retry

_COLOURS = {"queued": "warning", "running": "info", "done": "success", "failed": "danger"}


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["title", "state", "progress", "outcome", "created_at", "requested_by"]
    list_filter = ["status"]
    list_select_related = ["requested_by"]
    search_fields = ["title", "error"]
    actions = ["retry_failed"]
    # Only a list can show `state`, as a badge.
    fields = ["title", "status", *list_display[2:], "attempts", "started_at", "finished_at"]

    @display(description="Status", ordering="status", label=_COLOURS)
    def state(self, job: Job) -> tuple[str, str]:
        return job.status, job.get_status_display()

    @display(description="Progress")
    def progress(self, job: Job) -> str:
        return job.progress if job.status == Job.Status.RUNNING else ""

    @display(description="Outcome")
    def outcome(self, job: Job) -> str:
        """Handlers may return a `summary`, and an `admin_url` for what they made."""
        summary = job.error or job.result.get("summary", "")
        return link(job.result["admin_url"], summary) if "admin_url" in job.result else summary

    def has_retry_permission(self, request: HttpRequest) -> bool:
        return user_of(request).has_perm("clustervet.change_job")

    @admin.action(description="Retry the selected failed jobs", permissions=["retry"])
    def retry_failed(self, request: HttpRequest, jobs: QuerySet[Job]) -> None:
        count = sum(retry(job, user=user_of(request)) for job in jobs)
        self.message_user(request, f"Jobs queued again: {count}.")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        response: HttpResponse = super().changelist_view(request, extra_context)
        listing = getattr(response, "context_data", {}).get("cl")
        if listing and not all(job.finished for job in listing.result_list):
            response["Refresh"] = "2"
        return response

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html_join
from unfold.decorators import action, display

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import admin_url, link, watch
from clustervet.admin.filters import EmptyFilter
from clustervet.errors import InputError
from clustervet.files.storage import download
from clustervet.i18n.rendering import render_message
from clustervet.web.pages import add_errors
from clustervet.web.upload_fields import DetailsForm, FilesField, HintsForm
from ratings.admin.excerpts import ExcerptPage
from ratings.admin.removal import RemovalAdmin
from ratings.models import Cluster, Evidence
from ratings.services.evidence import correct_evidence, request_reading
from ratings.services.uploads import submit_upload

_COLOURS = {
    "read": "success",
    "partial": "warning",
    "unread": "danger",
    "attachment": "info",
    "pending": "",
    "set_aside": "",
}


class UploadForm(HintsForm):
    cluster = forms.ModelChoiceField(Cluster.objects.owned_by(None).select_related("provider"))
    files = FilesField(  # type: ignore[assignment]
        allow_empty_file=True,
        help_text="Raw output as saved, or a .zip, .gz or .tar.gz of it. Up to 100 files at once.",
    )
    field_order = ["cluster", "files"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, shared=True, **kwargs)


@admin.register(Evidence)
class EvidenceAdmin(RemovalAdmin, ExcerptPage):
    list_display = ["name", "cluster", "state", "format", "tested_on", "nodes"]
    list_filter = ["status", "tested_on_assumed", ("set_aside_at", EmptyFilter)]
    search_fields = ["name", "cluster__name", "cluster__provider__name", "file__sha256"]
    fields = [
        "name", "cluster", "status", "format", "test_date", "nodes", "remarks", "contents",
        "sha256", "supplied_by", "uploaded_by", "uploaded_at",
    ]  # fmt: skip
    actions = ["read_again"]
    actions_detail = [
        "show_contents",
        "correct_details",
        # More buttons would leave no room for the file's name.
        {
            "title": "More",
            "items": ["download_file", "remove_record", "restore_record", "move_record"],
        },
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Evidence]:
        return super().get_queryset(request).select_related("cluster__provider", "file")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        removed = ["set_aside_at", "set_aside_by", "set_aside_reason"]
        return [*(removed if obj and obj.set_aside_at else []), *super().get_fields(request, obj)]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return user_of(request).has_perm("ratings.add_evidence")

    @display(description="Status", ordering="status", label=_COLOURS)
    def state(self, evidence: Evidence) -> tuple[str, str]:
        if evidence.set_aside_at:
            return "set_aside", evidence.removal
        return evidence.status, evidence.get_status_display()

    @display(description="Format")
    def format(self, evidence: Evidence) -> str:
        return ", ".join(evidence.formats)

    @display(description="Tested on")
    def test_date(self, evidence: Evidence) -> str:
        assumed = " (assumed, as the file gives no date)" if evidence.tested_on_assumed else ""
        return f"{date_format(evidence.tested_on)}{assumed}"

    @display(description="SHA-256")
    def sha256(self, evidence: Evidence) -> str:
        return evidence.file.sha256

    @display(description="Remarks")
    def remarks(self, evidence: Evidence) -> str:
        return (
            format_html_join("", "<p>{}</p>", ((render_message(m),) for m in evidence.messages))
            or "None."
        )

    @display(description="Read from it")
    def contents(self, evidence: Any) -> str:
        counts = {
            "testresult": f"Test results: {evidence.testresults.count():,}",
            "incident": f"Incidents: {evidence.incidents.count():,}",
        }
        query = {"evidence": evidence.pk}
        links = [
            (link(reverse(f"admin:ratings_{model}_changelist", query=query), text),)
            for model, text in counts.items()
        ]
        return format_html_join(" · ", "{}", links)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        self.require(request, "add")
        initial = {"cluster": request.GET.get("cluster")}
        form = UploadForm(request.POST or None, request.FILES or None, initial=initial)
        if form.is_valid():
            given = form.cleaned_data
            files = [(file.name, file) for file in given["files"]]
            try:
                upload = submit_upload(
                    given["cluster"], files, hints=given["hints"], user=user_of(request)
                )
            except InputError as error:
                add_errors(form, error)
            else:
                return redirect(admin_url(upload))
        page = "admin/ratings/upload_form.html"
        return self.form_page(
            request, form, title="Upload evidence", submit="Upload", template=page
        )

    @admin.action(description="Read the selected files again", permissions=["add"])
    def read_again(self, request: HttpRequest, selected: QuerySet[Evidence]) -> HttpResponse:
        return watch([request_reading(evidence, user=user_of(request)) for evidence in selected])

    @action(description="Show the contents", url_path="contents")
    def show_contents(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return self.excerpt_page(request, self.record_or_404(request, object_id))

    @action(description="Download", url_path="download")
    def download_file(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        evidence = self.record_or_404(request, object_id)
        return download(evidence.file, evidence.name, of=evidence)

    @action(description="Correct the details", url_path="details")
    def correct_details(self, request: HttpRequest, object_id: str) -> HttpResponse:
        evidence = self.record_or_404(request, object_id, to="change")
        form = DetailsForm(
            request.POST or None, initial=evidence.details, shared=evidence.owner_id is None
        )
        if form.is_valid():
            hints, reason = (
                form.cleaned_data["hints"],
                form.cleaned_data["reason"] or "No reason given.",
            )
            try:
                job = correct_evidence(evidence, hints, reason=reason, user=user_of(request))
            except InputError as error:
                add_errors(form, error)
            else:
                return watch([job]) if job else redirect(admin_url(evidence))
        title = f"What {evidence} does not say"
        return self.form_page(request, form, title=title, submit="Save and read again")

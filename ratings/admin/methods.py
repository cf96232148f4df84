from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import get_valid_filename
from unfold.decorators import action, display

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ReadOnlyAdmin, admin_url, watch
from clustervet.errors import InputError
from clustervet.jobs.models import UNFINISHED, Job
from ratings.models import MethodVersion
from ratings.scoring.differences import move_label
from ratings.scoring.scorecard import tier_label
from ratings.services.adoption import adopt, preview_of, request_preview
from ratings.services.methods import load_method_file, method_in_force, offer_shipped_method


class _LoadForm(forms.Form):
    file = forms.FileField(
        label="Method file",
        help_text="To make one, download a version, edit it and give it a new version name.",
    )


class _AdoptForm(forms.Form):
    reviewed = forms.CharField(widget=forms.HiddenInput)
    confirmed = forms.BooleanField(
        label="I have read the preview",
        help_text="Every draft is scored again. No published rating changes until an analyst "
        "publishes its new draft.",
    )


@admin.register(MethodVersion)
class MethodVersionAdmin(ReadOnlyAdmin):
    list_display = ["version", "state", "loaded_at", "adopted_at", "adopted_by"]
    search_fields = ["version"]
    actions_detail = ["download_file"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[MethodVersion]:
        later = MethodVersion.objects.filter(adopted_at__gt=OuterRef("adopted_at"))
        versions: QuerySet[MethodVersion] = super().get_queryset(request)
        return versions.select_related("adopted_by").annotate(
            successor=Subquery(later.values("pk")[:1])
        )

    def has_add_permission(self, request: HttpRequest) -> bool:
        return user_of(request).has_perm("ratings.add_methodversion")

    @display(description="Status", label={"In force": "success", "Not adopted": "warning"})
    def state(self, version: Any) -> str:
        adopted_last = version.adopted_at and not version.successor
        return str(version.standing(version if adopted_last else None))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        self.require(request, "view")
        if clash := offer_shipped_method():
            self.message_user(request, str(clash), messages.WARNING)
        return super().changelist_view(request, extra_context)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        self.require(request, "add")
        form = _LoadForm(request.POST or None, request.FILES or None)
        if form.is_valid():
            upload = form.cleaned_data["file"]
            try:
                version = load_method_file(upload, file=upload.name, user=user_of(request))
            except InputError as error:
                form.add_error("file", forms.ValidationError([str(p) for p in error.problems]))
            else:
                if version != method_in_force():
                    request_preview(version, user=user_of(request))
                return redirect(admin_url(version))
        intro = "Loading changes no rating. You see which tiers would move before you adopt it."
        return self.form_page(
            request, form, title="Load a method version", intro=intro, submit="Load and preview"
        )

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """The preview, and under it the form that adopts the version."""
        version = self.record_or_404(request, object_id)
        if "preview" in request.POST:
            self.require(request, "change")
            request_preview(version, user=user_of(request))
            return redirect(admin_url(version))
        form = _AdoptForm(request.POST or None, initial={"reviewed": version.sha256})
        if form.is_valid():
            self.require(request, "change")
            try:
                queued = adopt(version, by=user_of(request), reviewed=form.cleaned_data["reviewed"])
            except InputError as error:
                self.refuse(request, error)
                return redirect(admin_url(version))
            self.message_user(request, f"Method {version} is now in force.")
            return watch([queued])

        current = method_in_force()
        jobs = Job.unscoped.filter(task="ratings.preview_method", arguments__method_id=version.pk)
        job = jobs.first()
        waiting = job is not None and job.status in UNFINISHED
        preview = None if waiting else preview_of(version)
        response = self.form_page(
            request,
            form,
            template="admin/ratings/method_version.html",
            title=f"Method {version}",
            submit="Adopt" if preview and version != current else "",
            version=version,
            standing=version.standing(current),
            current=current,
            job=job,
            waiting=waiting,
            preview=preview,
            moves=[
                {
                    "row": row,
                    "published": row.published and tier_label(row.published),
                    "before": tier_label(row.before),
                    "after": tier_label(row.after),
                    "move": move_label(row.move),
                }
                for row in (preview.moves if preview else ())
            ],
        )
        if waiting:
            response["Refresh"] = "2"
        return response

    @action(description="Download", url_path="download")
    def download_file(self, request: HttpRequest, object_id: str) -> HttpResponse:
        version = self.record_or_404(request, object_id)
        name = get_valid_filename(f"method-{version}.toml")
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(version.text, "application/toml; charset=utf-8", headers=headers)

"""The buttons that remove, restore or move an evidence file or a whole upload."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.decorators import action

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ModelAdmin, admin_url
from clustervet.errors import InputError
from clustervet.web.pages import add_errors
from ratings.models import Cluster
from ratings.services.moving import move
from ratings.services.removal import remove, restore, what_goes


class RemovalAdmin(ModelAdmin):
    """A record shows the buttons that apply to it."""

    def has_remove_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return self._offers(request, object_id, lambda record: not record.set_aside_at)

    def has_restore_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return self._offers(request, object_id, lambda record: bool(record.set_aside_at))

    def has_move_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return self._offers(request, object_id, lambda record: not record.moved_to_id)

    def _offers(self, request: HttpRequest, object_id: Any, applies: Callable[[Any], bool]) -> bool:
        user = user_of(request)
        if not (user.has_perm("ratings.change_evidence") or user.procures_for):
            return False
        # A form that is sent twice gets the service's answer, and not a bare refusal.
        if request.method == "POST" or object_id is None:
            return True
        return applies(self.record_or_404(request, object_id))

    @action(description="Remove", url_path="remove", permissions=["remove"])
    def remove_record(self, request: HttpRequest, object_id: str) -> HttpResponse:
        record = self.record_or_404(request, object_id)
        intro = f"{what_goes(record)} Published ratings stay as they are."
        return self._ask(request, record, remove, "Remove", intro)

    @action(description="Restore", url_path="restore", permissions=["restore"])
    def restore_record(self, request: HttpRequest, object_id: str) -> HttpResponse:
        intro = "It counts towards this cluster's draft and new dossiers again."
        return self._ask(request, self.record_or_404(request, object_id), restore, "Restore", intro)

    @action(description="Move", url_path="move", permissions=["move"])
    def move_record(self, request: HttpRequest, object_id: str) -> HttpResponse:
        record = self.record_or_404(request, object_id)
        clusters = Cluster.objects.known_to(record.owner).select_related("provider")
        there = forms.ModelChoiceField(clusters.exclude(pk=record.cluster_id), label="Move to")
        intro = "It counts there, with its details and dates, and is kept here as removed."
        return self._ask(request, record, move, "Move", intro, cluster=there)

    def _ask(
        self, request: HttpRequest, record: Any, mend: Any, verb: str, intro: str, **fields: Any
    ) -> HttpResponse:
        form = forms.Form(request.POST if request.method == "POST" else None)
        form.fields.update(fields)
        form.fields["reason"] = forms.CharField(
            widget=forms.Textarea({"rows": 3}), help_text="It is kept with your name and the time."
        )
        if form.is_valid():
            try:
                moved = mend(record, user=user_of(request), **form.cleaned_data)
            except InputError as error:
                add_errors(form, error)
            else:
                self.message_user(request, "Saved. What rests on it is being brought up to date.")
                return redirect(admin_url(moved or record))
        title = f"{verb} {record} on {record.cluster}"
        return self.form_page(request, form, title=title, intro=intro, submit=verb)

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.decorators import action

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ModelAdmin, admin_url
from clustervet.errors import InputError
from ratings.services.setting_aside import restore, set_aside


class _ReasonForm(forms.Form):
    reason = forms.CharField(
        widget=forms.Textarea({"rows": 3}), help_text="It is kept in the file's history."
    )


class SettingAside(ModelAdmin):
    """The evidence page's two buttons, of which a file shows the one that applies."""

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        aside = ["set_aside_at", "set_aside_reason"] if obj and obj.set_aside_at else []
        return [*aside, *super().get_fields(request, obj)]

    def has_set_aside_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return self._may_change(request, object_id, counting=True)

    def has_restore_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        return self._may_change(request, object_id, counting=False)

    def _may_change(self, request: HttpRequest, object_id: Any, *, counting: bool) -> bool:
        if not user_of(request).has_perm("ratings.change_evidence"):
            return False
        # A form that is sent twice gets the service's explanation, and not a bare refusal.
        if request.method == "POST" or object_id is None:
            return True
        return (self.record_or_404(request, object_id).set_aside_at is None) == counting

    @action(description="Set aside", url_path="set-aside", permissions=["set_aside"])
    def set_file_aside(self, request: HttpRequest, object_id: str) -> HttpResponse:
        intro = (
            "The file is kept, but stops counting towards this cluster's draft and new dossiers. "
            "Published ratings stay as they are. If it belongs to another cluster, download it "
            "and upload it there."
        )
        return self._with_reason(request, object_id, set_aside, "Set aside", intro)

    @action(description="Restore", url_path="restore", permissions=["restore"])
    def restore_file(self, request: HttpRequest, object_id: str) -> HttpResponse:
        intro = "The file counts towards this cluster's draft and new dossiers again."
        return self._with_reason(request, object_id, restore, "Restore", intro)

    def _with_reason(
        self, request: HttpRequest, object_id: str, change: Any, verb: str, intro: str
    ) -> HttpResponse:
        evidence = self.record_or_404(request, object_id, to="change")
        form = _ReasonForm(request.POST or None)
        if not form.is_valid():
            title = f"{verb} {evidence} on {evidence.cluster}"
            return self.form_page(request, form, title=title, intro=intro, submit=verb)
        try:
            change(evidence, by=user_of(request), reason=form.cleaned_data["reason"])
            self.message_user(request, "Saved. The cluster's draft will be scored again.")
        except InputError as error:
            self.refuse(request, error)
        return redirect(admin_url(evidence))

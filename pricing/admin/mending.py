"""The pages that ask why, before quotes or price files are put right."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ReadOnlyAdmin
from clustervet.errors import InputError
from clustervet.web.pages import add_errors
from pricing.admin.forms import ReasonForm


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


class Mending(ReadOnlyAdmin):
    def has_curate_permission(self, request: HttpRequest, object_id: str | None = None) -> bool:
        return user_of(request).has_perm(f"pricing.change_{self.opts.model_name}")

    def mend(
        self,
        request: HttpRequest,
        form: forms.Form,
        act: Callable[..., tuple[str, str]],
        **page: Any,
    ) -> HttpResponse:
        """`act` is given `user` and the form's values, and returns what to say and where to go."""
        if form.is_valid():
            try:
                done, url = act(user=user_of(request), **form.cleaned_data)
            except InputError as error:
                add_errors(form, error)
            else:
                self.message_user(request, done)
                return redirect(url)
        return self.form_page(request, form, **page)

    def mend_selected(
        self, request: HttpRequest, act: Callable[..., str], **page: Any
    ) -> HttpResponse:
        form = ReasonForm(request.POST if "reason" in request.POST else None)
        # The admin finds the selection again from these when the form comes back.
        for name in ("action", "select_across", "_selected_action"):
            form.fields[name] = forms.Field(
                widget=forms.MultipleHiddenInput, initial=request.POST.getlist(name), required=False
            )

        def then_list(*, user: Any, reason: str, **_: object) -> tuple[str, str]:
            return act(user=user, reason=reason), request.get_full_path()

        return self.mend(request, form, then_list, **page)

    def offers(self, action: str, record: Any) -> bool:
        """Whether the record's page has this action's button."""
        raise NotImplementedError

    def get_actions_detail(self, request: HttpRequest, object_id: Any) -> Any:
        record = self.get_object(request, object_id)
        actions = super().get_actions_detail(request, object_id)
        return [each for each in actions if record and self.offers(each.path, record)]


def withdrawal(record: Any) -> str:
    """Version 0.1.0 kept neither who withdrew a quote nor when."""
    if not record.withdrawn_by:
        return str(record.withdrawn_reason or "–")
    when = f"{record.withdrawn_at:%Y-%m-%d %H:%M} UTC"
    return f"{record.withdrawn_by}, {when}: {record.withdrawn_reason}"

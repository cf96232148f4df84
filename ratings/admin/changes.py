from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.text import capfirst
from unfold.decorators import action

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ModelAdmin, admin_url
from clustervet.web.queries import Either
from ratings.services.change_log import logged_models, recent_changes

_PER_PAGE = 50


class ChangeLog(ModelAdmin):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.actions_list: Any = [*self.actions_list, "changes"]
        super().__init__(*args, **kwargs)

    @action(description="Who changed what", permissions=["view"], url_path="changes")
    def changes(self, request: HttpRequest) -> Any:
        models = {
            model._meta.model_name: model
            for model in logged_models()
            if user_of(request).has_perm(f"{model._meta.app_label}.view_{model._meta.model_name}")
        }
        kinds = [(key, capfirst(model._meta.verbose_name_plural)) for key, model in models.items()]
        form = forms.Form(request.GET)
        form.fields = {
            "kind": Either(
                forms.ChoiceField(label="Kind of record", choices=[("", "All"), *kinds])
            ),
            "user": Either(forms.CharField(label="Username", required=False)),
        }
        form.is_valid()
        chosen, asked = form.cleaned_data.get("kind") or models, request.GET.get("page", "")
        page = max(int(asked), 1) if asked.isdecimal() and len(asked) < 6 else 1
        found = recent_changes(
            [models[kind] for kind in chosen],
            limit=page * _PER_PAGE + 1,
            usernames=form.cleaned_data.get("user", ()),
        )[(page - 1) * _PER_PAGE :]
        return self.form_page(
            request,
            form,
            title="Who changed what",
            submit="Filter",
            template="admin/ratings/changes.html",
            changes=[(change, self._url_of(change.record)) for change in found[:_PER_PAGE]],
            newer=page - 1,
            older=page + 1 if len(found) > _PER_PAGE else None,
        )

    def _url_of(self, record: Any) -> str:
        """A record with no page of its own is edited on its parent's."""
        if record is not None and not self.admin_site.is_registered(type(record)):
            record = getattr(record, "cluster", None) or getattr(record, "provider", None)
        return admin_url(record) if record else ""

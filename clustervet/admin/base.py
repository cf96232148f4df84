"""What every admin page shares: organisation scoping, read-only records and form pages."""

from copy import copy
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html, strip_tags
from django.utils.safestring import mark_safe
from simple_history.admin import SimpleHistoryAdmin
from unfold import admin as unfold
from unfold import widgets

from clustervet.accounts.editing import delete_record, save_record
from clustervet.accounts.models import Organisation, User
from clustervet.accounts.scoping import ScopedQuerySet
from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError
from clustervet.jobs.models import Job
from clustervet.web.forms import EditForm, as_edit_form
from clustervet.web.numbers import number_field_for
from clustervet.web.pages import add_errors


def admin_url(record: Model) -> str:
    return reverse(
        f"admin:{record._meta.app_label}_{record._meta.model_name}_change", args=[record.pk]
    )


def link(url: str, text: object) -> str:
    return format_html('<a class="cv-link" href="{}">{}</a>', url, text)


def watch(jobs: list[Job]) -> HttpResponse:
    """Send the user to a list of these jobs, which refreshes until they finish."""
    ids = ",".join(str(job.pk) for job in jobs)
    return redirect(f"{reverse('admin:clustervet_job_changelist')}?id__in={ids}")


def _scoped(queryset: QuerySet[Any], request: HttpRequest) -> QuerySet[Any]:
    return queryset.visible_to(request.user) if isinstance(queryset, ScopedQuerySet) else queryset


class _Scoping:
    """Lists, detail pages and drop-downs hold only what the user may see."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return _scoped(super().get_queryset(request), request)  # type: ignore[misc]

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = kwargs.get("queryset", db_field.related_model._default_manager.all())
        kwargs["queryset"] = _scoped(choices, request)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)  # type: ignore[misc]


class _TypedNumbers:
    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if field := number_field_for(db_field):
            kwargs |= {"form_class": field, "widget": widgets.UnfoldAdminTextInputWidget}
        return super().formfield_for_dbfield(db_field, request, **kwargs)  # type: ignore[misc]


class _PlainNames:
    """Users and organisations are named with no link, as only an operator may open them."""

    @property
    def readonly_preprocess_fields(self) -> dict[str, Any]:
        fields = self.opts.fields  # type: ignore[attr-defined]
        named = [field.name for field in fields if field.related_model in (User, Organisation)]
        # The text inside the link is escaped already, and stays so.
        return dict.fromkeys(named, lambda html: mark_safe(strip_tags(html)))


class CheckedForm(EditForm):
    """The admin saves after its forms are past showing errors, so this asks the service first."""

    def check(self) -> None:
        """Raise the `InputError` that saving `self.instance` would."""
        raise NotImplementedError

    def show(self, error: InputError) -> None:
        add_errors(self, error)

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        if self.errors or not self.has_changed():
            return
        try:
            with transaction.atomic():
                self.check()
                # So `check` may be the very call that saves.
                transaction.set_rollback(True)
        except InputError as error:
            self.show(error)


class TabularInline(_Scoping, _TypedNumbers, _PlainNames, unfold.TabularInline):
    extra = 0
    form = EditForm


class StackedInline(_Scoping, _TypedNumbers, _PlainNames, unfold.StackedInline):
    extra = 0
    form = EditForm


class ModelAdmin(_Scoping, _TypedNumbers, _PlainNames, unfold.ModelAdmin):
    empty_value_display = "–"
    list_per_page = 50
    compressed_fields = True

    def get_form(self, *args: Any, **kwargs: Any) -> Any:
        return as_edit_form(super().get_form(*args, **kwargs))

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return super().log_change(request, obj, message) if message else None

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """A record that has a service of its own overrides this, and `delete_model`, to call it."""
        save_record(obj, user=user_of(request))

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        delete_record(obj, user=user_of(request))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        with transaction.atomic():
            for record in queryset:
                self.delete_model(request, record)

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        edited = formset.save(commit=False)
        for record in formset.deleted_objects:
            # Django names the record in its own history afterwards, and needs its id.
            self.delete_inline(request, copy(record))
        for record in edited:
            self.save_inline(request, record)

    def save_inline(self, request: HttpRequest, record: Any) -> None:
        save_record(record, user=user_of(request))

    def delete_inline(self, request: HttpRequest, record: Any) -> None:
        delete_record(record, user=user_of(request))

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return self._or_refusal(super().changeform_view, request, *args, **kwargs)

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        return self._or_refusal(super().response_action, request, queryset=queryset)

    def _or_refusal(self, view: Any, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """A service can refuse what a form accepted, as when a colleague acts in between."""
        try:
            return view(request, *args, **kwargs)
        except InputError as error:
            if request.method != "POST":
                raise
            self.refuse(request, error)
            return redirect(request.get_full_path())

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        # Django looks the record up first, so its refusal would tell which ids exist.
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        return super().history_view(request, object_id, extra_context)

    def record_or_404(self, request: HttpRequest, object_id: str, *, to: str = "view") -> Any:
        self.require(request, to)
        return get_object_or_404(
            self.get_queryset(request), pk=object_id if str(object_id).isdecimal() else None
        )

    def require(self, request: HttpRequest, action: str) -> None:
        if not user_of(request).has_perm(f"{self.opts.app_label}.{action}_{self.opts.model_name}"):
            raise PermissionDenied

    def refuse(self, request: HttpRequest, error: InputError) -> None:
        for problem in error.problems:
            self.message_user(request, str(problem), messages.ERROR)

    def page(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        shared = {**self.admin_site.each_context(request), "opts": self.opts}
        return TemplateResponse(request, template, shared | context)

    def form_page(
        self,
        request: HttpRequest,
        form: forms.BaseForm,
        *,
        title: str,
        submit: str,
        template: str = "admin/form_page.html",
        **context: Any,
    ) -> TemplateResponse:
        """A page for a plain Django form, dressed like the admin's own."""
        for field in form.fields.values():
            field.widget.attrs.setdefault("class", " ".join(_classes_for(field.widget)))
        return self.page(request, template, form=form, title=title, submit=submit, **context)


def _classes_for(widget: forms.Widget) -> list[str]:
    widget = getattr(widget, "each", widget)
    if isinstance(widget, forms.CheckboxInput):
        return list(widgets.CHECKBOX_CLASSES)
    if isinstance(widget, forms.RadioSelect):
        return ["cv-choices"]
    if isinstance(widget, forms.Select):
        return list(widgets.SELECT_CLASSES)
    return list(widgets.INPUT_CLASSES)


class HistoryAdmin(SimpleHistoryAdmin, ModelAdmin):
    """Shows who changed what. The library's own views would look past the scoped queryset."""

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        self.record_or_404(request, object_id)
        return super().history_view(request, object_id, extra_context)

    def history_form_view(self, request: HttpRequest, object_id: str, *args: Any) -> Any:
        self.record_or_404(request, object_id)
        return self._or_refusal(super().history_form_view, request, object_id, *args)


class ReadOnlyAdmin(ModelAdmin):
    """For records that services write: derived from evidence, or frozen."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

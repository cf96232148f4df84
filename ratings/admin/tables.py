"""Import and export, for the lists that offer them."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core import signing
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst, slugify
from unfold.decorators import action

from clustervet.accounts.signed_in import user_of
from clustervet.admin.base import ModelAdmin
from clustervet.admin.tables import attachment, uploaded_document
from clustervet.errors import InputError
from clustervet.files import storage
from clustervet.files.exports import XLSX, Rows, csv_bytes, xlsx_bytes
from clustervet.files.models import StoredFile
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from ratings.services.table_exports import export_rows
from ratings.services.table_imports import COLUMNS, TableKind, import_table, plan_import

_MAX_WORKBOOK_ROWS = 50_000


class TableExport(ModelAdmin):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.actions: Any = [*(self.actions or ()), "export_csv", "export_xlsx"]
        super().__init__(*args, **kwargs)

    def table_rows(self, selected: QuerySet[Any]) -> Rows:
        return export_rows(selected)

    @admin.action(description="Export as CSV", permissions=["view"])
    def export_csv(self, request: HttpRequest, selected: QuerySet[Any]) -> HttpResponse:
        name = f"{slugify(self.opts.verbose_name_plural)}.csv"
        return attachment(csv_bytes(self.table_rows(selected)), name, "text/csv; charset=utf-8")

    @admin.action(description="Export as XLSX", permissions=["view"])
    def export_xlsx(self, request: HttpRequest, selected: QuerySet[Any]) -> HttpResponse | None:
        if selected.count() > _MAX_WORKBOOK_ROWS:
            advice = f"A workbook takes {_MAX_WORKBOOK_ROWS:,} rows at most. Export these as CSV."
            self.message_user(request, advice, messages.ERROR)
            return None
        title = capfirst(str(self.opts.verbose_name_plural))
        content = xlsx_bytes({title: self.table_rows(selected)})
        return attachment(content, f"{slugify(title)}.xlsx", XLSX)


class _TableForm(forms.Form):
    table = forms.FileField(help_text="CSV or XLSX. You see what would change before it does.")


class TableImport(ModelAdmin):
    table_kind: TableKind

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.actions_list: Any = [*self.actions_list, "import_rows"]
        super().__init__(*args, **kwargs)

    @action(description="Import a table", permissions=["change"], url_path="import")
    def import_rows(self, request: HttpRequest) -> Any:
        self.require(request, "add")
        ticket = request.POST.get("ticket")
        posted = request.method == "POST" and not ticket
        form = _TableForm(request.POST, request.FILES) if posted else _TableForm()
        outcome: dict[str, Any] = {}
        try:
            if ticket:
                return self._apply(request, ticket)
            if form.is_valid():
                outcome = self._dry_run(request, form.cleaned_data["table"])
        except InputError as error:
            outcome = {"problems": error.problems}
        return self.form_page(
            request,
            form,
            title=f"Import {self.table_kind}",
            submit="" if "ticket" in outcome else "Check the table",
            template="admin/ratings/import.html",
            columns=COLUMNS[self.table_kind],
            **outcome,
        )

    def _salt(self, request: HttpRequest) -> str:
        return f"import/{self.table_kind}/{user_of(request).pk}"

    def _dry_run(self, request: HttpRequest, upload: Any) -> dict[str, Any]:
        with uploaded_document(upload) as document:
            plan = plan_import(self.table_kind, document)
            outcome = {"plan": plan, "file": document.name}
            if not plan.changes:
                return outcome
            kept = [storage.store(document.path).sha256, document.name, plan.fingerprint]
        return outcome | {"ticket": signing.dumps(kept, salt=self._salt(request))}

    def _apply(self, request: HttpRequest, ticket: str) -> HttpResponse:
        try:
            sha256, name, reviewed = signing.loads(ticket, salt=self._salt(request))
            stored = StoredFile.objects.get(sha256=sha256)
        except (signing.BadSignature, StoredFile.DoesNotExist):
            cause = msg("import.lapsed", "That dry run has lapsed. Check the file again.")
            raise InputError(cause) from None
        with storage.local_path(stored) as path:
            done = import_table(
                self.table_kind, Document(path, name=name), user=user_of(request), reviewed=reviewed
            )
        self.message_user(request, f"Imported {name}: {done.added} added, {done.changed} changed.")
        return redirect(f"admin:ratings_{self.opts.model_name}_changelist")

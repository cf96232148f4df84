"""A contract's months: uploading their logs, and drawing up and reading their statements."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.errors import InputError
from clustervet.files.storage import download
from clustervet.i18n import rendering
from clustervet.templatetags.figures import sentence
from clustervet.web.numbers import RealField
from clustervet.web.pages import add_errors
from procurement.models import Contract, Statement
from procurement.pages.contracts.files import files_shown
from procurement.pages.evidence import EvidenceForm
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services.statements import period_in_service, request_statement

_WINDOW = ("watched_from", "watched_to", "timezone", "nodes", "watched_nodes", "window_chosen_by")
_FOR_TESTS_ONLY = ("tested_on", "storage_tier", "via_reseller")
_INCIDENTS_PER_PAGE = 200


def months_of(contract: Contract) -> list[date]:
    """The first day of each calendar month that the term touches."""
    starts_on = min(terms.cost.starts_on for terms in (contract.baseline, contract.latest_terms))
    first, last = (day.year * 12 + day.month - 1 for day in (starts_on, contract.last_day))
    return [date(count // 12, count % 12 + 1, 1) for count in range(first, last + 1)]


class _MonthForm(forms.Form):
    month = forms.TypedChoiceField(label="Month", coerce=lambda m: date.fromisoformat(f"{m}-01"))

    def __init__(self, data: Any, contract: Contract, **options: Any) -> None:
        super().__init__(data, **options)
        months = [(f"{month:%Y-%m}", rendering.month(month)) for month in months_of(contract)]
        self.fields["month"].choices = [("", "Choose a month"), *months]  # type: ignore[attr-defined]


def provider_figure(help_text: str) -> RealField:
    return RealField(
        label="Provider's own figure (%)",
        help_text=help_text,
        required=False,
        percent=True,
    )


class _StatementForm(_MonthForm):
    provider_percent = provider_figure(
        "The availability that it reports. Left empty, any figure given earlier is kept."
    )


def _window_of(contract: Contract, choice: _MonthForm) -> dict[str, Any]:
    """The hints for a log of the chosen month's days in service, as far as they have passed."""
    if not choice.is_valid():
        return {}
    try:
        period = period_in_service(contract, choice.cleaned_data["month"])
    except InputError as error:
        choice.add_error("month", f"{sentence(error.problems[0].cause)}.")
        return {}
    first, today = period.days[0].on, contract.today()
    if first >= today:
        choice.add_error("month", "No day in service in this month has ended yet.")
        return {}
    return {
        "watched_from": first,
        "watched_to": min(period.days[-1].on + timedelta(days=1), today),
        "timezone": contract.timezone,
        "nodes": period.nodes,
        "window_chosen_by": "buyer",
    }


@form_page
@record_page(Contract)
def logs_page(request: HttpRequest, contract: Contract) -> HttpResponse:
    choice = _MonthForm(request.GET if request.GET.get("month") else None, contract)
    window = _window_of(contract, choice)
    fields, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    form = EvidenceForm(fields, files, initial=window)
    form.fields["files"].help_text = (
        "Incident tables, and scheduler, kernel or health-check logs, or an archive of them. "
        "Uploads add up, and whatever they share counts once."
    )
    if upload := form.submit(request, contract.fleet, contract.owner):
        return redirect("contract-upload", contract.pk, upload.pk)
    others = [
        each.name for each in form.optional_fields if each.name not in _WINDOW + _FOR_TESTS_ONLY
    ]
    context = {
        "choice": choice,
        "filled": bool(window) and not form.is_bound,
        "form": form,
        "window": [form[name] for name in _WINDOW],
        "hints": [form[name] for name in others],
    }
    context |= files_shown(request, contract, contract.fleet)
    return render(request, "site/contracts/logs.html", context)


@form_page
@record_page(Contract)
def new_statement(request: HttpRequest, contract: Contract) -> HttpResponse:
    initial = {"month": request.GET.get("month")}
    form = _StatementForm(request.POST or None, contract, initial=initial)
    if form.is_valid():
        month, theirs = form.cleaned_data["month"], form.cleaned_data["provider_percent"]
        try:
            request_statement(contract, month, provider_percent=theirs, user=user_of(request))
        except InputError as error:
            add_errors(form, error)
        else:
            messages.info(
                request,
                f"You asked for the statement for {rendering.month(month)}. "
                "If nothing has changed, it keeps its version.",
            )
            return redirect("contract", contract.pk)
    context = {"contract": contract, "form": form}
    return render(request, "site/contracts/new_statement.html", context)


@require_safe
@record_page(Statement)
def statement_page(request: HttpRequest, statement: Statement) -> HttpResponse:
    contract, contents = statement.contract, statement.contents
    numbered = list(enumerate(contents.entries, 1))
    # What a person must look at comes first, and each kind is shown apart.
    numbered.sort(key=lambda row: (not row[1].open_since, row[1].outside))
    page = Paginator(numbered, _INCIDENTS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "contract": contract,
        "statement": statement,
        "s": contents,
        "outturns": [contents] if contents.outturn else [],
        "page": page,
        "open_rows": [row for row in page if row[1].open_since],
        "own_rows": [row for row in page if not (row[1].open_since or row[1].outside)],
        "outside_rows": [row for row in page if row[1].outside],
        "versions": list(contract.statements.filter(month=statement.month)),
        "claim": contract.claims.filter(month=statement.month).first(),
    }
    if statement.withdrawn:
        try:
            period_in_service(contract, statement.month)
        except InputError as error:
            context["withdrawn_because"] = error.problems[0].cause
    return render(request, "site/contracts/statement.html", context)


@require_safe
@record_page(Statement)
def statement_pdf(request: HttpRequest, statement: Statement) -> FileResponse:
    return download(statement.pdf, f"{statement.file_stem}.pdf", "application/pdf", of=statement)


@require_safe
@record_page(Statement)
def unpriced_pdf(request: HttpRequest, statement: Statement) -> FileResponse:
    name = f"{statement.file_stem}-without-prices.pdf"
    return download(statement.pdf_without_prices, name, "application/pdf", of=statement)

"""Putting a month right: its statement, the rulings on its outages, and a tranche's node names."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from clustervet.i18n import rendering
from clustervet.web.confirming import confirm
from procurement.contracts.statement import Entry
from procurement.models import Contract, Ruling, Statement, Tranche
from procurement.pages.contracts.months import provider_figure
from procurement.pages.contracts.work import work_under
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import rulings, statement_corrections
from procurement.services.tranche_nodes import name_nodes

_REDRAWN = "Each statement that this changes is drawn up again. Earlier versions are kept."
_RULINGS_PER_PAGE = 100


@form_page
@record_page(Statement)
def correct_statement(request: HttpRequest, statement: Statement) -> HttpResponse:
    figure = provider_figure("The availability that it reports. Leave it empty if it gave none.")
    figure.initial = statement.provider_percent
    return confirm(
        request,
        partial(statement_corrections.correct_statement, statement),
        title=f"Correct the statement for {rendering.month(statement.month)}",
        effects=[
            "It is drawn up again from the terms, logs and rulings on record, as a new version "
            "that gives your reason. If nothing differs, it keeps its version.",
            "To change an outage, rule on it from the statement's list of incidents.",
        ],
        fields={"provider_percent": figure},
        button="Correct the statement",
        done="You corrected the statement. If nothing differs, it keeps its version.",
        back=reverse("contract", args=[statement.contract_id]),
    )


@form_page
@record_page(Statement)
def withdraw_statement(request: HttpRequest, statement: Statement) -> HttpResponse:
    return confirm(
        request,
        partial(statement_corrections.withdraw_statement, statement),
        title=f"Withdraw the statement for {rendering.month(statement.month)}",
        effects=[
            "The month no longer counts towards termination, and its draft claim is dropped.",
            "Its PDFs, and any claim that was sent, stay as issued.",
            "You can reinstate it, or draw the month up again.",
        ],
        button="Withdraw the statement",
        done="The statement is withdrawn.",
        back=reverse("statement", args=[statement.pk]),
    )


@form_page
@record_page(Statement)
def reinstate_statement(request: HttpRequest, statement: Statement) -> HttpResponse:
    return confirm(
        request,
        partial(statement_corrections.reinstate_statement, statement),
        title=f"Reinstate the statement for {rendering.month(statement.month)}",
        effects=[
            "The month counts again, and the claim for any credit is drafted again.",
            "If its grounds have changed meanwhile, it gets a new version.",
        ],
        button="Reinstate the statement",
        done="The statement is reinstated.",
        back=reverse("statement", args=[statement.pk]),
    )


@form_page
@record_page(Statement)
def rule_on_outage(request: HttpRequest, statement: Statement, number: int) -> HttpResponse:
    """`number` is the outage's place in this version's list, from 1."""
    contract, entries = statement.contract, statement.contents.entries
    if not 1 <= number <= len(entries):
        raise Http404
    entry = entries[number - 1]
    # The form reads and shows a time in the active zone.
    with timezone.override(ZoneInfo(contract.timezone)):
        return confirm(
            request,
            partial(rulings.rule_on_outage, contract, entry),
            title=f"Rule on the outage of {entry.incident.node or 'a node with no name'}",
            effects=[
                _as_logged(entry),
                "Your reason is printed on the statement, with and without prices, and on the "
                "claim if the outage counts.",
                _REDRAWN,
            ],
            fields=_ruling_fields(entry, contract.timezone),
            button="Record the ruling",
            done="The ruling is on record.",
            back=reverse("contract-rulings", args=[contract.pk]),
        )


def _as_logged(entry: Entry) -> str:
    def local(moment: datetime) -> str:
        return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}"

    incident = entry.incident
    end = f"ended at {local(incident.recovered_at)}" if incident.recovered_at else "has no end"
    cause = incident.cause[:200] or "no cause recorded"
    return f"As logged, it began at {local(incident.occurred_at)} and {end}: {cause}."


def _ruling_fields(entry: Entry, zone: str) -> dict[str, forms.Field]:
    verdicts = [
        ("", "Choose one"),
        (Ruling.Verdict.EXCLUDED, "Exclude it"),
        (Ruling.Verdict.COUNTED, "Count it, whatever the SLA's exclusions"),
        (Ruling.Verdict.ENDED, "End it at another time, and let the SLA decide"),
    ]
    standing = entry.ruling
    return {
        "verdict": forms.ChoiceField(
            label="Ruling", choices=verdicts, initial=standing and standing.verdict
        ),
        "ended_at": forms.DateTimeField(
            label=f"Working node back ({zone} time)",
            help_text="To end it at another time, or to count one that has no end.",
            required=False,
            initial=standing and standing.ended_at,
            widget=forms.DateTimeInput(
                {"type": "datetime-local", "step": "1"}, "%Y-%m-%dT%H:%M:%S"
            ),
        ),
    }


@require_safe
@record_page(Contract)
def rulings_page(request: HttpRequest, contract: Contract) -> HttpResponse:
    listed = Paginator(contract.rulings.select_related("withdrawn_by"), _RULINGS_PER_PAGE)
    page = listed.get_page(request.GET.get("page"))
    newest = {each.month: each for each in reversed(contract.statements.all())}
    zone = ZoneInfo(contract.timezone)
    months = (each.occurred_at.astimezone(zone).date().replace(day=1) for each in page)
    context = {"page": page, "rows": list(zip(page, map(newest.get, months), strict=True))}
    return render(request, "site/contracts/rulings.html", work_under(contract) | context)


@form_page
@record_page(Ruling)
def withdraw_ruling(request: HttpRequest, ruling: Ruling) -> HttpResponse:
    effect = "The outage goes by its logs and the SLA again."
    return _confirm_ruling(request, ruling, rulings.withdraw_ruling, "Withdraw", effect)


@form_page
@record_page(Ruling)
def reinstate_ruling(request: HttpRequest, ruling: Ruling) -> HttpResponse:
    effect = "The outage goes by this ruling again."
    return _confirm_ruling(request, ruling, rulings.reinstate_ruling, "Reinstate", effect)


def _confirm_ruling(
    request: HttpRequest, ruling: Ruling, service: Callable[..., Any], verb: str, effect: str
) -> HttpResponse:
    return confirm(
        request,
        partial(service, ruling),
        title=f"{verb} the ruling on {ruling.node or 'a node with no name'}",
        effects=[f"{ruling.get_verdict_display()}: {ruling.reason}", effect, _REDRAWN],
        button=f"{verb} the ruling",
        done=effect,
        back=reverse("contract-rulings", args=[ruling.contract_id]),
    )


@form_page
@record_page(Tranche)
def tranche_nodes(request: HttpRequest, tranche: Tranche) -> HttpResponse:
    names = forms.CharField(
        label="Node names",
        help_text="Such as gpu-[01-32], gpu-40. Include replacements. Left empty, the names come "
        "from its acceptance report.",
        required=False,
        initial=", ".join(tranche.node_names),
        widget=forms.Textarea({"rows": 6}),
    )
    return confirm(
        request,
        partial(name_nodes, tranche),
        title=f"Name the nodes of tranche {tranche.number}",
        effects=[
            "A node's outages count only on the days that its tranche was in service.",
            "Once every node in service is named, outages on other nodes do not count.",
            _REDRAWN,
        ],
        fields={"names": names},
        button="Save the names",
        done="The tranche's nodes are on record.",
        back=reverse("tranche", args=[tranche.pk]),
    )

"""The pages that end or withdraw a contract, and mend a delivery or an acceptance."""

from functools import partial

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from clustervet.web.confirming import confirm
from procurement.models import AcceptanceReport, Amendment, Contract, Tranche
from procurement.pages.contracts.signing import day_field
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import acceptance, amendments

_STATEMENTS_FOLLOW = "Statements that it affects are drawn up again. Issued PDFs do not change."


@form_page
@record_page(Contract)
def end_contract(request: HttpRequest, contract: Contract) -> HttpResponse:
    return confirm(
        request,
        partial(amendments.end_contract, contract),
        title=f"End {contract.title} early",
        effects=[
            "Later days have no fee or credit, and later months' statements are withdrawn.",
            "Earlier months and their claims stand. You can undo this.",
        ],
        button="End the contract",
        done="The contract's end is recorded.",
        back=reverse("contract", args=[contract.pk]),
        fields={"ended_on": day_field("Last day in service")},
    )


@form_page
@record_page(Contract)
def undo_end(request: HttpRequest, contract: Contract) -> HttpResponse:
    return confirm(
        request,
        partial(amendments.undo_end, contract),
        title=f"Undo the end of {contract.title}",
        effects=[
            "It runs to the end of its term, or to another day that you give.",
            _STATEMENTS_FOLLOW,
        ],
        button="Undo the end",
        done="The contract runs to the end of its term.",
        back=reverse("contract", args=[contract.pk]),
    )


@form_page
@record_page(Contract)
def withdraw_contract(request: HttpRequest, contract: Contract) -> HttpResponse:
    return confirm(
        request,
        partial(amendments.withdraw_contract, contract),
        title=f"Withdraw {contract.title}",
        effects=[
            "This is for a contract that was entered by mistake. One that ran should be ended.",
            "Its statements are withdrawn, its unsent claims are dropped, and its logs no longer "
            "inform your dossiers.",
            "Its files and PDFs are kept, and you can reinstate it.",
        ],
        button="Withdraw the contract",
        done="The contract is withdrawn.",
        back=reverse("contract", args=[contract.pk]),
    )


@form_page
@record_page(Contract)
def reinstate_contract(request: HttpRequest, contract: Contract) -> HttpResponse:
    return confirm(
        request,
        partial(amendments.reinstate_contract, contract),
        title=f"Reinstate {contract.title}",
        effects=["Its reports, statements and claims count again."],
        button="Reinstate the contract",
        done="The contract is reinstated.",
        back=reverse("contract", args=[contract.pk]),
    )


@form_page
@record_page(Amendment)
def withdraw_amendment(request: HttpRequest, amendment: Amendment) -> HttpResponse:
    return confirm(
        request,
        partial(amendments.withdraw_amendment, amendment),
        title=f"Withdraw version {amendment.version} of {amendment.contract.title}",
        effects=["The contract then reads as if it had not been made.", _STATEMENTS_FOLLOW],
        button="Withdraw the version",
        done=f"Version {amendment.version} is withdrawn.",
        back=reverse("contract", args=[amendment.contract_id]),
    )


@form_page
@record_page(Amendment)
def reinstate_amendment(request: HttpRequest, amendment: Amendment) -> HttpResponse:
    return confirm(
        request,
        partial(amendments.reinstate_amendment, amendment),
        title=f"Reinstate version {amendment.version} of {amendment.contract.title}",
        effects=["Its changes count again.", _STATEMENTS_FOLLOW],
        button="Reinstate the version",
        done=f"Version {amendment.version} is reinstated.",
        back=reverse("contract", args=[amendment.contract_id]),
    )


@form_page
@record_page(Tranche)
def correct_delivery(request: HttpRequest, tranche: Tranche) -> HttpResponse:
    return confirm(
        request,
        partial(acceptance.correct_delivery, tranche),
        title=f"Correct the delivery of tranche {tranche.number}",
        effects=["Its acceptance report is marked as outdated.", _STATEMENTS_FOLLOW],
        button="Correct the day",
        done="The delivery is recorded.",
        back=reverse("tranche", args=[tranche.pk]),
        fields={"delivered_on": day_field("Delivered on", initial=tranche.delivered_on)},
    )


@form_page
@record_page(Tranche)
def withdraw_delivery(request: HttpRequest, tranche: Tranche) -> HttpResponse:
    return confirm(
        request,
        partial(acceptance.withdraw_delivery, tranche),
        title=f"Withdraw the delivery of tranche {tranche.number}",
        effects=[
            "It then has no day of delivery, and its acceptance report is marked as outdated.",
            _STATEMENTS_FOLLOW,
        ],
        button="Withdraw the delivery",
        done="The delivery is withdrawn.",
        back=reverse("tranche", args=[tranche.pk]),
    )


@form_page
@record_page(AcceptanceReport)
def correct_report(request: HttpRequest, report: AcceptanceReport) -> HttpResponse:
    day = day_field("Day of the verdict", "Tests after this day do not count.", report.as_of)
    return confirm(
        request,
        partial(acceptance.request_correction, report),
        title=f"Correct report {report.version} on tranche {report.tranche.number}",
        effects=[
            "A new report takes its place, from the terms, delivery and tests now on record. "
            "Put those right first.",
            "Its own verdict no longer counts, so a mistaken rejection costs no days in service.",
            _STATEMENTS_FOLLOW,
        ],
        button="Correct the report",
        done="You asked for the corrected report. If it says the same, it keeps its version.",
        back=reverse("tranche", args=[report.tranche_id]),
        fields={"as_of": day},
    )


@form_page
@record_page(AcceptanceReport)
def withdraw_report(request: HttpRequest, report: AcceptanceReport) -> HttpResponse:
    return confirm(
        request,
        partial(acceptance.withdraw_report, report),
        title=f"Withdraw report {report.version} on tranche {report.tranche.number}",
        effects=["The tranche then stands as its other reports leave it.", _STATEMENTS_FOLLOW],
        button="Withdraw the report",
        done="The report is withdrawn.",
        back=reverse("tranche", args=[report.tranche_id]),
    )


@form_page
@record_page(AcceptanceReport)
def reinstate_report(request: HttpRequest, report: AcceptanceReport) -> HttpResponse:
    return confirm(
        request,
        partial(acceptance.reinstate_report, report),
        title=f"Reinstate report {report.version} on tranche {report.tranche.number}",
        effects=["Its verdict counts again.", _STATEMENTS_FOLLOW],
        button="Reinstate the report",
        done="The report is reinstated.",
        back=reverse("tranche", args=[report.tranche_id]),
    )

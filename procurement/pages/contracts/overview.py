"""The list of contracts, and where one of them stands."""

import io
from dataclasses import dataclass
from datetime import date
from itertools import chain

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from clustervet.accounts.activity import activity_on
from clustervet.accounts.signed_in import procurement_page
from clustervet.files.storage import attachment
from procurement.models import Award, Claim, Contract, Statement
from procurement.pages.contracts.amending import versions_of
from procurement.pages.contracts.claims import Deadline, deadline_of
from procurement.pages.contracts.monitoring import live_shown
from procurement.pages.contracts.months import months_of
from procurement.pages.contracts.work import work_under
from procurement.pages.guards import record_page
from procurement.rendering.term_tables import PrintedTerm, term_tables
from procurement.services import renewals
from procurement.services.statements import current_statements
from procurement.terms.parsing import terms_as_toml

_PER_PAGE = 25
_TERM_GROUPS = {
    "offer": "Cluster and price",
    "sla": "Service level",
    "delivery": "Delivery and capacity",
    "financing": "Parties, payment and exit",
    "agreement": "Renewal, liability and other clauses",
}


@dataclass(frozen=True)
class _Month:
    first_day: date
    statement: Statement | None
    claim: Claim | None


def _contracts_of(request: HttpRequest) -> QuerySet[Contract]:
    return (
        Contract.objects.visible_to(request.user)
        .select_related("cluster__provider", "invoice_check")
        .prefetch_related("tranches", "statements", "claims__statement", "claims__letters")
    )


def _standing(contract: Contract) -> list[Statement]:
    return [each for each in current_statements(contract) if not each.withdrawn]


def _current_claims(contract: Contract) -> dict[date, Claim]:
    """Each month's newest version that stands, or else its newest."""
    claims = sorted(contract.claims.all(), key=lambda claim: (claim.stands, claim.version))
    return {claim.month: claim for claim in claims}


def _to_reissue(contract: Contract) -> list[Claim]:
    """Sent for an amount that the month no longer shows."""
    claims = (each for each in _current_claims(contract).values() if each.stands and each.was_sent)
    return [each for each in claims if each.amount_due != each.amount]


def _deadlines(contract: Contract) -> list[Deadline]:
    """Of the claims not yet sent: the nearest first, and last those that have lapsed."""
    unsent = [deadline_of(c) for c in contract.claims.all() if c.awaits_sending]
    return sorted(unsent, key=lambda each: ((each.days_left or 0) < 0, each.claim.month))


@require_safe
@procurement_page
def contract_index(request: HttpRequest) -> HttpResponse:
    page = Paginator(_contracts_of(request), _PER_PAGE).get_page(request.GET.get("page"))
    rows = []
    for contract in page:
        statements = _standing(contract)
        rows.append(
            {
                "contract": contract,
                "latest": statements[0] if statements else None,
                "may_terminate": any(each.may_terminate for each in statements),
                "deadlines": _deadlines(contract),
                "to_reissue": _to_reissue(contract),
                "outdated": [each for each in statements if each.is_stale],
            }
        )
    awards = (
        Award.objects.visible_to(request.user).filter(withdrawn_at=None).select_related("tender")
    )
    signed = Contract.objects.visible_to(request.user).filter(withdrawn_at=None).exclude(award=None)
    awards = awards.exclude(pk__in=signed.values("award"))
    context = {"page": page, "rows": rows, "awards": awards[:_PER_PAGE]}
    return render(request, "site/contracts/index.html", context)


@require_safe
@record_page(Contract)
def contract_page(request: HttpRequest, contract: Contract) -> HttpResponse:
    related = ("statements__snapshot", "tranches__reports", "amendments__created_by")
    contract = _contracts_of(request).prefetch_related(*related).get(pk=contract.pk)
    baseline, statements = contract.baseline, _standing(contract)
    issued = {statement.month: statement for statement in current_statements(contract)}
    claims = _current_claims(contract)
    today = contract.today()
    begun = {month for month in months_of(contract) if month <= today}
    tables = term_tables(baseline.inputs.bid)
    context = {
        "baseline": baseline,
        "in_force": contract.terms_on(min(today, contract.last_day)),
        "versions": versions_of(contract),
        "mends": activity_on(contract, "ended", "undid", "withdrew", "reinstated"),
        "to_reissue": _to_reissue(contract),
        "terms": [(title, _unpaired(tables[key])) for key, title in _TERM_GROUPS.items()],
        "months": [
            _Month(month, issued.get(month), claims.get(month))
            for month in sorted(begun | set(issued) | set(claims), reverse=True)
        ],
        "deadlines": _deadlines(contract),
        "renewal_notice": renewals.reminder_due(contract)
        and renewals.deadline_of(contract).in_words(today),
        "termination": next((each for each in statements if each.may_terminate), None),
        "latest": statements[0] if statements else None,
        "outturns": [each.contents for each in statements if each.contents.outturn],
    }
    context |= live_shown(contract)
    return render(request, "site/contracts/contract.html", work_under(contract) | context)


def _unpaired(rows: list[tuple[PrintedTerm | None, ...]]) -> list[PrintedTerm]:
    return [term for term in chain(*zip(*rows, strict=True)) if term]


@require_safe
@record_page(Contract)
def terms_toml(request: HttpRequest, contract: Contract) -> FileResponse:
    content = io.BytesIO(terms_as_toml(contract.baseline.inputs.bid).encode())
    return attachment(content, "terms-as-signed.toml", "application/toml", of=contract)

"""Keeps the check of a contract's invoices, and the claims that rest on it, up to date."""

from typing import TYPE_CHECKING

from django.db import transaction

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.i18n.messages import msg
from procurement.contracts.service_days import Billable, from_day
from procurement.contracts.statement import InService
from procurement.invoices.findings import Check, CitedLine, Heading
from procurement.invoices.stretches import Charge
from procurement.models import AcceptanceReport, Claim, Contract, InvoiceCheck, Tranche
from procurement.models.invoices import check_of
from procurement.services.claims import queue_draft
from procurement.services.contract_lock import lock_contract
from procurement.services.statements import days_in_service

if TYPE_CHECKING:
    from procurement.invoices.check import SentClaim

_Verdict = AcceptanceReport.Verdict
_NOT_COMPARED = msg(
    "invoice.not_compared",
    "No difference counts until you have compared its lines with the original.",
)


@transaction.atomic
def recheck_invoices(contract: Contract, user: User | None = None) -> Check:
    """Writes nothing if it comes to the same. A month that changes has its claim drafted again."""
    lock_contract(contract)
    before, now = check_of(contract), fresh_check(contract)
    if not schema.same(before, now):
        InvoiceCheck.unscoped.update_or_create(
            contract=contract, defaults={"stored": schema.dump(now)}
        )
        contract.refresh_from_db()
    for month in sorted({each.month for each in (*before.overcharges, *now.overcharges)}):
        if before.overcharge_in(month) != check_of(contract).overcharge_in(month):
            queue_draft(contract, month, user)
    return now


def fresh_check(contract: Contract, *, as_read: bool = False) -> Check:
    """`as_read` holds back no difference for a doubt about the reading."""
    # The cost model loads numpy, which a web process seldom needs.
    from procurement.invoices.allowance import Agreed
    from procurement.invoices.check import check_invoices

    if contract.is_withdrawn or not (charges := _charges(contract, as_read)):
        return Check()
    terms = contract.latest_terms.inputs
    agreed = Agreed(
        terms_on=contract.terms_on,
        signed_on=contract.signed_on,
        ended_on=contract.ended_on,
        timezone=contract.timezone,
        tranches=tuple(map(billable_days, contract.tranches.filter(dropped=False))),
    )
    heading = Heading(
        title=contract.title,
        reference=contract.reference,
        signed_on=contract.signed_on,
        provider=terms.provider,
        signing_entity=terms.bid.parties.signing_entity,
        invented=terms.bid.invented or terms.tender.invented,
    )
    return check_invoices(charges, agreed, heading, _sent_claims(contract))


def _charges(contract: Contract, as_read: bool) -> list[Charge]:
    standing = contract.invoices.filter(withdrawn_at=None).select_related("file").order_by("id")
    return [
        Charge(
            line,
            CitedLine(
                invoice_id=invoice.pk,
                invoice=invoice.number,
                line=number,
                file=invoice.file_name,
                sha256=invoice.file.sha256 if invoice.file else "",
                rows=line.rows,
                corrected=line.corrected,
            ),
            invoice.issued_on or contract.today(invoice.created_at),
            _NOT_COMPARED if invoice.stored_doubts and not as_read else None,
        )
        for invoice in standing
        for number, line in enumerate(invoice.lines, 1)
    ]


def billable_days(tranche: Tranche) -> Billable:
    """Its days in service, less those before the event from which the contract bills it."""
    served, terms = days_in_service(tranche), tranche.terms.inputs.bid.delivery
    verdicts = tranche.reports.filter(withdrawn=False).exclude(verdict=_Verdict.NOT_ENOUGH_EVIDENCE)
    reports = list(verdicts.order_by("version"))
    accepted = [each.as_of for each in reports if each.verdict != _Verdict.REJECT]
    # After a rejection, the day on record may be that of a second delivery.
    rejected = [each for each in reports if each.verdict == _Verdict.REJECT]
    delivered = tranche.delivered_on
    if rejected and delivered and delivered >= rejected[0].as_of:
        delivered = rejected[0].contents.schedule.delivered_on
    on_acceptance = terms.billing_starts == "acceptance"
    due = delivered and (terms.deemed_accepted_on(delivered) if on_acceptance else delivered)
    surely = from_day(served, min(filter(None, (due, *accepted)), default=None))
    at_most = surely
    if not reports and not due:
        at_most = served
    elif reports and not delivered and (not on_acceptance or terms.deemed_acceptance_days):
        since = (on_acceptance and terms.deemed_accepted_on(tranche.due_on)) or tranche.due_on
        at_most = (InService(tranche.nodes, since, reports[0].as_of), *surely)
    return Billable(tranche=tranche.number, surely=surely, at_most=at_most)


def _sent_claims(contract: Contract) -> list["SentClaim"]:
    from procurement.invoices.check import SentClaim

    found = []
    for claim in contract.claims.exclude(sent_on=None):
        paid = claim.state == Claim.State.PAID
        if claim.sent_on and (paid or not claim.is_withdrawn):
            in_kind = paid and contract.terms_on(claim.month).inputs.bid.sla.credits_in_kind
            disputed = claim.overcharge.invoices if claim.overcharge else ()
            found.append(
                SentClaim(
                    month=claim.month,
                    sent_on=claim.sent_on,
                    amount=claim.amount.amount,
                    invoices=frozenset(each.invoice_id for each in disputed),
                    granted=claim.paid if in_kind else None,
                    granted_on=claim.settled_on,
                )
            )
    return found

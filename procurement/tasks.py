from collections.abc import Sequence
from datetime import date
from typing import Any

from django.urls import reverse

from clustervet.jobs.models import Job
from clustervet.jobs.services import handler
from procurement.documents.reviews import request_every_review
from procurement.models import (
    AcceptanceReport,
    Bid,
    BidDocument,
    Contract,
    Issued,
    Monitor,
    Tender,
    Tranche,
)
from procurement.services import (
    acceptance,
    bid_documents,
    claim_corrections,
    claims,
    dossiers,
    invoice_checks,
    monitor_jobs,
    renewal_briefs,
    renewals,
    statements,
)


@handler("procurement.read_document")
def read_document(job: Job, document_id: int) -> dict[str, Any]:
    document = BidDocument.objects.owned_by(job.owner).get(pk=document_id)
    bid_documents.read_document(document)
    return {"document": document.pk, "summary": str(document.refusal or "It is read.")}


@handler("procurement.issue_dossier")
def issue_dossier(job: Job, bid_id: int, language: str) -> dict[str, Any]:
    bid = Bid.objects.owned_by(job.owner).get(pk=bid_id)
    dossier = dossiers.issue_dossier(bid, language=language, user=job.requested_by)
    return {
        "dossier": dossier.pk,
        "summary": f"{dossier.number}: {dossier.get_verdict_display()}",
        "admin_url": reverse("admin:procurement_dossier_change", args=[dossier.pk]),
    }


@handler("procurement.issue_comparison")
def issue_comparison(job: Job, tender_id: int, language: str) -> dict[str, Any]:
    tender = Tender.objects.owned_by(job.owner).get(pk=tender_id)
    comparison = dossiers.issue_comparison(tender, language=language, user=job.requested_by)
    return {
        "comparison": comparison.pk,
        "summary": f"Comparison {comparison.version}",
        "admin_url": reverse("admin:procurement_comparison_change", args=[comparison.pk]),
    }


@handler("procurement.review_dossiers")
def review_dossiers(job: Job, bid_id: int) -> dict[str, Any]:
    return _reviewed(dossiers.review_dossiers(Bid.objects.owned_by(job.owner).get(pk=bid_id)))


@handler("procurement.review_comparison")
def review_comparison(job: Job, tender_id: int) -> dict[str, Any]:
    tender = Tender.objects.owned_by(job.owner).get(pk=tender_id)
    return _reviewed(dossiers.review_comparisons(tender))


@handler("procurement.review_contract")
def review_contract(job: Job, contract_id: int) -> dict[str, Any]:
    contract = Contract.objects.owned_by(job.owner).get(pk=contract_id)
    reports = [r for tranche in contract.tranches.all() for r in acceptance.review_reports(tranche)]
    stale = [*reports, *statements.review_statements(contract)]
    renewal_briefs.review_briefs(contract)
    return _reviewed(stale)


@handler("procurement.review_billing")
def review_billing(job: Job, contract_id: int) -> dict[str, Any]:
    contract = Contract.objects.owned_by(job.owner).get(pk=contract_id)
    invoice_checks.recheck_invoices(contract)
    return _reviewed(renewal_briefs.review_briefs(contract))


def _reviewed(stale: Sequence[Issued]) -> dict[str, Any]:
    causes = dict.fromkeys(document.why_stale for document in stale)
    return {"summary": " ".join(causes) or "It is current."}


@handler("procurement.review_documents", daily="Check that issued documents are current")
def review_documents(job: Job) -> None:
    """Catches what sends no signal, such as a new method version."""
    request_every_review()


@handler("procurement.issue_statement")
def issue_statement(
    job: Job,
    contract_id: int,
    month: str,
    provider_percent: float | None,
    reason: str = "",
    following: bool = False,
) -> dict[str, Any]:
    contract = Contract.objects.owned_by(job.owner).get(pk=contract_id)
    newest = contract.statements.filter(month=month).first()
    if following and newest and newest.withdrawn:
        return {"statement": newest.pk, "summary": newest.why_stale}
    statement = statements.issue_statement(
        contract,
        date.fromisoformat(month),
        provider_percent=provider_percent,
        reason=reason,
        user=job.requested_by,
    )
    return {"statement": statement.pk, "summary": str(statement.contents.findings[0])}


@handler("procurement.prepare_claim")
def prepare_claim(job: Job, contract_id: int, month: str) -> None:
    contract = Contract.objects.owned_by(job.owner).get(pk=contract_id)
    claims.prepare_month(contract, date.fromisoformat(month))


@handler("procurement.reissue_claim")
def reissue_claim(
    job: Job, contract_id: int, month: str, claim_id: int, reason: str
) -> dict[str, Any]:
    contract = Contract.objects.owned_by(job.owner).get(pk=contract_id)
    sent = contract.claims.get(pk=claim_id, month=month)
    claim = claim_corrections.reissue_claim(sent, reason=reason, user=job.requested_by)
    return {"claim": claim.pk, "summary": str(claim)}


@handler("procurement.remind_of_claims", daily="Remind buyers of claims that are about to lapse")
def remind_of_claims(job: Job) -> None:
    claims.remind_of_deadlines()


@handler("procurement.remind_of_renewals", daily="Remind buyers of contracts that near their end")
def remind_of_renewals(job: Job) -> None:
    renewals.remind_of_renewals()


@handler("procurement.issue_renewal_brief")
def issue_renewal_brief(job: Job, contract_id: int, language: str) -> dict[str, Any]:
    contract = Contract.objects.owned_by(job.owner).get(pk=contract_id)
    brief = renewal_briefs.issue_brief(contract, language=language, user=job.requested_by)
    return {"renewal_brief": brief.pk, "summary": " ".join(map(str, brief.contents.summary))}


@handler("procurement.issue_acceptance_report")
def issue_acceptance_report(job: Job, tranche_id: int) -> dict[str, Any]:
    tranche = Tranche.objects.owned_by(job.owner).get(pk=tranche_id)
    return _reported(acceptance.issue_report(tranche, user=job.requested_by))


@handler("procurement.correct_acceptance_report")
def correct_acceptance_report(
    job: Job, tranche_id: int, report_id: int, as_of: str, reason: str
) -> dict[str, Any]:
    wrong = Tranche.objects.owned_by(job.owner).get(pk=tranche_id).reports.get(pk=report_id)
    day = date.fromisoformat(as_of)
    return _reported(
        acceptance.correct_report(wrong, as_of=day, reason=reason, user=job.requested_by)
    )


def _reported(report: AcceptanceReport) -> dict[str, Any]:
    return {
        "acceptance_report": report.pk,
        "summary": f"{report}: {report.get_verdict_display()}",
        "admin_url": reverse("admin:procurement_acceptancereport_change", args=[report.pk]),
    }


@handler(monitor_jobs.POLL)
def poll_prometheus(job: Job, contract_id: int) -> None:
    from procurement.services.collecting import poll

    monitor = Monitor.objects.owned_by(job.owner).get(contract=contract_id)
    if monitor.address:
        poll(monitor)
    monitor_jobs.queue_check(monitor)


@handler(monitor_jobs.CHECK)
def check_contract(job: Job, contract_id: int) -> None:
    from procurement.services import watching

    watching.check_contract(Monitor.objects.owned_by(job.owner).get(contract=contract_id))

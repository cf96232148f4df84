"""Asks for a review of the documents that a change may have made stale."""

from django.db.models import Q

from clustervet.jobs.services import enqueue
from procurement.models import Bid, Contract, Tender
from ratings.models import Cluster, Conflict, Dispute


def request_review(bid: Bid) -> None:
    tender = bid.tender
    if bid.dossiers.exists():
        enqueue(
            "procurement.review_dossiers",
            {"bid_id": bid.pk},
            title=f"Check that the dossier on {bid.name} is current",
            owner=tender.owner,
        )
    if tender.comparisons.exists():
        enqueue(
            "procurement.review_comparison",
            {"tender_id": tender.pk},
            title=f"Check that the comparison for {tender.title} is current",
            owner=tender.owner,
        )


def request_tender_review(tender: Tender) -> None:
    for bid in tender.bids.all():
        request_review(bid)


def request_contract_review(contract: Contract) -> None:
    if contract.statements.exists() or contract.tranches.exclude(reports=None).exists():
        enqueue(
            "procurement.review_contract",
            {"contract_id": contract.pk},
            title=f"Check that the reports and statements under {contract.title} are current",
            owner=contract.owner,
        )


def request_billing_review(contract: Contract, *, briefs_only: bool = False) -> None:
    """Of its invoices and renewal briefs. `briefs_only` after a change that no invoice rests on."""
    if contract.briefs.exists() or (not briefs_only and contract.invoices.exists()):
        enqueue(
            "procurement.review_billing",
            {"contract_id": contract.pk},
            title=f"Check the invoices and renewal briefs under {contract.title}",
            owner=contract.owner,
        )


def request_every_review() -> None:
    """A closed tender's documents are a record of the decision, and are left out."""
    for tender in Tender.unscoped.select_related("owner").prefetch_related("awards"):
        if tender.is_open:
            request_tender_review(tender)
    for contract in Contract.unscoped.select_related("owner"):
        request_contract_review(contract)
        request_billing_review(contract)


def on_cluster_changed(cluster: Cluster, owner_id: int | None = None, **_: object) -> None:
    bids = cluster.bids.select_related("tender__owner")
    for bid in bids.filter(tender__owner=owner_id) if owner_id else bids:
        request_review(bid)
    if cluster.owner_id:
        contracts = Contract.objects.owned_by(cluster.owner)
        for contract in contracts.filter(Q(fleet=cluster) | Q(tranches__tests=cluster)).distinct():
            request_contract_review(contract)


def on_disclosure_saved(instance: Dispute | Conflict, raw: bool = False, **_: object) -> None:
    if raw:
        return
    if isinstance(instance, Dispute):
        on_cluster_changed(instance.cluster)
        return
    for cluster in instance.provider.clusters.all():
        on_cluster_changed(cluster)

"""Marks a dossier as outdated when the evidence, terms or ratings behind it change."""

from typing import Any

from django.utils import timezone

from clustervet import schema
from clustervet.fingerprint import fingerprint
from clustervet.jobs.services import enqueue
from procurement.assessment.inputs import BidInputs
from procurement.models import Bid, Dossier
from procurement.services.inputs import inputs_for
from procurement.signals import dossier_outdated
from ratings.models import Cluster, Conflict, Dispute


def grounds_of(inputs: BidInputs) -> dict[str, str]:
    """A hash for each cause. Market prices are left out, as they would outdate it daily."""
    stored = schema.dump(inputs)
    evidence = stored["evidence"]
    from_bid = {"answers": None, "cluster": None}
    return {
        Dossier.Cause.TERMS: fingerprint(stored["bid"]),
        Dossier.Cause.TENDER: fingerprint(stored["tender"]),
        Dossier.Cause.EVIDENCE: fingerprint(evidence | from_bid),
        Dossier.Cause.RATING: fingerprint(
            [stored["published"], inputs.method.version, _not_the_bids(inputs)]
        ),
    }


def _not_the_bids(inputs: BidInputs) -> list[Any]:
    """The catalogue's answers, which come before the bid's own."""
    answers = inputs.evidence.answers
    return [schema.dump(answer) for answer in answers[: len(answers) - len(inputs.bid.answers)]]


def request_review(bid: Bid) -> None:
    if bid.dossiers.exists():
        enqueue(
            "procurement.review_dossiers",
            {"bid_id": bid.pk},
            title=f"Check that the dossier on {bid.name} is current",
            owner=bid.tender.owner,
        )


def on_cluster_changed(cluster: Cluster, owner_id: int | None = None, **_: object) -> None:
    bids = cluster.bids.select_related("tender__owner")
    for bid in bids.filter(tender__owner=owner_id) if owner_id else bids:
        request_review(bid)


def on_disclosure_saved(instance: Dispute | Conflict, raw: bool = False, **_: object) -> None:
    if raw:
        return
    if isinstance(instance, Dispute):
        on_cluster_changed(instance.cluster)
        return
    for cluster in instance.provider.clusters.all():
        on_cluster_changed(cluster)


def review_dossiers(bid: Bid) -> list[Dossier]:
    """Mark the bid's newest dossier in each language, or clear a mark whose cause was undone."""
    newest = {dossier.language: dossier for dossier in bid.dossiers.order_by("id")}
    outdated = []
    for dossier in newest.values():
        grounds = grounds_of(inputs_for(bid.revision, dossier.as_of))
        causes = [cause for cause, value in grounds.items() if dossier.grounds.get(cause) != value]
        row = Dossier.objects.filter(pk=dossier.pk)
        row.update(outdated_by=causes)
        if not causes:
            row.update(outdated_at=None)
            continue
        newly = row.filter(outdated_at=None).update(outdated_at=timezone.now())
        dossier.refresh_from_db()
        outdated.append(dossier)
        if newly:
            dossier_outdated.send_robust(Dossier, dossier=dossier)
    return outdated

"""Loads the invented catalogue through the same readers, scoring and publishing as a real one."""

from datetime import date, timedelta
from typing import TYPE_CHECKING

from django.db import transaction

from clustervet.accounts.models import User
from clustervet.jobs.embedded import run_until_idle
from clustervet.progress import track
from ratings.examples.clusters import Listing, listings
from ratings.examples.documents import ATTESTATION, HANDBOOK, PENETRATION_TEST
from ratings.examples.evidence import example_files
from ratings.examples.profile import Document, Profile
from ratings.models import Answer, Cluster, Dispute, Evidence, Override, Provider, Rating
from ratings.records import ClusterEvidence
from ratings.scoring.scorecard import Stage, Status
from ratings.services.evidence import add_evidence
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import publish, rescore

if TYPE_CHECKING:
    from ratings.scoring.method import Criterion

_OVERRIDE_DAYS = 120
#: An audit cannot see this from inside, so it takes a report as a desk criterion does.
_UNSEEN_BY_AUDIT = "fabric-management"


def load_catalogue(analyst: User, today: date) -> None:
    """A cluster that has been published once is left as it is, with any edits made since."""
    rated = Rating.unscoped.exclude(published_at=None)
    waiting = [
        (listing, cluster)
        for listing in track(listings(today), "Adding the example clusters")
        if not rated.filter(cluster=(cluster := _cluster(listing, analyst, today))).exists()
    ]
    run_until_idle()
    for listing, cluster in track(waiting, "Rating the example clusters"):
        _publish(listing, cluster, analyst, today)
    run_until_idle()


@transaction.atomic
def _cluster(listing: Listing, analyst: User, today: date) -> Cluster:
    profile = listing.profile
    provider, _ = Provider.unscoped.get_or_create(
        owner=None,
        name=profile.provider,
        invented=True,
        defaults={"kind": Provider.Kind.NEOCLOUD, "hq_country": listing.country},
    )
    cluster, new = Cluster.unscoped.get_or_create(
        owner=None, provider=provider, name=profile.cluster.name
    )
    if not new:
        return cluster
    cluster.describe(profile.cluster)
    cluster.save()
    kept = _add_files(profile, cluster, analyst, today)
    for criterion in _questions(cluster, today):
        document = _document_for(criterion)
        cited = kept.get(f"documents/{document.name}")
        Answer.objects.create(
            cluster=cluster,
            criterion=criterion.id,
            answer=listing.admissions.get(criterion.id, Answer.Value.YES),
            dated=profile.tested_on,
            document=cited,
            independent=cited is not None and document != HANDBOOK,
        )
    if listing.override:
        ruled_on, reason = listing.override
        Override.objects.create(
            cluster=cluster,
            criterion=ruled_on,
            status=Override.Status.PARTLY_MET,
            reason=reason,
            analyst=analyst,
            made_on=today,
            expires_on=today + timedelta(days=_OVERRIDE_DAYS),
        )
    return cluster


def _add_files(
    profile: Profile, cluster: Cluster, analyst: User, today: date, folder: str = ""
) -> dict[str, Evidence]:
    return {
        file.name: add_evidence(
            cluster,
            file.content,
            name=folder + file.name,
            hints=file.hints,
            user=analyst,
            received_on=today,
        ).evidence
        for file in example_files(profile)
    }


def _questions(cluster: Cluster, today: date) -> list["Criterion"]:
    """What an analyst would put to this cluster's provider."""
    from ratings.scoring.engine import score

    method = rules_of(method_in_force())
    findings = score(ClusterEvidence(cluster=cluster.spec), method, today).findings
    applicable = {each.criterion for each in findings if each.status is not Status.NOT_APPLICABLE}
    return [
        criterion
        for criterion in method.criteria
        if criterion.id in applicable
        and (criterion.stage is Stage.DESK or criterion.id == _UNSEEN_BY_AUDIT)
    ]


def _document_for(criterion: "Criterion") -> Document:
    if criterion.procedure == "attestation":
        return ATTESTATION
    isolation = criterion.procedure.startswith("isolation") or criterion.id == _UNSEEN_BY_AUDIT
    return PENETRATION_TEST if isolation else HANDBOOK


@transaction.atomic
def _publish(listing: Listing, cluster: Cluster, analyst: User, today: date) -> None:
    draft = rescore(cluster, as_of=today)
    rating = publish(draft, by=analyst, reviewed=draft.fingerprint, example=True)
    if listing.dispute:
        Dispute.objects.create(
            cluster=cluster, rating=rating, received_on=today, statement=listing.dispute
        )
    if listing.retest:
        _add_files(listing.retest, cluster, analyst, today, folder="retest/")

"""Keeps each shared cluster's draft rating up to date, and publishes it."""

from datetime import date

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.fingerprint import fingerprint
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue
from clustervet.messages import msg
from ratings.models import Cluster, MethodVersion, Rating
from ratings.scoring.scorecard import Scorecard
from ratings.services.gathering import gather
from ratings.services.methods import method_in_force, rules_of


def request_rescore(cluster: Cluster, *, user: User | None = None) -> Job:
    return enqueue(
        "ratings.rescore", {"cluster_id": cluster.pk}, title=f"Score {cluster}", requested_by=user
    )


@transaction.atomic
def rescore(cluster: Cluster, *, as_of: date | None = None) -> Rating:
    """Score the shared evidence into the draft, unless that would repeat what is published."""
    from ratings.scoring.engine import score

    if cluster.owner_id is not None:
        raise ValueError("A private cluster is scored in its owner's dossiers only.")
    cluster = _locked(cluster)
    method = method_in_force()
    scorecard = score(gather(cluster), rules_of(method), as_of or timezone.localdate())
    return keep_as_draft(cluster, method, scorecard)


def keep_as_draft(cluster: Cluster, method: MethodVersion, scorecard: Scorecard) -> Rating:
    """The second half of `rescore`. The caller holds the lock on the cluster."""
    stored = schema.dump(scorecard)
    # The date alone is no reason for an analyst to review a rating again.
    content = fingerprint(stored | {"as_of": None})

    drafts = cluster.ratings.filter(status=Rating.Status.DRAFT)
    if same := cluster.ratings.filter(status=Rating.Status.PUBLISHED, fingerprint=content).first():
        drafts.delete()
        return same
    draft = drafts.first() or Rating(cluster=cluster)
    draft.method, draft.scorecard, draft.fingerprint = method, stored, content
    for name in ("as_of", "tier", "proven", "ceiling", "coverage", "valid_until"):
        setattr(draft, name, getattr(scorecard, name))
    draft.save()
    return draft


@transaction.atomic
def publish(rating: Rating, *, by: User, reviewed: str) -> Rating:
    """Freeze a draft and supersede the current rating. `reviewed` is the fingerprint seen."""
    cluster = _locked(rating.cluster)
    draft = cluster.ratings.filter(pk=rating.pk, status=Rating.Status.DRAFT).first()
    if draft is None:
        raise InputError(msg("rating.not_a_draft", "This rating is no longer a draft."))
    if draft.fingerprint != reviewed:
        raise InputError(
            msg("rating.changed", "The draft changed while you were reading. Review it again.")
        )
    now = timezone.now()
    cluster.ratings.filter(status=Rating.Status.PUBLISHED).update(
        status=Rating.Status.SUPERSEDED, ended_at=now
    )
    draft.status, draft.published_at, draft.published_by = Rating.Status.PUBLISHED, now, by
    draft.save()
    return draft


def _locked(cluster: Cluster) -> Cluster:
    return Cluster.objects.select_for_update().get(pk=cluster.pk)

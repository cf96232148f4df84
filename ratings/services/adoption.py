"""Shows what a method version would do to every tier, and then puts it in force."""

from dataclasses import dataclass
from datetime import date

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from clustervet.progress import track
from ratings.models import Cluster, MethodVersion, Rating
from ratings.scoring.differences import Move, ScoreChange, tier_move
from ratings.scoring.scorecard import Tier
from ratings.services.log import log_change
from ratings.services.methods import method_in_force, rules_of
from ratings.services.rescoring import queue_rescore_all, score_all


@dataclass(frozen=True, kw_only=True)
class TierPreview:
    cluster: int
    name: str
    published: Tier | None
    #: On the same evidence and day, under the method in force and under the one previewed.
    before: Tier
    after: Tier
    proven: ScoreChange

    @property
    def move(self) -> Move:
        return tier_move(self.before, self.after)


@dataclass(frozen=True, kw_only=True)
class Preview:
    as_of: date
    #: Of the two method files that were compared.
    sha256_before: str
    sha256_after: str
    clusters: int
    moves: tuple[TierPreview, ...]


def request_preview(version: MethodVersion, *, user: User | None = None) -> Job:
    title = f"Preview method {version}"
    arguments = {"method_id": version.pk}
    job = enqueue("ratings.preview_method", arguments, title=title, requested_by=user)
    return log_request(job, version)


def make_preview(version: MethodVersion, *, as_of: date) -> Preview:
    """Score every shared cluster under both methods, so that each move is the method's doing."""
    current = method_in_force()
    in_force = Rating.unscoped.filter(status=Rating.Status.PUBLISHED)
    published = {pk: Tier(tier) for pk, tier in in_force.values_list("cluster_id", "tier")}
    total = Cluster.objects.owned_by(None).count()
    today = track(score_all(rules_of(current), as_of), "Scoring under the present method", total)
    before = {cluster.pk: (card.tier, card.proven_if_known) for cluster, card in today}
    proposed = track(score_all(rules_of(version), as_of), "Scoring under the new method", total)
    moves = [
        TierPreview(
            cluster=cluster.pk,
            name=str(cluster),
            published=published.get(cluster.pk),
            before=old[0],
            after=card.tier,
            proven=ScoreChange(before=old[1], after=card.proven_if_known),
        )
        for cluster, card in proposed
        if (old := before.get(cluster.pk)) and old[0] is not card.tier
    ]
    preview = Preview(
        as_of=as_of,
        sha256_before=current.sha256,
        sha256_after=version.sha256,
        clusters=len(before),
        moves=tuple(sorted(moves, key=lambda m: (m.move is not Move.DOWNGRADE, m.name))),
    )
    version.preview = schema.dump(preview)
    MethodVersion.objects.filter(pk=version.pk).update(preview=version.preview)
    return preview


def preview_of(version: MethodVersion) -> Preview | None:
    """None if there is none, or if either method has been replaced since it was made."""
    if not version.preview:
        return None
    preview = schema.load(Preview, version.preview)
    compared = preview.sha256_before, preview.sha256_after
    return preview if compared == (method_in_force().sha256, version.sha256) else None


@transaction.atomic
def adopt(version: MethodVersion, *, by: User, reviewed: str) -> Job:
    """Put a previewed version in force, and queue new drafts. `reviewed` is the SHA-256 seen."""
    # Locking them all lines up two analysts who adopt different versions at once.
    version = MethodVersion.objects.select_for_update().order_by("pk").in_bulk()[version.pk]
    if version == method_in_force():
        raise InputError(msg("method.in_force", "This version is already in force."))
    if version.sha256 != reviewed or preview_of(version) is None:
        raise InputError(
            msg("method.not_previewed", "Preview this version as it is now before adopting it.")
        )
    version.adopted_at, version.adopted_by = timezone.now(), by
    version.save()
    log_change(version, by, "Adopted.")
    log_activity(by, "changed", version, "Adopted")
    return queue_rescore_all(user=by)

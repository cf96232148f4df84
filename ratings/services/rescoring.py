"""Scores every shared cluster, a few at a time, so that memory does not grow with the market."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date

from django.db import transaction
from django.utils import timezone

from clustervet.accounts.models import User
from clustervet.collector import collector_paused
from clustervet.i18n.messages import Message, msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from clustervet.progress import step
from ratings.models import Cluster, Rating
from ratings.scoring.method import Method
from ratings.scoring.scorecard import Scorecard
from ratings.scoring.summary import RatingSummary, summarise_rating
from ratings.services.gathering import gather_many
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import current_ratings, keep_as_draft, rescore

_BATCH_CLUSTERS = 40


@dataclass(frozen=True)
class Rescored:
    clusters: int
    #: The clusters whose score is not the published one.
    drafts: int

    @property
    def summary(self) -> Message:
        return msg(
            "rating.rescored",
            "Clusters scored: {clusters:,}. Drafts to review: {drafts:,}.",
            clusters=self.clusters,
            drafts=self.drafts,
        )


def request_rescore_all(*, user: User | None = None) -> Job:
    return log_request(queue_rescore_all(user=user), None)


def queue_rescore_all(*, user: User | None = None) -> Job:
    return enqueue("ratings.rescore_all", {}, title="Score every cluster", requested_by=user)


def score_all(method: Method, as_of: date) -> Iterator[tuple[Cluster, Scorecard]]:
    """Each shared cluster, oldest first, with the score of its shared evidence. Stores nothing."""
    for batch in _batches():
        yield from ((cluster, card) for cluster, card, _ in _scored(batch, method, as_of))


def rescore_all(*, as_of: date | None = None) -> Rescored:
    """`rescore` for every shared cluster."""
    as_of, total = as_of or timezone.localdate(), Cluster.objects.owned_by(None).count()
    done = drafts = 0
    with step("Scoring the clusters", total) as scoring:
        for batch in _batches():
            statuses = _rescored(batch, as_of)
            scoring.done = done = done + len(statuses)
            drafts += statuses.count(Rating.Status.DRAFT)
    return Rescored(done, drafts)


def _batches() -> Iterator[list[Cluster]]:
    shared, last = Cluster.objects.owned_by(None).select_related("provider").order_by("pk"), 0
    while batch := list(shared.filter(pk__gt=last)[:_BATCH_CLUSTERS]):
        last = batch[-1].pk
        yield batch


@collector_paused()
def _rescored(batch: list[Cluster], as_of: date) -> list[str]:
    """Gives the status of the rating that each cluster is left with."""
    method, before = method_in_force(), _states(current_ratings(batch))
    # Scoring holds no lock, because on SQLite that would stop every other writer.
    scored = _scored(batch, rules_of(method), as_of)
    with transaction.atomic():
        locked = Cluster.unscoped.filter(pk__in=[cluster.pk for cluster in batch])
        remaining = set(locked.order_by("pk").select_for_update().values_list("pk", flat=True))
        current = current_ratings(batch)
        # Whoever got there first may have seen newer evidence.
        overtaken = {pk for pk, *_ in before ^ _states(current)}
        return [
            rescore(cluster, as_of=as_of).status
            if cluster.pk in overtaken
            else keep_as_draft(cluster, method, scorecard, summary, current).status
            for cluster, scorecard, summary in scored
            if cluster.pk in remaining
        ]


@collector_paused()
def _scored(
    batch: list[Cluster], method: Method, as_of: date
) -> list[tuple[Cluster, Scorecard, RatingSummary]]:
    from ratings.scoring.engine import score

    return [
        (cluster, card := score(evidence, method, as_of), summarise_rating(evidence, card))
        for cluster, evidence in zip(batch, gather_many(batch), strict=True)
    ]


def _states(current: Mapping[tuple[int, str], Rating]) -> set[tuple[int, int, str, str]]:
    return {(each.cluster_id, each.pk, each.status, each.fingerprint) for each in current.values()}

"""Clusters with their published ratings. Every catalogue page reads ratings through here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from django.db.models import QuerySet, prefetch_related_objects
from django.utils import timezone

from clustervet import schema
from ratings.hardware.geometry import gpus_per_node
from ratings.models import Cluster, Conflict, Dispute, Provider, Rating
from ratings.models.ratings import RatingQuerySet
from ratings.scoring.scorecard import Scorecard, Tier
from ratings.scoring.standing import Mark, tier_range
from ratings.services.disclosures import DISCLOSURES, conflicts_of, disputes_of, marks_of


@dataclass(frozen=True)
class Standing:
    cluster: Cluster
    rating: Rating | None
    as_of: date | None

    @property
    def gpus(self) -> int | None:
        return self.cluster.nodes and self.cluster.nodes * gpus_per_node(self.cluster.spec)

    @cached_property
    def scorecard(self) -> Scorecard | None:
        return schema.load(Scorecard, self.rating.scorecard) if self.rating else None

    @property
    def disputes(self) -> list[Dispute]:
        return disputes_of(self.rating, self.as_of) if self.rating else []

    @property
    def conflicts(self) -> list[Conflict]:
        return conflicts_of(self.rating, self.as_of) if self.rating else []

    @property
    def marks(self) -> tuple[Mark, ...]:
        return marks_of(self.rating, self.as_of) if self.rating else ()


@dataclass(frozen=True)
class ProviderStanding:
    provider: Provider
    clusters: Sequence[Standing]

    @cached_property
    def _range(self) -> tuple[Tier | None, Tier | None]:
        return tier_range([Tier(each.rating.tier) for each in self.clusters if each.rating])

    @property
    def lowest(self) -> Tier | None:
        return self._range[0]

    @property
    def highest(self) -> Tier | None:
        return self._range[1]


def ever_published() -> RatingQuerySet:
    ratings = Rating.unscoped.owned_by(None).exclude(status=Rating.Status.DRAFT)
    return ratings.select_related("method").defer("summary", "method__text", "method__preview")


def standings(
    clusters: QuerySet[Cluster], as_of: date | None, *, scorecards: bool = False
) -> list[Standing]:
    """Each cluster with the rating in force, in a fixed number of queries."""
    ratings = ever_published().filter(cluster__in=clusters.values("pk"))
    ratings = ratings.in_force_on(as_of) if as_of else ratings.filter(ended_at=None)
    in_force = {r.cluster_id: r for r in (ratings if scorecards else ratings.defer("scorecard"))}
    found = list(clusters.select_related("provider"))
    prefetch_related_objects(found, *DISCLOSURES)
    return [standing(cluster, in_force.get(cluster.pk), as_of) for cluster in found]


def standing(cluster: Cluster, rating: Rating | None, as_of: date | None) -> Standing:
    if rating:
        day = as_of or timezone.localdate()
        # A rating that was replaced in good time never expired.
        rating.read_on = min(day, rating.ended_at.date()) if rating.ended_at else day
        rating.cluster = cluster
    return Standing(cluster, rating, as_of)


def history(current: Iterable[Standing]) -> list[Standing]:
    """Every rating that these clusters have had, newest first, whatever day is being read."""
    clusters = {each.cluster.pk: each.cluster for each in current}
    ratings = ever_published().filter(cluster__in=clusters).defer("scorecard")
    return [
        standing(clusters[rating.cluster_id], rating, None)
        for rating in ratings.order_by("-published_at", "-id")
    ]

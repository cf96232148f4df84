"""What is disclosed with a rating: disputes, conflicts of interest and removed files."""

from datetime import date

from django.utils import timezone

from clustervet.provenance import Source
from ratings.models import Conflict, Dispute, Rating
from ratings.scoring.standing import Mark

#: For `prefetch_related` on clusters, after which these functions make no queries.
DISCLOSURES = ("disputes", "provider__conflicts__analyst")


def disputes_of(rating: Rating, as_of: date | None = None) -> list[Dispute]:
    """Those that name it, and those open while it stood: publishing again hides none."""
    return [
        dispute
        for dispute in rating.cluster.disputes.all()
        if dispute.received_on <= (as_of or date.max)
        and (
            dispute.rating_id == rating.pk
            or _overlaps(rating, dispute.received_on, dispute.resolved_on)
        )
    ]


def conflicts_of(rating: Rating, as_of: date | None = None) -> list[Conflict]:
    """Every analyst's interest in the provider, from when it was scored until it ended."""
    return [
        conflict
        for conflict in rating.cluster.provider.conflicts.all()
        if conflict.began_on <= (as_of or date.max)
        and _overlaps(rating, conflict.began_on, conflict.ended_on)
    ]


def marks_of(rating: Rating, as_of: date | None = None) -> tuple[Mark, ...]:
    unsettled = [
        each
        for each in disputes_of(rating, as_of)
        if each.kind == Dispute.Kind.DISPUTE
        and not (each.resolved_on and each.resolved_on <= (as_of or date.max))
    ]
    applying = {
        Mark.WITHDRAWN: rating.status == Rating.Status.WITHDRAWN,
        Mark.EVIDENCE_EXPIRED: rating.expired,
        Mark.OVERRIDE: rating.overrides,
        Mark.DISPUTED: unsettled,
        Mark.CONFLICT_OF_INTEREST: conflicts_of(rating, as_of),
    }
    return tuple(mark for mark, applies in applying.items() if applies)


def removed_files(rating: Rating, as_of: date | None = None) -> list[Source]:
    """Those that it cites and that were removed after it was published, which it outlasts."""
    if rating.published_at is None:
        return []
    removed = rating.cited_evidence.filter(
        set_aside_at__gt=rating.published_at, set_aside_at__date__lte=as_of or timezone.localdate()
    )
    named = removed.order_by("name").values_list("name", "file__sha256").distinct()
    return [Source(name, sha256) for name, sha256 in named]


def _overlaps(rating: Rating, first: date, last: date | None) -> bool:
    ended = rating.ended_at.date() if rating.ended_at else timezone.localdate()
    return first <= ended and rating.as_of <= (last or date.max)

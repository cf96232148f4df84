"""Which disputes and conflicts of interest go with a rating."""

from datetime import date

from django.utils import timezone

from ratings.models import Conflict, Dispute, Rating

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


def _overlaps(rating: Rating, first: date, last: date | None) -> bool:
    ended = rating.ended_at.date() if rating.ended_at else timezone.localdate()
    return first <= ended and rating.as_of <= (last or date.max)

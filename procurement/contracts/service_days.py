"""The days on which a tranche was in service. A verdict leaves the days of use before it alone."""

from collections.abc import Sequence
from datetime import date, timedelta

from procurement.contracts.statement import InService
from procurement.terms.bid import Delivery


def service_days(
    nodes: int,
    *,
    due_on: date,
    delivered_on: date | None,
    verdicts: Sequence[tuple[date, bool]],
    terms: Delivery,
    already_counted: bool,
) -> tuple[InService, ...]:
    """`verdicts` has each report's day and whether it accepted, oldest first.

    `already_counted` says that a statement took the tranche as in use before its first verdict.
    """
    since: date | None = delivered_on or due_on
    if verdicts and not already_counted:
        since = _billed_from(delivered_on, terms)
    stretches: list[InService] = []
    rejected_on = date.min
    for day, accepted in verdicts:
        if accepted:
            since = max(min(since or day, day), rejected_on)
        elif since or not stretches:
            # One that is rejected before it serves leaves an empty stretch, which dates that.
            stretches.append(InService(nodes, min(since or day, day), day))
            since, rejected_on = None, day
    return (*stretches, InService(nodes, since)) if since else tuple(stretches)


def _billed_from(delivered_on: date | None, terms: Delivery) -> date | None:
    """None where only an accepting report can tell."""
    if delivered_on is None or terms.billing_starts != "acceptance":
        return delivered_on
    if terms.deemed_acceptance_days is None:
        return None
    return delivered_on + timedelta(
        days=min(terms.deemed_acceptance_days, (date.max - delivered_on).days)
    )

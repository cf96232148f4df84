"""The days on which a tranche was in service. A verdict leaves the days of use before it alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from procurement.contracts.statement import InService
from procurement.terms.bid import Delivery


@dataclass(frozen=True, kw_only=True)
class Billable:
    """The days for which a tranche may be billed."""

    tranche: int
    #: As the records show.
    surely: tuple[InService, ...]
    #: At most, where its delivery or acceptance is not on record.
    at_most: tuple[InService, ...]


def service_days(
    nodes: int,
    *,
    due_on: date,
    delivered_on: date | None,
    verdicts: Sequence[tuple[date, bool]],
    terms: Delivery,
    already_counted: bool,
    resized: Sequence[tuple[date, int]] = (),
) -> tuple[InService, ...]:
    """`verdicts` has each report's day and whether it accepted, oldest first.

    `already_counted` says that a statement took the tranche as in use before its first verdict.
    `resized` has each day from which an amendment gives it another number of nodes, in order.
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
    if since:
        stretches.append(InService(nodes, since))
    return tuple(part for whole in stretches for part in _by_size(whole, resized))


def from_day(stretches: Sequence[InService], day: date | None) -> tuple[InService, ...]:
    """Their days from this one on. With none, no day at all."""
    if day is None:
        return ()
    later = (each for each in stretches if each.until is None or each.until > day)
    return tuple(replace(each, since=max(each.since, day)) for each in later)


def _by_size(days: InService, resized: Sequence[tuple[date, int]]) -> Iterator[InService]:
    for day, nodes in resized:
        if days.until and day >= days.until:
            break
        if day > days.since:
            yield replace(days, until=day)
        days = replace(days, nodes=nodes, since=max(day, days.since))
    if days.nodes:
        yield days


def _billed_from(delivered_on: date | None, terms: Delivery) -> date | None:
    """None where only an accepting report can tell."""
    if delivered_on is None or terms.billing_starts != "acceptance":
        return delivered_on
    return terms.deemed_accepted_on(delivered_on)

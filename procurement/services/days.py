"""Checks that the days which people give under a contract are possible."""

from datetime import date, timedelta

from django.utils import timezone

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from procurement.assessment.snapshot import Snapshot


def latest_today() -> date:
    """Anywhere on earth, since a person's own day may be ahead of their contract's."""
    return (timezone.now() + timedelta(hours=14)).date()


def check_has_come(day: date, *, place: str) -> None:
    schema.check(schema.Day, day, place=place)
    if day > latest_today():
        raise InputError(msg("answer.future", "This day has not come yet."), place=place)


def check_within_term(day: date, terms: Snapshot, *, place: str) -> None:
    if day > terms.cost.ends_on:
        cause = msg("amendment.late", "is after the last day, {day}", day=terms.cost.ends_on)
        raise InputError(cause, place=place)


def check_signed_on(day: date, terms: Snapshot) -> None:
    """It may be after the term began, as some contracts are signed late."""
    check_has_come(day, place="signed_on")
    check_within_term(day, terms, place="signed_on")

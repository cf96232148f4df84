"""Corrects, withdraws and reinstates quotes. No row that was stored changes what it says."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import Action, log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import ClashError, InputError, Problem
from clustervet.i18n.messages import msg, verbatim
from clustervet.intake.tables import trimmed
from pricing.models import STATED, PriceQuote
from pricing.services.indices import gpu_models_of, lock_prices, refresh_indices
from pricing.services.quote_names import match_names
from pricing.services.quote_versions import settle, versions_of


@transaction.atomic
def correct_quote(
    quote: PriceQuote, values: Mapping[str, Any], *, reason: str, user: User | None = None
) -> PriceQuote:
    """Add a version that has these of the `STATED` fields, and return the current one."""
    lock_prices()
    current = PriceQuote.objects.current().filter(identity=quote.identity).first()
    if current is None:
        raise ClashError(msg("quotes.file_removed", "Its file is removed. Restore that first."))
    given = {name: _tidy(name, values[name]) for name in STATED if name in values}
    changes = {n: new for n, new in given.items() if new != _tidy(n, getattr(current, n))}
    if not changes:
        return current
    if current.version != quote.version:
        cause = msg(
            "quotes.corrected_meanwhile",
            "This quote has been corrected since. Open version {version}, and correct that.",
            version=current.version,
        )
        raise ClashError(cause)
    reason = check_reason(reason)
    corrected = add_version(current, changes, at=timezone.now(), by=user, reason=reason)
    refresh_indices(settle([quote.identity]), reason=f"Corrected a quote: {reason}")
    log_activity(user, "corrected", corrected, f"{describe_change(current, corrected)}. {reason}")
    return corrected


def add_version(
    row: PriceQuote,
    changes: Mapping[str, Any],
    *,
    at: datetime | None,
    by: User | None,
    reason: str,
) -> PriceQuote:
    """Store a copy of the row with these changes. The caller settles it."""
    versions = PriceQuote.objects.filter(identity=row.identity)
    typed = versions.get(pk=row.pk)
    typed.pk, typed.excluded_because = None, ""
    typed.version = versions.aggregate(last=Max("version"))["last"] + 1
    typed.corrected_at, typed.corrected_by, typed.corrected_reason = at, by, reason
    for name, value in changes.items():
        setattr(typed, name, value)
    _check(typed, set(changes))
    if changes.keys() & {"provider_name", "gpu_name"}:
        match_names([typed])
    typed.save()
    return typed


def describe_change(before: PriceQuote, after: PriceQuote) -> str:
    fields: Any = [PriceQuote._meta.get_field(name) for name in STATED]
    shown = [(f.verbose_name, _shown(before, f.name), _shown(after, f.name)) for f in fields]
    return "; ".join(f"{label}: {old} → {new}" for label, old, new in shown if old != new)


def withdraw_quotes(quotes: QuerySet[PriceQuote], *, reason: str, user: User | None = None) -> int:
    """Keep quotes on record but out of every index, whichever file gives them now or later."""
    reason = check_reason(reason)
    marks = {"withdrawn_at": timezone.now(), "withdrawn_by": user, "withdrawn_reason": reason}
    return _mark(quotes.filter(withdrawn_at=None), marks, "withdrew", reason, user)


def withdraw_alike(quote: PriceQuote, *, reason: str, user: User | None = None) -> int:
    """For every quote that spells its provider and GPU as this one does."""
    alike = PriceQuote.objects.filter(provider_name=quote.provider_name, gpu_name=quote.gpu_name)
    return withdraw_quotes(alike.current(), reason=reason, user=user)


def reinstate_quotes(quotes: QuerySet[PriceQuote], *, reason: str, user: User | None = None) -> int:
    marks = {"withdrawn_at": None, "withdrawn_by": None, "withdrawn_reason": ""}
    return _mark(quotes.exclude(withdrawn_at=None), marks, "reinstated", check_reason(reason), user)


@transaction.atomic
def _mark(
    quotes: QuerySet[PriceQuote],
    marks: dict[str, Any],
    action: Action,
    reason: str,
    user: User | None,
) -> int:
    lock_prices()
    identities, first = set(quotes.values_list("identity", flat=True)), quotes.first()
    touched: set[str] = set()
    for rows in versions_of(identities):
        rows.update(**marks)
        touched |= gpu_models_of(rows)
    if identities:
        refresh_indices(touched, reason=f"{action.capitalize()} quotes: {reason}")
        if len(identities) == 1:
            log_activity(user, action, first, reason)
        else:
            log_activity(user, action, None, f"{len(identities):,} quotes: {reason}")
    return len(identities)


def _tidy(name: str, value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.replace("\0", "")
    text = trimmed(text) if name == "source" else " ".join(text.split())
    return text.upper() if name == "currency" else text


def _shown(quote: PriceQuote, name: str) -> str:
    value = getattr(quote, name)
    if value in (None, ""):
        return "empty"
    return f"{value.normalize():f}" if name == "price" else str(value)


def _check(quote: PriceQuote, changed: set[str]) -> None:
    for name in changed & {"dated", "checked_on"}:
        if day := getattr(quote, name):
            schema.check(schema.Day, day, place=name)
    try:
        quote.clean_fields(exclude={field.name for field in quote._meta.fields} - changed)
    except ValidationError as error:
        faults = error.message_dict.items()
        raise InputError.of(
            [Problem(verbatim(" ".join(words)), place=name) for name, words in faults]
        ) from None

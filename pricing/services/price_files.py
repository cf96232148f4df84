"""Removes and restores whole price files. A removed one stays on record, and counts for nothing."""

import hashlib
from contextlib import suppress
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import ClashError, InputError
from clustervet.files.storage import local_path
from clustervet.i18n.messages import msg
from clustervet.intake.cells import DATE_ORDERS
from clustervet.intake.hints import Hints
from pricing.models import PriceImport
from pricing.readers import ecb
from pricing.readers.files import read_prices
from pricing.services.indices import lock_prices, refresh_converted, refresh_indices
from pricing.services.quote_versions import settle
from pricing.services.rates import add_rates, delete_rates
from pricing.terms import ExchangeRate


def imports_of(path: Path) -> QuerySet[PriceImport]:
    """Every import of these bytes, the latest first."""
    with path.open("rb") as stream:
        sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
    return PriceImport.objects.filter(file__sha256=sha256)


@transaction.atomic
def remove_price_file(record: PriceImport, *, reason: str, user: User | None = None) -> bool:
    """What another file gives too stays, and what this one corrected goes back to how it was."""
    reason = check_reason(reason)
    lock_prices()
    marks = {"withdrawn_at": timezone.now(), "withdrawn_by": user, "withdrawn_reason": reason}
    if not PriceImport.objects.filter(pk=record.pk, withdrawn_at=None).update(**marks):
        return False
    record.refresh_from_db()
    if record.format == ecb.READER.format:
        _remove_rates(record)
    _revise(record, f"Removed {record.name}: {reason}")
    log_activity(user, "removed", record, reason)
    return True


@transaction.atomic
def restore_price_file(record: PriceImport, *, reason: str, user: User | None = None) -> bool:
    reason = check_reason(reason)
    lock_prices()
    record.refresh_from_db()
    if not record.is_withdrawn:
        return False
    again = PriceImport.objects.filter(
        file=record.file, provider_name=record.provider_name, withdrawn_at=None
    )
    if later := (again.filter(dated=record.dated) if record.provider_name else again).first():
        cause = msg(
            "quotes.imported_since",
            "The same file has been imported again as {name}. Remove that first.",
            name=later.name,
        )
        raise ClashError(cause)
    record.withdrawn_at, record.withdrawn_by, record.withdrawn_reason = None, None, ""
    record.save()
    if record.format == ecb.READER.format:
        add_rates(_rates_in(record))
    _revise(record, f"Restored {record.name}: {reason}")
    log_activity(user, "restored", record, reason)
    return True


def _revise(record: PriceImport, reason: str) -> None:
    if record.format == ecb.READER.format:
        refresh_converted(reason=reason)
    else:
        identities = set(record.quotes.values_list("identity", flat=True))
        refresh_indices(settle(identities), reason=reason)


def _remove_rates(record: PriceImport) -> None:
    gone = delete_rates(_rates_in(record))
    others = PriceImport.objects.filter(format=record.format, withdrawn_at=None).order_by("pk")
    for other in others.filter(dated__gte=min(day for *_, day in gone)) if gone else ():
        add_rates(
            [rate for rate in _rates_in(other) if (rate.base, rate.quote, rate.dated) in gone]
        )


def _rates_in(record: PriceImport) -> list[ExchangeRate]:
    """Read as at its import. Early imports did not note their date order, so each is tried."""
    readings = (Hints(), *(Hints(date_order=order) for order in DATE_ORDERS))
    with local_path(record.file) as path:
        for hints in sorted(
            readings, key=lambda each: (each.date_order or "") != record.date_order
        ):
            with suppress(InputError):
                records = read_prices(path, hints, name=record.name).records
                rates = [rate for rate in records if isinstance(rate, ExchangeRate)]
                if max(rate.dated for rate in rates) == record.dated:
                    return rates
    raise InputError(msg("ecb.unreadable", "its rates can no longer be read"), file=record.name)

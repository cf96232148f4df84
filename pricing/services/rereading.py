"""Finds the import that a file puts right, and carries over what analysts decided about it."""

from collections.abc import Sequence
from datetime import date

from pricing.models import STATED, PriceImport, PriceQuote
from pricing.services.quote_corrections import add_version
from pricing.services.quote_versions import WITHDRAWAL

#: Each row as it is read now, with the same row as it was read before.
Pairs = list[tuple[PriceQuote, PriceQuote]]


def misread_import(rows: Sequence[PriceQuote]) -> PriceImport | None:
    """One that was told a date order, and holds these very rows with day and month exchanged."""
    if not rows or any(row.dated.day > 12 for row in rows):
        return None
    swapped = [_said(row, _swapped(row.dated)) for row in rows]
    if all(row.dated.day == row.dated.month for row in rows):
        return None
    told = PriceImport.objects.filter(withdrawn_at=None).exclude(date_order="")
    for earlier in told.filter(dated=max(_swapped(row.dated) for row in rows)):
        if [_said(row, row.dated) for row in _as_read(earlier)] == swapped:
            return earlier
    return None


def reads_otherwise(earlier: PriceImport, record: PriceImport, rows: Sequence[PriceQuote]) -> bool:
    """Only the date order can make the same bytes give other days."""
    if earlier.dated != record.dated:
        return True
    if not (record.date_order and rows):
        return False
    stored = {(row.line, row.dated, row.checked_on) for row in _as_read(earlier)}
    return not stored <= {(row.line, row.dated, row.checked_on) for row in rows}


def carry_withdrawals(earlier: PriceImport, rows: Sequence[PriceQuote]) -> Pairs:
    """Before the rows are placed. Returns them with their earlier selves."""
    before = _as_read(earlier)
    if len(before) != len(rows):
        return []
    pairs = list(zip(rows, before, strict=True))
    # Whoever withdrew every one of several misdated rows meant the import, and not the prices.
    misdated = any(row.dated != old.dated for row, old in pairs)
    if not (misdated and len(before) > 1 and all(old.is_withdrawn for old in before)):
        for row, old in pairs:
            for name in WITHDRAWAL if old.is_withdrawn else ():
                setattr(row, name, getattr(old, name))
    return pairs


def carry_corrections(pairs: Pairs) -> set[str]:
    """Once the rows are stored. Returns the quotes that have gained a version."""
    if not pairs:
        return set()
    identities = PriceQuote.objects.filter(price_import=pairs[0][1].price_import_id)
    typed = PriceQuote.objects.filter(identity__in=identities.values("identity"))
    latest = {row.identity: row for row in typed.exclude(corrected_at=None).order_by("version")}
    carried = set()
    for row, old in pairs:
        fixed = latest.get(old.identity)
        if fixed and row.pk and row.identity != old.identity and fixed.version > old.version:
            changes = {n: getattr(fixed, n) for n in STATED if getattr(fixed, n) != getattr(old, n)}
            add_version(
                row,
                changes,
                at=fixed.corrected_at,
                by=fixed.corrected_by,
                reason=fixed.corrected_reason,
            )
            carried.add(row.identity)
    return carried


def _as_read(record: PriceImport) -> list[PriceQuote]:
    return list(record.quotes.filter(corrected_at=None).order_by("pk"))


def _swapped(day: date) -> date:
    return day.replace(month=day.day, day=day.month)


def _said(row: PriceQuote, dated: date) -> tuple[object, ...]:
    return dated, row.provider_name, row.gpu_name, row.term_months, row.price, row.currency

"""Imports price files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import IO

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import check_size, local_path, store
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.reading import Reading
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue
from clustervet.key_batches import BATCH
from clustervet.progress import step, track
from pricing.models import PriceImport, PriceQuote
from pricing.quotes import INDEX_CURRENCY, Quote
from pricing.readers import skypilot
from pricing.readers.files import read_prices
from pricing.services.indices import lock_prices, refresh_converted, refresh_indices
from pricing.services.price_files import imports_of, remove_price_file
from pricing.services.quote_names import match_names
from pricing.services.quote_versions import Outcome, Placed, place_rows, settle
from pricing.services.rates import add_rates, contradicted_rates
from pricing.services.rereading import (
    carry_corrections,
    carry_withdrawals,
    misread_import,
    reads_otherwise,
)
from pricing.terms import ExchangeRate

_REREAD = "Imported again with day and month exchanged"


@dataclass(frozen=True)
class Imported:
    #: None if the file said nothing new, and so was not kept.
    record: PriceImport | None
    notes: tuple[Message, ...]

    @property
    def summary(self) -> str:
        return " ".join(map(render_message, self.notes))


def import_quotes(
    path: Path,
    *,
    name: str,
    provider: str = "",
    dated: date | None = None,
    expected_format: str = "",
    providers_as_given: bool = False,
    invented: bool = False,
    hints: Hints | None = None,
    imported_by: User | None = None,
    succeeds: PriceImport | None = None,
    shipped: bool = False,
) -> Imported:
    """Store every row of a price file and update the indices, or store nothing.

    `invented` marks all its prices as examples; so does a row's own column, or its provider's
    entry in the catalogue. `provider` and `dated` are for a SkyPilot catalogue, which states
    neither. A feed gives `expected_format`, and its file is kept even if it says nothing new.
    `succeeds` is a removed import of the same rows, whose withdrawals and corrections carry over.
    """
    provider, hints = " ".join(provider.split())[:200], hints or Hints()
    with step("Reading the prices"):
        reading = read_prices(path, hints, name=name, provider=provider, dated=dated)
    quotes = [quote for quote in reading.records if isinstance(quote, Quote)]
    rates = [rate for rate in reading.records if isinstance(rate, ExchangeRate)]
    record = PriceImport(
        name=name[:300],
        provider_name=provider if reading.format == skypilot.READER.format else "",
        dated=max([quote.dated for quote in quotes] + [rate.dated for rate in rates]),
        format=reading.format,
        reader_version=reading.reader_version,
        providers_as_given=providers_as_given,
        date_order=hints.date_order or "",
        invented=invented,
        shipped=shipped,
        warnings=[schema.dump(warning) for warning in reading.warnings],
        imported_by=imported_by,
    )
    _check(record, reading, expected_format)
    _check_ids(quotes, name)
    rows = [_row(record, quote) for quote in track(quotes, "Checking the quotes")]
    with transaction.atomic(), step("Matching the quotes"):
        lock_prices()
        if earlier := _earlier_import(record, path):
            if reads_otherwise(earlier, record, rows):
                succeeds = earlier
            elif not earlier.is_withdrawn:
                again = msg(
                    "quotes.again",
                    "Already imported as {name}. Nothing was added.",
                    name=earlier.name,
                )
                return Imported(earlier, (again,))
        succeeds = succeeds or misread_import(rows)
        notes: tuple[Message, ...] = ()
        if succeeds and remove_price_file(succeeds, reason=_REREAD, user=imported_by):
            notes = (
                msg(
                    "quotes.reread",
                    "It replaces {name}, which had other dates.",
                    name=succeeds.name,
                ),
            )
        if rates:
            notes += _import_rates(record, path, rates)
        else:
            claims = [quote.clustervet_id for quote in quotes]
            notes += _import_rows(record, path, rows, claims, succeeds, keep=bool(expected_format))
    return Imported(record if record.pk else None, notes)


@transaction.atomic
def correct_price_file(
    record: PriceImport,
    *,
    reason: str,
    user: User | None,
    date_order: str = "",
    invented: bool = False,
    provider: str = "",
    dated: date | None = None,
    replacement: Document | None = None,
) -> Imported | None:
    """Remove an import, and import its file or another in its place. None if nothing differs."""
    lock_prices()
    record.refresh_from_db()
    stated = (date_order, invented, " ".join(provider.split()), dated)
    held = (record.date_order, record.invented, record.provider_name, record.dated)
    compared = len(held) if record.provider_name else 2
    same_file = replacement is None or imports_of(replacement.path).filter(pk=record.pk).exists()
    if same_file and stated[:compared] == held[:compared]:
        return None
    remove_price_file(record, reason=reason, user=user)
    with local_path(record.file) as kept:
        return import_quotes(
            replacement.path if replacement else kept,
            name=replacement.name if replacement else record.name,
            provider=provider,
            dated=dated,
            providers_as_given=record.providers_as_given,
            invented=invented,
            hints=schema.load(Hints, {"date_order": date_order or None}),
            imported_by=user,
            succeeds=record if same_file else None,
            shipped=record.shipped and same_file,
        )


def queue_import(
    content: IO[bytes],
    *,
    name: str,
    date_order: str | None,
    invented: bool,
    requested_by: User,
    provider: str = "",
    dated: date | None = None,
) -> Job:
    """Keep an uploaded file, and import it as a job."""
    check_size(name, content, place="tables")
    return enqueue(
        "pricing.import_quotes",
        {
            "file_id": store(content).pk,
            "name": name,
            "date_order": date_order,
            "invented": invented,
            "provider": provider,
            "dated": dated and dated.isoformat(),
        },
        title=f"Import prices from {name}",
        requested_by=requested_by,
    )


def _check(record: PriceImport, reading: Reading, expected_format: str) -> None:
    if expected_format and reading.format != expected_format:
        cause = msg(
            "quotes.other_format",
            "the file is in the format {found}, not {expected}",
            found=reading.format,
            expected=expected_format,
        )
        raise InputError(cause, file=record.name)
    # Somewhere it is already tomorrow.
    tomorrow = timezone.now().date() + timedelta(days=1)
    if record.provider_name and record.dated and not date(1990, 1, 1) <= record.dated <= tomorrow:
        cause = msg("quotes.future", "the date should be from 1990 to today")
        raise InputError(cause, file=record.name)


def _check_ids(quotes: Sequence[Quote], name: str) -> None:
    firsts: dict[str, Quote] = {}
    for quote in quotes:
        identity = quote.clustervet_id.partition("-")[0]
        if identity and (first := firsts.setdefault(identity, quote)) is not quote:
            cause = msg(
                "quotes.id_twice",
                "line {line} has the same clustervet_id; leave the cell empty for a new quote",
                line=str(first.line),
            )
            raise InputError(cause, file=name, place=f"line {quote.line}")


def _row(record: PriceImport, quote: Quote) -> PriceQuote:
    row = PriceQuote(
        price_import=record,
        line=quote.line,
        dated=quote.dated,
        provider_name=quote.provider,
        gpu_name=quote.gpu,
        term_months=quote.term_months,
        kind=quote.kind,
        basis=quote.basis,
        price=quote.price.amount if quote.price else None,
        currency=quote.price.currency if quote.price else INDEX_CURRENCY,
        region=quote.region,
        source=quote.source,
        checked_on=quote.checked_on,
        invented=record.invented or quote.invented,
    )
    if quote.withdrawn_reason:
        row.withdrawn_at, row.withdrawn_by = record.imported_at, record.imported_by
        row.withdrawn_reason = quote.withdrawn_reason
    return row


def _earlier_import(record: PriceImport, path: Path) -> PriceImport | None:
    """Of the same bytes: the one in force, or else the last that was removed."""
    same = imports_of(path).filter(provider_name=record.provider_name)
    if record.provider_name:
        same = same.filter(dated=record.dated)
    return same.filter(withdrawn_at=None).first() or same.first()


def _keep(record: PriceImport, path: Path) -> None:
    record.file = store(path)
    record.save()
    log_activity(record.imported_by, "uploaded", record)


def _import_rates(
    record: PriceImport, path: Path, rates: Sequence[ExchangeRate]
) -> tuple[Message, ...]:
    differing = contradicted_rates(rates)
    if add_rates(rates):
        _keep(record, path)
        refresh_converted(reason=f"Imported exchange rates from {record.name}")
        done = msg("ecb.imported", "Exchange rates up to {day} were imported.", day=record.dated)
    else:
        done = msg("ecb.known", "Each of its days already has these rates. Nothing was added.")
    kept = msg(
        "ecb.kept",
        "Stored rates that differ from the file, and stay: {count}. To replace them, correct "
        "them or remove the file that gave them.",
        count=differing,
    )
    return (done, kept) if differing else (done,)


def _import_rows(
    record: PriceImport,
    path: Path,
    rows: list[PriceQuote],
    claims: list[str],
    succeeds: PriceImport | None,
    *,
    keep: bool,
) -> tuple[Message, ...]:
    match_names(rows)
    pairs = carry_withdrawals(succeeds, rows) if succeeds else []
    marked = [row for row in rows if row.is_withdrawn]
    placed = place_rows(rows, claims)
    outcomes = placed.outcomes
    withdrawn = sum(row.is_withdrawn for row in rows)
    notes = _remarks(outcomes, withdrawn, ignored=sum(not row.is_withdrawn for row in marked))
    if not (keep or succeeds or outcomes[Outcome.NEW] or outcomes[Outcome.CORRECTED]):
        known = msg("quotes.known", "All its quotes are on record already. Nothing was added.")
        return known, *notes, *_left_behind(record, placed)
    _keep(record, path)
    for at in track(range(0, len(placed.to_store), BATCH), "Storing the quotes"):
        PriceQuote.objects.bulk_create(placed.to_store[at : at + BATCH])
    touched = settle(placed.matched | carry_corrections(pairs))
    refresh_indices(touched | {row.gpu_model for row in rows}, reason=f"Imported {record.name}")
    notes += _left_behind(record, placed)
    stored = PriceQuote.objects.filter(price_import=record)
    done = msg(
        "quotes.imported",
        "Quotes read: {read}. Waiting for you: {waiting}. Excluded: {excluded}.",
        read=len(rows),
        waiting=stored.waiting().count(),
        excluded=stored.exclude(excluded_because="").count(),
    )
    if count := outcomes[Outcome.UNCHANGED]:
        return done, msg("quotes.unchanged", "Already on record: {count}.", count=count), *notes
    return done, *notes


def _left_behind(record: PriceImport, placed: Placed) -> tuple[Message, ...]:
    """A row that is gone from a file may have been wrong, or only old. The analyst knows which."""
    namesake = PriceImport.objects.filter(name=record.name, withdrawn_at=None).exclude(pk=record.pk)
    earlier = namesake.first() if placed.matched else None
    if earlier is None:
        return ()
    given = PriceQuote.objects.filter(price_import=earlier).values("identity")
    counted = PriceQuote.objects.current().filter(identity__in=given, withdrawn_at=None)
    count = len(set(counted.values_list("identity", flat=True)) - placed.matched)
    note = msg(
        "quotes.left_behind",
        "Quotes that only the earlier {name} gives, and that still count: {count}. If they are "
        "wrong, withdraw them, or correct that import under Price files.",
        name=earlier.name,
        count=count,
    )
    return (note,) if count else ()


def _remarks(placed: Counter[Outcome], withdrawn: int, *, ignored: int) -> tuple[Message, ...]:
    remarks = (
        msg(
            "quotes.corrected",
            "Earlier quotes corrected: {count}.",
            count=placed[Outcome.CORRECTED],
        ),
        msg(
            "quotes.outdated",
            "Corrected since, and left so: {count}.",
            count=placed[Outcome.OUTDATED],
        ),
        msg("quotes.withdrawn", "Withdrawn, and left so: {count}.", count=withdrawn),
        msg(
            "quotes.not_withdrawn",
            "Marked as withdrawn, but in use: {count}. Withdraw those under Quotes.",
            count=ignored,
        ),
    )
    return tuple(remark for remark in remarks if remark.params["count"])

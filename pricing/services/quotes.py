"""Imports price files, and applies an analyst's decisions about their rows."""

from datetime import date, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import IO

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import check_size, store
from clustervet.i18n.messages import Message, msg
from clustervet.intake.hints import Hints
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue
from pricing.models import PriceImport, PriceQuote
from pricing.quotes import INDEX_CURRENCY, Quote
from pricing.readers import ecb, skypilot
from pricing.readers.files import read_prices
from pricing.services.indices import lock_prices, refresh_indices
from pricing.services.rates import add_rates
from pricing.terms import ExchangeRate
from ratings.hardware.gpus import gpu_variant
from ratings.models import Provider, ProviderAlias
from ratings.services.providers import check_name_free, find_provider, save_alias, save_provider

_LONGEST_REASON = 300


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
) -> PriceImport:
    """Store every row of a price file and update the indices, or store nothing.

    A file that was imported before is returned as it is. `invented` marks all its prices as
    examples; so does a row's own column, or its provider's entry in the catalogue.
    `provider` and `dated` are for a SkyPilot catalogue, which states neither.
    """
    provider = " ".join(provider.split())[:200]
    reading = read_prices(path, hints or Hints(), name=name, provider=provider, dated=dated)
    if expected_format and reading.format != expected_format:
        cause = msg(
            "quotes.other_format",
            "the file is in the format {found}, not {expected}",
            found=reading.format,
            expected=expected_format,
        )
        raise InputError(cause, file=name)
    quotes = [quote for quote in reading.records if isinstance(quote, Quote)]
    rates = [rate for rate in reading.records if isinstance(rate, ExchangeRate)]
    latest = max([quote.dated for quote in quotes] + [rate.dated for rate in rates])
    attributed = reading.format == skypilot.READER.format
    # Somewhere it is already tomorrow.
    if attributed and not date(1990, 1, 1) <= latest <= timezone.now().date() + timedelta(days=1):
        raise InputError(msg("quotes.future", "the date should be from 1990 to today"), file=name)
    stored = store(path)
    with transaction.atomic():
        lock_prices()
        record, new = PriceImport.objects.get_or_create(
            file=stored,
            provider_name=provider if attributed else "",
            **({"dated": latest} if attributed else {}),
            defaults={
                "name": name[:300],
                "dated": latest,
                "format": reading.format,
                "reader_version": reading.reader_version,
                "providers_as_given": providers_as_given,
                "warnings": [schema.dump(warning) for warning in reading.warnings],
                "imported_by": imported_by,
            },
        )
        if new and rates:
            add_rates(rates)
            foreign = PriceQuote.objects.exclude(currency=INDEX_CURRENCY)
            refresh_indices(_gpu_models(foreign), reason=f"Imported exchange rates from {name}")
        elif new:
            rows = PriceQuote.objects.bulk_create(_rows(record, quotes, invented), batch_size=500)
            refresh_indices({row.gpu_model for row in rows}, reason=f"Imported {name}")
        if new:
            log_activity(imported_by, "uploaded", record)
    return record


def describe_import(record: PriceImport, *, since: datetime) -> Message:
    """What an import that began at `since` did."""
    if record.imported_at < since:
        return msg(
            "quotes.again", "Already imported as {name}. Nothing was added.", name=record.name
        )
    if record.format == ecb.READER.format:
        return msg("ecb.imported", "Exchange rates up to {day} were imported.", day=record.dated)
    quotes = PriceQuote.objects.filter(price_import=record)
    return msg(
        "quotes.imported",
        "Quotes read: {read}. Waiting for you: {waiting}. Excluded: {excluded}.",
        read=quotes.count(),
        waiting=quotes.waiting().count(),
        excluded=quotes.exclude(excluded_because="").count(),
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


@transaction.atomic
def resolve_names(
    quote: PriceQuote,
    *,
    provider: Provider | None,
    gpu_model: str,
    add_provider: bool = False,
    user: User | None = None,
) -> int:
    """Say what a quote's names mean, for it and every quote spelt alike, now and later.

    `add_provider` puts its provider in the shared catalogue, unless it has got there meanwhile.
    A GPU's spelling is settled for that provider alone: one seller's "H100" is another's PCIe.
    Returns how many quotes stopped waiting.
    """
    if provider and add_provider:
        cause = msg("quotes.both", "Choose a provider or add a new one, not both.")
        raise InputError(cause, place="add_provider")
    lock_prices()
    waiting = PriceQuote.objects.waiting().count()
    alike = PriceQuote.objects.filter(provider_name__iexact=quote.provider_name)
    touched, changed = _gpu_models(alike), 0
    if add_provider:
        provider = find_provider(quote.provider_name) or _new_provider(quote, user)
    if provider:
        _remember_alias(quote.provider_name, provider, user)
        matched = alike.filter(price_import__providers_as_given=False)
        changed += matched.exclude(provider=provider).update(provider=provider)
    if gpu_model:
        gpu = gpu_variant(gpu_model)
        if gpu is None:
            cause = msg("quotes.no_such_gpu", "{gpu} is not a known GPU.", gpu=gpu_model)
            raise InputError(cause, place="gpu_model")
        spelt = alike.filter(gpu_name__iexact=quote.gpu_name)
        changed += spelt.exclude(gpu_model=gpu.id).update(gpu_model=gpu.id)
        touched.add(gpu.id)
    if changed:
        reason = f"Named {quote.provider_name}, {quote.gpu_name}"
        refresh_indices(touched, reason=reason)
        log_activity(user, "changed", None, reason)
    return waiting - PriceQuote.objects.waiting().count()


@transaction.atomic
def match_waiting(*, user: User | None = None) -> int:
    """Try the waiting names again, after the catalogue has grown. Returns how many now match."""
    lock_prices()
    waiting = PriceQuote.objects.waiting()
    before, touched, changed = waiting.count(), _gpu_models(waiting), 0
    for provider_name, gpu_name in set(waiting.values_list("provider_name", "gpu_name")):
        rows = PriceQuote.objects.filter(provider_name=provider_name, gpu_name=gpu_name)
        unmatched = rows.filter(provider=None, price_import__providers_as_given=False)
        if provider := find_provider(provider_name):
            changed += unmatched.update(provider=provider)
        if gpu_model := _gpu_model(provider_name, gpu_name):
            changed += rows.filter(gpu_model="").update(gpu_model=gpu_model)
            touched.add(gpu_model)
    if changed:
        reason = "Matched waiting quotes with the catalogue"
        refresh_indices(touched, reason=reason)
        log_activity(user, "changed", None, reason)
    return before - waiting.count()


def withdraw(quotes: QuerySet[PriceQuote], reason: str, *, user: User | None = None) -> int:
    """Keep quotes on record but out of every index."""
    reason = reason.strip()
    if not 0 < len(reason) <= _LONGEST_REASON:
        cause = msg(
            "quotes.no_reason",
            "Give a reason for withdrawing the quotes, in at most {limit} characters.",
            limit=_LONGEST_REASON,
        )
        raise InputError(cause, place="reason")
    return _set_withdrawn(quotes, reason, f"Withdrew quotes: {reason}", user)


def withdraw_alike(quote: PriceQuote, reason: str, *, user: User | None = None) -> int:
    """`withdraw` for every quote that spells its provider and GPU as this one does."""
    alike = PriceQuote.objects.filter(provider_name=quote.provider_name, gpu_name=quote.gpu_name)
    return withdraw(alike, reason, user=user)


def restore(quotes: QuerySet[PriceQuote], *, user: User | None = None) -> int:
    return _set_withdrawn(quotes, "", "Restored withdrawn quotes", user)


@transaction.atomic
def _set_withdrawn(
    quotes: QuerySet[PriceQuote], because: str, reason: str, user: User | None
) -> int:
    lock_prices()
    quotes = quotes.exclude(withdrawn_because=because)
    touched = _gpu_models(quotes)
    changed = quotes.update(withdrawn_because=because)
    if changed:
        refresh_indices(touched, reason=reason)
        log_activity(user, "changed", None, f"{reason} ({changed:,})")
    return changed


def _gpu_models(quotes: QuerySet[PriceQuote]) -> set[str]:
    return set(quotes.order_by().values_list("gpu_model", flat=True).distinct())


def _new_provider(quote: PriceQuote, user: User | None) -> Provider:
    source = quote.price_import.name
    provider = Provider(name=quote.provider_name, invented=quote.invented, source=source)
    save_provider(provider, user=user)
    return provider


def _remember_alias(name: str, provider: Provider, user: User | None) -> None:
    if provider.owner_id is not None:
        cause = msg("quotes.private", "Only a shared provider's prices enter an index.")
        raise InputError(cause, place="provider")
    check_name_free(name, provider.pk, place="provider")
    if find_provider(name) is None and not provider.aliases.filter(name__iexact=name).exists():
        save_alias(ProviderAlias(provider=provider, name=name), user=user)


def _gpu_model(provider_name: str, gpu_name: str) -> str:
    """What this provider's spelling was settled to mean before, or else what it plainly says."""
    earlier = PriceQuote.objects.filter(provider_name=provider_name, gpu_name=gpu_name)
    if settled := earlier.exclude(gpu_model="").order_by("id").first():
        return settled.gpu_model
    gpu = gpu_variant(gpu_name)
    return gpu.id if gpu else ""


def _rows(record: PriceImport, quotes: list[Quote], invented: bool) -> list[PriceQuote]:
    provider_named, gpu_named = cache(find_provider), cache(_gpu_model)
    rows = []
    for quote in quotes:
        provider = provider_named(quote.provider)
        # Unlinked from the catalogue, the row itself has to remember that its provider is invented.
        example = record.providers_as_given and provider is not None and provider.invented
        rows.append(
            PriceQuote(
                price_import=record,
                line=quote.line,
                dated=quote.dated,
                provider_name=quote.provider,
                provider=None if record.providers_as_given else provider,
                gpu_name=quote.gpu,
                gpu_model=gpu_named(quote.provider, quote.gpu),
                term_months=quote.term_months,
                kind=quote.kind,
                basis=quote.basis,
                price=quote.price.amount if quote.price else None,
                currency=quote.price.currency if quote.price else INDEX_CURRENCY,
                region=quote.region,
                source=quote.source,
                checked_on=quote.checked_on,
                invented=invented or quote.invented or example,
            )
        )
    return rows

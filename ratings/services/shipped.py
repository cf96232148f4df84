"""Loads the providers and published tiers that ship with ClusterVet, each row at most once."""

import csv
from datetime import date
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from simple_history.utils import bulk_create_with_history

from clustervet.paths import FIXTURES
from ratings.models import Provider, ProviderAlias, PublishedTier, ShippedRow
from ratings.services.providers import name_key, shared_names

SHIPPED_REASON = "Shipped with ClusterVet"

_Row = dict[str, str]


def load_shipped_catalogue(folder: Path = FIXTURES / "reference") -> None:
    """Add the rows that this installation has never seen, and change no record."""
    listed = _rows(folder / "providers.csv")
    providers = {f"provider/{row['name']}": row for row in listed}
    aliases = {
        f"alias/{row['name']}/{alias}": {"provider": row["name"], "name": alias}
        for row in listed
        for alias in filter(None, row["aliases"].split(";"))
    }
    tiers = {
        f"tier/{row['provider']}/{row['edition']}": row
        for row in _rows(folder / "published-tiers.csv")
    }
    keys = {*providers, *aliases, *tiers}
    if keys <= _seen().keys():
        return
    before = len(_seen())
    try:
        with transaction.atomic():
            _add_providers(providers)
            _add_details(aliases, tiers)
    except IntegrityError:
        # Two processes can start at once, and then the other one has loaded them.
        if len(_seen()) == before:
            raise


def _rows(path: Path) -> list[_Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _seen() -> dict[str, int | None]:
    return dict(ShippedRow.objects.values_list("key", "provider"))


def _add_providers(rows: dict[str, _Row]) -> None:
    seen, known = _seen(), shared_names()
    found, new = {}, []
    for key, row in rows.items():
        if key in seen:
            continue
        provider = known.get(name_key(row["name"]))
        if provider is None:
            provider = Provider(**{name: row[name] for name in row if name != "aliases"})
            provider.source = f"Transcribed from {row['source']}"
            new.append(provider)
        # An example that holds a real company's name must not be given that company's tiers.
        if not provider.invented:
            found[key] = provider
    _create(Provider, new)
    ShippedRow.objects.bulk_create(ShippedRow(key=k, provider=p) for k, p in found.items())


def _add_details(aliases: dict[str, _Row], tiers: dict[str, _Row]) -> None:
    seen, taken = _seen(), set(shared_names())
    typed = set(
        PublishedTier.unscoped.filter(scheme="ClusterMAX").values_list("provider", "edition")
    )
    due = {
        key: row
        for key, row in (aliases | tiers).items()
        if key not in seen and f"provider/{row['provider']}" in seen
    }
    new_aliases, new_tiers = [], []
    for key, row in due.items():
        provider = seen[f"provider/{row['provider']}"]
        if provider is None:
            continue
        if key in aliases and name_key(row["name"]) not in taken:
            taken.add(name_key(row["name"]))
            new_aliases.append(ProviderAlias(provider_id=provider, name=row["name"]))
        elif key in tiers and (provider, row["edition"]) not in typed:
            new_tiers.append(
                PublishedTier(
                    provider_id=provider,
                    edition=row["edition"],
                    published_on=date.fromisoformat(row["published_on"]),
                    tier=row["tier"],
                    listed_as=row["provider"],
                    source=row["source"],
                )
            )
    _create(ProviderAlias, new_aliases)
    _create(PublishedTier, new_tiers)
    ShippedRow.objects.bulk_create(ShippedRow(key=key) for key in due)


def _create(model: Any, records: list[Any]) -> None:
    bulk_create_with_history(records, model, default_change_reason=SHIPPED_REASON)

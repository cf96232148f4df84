"""Folds a duplicate provider into the one that stays."""

from collections.abc import Iterator
from typing import Any

from django.db import transaction
from django.dispatch import Signal

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError, Problem
from clustervet.i18n.messages import Message, msg
from ratings.models import Provider, ProviderAlias
from ratings.services.history import signed
from ratings.services.providers import name_key

#: Sent inside the merge with `provider`, `reason` and `user`, for apps that count by provider.
merged = Signal()


@transaction.atomic
def merge_providers(duplicate: Provider, *, into: Provider, user: User | None = None) -> Provider:
    """Move everything filed under `duplicate`, buyers' private clusters too, and remove it."""
    shared = Provider.objects.owned_by(None).select_for_update().order_by("pk")
    locked = shared.in_bulk([duplicate.pk, into.pk])
    if len(locked) != 2:
        raise InputError(msg("merge.not_two", "Only two different shared providers can be merged."))
    duplicate, into = locked[duplicate.pk], locked[into.pk]
    if problems := [Problem(cause) for cause in _obstacles(duplicate, into)]:
        raise InputError.of(problems)

    reason = f"Merged {duplicate.name} into {into.name}"
    known = {name_key(name) for name in (into.name, *into.aliases.values_list("name", flat=True))}
    for alias in duplicate.aliases.all():
        if name_key(alias.name) in known:
            signed(alias, user, reason).delete()
        known.add(name_key(alias.name))
    for tier in duplicate.published_tiers.filter(listed_as=""):
        tier.listed_as = duplicate.name
        signed(tier, user, reason).save()
    duplicate.watches.filter(user__in=into.watches.values("user")).delete()
    _move_records(duplicate, into, user, reason)
    if name_key(duplicate.name) not in known:
        signed(ProviderAlias(provider=into, name=duplicate.name), user, reason).save()

    for name in ("kind", "hq_country", "website"):
        setattr(into, name, getattr(into, name) or getattr(duplicate, name))
    notes = [into.note, duplicate.note]
    if duplicate.source and duplicate.source != into.source:
        notes.append(f"Source for {duplicate.name}: {duplicate.source}")
    into.note = "\n\n".join(dict.fromkeys(filter(None, notes)))
    signed(into, user, reason).save()
    signed(duplicate, user, reason).delete()
    log_activity(user, "changed", into, reason)
    merged.send(Provider, provider=into, reason=reason, user=user)
    return into


def _obstacles(duplicate: Provider, into: Provider) -> Iterator[Message]:
    if duplicate.invented != into.invented:
        yield msg("merge.invented", "An invented provider cannot be merged with a real one.")
    kept = {name_key(cluster.name) for cluster in into.clusters.filter(owner=None)}
    for cluster in duplicate.clusters.filter(owner=None):
        if name_key(cluster.name) in kept:
            yield msg(
                "merge.cluster_name",
                "Both providers have a cluster called {name}. Rename one of the two first.",
                name=cluster.name,
            )
    others = ProviderAlias.objects.owned_by(None).exclude(provider__in=[duplicate, into])
    for alias in others.filter(name__iexact=duplicate.name):
        yield msg(
            "merge.alias_taken",
            "{name} is also an alias of {provider}. Remove that alias first.",
            name=duplicate.name,
            provider=alias.provider.name,
        )


def _move_records(duplicate: Provider, into: Provider, user: User | None, reason: str) -> None:
    """Found from the schema, as apps that this one may not import also point at providers."""
    relation: Any
    for relation in Provider._meta.get_fields(include_hidden=True):
        # History tables point at providers without a constraint, and must stay as they were.
        if not (relation.one_to_many and relation.field.db_constraint):
            continue
        model, field = relation.related_model, relation.field.name
        records = model._base_manager.filter(**{field: duplicate})
        if not hasattr(model, "history"):
            records.update(**{field: into})
            continue
        for record in records:
            setattr(record, field, into)
            signed(record, user, reason).save(update_fields=[field])

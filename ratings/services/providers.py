import unicodedata
from typing import TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from clustervet.accounts.editing import changed_fields, save_record
from clustervet.accounts.models import Organisation, User
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.locks import take_turns
from ratings.models import Cluster, Provider, ProviderAlias

_Named = TypeVar("_Named", Provider, ProviderAlias, Cluster)

#: Sent with `provider`, `reason` and `user` once it is marked as invented, or no longer is.
recast_provider = Signal()


def find_provider(name: str, owner: Organisation | None = None) -> Provider | None:
    """By name or alias, ignoring case. None if there is no match, or the alias is ambiguous."""
    known = Provider.objects.known_to(owner)
    if found := named(known, name):
        # Earlier releases let in two spellings of one name, and each still finds its own.
        return min(found, key=lambda each: (each.owner_id is None, each.name != name, each.pk))
    aliases = named(ProviderAlias.unscoped.filter(provider__in=known), name)
    return aliases[0].provider if len({alias.provider_id for alias in aliases}) == 1 else None


def name_key(name: str) -> str:
    """What two spellings of one name share."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def named(records: QuerySet[_Named], name: str) -> list[_Named]:
    """Compared here, as what `iexact` makes of "É" depends on the database and its locale."""
    key, spellings = name_key(name), records.order_by().values_list("pk", "name")
    return list(records.filter(pk__in=[pk for pk, each in spellings if name_key(each) == key]))


def lock_name(name: str) -> None:
    """Before looking for a name and storing it, so that the second of two finds the first."""
    take_turns(f"name {name_key(name)}")


def shared_names() -> dict[str, Provider]:
    """Shared providers by the key of every name and alias. An ambiguous alias is left out."""
    providers = list(Provider.objects.owned_by(None).prefetch_related("aliases"))
    holders: dict[str, set[Provider]] = {}
    for provider in providers:
        for alias in provider.aliases.all():
            holders.setdefault(name_key(alias.name), set()).add(provider)
    aliased = {key: found.pop() for key, found in holders.items() if len(found) == 1}
    return aliased | {name_key(provider.name): provider for provider in providers}


def check_provider(provider: Provider) -> None:
    """A name that is stored is not checked again, so an old clash blocks no other change."""
    changed = changed_fields(provider)
    if changed is None or "name" in changed:
        others = Provider.unscoped.filter(owner=provider.owner_id).exclude(pk=provider.pk)
        if twins := named(others, provider.name):
            raise InputError(name_taken(provider.name, twins[0]), place="name")
        if provider.owner_id is None:
            check_name_free(provider.name, provider.pk, place="name")
    if cause := invented_fault(provider):
        raise InputError(cause, place="invented")


def check_alias(alias: ProviderAlias) -> None:
    check_name_free(alias.name, alias.provider_id, place="name")
    others = ProviderAlias.unscoped.filter(provider=alias.provider_id).exclude(pk=alias.pk)
    if changed_fields(alias) != [] and named(others, alias.name):
        cause = msg("alias.repeated", "The provider has this alias already.")
        raise InputError(cause, place="name")


def check_name_free(name: str, provider_id: int | None, *, place: str) -> None:
    """A name means one shared provider, whether as its own name or as an alias."""
    holder = find_provider(name)
    if holder and holder.pk != provider_id:
        raise InputError(name_taken(name, holder), place=place)


def name_taken(name: str, holder: Provider | None) -> Message:
    return msg(
        "import.alias_taken",
        "“{name}” already names {provider}; merge the two if they are one company",
        name=name,
        provider=holder,
    )


def invented_fault(provider: Provider) -> Message | None:
    if provider.invented and provider.pk and provider.published_tiers.exists():
        return msg("import.real", "a provider with a published tier cannot be invented")
    if provider.invented and provider.pk and provider.facts.exists():
        return msg("import.has_facts", "a provider with facts on record cannot be invented")
    return None


@transaction.atomic
def save_provider(provider: Provider, *, user: User | None) -> bool:
    """Returns False if nothing changed."""
    provider.name = " ".join(provider.name.split())
    lock_name(provider.name)
    check_provider(provider)
    recast, saved = is_recast(provider), save_record(provider, user=user)
    if recast:
        reason = f"{provider} was marked as {'invented' if provider.invented else 'real'}"
        recast_provider.send(Provider, provider=provider, reason=reason, user=user)
    return saved


def is_recast(provider: Provider) -> bool:
    """Whether saving it would turn a real provider into an invented one, or the reverse."""
    return "invented" in (changed_fields(provider) or ())


@transaction.atomic
def save_alias(alias: ProviderAlias, *, user: User | None) -> None:
    alias.name = " ".join(alias.name.split())
    lock_name(alias.name)
    check_alias(alias)
    save_record(alias, user=user)

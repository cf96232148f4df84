from django.db.models import F, Q

from clustervet.accounts.models import Organisation
from ratings.models import Provider


def find_provider(name: str, owner: Organisation | None = None) -> Provider | None:
    """By name or alias, ignoring case. None if there is no match, or the alias is ambiguous."""
    name = " ".join(name.split())
    known = Provider.objects.known_to(owner).order_by(F("owner").asc(nulls_last=True))
    if named := known.filter(name__iexact=name).first():
        return named
    aliased = list(known.filter(Q(aliases__name__iexact=name)).distinct()[:2])
    return aliased[0] if len(aliased) == 1 else None


def name_key(name: str) -> str:
    """What two spellings of one name share."""
    return " ".join(name.split()).casefold()


def shared_names() -> dict[str, Provider]:
    """Shared providers by the key of every name and alias. An ambiguous alias is left out."""
    providers = list(Provider.objects.owned_by(None).prefetch_related("aliases"))
    holders: dict[str, set[Provider]] = {}
    for provider in providers:
        for alias in provider.aliases.all():
            holders.setdefault(name_key(alias.name), set()).add(provider)
    aliased = {key: found.pop() for key, found in holders.items() if len(found) == 1}
    return aliased | {name_key(provider.name): provider for provider in providers}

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

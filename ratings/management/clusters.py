"""Finds the cluster and the organisation that a command's flags name."""

from itertools import chain

from clustervet.accounts.models import Organisation
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from ratings.models import Cluster

CLUSTER_HELP = 'its id, its name, or "PROVIDER: NAME"'


def find_organisation(name: str | None) -> Organisation | None:
    if name is None:
        return None
    if found := Organisation.objects.filter(name=name).first():
        return found
    cause = msg("organisation.unknown", "no organisation is called {name}", name=name)
    raise InputError(cause, place="--organisation")


def find_cluster(text: str, *owners: Organisation | None) -> Cluster:
    """Among the shared clusters, and those of these organisations."""
    each = (
        Cluster.objects.known_to(owner).select_related("provider") for owner in owners or [None]
    )
    known = list(dict.fromkeys(chain.from_iterable(each)))
    found = [cluster for cluster in known if str(cluster.pk) == text] or [
        cluster
        for cluster in known
        if text.strip().casefold() in (cluster.name.casefold(), str(cluster).casefold())
    ]
    if len(found) == 1:
        return found[0]
    choices = [f"{cluster.pk} ({cluster})" for cluster in (found or known)[:20]]
    if not known:
        cause = msg("cluster.none", "there are no clusters yet; add one in the admin")
    elif found:
        cause = msg(
            "cluster.several", "several have this name; give an id: {choices}", choices=choices
        )
    else:
        cause = msg(
            "cluster.unknown",
            "no cluster is called {name}; the choices include {choices}",
            name=text,
            choices=choices,
        )
    raise InputError(cause, place="--cluster")

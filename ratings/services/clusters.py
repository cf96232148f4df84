"""Saves what an analyst says a cluster is, and keeps its draft rating in step."""

from django.db import transaction

from clustervet.accounts.editing import changed_fields, save_record
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from ratings.models import Cluster
from ratings.services.contradictions import restate_contradictions
from ratings.services.providers import lock_name, named
from ratings.services.ratings import queue_rescore
from ratings.signals import cluster_changed


def check_cluster(cluster: Cluster) -> None:
    """A name that is stored is not checked again, so an old clash blocks no other change."""
    changed = changed_fields(cluster)
    if cluster.owner_id is None and (changed is None or {"name", "provider"} & set(changed)):
        lock_name(cluster.name)
        others = Cluster.objects.owned_by(None).filter(provider=cluster.provider_id)
        if twins := named(others.exclude(pk=cluster.pk), cluster.name):
            cause = msg(
                "cluster.name_taken",
                "This provider already has a cluster called {name}.",
                name=twins[0].name,
            )
            raise InputError(cause, place="name")


@transaction.atomic
def save_cluster(cluster: Cluster, *, user: User | None) -> bool:
    """Returns False if nothing changed."""
    check_cluster(cluster)
    new = cluster.pk is None
    if not save_record(cluster, user=user):
        return False
    restate_contradictions(cluster)
    if not new and cluster.owner_id is None:
        queue_rescore(cluster, user=user)
    elif not new:
        cluster_changed.send(None, cluster=cluster, owner_id=cluster.owner_id)
    return True

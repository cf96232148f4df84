"""Saves what an analyst says a cluster is, and keeps its draft rating in step."""

from django.db import transaction

from clustervet.accounts.editing import save_record
from clustervet.accounts.models import User
from ratings.models import Cluster
from ratings.services.ratings import queue_rescore
from ratings.signals import cluster_changed


@transaction.atomic
def save_cluster(cluster: Cluster, *, user: User | None) -> bool:
    """Returns False if nothing changed."""
    new = cluster.pk is None
    if not save_record(cluster, user=user):
        return False
    if not new and cluster.owner_id is None:
        queue_rescore(cluster, user=user)
    elif not new:
        cluster_changed.send(None, cluster=cluster, owner_id=cluster.owner_id)
    return True

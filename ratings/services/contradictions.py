"""Keeps each file's warnings about its cluster true when the cluster is corrected."""

from django.db.models import Max

from clustervet import schema
from ratings.models import Cluster, Evidence, WatchedWindow
from ratings.scoring.contradictions import CODES, contradictions


def restate_contradictions(cluster: Cluster) -> None:
    windows = WatchedWindow.unscoped.filter(evidence__cluster=cluster).order_by()
    watched = dict(windows.values_list("evidence").annotate(Max("nodes")))
    files = Evidence.unscoped.filter(cluster=cluster).exclude(parts=[])
    spec = cluster.spec
    for pk, notes, models, nodes in files.values_list("pk", "notes", "gpu_models", "nodes"):
        found = contradictions(spec, gpu_models=models, nodes=max(nodes or 0, watched.get(pk, 0)))
        now = [note for note in notes if note["code"] not in CODES] + list(map(schema.dump, found))
        if now != notes:
            files.filter(pk=pk).update(notes=now)

"""Notices evidence that may have come from another cluster."""

from collections.abc import Sequence

from clustervet.i18n.messages import Message, msg
from ratings.hardware.gpus import gpu_family, gpu_generation, gpu_variant
from ratings.records import ClusterSpec

_NOT_USED = msg("evidence.not_used", "It tested another GPU generation, so it does not count.")
_STILL_USED = msg(
    "evidence.still_used", "It still counts. Set it aside if it came from another cluster."
)
#: Of every message that `contradictions` gives.
CODES = "evidence.other_gpu", "evidence.more_nodes", _NOT_USED.code, _STILL_USED.code


def contradictions(
    cluster: ClusterSpec, *, gpu_models: Sequence[str], nodes: int | None
) -> list[Message]:
    """What is unknown on either side contradicts nothing."""
    found = []
    if others := [model for model in gpu_models if _differ(model, cluster.gpu_model or "")]:
        found.append(
            msg(
                "evidence.other_gpu",
                "The file shows {shown}, but the cluster's GPU model is {stated}.",
                shown=others,
                stated=cluster.gpu_model,
            )
        )
        found.append(_NOT_USED if is_other_generation(cluster, gpu_models) else _STILL_USED)
    if nodes and cluster.nodes and nodes > cluster.nodes:
        found.append(
            msg(
                "evidence.more_nodes",
                "The file covers {shown:,} nodes, but the cluster has only {stated:,}.",
                shown=nodes,
                stated=cluster.nodes,
            )
        )
    return found


def is_other_generation(cluster: ClusterSpec, gpu_models: Sequence[str]) -> bool:
    generation = gpu_generation(cluster.gpu_model or "")
    tested = {gpu_generation(model) for model in gpu_models} - {None}
    return bool(generation and tested and generation not in tested)


def _differ(shown: str, stated: str) -> bool:
    pairs = ((gpu_family(shown), gpu_family(stated)), (gpu_variant(shown), gpu_variant(stated)))
    return any(one and other and one != other for one, other in pairs)

"""How GPUs are arranged in nodes and racks."""

from typing import Literal

from ratings.hardware.gpus import gpu_variant
from ratings.records import ClusterSpec


def cluster_form(cluster: ClusterSpec) -> Literal["hgx", "nvl72"] | None:
    """The stated form, or else the only one in which its GPU is sold."""
    gpu = gpu_variant(cluster.gpu_model or "")
    return cluster.form or (gpu.form if gpu else None)


def gpus_per_node(cluster: ClusterSpec) -> int:
    return cluster.gpus_per_node or (4 if cluster_form(cluster) == "nvl72" else 8)

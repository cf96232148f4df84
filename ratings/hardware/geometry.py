"""How GPUs are arranged in nodes and racks: the one table that every calculation reads."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

from ratings.hardware.gpus import gpu_variant
from ratings.records import ClusterSpec


@dataclass(frozen=True, kw_only=True)
class Geometry:
    node_gpus: int
    #: Outside NVL72 it is an assumption: four such nodes fill a 40 kW rack.
    rack_nodes: int
    #: The GPUs that NVLink joins: a node's on HGX, a rack's on NVL72.
    domain_gpus: int
    #: What a job takes of one domain, and loses with one failed node. The rest are spares.
    block_gpus: int

    @property
    def domain_nodes(self) -> int:
        return max(self.domain_gpus // self.node_gpus, 1)

    @property
    def domain_spares(self) -> int:
        return (self.domain_gpus - self.block_gpus) // self.node_gpus

    def nodes_for(self, gpus: int) -> int:
        return ceil(gpus / self.node_gpus)


def geometry_of(cluster: ClusterSpec) -> Geometry:
    if is_nvl72(cluster):
        gpus = cluster.gpus_per_node or 4
        return Geometry(
            node_gpus=gpus, rack_nodes=max(72 // gpus, 1), domain_gpus=72, block_gpus=64
        )
    gpus = cluster.gpus_per_node or 8
    return Geometry(node_gpus=gpus, rack_nodes=4, domain_gpus=gpus, block_gpus=gpus)


def cluster_form(cluster: ClusterSpec) -> Literal["hgx", "nvl72"] | None:
    """The stated form, or else the only one in which its GPU is sold."""
    gpu = gpu_variant(cluster.gpu_model or "")
    return cluster.form or (gpu.form if gpu else None)


def is_nvl72(cluster: ClusterSpec) -> bool:
    return cluster_form(cluster) == "nvl72"


def gpus_per_node(cluster: ClusterSpec) -> int:
    return geometry_of(cluster).node_gpus

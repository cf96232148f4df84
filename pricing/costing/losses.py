"""A fleet that fails at a steady rate, its spares, and what holding them loses."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import btdtria, ndtri

from pricing.costing.formulas import Job, Values, renewal_loss
from ratings.hardware.geometry import Geometry, geometry_of, is_nvl72
from ratings.records import ClusterSpec

_SPARES_CONFIDENCE = 0.99
#: Variance over mean of the nodes out at once, since faults come in bursts and take racks
#: together. See benchmarks/backtest.py.
_BURSTINESS = 7
_EXACT_SPARES = 1024


@dataclass(frozen=True, kw_only=True)
class Fleet:
    """Times are in hours."""

    cluster: ClusterSpec
    gpus: int
    failures_per_gpu_hour: Values
    detect: Values
    repair: Values
    free_spare_nodes: int = 0

    @cached_property
    def geometry(self) -> Geometry:
        return geometry_of(self.cluster)

    def node_down_share(self, outage: Values) -> Values:
        down_per_up = self.geometry.node_gpus * self.failures_per_gpu_hour * outage
        return down_per_up / (1 + down_per_up)


def spare_nodes(fleet: Fleet) -> Values:
    if is_nvl72(fleet.cluster):
        return float(
            math.ceil(fleet.gpus / fleet.geometry.block_gpus) * fleet.geometry.domain_spares
        )
    mean = fleet.gpus * fleet.failures_per_gpu_hour * fleet.repair
    exact = np.searchsorted(_largest_means(), mean)
    # Past the table, the Cornish-Fisher expansion is within one node of the quantile.
    z = ndtri(_SPARES_CONFIDENCE)
    skew = (z * z - 1) * (2 * _BURSTINESS - 1) / 6
    approximate = np.ceil(mean + z * np.sqrt(_BURSTINESS * mean) + skew - 0.5)
    # A pool of none would abolish waiting for free.
    nodes: Values = np.maximum(np.where(exact < _EXACT_SPARES, exact, approximate), 1)
    return nodes


def holding_loss(job: Job, fleet: Fleet, paid_nodes: Values) -> dict[str, Values]:
    """`job` is one that restarts on a spare at once."""
    loss = renewal_loss(job)
    if is_nvl72(fleet.cluster):
        down = fleet.node_down_share(fleet.repair)
        whole = np.maximum(
            at_most(fleet.geometry.domain_spares, fleet.geometry.domain_nodes, down), 1e-12
        )
        loss["repair"] = (1 + sum(loss.values())) * np.maximum(1 / whole - 1, 0)
    return loss | {"spares": paid_nodes * fleet.geometry.node_gpus / fleet.gpus}


def at_most(count: int, nodes: int, down: Values) -> Values:
    terms = (math.comb(nodes, k) * down**k * (1 - down) ** (nodes - k) for k in range(count + 1))
    return sum(terms, 0.0)


@cache
def _largest_means() -> NDArray[np.float64]:
    """Entry k is the largest negative binomial mean that k spares cover."""
    sizes = btdtria(_SPARES_CONFIDENCE, np.arange(1, _EXACT_SPARES + 1), 1 / _BURSTINESS)
    return np.asarray(sizes * (_BURSTINESS - 1))

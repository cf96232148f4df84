"""The cost model's overhead, for many clusters at once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clustervet.provenance import Basis, Figure
from pricing.costing.assumptions import shipped_assumptions
from pricing.costing.health import Health, future_rates
from pricing.costing.losses import Fleet
from pricing.costing.overhead import Work, least_overhead
from pricing.costing.workload import restart_minutes
from pricing.terms import JobClass
from ratings.hardware.geometry import cluster_form, gpus_per_node
from ratings.records import ClusterSpec


class Fleets:
    """Each figure has three rows: as planned, at its good end and at its bad end."""

    def __init__(self, size: int, clusters: Sequence[tuple[int, ClusterSpec, Health]]) -> None:
        """`clusters` gives some of `size` positions their hardware and health."""
        alike: dict[ClusterSpec, dict[int, Health]] = defaultdict(dict)
        for position, spec, health in clusters:
            shape = ClusterSpec(form=cluster_form(spec), gpus_per_node=gpus_per_node(spec))
            alike[shape][position] = health
        self._size = size
        self._groups = [
            (np.array(list(found)), _fleet(shape, list(found.values())))
            for shape, found in alike.items()
        ]

    def overheads(self, gpus: int, jobs: Sequence[JobClass]) -> NDArray[np.float64]:
        """Infinite where a job never finishes, and at a position that has no cluster."""
        overheads = np.full((3, self._size), np.inf)
        mix = [Work.of(job, restart_minutes(job, shipped_assumptions()).value) for job in jobs]
        for positions, group in self._groups:
            least = least_overhead(mix, replace(group, gpus=gpus))
            overheads[:, positions] = np.where(least.endless, np.inf, least.share)
        return overheads


def _fleet(shape: ClusterSpec, healths: Sequence[Health]) -> Fleet:
    planned = [1 / health.mtbf_hours.value for health in healths]
    shapes, rates = np.array([(health.gamma_shape, health.gamma_rate) for health in healths]).T
    return Fleet(
        cluster=shape,
        gpus=1,
        failures_per_gpu_hour=np.vstack([planned, future_rates(shapes, rates, [[0.1], [0.9]])]),
        detect=_with_ends([health.detect_minutes for health in healths]) / 60,
        repair=_with_ends([health.repair_hours for health in healths]),
    )


def _with_ends(times: Sequence[Figure]) -> NDArray[np.float64]:
    spreads = shipped_assumptions().spreads
    values = np.array([time.value for time in times])
    measured = [time.basis is Basis.MEASURED for time in times]
    factors = np.where(measured, spreads.measured_time, spreads.assumed_time)
    return np.vstack([values, values / factors, values * factors])

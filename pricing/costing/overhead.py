"""A mix of jobs' overhead on one cluster, under the cheaper of holding spares and waiting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pricing.costing.formulas import ENDLESS_OVERHEAD, Job, Recovery, Values, renewal_loss
from pricing.costing.losses import Fleet, holding_loss, spare_nodes
from pricing.terms import JobClass


@dataclass(frozen=True, kw_only=True)
class Work:
    """One job of the mix, with the figures that may be drawn. Times are in hours."""

    job: JobClass
    gpus: Values
    restart: Values
    interval: Values

    @classmethod
    def of(cls, job: JobClass, restart_minutes: float) -> "Work":
        interval = job.checkpoint_minutes / 60
        return cls(job=job, gpus=job.job_gpus, restart=restart_minutes / 60, interval=interval)

    def on(self, fleet: Fleet, *, holding: bool) -> Job:
        recovery: Recovery = "hot-spare" if holding else "cold-spare"
        return Job(
            gpus=self.gpus,
            recovery="fault-tolerant" if self.job.fault_tolerant else recovery,
            blast_radius=0.0 if holding else np.minimum(fleet.geometry.block_gpus, self.gpus),
            failures_per_gpu_hour=fleet.failures_per_gpu_hour,
            detect=fleet.detect,
            repair=fleet.repair,
            restart=self.restart,
            interval=self.interval,
            write=self.job.checkpoint_write_minutes / 60,
        )


@dataclass(frozen=True)
class Overhead:
    share: Values
    holds_spares: bool | NDArray[np.bool_]
    #: Some job never finishes.
    endless: bool | NDArray[np.bool_]


def least_overhead(mix: Sequence[Work], fleet: Fleet) -> Overhead:
    waiting, worst_waiting = _overhead(mix, fleet, holding=False)
    holding, worst_holding = _overhead(mix, fleet, holding=True)
    holds = holding < waiting
    endless = np.where(holds, worst_holding, worst_waiting) >= ENDLESS_OVERHEAD
    return Overhead(np.minimum(holding, waiting), holds, endless)


def job_losses(mix: Sequence[Work], fleet: Fleet, *, holding: bool) -> list[dict[str, Values]]:
    paid = paid_spares(fleet) if holding else 0.0
    losses = []
    for work in mix:
        timed = work.on(fleet, holding=holding)
        loss = holding_loss(timed, fleet, paid) if holding else renewal_loss(timed)
        losses.append(loss | {"slowdown": work.job.slowdown_percent / 100})
    return losses


def paid_spares(fleet: Fleet) -> Values:
    return np.maximum(spare_nodes(fleet) - fleet.free_spare_nodes, 0)


def _overhead(mix: Sequence[Work], fleet: Fleet, *, holding: bool) -> tuple[Values, Values]:
    """The mix's overhead, and that of its worst job."""
    mean: Values = 0.0
    worst: Values = 0.0
    for work, loss in zip(mix, job_losses(mix, fleet, holding=holding), strict=True):
        overhead = sum(loss.values())
        mean = mean + work.job.share_percent / 100 * overhead
        worst = np.maximum(worst, overhead)
    return mean, worst

"""The goodput formulas. Times are in hours, and any number may be an array of draws."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clustervet.i18n.messages import Message, msg
from pricing.costing.results import Part

Values: TypeAlias = float | NDArray[np.float64]
Recovery: TypeAlias = Literal["cold-spare", "hot-spare", "fault-tolerant"]

#: A job that needs more than a year for each useful hour counts as never finishing.
ENDLESS_OVERHEAD = 8760.0

# Far beyond ENDLESS_OVERHEAD, yet small enough that products of such terms stay finite.
_LARGEST_EXPONENT = 100.0


@dataclass(frozen=True, kw_only=True)
class Job:
    gpus: Values
    recovery: Recovery
    #: The GPUs that stand idle during a repair, unless the whole job waits for it.
    blast_radius: Values
    failures_per_gpu_hour: Values
    detect: Values
    repair: Values
    #: Start-up time, or failover time if the job is fault tolerant.
    restart: Values
    interval: Values
    write: Values = 0.0

    @property
    def failure_rate(self) -> Values:
        return self.gpus * self.failures_per_gpu_hour

    @property
    def wait(self) -> Values:
        if self.recovery == "cold-spare":
            return self.repair
        return self.repair * self.blast_radius / self.gpus


def published(job: Job) -> Values:
    redone = 0.0 if job.recovery == "fault-tolerant" else job.interval / 2
    return job.failure_rate * (job.detect + redone + job.restart + job.wait)


def calculator(job: Job) -> Values:
    if job.recovery == "fault-tolerant":
        return published(job)
    redone = job.interval / 2
    lost = np.maximum(job.detect, redone) if job.recovery == "cold-spare" else redone
    return job.failure_rate * (lost + job.restart + job.wait)


def renewal_loss(job: Job) -> dict[str, Values]:
    """The exact expected overhead under exponential failures, by where the time goes."""
    rate = job.failure_rate
    loss: dict[str, Values] = {}
    if job.recovery == "fault-tolerant":
        failures_at_work = rate
    else:
        failures_at_work = _expm1(rate * (job.interval + job.write)) / job.interval
        loss["checkpoints"] = job.write / job.interval
        loss["redone"] = np.maximum(failures_at_work / rate - 1 - loss["checkpoints"], 0)
    failures_in_restart = failures_at_work * _expm1(rate * job.restart)
    failures = failures_at_work + failures_in_restart
    return loss | {
        "waiting": failures * job.detect,
        "restart": failures_in_restart / rate,
        "repair": failures * job.wait,
    }


def best_interval(failure_rate: float, write: float) -> float | None:
    """The interval with the least renewal overhead. Free writes have none: shorter is better."""
    if write == 0:
        return None
    # With x = rate × interval, the overhead is least where −x − ln(1 − x) = rate × write.
    low, high = 0.0, 1 - 1e-12
    for _ in range(60):
        x = (low + high) / 2
        if -x - math.log1p(-x) < failure_rate * write:
            low = x
        else:
            high = x
    return high / failure_rate


def percent(overhead: Values) -> float | None:
    """An overhead as a percentage, or None for a job that never finishes."""
    return None if overhead >= ENDLESS_OVERHEAD else 100 * float(overhead)


def loss_parts(loss: dict[str, Values]) -> tuple[Part, ...]:
    if sum(loss.values()) >= ENDLESS_OVERHEAD:
        return ()
    return tuple(
        Part(key=key, label=label, percent=100 * float(loss[key]))
        for key, label in _LOSS_LABELS.items()
        if loss.get(key, 0.0) > 0
    )


def never_finishes(job_gpus: int) -> Message:
    return msg(
        "cost.never_finishes",
        "A {gpus:,}-GPU job would in practice never finish: each useful hour would take more"
        " than a year. Use smaller jobs, more frequent checkpoints or fault-tolerant software.",
        gpus=job_gpus,
    )


def _expm1(exponent: Values) -> Values:
    return np.expm1(np.minimum(exponent, _LARGEST_EXPONENT))


_LOSS_LABELS = {
    "waiting": msg("cost.loss.waiting", "Waiting for detection"),
    "redone": msg("cost.loss.redone", "Redone work"),
    "restart": msg("cost.loss.restart", "Restarting"),
    "repair": msg("cost.loss.repair", "Waiting for repair"),
    "checkpoints": msg("cost.loss.checkpoints", "Writing checkpoints"),
    "spares": msg("cost.loss.spares", "Paid spares"),
    "slowdown": msg("cost.loss.slowdown", "Slowdown from fault tolerance"),
}

"""Goodput of one job whose inputs are taken as given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.schema import Count, Percent, PositiveCount, PositiveQuantity, Quantity, Typed
from pricing.costing.results import Part
from pricing.costing.uptime import HOURS_PER_MONTH

__all__ = ["GoodputInputs", "GoodputResult", "calculate_goodput"]

# Smaller values mean nothing, and dividing by them would overflow.
_Divisor = Annotated[PositiveQuantity, Field(ge=0.001)]


@dataclass(frozen=True, kw_only=True)
class GoodputInputs(Typed):
    job_gpus: PositiveCount
    mtbf_hours: _Divisor
    recovery: Literal["cold-spare", "hot-spare", "fault-tolerant"] = "hot-spare"
    blast_radius: PositiveCount = 8
    detect_minutes: Quantity = 60
    repair_minutes: Quantity = 480
    checkpoint_minutes: _Divisor = 60
    checkpoint_write_minutes: Quantity = 0
    init_minutes: Quantity = 15
    failover_minutes: Quantity = 10
    slowdown_percent: Percent = 0
    #: The job and its spares, unless given.
    cluster_gpus: PositiveCount | None = None
    spare_gpus: Count = 0
    #: In any currency.
    price_per_gpu_hour: PositiveQuantity | None = None
    #: Another offer's, to find the discount at which the two tie.
    rival_overhead_percent: Quantity | None = None


@dataclass(frozen=True, kw_only=True)
class ByModel:
    published: float | None
    calculator: float | None
    #: None if the job would never finish.
    renewal: float | None


@dataclass(frozen=True, kw_only=True)
class GoodputResult:
    inputs: GoodputInputs
    overhead_percent: ByModel
    goodput_percent: ByModel
    #: Each of these two is None unless its input was given.
    price_per_useful_gpu_hour: ByModel | None
    #: Negative where this job's overhead is the lower.
    break_even_discount_percent: ByModel | None
    job_mtbf_hours: float
    #: In the whole cluster, per 720 hours.
    failures_per_month: float
    loss: tuple[Part, ...]
    best_checkpoint_minutes: float | None
    overhead_at_best_checkpoint_percent: float | None
    warnings: tuple[Message, ...]


def calculate_goodput(inputs: GoodputInputs) -> GoodputResult:
    from pricing.costing import formulas

    inputs = schema.load(GoodputInputs, vars(inputs))
    cluster_gpus = _cluster_gpus(inputs)
    tolerant = inputs.recovery == "fault-tolerant"
    job = formulas.Job(
        gpus=inputs.job_gpus,
        recovery=inputs.recovery,
        blast_radius=inputs.blast_radius,
        failures_per_gpu_hour=1 / inputs.mtbf_hours,
        detect=inputs.detect_minutes / 60,
        repair=inputs.repair_minutes / 60,
        restart=(inputs.failover_minutes if tolerant else inputs.init_minutes) / 60,
        interval=inputs.checkpoint_minutes / 60,
        write=inputs.checkpoint_write_minutes / 60,
    )
    fixed = {"spares": inputs.spare_gpus / cluster_gpus, "slowdown": inputs.slowdown_percent / 100}
    extra = sum(fixed.values())
    loss = formulas.renewal_loss(job) | fixed
    overhead = ByModel(
        published=100 * float(formulas.published(job) + extra),
        calculator=100 * float(formulas.calculator(job) + extra),
        renewal=formulas.percent(sum(loss.values())),
    )
    best = None if tolerant else formulas.best_interval(float(job.failure_rate), float(job.write))
    at_best = None
    if best is not None:
        best_loss = formulas.renewal_loss(replace(job, interval=best))
        at_best = formulas.percent(sum(best_loss.values()) + extra)
    price, rival = inputs.price_per_gpu_hour, inputs.rival_overhead_percent
    return GoodputResult(
        inputs=replace(inputs, cluster_gpus=cluster_gpus),
        overhead_percent=overhead,
        goodput_percent=_each(overhead, goodput_percent),
        price_per_useful_gpu_hour=(
            None if price is None else _each(overhead, lambda own: price * (1 + own / 100))
        ),
        break_even_discount_percent=(
            None if rival is None else _each(overhead, partial(break_even_discount_percent, rival))
        ),
        job_mtbf_hours=inputs.mtbf_hours / inputs.job_gpus,
        failures_per_month=cluster_gpus * HOURS_PER_MONTH / inputs.mtbf_hours,
        loss=formulas.loss_parts(loss),
        best_checkpoint_minutes=None if best is None else 60 * best,
        overhead_at_best_checkpoint_percent=at_best,
        warnings=(formulas.never_finishes(inputs.job_gpus),) if overhead.renewal is None else (),
    )


def goodput_percent(overhead_percent: float | None) -> float | None:
    return None if overhead_percent is None else 100 / (1 + overhead_percent / 100)


def break_even_discount_percent(better_percent: float, worse_percent: float) -> float:
    """The discount that makes up for the worse of two overheads, on goodput alone."""
    return 100 * (1 - (100 + better_percent) / (100 + worse_percent))


def _each(overhead: ByModel, figure: Callable[[float], float | None]) -> ByModel:
    return ByModel(**{k: None if v is None else figure(v) for k, v in vars(overhead).items()})


def _cluster_gpus(inputs: GoodputInputs) -> int:
    if inputs.cluster_gpus is None:
        return inputs.job_gpus + inputs.spare_gpus
    if inputs.job_gpus > inputs.cluster_gpus:
        raise job_too_large(inputs.job_gpus, inputs.cluster_gpus, place="job_gpus")
    if inputs.spare_gpus >= inputs.cluster_gpus:
        cause = msg(
            "cost.too_many_spares",
            "should be less than the cluster's GPU count of {cluster:,}, but is {spares:,}",
            cluster=inputs.cluster_gpus,
            spares=inputs.spare_gpus,
        )
        raise InputError(cause, place="spare_gpus")
    return inputs.cluster_gpus


def job_too_large(job_gpus: int, cluster_gpus: int, *, place: str) -> InputError:
    cause = msg(
        "cost.job_too_large",
        "should be at most the cluster's GPU count of {cluster:,}, but is {job:,}",
        cluster=cluster_gpus,
        job=job_gpus,
    )
    return InputError(cause, place=place)

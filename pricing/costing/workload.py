"""The jobs that a need will run: its own list, or a preset scaled to its GPUs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TypeVar

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg, verbatim
from clustervet.provenance import Basis, Figure
from pricing.costing.assumptions import Assumptions, PresetJob
from pricing.costing.calculator import job_too_large
from pricing.costing.results import JobGoodput
from pricing.terms import JobClass, Need

AnyJob = TypeVar("AnyJob", JobClass, JobGoodput)

_NODE_GPUS = 8
_PRESET_NAMES = {
    "pretraining": msg("cost.job.pretraining", "Pretraining"),
    "large-experiments": msg("cost.job.large_experiments", "Large experiments"),
    "experiments": msg("cost.job.experiments", "Experiments"),
    "single-node": msg("cost.job.single_node", "Single-node jobs"),
    "inference": msg("cost.job.inference", "Single-node inference"),
}


def check_jobs(need: Need) -> None:
    """Refuse a mix that no offer could be costed on."""
    for number, job in enumerate(need.jobs, 1):
        if job.job_gpus > need.gpus:
            raise job_too_large(job.job_gpus, need.gpus, place=f"need.jobs[{number}].job_gpus")
    total = sum(job.share_percent for job in need.jobs)
    # Three thirds typed as 33 each are close enough.
    if need.jobs and abs(total - 100) > 1:
        cause = msg(
            "cost.shares",
            "the values of share_percent should add up to 100, but add up to {total:g}",
            total=total,
        )
        raise InputError(cause, place="need.jobs")


def job_mix(need: Need, assumptions: Assumptions) -> tuple[JobClass, ...]:
    """The jobs that have a share of the work, with shares that add up to exactly 100."""
    check_jobs(need)
    jobs = need.jobs or [_scaled(job, need.gpus) for job in assumptions.workloads[need.workload]]
    total = sum(job.share_percent for job in jobs)
    return tuple(
        replace(job, share_percent=100 * job.share_percent / total)
        for job in jobs
        if job.share_percent
    )


def main_job(jobs: Sequence[AnyJob]) -> AnyJob:
    """The one with most of the work, and of those the largest."""
    return max(jobs, key=lambda job: (job.share_percent, job.job_gpus))


def restart_minutes(job: JobClass, assumptions: Assumptions) -> Figure:
    """The buyer's software sets this, so it is the same for every offer."""
    times = assumptions.times
    stated = job.failover_minutes if job.fault_tolerant else job.init_minutes
    if stated is not None:
        reason = msg("cost.restart.stated", "As the buyer states for this job.")
        return Figure(float(stated), Basis.CLAIMED, reason)
    default = times.failover_minutes if job.fault_tolerant else times.init_minutes
    reason = msg("cost.restart.default", "Not stated for this job, so the default applies.")
    return Figure(float(default), Basis.ASSUMED, reason)


def job_name(job: JobClass, need: Need) -> Message:
    return verbatim(job.name) if need.jobs else _PRESET_NAMES.get(job.name, verbatim(job.name))


def _scaled(preset: PresetJob, gpus: int) -> JobClass:
    size = min(int(gpus * preset.size_percent / 100), preset.most_gpus or gpus)
    if size < gpus:
        size = min(max(size - size % _NODE_GPUS, _NODE_GPUS), gpus)
    return JobClass(
        name=preset.name,
        job_gpus=size,
        share_percent=preset.share_percent,
        fault_tolerant=preset.fault_tolerant,
        checkpoint_minutes=preset.checkpoint_minutes,
        checkpoint_write_minutes=preset.checkpoint_write_minutes,
    )


def past_start(need: Need, as_of: date) -> tuple[Message, ...]:
    """A warning and never a refusal, since every stored tender's start passes in time."""
    if need.start >= as_of:
        return ()
    warning = msg(
        "cost.past_start",
        "The start date, {start}, is before the day of assessment, {day}. Costs and delivery are"
        " still judged against it, so move it if the contract is yet to begin.",
        start=need.start,
        day=as_of,
    )
    return (warning,)

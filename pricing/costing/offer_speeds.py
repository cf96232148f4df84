"""Each offer's speed: its GPU model's, as tested where it was, less what holds its cluster back."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis
from pricing.costing.assumptions import Assumptions, shipped_assumptions
from pricing.costing.memory import memory_fit
from pricing.costing.results import Offer
from pricing.costing.speeds import OWN_SPREAD, Speed, is_same_gpu, speed_of, speeds_among
from pricing.costing.workload import job_mix
from pricing.terms import Need
from ratings.hardware.geometry import geometry_of
from ratings.scoring.throughput import JobRun


def with_speeds(
    need: Need, offers: Sequence[Offer], assumptions: Assumptions | None = None
) -> list[Offer]:
    """None has a speed where all have the reference GPU and nothing holds any back."""
    assumptions = assumptions or shipped_assumptions()
    models = [offer.cluster.gpu_model for offer in offers]
    speeds = speeds_among(need, models)
    slowdowns = [_slowdown(need, offer, assumptions) for offer in offers]
    misfits = [_misfit(need, offer) for offer in offers]
    if not any((*speeds, *misfits, *(reasons for _, reasons in slowdowns))):
        return [replace(offer, speed=None) for offer in offers]
    one_model = next(filter(None, models), "GPU")
    plain = speed_of((), need.workload, one_model, one_model)
    references = [
        (run, run.per_gpu / (slowdown if _spans_nodes(run, offer) else 1))
        for offer, speed, (slowdown, _) in zip(offers, speeds, slowdowns, strict=True)
        if speed and is_same_gpu(offer.cluster.gpu_model or "", speed.reference)
        for run in offer.tested.runs
    ]
    found = []
    for offer, known, (slowdown, reasons), misfit in zip(
        offers, speeds, slowdowns, misfits, strict=True
    ):
        speed = known or plain
        if misfit:
            speed = Speed(reference=speed.reference, value=None, source=misfit)
        elif known:
            speed = _as_tested(need, offer, known, references, slowdown)
        found.append(replace(offer, speed=_slowed(speed, slowdown, reasons)))
    return found


def _misfit(need: Need, offer: Offer) -> Message | None:
    if need.model_gb is None:
        return None
    fits, reason = memory_fit(need, need.model_gb, offer.cluster)
    ruled_out = msg(
        "speed.misfit", "The model does not fit, so it is not ranked. {why}", why=reason
    )
    return ruled_out if fits is False else None


def _spans_nodes(run: JobRun, offer: Offer) -> bool:
    """Such a run has already met the fabric and the stragglers."""
    return (run.gpus or 1) > geometry_of(offer.cluster).domain_gpus


def _as_tested(
    need: Need,
    offer: Offer,
    speed: Speed,
    references: Sequence[tuple[JobRun, float]],
    slowdown: float,
) -> Speed:
    model = offer.cluster.gpu_model or ""
    stated = (speed.reference, *(each.gpu_model for each in need.speeds))
    if any(is_same_gpu(model, name) for name in stated):
        return speed
    ratios = []
    for run in offer.tested.runs:
        alike = [healthy for other, healthy in references if run.matches(other)]
        if alike and run.serving == (need.workload == "inference"):
            own = run.per_gpu / (slowdown if _spans_nodes(run, offer) else 1)
            ratios.append((own / median(alike), run.source.name))
    if not ratios:
        return speed
    files = list(dict.fromkeys(name for _, name in ratios))
    value = median(ratio for ratio, _ in ratios)
    return Speed(
        reference=speed.reference,
        value=value,
        low=min(value / OWN_SPREAD, min(ratios)[0]),
        high=max(value * OWN_SPREAD, max(ratios)[0]),
        basis=Basis.MEASURED,
        source=msg(
            "speed.tested",
            "Measured in {files}, against the same job on this tender's {reference} clusters. Its "
            "dossier knows no rival, and so keeps the published figure.",
            files=files[:3],
            reference=speed.reference,
        ),
    )


def _slowdown(
    need: Need, offer: Offer, assumptions: Assumptions
) -> tuple[float, tuple[Message, ...]]:
    """A job on several nodes waits for the fabric and for its slowest GPU."""
    fabric, straggler = offer.tested.fabric, offer.tested.straggler
    if not (fabric or straggler):
        return 1, ()
    geometry, jobs = geometry_of(offer.cluster), job_mix(need, assumptions)
    waiting = (
        assumptions.speed.communication_percent / 100 * (1 / fabric.share - 1) if fabric else 0
    )
    time = 0.0
    for job in jobs:
        stretch = 1 + (waiting if job.job_gpus > geometry.domain_gpus else 0)
        if straggler:
            stretch /= (
                straggler.share if job.job_gpus > geometry.node_gpus else straggler.fleet_share
            )
        time += job.share_percent / 100 * stretch
    reasons = []
    if fabric and any(job.job_gpus > geometry.domain_gpus for job in jobs):
        reasons.append(
            msg(
                "speed.fabric",
                "Its fabric gave {share:.0f}% of the expected bandwidth in {file}, and a step is "
                "assumed to spend {percent:g}% of its time on the fabric.",
                share=100 * fabric.share,
                file=fabric.source.name,
                percent=assumptions.speed.communication_percent,
            )
        )
    if straggler:
        reasons.append(
            msg(
                "speed.straggler",
                "A GPU of {node} ran at {share:.0f}% of its peers' speed in {file}.",
                node=straggler.node,
                share=100 * straggler.share,
                file=straggler.source.name,
            )
        )
    return (1 / time if reasons else 1), tuple(reasons)


def _slowed(speed: Speed, slowdown: float, reasons: tuple[Message, ...]) -> Speed:
    if not (reasons and speed.value and speed.low and speed.high):
        return speed
    return replace(
        speed,
        value=speed.value * slowdown,
        low=speed.low * slowdown,
        high=speed.high * slowdown,
        slowdown=slowdown,
        slowed_by=reasons,
    )

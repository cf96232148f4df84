"""Says in words where an offer's term, size, timing and price differ from a plain one's."""

from collections.abc import Iterator, Sequence

from clustervet.i18n.messages import Message, msg
from clustervet.money import Money
from pricing.costing.commitment import within_cluster
from pricing.costing.idle_spares import spared_by_surplus
from pricing.costing.plan import Plan
from pricing.costing.results import NeedCost
from pricing.costing.speeds import gpus_to_be_safe, usual_variant
from pricing.terms import Need
from ratings.hardware.gpus import gpu_variant


def describe_fit(need: Need, plan: Plan, cost: NeedCost) -> Iterator[Message]:
    """Nothing for an offer of the need's own shape. `need` is in reference GPUs."""
    yield from on_speed(cost, _own_runs(need, plan))
    yield from _unproven_size(need, plan)
    yield from _unstated_variant(plan.offer.cluster.gpu_model)
    yield from _steps(plan)
    if cost.cover_gpu_hours:
        yield msg(
            "cost.fit.short",
            "It leaves {percent:.3g}% of the need's GPU-hours to be rented elsewhere, which costs "
            "{cover} at {price} each.",
            percent=100 * cost.cover_gpu_hours / cost.gpu_hours,
            cover=cost.cover,
            price=cost.cover_per_gpu_hour,
        )
    if cost.billed_before_delivery.amount:
        yield msg(
            "cost.fit.early",
            "Billing starts at signature, so {amount} is billed before delivery. Signature is "
            "taken as the need's start, and an earlier one costs more.",
            amount=cost.billed_before_delivery,
        )
    if cost.surplus_gpu_hours:
        unneeded = cost.surplus.amount - cost.billed_before_delivery.amount
        yield msg(
            "cost.fit.surplus",
            "It charges {amount} for {hours:,.0f} GPU-hours that are not needed. The buyer values "
            "them at {worth}.",
            amount=Money(unneeded, cost.surplus.currency),
            hours=cost.surplus_gpu_hours,
            worth=cost.surplus_worth,
        )
    if (spared := 100 * float(spared_by_surplus(plan))) >= 0.05:
        yield msg(
            "cost.fit.idle_spares",
            "Its idle nodes serve as spares, which takes {points:.1f} points off the overhead in "
            "the cost of the need.",
            points=spared,
        )
    gpus, largest = plan.schedule.gpus[-1], max(job.job_gpus for job in plan.jobs)
    if gpus < largest:
        yield msg(
            "cost.fit.job",
            "The largest job needs {job:,} GPUs on one cluster, and the offer has {gpus:,}.",
            job=largest,
            gpus=gpus,
        )
    granted = float(sum(credit.amount for credit in plan.offer.price.credits))
    lapsed = (granted - sum(bill.credit for bill in plan.bills)) * plan.tariff.exchange
    if (unspent := Money.total(lapsed, plan.need.currency)).amount > 0:
        yield msg(
            "cost.fit.lapsed", "Credits of {amount} lapse before they can be spent.", amount=unspent
        )


def _steps(plan: Plan) -> Iterator[Message]:
    steps = sorted(plan.offer.price.step_ups, key=lambda step: step.from_month)
    if moves := [
        msg("cost.step", "{percent:+g}% from month {month}", percent=s.percent, month=s.from_month)
        for s in steps
        if s.percent and s.from_month <= plan.schedule.commitment.term_months
    ]:
        yield msg(
            "cost.fit.steps",
            "The price moves by {moves}, so it averages {average} per GPU-hour.",
            moves=moves,
            average=plan.average,
        )


def _unproven_size(need: Need, plan: Plan) -> Iterator[Message]:
    speed = plan.offer.speed
    if speed and (safe := gpus_to_be_safe(need, plan.offer.cluster, speed)) > plan.need.gpus:
        yield msg(
            "cost.fit.speed_size",
            "Do not size the order by it: the need takes {gpus:,} GPUs at that speed, and {safe:,} "
            "at its low end. The comparison uses a measured speed where it has one.",
            gpus=plan.need.gpus,
            safe=safe,
        )


def _unstated_variant(model: str | None) -> Iterator[Message]:
    if model and not gpu_variant(model) and (usual := usual_variant(model)):
        yield msg(
            "cost.fit.variant",
            "It does not say which {model}. It is costed as an {usual}, and a PCIe board does less "
            "work, so the cost may be too low until the order names the board.",
            model=model,
            usual=usual.name,
        )


def small_cluster(plan: Plan) -> Iterator[Message]:
    gpus = plan.schedule.gpus[-1]
    if (has := within_cluster(gpus, plan.offer.cluster)) < gpus:
        yield msg(
            "cost.small_cluster",
            "The offer is costed at a GPU count of {gpus:,}, but its cluster has {has:,}.",
            gpus=gpus,
            has=has,
        )


def _own_runs(need: Need, plan: Plan) -> list[str]:
    runs = (r for r in plan.offer.tested.runs if r.serving == (need.workload == "inference"))
    return list(dict.fromkeys(run.source.name for run in runs))


def on_speed(cost: NeedCost, own_runs: Sequence[str] = ()) -> Iterator[Message]:
    """Beside a run of the buyer's own, which may show otherwise, a published speed is a range."""
    if (speed := cost.speed) and speed.value is None:
        yield msg("cost.fit.no_speed", "{advice}", advice=speed.source)
    elif speed and speed.is_published and own_runs:
        yield msg(
            "cost.fit.speed_open",
            "One of its GPUs does the work of {low:.2f} to {high:.2f} {reference}, by published "
            "results. {files} settles that only beside the same job on that GPU, so the comparison "
            "does. Until need.speeds gives the result, sums here assume {value:.2f}.",
            **{key: getattr(speed, key) for key in ("value", "reference", "low", "high")},
            files=own_runs[:3],
        )
    elif speed and speed.basis:
        yield msg(
            "cost.fit.speed",
            "One of its GPUs does the work of {value:.2f} {reference} ({low:.2f} to {high:.2f}), "
            "so a useful hour of that work costs {cost}. {source}",
            **{key: getattr(speed, key) for key in ("value", "reference", "low", "high", "source")},
            cost=cost.per_reference_hour,
        )
    if speed and speed.slowed_by:
        yield msg(
            "cost.fit.speed_lost",
            "{reasons: } That takes {percent:.1f}% off its speed. The cost of the need counts it.",
            reasons=speed.slowed_by,
            percent=100 * (1 - speed.slowdown),
        )

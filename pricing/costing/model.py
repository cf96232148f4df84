"""The eight lines as a function of the uncertain inputs, for one value or thousands at once."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pricing.costing.formulas import ENDLESS_OVERHEAD, Job, Recovery, Values, renewal_loss
from pricing.costing.losses import Fleet, credit_share, holding_loss, spare_nodes
from pricing.costing.plan import Plan
from pricing.costing.results import LineKind
from pricing.terms import JobClass


@dataclass(frozen=True, kw_only=True)
class Factors:
    """Each input as a multiple of its planning value."""

    mtbf: Values = 1.0
    detect: Values = 1.0
    repair: Values = 1.0
    price: Values = 1.0
    exchange: Values = 1.0
    restart: Values = 1.0
    checkpoint: Values = 1.0
    job_size: Values = 1.0
    use: Values = 1.0
    data_volume: Values = 1.0
    engineering: Values = 1.0


AS_PLANNED = Factors()


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Amounts are over the whole term, with tax."""

    lines: dict[LineKind, Values]
    overhead: Values
    holds_spares: bool | NDArray[np.bool_]
    endless: bool | NDArray[np.bool_]
    credits: Values
    useful_hours: Values

    @property
    def unit_cost(self) -> Values:
        """Per useful GPU-hour; infinite where a job never finishes."""
        return np.where(self.endless, np.inf, sum(self.lines.values()) / self.useful_hours)


def evaluate(plan: Plan, factors: Factors = AS_PLANNED) -> Outcome:
    use = np.minimum(plan.need.expected_use_percent / 100 * factors.use, 1)
    lines = invoiced_lines(plan, factors, np.maximum(use, plan.tariff.minimum))
    fleet = fleet_of(plan, factors)
    waiting, worst_waiting = _overhead(plan, factors, holding=False)
    holding, worst_holding = _overhead(plan, factors, holding=True)
    holds = holding < waiting
    overhead = np.minimum(holding, waiting)
    # A credit repays loss from failures; beyond that, worse hardware would look cheaper.
    unprovoked = sum(job.share_percent / 100 * _steady_overhead(job, factors) for job in plan.jobs)
    credit = np.clip(credit_share(plan.offer.sla, fleet), 0, np.maximum(overhead - unprovoked, 0))
    tariff = plan.tariff
    lines[LineKind.GOODPUT] = (overhead - credit) * lines[LineKind.GPU]
    lines[LineKind.SETUP] = tariff.setup_work * factors.engineering + tariff.paid_trial
    lines[LineKind.DEBUGGING] = tariff.debugging * factors.engineering * plan.need.term_months
    return Outcome(
        lines=lines,
        overhead=overhead,
        holds_spares=holds,
        endless=np.where(holds, worst_holding, worst_waiting) >= ENDLESS_OVERHEAD,
        credits=credit * lines[LineKind.GPU],
        useful_hours=use * plan.schedule.gpu_hours,
    )


def invoiced_lines(plan: Plan, factors: Factors, billed: Values) -> dict[LineKind, Values]:
    last = plan.need.term_months - 1
    # Most months bill alike, so each distinct invoice is worked out once.
    months = Counter((float(fee), n == 0, n == last) for n, fee in enumerate(plan.schedule.fees))
    lines: dict[LineKind, Values] = {}
    for (fee, is_first, is_last), count in months.items():
        for kind, amount in invoice(plan, factors, fee * billed, is_first, is_last).items():
            lines[kind] = lines.get(kind, 0.0) + count * amount
    return lines


def invoice(
    plan: Plan, factors: Factors, fee: Values, is_first: Values, is_last: Values
) -> dict[LineKind, Values]:
    """A month's invoice, from its GPU fee in the offer's currency."""
    tariff = plan.tariff
    egress = (tariff.egress + is_last * tariff.exit_egress) * factors.data_volume
    lines = {
        LineKind.GPU: fee * (tariff.exchange * (1 + tariff.premium) * factors.price),
        LineKind.STORAGE: tariff.storage * factors.data_volume,
        LineKind.NETWORK: egress + (tariff.addresses + is_last * tariff.exit_fee),
        LineKind.CONTROL_PLANE: tariff.control_plane,
    }
    bill = sum(lines.values())
    support = is_first * tariff.setup_fee
    share_below = 0.0
    for threshold, share in tariff.support_bands:
        support = support + (share - share_below) * np.maximum(bill - threshold, 0)
        share_below = share
    lines[LineKind.SUPPORT] = support
    scale = (1 + tariff.tax) * (factors.exchange if plan.is_foreign else 1.0)
    return {kind: amount * scale for kind, amount in lines.items()}


def fleet_of(plan: Plan, factors: Factors = AS_PLANNED) -> Fleet:
    return Fleet(
        cluster=plan.offer.cluster,
        gpus=plan.need.gpus,
        failures_per_gpu_hour=1 / (plan.health.mtbf_hours.value * factors.mtbf),
        detect=plan.health.detect_minutes.value / 60 * factors.detect,
        repair=plan.health.repair_hours.value * factors.repair,
    )


def paid_spares(plan: Plan, fleet: Fleet) -> Values:
    return np.maximum(spare_nodes(fleet) - (plan.offer.price.free_spare_nodes or 0), 0)


def job_of(plan: Plan, job: JobClass, factors: Factors, *, holding: bool) -> Job:
    fleet = fleet_of(plan, factors)
    gpus = np.clip(job.job_gpus * factors.job_size, 1, plan.need.gpus)
    recovery: Recovery = "hot-spare" if holding else "cold-spare"
    return Job(
        gpus=gpus,
        recovery="fault-tolerant" if job.fault_tolerant else recovery,
        blast_radius=0.0 if holding else np.minimum(fleet.geometry.block_gpus, gpus),
        failures_per_gpu_hour=fleet.failures_per_gpu_hour,
        detect=fleet.detect,
        repair=fleet.repair,
        restart=plan.restart_minutes(job).value / 60 * factors.restart,
        interval=_interval(job, factors),
        write=job.checkpoint_write_minutes / 60,
    )


def job_losses(plan: Plan, factors: Factors, *, holding: bool) -> list[dict[str, Values]]:
    fleet = fleet_of(plan, factors)
    paid = paid_spares(plan, fleet) if holding else 0.0
    losses = []
    for job in plan.jobs:
        timed = job_of(plan, job, factors, holding=holding)
        loss = holding_loss(timed, fleet, paid) if holding else renewal_loss(timed)
        losses.append(loss | {"slowdown": job.slowdown_percent / 100})
    return losses


def _overhead(plan: Plan, factors: Factors, *, holding: bool) -> tuple[Values, Values]:
    """The mix's overhead, and that of its worst job."""
    mean: Values = 0.0
    worst: Values = 0.0
    for job, loss in zip(plan.jobs, job_losses(plan, factors, holding=holding), strict=True):
        overhead = sum(loss.values())
        mean = mean + job.share_percent / 100 * overhead
        worst = np.maximum(worst, overhead)
    return mean, worst


def _interval(job: JobClass, factors: Factors) -> Values:
    return job.checkpoint_minutes / 60 * factors.checkpoint


def _steady_overhead(job: JobClass, factors: Factors) -> Values:
    write = 0 if job.fault_tolerant else job.checkpoint_write_minutes / 60
    return job.slowdown_percent / 100 + write / _interval(job, factors)

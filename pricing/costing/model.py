"""The eight lines as a function of the uncertain inputs, for one value or thousands at once."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pricing.costing.expected_credits import credit_share
from pricing.costing.formulas import Values
from pricing.costing.losses import Fleet
from pricing.costing.overhead import Work, least_overhead
from pricing.costing.plan import Plan
from pricing.costing.results import LineKind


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
    fleet, mix = fleet_of(plan, factors), mix_of(plan, factors)
    least = least_overhead(mix, fleet)
    overhead = least.share
    # A credit repays loss from failures; beyond that, worse hardware would look cheaper.
    unprovoked = sum(work.job.share_percent / 100 * _steady_overhead(work) for work in mix)
    credit = np.clip(credit_share(plan.offer.sla, fleet), 0, np.maximum(overhead - unprovoked, 0))
    tariff = plan.tariff
    lines[LineKind.GOODPUT] = (overhead - credit) * lines[LineKind.GPU]
    lines[LineKind.SETUP] = tariff.setup_work * factors.engineering + tariff.paid_trial
    lines[LineKind.DEBUGGING] = tariff.debugging * factors.engineering * plan.need.term_months
    return Outcome(
        lines=lines,
        overhead=overhead,
        holds_spares=least.holds_spares,
        endless=least.endless,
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
        free_spare_nodes=plan.offer.price.free_spare_nodes or 0,
    )


def mix_of(plan: Plan, factors: Factors = AS_PLANNED) -> list[Work]:
    planned = (Work.of(job, plan.restart_minutes(job).value) for job in plan.jobs)
    return [
        replace(
            work,
            gpus=np.clip(work.gpus * factors.job_size, 1, plan.need.gpus),
            restart=work.restart * factors.restart,
            interval=work.interval * factors.checkpoint,
        )
        for work in planned
    ]


def _steady_overhead(work: Work) -> Values:
    write = 0 if work.job.fault_tolerant else work.job.checkpoint_write_minutes / 60
    return work.job.slowdown_percent / 100 + write / work.interval

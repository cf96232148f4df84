"""The cheapest ways to meet one need with several offers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from math import ceil

import numpy as np
from numpy.typing import NDArray

from clustervet.money import Money
from pricing.costing.assumptions import Assumptions
from pricing.costing.cash import cash_flow
from pricing.costing.meeting import cover_by_month, meet
from pricing.costing.plan import Plan, make_plan
from pricing.costing.resizing import with_gpus
from pricing.costing.results import Offer, PartKind
from pricing.costing.shares import Share, Split
from pricing.terms import ExchangeRate, Need
from ratings.hardware.geometry import gpus_per_node

_MOST_SUPPLIERS = 3
#: Orders of offers are tried one by one, so only this many take part.
_MOST_OFFERS = 6


def best_splits(
    need: Need,
    offers: Sequence[Offer],
    *,
    rates: tuple[ExchangeRate, ...],
    as_of: date,
    assumptions: Assumptions,
) -> list[Split]:
    """The best for each set of offers, cheapest first. Give the likeliest offers first."""
    search = _Search(need, rates, as_of, assumptions)
    whole = [search.plan(offer) for offer in offers[:_MOST_OFFERS]]
    best: dict[frozenset[str], Split] = {}
    wanted = whole[0].coverage.wanted / whole[0].need.gpus if whole else np.zeros(0)
    for plans in search.fill((), whole, wanted):
        if not any(map(_meets_it_alone, plans)) and _jobs_fit(plans) and (split := _priced(plans)):
            names = frozenset(share.offer for share in split.shares)
            best[names] = min(best.get(names, split), split, key=_cost)
    return sorted(best.values(), key=_cost)


def _cost(split: Split) -> float:
    return float(split.present_cost.amount)


@dataclass(frozen=True)
class _Search:
    need: Need
    rates: tuple[ExchangeRate, ...]
    as_of: date
    assumptions: Assumptions

    def plan(self, offer: Offer, wanted: NDArray[np.float64] | None = None) -> Plan:
        return make_plan(self.need, offer, self.rates, self.as_of, self.assumptions, wanted)

    def fill(
        self, taken: tuple[Plan, ...], rest: Sequence[Plan], wanted: NDArray[np.float64]
    ) -> Iterator[tuple[Plan, ...]]:
        """Each offer takes what those before it left. The last one answers for any cover.

        `wanted` is a share of the need's peak, as offers count that in different GPUs.
        """
        for whole in rest:
            others = [each for each in rest if each is not whole]
            own_gpus = np.round(wanted * whole.need.gpus, 6)
            for gpus in _sizes(whole, own_gpus.max(), others):
                in_full = gpus == whole.schedule.commitment.gpus
                plan = self.plan(
                    whole.offer if in_full else with_gpus(whole.need, whole.offer, gpus), own_gpus
                )
                coverage = plan.coverage
                if not coverage.met.any():
                    continue
                if taken:
                    yield (*taken, plan)
                if coverage.short.any() and len(taken) + 1 < _MOST_SUPPLIERS:
                    own = replace(plan, coverage=replace(coverage, wanted=coverage.met))
                    yield from self.fill((*taken, own), others, coverage.short / plan.need.gpus)


def _fewest(plan: Plan) -> int:
    """An offer that names no smaller order is taken whole or not at all."""
    return plan.offer.price.fewest_gpus or plan.schedule.commitment.gpus


def _sizes(plan: Plan, wanted: float, others: Sequence[Plan]) -> list[int]:
    """All that is wanted, or that less another's smallest order, in whole nodes."""
    node, most = gpus_per_node(plan.offer.cluster), plan.schedule.commitment.gpus
    wishes = {wanted, *(wanted - _fewest(o) * plan.need.gpus / o.need.gpus for o in others)}
    return sorted(
        {min(max(node * ceil(round(w / node, 6)), _fewest(plan)), most) for w in wishes if w > 0}
    )


def _meets_it_alone(plan: Plan) -> bool:
    """The others would then be paid for nothing."""
    return bool(plan.coverage.supplied.min() >= plan.need.gpus)


def _jobs_fit(plans: Sequence[Plan]) -> bool:
    """A job runs on one cluster, so the clusters large enough for it must carry its share."""
    total, jobs = sum(map(_met, plans)), plans[0].jobs
    return all(
        100
        * sum(_met(p) for p in plans if p.schedule.commitment.gpus >= p.jobs[at].job_gpus)
        / total
        >= sum(each.share_percent for each in jobs if each.job_gpus >= job.job_gpus) - 1e-6
        for at, job in enumerate(jobs)
    )


def _met(plan: Plan) -> float:
    """In days of the whole need."""
    return float(plan.coverage.met.sum() / plan.need.gpus)


def _priced(plans: Sequence[Plan]) -> Split | None:
    """None if a job would never finish. Each supplier brings its own fixed charges and setup."""
    meetings, flows = [meet(plan) for plan in plans], [cash_flow(plan) for plan in plans]
    if any(meeting.endless for meeting in meetings):
        return None
    currency = plans[0].need.currency
    days = sum(plan.coverage.wanted.sum() / plan.need.gpus for plan in plans)
    cost = work = 0.0
    for plan, meeting in zip(plans, meetings, strict=True):
        speed = plan.offer.speed
        cost += float(sum(meeting.parts.values())) / (speed.slowdown if speed else 1)
        work += float(meeting.useful_hours) * (speed.of_model if speed else 1)
    cover = float(meetings[-1].parts[PartKind.COVER])
    shares = [
        Share(
            offer=plan.offer.name,
            gpus=plan.schedule.commitment.gpus,
            percent=float(100 * _met(plan) / days),
            committed_cash=Money.total(cash.committed, currency),
        )
        for plan, cash in zip(plans, flows, strict=True)
    ]
    return Split(
        shares=tuple(sorted(shares, key=lambda share: -share.percent)),
        committed_cash=Money.total(sum(cash.committed for cash in flows), currency),
        cover=Money.total(float(cover_by_month(plans[-1]).sum()), currency),
        present_value=Money.total(sum(cash.present_value for cash in flows) + cover, currency),
        present_cost=Money.total(cost, currency),
        per_useful_gpu_hour=Money.rate(cost / work, currency),
    )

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
    for plans in search.fill((), whole, whole[0].coverage.wanted) if whole else ():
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
        """Each offer takes what those before it left. The last one answers for any cover."""
        for whole in rest:
            others = [each for each in rest if each is not whole]
            for gpus in _sizes(whole, wanted.max(), others):
                in_full = gpus == whole.schedule.commitment.gpus
                plan = self.plan(
                    whole.offer if in_full else with_gpus(self.need, whole.offer, gpus), wanted
                )
                coverage = plan.coverage
                if not coverage.met.any():
                    continue
                if taken:
                    yield (*taken, plan)
                if coverage.short.any() and len(taken) + 1 < _MOST_SUPPLIERS:
                    own = replace(plan, coverage=replace(coverage, wanted=coverage.met))
                    yield from self.fill((*taken, own), others, coverage.short)


def _fewest(plan: Plan) -> int:
    """An offer that names no smaller order is taken whole or not at all."""
    return plan.offer.price.fewest_gpus or plan.schedule.commitment.gpus


def _sizes(plan: Plan, wanted: float, others: Sequence[Plan]) -> list[int]:
    """All that is wanted, or that less another's smallest order, in whole nodes."""
    node, most = gpus_per_node(plan.offer.cluster), plan.schedule.commitment.gpus
    wishes = {wanted, *(wanted - _fewest(other) for other in others)}
    return sorted({min(max(node * ceil(w / node), _fewest(plan)), most) for w in wishes if w > 0})


def _meets_it_alone(plan: Plan) -> bool:
    """The others would then be paid for nothing."""
    return bool(plan.coverage.supplied.min() >= plan.need.gpus)


def _jobs_fit(plans: Sequence[Plan]) -> bool:
    """A job runs on one cluster, so the clusters large enough for it must carry its share."""
    met = [(plan.schedule.commitment.gpus, plan.coverage.met.sum()) for plan in plans]
    total, jobs = sum(days for _, days in met), plans[0].jobs
    return all(
        100 * sum(days for gpus, days in met if gpus >= job.job_gpus) / total
        >= sum(each.share_percent for each in jobs if each.job_gpus >= job.job_gpus) - 1e-6
        for job in jobs
    )


def _priced(plans: Sequence[Plan]) -> Split | None:
    """None if a job would never finish. Each supplier brings its own fixed charges and setup."""
    meetings, flows = [meet(plan) for plan in plans], [cash_flow(plan) for plan in plans]
    if any(meeting.endless for meeting in meetings):
        return None
    currency = plans[0].need.currency
    days = sum(plan.coverage.wanted.sum() for plan in plans)
    cost = float(sum(sum(meeting.parts.values()) for meeting in meetings))
    cover = float(meetings[-1].parts[PartKind.COVER])
    shares = [
        Share(
            offer=plan.offer.name,
            gpus=plan.schedule.commitment.gpus,
            percent=float(100 * plan.coverage.met.sum() / days),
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
        per_useful_gpu_hour=Money.rate(
            cost / float(sum(meeting.useful_hours for meeting in meetings)), currency
        ),
    )

"""Sets what an offer supplies against what is needed, day by day."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pricing.costing.commitment import Commitment
from pricing.costing.months import add_months
from pricing.terms import Need, Tranche

_Days = NDArray[np.float64]


def gpus_by_month(need: Need) -> list[int]:
    levels = [need.gpus] * need.term_months
    for step in sorted(need.ramp, key=lambda step: step.from_month):
        levels[step.from_month - 1 :] = [step.gpus] * (need.term_months - step.from_month + 1)
    return levels


def late_tranches(need: Need, commitment: Commitment) -> list[Tranche]:
    """Those that come into service after the need first calls for them."""
    levels, late, before = gpus_by_month(need), [], 0
    for tranche in commitment.tranches:
        month = next((n for n, gpus in enumerate(levels) if gpus > before), None)
        usable = max(tranche.delivery, commitment.start)
        if month is not None and usable > add_months(need.start, month):
            late.append(Tranche(gpus=tranche.gpus, delivery=usable))
        before += tranche.gpus
    return late


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """Each array has one entry for each day of the need, in GPUs."""

    need: Need
    wanted: _Days
    supplied: _Days

    @cached_property
    def met(self) -> _Days:
        return np.minimum(self.wanted, self.supplied)

    @cached_property
    def short(self) -> _Days:
        return self.wanted - self.met

    def by_month(self, daily: _Days) -> NDArray[np.float64]:
        """Summed over each of the need's months."""
        return np.add.reduceat(daily, _offsets(self.need)[:-1])

    def met_gpu_days(self, first: date, end: date) -> float:
        low, high = (max((day - self.need.start).days, 0) for day in (first, end))
        return float(self.met[low:high].sum())


def cover_need(
    need: Need, commitment: Commitment, *, time_share: float = 1, wanted: _Days | None = None
) -> Coverage:
    """`wanted` is what another supplier has left of the need; by default, all of it."""
    if wanted is None:
        wanted = np.repeat(np.array(gpus_by_month(need), dtype=float), np.diff(_offsets(need)))
    supplied = np.zeros(len(wanted))
    for tranche in commitment.tranches:
        span = max(tranche.delivery, commitment.start), commitment.end
        low, high = (max((day - need.start).days, 0) for day in span)
        supplied[low:high] += tranche.gpus * time_share
    return Coverage(need=need, wanted=wanted, supplied=supplied)


def _offsets(need: Need) -> list[int]:
    return [(add_months(need.start, n) - need.start).days for n in range(need.term_months + 1)]

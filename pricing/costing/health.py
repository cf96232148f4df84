"""A cluster's failure rate and response times, derived by the same rules for every offer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaincinv, ndtri

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, Figure
from pricing.costing.assumptions import Assumptions
from pricing.costing.formulas import Values
from pricing.costing.results import Offer
from pricing.terms import Sla
from ratings.records import ClusterEvidence
from ratings.reliability.figures import ProvidersRecord, Reliability
from ratings.scoring.admissible import reliability_of

#: Of the rate's logarithm, from one stretch of time to the next. See benchmarks/backtest.py.
_DRIFT = 0.3
_LARGEST = 1e15
#: Times are drawn as multiples of their mean, so a mean of nothing could never vary.
_SHORTEST = 1e-4


@dataclass(frozen=True, kw_only=True)
class Health:
    mtbf_hours: Figure
    gamma_shape: float
    gamma_rate: float
    detect_minutes: Figure
    repair_hours: Figure
    #: What the two times would be with no measurement.
    unmeasured_detect_minutes: Figure
    unmeasured_repair_hours: Figure
    record: ProvidersRecord | None = None

    def if_promises_hold(self, sla: Sla) -> "Health":
        kept = self.if_record_holds()
        return replace(
            kept,
            detect_minutes=_promised(kept.detect_minutes, sla.detection_minutes),
            repair_hours=_promised(kept.repair_hours, sla.replacement_hours),
        )

    def if_record_holds(self) -> "Health":
        if (record := self.record) is None:
            return self
        return replace(
            self,
            mtbf_hours=_by_value(max, self.mtbf_hours, record.mtbf_hours),
            detect_minutes=_by_value(min, self.detect_minutes, record.detection_minutes),
            repair_hours=_by_value(min, self.repair_hours, record.repair_hours),
        )


def derive_health(offer: Offer, as_of: date, defaults: Assumptions) -> Health:
    known = offer.reliability or reliability_of(ClusterEvidence(cluster=offer.cluster), as_of)
    _check(known)
    sla, times = offer.sla, defaults.times
    repair = times.guaranteed_repair_hours if sla.guaranteed_spares else times.repair_hours
    no_detection = _unmeasured(sla.detection_minutes, times.detect_minutes, _DEFAULT)
    no_repair = _unmeasured(
        sla.replacement_hours, repair, _POOL if sla.guaranteed_spares else _NO_POOL
    )
    detect, repair_time = known.detection_minutes or no_detection, known.repair_hours or no_repair
    if record := known.providers:
        detect = _by_value(max, detect, record.detection_minutes)
        repair_time = _by_value(max, repair_time, record.repair_hours)
    return Health(
        record=record,
        mtbf_hours=known.planning_mtbf_hours,
        gamma_shape=known.shape,
        gamma_rate=known.rate_gpu_hours,
        detect_minutes=_above_nothing(detect),
        repair_hours=_above_nothing(repair_time),
        unmeasured_detect_minutes=no_detection,
        unmeasured_repair_hours=no_repair,
    )


def future_rates(shape: Values, gpu_hours: Values, quantiles: ArrayLike) -> NDArray[np.float64]:
    """Quantiles of the coming failure rate: doubt about the past and drift add in quadrature."""
    median = gammaincinv(shape, 0.5)
    doubt, normals = np.log(gammaincinv(shape, quantiles) / median), ndtri(quantiles)
    return np.asarray(
        median / gpu_hours * np.exp(np.sign(normals) * np.hypot(doubt, _DRIFT * normals))
    )


def faults_timed(time: Figure) -> int | None:
    """How many faults a measured mean rests on, as its reason records; otherwise None."""
    count = time.reason.params.get("count") if time.reason.code == "reliability.mean" else None
    return count if isinstance(count, int) else None


def _by_value(pick: Callable[..., Figure], figure: Figure, other: Figure | None) -> Figure:
    return pick(figure, other or figure, key=lambda each: each.value)


def _above_nothing(time: Figure) -> Figure:
    return replace(time, value=_SHORTEST) if faults_timed(time) and not time.value else time


def _unmeasured(promise: float | None, default: float, reason: Message) -> Figure:
    if promise is None or promise <= default:
        return Figure(float(default), Basis.ASSUMED, reason)
    slower = msg(
        "cost.time.slow_promise",
        "Not measured. The offer's promise applies, because it is slower than the default.",
    )
    return Figure(float(promise), Basis.ASSUMED, slower)


def _promised(used: Figure, promise: float | None) -> Figure:
    if promise is None or promise >= used.value:
        return used
    return Figure(float(promise), Basis.CLAIMED, msg("cost.time.promise", "As the offer promises."))


def _check(known: Reliability) -> None:
    divisors = {
        "planning_mtbf_hours": known.planning_mtbf_hours.value,
        "shape": known.shape,
        "rate_gpu_hours": known.rate_gpu_hours,
    }
    for key, value in divisors.items():
        if not 1 / _LARGEST < value < _LARGEST:
            cause = msg("cost.not_positive", "should be above zero, but is {found:g}", found=value)
            raise InputError(cause, place=f"reliability.{key}")
    for key in ("detection_minutes", "repair_hours"):
        time: Figure | None = getattr(known, key)
        if time and not 0 <= time.value < _LARGEST:
            cause = msg("cost.negative", "should be 0 or more, but is {found:g}", found=time.value)
            raise InputError(cause, place=f"reliability.{key}")


_DEFAULT = msg("cost.time.default", "Not measured, so the default applies.")
_POOL = msg(
    "cost.time.pool", "Not measured. This is the default where a replacement is guaranteed."
)
_NO_POOL = msg(
    "cost.time.no_pool", "Not measured. This is the default where no replacement is guaranteed."
)

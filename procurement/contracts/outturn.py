"""How a month's faults and losses compare with the forecast."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import fmean

from clustervet.i18n.messages import msg
from clustervet.money import Money
from clustervet.provenance import Basis, Figure
from pricing.costing.calculator import goodput_percent
from procurement.assessment.repricing import offer_of, reprice
from procurement.assessment.snapshot import Snapshot
from procurement.contracts.loss import Loss
from procurement.contracts.period import Period
from procurement.contracts.statement import Outturn
from ratings.hardware.geometry import gpus_per_node
from ratings.records import Incident

_MINUTE = timedelta(minutes=1)
_OBSERVED = msg("statement.observed", "Observed in the month.")


def _minutes(faults: Sequence[Incident], stage: str) -> list[float]:
    return [(at - f.occurred_at) / _MINUTE for f in faults if (at := getattr(f, stage))]


def outturn(faults: Sequence[Incident], loss: Loss, baseline: Snapshot, period: Period) -> Outturn:
    def watched(at: datetime) -> bool:
        return any(span.watched_nodes and span.start <= at < span.end for span in period.spans)

    seen = [fault for fault in faults if watched(fault.occurred_at)]
    gpu_hours = period.watched_node_hours * gpus_per_node(baseline.inputs.bid.cluster)
    forecast = baseline.reliability
    detections = _minutes(seen, "detected_at")
    repairs = [
        max(0.0, (fault.recovered_at - (fault.detected_at or fault.occurred_at)) / _MINUTE / 60)
        for fault in seen
        if fault.recovered_at
    ]
    observed = replace(
        forecast,
        # With no fault the time between failures is endless, which the formulas cannot take.
        planning_mtbf_hours=_measured(gpu_hours / len(seen) if seen else 1e12),
        detection_minutes=_measured(fmean(detections))
        if detections
        else forecast.detection_minutes,
        repair_hours=_measured(fmean(repairs)) if repairs else forecast.repair_hours,
    )
    totals = reprice(baseline.inputs, offer_of(baseline.inputs, observed))
    overhead, cost = totals.overhead_percent, totals.per_useful_gpu_hour
    # The model assumes that spares cover for a node. The logs may show that none did.
    lost = loss.watched_node_hours / period.watched_node_hours
    nothing_useful = round(lost, 9) >= 1
    if overhead is None or cost is None or nothing_useful:
        overhead = cost = None
    elif (logged := 100 * lost / (1 - lost)) > overhead:
        extra = float(baseline.cost.headline_per_gpu_hour.amount) * (logged - overhead) / 100
        overhead, cost = logged, Money.rate(float(cost.amount) + extra, cost.currency)
    goodput = 0.0 if nothing_useful else goodput_percent(overhead)
    return Outturn(
        forecast_faults=gpu_hours / baseline.cost.goodput.mtbf_hours.value,
        faults=len(seen),
        forecast_goodput_percent=baseline.cost.goodput.goodput_percent,
        goodput_percent=goodput if loss.settled else None,
        goodput_at_most_percent=None if loss.settled else goodput,
        forecast_per_useful_gpu_hour=baseline.cost.totals.per_useful_gpu_hour,
        per_useful_gpu_hour=cost if loss.settled else None,
        per_useful_gpu_hour_at_least=None if loss.settled else cost,
    )


def _measured(value: float) -> Figure:
    return Figure(value, Basis.MEASURED, _OBSERVED)

"""The figures that the cluster page shows about faults and repairs."""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta
from statistics import fmean, median, quantiles
from typing import Any

from ratings.hardware.geometry import gpus_per_node
from ratings.records import ClusterEvidence, FaultKind, Incident
from ratings.scoring.admissible import admissible, reliability_of

_WORST_NODES = 10
#: Below this a 90th percentile is only the longest time under another name.
_ENOUGH_FOR_PERCENTILE = 10
_STAGES = {
    "detected_at": "Detected",
    "isolated_at": "Taken out of service",
    "recovered_at": "Repaired or replaced",
    "resumed_at": "Job resumed",
}


def reliability_panel(evidence: ClusterEvidence, as_of: date) -> dict[str, Any] | None:
    known, _ = admissible(evidence, as_of)
    if not (known.incidents or known.windows):
        return None
    # Costing may leave out a period that the provider chose. What the logs show includes it.
    every_window = tuple(replace(window, chosen_by="analyst") for window in evidence.windows)
    summary = reliability_of(replace(evidence, windows=every_window), as_of)
    responses = [each for each in known.incidents if each.kind is FaultKind.NODE]
    by_node = defaultdict(list)
    for fault in (each for each in responses if not each.injected):
        by_node[fault.node].append(fault)
    per_node = gpus_per_node(evidence.cluster)

    def per_1000_node_days(mtbf_hours: float) -> float:
        return 1000 * 24 * per_node / mtbf_hours

    return {
        "summary": summary,
        "costing": reliability_of(evidence, as_of),
        "gpus_per_node": per_node,
        "rate": per_1000_node_days(summary.observed_mtbf_hours or float("inf")),
        "rate_low": per_1000_node_days(summary.mtbf_high_hours),
        "rate_high": per_1000_node_days(summary.mtbf_low_hours),
        "injected": sum(each.injected for each in responses),
        "stages": [_stage(name, _hours(responses, stage)) for stage, name in _STAGES.items()],
        "worst": [_node(by_node[each.node]) for each in summary.repeat_offenders[:_WORST_NODES]],
        "sources": [source for window in known.windows for source in window.sources],
    }


def _hours(incidents: list[Incident], stage: str) -> list[float]:
    ends = ((each.occurred_at, getattr(each, stage)) for each in incidents)
    return [(end - start) / timedelta(hours=1) for start, end in ends if end and end >= start]


def _stage(name: str, hours: list[float]) -> dict[str, Any]:
    if not hours:
        return {"name": name}
    enough = len(hours) >= _ENOUGH_FOR_PERCENTILE
    return {
        "name": name,
        "count": len(hours),
        "median": median(hours),
        "mean": fmean(hours),
        "p90": quantiles(hours, n=10, method="inclusive")[-1] if enough else None,
        "longest": max(hours),
    }


def _node(faults: list[Incident]) -> dict[str, Any]:
    last = max(faults, key=lambda fault: fault.occurred_at)
    sources = [source for fault in faults for source in fault.sources]
    return {"name": last.node, "faults": len(faults), "last": last, "sources": sources}

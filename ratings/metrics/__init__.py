"""The catalogue of what readers measure. A metric's name is its key in the method file."""

from clustervet.messages import Message, msg
from ratings.metrics import _audit, _gpu, _network, _reliability, _storage, _typed, _workloads
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    **_audit.METRICS,
    **_gpu.METRICS,
    **_network.METRICS,
    **_reliability.METRICS,
    **_storage.METRICS,
    **_typed.METRICS,
    **_workloads.METRICS,
}


def describe(metric: str) -> Message:
    """A metric's title. A newer tool may report one that the catalogue lacks."""
    if metric in METRICS:
        return METRICS[metric].title
    return msg("metric.other", "Result “{name}”", name=metric)


def unit_of(metric: str) -> str:
    return METRICS[metric].unit if metric in METRICS else ""

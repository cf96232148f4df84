"""Finds a metric's title and unit among those that the readers declare."""

from collections.abc import Mapping
from functools import cache, lru_cache

from clustervet.i18n.messages import Message, msg
from clustervet.intake.registry import Metric
from ratings.readers import evidence_readers


@cache
def all_metrics() -> Mapping[str, Metric]:
    return {name: each for reader in evidence_readers() for name, each in reader.metrics.items()}


@lru_cache(maxsize=4096)
def describe(metric: str) -> Message:
    """A metric's title. A newer tool may report one that its reader does not know."""
    if known := all_metrics().get(metric):
        return known.title
    return msg("metric.other", "Result “{name}”", name=metric)


def unit_of(metric: str) -> str:
    return known.unit if (known := all_metrics().get(metric)) else ""

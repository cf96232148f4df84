from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {}

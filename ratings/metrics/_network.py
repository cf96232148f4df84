from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    "nccl.busbw_gb_per_s": Metric(msg("metric.nccl_busbw", "NCCL bus bandwidth"), "GB/s"),
    "nccl.run": Metric(msg("metric.nccl_run", "NCCL test run")),
}

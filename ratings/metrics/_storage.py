from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    "fio.read_mib_per_s": Metric(msg("metric.fio_read", "Storage read throughput"), "MiB/s"),
    "fio.write_mib_per_s": Metric(msg("metric.fio_write", "Storage write throughput"), "MiB/s"),
    "fio.read_iops": Metric(msg("metric.fio_read_iops", "Storage read operations"), "IOPS"),
    "fio.write_iops": Metric(msg("metric.fio_write_iops", "Storage write operations"), "IOPS"),
    "fio.clat_p99_us": Metric(msg("metric.fio_p99", "Storage latency, 99th percentile"), "µs"),
    "fio.run": Metric(msg("metric.fio_run", "Storage test run")),
}

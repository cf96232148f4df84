from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    # Labels: pattern (sequential or random), block_bytes, storage_tier, clients, run.
    "fio.read_mib_per_s": Metric(msg("metric.fio_read", "Storage read throughput"), "MiB/s"),
    "fio.write_mib_per_s": Metric(msg("metric.fio_write", "Storage write throughput"), "MiB/s"),
    "fio.read_iops": Metric(msg("metric.fio_read_iops", "Storage read operations"), "IOPS"),
    "fio.write_iops": Metric(msg("metric.fio_write_iops", "Storage write operations"), "IOPS"),
    "fio.clat_p99_us": Metric(msg("metric.fio_p99", "Storage latency, 99th percentile"), "µs"),
    "fio.run": Metric(msg("metric.fio_run", "Storage test run")),
    # The total of all `nodes`, in the best repetition.
    # Labels: pattern, block_bytes (the transfer size), api, tasks, storage_tier, run.
    "ior.read_mib_per_s": Metric(msg("metric.ior_read", "Parallel read throughput"), "MiB/s"),
    "ior.write_mib_per_s": Metric(msg("metric.ior_write", "Parallel write throughput"), "MiB/s"),
    "ior.run": Metric(msg("metric.ior_run", "IOR run")),
    # The total of all `nodes`, as the mean of the iterations. Labels: tasks, storage_tier, run,
    # and on the rate, operation (file_creation, file_stat, directory_removal and so on).
    "mdtest.ops_per_s": Metric(msg("metric.mdtest_rate", "Metadata operations"), "ops/s"),
    "mdtest.run": Metric(msg("metric.mdtest_run", "Metadata test run")),
    # Labels: storage_tier, run, and on a phase's result, phase (ior-easy-write, find and so on).
    "io500.score": Metric(msg("metric.io500_score", "IO500 score")),
    "io500.bandwidth_gib_per_s": Metric(msg("metric.io500_bandwidth", "IO500 bandwidth"), "GiB/s"),
    "io500.metadata_kiops": Metric(msg("metric.io500_metadata", "IO500 metadata rate"), "kIOPS"),
    "io500.phase_gib_per_s": Metric(msg("metric.io500_data", "IO500 data phase"), "GiB/s"),
    "io500.phase_kiops": Metric(msg("metric.io500_files", "IO500 metadata phase"), "kIOPS"),
    # A warning where IO500 marks the result invalid, as it does for a shortened run.
    "io500.run": Metric(msg("metric.io500_run", "IO500 run")),
}

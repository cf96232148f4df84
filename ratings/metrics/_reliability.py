from clustervet.messages import msg
from ratings.metrics._metric import Metric

# Faults and their stage times are incidents, not measurements. These need no time to be counted.
METRICS: dict[str, Metric] = {
    # By node. Labels: code, class (as in xid-codes.csv, or "unknown").
    "kernel.xid_lines": Metric(msg("metric.kernel_xid", "Xid lines in the kernel log")),
    # By node. Labels: code.
    "kernel.sxid_lines": Metric(msg("metric.kernel_sxid", "NVSwitch SXid lines in the kernel log")),
    # By node. A burst of lines is one fault, and application errors are left out.
    "kernel.faults": Metric(msg("metric.kernel_faults", "GPU faults in the kernel log")),
    # By node: GPUs that fell off the bus or failed to initialise, with or without an Xid.
    "kernel.lost_gpus": Metric(msg("metric.kernel_lost", "GPUs lost or not initialised")),
    "slurm.out_events": Metric(msg("metric.slurm_out", "Records of Slurm nodes out of service")),
    "sacct.jobs": Metric(msg("metric.sacct_jobs", "Slurm jobs recorded")),
    "sacct.node_fail_jobs": Metric(msg("metric.sacct_node_fail", "Jobs ended by a node failure")),
    "k8s.not_ready_nodes": Metric(msg("metric.k8s_not_ready", "Kubernetes nodes seen not ready")),
    "k8s.cordoned_nodes": Metric(msg("metric.k8s_cordoned", "Kubernetes nodes seen cordoned")),
    "trace.faults": Metric(msg("metric.trace_faults", "Faults in the trace")),
    "trace.mean_repair_hours": Metric(msg("metric.trace_mean", "Mean time to repair"), "h"),
    "trace.median_repair_hours": Metric(msg("metric.trace_median", "Median time to repair"), "h"),
}

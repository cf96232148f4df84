"""What people enter in a measurement table.

Labels, where the row gives them: storage_tier, tested_on (an ISO date). `text` is the row's note.
"""

from clustervet.messages import msg
from ratings.metrics._metric import Metric

METRICS: dict[str, Metric] = {
    "startup.import_torch_s": Metric(msg("metric.import_torch", "Time to import torch"), "s"),
    "startup.vllm_serve_s": Metric(msg("metric.vllm_serve", "vLLM start-up time"), "s"),
    "startup.image_pull_s": Metric(msg("metric.image_pull", "Image pull time"), "s"),
    "checkpoint.save_s": Metric(msg("metric.checkpoint_save", "Checkpoint save time"), "s"),
    "checkpoint.restore_s": Metric(
        msg("metric.checkpoint_restore", "Checkpoint restore time"), "s"
    ),
    "checkpoint.size_gb": Metric(msg("metric.checkpoint_size", "Checkpoint size"), "GB"),
    "network_burn_in.duration_h": Metric(
        msg("metric.network_burn_in", "Network burn-in length"), "h"
    ),
    "exporter.gpus_reported": Metric(msg("metric.gpus_reported", "GPUs reported by the exporter")),
    "exporter.gpus_present": Metric(msg("metric.gpus_present", "GPUs present")),
    # Calculated from the two counts above, for each node that has both.
    "exporter.coverage_pct": Metric(
        msg("metric.exporter_coverage", "Share of GPUs that the exporter reports"), "%"
    ),
    "resumption.time_min": Metric(msg("metric.resumption_time", "Job resumption time"), "min"),
    # The rest are outcomes. Each title states the safe case, which is the one that passes.
    "network_burn_in.run": Metric(
        msg("metric.network_burn_in_run", "Network burn-in ended without errors")
    ),
    "resumption.job_resumed": Metric(
        msg("metric.job_resumed", "Job resumed after an injected fault")
    ),
    "isolation.bmc_closed": Metric(msg("metric.bmc_closed", "BMC is closed to tenants")),
    "isolation.infiniband_partitioned": Metric(
        msg("metric.infiniband_partitioned", "InfiniBand partition is private to the tenant")
    ),
    "isolation.network_policy_enforced": Metric(
        msg("metric.network_policy_enforced", "NetworkPolicy is enforced")
    ),
    "isolation.kubelet_private": Metric(
        msg("metric.kubelet_private", "Kubelet is closed to the internet")
    ),
    "isolation.dashboards_private": Metric(
        msg("metric.dashboards_private", "Dashboards hide other tenants")
    ),
    "isolation.storage_private": Metric(
        msg("metric.storage_private", "Storage hides other tenants")
    ),
    "isolation.vm_or_hardware": Metric(
        msg("metric.vm_or_hardware", "A VM or separate hardware divides tenants")
    ),
}

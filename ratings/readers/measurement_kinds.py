"""What a measurement table may hold: names, units, and how to take each measurement."""

from dataclasses import dataclass

from clustervet.i18n.messages import Message, msg
from clustervet.intake.registry import Metric

_SECONDS = {
    0.001: "ms msec millisecond milliseconds",
    1: "s sec secs second seconds 초",
    60: "min m mins minute minutes 분",
    3600: "h hr hrs hour hours 시간",
    86400: "d day days 일",
}
_BYTES = {1e6: "MB", 1e9: "GB", 1e12: "TB", 2**20: "MiB", 2**30: "GiB", 2**40: "TiB"}
_COUNTS = {1.0: "GPUs GPU count"}
ANSWER = "yes/no"

#: Labels, where the row gives them: storage_tier, tested_on (an ISO date). `text` is its note.
METRICS = {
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


@dataclass(frozen=True, eq=False)
class Kind:
    metric: str
    #: Those of a check state the safe case, like its title; a bare topic would leave "yes" unclear.
    aliases: tuple[str, ...]
    how: Message
    check: bool = False
    by_tier: bool = False
    #: Elsewhere a zero can only stand for a measurement that was not taken.
    may_be_zero: bool = False

    @property
    def title(self) -> str:
        return str(METRICS[self.metric].title)

    @property
    def unit(self) -> str:
        return ANSWER if self.check else METRICS[self.metric].unit or "GPUs"

    @property
    def units(self) -> list[list[str]]:
        """The spellings of each unit that fits, the usual one first."""
        return [spellings.split() for spellings in self._sizes.values()]

    def factor(self, unit: str) -> float | None:
        """What converts a value in this unit to the metric's own."""
        sizes = {
            spelling.casefold(): size
            for size, spellings in self._sizes.items()
            for spelling in spellings.split()
        }
        size = sizes.get(unit.casefold().rstrip("."))
        return size and size / sizes[self.unit.casefold()]

    @property
    def _sizes(self) -> dict[float, str]:
        return {"GB": _BYTES, "GPUs": _COUNTS}.get(self.unit, _SECONDS)


KINDS = (
    Kind(
        "startup.import_torch_s",
        ("import torch", "import torch time", "torch import", "torch import time"),
        msg(
            "how.import_torch",
            "With a cold cache, run: time python -c 'import torch'. Enter the real time. "
            "Copy this row for each storage tier that holds a Python environment.",
        ),
        by_tier=True,
    ),
    Kind(
        "startup.vllm_serve_s",
        ("vllm serve", "vllm start-up", "vllm serve start-up", "vllm serve start-up time"),
        msg(
            "how.vllm_serve",
            "With the image pulled, the weights on cluster storage and no compile cache, run: "
            "vllm serve Qwen/Qwen3-0.6B. Time it until the first request is answered.",
        ),
        by_tier=True,
    ),
    Kind(
        "startup.image_pull_s",
        ("image pull", "container image pull", "container pull", "docker pull"),
        msg(
            "how.image_pull",
            "Time a pull of the vllm/vllm-openai image on a node that holds none of its layers. "
            "Put the image's tag in the note.",
        ),
    ),
    Kind(
        "checkpoint.save_s",
        ("checkpoint save", "save checkpoint", "checkpoint write"),
        msg(
            "how.checkpoint_save",
            "In a training job on several nodes, time one checkpoint until all of it is stored.",
        ),
        by_tier=True,
    ),
    Kind(
        "checkpoint.restore_s",
        ("checkpoint restore", "restore checkpoint", "checkpoint load", "checkpoint load time"),
        msg("how.checkpoint_restore", "With a cold cache, time the loading of that checkpoint."),
        by_tier=True,
    ),
    Kind(
        "checkpoint.size_gb",
        (),
        msg("how.checkpoint_size", "Add up all the files of that checkpoint."),
        by_tier=True,
    ),
    Kind(
        "network_burn_in.duration_h",
        ("network burn-in", "network burn-in duration", "network burn-in time", "nccl burn-in"),
        msg(
            "how.network_burn_in",
            "Loop an all-reduce across at least four nodes for eight hours. "
            "Enter how long it ran without a break, and the node count.",
        ),
        may_be_zero=True,
    ),
    Kind(
        "network_burn_in.run",
        ("network burn-in passed", "network burn-in without errors"),
        msg(
            "how.network_burn_in_run",
            "Answer yes if that burn-in had no hang, no wrong result and no link that went down.",
        ),
        check=True,
    ),
    Kind(
        "exporter.gpus_reported",
        ("GPUs reported", "exporter GPUs", "GPUs in exporter", "GPUs reported by exporter"),
        msg(
            "how.gpus_reported",
            "Count the distinct GPUs in the metrics exporter's output for one node. "
            "Enter 0 if it lists none. Copy this row and the next for each node.",
        ),
        may_be_zero=True,
    ),
    Kind(
        "exporter.gpus_present",
        ("GPUs installed",),
        msg(
            "how.gpus_present",
            "Enter how many GPUs the same node should have. "
            "Do not ask the driver, which leaves out a GPU that has failed.",
        ),
    ),
    Kind(
        "resumption.job_resumed",
        ("job resumed", "job resumed after fault"),
        msg(
            "how.job_resumed",
            "With the provider's permission, inject a fault on a node of a training job. "
            "Answer yes if the job carried on from its checkpoint without help.",
        ),
        check=True,
    ),
    Kind(
        "resumption.time_min",
        ("job resumption", "job resume time", "time to resume", "resumption time"),
        msg(
            "how.resumption_time",
            "Time from that fault to the job's next training step. Enter the node count too.",
        ),
    ),
    Kind(
        "isolation.bmc_closed",
        ("BMC closed", "BMC closed to tenants", "BMC isolated", "BMC unreachable"),
        msg(
            "how.bmc_closed",
            "As root on your own node, run: ipmitool mc info. Answer yes if it is refused "
            "and the provider shows that your network has no route to the BMC.",
        ),
        check=True,
    ),
    Kind(
        "isolation.infiniband_partitioned",
        ("InfiniBand partition private", "InfiniBand partition is private", "PKey is private"),
        msg(
            "how.infiniband_partitioned",
            "Read /sys/class/infiniband/*/ports/*/pkeys on your own node. Answer yes if you have "
            "a key of your own and share no default partition (0xffff or 0x7fff) with other "
            "tenants. Leave it blank without InfiniBand.",
        ),
        check=True,
    ),
    Kind(
        "isolation.network_policy_enforced",
        ("NetworkPolicy enforced", "NetworkPolicy enforced between tenants"),
        msg(
            "how.network_policy_enforced",
            "Apply a deny-all policy between two namespaces of your own. Answer yes if it blocks "
            "a connection that worked before. Leave it blank without Kubernetes.",
        ),
        check=True,
    ),
    Kind(
        "isolation.kubelet_private",
        ("kubelet private", "kubelet is private", "kubelet closed", "kubelet not public"),
        msg(
            "how.kubelet_private",
            "With the provider's permission, try ports 10250 and 10255 of your own nodes from the "
            "internet. Answer yes if neither answers. Leave it blank without Kubernetes.",
        ),
        check=True,
    ),
    Kind(
        "isolation.dashboards_private",
        ("dashboards private", "dashboards are private", "dashboards isolated"),
        msg(
            "how.dashboards_private",
            "Open the dashboards with your own account. "
            "Answer yes if they show no other tenant's nodes, jobs or names.",
        ),
        check=True,
    ),
    Kind(
        "isolation.storage_private",
        ("storage private", "storage is private", "storage isolated"),
        msg(
            "how.storage_private",
            "List the top of each shared mount and bucket that you were given. "
            "Answer yes if no other tenant's files or names appear.",
        ),
        check=True,
    ),
    Kind(
        "isolation.vm_or_hardware",
        ("VM or separate hardware between tenants", "VM or separate hardware"),
        msg(
            "how.vm_or_hardware",
            "Answer yes if you run in a virtual machine of your own or have whole machines to "
            "yourself. Answer no if only a container divides you from other tenants.",
        ),
        check=True,
    ),
)

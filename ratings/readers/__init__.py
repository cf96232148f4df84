"""Readers of cluster evidence: a module for each format, each with its `READER`."""

from importlib import import_module

from clustervet.intake.registry import Reader, register

__all__ = ["register_readers"]

_MODULES = (
    "amd_smi",
    "cmax_audit",
    "dcgm_diag",
    "dcgm_exporter",
    "fault_trace",
    "fio",
    "gpu_burn",
    "ib_counters",
    "ibstat",
    "incident_table",
    "io500",
    "ior",
    "iperf3",
    "k8s_events",
    "kernel_log",
    "kit_manifest",
    "kit_results",
    "mdtest",
    "measurement_table",
    "mlperf_inference",
    "mlperf_training",
    "nccl_tests",
    "node_state",
    "nvbandwidth",
    "nvidia_smi",
    "nvlink",
    "perftest",
    "prometheus",
    "sacct",
    "slurm_events",
    "training_log",
    "vllm_bench",
)


def evidence_readers() -> tuple[Reader, ...]:
    return tuple(import_module(f"{__name__}.{name}").READER for name in _MODULES)


def register_readers() -> None:
    for reader in evidence_readers():
        register(reader)

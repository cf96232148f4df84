"""Readers of cluster evidence: a module for each format, each with its `READER`."""

from clustervet.intake.registry import register
from ratings.readers import (
    cmax_audit,
    dcgm_diag,
    fault_trace,
    fio,
    gpu_burn,
    ibstat,
    incident_table,
    io500,
    ior,
    iperf3,
    k8s_events,
    kernel_log,
    mdtest,
    measurement_table,
    mlperf_inference,
    mlperf_training,
    nccl_tests,
    nvbandwidth,
    nvidia_smi,
    perftest,
    sacct,
    slurm_events,
    training_log,
    vllm_bench,
)

__all__ = ["register_readers"]


def register_readers() -> None:
    for module in (
        cmax_audit,
        dcgm_diag,
        fault_trace,
        fio,
        gpu_burn,
        ibstat,
        incident_table,
        io500,
        ior,
        iperf3,
        k8s_events,
        kernel_log,
        mdtest,
        measurement_table,
        mlperf_inference,
        mlperf_training,
        nccl_tests,
        nvbandwidth,
        nvidia_smi,
        perftest,
        sacct,
        slurm_events,
        training_log,
        vllm_bench,
    ):
        register(module.READER)

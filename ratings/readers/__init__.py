"""Readers of cluster evidence: a module for each format, each with its `READER`."""

from clustervet.intake.registry import register
from ratings.readers import (
    cmax_audit,
    fio,
    incident_table,
    io500,
    ior,
    mdtest,
    mlperf_inference,
    mlperf_training,
    nccl_tests,
    training_log,
    vllm_bench,
)


def register_readers() -> None:
    for module in (
        cmax_audit,
        fio,
        incident_table,
        io500,
        ior,
        mdtest,
        mlperf_inference,
        mlperf_training,
        nccl_tests,
        training_log,
        vllm_bench,
    ):
        register(module.READER)

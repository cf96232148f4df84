"""Readers of cluster evidence: a module for each format, each with its `READER`."""

from clustervet.intake.registry import register
from ratings.readers import cmax_audit, fio, incident_table, nccl_tests


def register_readers() -> None:
    for module in (cmax_audit, fio, incident_table, nccl_tests):
        register(module.READER)

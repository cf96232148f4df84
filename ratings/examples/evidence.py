"""All the evidence that a profile implies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from clustervet.intake.hints import Hints
from ratings.examples import incidents, node_checks
from ratings.examples.audit import audit_json
from ratings.examples.documents import document_pdf
from ratings.examples.fio import fio_json
from ratings.examples.nccl import COLLECTIVES, nccl_log
from ratings.examples.profile import Operations, Profile, Trial
from ratings.examples.workloads import measurement_table, training_log


@dataclass(frozen=True)
class ExampleFile:
    name: str
    content: bytes
    hints: Hints


def example_files(profile: Profile) -> tuple[ExampleFile, ...]:
    """The same bytes on every call."""
    dated = Hints(tested_on=profile.tested_on)
    results = [ExampleFile(name, text.encode(), hints) for name, text, hints in _results(profile)]
    documents = [
        ExampleFile(f"documents/{document.name}", document_pdf(profile, document), dated)
        for document in profile.documents
    ]
    return (*results, *documents)


def _results(profile: Profile) -> Iterator[tuple[str, str, Hints]]:
    dated = Hints(tested_on=profile.tested_on)
    if profile.flaws is not None:
        yield "audit.values.json", audit_json(profile, profile.flaws), dated
    if (percent := profile.bandwidth_percent) is not None:
        # A poor fabric does not slow the links inside a node.
        yield "nccl/all_reduce-1-node.log", nccl_log(profile, "all_reduce", 1, 100), dated
        nodes = profile.tested_nodes
        for collective in COLLECTIVES if nodes > 1 else ():
            log = nccl_log(profile, collective, nodes, percent)
            yield f"nccl/{collective}-{nodes}-nodes.log", log, dated
    if profile.storage_mib_per_s is not None:
        hints = replace(dated, node=profile.host(0), nodes=1, storage_tier="shared")
        yield "fio-shared.json", fio_json(profile, profile.storage_mib_per_s), hints
    if profile.trial:
        yield from _trial(profile, profile.trial)
    if profile.operations:
        yield from _faults(profile, profile.operations)


def _trial(profile: Profile, trial: Trial) -> Iterator[tuple[str, str, Hints]]:
    dated = Hints(tested_on=profile.tested_on)
    if not profile.device.amd:
        yield "nodes/gpu-burn.log", node_checks.gpu_burn(profile, trial), dated
        yield "nodes/dcgm-diag.txt", node_checks.dcgm_diag(profile, trial), dated
        yield "nodes/nvidia-smi.txt", node_checks.nvidia_smi(profile), dated
    if profile.cluster.fabric in ("infiniband", "roce"):
        yield "nodes/ibstat.txt", node_checks.ibstat(profile), dated
        yield "nodes/ib_write_bw.log", node_checks.perftest(profile), dated
    yield "training.log", training_log(profile, trial), replace(dated, nodes=profile.tested_nodes)
    yield "measurements.csv", measurement_table(profile, trial), dated


def _faults(profile: Profile, operations: Operations) -> Iterator[tuple[str, str, Hints]]:
    if operations.watched_days:
        start, end = incidents.watched_window(profile, operations)
        hints = Hints(
            tested_on=end,
            nodes=operations.watched_nodes,
            watched_from=start,
            watched_to=end,
            window_chosen_by="buyer",
        )
        yield "incidents/history.csv", incidents.fault_history(profile, operations), hints
        if operations.logged_days:
            hints = Hints(tested_on=end, timezone="UTC")
            yield "logs/kernel.log", incidents.kernel_log(profile, operations), hints
            yield "logs/slurm-events.txt", incidents.slurm_events(profile, operations), hints
    if operations.injected_faults:
        hints = Hints(tested_on=profile.tested_on, nodes=profile.tested_nodes)
        yield "incidents/injected.csv", incidents.injected_faults(profile, operations), hints

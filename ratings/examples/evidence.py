"""All the evidence that a profile implies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from clustervet.intake.hints import Hints
from ratings.examples.audit import audit_json
from ratings.examples.documents import document_pdf
from ratings.examples.fio import fio_json
from ratings.examples.incidents import fault_history, injected_faults, watched_window
from ratings.examples.nccl import COLLECTIVES, nccl_log
from ratings.examples.profile import Profile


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
    operations = profile.operations
    if operations and operations.watched_months:
        start, end = watched_window(profile, operations)
        hints = Hints(
            tested_on=end,
            nodes=operations.watched_nodes,
            watched_from=start,
            watched_to=end,
            window_chosen_by="buyer",
        )
        yield "incidents/history.csv", fault_history(profile, operations), hints
    if operations and operations.injected_faults:
        hints = replace(dated, nodes=profile.tested_nodes)
        yield "incidents/injected.csv", injected_faults(profile, operations), hints

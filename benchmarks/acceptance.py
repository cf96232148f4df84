"""Accepting a tranche of 2,048 nodes from one archive, against the readers alone on its files.

Accepting is everything from the upload to the issued report: unpacking, storing each file safely,
reading, storing the results, judging, the snapshot and the PDF. The readers alone are `read_file`
on each unpacked file with the same hints, and keep nothing. One GPU is faulty, and must be found.

The archive is as the trial kit packs one, with seven files for each node. With `--collected` it is
as pdsh leaves one, with most tests in one long file, which is less work.
"""

import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from benchmarks.harness import Cost, Report, cost_of, cpu_seconds, options
from benchmarks.home import throwaway_home

NODES = 2048
FEWER = 8
GOAL = 3
TESTED = date(2026, 6, 12)


def delivered_tranche(nodes: int) -> Any:
    from benchmarks.contracts import signed_contract
    from procurement.services.acceptance import record_delivery

    contract = signed_contract(nodes, start=TESTED.replace(day=1), months=12)
    return record_delivery(contract.tranches.get(), TESTED)


def accept(tranche: Any, archive: Path, hints: Any) -> Any:
    from clustervet.jobs.embedded import run_until_idle
    from procurement.services.acceptance import issue_report
    from ratings.services.uploads import submit_upload

    owner = tranche.contract.owner
    submit_upload(tranche.tests, [(archive.name, archive)], hints=hints, owner=owner)
    run_until_idle()
    return issue_report(tranche, as_of=TESTED)


def measure(nodes: int, pack: Callable[[Any, Path], Path]) -> tuple[int, float, Cost]:
    """The number of files, the seconds to read them, and the cost of accepting them."""
    from clustervet.intake.batches import open_batch
    from clustervet.intake.hints import Hints
    from clustervet.intake.registry import read_file
    from ratings.examples.delivery import delivered

    tranche = delivered_tranche(nodes)
    slug = f"t{tranche.pk}"
    profile = delivered(
        tranche.tests.spec, nodes=nodes, tested_on=TESTED, slug=slug, faulty_gpu=True
    )
    archive, hints = pack(profile, throwaway_home()), Hints(supplied_by="buyer", tested_on=TESTED)
    with open_batch([(archive.name, archive)], hints) as batch:

        def read() -> None:
            for file in batch.files:
                read_file(file.path, file.hints, name=file.name)

        reading = cpu_seconds(read, repeat=1)
    accepting = cost_of(lambda: accept(tranche, archive, hints))
    found = {node.name: node.status for node in tranche.reports.get().contents.named_nodes}
    if found != dict.fromkeys(profile.examined_hosts, "passed") | {
        profile.host(nodes - 1): "failed"
    }:
        sys.exit("The report does not fail the faulty node and pass every other.")
    return len(batch.files), reading, accepting


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--collected", action="store_true", help="pack it as pdsh leaves it")
    chosen = parser.parse_args()
    scale = chosen.scale
    few = max(round(NODES * scale / FEWER), 2)
    throwaway_home()
    from benchmarks.delivery import collected, from_the_kit
    from clustervet.operations.installation import migrate

    migrate()
    report = Report(f"Accepting {FEWER * few:,} nodes from one archive", scale)
    # A worker has loaded its libraries and fonts before the archive comes.
    pack = collected if chosen.collected else from_the_kit
    measure(2, pack)
    _, _, smaller = measure(few, pack)
    files, reading, accepting = measure(FEWER * few, pack)
    report.figure("Files", files, "")
    report.figure("The readers alone", reading)
    report.at_most("Accepting, against the readers", accepting.seconds / reading, GOAL)
    report.growth(f"Against {few} nodes", smaller, accepting, FEWER)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

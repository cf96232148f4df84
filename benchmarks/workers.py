"""A batch of dossiers on two Celery workers, against one, with PostgreSQL and Redis.

Time is by the clock, from the first request to the last dossier, so it needs two idle cores. Each
worker writes a dossier before the clock starts. The batches hold the same bids under new names.
One worker and two take turns, as a shared machine's speed drifts, and the median ratio counts.
"""

import sys
import time
from contextlib import ExitStack
from itertools import count, cycle, islice
from statistics import median
from typing import Any

from benchmarks.harness import Report, options
from benchmarks.home import throwaway_home
from benchmarks.processes import servers, worker
from tests.servers import wait_for

GOAL = 1.7
DOSSIERS, TURNS = 16, 3
_copies = count(1)


def finished(jobs: Any) -> None:
    from clustervet.jobs.models import UNFINISHED, Job

    wait_for(lambda: not jobs.filter(status__in=UNFINISHED).exists(), seconds=900)
    if failed := jobs.filter(status=Job.Status.FAILED).first():
        sys.exit(f"{failed.title} failed: {failed.error}")


def batch_seconds(originals: list[Any], size: int) -> float:
    from clustervet.jobs.models import Job
    from procurement.models import Dossier
    from procurement.services.dossiers import request_dossier
    from procurement.services.tenders import record_bid

    bids = [
        record_bid(bid.tender, f"copy-{next(_copies)}", bid.revision.terms, cluster=bid.cluster)
        for bid in islice(cycle(originals), size)
    ]
    finished(Job.unscoped.all())
    began = time.perf_counter()
    finished(Job.unscoped.filter(pk__in=[request_dossier(bid).pk for bid in bids]))
    seconds = time.perf_counter() - began
    if Dossier.unscoped.filter(bid__in=bids).count() != size:
        sys.exit("A bid did not get exactly one dossier.")
    return seconds


def example_bids() -> list[Any]:
    from clustervet.accounts.models import Organisation
    from clustervet.paths import FIXTURES
    from procurement.services.folders import load_folder, load_prices
    from procurement.terms.folder import read_folder

    folder = read_folder(FIXTURES / "example-tender")
    load_prices(folder)
    return list(load_folder(folder, Organisation.objects.create(name="Benchmark")).bids.all())


def main() -> int:
    scale = options(__doc__).parse_args().scale
    size = max(4, round(DOSSIERS * scale))
    report = Report(f"A batch of {size} dossiers", scale)
    with servers() as variables, ExitStack() as processes:
        throwaway_home(**variables)
        from clustervet.celery import app
        from clustervet.operations.installation import migrate

        migrate()
        processes.enter_context(worker("ingest", "ingest"))
        bids = example_bids()
        for name in ("render-1", "render-2"):
            processes.enter_context(worker("render", name))
        wait_for(lambda: len(app.control.ping()) == 3)
        batch_seconds(bids, 4)
        second = {"queue": "render", "destination": ["celery@render-2"], "reply": True}
        turns = []
        for _ in range(TURNS):
            if not app.control.cancel_consumer(**second):
                sys.exit("The second worker did not stand aside.")
            alone = batch_seconds(bids, size)
            app.control.add_consumer(**second)
            turns.append((alone, batch_seconds(bids, size)))
    report.figure("One worker", median(one for one, _ in turns))
    report.figure("Two workers", median(two for _, two in turns))
    report.at_least("Two workers' speed against one's", median(a / b for a, b in turns), GOAL)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

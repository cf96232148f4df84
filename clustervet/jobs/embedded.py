"""Runs jobs in this process, for installations with no broker."""

import time

from clustervet.jobs import runner
from clustervet.jobs.models import UNFINISHED, Job
from clustervet.progress import step

POLL_SECONDS = 0.3
#: While a command waits for the last of its jobs.
_IMPATIENT_SECONDS = 0.05


def run_next() -> bool:
    """Run the oldest job that is due. Returns False if there was none."""
    job_id = runner.due_jobs().values_list("pk", flat=True).first()
    if job_id is not None:
        runner.run(job_id)
    return job_id is not None


def run_until_idle(doing: str = "Reading the files") -> None:
    """Return once every job has finished, including those that jobs queue."""
    unfinished = Job.unscoped.filter(status__in=UNFINISHED)
    with step(doing, total := unfinished.count()) as running:
        while left := unfinished.count():
            running.done = max(total - left, 0)
            if not run_next():
                time.sleep(_IMPATIENT_SECONDS)

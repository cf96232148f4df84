"""Runs the Celery tasks in this process, for installations with no broker."""

import time

from clustervet.jobs.celery_tasks import run_job
from clustervet.jobs.models import UNFINISHED, Job
from clustervet.jobs.runner import due_jobs

POLL_SECONDS = 0.3


def run_next() -> bool:
    """Run the oldest job that is due. Returns False if there was none."""
    job_id = due_jobs().values_list("pk", flat=True).first()
    if job_id is not None:
        run_job.apply([job_id], throw=True)
    return job_id is not None


def run_until_idle() -> None:
    """Return once every job has finished, including those that jobs queue."""
    while Job.unscoped.filter(status__in=UNFINISHED).exists():
        if not run_next():
            time.sleep(POLL_SECONDS)

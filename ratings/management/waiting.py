"""Lets a command see its jobs through, whether or not a server or worker is running."""

from time import sleep

from clustervet.jobs import runner
from clustervet.jobs.embedded import POLL_SECONDS
from clustervet.jobs.models import Job
from clustervet.progress import step, track


def finish(job: Job) -> None:
    """Run the job here, or wait for the worker that claimed it first."""
    with step(job.title):
        while True:
            runner.run(job.pk)
            job.refresh_from_db()
            if job.finished:
                return
            with step(job.progress_step or job.title, 100) as elsewhere:
                elsewhere.done = job.progress_percent
                sleep(POLL_SECONDS)


def finish_scoring(cluster_ids: set[int]) -> None:
    due = runner.due_jobs().filter(task="ratings.rescore")
    for job in track([job for job in due if job.arguments["cluster_id"] in cluster_ids], "Scoring"):
        finish(job)

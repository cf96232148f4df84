"""Lets a command see its jobs through, whether or not a server or worker is running."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep

from django.db import connection
from tqdm import tqdm

from clustervet.jobs import runner
from clustervet.jobs.embedded import POLL_SECONDS
from clustervet.jobs.models import Job


def finish(job: Job) -> None:
    """Run the job here, or wait for the worker that claimed it first."""
    while True:
        runner.run(job.pk)
        job.refresh_from_db()
        if job.finished:
            return
        sleep(POLL_SECONDS)


def finish_scoring(cluster_ids: set[int]) -> None:
    for job in runner.due_jobs().filter(task="ratings.rescore"):
        if job.arguments["cluster_id"] in cluster_ids:
            finish(job)


@contextmanager
def progress_bar(job: Job, title: str = "Reading") -> Iterator[None]:
    """Follows the job's row, and is drawn only on a terminal."""
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=100, desc=title, bar_format=layout, disable=None, leave=False) as bar:
        ended = threading.Event()

        def follow() -> None:
            while not bar.disable and not ended.wait(POLL_SECONDS):
                bar.n = Job.unscoped.get(pk=job.pk).progress_percent
                bar.refresh()
            connection.close()

        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

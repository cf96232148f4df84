"""Claims a job with a lease, runs it, and records how it ended."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from clustervet.errors import InputError
from clustervet.files.pdf import RenderError
from clustervet.files.store_faults import BUCKET_DOWN, DISK_FULL, BucketError, is_disk_full
from clustervet.jobs.limits import OutOfTime, time_limit
from clustervet.jobs.models import UNFINISHED, Job
from clustervet.jobs.positions import note_position
from clustervet.jobs.services import NotYetError, handler_for, publish
from clustervet.progress import watching

_log = logging.getLogger(__name__)
_WAIT_SECONDS = 2
PROGRESS_SECONDS = 0.5


def due_jobs() -> QuerySet[Job]:
    return Job.unscoped.filter(status__in=UNFINISHED, due_at__lte=timezone.now()).order_by("id")


def run(job_id: int) -> None:
    """Do nothing unless the job is due, so that a message delivered twice is harmless."""
    job = _claim(job_id)
    if job is None:
        return
    # Fences off a worker that comes back after losing its lease. A retry counts attempts anew.
    mine = Job.unscoped.filter(
        pk=job.pk, status=Job.Status.RUNNING, attempts=job.attempts, started_at=job.started_at
    )
    try:
        with _renewing_lease(mine), _reporting_progress(job, mine), time_limit():
            result = handler_for(job.task)(job, **job.arguments)
    except NotYetError:
        later = timezone.now() + timedelta(seconds=_WAIT_SECONDS)
        mine.update(status=Job.Status.QUEUED, attempts=F("attempts") - 1, due_at=later)
        publish(job, delay_seconds=_WAIT_SECONDS + 0.5)
    except OutOfTime:
        _log.exception("Job %s ran past its time limit", job.pk)
        # It may have been stopped in the middle of a query.
        connection.close()
        _finish(mine, Job.Status.FAILED, error="It ran past its time limit and was stopped.")
    except (OperationalError, InterfaceError) as error:
        if is_disk_full(error):
            _finish(mine, Job.Status.FAILED, error=_in_plain_words(error))
            return
        _log.exception("Job %s lost the database, and will run again", job.pk)
        # If this fails too, the lease lapses and brings the job back.
        connection.close_if_unusable_or_obsolete()
        mine.update(due_at=timezone.now() + timedelta(seconds=_WAIT_SECONDS))
    except Exception as error:
        if not isinstance(error, InputError):
            _log.exception("Job %s failed", job.pk)
        _finish(mine, Job.Status.FAILED, error=_in_plain_words(error))
    else:
        _finish(mine, Job.Status.DONE, result=result or {}, progress_percent=100)


def _claim(job_id: int) -> Job | None:
    due = due_jobs().filter(pk=job_id)
    limit = settings.CLUSTERVET_JOB_ATTEMPTS
    gave_up = f"Its worker stopped or lost the database {limit} times while running it."
    _finish(due.filter(attempts__gte=limit), Job.Status.FAILED, error=gave_up)
    claimed = due.update(
        status=Job.Status.RUNNING,
        attempts=F("attempts") + 1,
        started_at=timezone.now(),
        due_at=_lease_end(),
        progress_step="",
        progress_percent=0,
    )
    return Job.unscoped.get(pk=job_id) if claimed else None


def _finish(jobs: QuerySet[Job], status: Job.Status, **outcome: Any) -> None:
    jobs.update(status=status, finished_at=timezone.now(), progress_step="", **outcome)


def _in_plain_words(error: Exception) -> str:
    if isinstance(error, InputError | RenderError):
        return str(error)
    if is_disk_full(error):
        return str(DISK_FULL)
    if isinstance(error, BucketError):
        return str(BUCKET_DOWN)
    if isinstance(error, OSError) and error.strerror:
        return f"A file could not be read or written: {error.strerror}."
    return f"ClusterVet hit an unexpected {type(error).__name__}. The worker's log has the details."


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.CLUSTERVET_JOB_LEASE_SECONDS)


def _renewing_lease(mine: QuerySet[Job]) -> AbstractContextManager[None]:
    def renew() -> None:
        try:
            mine.update(due_at=_lease_end())
        except (DatabaseError, InterfaceError) as error:
            _log.warning("A job's lease was not renewed: %s", error)

    return _every(settings.CLUSTERVET_JOB_LEASE_SECONDS / 3, renew)


@contextmanager
def _reporting_progress(job: Job, mine: QuerySet[Job]) -> Iterator[None]:
    in_file, reported = connection.vendor == "sqlite", None

    def report() -> None:
        nonlocal reported
        if not (position := watch.position()) or position == reported:
            return
        with suppress(DatabaseError, InterfaceError):
            if in_file:
                note_position(job.pk, position)
            else:
                mine.update(
                    progress_step=position.title[:100], progress_percent=position.percent or 0
                )
            reported = position

    if connection.in_atomic_block:
        # Nobody else sees that it is running, and its row is locked.
        yield
        return
    try:
        with watching() as watch, _every(PROGRESS_SECONDS, report):
            yield
    finally:
        note_position(job.pk, None)


@contextmanager
def _every(seconds: float, write: Callable[[], None]) -> Iterator[None]:
    """On a connection of its own, so that others see it whatever transaction the job is in."""
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(seconds):
            try:
                write()
            finally:
                connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()

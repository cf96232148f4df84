"""Asking for background work, and naming the functions that do it."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from django.conf import settings
from django.db import transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Organisation, User
from clustervet.jobs.models import Job

#: Called as `function(job, **job.arguments)`. It may run twice, so it must be idempotent.
Handler = Callable[..., dict[str, Any] | None]

#: The Celery task that runs a job, given its id.
RUN_JOB = "clustervet.run_job"

_handlers: dict[str, Handler] = {}
_daily: dict[str, str] = {}
_log = logging.getLogger(__name__)

#: A request never waits long for Redis, since the sweep publishes whatever it could not.
_IMPATIENT = {"socket_connect_timeout": 1, "socket_timeout": 1, "max_retries": 0}
_REST_SECONDS = 5
_redis_rests_until: dict[str, float] = {}


class NotYetError(Exception):
    """Raised by a handler that waits for another job. It costs no attempt."""


def handler(task: str, *, daily: str = "") -> Callable[[Handler], Handler]:
    """Register a function of an app's `tasks` module under a name that job rows store.

    With `daily`, a job of that title runs it once each day, with no arguments.
    """

    def register(function: Handler) -> Handler:
        _handlers[task] = function
        if daily:
            _daily[task] = daily
        return function

    return register


def handler_for(task: str) -> Handler:
    if task not in _handlers:
        autodiscover_modules("tasks")
    return _handlers[task]


@transaction.atomic
def enqueue(
    task: str,
    arguments: dict[str, Any],
    *,
    title: str,
    owner: Organisation | None = None,
    requested_by: User | None = None,
    queue: Literal["ingest", "render"] = "ingest",
) -> Job:
    """Record a job, or return the same one if it is still waiting to start."""
    # The lock keeps a worker from starting that job before the caller's writes are committed.
    waiting = Job.objects.owned_by(owner).filter(status=Job.Status.QUEUED, task=task)
    job = waiting.filter(arguments=arguments).select_for_update().first()
    if job is None:
        job = Job.objects.create(
            task=task,
            arguments=arguments,
            title=title[:300],
            owner=owner,
            requested_by=requested_by,
            queue=queue,
        )
        job.just_queued = True
        transaction.on_commit(partial(publish, job))
    return job


def log_request(job: Job, about: Model | None, detail: str = "") -> Job:
    """For a job that someone asked for, as against one that follows from another deed."""
    if job.just_queued:
        log_activity(job.requested_by, "requested", about, detail or job.title)
    return job


def enqueue_daily() -> None:
    """Queue each daily task that has had no job yet today. Beat and `serve` both call this."""
    autodiscover_modules("tasks")
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    today = Job.unscoped.filter(task__in=_daily, created_at__gte=midnight)
    for task in _daily.keys() - set(today.values_list("task", flat=True)):
        enqueue(task, {}, title=_daily[task])


@transaction.atomic
def retry(job: Job, *, user: User | None = None) -> bool:
    """Queue a failed job again. Returns False if it had not failed."""
    queued = Job.unscoped.filter(pk=job.pk, status=Job.Status.FAILED).update(
        status=Job.Status.QUEUED,
        attempts=0,
        progress_percent=0,
        error="",
        finished_at=None,
        due_at=timezone.now(),
    )
    if queued:
        log_activity(user, "retried", job)
        transaction.on_commit(partial(publish, job))
    return bool(queued)


def publish(job: Job, *, delay_seconds: float = 0) -> None:
    """Tell the Celery workers. Embedded, there is no broker: the runner polls the table."""
    if not settings.REDIS_URL or time.monotonic() < _redis_rests_until.get(settings.REDIS_URL, 0):
        return
    from kombu.exceptions import OperationalError
    from kombu.pools import producers
    from redis import RedisError

    from clustervet.celery import app

    broker = app.connection_for_write(settings.REDIS_URL, transport_options=_IMPATIENT)
    try:
        with producers[broker].acquire(block=True) as producer:
            app.send_task(
                RUN_JOB,
                [job.pk],
                queue=job.queue,
                countdown=delay_seconds,
                retry=False,
                ignore_result=True,
                producer=producer,
            )
    except (OperationalError, RedisError) as error:
        # Otherwise a request that queues many jobs would wait once for each.
        _redis_rests_until[settings.REDIS_URL] = time.monotonic() + _REST_SECONDS
        _log.warning("Job %s waits for the next sweep, as Redis is down: %s", job.pk, error)

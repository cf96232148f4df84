"""The Celery app: `celery -A clustervet.celery worker` and `... beat`."""

import os
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clustervet.settings")

app = Celery("clustervet")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_queues={"ingest": {}, "render": {"routing_key": "render", "exchange": "render"}},
    task_default_queue="ingest",
)


# Workers import this module before Django is set up, so the tasks import their own needs.
@app.task(name="clustervet.run_job")
def run_job(job_id: int) -> None:
    from clustervet.jobs import runner

    runner.run(job_id)


@signals.worker_process_init.connect
def _limit_time(**_: object) -> None:
    from clustervet.jobs import limits

    limits.enforce()


@app.task(name="clustervet.sweep")
def sweep() -> None:
    """Publish every due job again, which recovers lost messages and dead workers."""
    from clustervet.jobs import runner, services

    services.enqueue_daily()
    for job in runner.due_jobs():
        services.publish(job)


@signals.worker_ready.connect
def _announce(sender: Any, **_: object) -> None:
    from clustervet.operations.heartbeats import keep_beating

    keep_beating(sender.app.amqp.queues.consume_from)


@signals.setup_logging.connect
def _keep_djangos_logging(**_: object) -> None:
    """With a receiver here, Celery leaves the handlers of `settings.LOGGING` in place."""

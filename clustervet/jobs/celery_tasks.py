"""What a Celery worker runs. Messages in Redis and beat's schedule hold these tasks' names."""

from typing import Any

from celery import signals
from kombu.transport.virtual import QoS

from clustervet.celery import app
from clustervet.jobs import limits, runner, services
from clustervet.jobs.heartbeats import keep_beating
from clustervet.jobs.signals import time_passed, worker_started

# Kombu 5.7 hands a running job's message back through the connection that it has just lost, and
# the error ends the worker. Nothing need be handed back, as the sweep publishes every due job.
QoS.restore_at_shutdown = False


@app.task(name=services.RUN_JOB)
def run_job(job_id: int) -> None:
    runner.run(job_id)


@app.task(name="clustervet.sweep")
def sweep() -> None:
    """Publish every due job again, which recovers lost messages and dead workers."""
    services.enqueue_daily()
    time_passed.send(None)
    for job in runner.due_jobs():
        services.publish(job)


@signals.worker_process_init.connect
def _limit_time(**_: object) -> None:
    limits.enforce()


@signals.worker_ready.connect
def _announce(sender: Any, **_: object) -> None:
    keep_beating(sender.app.amqp.queues.consume_from)
    worker_started.send(None)

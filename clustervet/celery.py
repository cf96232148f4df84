"""The Celery app: `celery -A clustervet.celery worker` and `... beat`."""

import os

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "clustervet.settings")

# A worker imports the tasks once it has set Django up.
app = Celery("clustervet", include=["clustervet.jobs.celery_tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(
    task_queues={"ingest": {}, "render": {"routing_key": "render", "exchange": "render"}},
    task_default_queue="ingest",
)


@signals.setup_logging.connect
def _keep_djangos_logging(**_: object) -> None:
    """With a receiver here, Celery leaves the handlers of `settings.LOGGING` in place."""

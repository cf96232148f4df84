"""Workers say that they are alive, so that a dead one is noticed before work piles up."""

import logging
import threading
import time
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from clustervet.jobs.models import Heartbeat

QUEUES = ("ingest", "render")
_log = logging.getLogger(__name__)


def served_queues() -> set[str]:
    since = timezone.now() - timedelta(seconds=settings.CLUSTERVET_JOB_LEASE_SECONDS)
    return set(Heartbeat.objects.filter(seen_at__gte=since).values_list("queue", flat=True))


def beat(queues: Iterable[str]) -> None:
    beats = [Heartbeat(queue=queue, seen_at=timezone.now()) for queue in queues]
    Heartbeat.objects.bulk_create(
        beats, update_conflicts=True, unique_fields=["queue"], update_fields=["seen_at"]
    )


def keep_beating(queues: Iterable[str] = QUEUES) -> None:
    """From a thread, so that a long job does not look like a dead worker."""
    served = tuple(queues)

    def loop() -> None:
        while True:
            try:
                beat(served)
            except Error as error:
                _log.warning("A worker's heartbeat was not recorded: %s", error)
            finally:
                connection.close()
            time.sleep(settings.CLUSTERVET_JOB_LEASE_SECONDS / 3)

    threading.Thread(target=loop, daemon=True).start()

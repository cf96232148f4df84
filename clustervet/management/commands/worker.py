import logging
import signal
import time
from typing import Any

from django.db import InterfaceError, OperationalError, close_old_connections

from clustervet.jobs import limits
from clustervet.jobs.embedded import POLL_SECONDS, run_next
from clustervet.jobs.heartbeats import keep_beating
from clustervet.jobs.services import enqueue_daily
from clustervet.jobs.signals import time_passed, worker_started
from clustervet.management import base

_log = logging.getLogger(__name__)


class Command(base.Command):
    help = "Run jobs from the database, with no broker. `serve` starts one of these itself."
    # It shares a terminal with the log. The pages show its jobs.
    shows_progress = False

    def handle(self, *args: Any, **options: Any) -> None:
        # Stopping in the middle of a job is safe: it runs again when its lease lapses.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        keep_beating()
        next_look = 0.0
        limits.enforce()
        while True:
            try:
                if not next_look:
                    worker_started.send(None)
                if time.monotonic() >= next_look:
                    enqueue_daily()
                    time_passed.send(None)
                    next_look = time.monotonic() + 60
                if not run_next():
                    time.sleep(POLL_SECONDS)
            except (OperationalError, InterfaceError) as error:
                _log.warning("Waiting for the database: %s", error)
                close_old_connections()
                time.sleep(2)

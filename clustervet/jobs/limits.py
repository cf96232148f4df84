"""Stops a job that runs too long, in the embedded worker and in Celery's alike.

Celery's own soft limit raises an `Exception`, which a reader would report as a damaged file.
"""

import faulthandler
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

#: How long a job has to unwind, before its process is ended.
_GRACE_SECONDS = 60
_STDERR = 2


class OutOfTime(BaseException):
    """Not an `Exception`, so that no handler takes it for a fault in its input."""


def enforce() -> None:
    """Turn the limit on. Only for worker processes, which are started again if they end."""
    signal.signal(signal.SIGALRM, _interrupt)


@contextmanager
def time_limit() -> Iterator[None]:
    """A job that runs another inside it is not charged for that one's time."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGALRM) is not _interrupt:
        yield
        return
    outer_seconds = _allow(settings.CLUSTERVET_JOB_TIME_LIMIT_SECONDS)
    try:
        yield
    finally:
        _allow(outer_seconds)


def _allow(seconds: float) -> float:
    """Set the clock, or stop it with 0. Returns the time that was left on it."""
    left, _ = signal.setitimer(signal.ITIMER_REAL, seconds)
    if seconds:
        # This needs no interpreter lock, so it also ends a job that is stuck in native code.
        faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True, file=_STDERR)
    else:
        faulthandler.cancel_dump_traceback_later()
    return left


def _interrupt(*_: object) -> None:
    raise OutOfTime

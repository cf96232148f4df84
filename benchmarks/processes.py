"""The product's real processes on loopback, for the goals that are about a whole installation."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from shutil import which
from tempfile import TemporaryFile
from typing import Any

from tests.servers import PostgreSQL, Redis, running


@contextmanager
def servers() -> Iterator[dict[str, str]]:
    """The variables that name a private PostgreSQL and a private Redis."""
    if not which("redis-server"):
        sys.exit("Not measured: this needs redis-server and PostgreSQL's server.")
    with PostgreSQL() as database, Redis() as redis:
        yield {"DATABASE_URL": database.new_database(), "REDIS_URL": redis.url}


@contextmanager
def module(*command: str, **options: Any) -> Iterator[None]:
    """Runs `python -m`. Its log is shown only if it holds a traceback."""
    with TemporaryFile("w+") as log:
        try:
            with running([sys.executable, "-m", *command], stdout=log, stderr=log, **options):
                yield
        finally:
            log.seek(0)
            if "Traceback" in (text := log.read()):
                print(text, file=sys.stderr)


def worker(queue: str, name: str, **options: Any) -> AbstractContextManager[Any]:
    """A Celery worker that runs one job at a time."""
    command = f"celery -A clustervet.celery worker --queues {queue} -c 1 -n {name}"
    return module(*command.split(), **options)

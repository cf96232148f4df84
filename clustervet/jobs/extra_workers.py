"""Processes that share a command's slow jobs with it, on the cores that would stand idle.

Each is started afresh, as forking is not safe on macOS. Jobs are claimed as by any worker, so the
command itself runs those that none has taken.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

import django

from clustervet.collector import collect_seldom, kept_for_good
from clustervet.tethered import start_child

#: Called with the ids of committed jobs.
Share = Callable[[Iterable[int]], None]

#: More would wait on the command's own, serial work.
_MOST = 3
_BYTES_FOR_EACH_PROCESS = 500_000_000
_CONTAINER = Path("/sys/fs/cgroup")


@contextmanager
def extra_workers(most: int = _MOST, *, warm_up: Callable[[], None]) -> Iterator[Share]:
    """Each calls `warm_up` while it waits for jobs. None outlives the block."""
    with ExitStack() as stack:
        count = min(most, _MOST, room_for_processes() - 1)
        pipes = [stack.enter_context(_worker(warm_up)) for _ in range(count)]

        def share(job_ids: Iterable[int]) -> None:
            lines = "".join(f"{job_id}\n" for job_id in job_ids).encode()
            for pipe in pipes:
                with suppress(BrokenPipeError):
                    os.write(pipe, lines)

        yield share


def room_for_processes() -> int:
    """How many can work at once, within a container's limits."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    room = [
        cores,
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _BYTES_FOR_EACH_PROCESS,
    ]
    # Where there is no limit, the file is missing or says "max".
    with suppress(OSError, ValueError):
        quota, period = map(int, (_CONTAINER / "cpu.max").read_text().split())
        room.append(round(quota / period))
    with suppress(OSError, ValueError):
        room.append(int((_CONTAINER / "memory.max").read_text()) // _BYTES_FOR_EACH_PROCESS)
    return max(min(room), 1)


@contextmanager
def _worker(warm_up: Callable[[], None]) -> Iterator[int]:
    with ExitStack() as stack:
        # It is killed, not asked, so its temporary files are the command's to delete.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="clustervet-worker-"))
        theirs, ours = os.pipe()
        stack.callback(os.close, ours)
        try:
            child = start_child(
                __name__,
                str(theirs),
                f"{warm_up.__module__}:{warm_up.__qualname__}",
                pass_fds=[theirs],
                variables={"TMPDIR": scratch},
                # Ctrl-C then reaches the command alone.
                own_session=True,
            )
        finally:
            os.close(theirs)
        stack.enter_context(child)
        stack.callback(child.kill)
        yield ours


def _work(pipe: str, warm_up: str) -> None:
    collect_seldom()
    with kept_for_good():
        django.setup()
        from clustervet.jobs import runner

        resolve_name(warm_up)()
    with os.fdopen(int(pipe)) as job_ids:
        for line in job_ids:
            runner.run(int(line))


if __name__ == "__main__":
    _work(*sys.argv[1:])

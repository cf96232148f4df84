"""Draws the progress of a command on standard error, if that is a terminal."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from clustervet.progress import Watch, watching

if TYPE_CHECKING:
    from tqdm import tqdm

#: Work that ends sooner draws nothing, and does not wait for tqdm to be imported.
DELAY_SECONDS = 1.0
REDRAW_SECONDS = 0.2
_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
_UNCOUNTED = "{desc}: {elapsed}"

_drawing = threading.RLock()
_bar: "tqdm[NoReturn] | None" = None


@contextmanager
def progress_bar() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    ended = threading.Event()
    with watching() as watch:
        thread = threading.Thread(target=_follow, args=(watch, ended), daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()


@contextmanager
def bar_cleared() -> Iterator[None]:
    """For writing to the terminal. The bar comes back below what was written."""
    with _drawing:
        if _bar is not None:
            _bar.clear()
        yield


def _follow(watch: Watch, ended: threading.Event) -> None:
    due = time.monotonic() + DELAY_SECONDS
    while not ended.wait(REDRAW_SECONDS):
        if time.monotonic() >= due:
            _draw(watch)
    _remove()


def _draw(watch: Watch) -> None:
    global _bar
    from tqdm import tqdm

    with _drawing:
        if (position := watch.position()) is None:
            _remove()
            return
        layout = _UNCOUNTED if position.percent is None else _COUNTED
        if _bar is None:
            # Its own lock is one between processes, which on macOS starts another to clean up.
            tqdm.set_lock(_drawing)
            tqdm.monitor_interval = 0
            _bar = tqdm(
                desc=position.title, total=100, bar_format=layout, leave=False, dynamic_ncols=True
            )
        _bar.desc, _bar.n, _bar.bar_format = position.title, position.percent or 0, layout
        _bar.refresh()


def _remove() -> None:
    global _bar
    with _drawing:
        if _bar is not None:
            _bar.close()
        _bar = None

"""Spares work that makes many objects the cost of collecting garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Records hold no cycles, yet making them sets off searches of the whole heap."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def kept_for_good() -> Iterator[None]:
    """For imports. Modules live as long as the process, so no collection need walk them."""
    with collector_paused():
        yield
        gc.freeze()


def collect_seldom() -> None:
    """For a process that soon ends. By default a third of a migration goes on collecting."""
    gc.set_threshold(50_000)

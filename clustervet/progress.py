"""Long work says how far it is. A terminal or a job's row shows it; otherwise it costs nothing.

A step inside another divides the outer one's present item, so a loop need not know its callers.
"""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

_Item = TypeVar("_Item")


@dataclass(eq=False)
class Step:
    title: str
    #: None while the amount of work is not known.
    total: float | None = None
    done: float = 0


@dataclass(frozen=True)
class Position:
    title: str
    percent: int | None


@dataclass
class Watch:
    """The steps that are open, outermost first. Another thread may ask for their `position`."""

    steps: list[Step] = field(default_factory=list)
    _furthest: tuple[Step | None, int] = (None, 0)

    def position(self) -> Position | None:
        """Of the outermost step that counts several items, or else the innermost."""
        steps = list(self.steps)
        counted = [(each, each.total) for each in steps if each.total and each.total > 1]
        if not counted:
            return Position(steps[-1].title, None) if steps else None
        share = 0.0
        for each, total in reversed(counted):
            share = min((each.done + share) / total, 1)
        # One item may hold several loops, and the figure must not fall as the next begins.
        outermost, (last, floor) = counted[0][0], self._furthest
        percent = max(int(100 * share), floor if last is outermost else 0)
        self._furthest = outermost, percent
        return Position(outermost.title, percent)


_watches: ContextVar[tuple[Watch, ...]] = ContextVar("watches", default=())


@contextmanager
def watching() -> Iterator[Watch]:
    """Follow the steps that this thread opens within the block."""
    watch = Watch()
    token = _watches.set((*_watches.get(), watch))
    try:
        yield watch
    finally:
        _watches.reset(token)


@contextmanager
def step(title: str, total: float | None = None) -> Iterator[Step]:
    """With a `total`, raise the step's `done` as the work goes on."""
    opened, watches = Step(title, total), _watches.get()
    for watch in watches:
        watch.steps.append(opened)
    try:
        yield opened
    finally:
        for watch in watches:
            watch.steps.remove(opened)


def track(items: Iterable[_Item], title: str, total: int | None = None) -> Iterator[_Item]:
    """Each item is one unit of work. Give the `total` of items that have no length."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with step(title, total) as counting:
        for item in items:
            yield item
            counting.done += 1

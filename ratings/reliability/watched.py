"""What several logs watched together, with time that they share counted once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from ratings.hardware.identity import count_nodes
from ratings.records import Window


@dataclass(frozen=True)
class Watched:
    start: datetime
    end: datetime
    nodes: int
    #: Of every log that says which nodes it covered.
    names: frozenset[str] = frozenset()
    #: The largest fleet of a log that does not.
    unnamed: int = 0


def watched_spans(windows: Sequence[Window]) -> list[Watched]:
    """In order. Named nodes add up; a fleet with no names may hold any that is smaller."""
    edges = sorted({edge for window in windows for edge in (window.start, window.end)})
    waiting = sorted(windows, key=lambda each: each.start, reverse=True)
    spans = []
    active: list[Window] = []
    counts: dict[frozenset[str], tuple[frozenset[str], int]] = {}
    for start, end in pairwise(edges):
        while waiting and waiting[-1].start <= start:
            active.append(waiting.pop())
        active = [each for each in active if start < each.end]
        names = frozenset().union(*(each.names for each in active))
        # Monitoring names the same fleet day after day, so each is kept and counted once.
        if names not in counts:
            counts[names] = names, count_nodes(names)
        names, named = counts[names]
        unnamed = max((each.nodes for each in active if not each.names), default=0)
        if nodes := max(unnamed, named):
            spans.append(Watched(start, end, nodes, names, unnamed))
    return spans


def steady_spans(spans: Iterable[Watched]) -> list[Watched]:
    """Neighbours with the same number of nodes become one, which keeps only that number."""
    joined: list[Watched] = []
    for span in spans:
        if joined and (joined[-1].end, joined[-1].nodes) == (span.start, span.nodes):
            joined[-1] = replace(joined[-1], end=span.end)
        else:
            joined.append(Watched(span.start, span.end, span.nodes))
    return joined


def unbroken_from(moment: datetime, windows: Iterable[Window]) -> list[Window]:
    """Those that carry the watch on from a moment with no gap. The last of them ends last."""
    chain = []
    for window in sorted(windows, key=lambda each: (each.start, each.end)):
        if window.start <= moment < window.end:
            chain.append(window)
            moment = window.end
    return chain

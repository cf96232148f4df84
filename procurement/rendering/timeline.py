"""A running month by node: when each was down, excluded or unwatched."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from clustervet import charts
from clustervet.templatetags.figures import duration
from procurement.contracts.live import LiveMonth
from procurement.contracts.period import midnight

MOST_LANES = 30
_STAGES = ("Down", "Down, but not counted", "Unwatched")
_TONES: tuple[charts.Tone, ...] = ("alert", "sand", "grey")
#: Beyond this many nodes with the same gap, it is drawn once.
_SHARED_BY = 8


def lanes_of(live: LiveMonth) -> list[charts.Lane]:
    """Most downtime first, and only the nodes to which something happened."""
    spans: defaultdict[str, list[charts.Span]] = defaultdict(list)
    shared = Counter(gap for gaps in live.unwatched.values() for gap in gaps)
    for node, gaps in live.unwatched.items():
        for gap in gaps:
            label = node if shared[gap] < _SHARED_BY else f"{shared[gap]:,} nodes"
            if (span := _span(*gap, stage=2)) not in spans[label]:
                spans[label].append(span)
    down: Counter[str] = Counter()
    for each in live.downs:
        node, excluded = each.entry.incident.node or "No node named", each.entry.excluded_because
        spans[node].append(_span(each.start, each.end, stage=int(bool(excluded))))
        down[node] += 0 if excluded else round(3600 * (each.entry.hours or 0))
    return [
        charts.Lane(node, tuple(spans[node]), duration(down[node] / 3600) if down[node] else "")
        for node in sorted(spans, key=lambda node: (-down[node], node))
    ]


def _span(start: datetime, end: datetime, *, stage: int) -> charts.Span:
    # A short one would be too thin to see, so it is a point.
    seen = end if end - start >= timedelta(hours=2) else start
    return charts.Span(start.timestamp(), seen.timestamp(), stage)


def timeline(live: LiveMonth, lanes: list[charts.Lane], width: float) -> charts.Chart | None:
    month, zone = live.so_far, ZoneInfo(live.so_far.timezone)
    first, last = (each.astimezone(zone).date() for each in (month.start, live.as_of))
    count = (last - first).days + 2
    every = -(-count // (10 if width > charts.HALF_WIDTH else 4))
    days = (first + timedelta(n) for n in range(0, count, every))
    return charts.timeline(
        "Each node's outages and unwatched time this month",
        lanes[:MOST_LANES],
        stages=_STAGES,
        tones=_TONES,
        ticks=[(midnight(day, zone).timestamp(), f"{day.day} {day:%b}") for day in days],
        width=width,
    )

"""Charts of stretches along one axis: ranges with a marker, and timelines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle

from clustervet.charts.drawing import INK, MUTED, WIDTH, Canvas, Chart, Tone, widest
from clustervet.charts.scales import Scale, nice_ticks

_STAGE_TONES: tuple[Tone, ...] = ("warm", "light", "dark", "sand", "mid")


@dataclass(frozen=True)
class Range:
    label: str
    low: float
    high: float
    middle: float | None = None
    marker: float | None = None
    text: str = ""


@dataclass(frozen=True)
class Span:
    """`stage` indexes the timeline's stages. A span of no length is drawn as a point."""

    start: float
    end: float
    stage: int = 0


@dataclass(frozen=True)
class Lane:
    label: str
    spans: tuple[Span, ...]
    text: str = ""


def ranges(
    title: str,
    rows: Sequence[Range],
    show: Callable[[float], str],
    *,
    band: str,
    marker: str,
    width: float = WIDTH,
) -> Chart | None:
    """`band` and `marker` name the two in the legend."""
    if not rows:
        return None
    canvas = Canvas(title, width)
    keys: list[tuple[str, Tone, str]] = [(band, "light", "box"), (marker, "warm", "diamond")]
    canvas.legend(keys if any(row.marker is not None for row in rows) else keys[:1])
    gutter = canvas.gutter(row.label for row in rows)
    ticks = nice_ticks((v for r in rows for v in (r.low, r.high, r.marker) if v is not None), 6)
    x = Scale(ticks[0], ticks[-1], gutter + 8, width - widest(row.text for row in rows) - 16)
    top = canvas.y
    for row in rows:
        middle = canvas.row(row.label, gutter)
        canvas.box(x(row.low), x(row.high), middle, "light")
        if row.middle is not None:
            canvas.rule(x(row.middle), middle - 6, x(row.middle), middle + 6, INK)
        if row.marker is not None:
            canvas.diamond(x(row.marker), middle, "warm", 7)
        canvas.text(row.text, width, middle, "end")
    canvas.axis([(x(tick), show(tick)) for tick in ticks], top)
    return canvas.chart()


def timeline(
    title: str,
    lanes: Sequence[Lane],
    *,
    stages: Sequence[str],
    ticks: Sequence[tuple[float, str]],
    tones: Sequence[Tone] = _STAGE_TONES,
    width: float = WIDTH,
) -> Chart | None:
    """The axis covers every span and every tick. None if there is no span."""
    spans = [span for lane in lanes for span in lane.spans]
    if not spans:
        return None
    canvas = Canvas(title, width)
    tones = [tone for _, tone in zip(stages, cycle(tones))]
    canvas.legend((stages[n], tones[n], "box") for n in sorted({span.stage for span in spans}))
    gutter = canvas.gutter(lane.label for lane in lanes)
    along = [at for at, _ in ticks] + [at for span in spans for at in (span.start, span.end)]
    x = Scale(min(along), max(along), gutter + 6, width - widest(a.text for a in lanes) - 14)
    top = canvas.y
    for lane in lanes:
        middle = canvas.row(lane.label, gutter)
        for span in lane.spans:
            if span.start == span.end:
                canvas.diamond(x(span.start), middle, tones[span.stage])
            else:
                canvas.box(x(span.start), x(span.end), middle, tones[span.stage], 10)
        canvas.text(lane.text, width, middle, "end", MUTED)
    canvas.axis([(x(at), text) for at, text in ticks], top)
    return canvas.chart()

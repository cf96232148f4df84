"""Charts of horizontal bars, which leave room for long names in any language."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import inf

from clustervet.charts.drawing import (
    COLOURS,
    MUTED,
    PAPER,
    WIDTH,
    Canvas,
    Chart,
    Shape,
    Tone,
    path_through,
    widest,
)
from clustervet.charts.scales import Scale


@dataclass(frozen=True)
class Bar:
    """A value of None draws no bar, only `text`, which should then say that it is unknown."""

    label: str
    value: float | None
    text: str
    tone: Tone = "dark"
    #: The bar is drawn shorter than its figure, with a break in it.
    broken: bool = False


@dataclass(frozen=True)
class Step:
    """A change in a waterfall, or with `total` a level reached."""

    label: str
    value: float
    text: str
    total: bool = False
    tone: Tone | None = None


@dataclass(frozen=True)
class Stack:
    """One value for each of the chart's parts, in their order."""

    label: str
    values: tuple[float, ...]
    text: str


@dataclass(frozen=True)
class Swing:
    """The outcome with one input at each end of its range."""

    label: str
    low: float
    high: float


def bars(
    title: str, rows: Sequence[Bar], *, mark: tuple[float, str] | None = None, width: float = WIDTH
) -> Chart | None:
    """`mark` rules a named line across the bars. None if no value is known."""
    known = [row.value for row in rows if row.value is not None]
    if not known:
        return None
    canvas = Canvas(title, width)
    gutter = canvas.gutter(row.label for row in rows)
    x = _scale(canvas, gutter, [*known, mark[0] if mark else 0], (row.text for row in rows))
    if mark:
        canvas.text(mark[1], x(mark[0]), canvas.y + 6, "middle", COLOURS["dark"], bold=True)
        canvas.y += 14
    top = canvas.y
    for row in rows:
        middle = canvas.row(row.label, gutter)
        if row.value:
            canvas.box(x(0), x(row.value), middle, row.tone)
        if row.value and row.broken:
            for at in (x(row.value) - 22, x(row.value) - 16):
                slash = path_through([(at - 2, middle + 7), (at + 2, middle - 7)])
                canvas.shapes.append(Shape(slash, "none", PAPER, 2.5))
        # A marked chart keeps its figures in a column, clear of the line.
        end = x.end if mark else x(max(row.value or 0, 0))
        if row.value is None:
            canvas.text(row.text, end + 5, middle, colour=MUTED)
        else:
            canvas.text(row.text, end + 5, middle)
    canvas.rule(x(0), top, x(0), canvas.y, MUTED)
    if mark:
        canvas.rule(x(mark[0]), top, x(mark[0]), canvas.y, COLOURS["dark"])
    return canvas.chart()


def funnel(
    title: str, stages: Sequence[Bar], *, needed: tuple[float, str], width: float = WIDTH
) -> Chart | None:
    """Stages against what is needed. Those that fall short stand out.

    A stage of more than three times the need is drawn broken, or it would flatten the rest.
    """
    longest = 3 * needed[0] if needed[0] > 0 else inf
    toned = [
        Bar(
            stage.label,
            stage.value and min(stage.value, longest),
            stage.text,
            "warm" if (stage.value or 0) < needed[0] else "light",
            broken=(stage.value or 0) > longest,
        )
        for stage in stages
    ]
    return bars(title, toned, mark=needed, width=width)


def waterfall(
    title: str,
    steps: Sequence[Step],
    *,
    legend: Sequence[tuple[str, Tone]] = (),
    width: float = WIDTH,
) -> Chart | None:
    if not steps:
        return None
    level, spans = 0.0, []
    for step in steps:
        start = 0 if step.total else level
        level = start + step.value
        spans.append((start, level))
    canvas = Canvas(title, width)
    canvas.legend((name, tone, "box") for name, tone in legend)
    gutter = canvas.gutter(step.label for step in steps)
    x = _scale(canvas, gutter, [end for _, end in spans], (step.text for step in steps))
    above: tuple[float, float] | None = None
    for step, (start, end) in zip(steps, spans, strict=True):
        middle = canvas.row(step.label, gutter, bold=step.total)
        if above:
            canvas.rule(*above, above[0], middle - 6, COLOURS["grey"])
        canvas.box(x(start), x(end), middle, step.tone or ("dark" if step.total else "light"))
        canvas.text(step.text, x(max(start, end)) + 5, middle, bold=step.total)
        above = x(end), middle + 6
    return canvas.chart()


def stacked_bars(
    title: str,
    parts: Sequence[str],
    rows: Sequence[Stack],
    *,
    tones: Sequence[Tone] = tuple(COLOURS),
    width: float = WIDTH,
) -> Chart | None:
    """Values must not be negative. A part that is nothing in every row is left out."""
    if not any(value > 0 for row in rows for value in row.values):
        return None
    used = [
        (n, part, tone)
        for n, (part, tone) in enumerate(zip(parts, cycle(tones)))
        if any(row.values[n] > 0 for row in rows)
    ]
    canvas = Canvas(title, width)
    canvas.legend((part, tone, "box") for _, part, tone in used)
    gutter = canvas.gutter(row.label for row in rows)
    x = _scale(canvas, gutter, [sum(row.values) for row in rows], (row.text for row in rows))
    for row in rows:
        middle, level = canvas.row(row.label, gutter), 0.0
        for n, _, tone in used:
            if row.values[n] > 0:
                canvas.box(x(level), x(level + row.values[n]), middle, tone)
                level += row.values[n]
        canvas.text(row.text, x(level) + 5, middle)
    return canvas.chart()


def tornado(
    title: str,
    base: float,
    swings: Sequence[Swing],
    show: Callable[[float], str],
    *,
    width: float = WIDTH,
) -> Chart | None:
    """The widest swing comes first."""
    if not swings:
        return None
    canvas = Canvas(title, width)
    gutter = canvas.gutter(swing.label for swing in swings)
    values = [base, *(end for swing in swings for end in (swing.low, swing.high))]
    room = widest(map(show, values)) + 7
    x = Scale(min(values), max(values), gutter + room, width - room)
    canvas.text(show(base), x(base), canvas.y + 6, "middle", bold=True)
    canvas.y += 14
    top = canvas.y
    for swing in sorted(swings, key=lambda swing: -abs(swing.high - swing.low)):
        middle = canvas.row(swing.label, gutter)
        low, high = sorted((swing.low, swing.high))
        if low < base:
            canvas.box(x(low), x(min(base, high)), middle, "light")
        if high > base:
            canvas.box(x(max(base, low)), x(high), middle, "warm")
        canvas.text(show(low), x(min(low, base)) - 5, middle, "end")
        canvas.text(show(high), x(max(high, base)) + 5, middle)
    canvas.rule(x(base), top, x(base), canvas.y, MUTED)
    return canvas.chart()


def _scale(canvas: Canvas, gutter: float, values: Sequence[float], texts: Iterable[str]) -> Scale:
    low, high = min(0, *values), max(0, *values)
    end = max(gutter + 20, canvas.width - widest(texts) - 7)
    return Scale(low, high if high > low else 1, gutter, end)

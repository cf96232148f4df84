"""The shapes that every chart is made of, and the parts that charts share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from clustervet.charts.text import shortened, text_width, wrapped

#: In CSS pixels: the text width of an A4 report, and one of two columns.
WIDTH = 672
HALF_WIDTH = 326
FONT_SIZE = 10.5
ROW_HEIGHT = 19

Tone = Literal["dark", "mid", "light", "pale", "warm", "sand", "alert", "grey"]
Anchor = Literal["start", "middle", "end"]
INK, MUTED, GRID, PAPER = "#1b2430", "#566170", "#dde2e8", "#ffffff"
#: In this order, neighbours differ in lightness, so a stack still reads in greyscale.
COLOURS: dict[Tone, str] = {
    "dark": "#17365d",
    "light": "#a9c0da",
    "warm": "#b8651b",
    "pale": "#e1e9f2",
    "mid": "#4f79a8",
    "sand": "#efcf9f",
    "alert": "#8f1d21",
    "grey": "#a3aab3",
}


@dataclass(frozen=True)
class Shape:
    """`path` is SVG path data."""

    path: str
    fill: str = "none"
    stroke: str = "none"
    stroke_width: float = 1
    dashes: str = ""


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    anchor: Anchor = "start"
    colour: str = INK
    bold: bool = False

    @property
    def extent(self) -> tuple[float, float]:
        width = text_width(self.text, FONT_SIZE)
        left = self.x - width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return left, left + width


@dataclass(frozen=True)
class Chart:
    """`title` says in a sentence what the chart shows; screen readers read it out."""

    title: str
    width: float
    height: float
    shapes: tuple[Shape, ...]
    labels: tuple[Label, ...]
    font_size: float = FONT_SIZE


def path_through(points: Iterable[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)


def widest(texts: Iterable[str]) -> float:
    return max((text_width(text, FONT_SIZE) for text in texts), default=0)


class Canvas:
    """Collects shapes from the top down. `y` is where the next part begins."""

    def __init__(self, title: str, width: float) -> None:
        self.title, self.width = title, width
        self.y = 2.0
        self.shapes: list[Shape] = []
        self.labels: list[Label] = []

    def chart(self) -> Chart:
        height = round(self.y + 3)
        return Chart(self.title, self.width, height, tuple(self.shapes), tuple(self.labels))

    def box(self, x1: float, x2: float, middle: float, tone: Tone, height: float = 12) -> None:
        top, bottom = middle - height / 2, middle + height / 2
        path = path_through([(x1, top), (x2, top), (x2, bottom), (x1, bottom)]) + "Z"
        edge = COLOURS["light" if tone == "pale" else tone]
        self.shapes.append(Shape(path, COLOURS[tone], edge, 0.5))

    def rule(self, x1: float, y1: float, x2: float, y2: float, colour: str = GRID) -> None:
        self.shapes.append(Shape(path_through([(x1, y1), (x2, y2)]), "none", colour, 0.8))

    def diamond(self, x: float, y: float, tone: Tone, size: float = 5.5) -> None:
        path = path_through([(x, y - size), (x + size, y), (x, y + size), (x - size, y)]) + "Z"
        self.shapes.append(Shape(path, COLOURS[tone], PAPER, 0.8))

    def text(
        self,
        text: str,
        x: float,
        middle: float,
        anchor: Anchor = "start",
        colour: str = INK,
        *,
        bold: bool = False,
    ) -> None:
        """Moves the text sideways as far as it takes to stay on the canvas."""
        text = shortened(text, self.width - 2, FONT_SIZE)
        left, right = Label(text, x, 0, anchor).extent
        x += max(0, 0.5 - left) - max(0, right + 0.5 - self.width)
        if text:
            baseline = round(middle + FONT_SIZE * 0.35, 1)
            self.labels.append(Label(text, round(x, 1), baseline, anchor, colour, bold))

    def gutter(self, labels: Iterable[str]) -> float:
        """Where the plot begins, to the right of the rows' labels."""
        return min(widest(labels) + 9, self.width * (0.5 if self.width >= WIDTH else 0.42))

    def row(self, label: str, gutter: float, *, bold: bool = False) -> float:
        """Starts a row under the last one, and returns its middle."""
        parts = wrapped(label, gutter - 8, FONT_SIZE, 2)
        height = ROW_HEIGHT + 9 * (len(parts) - 1)
        middle = self.y + height / 2
        for n, part in enumerate(parts):
            self.text(part, 0, middle + 12 * (n - (len(parts) - 1) / 2), bold=bold)
        self.y += height
        return middle

    def legend(self, entries: Iterable[tuple[str, Tone, str]]) -> None:
        """An entry's third item is "box", "diamond", or a line's dashes."""
        x, drawn = 1.0, False
        for name, tone, mark in entries:
            shown = shortened(name, self.width - 30, FONT_SIZE)
            lead = 15 if mark in ("box", "diamond") else 25
            needed = lead + text_width(shown, FONT_SIZE)
            if x + needed > self.width:
                x, self.y = 1, self.y + 15
            middle = self.y + 7
            if mark == "box":
                self.box(x, x + 10, middle, tone, 10)
            elif mark == "diamond":
                self.diamond(x + 5, middle, tone)
            else:
                path = path_through([(x, middle), (x + 20, middle)])
                self.shapes.append(Shape(path, "none", COLOURS[tone], 1.8, mark))
            self.text(shown, x + lead, middle, colour=MUTED)
            x, drawn = x + needed + 10, True
        self.y += 21 if drawn else 0

    def axis(self, ticks: Sequence[tuple[float, str]], top: float, *, grid: bool = True) -> None:
        """Labels positions under the plot, leaving out a label that would touch the last."""
        edge = -99.0
        for x, text in ticks:
            before = len(self.labels)
            self.text(text, x, self.y + 11, "middle", MUTED)
            if len(self.labels) == before or self.labels[-1].extent[0] < edge + 4:
                del self.labels[before:]
                continue
            edge = self.labels[-1].extent[1]
            path = path_through([(x, top if grid else self.y), (x, self.y + 3)])
            self.shapes.insert(0, Shape(path, "none", GRID if grid else MUTED, 0.8))
        self.y += 17

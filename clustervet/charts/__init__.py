"""Chart geometry. Each function returns a `Chart`, which `{% chart %}` draws as SVG."""

from clustervet.charts.bars import (
    Bar,
    Stack,
    Step,
    Swing,
    bars,
    funnel,
    stacked_bars,
    tornado,
    waterfall,
)
from clustervet.charts.drawing import HALF_WIDTH, WIDTH, Chart, Tone
from clustervet.charts.lines import Band, Series, lines
from clustervet.charts.spans import Lane, Range, Span, ranges, timeline

__all__ = [
    "HALF_WIDTH",
    "WIDTH",
    "Band",
    "Bar",
    "Chart",
    "Lane",
    "Range",
    "Series",
    "Span",
    "Stack",
    "Step",
    "Swing",
    "Tone",
    "bars",
    "funnel",
    "lines",
    "ranges",
    "stacked_bars",
    "timeline",
    "tornado",
    "waterfall",
]

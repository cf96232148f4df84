import re
from itertools import combinations

import pytest
from defusedxml import ElementTree
from django.template import Context, Template
from django.utils import translation
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st

from clustervet import charts
from clustervet.charts.scales import nice_ticks
from clustervet.charts.text import text_width, wrapped
from clustervet.paths import ASSETS

NAMES = st.sampled_from(["A", "Control plane", "W" * 200, "아주 긴 이름 " * 30, "many words " * 20])
VALUES = st.one_of(st.just(0.0), st.floats(-1e12, 1e12).map(lambda value: round(value, 4)))


def show(value):
    return f"{value:,.2f}"


def every_chart(rows):
    ticks = [(n, f"Month {n}") for n in range(len(rows))]
    points = tuple((n, a) for n, (_, a, _) in enumerate(rows))
    band = charts.Band("Band", tuple((n, *sorted(row[1:])) for n, row in enumerate(rows)))
    bars = [charts.Bar(name, a, show(a)) for name, a, _ in rows]
    stacks = [charts.Stack(name, (abs(a), abs(b)), show(a)) for name, a, b in rows]
    ranges = [charts.Range(name, *sorted((a, b)), marker=a, text=show(a)) for name, a, b in rows]
    lanes = [charts.Lane(name, (charts.Span(a, b),), show(a)) for name, a, b in rows]
    return [
        charts.bars("T", bars),
        charts.funnel("T", bars, needed=(rows[0][2], "2,048 needed")),
        charts.waterfall("T", [charts.Step(name, a, show(a)) for name, a, _ in rows]),
        charts.stacked_bars("T", [rows[0][0], rows[-1][0]], stacks),
        charts.tornado("T", rows[0][1], [charts.Swing(*row) for row in rows], show),
        charts.ranges("T", ranges, show, band="Band", marker="Marker"),
        charts.timeline("T", lanes, stages=["Stage"], ticks=ticks),
        charts.lines("T", [charts.Series("S", points, True)], ticks=ticks, show=show, band=band),
    ]


def svg(chart):
    return Template("{% load figures %}{% chart it %}").render(Context({"it": chart}))


def xs(shape):
    return [float(x) for x in re.findall(r"[ML](-?[\d.]+)", shape.path)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(NAMES, VALUES, VALUES), min_size=1, max_size=12))
def test_nothing_clips_and_no_labels_collide(rows):
    for chart in filter(None, every_chart(rows)):
        assert all(0 <= x <= chart.width for shape in chart.shapes for x in xs(shape))
        for label in chart.labels:
            assert 0 <= label.extent[0] <= label.extent[1] <= chart.width
            assert chart.font_size * 0.75 <= label.y <= chart.height - 2
        for a, b in combinations(chart.labels, 2):
            apart = a.extent[1] <= b.extent[0] or b.extent[1] <= a.extent[0]
            assert apart or abs(a.y - b.y) >= chart.font_size


@pytest.mark.parametrize("weight", ["Regular", "Bold"])
def test_text_is_never_wider_than_measured(weight):
    font = TTFont(ASSETS / "fonts" / f"Pretendard-{weight}.ttf")
    glyphs, em = font.getBestCmap(), font["head"].unitsPerEm
    for text in ("$1,234,567.89", "Goodput loss: 12.5%", "WWW MMM", "가용성 ₩4,000", "little"):
        true_width = sum(font["hmtx"][glyphs[ord(each)]][0] for each in text) / em
        assert true_width <= text_width(text, 1) <= true_width * 1.3


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([0, 97], (0, 20, 40, 60, 80, 100)),
        ([2.35, 2.84], (2.3, 2.4, 2.5, 2.6, 2.7, 2.8, 2.9)),
        ([-3, 18], (-5, 0, 5, 10, 15, 20)),
        ([0, 0], (0, 0.2, 0.4, 0.6, 0.8, 1)),
    ],
)
def test_ticks_are_round_and_enclose_the_values(values, ticks):
    assert nice_ticks(values) == ticks


def test_wrapping_breaks_at_spaces_and_marks_a_cut():
    assert wrapped("aaa aaa aaa", 4.5, 1, 2) == ["aaa aaa", "aaa"]
    assert wrapped("a" * 50, 3.1, 1, 2) == ["aaaaa", "aaa…"]


def test_a_waterfall_step_starts_where_the_last_ended():
    steps = [charts.Step("A", 2, "", True), charts.Step("B", 1, ""), charts.Step("C", 3, "", True)]
    first, step, last = (xs(s) for s in charts.waterfall("T", steps).shapes if s.fill != "none")
    assert (min(step), max(step)) == (max(first), max(last))
    assert max(first) - min(first) == pytest.approx(2 * (max(step) - min(step)), abs=0.2)


def test_unknown_is_never_drawn_as_zero():
    unknown = charts.Bar("A", None, "not stated")
    assert charts.bars("T", [unknown]) is None
    assert svg(None).strip() == ""
    mixed = charts.bars("T", [unknown, charts.Bar("B", 1, "1")])
    assert sum(shape.fill != "none" for shape in mixed.shapes) == 1
    broken = charts.Series("S", ((0, 1), (1, 2), (2, None), (3, 1), (4, 2)))
    chart = charts.lines("T", [broken], ticks=[], show=show)
    assert sum(shape.stroke_width > 1 for shape in chart.shapes) == 2


def test_the_svg_is_titled_escaped_and_needs_no_inline_style():
    markup = '<script>alert("x")</script>'
    with translation.override("de"):
        drawn = svg(charts.bars(markup, [charts.Bar(markup, 1.5, markup)]))
    elements = list(ElementTree.fromstring(drawn).iter())

    tags = {element.tag.rpartition("}")[2] for element in elements}
    assert tags == {"figure", "figcaption", "svg", "title", "path", "text"}
    assert next(each.text for each in elements if each.tag.endswith("title")) == markup
    assert not any("style" in each.attrib or "," in each.get("y", "") for each in elements)

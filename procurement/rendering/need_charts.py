"""The need against what is supplied, month by month."""

from collections.abc import Mapping, Sequence

from django.utils.translation import gettext as _

from clustervet import charts
from clustervet.charts import Chart
from clustervet.templatetags.figures import number
from pricing.costing.results import NeedMonth
from procurement.rendering.axes import month_number, month_ticks


def need_and_supply(supplies: Mapping[str, Sequence[NeedMonth]], *, height: float) -> Chart | None:
    """`supplies` has each line's name. None for a document that 0.1.0 issued."""
    months = sorted({m.starts_on: m for each in supplies.values() for m in each}.items())
    if not months:
        return None

    def series(
        name: str, values: Sequence[tuple[NeedMonth, float]], *, filled: bool
    ) -> charts.Series:
        points = [(month_number(month.starts_on), value) for month, value in values]
        ends = (points[0][0], 0.0), *points, (points[-1][0] + 1, 0.0)
        return charts.Series(name, ends, steps=True, filled=filled)

    drawn = [series(_("Needed"), [(m, m.needed_gpus) for _day, m in months], filled=True)]
    # Lines that would hide each other are drawn once, under all their names.
    alike: dict[object, list[str]] = {}
    for name, each in supplies.items():
        alike.setdefault(tuple((m.number, m.supplied_gpus) for m in each), []).append(name)
    for names in alike.values():
        values = [(m, m.supplied_gpus) for m in supplies[names[0]]]
        drawn.append(series(", ".join(names), values, filled=False))
    return charts.lines(
        _("GPUs needed and GPUs supplied, by month."),
        drawn,
        ticks=month_ticks(months[0][0], months[-1][0]),
        show=number,
        height=height,
    )

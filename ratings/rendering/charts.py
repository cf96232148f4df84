"""The chart of a scorecard, which dossiers and the site share."""

from django.utils.translation import gettext as _

from clustervet import charts
from clustervet.charts import Chart
from clustervet.templatetags.figures import number, render
from ratings.scoring.scorecard import Scorecard


def category_chart(rating: Scorecard, width: float = charts.WIDTH) -> Chart | None:
    if not rating.coverage:
        return None
    rows = []
    for category in rating.categories:
        proven, ceiling = category.proven, category.ceiling
        if proven is None or ceiling is None:
            rows.append(charts.Stack(render(category.title), (0, 0, 0), _("does not apply")))
            continue
        # Rounded down, so that no score appears to reach a cut-off that it misses.
        text = _("%(proven)s proven") % {"proven": number(int(proven))}
        values = (proven, ceiling - proven, 100 - ceiling)
        rows.append(
            charts.Stack(
                render(category.title), values, text if category.coverage else _("unknown")
            )
        )
    return charts.stacked_bars(
        _("How much of each category is proven, still unknown, or not earned, out of 100."),
        (_("Proven"), _("Unknown"), _("Not earned")),
        rows,
        tones=("dark", "pale", "warm"),
        width=width,
    )

"""Fills a report's templates, refusing to print a blank for a name that does not exist."""

from functools import cache
from typing import Any

from django.template import Context, Engine

from clustervet.charts.text import shortened
from clustervet.files.pdf import RenderError
from clustervet.paths import TEMPLATES


class _Undefined(str):
    """Django formats this with the variable's name whenever one fails to resolve."""

    def __mod__(self, name: object) -> str:
        raise RenderError(f"A report template uses {name}, which does not exist.")


@cache
def _engine() -> Engine:
    return Engine(
        dirs=[str(TEMPLATES)],
        string_if_invalid=_Undefined("%s"),
        libraries={
            "figures": "clustervet.templatetags.figures",
            "i18n": "django.templatetags.i18n",
            "l10n": "django.templatetags.l10n",
            "report": "procurement.rendering.filters",
            "tz": "django.templatetags.tz",
        },
    )


def fill(template: str, context: dict[str, Any]) -> str:
    return _engine().get_template(template).render(Context(context))


def running_head(*parts: str) -> str:
    """Cut to share the top margin with the mark on invented examples."""
    return " · ".join(shortened(part, 420 / len(parts), 9.5) for part in parts)

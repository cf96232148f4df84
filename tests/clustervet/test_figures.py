from datetime import date
from decimal import Decimal

import pytest
from django.template import Context, Template

from clustervet.i18n.messages import msg, verbatim
from clustervet.money import Money
from clustervet.provenance import Basis, Source


def shown(value, filters):
    return Template("{% load figures %}{{ it|" + filters + " }}").render(Context({"it": value}))


@pytest.mark.parametrize(
    ("value", "filters", "text"),
    [
        (13359.4, "number", "13,359"),
        (0.004, "number", "0.004"),
        (0, "number", "0"),
        (-0.01, "number:1", "0.0"),
        (2.5, "number:0", "3"),
        (99.95, "percent", "99.95%"),
        (99.99996, "percent", "99.999%"),
        (0.2091, "share", "20.9%"),
        (Money(Decimal("2.35"), "USD"), "render", "$2.35"),
        (Money(Decimal("126340000"), "USD"), "compact", "$126.3M"),
        (Money(Decimal("4500"), "KRW"), "compact", "₩4,500"),
        (0.25, "duration", "15 min"),
        (48, "duration", "48 h"),
        (date(2026, 12, 1), "day", "1 Dec 2026"),
        (1, "nodes", "1 node"),
        (False, "stated", "no"),
        (0, "stated", "0"),
        (None, "stated", "not stated"),
        (Basis.CLAIMED, "basis", "claimed"),
        (Source("a.log", line=7), "cite", "a.log, line 7"),
        (msg("test", "the file is empty"), "sentence", "The file is empty"),
        (verbatim("fio.log is empty"), "sentence", "fio.log is empty"),
        (verbatim("<b>"), "render", "&lt;b&gt;"),
    ],
)
def test_figures_are_worded(value, filters, text):
    assert shown(value, filters) == text


@pytest.mark.parametrize(
    "filters",
    ["render", "number", "percent", "share", "compact", "duration", "day", "month", "basis"],
)
def test_none_is_unknown(filters):
    assert shown(None, filters) == "unknown"

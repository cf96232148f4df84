"""Template filters for the states and sources that only reports show."""

from collections.abc import Sequence
from datetime import date
from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import format_currency, get_currency_precision
from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from clustervet.charts.text import shortened
from clustervet.i18n import rendering
from clustervet.i18n.messages import Message
from clustervet.money import Money
from clustervet.provenance import Source
from clustervet.templatetags import figures
from procurement.acceptance import snapshot as acceptance
from procurement.assessment.snapshot import MustHaveStatus, Verdict
from procurement.risks import results as risks
from ratings.records import EvidenceFile, FileStatus
from ratings.scoring import scorecard

register = template.Library()

_TONES = {
    "good": "low sound met not_seen proceed passed accept",
    "fair": "medium stretched partly_met concern proceed_on_conditions accept_with_defects",
    "bad": "high weak not_met failed red_flag shown do_not_proceed reject",
    "plain": "not_applicable",
}
_SOURCES_CITED = 2


@register.filter
def tone(value: str) -> str:
    """The style class of a level, band, status or verdict. Anything unknown stays grey."""
    return next((name for name, values in _TONES.items() if value in values.split()), "open")


@register.filter
def state(value: str) -> SafeString:
    match value:
        case Verdict() | MustHaveStatus() | acceptance.Status():
            label = value.label
        case risks.Level():
            label = risks.level_label(value)
        case risks.Severity():
            label = risks.severity_label(value)
        case risks.Band():
            label = risks.band_label(value)
        case risks.LinkState():
            label = risks.link_label(value)
        case _:
            label = scorecard.status_label(scorecard.Status(value))
    return format_html('<span class="state {}">{}</span>', tone(value), figures.sentence(label))


@register.filter
def tier(value: scorecard.Tier) -> str:
    return figures.sentence(scorecard.tier_label(value))


@register.filter
def translated(label: str) -> str:
    """For a label of ClusterVet's own that a snapshot holds in English."""
    return _(label)


@register.filter
def unit(name: str) -> str:
    """Symbols such as GB/s read the same in every language."""
    return {"min": _("min"), "errors": _("errors")}.get(name, name)


@register.filter
def index_month(month: str) -> str:
    return figures.month(date.fromisoformat(f"{month}-01"))


@register.filter
def sla_scope(scope: str) -> str:
    return {
        "instance": _("each instance"),
        "node": _("each node"),
        "rack": _("each rack"),
        "cluster": _("the whole cluster"),
        "service": _("the whole service"),
    }.get(scope, scope)


@register.filter
def cite_all(sources: Sequence[Source]) -> str:
    first: dict[str, Source] = {}
    for source in sources:
        first.setdefault(source.name, source)
    cited = "; ".join(map(figures.cite, list(first.values())[:_SOURCES_CITED]))
    if len(first) <= _SOURCES_CITED:
        return cited
    return _("%(files)s; %(count)s more") % {"files": cited, "count": len(first) - _SOURCES_CITED}


@register.filter
def cite_beside(sources: Sequence[Source], text: Message) -> str:
    """Leaves out a whole file that `text` already names."""
    said = figures.render(text)
    return cite_all([source for source in sources if figures.cite(source) not in said])


@register.filter
def read_as(file: EvidenceFile) -> str:
    if file.status is FileStatus.UNREAD:
        return _("unread")
    if file.status is FileStatus.ATTACHMENT:
        return _("document")
    formats = ", ".join(file.formats) or _("unknown")
    if file.status is FileStatus.PARTIAL:
        return _("%(formats)s (incomplete)") % {"formats": formats}
    return formats


@register.filter
def whole(value: Money | None) -> str:
    """In whole units, so that a column of totals lines up."""
    return _to_places(value, 0)


@register.filter
def exact(value: Money | None) -> str:
    """To the currency's minor unit, for an amount that is to be paid."""
    return _to_places(value, get_currency_precision(value.currency) if value else 0)


@register.filter
def uptime(percent: float | None) -> str:
    """To three places, and never rounded up to a hundred."""
    if percent is not None and percent < 100:
        percent = min(percent, 99.999)
    return figures.percent(percent, 3)


@register.filter
def rate(value: Money | None) -> str:
    """A unit price to one more place than usual, so that small lines do not read as nothing."""
    if value is None:
        return _("unknown")
    places = get_currency_precision(value.currency) + 1
    least = Decimal(1).scaleb(-places)
    if 0 < value.amount < least / 2:
        return "< " + _to_places(Money(least, value.currency), places)
    return _to_places(value, places)


def _to_places(value: Money | None, places: int) -> str:
    if value is None:
        return _("unknown")
    amount = value.amount.scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places) + 0
    pattern = "¤#,##0" + ("." + "0" * places if places else "")
    shown = format_currency(amount, value.currency, pattern, rendering.locale(), False)
    return shown.replace("-", "−")


@register.filter
def minutes(value: float | None) -> str:
    return figures.duration(None if value is None else value / 60)


@register.filter
def in_unit(value: float | None, unit: str) -> str:
    """Empty for None, so that each column can say in its own words what is missing."""
    if value is None:
        return ""
    if unit == "percent":
        return figures.percent(value)
    return minutes(value) if unit == "minutes" else figures.duration(value)


@register.filter
def within(text: str, width: int) -> str:
    """Cut to what `width` pixels hold at the size of body text."""
    return shortened(text, width, 11.5)


@register.filter
def score(value: float | None) -> str:
    """Rounded down, so that no score appears to reach a cut-off that it misses."""
    return figures.number(None if value is None else int(value))


@register.filter
def chance(percent: float | None) -> str:
    """Random draws can show that something is unlikely, but not that it is impossible."""
    if percent is not None and not 1 <= percent <= 99:
        return _("under 1%") if percent < 1 else _("over 99%")
    return figures.percent(percent, 0)


@register.filter
def peak_bandwidth(file: EvidenceFile) -> str:
    """A file's own best figure, which the rating may have passed over for a newer or worse one."""
    rows = [row for row in file.measurements if row.metric == "nccl.busbw_gb_per_s" and row.value]
    if not rows:
        return ""
    peak = max(rows, key=lambda row: row.value or 0)
    found = {"bandwidth": figures.number(peak.value, 1), "line": peak.line}
    if peak.line is None:
        return _("peak %(bandwidth)s GB/s") % found
    return _("peak %(bandwidth)s GB/s, line %(line)s") % found


@register.filter
def measure(value: float) -> str:
    """Keeps a decimal in the hundreds, so that a bandwidth can be found in its log."""
    return figures.number(value, 1 if 100 <= value < 1000 and value % 1 else None)

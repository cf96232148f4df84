"""Words figures for pages and reports. Every filter prints None as unknown, never as zero."""

import math
import re
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import format_compact_currency, format_decimal
from django import template
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from clustervet.charts import Chart
from clustervet.i18n import rendering
from clustervet.i18n.messages import Message
from clustervet.money import Money
from clustervet.provenance import Basis, Source

register = template.Library()

_Number = float | Decimal | None


@register.inclusion_tag("charts/figure.html")
def chart(chart: Chart | None) -> dict[str, Chart | None]:
    """Draws a chart under its sentence, or nothing for None."""
    return {"chart": chart}


@register.filter
def render(value: Message | Money | str | None) -> str:
    if value is None:
        return _("unknown")
    return value if isinstance(value, str) else rendering.render_message(value)


@register.filter
def sentence(value: Message | str | None) -> str:
    """Worded, and with a capital unless it begins with a name such as "nccl-tests" or "fio.log"."""
    text = render(value)
    return text[:1].upper() + text[1:] if text.partition(" ")[0].rstrip(",:").isalpha() else text


@register.filter
def stated(value: Message | Money | str | float | date | None) -> str:
    """A term of a bid, where None means that the bidder did not state it."""
    if value is None:
        return _("not stated")
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, date):
        return day(value)
    return number(value) if isinstance(value, int | float | Decimal) else render(value)


@register.filter
def number(value: _Number, places: int | None = None) -> str:
    """With `places` decimals, or else as many as tell: none from 100 up, and no trailing zero."""
    if value is None:
        return _("unknown")
    digit = "#" if places is None else "0"
    if places is None:
        size = abs(float(value))
        places = 0 if size >= 100 or not size else min(8, max(1, 2 - math.floor(math.log10(size))))
    rounded = Decimal(str(value)).scaleb(places).to_integral_value(ROUND_HALF_UP).scaleb(-places)
    pattern = "#,##0" + ("." + digit * places if places else "")
    return format_decimal(rounded + 0, pattern, rendering.locale()).replace("-", "−")


@register.filter
def percent(value: _Number, places: int | None = None) -> str:
    """For a value from 0 to 100. Without `places`, 99.95 is not rounded up to 100."""
    if value is None:
        return _("unknown")
    if places is None and 90 < value < 100:
        return format_decimal(min(float(value), 99.999), "0.###", rendering.locale()) + "%"
    return number(value, places) + "%"


@register.filter
def share(value: float | None, places: int = 1) -> str:
    """For a fraction from 0 to 1."""
    return percent(None if value is None else value * 100, places)


def abbreviated(amount: Decimal, currency: str, places: int) -> str:
    """Counting in ten thousands leaves up to four whole digits, which Babel does not group."""
    locale = rendering.locale()
    shown = format_compact_currency(amount, currency, locale=locale, fraction_digits=places)
    return re.sub(
        r"(?<![\d.,])\d{4,}", lambda whole: format_decimal(whole[0], "#,##0", locale), shown
    )


@register.filter
def compact(value: Money | None) -> str:
    """A large amount to four digits, such as $126.3M."""
    if value is None or abs(value.amount) < 100_000:
        return render(value)
    # Languages group by thousands or by ten thousands, so the digits are counted as printed.
    for places in (2, 1, 0):
        shown = abbreviated(value.amount, value.currency, places)
        if sum(map(str.isdigit, shown)) <= 4:
            break
    return shown


@register.filter
def duration(hours: float | None) -> str:
    if hours is None:
        return _("unknown")
    if hours < 1:
        return _("%(minutes)s min") % {"minutes": number(round(hours * 60, 1))}
    if hours < 100:
        return _("%(hours)s h") % {"hours": number(round(hours, 1))}
    return _("%(days)s days") % {"days": number(round(hours / 24, 1))}


@register.filter
def day(value: date | None) -> str:
    if value is None:
        return _("unknown")
    if isinstance(value, datetime):
        value = value.astimezone(UTC).date()
    return rendering.day(value)


@register.filter
def month(value: date | None) -> str:
    if value is None:
        return _("unknown")
    return rendering.month(value)


@register.filter
def nodes(count: int | None) -> str:
    if count is None:
        return _("not stated")
    return ngettext("%(count)s node", "%(count)s nodes", count) % {"count": number(count)}


@register.filter
def basis(value: Basis | None) -> str:
    return {
        Basis.MEASURED: _("measured"),
        Basis.DOCUMENTED: _("documented"),
        Basis.CLAIMED: _("claimed"),
        Basis.ASSUMED: _("assumed"),
        None: _("unknown"),
    }[value]


@register.filter
def cite(source: Source) -> str:
    if source.name == "The bid" and not source.sha256:
        return _("The bid")
    place = {"file": source.name, "line": source.line, "page": source.page}
    if source.line is not None:
        return _("%(file)s, line %(line)s") % place
    return source.name if source.page is None else _("%(file)s, page %(page)s") % place

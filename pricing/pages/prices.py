"""Every index at a glance, and one of them over time."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from clustervet.charts import HALF_WIDTH
from clustervet.files.exports import csv_bytes
from clustervet.i18n.rendering import render_message
from clustervet.web.pages import catalogue_page
from pricing.costing.months import add_months
from pricing.indices.series import MINIMUM_PROVIDERS, IndexPoint, describe_term
from pricing.models import PriceQuote
from pricing.rendering.history import history_chart, history_notes, history_rows, series_key
from pricing.services.indices import standing_points
from pricing.staleness import age_in_months
from ratings.hardware.gpus import gpu_name


@dataclass(frozen=True)
class _Product:
    key: str
    gpu: str
    term: str
    points: list[IndexPoint]
    #: The latest month that has an index, or failing that the latest of all.
    latest: IndexPoint
    age_months: int
    is_stale: bool


@catalogue_page
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    today = timezone.now().date()
    products = _products(today)
    key = request.GET.get("series")
    if key and key not in products:
        raise Http404
    if request.GET.get("export") == "csv":
        wanted = [products[key]] if key else products.values()
        return _csv([point for each in wanted for point in each.points], key or "price-indices")
    context: dict[str, Any] = {"products": products.values(), "minimum": MINIMUM_PROVIDERS}
    if products:
        chosen = products[key] if key else max(products.values(), key=_interest)
        latest = [each.latest for each in products.values()]
        # Another publisher's figure does not rest on the quotes that are stored here.
        last_quote = None if chosen.latest.publisher else _last_quote(chosen.latest, today)
        context |= {
            "chosen": chosen,
            "history": history_chart(chosen.points),
            "small_history": history_chart(chosen.points, width=HALF_WIDTH),
            "notes": history_notes(chosen.points),
            "indexed": [each for each in products.values() if each.latest.index],
            "thin": [each for each in products.values() if not each.latest.index],
            "last_quote": last_quote,
            "age_days": (today - last_quote).days if last_quote else None,
            "credits": sorted({(p.publisher, p.credit) for p in latest if p.credit}),
        }
    return render(request, "site/pricing/prices.html", context)


def _products(today: date) -> dict[str, _Product]:
    grouped: dict[str, list[IndexPoint]] = {}
    for point in standing_points():
        if point.month <= f"{today:%Y-%m}":
            grouped.setdefault(series_key(point), []).append(point)
    products = {}
    for key, points in grouped.items():
        latest = max(points, key=lambda p: (p.index is not None, p.month, not p.publisher))
        age, stale = age_in_months(latest.first_day, today), latest.is_stale(today)
        term = render_message(describe_term(latest.term_months))
        products[key] = _Product(key, gpu_name(latest.gpu_model), term, points, latest, age, stale)
    return products


def _interest(product: _Product) -> tuple[bool, bool, int]:
    months = sum(point.index is not None for point in product.points)
    return months > 0, not product.is_stale, months


def _last_quote(point: IndexPoint, today: date) -> date | None:
    """Of those in this month's figure. A later month may have quotes, but too few for an index."""
    quotes = PriceQuote.objects.ready().filter(
        gpu_model=point.gpu_model,
        term_months=point.term_months,
        kind=point.kind,
        excluded_because="",
        dated__gte=point.first_day,
        dated__lt=add_months(point.first_day, 1),
        dated__lte=today,
    )
    real = quotes.filter(invented=False).exclude(provider__invented=True)
    counted = quotes.exclude(pk__in=real) if point.invented else real
    last: date | None = counted.aggregate(last=Max("dated"))["last"]
    return last


def _csv(points: list[IndexPoint], name: str) -> HttpResponse:
    response = HttpResponse(csv_bytes(history_rows(points)), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}.csv"'
    return response

"""The latest comparison as a page. It shows the issued figures, and calculates none."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from pricing.costing.results import costs_of_work
from procurement.models import Tender
from procurement.pages.guards import record_page
from procurement.pages.standing import work_on
from procurement.rendering.comparison import comparison_charts
from procurement.rendering.filters import chance, tier
from procurement.risks.results import level_label


@require_safe
@record_page(Tender)
def compare(request: HttpRequest, tender: Tender) -> HttpResponse:
    versions = list(tender.comparisons.all())
    context = work_on(tender) | {"versions": versions}
    if versions:
        contents = versions[0].contents
        bids, ids = contents.bids, dict(tender.bids.values_list("name", "pk"))
        risks = zip(*(bid.decision.risks for bid in bids), strict=True)
        context |= {
            "issued": versions[0],
            "comparison": contents,
            "columns": [(bid, ids.get(bid.name)) for bid in bids],
            "tiers": [(bid.decision.tier, tier(bid.decision.tier)) for bid in bids],
            "chances": [chance(bid.cost.chance_cheapest_percent) for bid in bids],
            "risks": [
                (row[0].title, [(risk.level, level_label(risk.level)) for risk in row])
                for row in risks
            ],
            "must_haves": list(zip(*(bid.must_haves for bid in bids), strict=True)),
            "work": costs_of_work([n for bid in bids if (n := bid.cost.totals.to_meet_need)]),
            "charts": comparison_charts(contents),
        }
    return render(request, "site/tenders/compare.html", context)

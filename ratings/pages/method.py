"""The method in force, or an earlier one that a rating names."""

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from clustervet.web.pages import catalogue_page
from ratings.models import MethodVersion
from ratings.pages.standings import ever_published
from ratings.services.methods import method_in_force, rules_of


@catalogue_page
def method(request: HttpRequest) -> HttpResponse:
    from ratings.scoring.page import method_page

    in_force = method_in_force()
    # A version that was only loaded is the analysts' draft.
    used = Q(adopted_at__isnull=False) | Q(pk__in=ever_published().values("method"))
    versions = {each.version: each for each in MethodVersion.objects.filter(used).only("version")}
    shown = versions.get(request.GET.get("version") or in_force.version)
    if shown is None:
        raise Http404
    context = {
        "page": method_page(rules_of(shown)),
        "shown": shown,
        "in_force": in_force,
        "others": [version for version in versions if version != shown.version],
    }
    return render(request, "site/ratings/method.html", context)

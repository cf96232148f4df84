from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from procurement.models import Tender


@require_safe
@login_required
def home(request: HttpRequest) -> HttpResponse:
    tenders = Tender.objects.visible_to(request.user).prefetch_related(
        "bids__dossiers", "bids__cluster__provider", "comparisons"
    )
    return render(request, "site/home.html", {"tenders": tenders})


urlpatterns = [path("", home, name="home")]

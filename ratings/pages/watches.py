"""The pages on which users choose the providers that they watch."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message
from ratings.models import Provider
from ratings.services.watches import set_watching


@login_required
@require_safe
def _watches(request: HttpRequest) -> HttpResponse:
    providers = Provider.objects.owned_by(None).filter(watches__user=user_of(request))
    return render(request, "site/account/watches.html", {"providers": providers})


@login_required
@require_POST
def _watch(request: HttpRequest, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider.objects.owned_by(None), pk=pk)
    watching = request.POST.get("watch") != "no"
    set_watching(user_of(request), provider, watching=watching)
    if watching:
        done = msg("watch.started", "You now watch {name}.", name=provider.name)
    else:
        done = msg("watch.stopped", "You no longer watch {name}.", name=provider.name)
    messages.success(request, render_message(done))
    back = request.POST.get("next", "")
    local = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
    return redirect(back if local else "account-watches")


urlpatterns = [
    path("account/watches/", _watches, name="account-watches"),
    path("account/watches/<int:pk>/", _watch, name="account-watch"),
]

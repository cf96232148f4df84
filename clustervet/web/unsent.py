"""A form that was sent after its sign-in ended is kept, and can be sent again after the next."""

from collections.abc import Callable
from secrets import token_urlsafe
from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.views.decorators.http import require_safe

_Handler = Callable[[HttpRequest], HttpResponse]
_KEY = "unsent_form"


def keep_unsent_forms(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or request.path_info.startswith("/api/"):
            return get_response(request)
        response = get_response(request)
        sent_to = urlsplit(response.get("Location", ""))
        if _signs_in(sent_to.path) and "next=" in sent_to.query and request.user.is_anonymous:
            if kept := _keep(request):
                return redirect(f"{reverse('login')}?{urlencode({'next': kept})}")
        elif _KEY in request.POST and not response.get("Location", "").startswith(_page()):
            request.session.pop(_KEY, None)
        return response

    return middleware


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in replaces the token, so every form in another tab is refused from then on."""
    if request.user.is_authenticated and _signs_in(request.path):
        name = request.user.get_username()
        messages.info(request, f"You are already signed in, as {name}.")
        onward = request.POST.get("next", "")
        safe = url_has_allowed_host_and_scheme(onward, request.get_host())
        return redirect(onward if safe else "/")
    if kept := _keep(request):
        return redirect(kept)
    return render(request, "403_csrf.html", status=403)


@login_required
@require_safe
def page(request: HttpRequest) -> HttpResponse:
    kept = request.session.get(_KEY)
    meant = kept and kept["id"] == request.GET.get("form")
    return render(request, "site/unsent.html", {"kept": kept if meant else None, "key": _KEY})


def _keep(request: HttpRequest) -> str | None:
    """The address at which it waits. Another site's form would be given a valid token there."""
    ours = urlsplit(request.headers.get("Origin", "")).netloc == request.get_host()
    secret = any("password" in name for name in request.POST)
    path = request.get_full_path()
    if not ours or secret or request.FILES or "HX-Request" in request.headers:
        return None
    if not url_has_allowed_host_and_scheme(path, None):
        return None
    fields = [
        (name, value)
        for name, values in request.POST.lists()
        if name not in ("csrfmiddlewaretoken", _KEY)
        for value in values
    ]
    request.session[_KEY] = {"id": (code := token_urlsafe()), "path": path, "fields": fields}
    return f"{_page()}?form={code}"


def _page() -> str:
    return reverse("unsent-form")


def _signs_in(path: str) -> bool:
    return path in (reverse("login"), reverse("admin:login"))

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.http import parse_header_parameters

from clustervet.accounts.activity import log_activity

_STRICT = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
# Unfold's pages run Alpine.js, which evaluates its attributes, and they set inline styles.
_ADMIN = f"{_STRICT}; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'"

_Handler = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        policy = _ADMIN if request.path.startswith("/admin/") else _STRICT
        response.headers.setdefault("Content-Security-Policy", policy)
        return response

    return middleware


def log_admin_downloads(get_response: _Handler) -> _Handler:
    """Logs each file that the admin hands out, unless its view has named the record itself."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        disposition = response.get("Content-Disposition", "")
        unlogged = not hasattr(request, "activity_logged")
        if disposition and unlogged and request.path.startswith("/admin/"):
            name = parse_header_parameters(disposition)[1].get("filename", "")
            log_activity(request, "downloaded", None, name)
        return response

    return middleware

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


def log_admin_activity(get_response: _Handler) -> _Handler:
    """Logs the admin's downloads and forms, unless their view has named the record itself."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if hasattr(request, "activity_logged") or not request.path.startswith("/admin/"):
            return response
        went_through = request.method == "POST" and response.status_code == 302
        if disposition := response.get("Content-Disposition"):
            name = parse_header_parameters(disposition)[1].get("filename", "")
            log_activity(request, "downloaded", None, name)
        elif went_through and request.user.is_staff and request.path != "/admin/login/":
            form = f"{request.path} {request.POST.get('action', '')[:100]}"
            log_activity(request, "submitted a form", None, form.strip())
        return response

    return middleware

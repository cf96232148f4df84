"""Logs every file that a signed-in user is sent, by the site, the API or the admin."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.http import parse_header_parameters

from clustervet.accounts.activity import log_activity

_Handler = Callable[[HttpRequest], HttpResponse]


def log_downloads(get_response: _Handler) -> _Handler:
    """A response names its record in `download_of`. An export has its filters noted instead."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        kind, details = parse_header_parameters(response.get("Content-Disposition", ""))
        sent = kind == "attachment" and response.status_code == 200 and request.method != "HEAD"
        if sent and request.user.is_authenticated:
            record, name = getattr(response, "download_of", None), details.get("filename", "")
            filters = "" if record else request.GET.urlencode()
            log_activity(request.user, "downloaded", record, f"{name} {filters}".strip())
        return response

    return middleware

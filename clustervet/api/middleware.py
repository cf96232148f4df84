"""What holds for every answer under /api/, whether or not a view gave it."""

from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import get_conditional_response, patch_vary_headers, set_response_etag

from clustervet.api.errors import PROBLEM_JSON, problem
from clustervet.files.store_faults import BUCKET_DOWN, DISK_FULL
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message

_Handler = Callable[[HttpRequest], HttpResponse]
_DETAILS = {
    404: msg("api.no_route", "There is nothing at this address. /api/v1/ lists the resources."),
    500: msg("api.fault", "The server failed. Its operator will find the cause in the log."),
    503: BUCKET_DOWN,
    507: DISK_FULL,
}


def api_answers(get_response: _Handler) -> _Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not request.path_info.startswith("/api/"):
            return response
        if response.status_code >= 400 and response.get("Content-Type") != PROBLEM_JSON:
            _rewrite_as_problem(response)
        if response.status_code == 301:
            # After a 301 for a missing slash, clients repeat a POST as a GET, which succeeds.
            response.status_code = 308
        response.headers.setdefault("Cache-Control", "private, no-cache")
        patch_vary_headers(response, ["Accept", "Authorization", "Cookie"])
        if request.method in ("GET", "HEAD") and response.status_code == 200:
            if not response.has_header("ETag"):
                set_response_etag(response)
            if not response.streaming:
                checked = get_conditional_response(request, response.get("ETag"), None, response)
                return checked if checked and checked.status_code == 304 else response
        return response

    return middleware


def _rewrite_as_problem(response: HttpResponse) -> None:
    status = response.status_code
    detail = (
        render_message(_DETAILS[status]) if status in _DETAILS else HTTPStatus(status).description
    )
    response.content = JsonResponse(problem(status, detail)).content
    response["Content-Type"], response["Content-Length"] = PROBLEM_JSON, len(response.content)

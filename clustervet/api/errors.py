"""Errors as RFC 9457 problem documents."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from rest_framework.exceptions import APIException, NotFound, ValidationError
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message

PROBLEM_JSON = "application/problem+json"
_WHOLE = "non_field_errors"


class _ConflictError(APIException):
    status_code = 409


def problem(status: int, detail: str) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    return {"type": "about:blank", "title": title, "status": status, "detail": detail}


def problem_details(error: Exception, context: dict[str, Any]) -> Response | None:
    # DRF's views read the settings that name this module.
    from rest_framework.views import exception_handler

    if isinstance(error, ClashError):
        error = _ConflictError(" ".join(render_message(each.cause) for each in error.problems))
    elif isinstance(error, InputError):
        causes: dict[str, list[str]] = {}
        for fault in error.problems:
            causes.setdefault(fault.place or _WHOLE, []).append(render_message(fault.cause))
        error = ValidationError(causes)
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, ValidationError):
        errors: dict[str, list[str]] = {}
        for place, cause in _faults(response.data, ""):
            errors.setdefault(place or _WHOLE, []).append(cause)
        detail = render_message(msg("api.invalid", "The request is not valid."))
        response.data = problem(400, detail) | {"errors": errors}
    elif response.status_code == 404 and not isinstance(error, NotFound):
        response.data = problem(
            404, render_message(msg("api.no_record", "There is no such record."))
        )
    else:
        response.data = problem(response.status_code, response.data.get("detail", ""))
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), PROBLEM_JSON
    response.content_type = PROBLEM_JSON
    return response


def _faults(detail: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            step = f"[{key + 1}]" if isinstance(key, int) else f".{key}" if place else key
            yield from _faults(inner, place + step)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _faults(inner, place)
    else:
        yield place, str(detail)

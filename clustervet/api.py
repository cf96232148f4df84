"""Habits shared by every API resource."""

from http import HTTPStatus
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

from clustervet.errors import InputError
from clustervet.wording import word


class Pagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        # DRF says `nullable`, which OpenAPI 3.1 dropped.
        link = {"type": ["string", "null"], "format": "uri"}
        return page | {"properties": page["properties"] | {"next": link, "previous": link}}


def problem_details(error: Exception, context: dict[str, Any]) -> Response | None:
    """Errors as RFC 9457 problem documents."""
    # DRF's views read the settings that name this module.
    from rest_framework.views import exception_handler

    if isinstance(error, InputError):
        causes: dict[str, list[str]] = {}
        for problem in error.problems:
            causes.setdefault(problem.place or "non_field_errors", []).append(word(problem.cause))
        error = ValidationError(causes)
    response = exception_handler(error, context)
    if response is None:
        return None
    status = HTTPStatus(response.status_code)
    body = {"type": "about:blank", "title": status.phrase, "status": status.value}
    if isinstance(error, ValidationError):
        response.data = body | {"detail": "The request is not valid.", "errors": response.data}
    else:
        response.data = body | {"detail": response.data.get("detail", "")}
    response.content_type = "application/problem+json"
    return response

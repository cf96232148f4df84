"""Adds to each operation's description what the shared base gives it."""

from typing import Any

from django.conf import settings
from drf_spectacular import openapi
from rest_framework.permissions import SAFE_METHODS

from clustervet.api.access import CatalogueReader
from clustervet.api.errors import PROBLEM_JSON
from clustervet.api.idempotency import KEY_HEADER, KEY_PATTERN
from clustervet.api.shapes import InvalidRequest, ProblemDetails, shape

_MEANINGS = {
    200: "The answer.",
    201: "Created, at the address in `Location`.",
    202: "Accepted. Poll the job in `Location`.",
    304: "Unchanged since the ETag in `If-None-Match`.",
    400: "The request is not valid. `errors` names each fault.",
    401: "The token is missing, unknown, revoked or expired.",
    403: "The role or a read-only token does not allow it.",
    404: "No such record or page, or one that is not yours to see.",
    406: "The format in `Accept` is not on offer.",
    409: "It conflicts with what is on record.",
    413: "The body is too large.",
    415: "The body is not of a type that is taken here.",
    422: "The Idempotency-Key was used for a different request.",
    429: "Over the rate limit. Wait for the seconds in `Retry-After`.",
}
_KEY = {
    "name": KEY_HEADER,
    "in": "header",
    "description": "For 24 hours, the same request with this key gets the first answer again.",
    "schema": {"type": "string", "pattern": KEY_PATTERN},
}


class AutoSchema(openapi.AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation is None:
            return None
        responses, statuses = operation["responses"], [400, 401, 404, 406, 429]
        if self.method in SAFE_METHODS:
            responses["304"] = {}
        else:
            statuses += [403, 413, 415]
        if self.method == "POST" and not getattr(self.view, "calculates", False):
            statuses += [409, 422]
            operation.setdefault("parameters", []).append(_KEY)
        for parameter in operation.get("parameters", ()):
            if (parameter["in"], parameter["name"]) == ("path", "id"):
                parameter["schema"] = {"type": "integer", "minimum": 1}
        if self.method in ("PUT", "PATCH"):
            statuses.append(409)
        for status in statuses:
            kind = shape(InvalidRequest if status == 400 else ProblemDetails)
            body = {"schema": self.resolve_serializer(kind, "response").ref}
            responses[str(status)] = {"content": {PROBLEM_JSON: body}}
        for code, response in responses.items():
            response["description"] = response.get("description") or _MEANINGS.get(int(code), "")
            if "text/csv" in response.get("content", {}):
                response["content"]["text/csv"] = {"schema": {"type": "string"}}
            if code in ("201", "202"):
                response["headers"] = {"Location": {"schema": {"type": "string"}}}
        operation["responses"] = dict(sorted(responses.items()))
        return operation

    def get_auth(self) -> Any:
        public = settings.CLUSTERVET_PUBLIC_CATALOGUE and any(
            isinstance(permission, CatalogueReader) for permission in self.view.get_permissions()
        )
        return [*super().get_auth(), *([{}] if public else [])]

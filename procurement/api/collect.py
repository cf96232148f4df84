"""Where the kit's `collect` posts. Its token is good here alone, and for one contract."""

import json
import zlib
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from clustervet import schema
from clustervet.api.errors import PROBLEM_JSON, problem
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from procurement.contracts.collected import Collected
from procurement.services.collecting import note_problem, plan_for, receive
from procurement.services.monitors import monitor_with
from ratings.kit.web import MOST_BYTES

_BAD_TOKEN = "This token is unknown or was replaced. Make one on the contract's Monitoring page."


@csrf_exempt
@require_http_methods(["GET", "POST"])
def collect(request: HttpRequest) -> JsonResponse:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    monitor = monitor_with(secret.strip().encode()) if scheme.lower() == "bearer" else None
    if monitor is None:
        return _refusal(HTTPStatus.UNAUTHORIZED, _BAD_TOKEN, {"WWW-Authenticate": "Bearer"})
    try:
        if request.method == "GET":
            return JsonResponse(plan_for(monitor))
        sent = _unpacked(request)
        if "problem" in sent:
            note_problem(monitor, str(sent["problem"]))
        else:
            receive(monitor, schema.load(Collected, sent))
    except InputError as error:
        status = HTTPStatus.CONFLICT if isinstance(error, ClashError) else HTTPStatus.BAD_REQUEST
        return _refusal(status, str(error)[:1000])
    return JsonResponse({"problem": monitor.problem or None})


def _unpacked(request: HttpRequest) -> dict[str, Any]:
    unpacker = zlib.decompressobj(wbits=31)
    try:
        content = unpacker.decompress(request.read(MOST_BYTES), MOST_BYTES)
        if len(content) == MOST_BYTES:
            cause = msg("collect.large", "The day is over 100 MB. Give a longer --step.")
            raise InputError(cause)
        sent = json.loads(content) if unpacker.eof else None
    except (zlib.error, ValueError, RecursionError):
        sent = None
    if not isinstance(sent, dict):
        raise InputError(msg("collect.damaged", "This is not a whole day as the kit sends it."))
    return sent


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> JsonResponse:
    body = problem(status, detail)
    return JsonResponse(body, status=status, content_type=PROBLEM_JSON, headers=headers)


urlpatterns = [path("", collect, name="collect")]

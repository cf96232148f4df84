"""Answers a POST that is sent again under the same Idempotency-Key as it did the first time."""

import hashlib
import json
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from rest_framework.exceptions import APIException
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.accounts.signed_in import user_of
from clustervet.api.models import IdempotencyKey
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message
from clustervet.web.resending import content_of

KEY_HEADER = "Idempotency-Key"
KEY_PATTERN = "^[!-~]{1,255}$"
REPLAYED_HEADER = "Idempotent-Replayed"
_KEPT_FOR = timedelta(hours=24)


class _KeyReusedError(APIException):
    status_code = 422


def answer_idempotently(
    handler: Callable[..., Response], request: Request, **route: Any
) -> Response:
    key, user = request.headers[KEY_HEADER], user_of(request)
    if not re.fullmatch(KEY_PATTERN, key):
        cause = msg("api.bad_key", "Use 1 to 255 ASCII characters with no spaces, as in a UUID.")
        raise InputError(cause, place=KEY_HEADER)
    # A user who has moved to another organisation must not be given the old one's answer.
    asked = [request.path, user.role, user.organisation_id, content_of(request.data)]
    fingerprint = hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()
    IdempotencyKey.objects.filter(created_at__lt=timezone.now() - _KEPT_FOR).delete()
    # A twin sent meanwhile waits at the unique key. A refusal rolls back, and frees the key.
    with transaction.atomic():
        kept, first = IdempotencyKey.objects.get_or_create(
            user=user, key=key, defaults={"fingerprint": fingerprint}
        )
        if first:
            response = handler(request, **route)
            kept.status, kept.location = response.status_code, response.get("Location", "")
            kept.body = JSONRenderer().render(response.data).decode()
            kept.save()
            return response
    if kept.fingerprint != fingerprint:
        cause = msg("api.key_reused", "This Idempotency-Key was used for a different request.")
        raise _KeyReusedError(render_message(cause))
    headers = {REPLAYED_HEADER: "true"} | ({"Location": kept.location} if kept.location else {})
    return Response(json.loads(kept.body or "null"), kept.status, headers=headers)

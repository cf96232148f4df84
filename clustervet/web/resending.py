"""A form that is sent twice, by a double click or a reload, is done once and answered alike.

Django masks the CSRF token afresh for each page, so the same token and content mean the same
press of a button. An answer can hold a session or a secret link, so it is stored encrypted under
a key made from the request.
"""

import hashlib
import json
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from time import sleep
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.files import File
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict

from clustervet.web.models import SentForm

_Handler = Callable[[HttpRequest], HttpResponse]
#: Also how long a twin waits for a first request that may have died.
_CLICK = timedelta(minutes=1)
_RELOAD = timedelta(hours=12)
_POLL_SECONDS = 0.05


def keep_for_reload(response: HttpResponse) -> HttpResponse:
    """For a deed that answers with a page and no redirect, as it shows a secret only once."""
    response.kept_for_reload = True  # type: ignore[attr-defined]
    return response


def content_of(data: Any) -> Any:
    """What was sent. Not the body's bytes, since a multipart boundary differs with every try."""
    if isinstance(data, MultiValueDict):
        return {name: [content_of(value) for value in values] for name, values in data.lists()}
    if not isinstance(data, File):
        return data
    digest = hashlib.sha256()
    for chunk in data.chunks():
        digest.update(chunk)
    data.seek(0)
    return [data.name, digest.hexdigest()]


@dataclass(frozen=True)
class _Sending:
    content: str
    #: They are part of the key, or another site could hand a visitor its own stored session.
    cookies: Mapping[str, str]

    @property
    def digest(self) -> str:
        return self._hash("digest", self.content).hex()

    @property
    def browser(self) -> str:
        return self._hash("browser", "").hex()

    @property
    def cipher(self) -> Fernet:
        return Fernet(urlsafe_b64encode(self._hash("key", self.content)))

    def _hash(self, use: str, text: str) -> bytes:
        names = settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME
        whole = json.dumps([text, *(self.cookies.get(name, "") for name in names)])
        return salted_hmac(f"{__name__}.{use}", whole, algorithm="sha256").digest()


def send_once(get_response: _Handler) -> _Handler:
    """It stands outside the session and message middleware, so that it sees their cookies."""

    def middleware(request: HttpRequest) -> HttpResponse:
        from_a_page = request.method == "POST" and not request.path_info.startswith("/api/")
        if not (from_a_page and "csrfmiddlewaretoken" in request.POST):
            return get_response(request)
        sent = [request.get_full_path(), content_of(request.POST), content_of(request.FILES)]
        sending = _Sending(json.dumps(sent), request.COOKIES)
        if earlier := _claim(sending):
            return earlier
        response = get_response(request)
        # The deed is done, and must not be reported as a failure.
        with suppress(DatabaseError):
            _settle(sending, response)
        return response

    return middleware


def _claim(sending: _Sending) -> HttpResponse | None:
    """The first request's answer, once it has one. None if this request is to do the deed."""
    SentForm.objects.filter(browser=sending.browser).exclude(pk=sending.digest).delete()
    while True:
        SentForm.objects.filter(expires_at__lt=timezone.now()).delete()
        row, first = SentForm.objects.get_or_create(
            pk=sending.digest, defaults={"expires_at": timezone.now() + _CLICK}
        )
        if first:
            return None
        if row.sealed_answer:
            status, headers, cookies, body = json.loads(sending.cipher.decrypt(row.sealed_answer))
            response = HttpResponse(body, status=status, headers=headers)
            for cookie in cookies:
                response.cookies.load(cookie)
            return response
        sleep(_POLL_SECONDS)


def _settle(sending: _Sending, response: HttpResponse) -> None:
    reloadable = getattr(response, "kept_for_reload", False)
    if not (reloadable or response.status_code == 302):
        SentForm.objects.filter(pk=sending.digest).delete()
        return
    cookies = [cookie.OutputString() for cookie in response.cookies.values()]
    answer = json.dumps([response.status_code, dict(response.headers), cookies, response.text])
    # Signing in replaces the cookies, and a second click may come before or after they arrive.
    renewed = {**sending.cookies, **{name: each.value for name, each in response.cookies.items()}}
    for each in (sending, _Sending(sending.content, renewed)):
        SentForm(
            digest=each.digest,
            browser="" if reloadable else each.browser,
            sealed_answer=each.cipher.encrypt(answer.encode()).decode(),
            expires_at=timezone.now() + (_RELOAD if reloadable else _CLICK),
        ).save()

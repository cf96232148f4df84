"""Downloads one feed, within limits of time and size."""

import time
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from urllib import request

from clustervet import __version__
from clustervet.errors import InputError
from clustervet.messages import Message, msg


@dataclass(frozen=True, kw_only=True)
class Limits:
    silence_s: float = 20
    #: For one attempt's whole body, against a server that trickles.
    download_s: float = 120
    size_bytes: int = 20_000_000
    #: The pause before each further attempt.
    pauses_s: tuple[float, ...] = (2, 10)


@dataclass(frozen=True)
class Download:
    #: None if the server says that nothing has changed.
    content: bytes | None
    etag: str = ""
    last_modified: str = ""


class _PassingError(Exception):
    """A failure that another attempt may not meet."""


_BROKEN = msg("feed.broken", "The connection failed or was cut off.")
_SLOW = msg("feed.slow", "The server took too long.")


def download(url: str, *, etag: str, last_modified: str, limits: Limits) -> Download:
    headers = {"If-None-Match": etag, "If-Modified-Since": last_modified}
    headers = {name: value for name, value in headers.items() if value}
    pauses = list(limits.pauses_s)
    while True:
        try:
            return _attempt(url, headers, limits)
        except _PassingError as error:
            if not pauses:
                raise InputError(error.args[0]) from None
        time.sleep(pauses.pop(0))


def _attempt(url: str, conditions: dict[str, str], limits: Limits) -> Download:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(msg("feed.scheme", "The address must start with https:// or http://."))
    # With no handler for redirects, only the address that the operator gave is ever fetched.
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    headers = {"User-Agent": f"ClusterVet/{__version__}", **conditions}
    try:
        with opener.open(request.Request(url, headers=headers), timeout=limits.silence_s) as reply:
            if reply.status == HTTPStatus.NOT_MODIFIED and conditions:
                return Download(None)
            _check_status(reply.status)
            return Download(
                _body(reply, limits), _validator(reply, "ETag"), _validator(reply, "Last-Modified")
            )
    except (OSError, HTTPException, ValueError) as error:
        late = isinstance(getattr(error, "reason", error), TimeoutError)
        raise _PassingError(_SLOW if late else _BROKEN) from error


def _check_status(status: int) -> None:
    answered = msg("feed.status", "The server answered with status {status}.", status=status)
    if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
        raise _PassingError(answered)
    if 300 <= status < 400:
        raise InputError(msg("feed.moved", "The address redirects. Give the feed its final one."))
    if status != HTTPStatus.OK:
        raise InputError(answered)


def _body(reply: HTTPResponse, limits: Limits) -> bytes:
    deadline = time.monotonic() + limits.download_s
    body = bytearray()
    while piece := reply.read1(1 << 16):
        body += piece
        if len(body) + (reply.length or 0) > limits.size_bytes:
            raise InputError(_too_large(limits))
        if time.monotonic() > deadline:
            raise _PassingError(_SLOW)
    if reply.length:
        raise _PassingError(_BROKEN)
    return bytes(body)


def _too_large(limits: Limits) -> Message:
    return msg(
        "feed.large", "The file is over the limit of {limit:,} bytes.", limit=limits.size_bytes
    )


def _validator(reply: HTTPResponse, name: str) -> str:
    value = reply.headers.get(name, "")
    return value if len(value) <= 200 and value.isascii() and value.isprintable() else ""

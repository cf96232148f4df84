"""Downloads one feed, within limits of time and size."""

import ssl
import time
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, Self

import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies
from urllib3 import HTTPResponse, Retry
from urllib3.exceptions import HTTPError, ReadTimeoutError

from clustervet import __version__
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.progress import step

_PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600))
_BROKEN = msg("feed.broken", "The connection failed or was cut off.")
_SLOW = msg("feed.slow", "The server took too long.")


@dataclass(frozen=True, kw_only=True)
class Limits:
    silence_s: float = 20
    #: For the whole body, against a server that trickles.
    download_s: float = 120
    size_bytes: int = 20_000_000
    retries: int = 2
    #: The first retry is made at once, and the second after twice this.
    backoff_s: float = 5


@dataclass(frozen=True)
class Download:
    #: None if the server says that nothing has changed.
    content: bytes | None
    etag: str = ""
    last_modified: str = ""


class _Retry(Retry):
    def increment(self, *args: Any, **kwargs: Any) -> Self:
        # Left open, an error page would be read to its end, with no limit of size or time.
        if response := kwargs.get("response"):
            response.close()
        return super().increment(*args, **kwargs)


def download(url: str, *, etag: str, last_modified: str, limits: Limits) -> Download:
    if not url.lower().startswith(("http://", "https://")):
        raise InputError(msg("feed.scheme", "The address must start with https:// or http://."))
    conditions = {"If-None-Match": etag, "If-Modified-Since": last_modified}
    conditions = {name: value for name, value in conditions.items() if value}
    retry = _Retry(
        total=limits.retries,
        backoff_factor=limits.backoff_s,
        status_forcelist=_PASSING,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    # An adapter, unlike a session, follows no redirect and sends no password from ~/.netrc.
    adapter = HTTPAdapter(max_retries=retry)
    headers = {"User-Agent": f"ClusterVet/{__version__}", **conditions}
    trusted = ssl.get_default_verify_paths()
    try:
        with adapter.send(
            requests.Request("GET", url, headers).prepare(),
            stream=True,
            timeout=limits.silence_s,
            verify=trusted.cafile or trusted.capath or True,
            proxies=get_environ_proxies(url),
        ) as reply:
            if reply.status_code == HTTPStatus.NOT_MODIFIED and conditions:
                return Download(None)
            _check_status(reply.status_code)
            body = _body(reply.raw, limits)
            return Download(body, _validator(reply, "ETag"), _validator(reply, "Last-Modified"))
    except (OSError, HTTPError, ValueError) as error:
        cause = getattr(error.__context__, "reason", error)
        late = isinstance(error, requests.Timeout) or isinstance(cause, ReadTimeoutError)
        raise InputError(_SLOW if late else _BROKEN) from error
    finally:
        adapter.close()


def _check_status(status: int) -> None:
    if 300 <= status < 400:
        raise InputError(msg("feed.moved", "The address redirects. Give the feed its final one."))
    if status != HTTPStatus.OK:
        cause = msg("feed.status", "The server answered with status {status}.", status=status)
        raise InputError(cause)


def _body(reply: HTTPResponse, limits: Limits) -> bytes:
    deadline = time.monotonic() + limits.download_s
    body = bytearray()
    with step("Downloading", reply.length_remaining) as downloading:
        # Unlike `iter_content`, this returns with each piece that arrives, and unpacks nothing.
        while piece := reply.read1(1 << 16, decode_content=False):
            body += piece
            downloading.done = len(body)
            if len(body) + (reply.length_remaining or 0) > limits.size_bytes:
                limit = limits.size_bytes
                cause = msg(
                    "feed.large", "The file is over the limit of {limit:,} bytes.", limit=limit
                )
                raise InputError(cause)
            if time.monotonic() > deadline:
                raise InputError(_SLOW)
    return bytes(body)


def _validator(reply: requests.Response, name: str) -> str:
    value: str = reply.headers.get(name, "")
    return value if len(value) <= 200 and value.isascii() and value.isprintable() else ""

"""One HTTP request, within limits of time and size, whose errors never quote a secret."""

from __future__ import annotations

import time
from base64 import b64encode
from http.client import HTTPException
from pathlib import Path
from socket import timeout as SocketTimeout  # noqa: N812
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from ratings.kit.options import KitError

_SILENCE_S = 60
#: For a whole answer, against a server that trickles.
_ANSWER_S = 180
MOST_BYTES = 100_000_000

#: Why a source gave nothing. Only these words are passed on, since its own may hold anything.
PROBLEMS = {
    "unreachable": "could not be reached",
    "certificate": "has a certificate that is not trusted",
    "slow": "took too long to answer",
    "unauthorised": "refused the credentials",
    "credentials": "was not asked, as the file of credentials could not be read",
    "moved": "redirects to another address",
    "refused": "refused the request",
    "failed": "answered with an error of its own",
    "large": "gave too large an answer",
    "warnings": "answered with warnings, so its data may be incomplete",
    "other": "answered with something else than was asked for",
    "empty": "lists no GPU",
    "scheduler": "was not asked, as the scheduler's records could not be read",
}


class SourceError(Exception):
    def __init__(self, problem: str, body: bytes = b"") -> None:
        super().__init__(PROBLEMS[problem])
        self.problem, self.body = problem, body


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the credentials to another server."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def checked_address(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not text.strip().isascii() or len(text.split()) != 1:
        raise KitError("The address should be like http://prometheus.example:9090.")
    if parts.username is not None or parts.query or parts.fragment:
        raise KitError(
            "The address should hold no password, key or query. Put credentials in a file."
        )
    return text.strip().rstrip("/")


def authorization(path: Path | None) -> dict[str, str]:
    """The file holds `user:password`, or else a bearer token."""
    if path is None:
        return {}
    try:
        secret = path.read_text("utf-8-sig").strip()
    except (OSError, ValueError):
        raise SourceError("credentials") from None
    if ":" in secret and secret.isprintable():
        return {"Authorization": f"Basic {b64encode(secret.encode()).decode()}"}
    if not (secret.isascii() and secret.isprintable() and secret):
        raise SourceError("credentials")
    return {"Authorization": f"Bearer {secret}"}


def fetch(url: str, headers: dict[str, str], body: bytes | None = None) -> bytes:
    deadline, content = time.monotonic() + _ANSWER_S, bytearray()
    try:
        with build_opener(_NoRedirects).open(
            Request(url, body, headers), None, _SILENCE_S
        ) as reply:
            for piece in iter(lambda: reply.read1(1 << 16), b""):
                content += piece
                if len(content) > MOST_BYTES:
                    raise SourceError("large")
                if time.monotonic() > deadline:
                    raise SourceError("slow")
    except HTTPError as error:
        with error:
            raise SourceError(_problem_of(error.code), error.read(2000)) from None
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        if isinstance(cause, SocketTimeout):
            raise SourceError("slow") from None
        untrusted = getattr(cause, "reason", "") == "CERTIFICATE_VERIFY_FAILED"
        raise SourceError("certificate" if untrusted else "unreachable") from None
    return bytes(content)


def _problem_of(status: int) -> str:
    if status in (401, 403):
        return "unauthorised"
    if status in (408, 504):
        return "slow"
    return {3: "moved", 4: "refused"}.get(status // 100, "failed")

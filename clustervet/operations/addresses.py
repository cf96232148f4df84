"""Reads the URLs of the database, Redis and the mail server, and never prints their passwords."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

_ADDRESS_THEN_OPTION = re.compile(r"([^/?#]*@)?[^/?#:@]*(:\d+(,[^/?#:@]*)?)*(/[^?#]*)?\?\w+=")


def database_settings(url: str) -> dict[str, Any]:
    with _refusing("DATABASE_URL", "postgres://user:password@host:5432/database"):
        return dict(Env.db_url_config(_escaped(url)))


def mail_settings(url: str) -> dict[str, Any]:
    with _refusing("EMAIL_URL", "smtp+tls://user:password@host:587"):
        given = {key: value for key, value in Env.email_url_config(_escaped(url)).items() if value}
    # Django's default is 25 whatever the scheme.
    port = 465 if "EMAIL_USE_SSL" in given else 587 if "EMAIL_USE_TLS" in given else 25
    return {"EMAIL_PORT": port} | given


def redis_url(url: str) -> str:
    """A URL that Celery and the cache read alike. With TLS, both check the certificate."""
    if not url:
        return ""
    with _refusing("REDIS_URL", "rediss://user:password@host:6379/0"):
        url = _escaped(url)
        parts = urlsplit(url)
        if "://" not in url or parts.port == 0:
            raise ValueError
        if parts.scheme != "rediss":
            return url
        options = dict(parse_qsl(parts.query))
        # Celery checks nothing unless told to, and its manual's CERT_REQUIRED breaks redis-py.
        check = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
        if check not in ("required", "optional", "none"):
            raise ValueError
    options["ssl_cert_reqs"] = check
    if check != "none":
        options.setdefault("ssl_check_hostname", "true")
    return parts._replace(query=urlencode(options)).geturl()


def _escaped(url: str) -> str:
    """Percent-encodes the user and password, where a `#`, `?` or `/` would end the host."""
    scheme, slashes, rest = url.strip().partition("://")
    credentials, at, place = rest.rpartition("@")
    # An @ can also stand in a file's path, or in an option.
    if not at or rest.startswith("/") or _ADDRESS_THEN_OPTION.match(credentials):
        return url.strip()
    return f"{scheme}{slashes}{quote(credentials, safe='%:')}@{place}"


@contextmanager
def _refusing(variable: str, example: str) -> Iterator[None]:
    """The libraries' own errors and warnings quote the URL, so none of them is shown."""
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):
            yield
    except (ValueError, UserWarning, ImproperlyConfigured):
        print(f"Error: {variable} cannot be read. Write it as {example}", file=sys.stderr)
        raise SystemExit(2) from None

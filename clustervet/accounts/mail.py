"""Plain-text e-mail, and the links inside it."""

import logging
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core import mail

from clustervet.i18n.messages import Message
from clustervet.i18n.rendering import render_message

_log = logging.getLogger(__name__)


def site_url(path: str, request: Any = None) -> str:
    if not settings.CLUSTERVET_BASE_URL and request is not None:
        return str(request.build_absolute_uri(path))
    return f"{settings.CLUSTERVET_BASE_URL or 'http://127.0.0.1:8000'}{path}"


def paragraphs(parts: Iterable[Message]) -> str:
    return "\n\n".join(map(render_message, parts)) + "\n"


def send_mail(address: str, subject: str, body: str) -> bool:
    """Returns False if the mail server did not take it."""
    try:
        # A name that someone typed may hold a line break, which a header may not.
        mail.send_mail(" ".join(subject.split()), body, None, [address])
    except (OSError, ValueError) as error:
        _log.warning("An e-mail was not sent: %s", error)
        return False
    return True


def mail_is_delivered() -> bool:
    backend = settings.EMAIL_BACKEND.split(".")[-2]
    return backend not in ("filebased", "console", "dummy")

"""Stores method files, so that every rating can name the exact rules behind it."""

import hashlib
from functools import lru_cache
from typing import IO

from django.db import transaction
from django.utils import timezone

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.intake.encoding import wide_encoding
from ratings.models import MethodVersion
from ratings.scoring.method import SHIPPED_METHOD, Method, parse_method

_MAX_BYTES = 2 * 10**6
_MAX_NAME = 40


@transaction.atomic
def load_method_file(content: IO[bytes], *, file: str, user: User | None = None) -> MethodVersion:
    """`load_method` for a file as an editor saved it. Line endings make no new text."""
    data = content.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        cause = msg("method.too_large", "a method file can be at most 2 MB")
        raise InputError(cause, file=file)
    try:
        text = data.decode(wide_encoding(data) or "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            msg("method.not_text", "save this file as UTF-8 text"), file=file
        ) from None
    known = set(MethodVersion.objects.values_list("sha256", flat=True))
    version = load_method(text.replace("\r\n", "\n"), file=file)
    if version.sha256 not in known:
        log_activity(user, "uploaded", version)
    return version


def offer_shipped_method() -> Message | None:
    """Load, without adopting it, the method that an upgrade brought. Returns why it could not."""
    method_in_force()
    text = SHIPPED_METHOD.read_text("utf-8")
    version = _parsed(text).version
    stored = MethodVersion.objects.filter(version=version).first()
    if (stored or load_method(text, file=SHIPPED_METHOD.name)).text == text:
        return None
    return msg(
        "method.name_taken",
        "This release ships method {version}, but a different file is stored under that name. "
        "To use the shipped one, load a copy of {path} under a new version name.",
        version=version,
        path=SHIPPED_METHOD,
    )


@transaction.atomic
def load_method(text: str, *, file: str) -> MethodVersion:
    """Store a version without adopting it. Loading the same text again changes nothing."""
    version = parse_method(text, file=file).version
    if not 0 < len(version.strip()) <= len(version) <= _MAX_NAME or not version.isprintable():
        cause = msg("method.bad_version", "give a name of 1 to {limit} characters", limit=_MAX_NAME)
        raise InputError(cause, file=file, place="version")
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    stored, _ = MethodVersion.objects.select_for_update().get_or_create(
        version=version, defaults={"text": text, "sha256": sha256}
    )
    if stored.sha256 == sha256:
        return stored
    if stored.adopted_at or stored.ratings.exists():
        cause = msg(
            "method.changed",
            "version {version} is in use with other contents; give this file a new version",
            version=version,
        )
        raise InputError(cause, file=file, place="version")
    stored.text, stored.sha256, stored.loaded_at = text, sha256, timezone.now()
    stored.save()
    return stored


def method_in_force() -> MethodVersion:
    """The version adopted last. A new installation adopts the one that ships with it."""
    stored = MethodVersion.objects.exclude(adopted_at=None).order_by("adopted_at").last()
    if stored is None:
        stored = load_method(SHIPPED_METHOD.read_text("utf-8"), file=SHIPPED_METHOD.name)
        stored.adopted_at = timezone.now()
        stored.save()
    return stored


def rules_of(stored: MethodVersion) -> Method:
    return _parsed(stored.text)


@lru_cache(maxsize=8)
def _parsed(text: str) -> Method:
    return parse_method(text, file="the stored method")

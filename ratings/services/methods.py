"""Stores method files, so that every rating can name the exact rules behind it."""

import hashlib
from functools import lru_cache

from django.db import transaction
from django.utils import timezone

from clustervet.errors import InputError
from clustervet.messages import msg
from ratings.models import MethodVersion
from ratings.scoring.method import SHIPPED_METHOD, Method, parse_method


@transaction.atomic
def load_method(text: str, *, file: str) -> MethodVersion:
    """Store a version without adopting it. Loading the same text again changes nothing."""
    version = parse_method(text, file=file).version
    sha256 = hashlib.sha256(text.encode()).hexdigest()
    stored, _ = MethodVersion.objects.get_or_create(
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
    stored.text, stored.sha256 = text, sha256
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

"""Renders messages and money in the language that Django has active."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Any

from babel.dates import format_date, format_skeleton
from django.utils import translation

from clustervet.i18n.messages import Message
from clustervet.money import Money

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
#: Parameters that quote what someone typed or should type, which stays as it is.
_QUOTED = frozenset({"text", "value", "name", "file", "example", "found", "given"})


def locale() -> str:
    return translation.to_locale(translation.get_language() or "en")


def render_message(value: Message | Money) -> str:
    if isinstance(value, Money):
        return value.shown(locale())
    return _dated(value).worded(translation.gettext, locale())


def day(value: date) -> str:
    return format_date(value, "d MMM y" if locale() == "en" else "long", locale())


def month(value: date) -> str:
    return format_skeleton(
        "yMMM", datetime(value.year, value.month, 1, tzinfo=UTC), locale=locale()
    )


def _dated(message: Message) -> Message:
    """A message stores its dates in ISO form, and a reader gets them in the language's own."""
    params = {name: _shown(name, value) for name, value in message.params.items()}
    return replace(message, params=params) if params else message


def _shown(name: str, value: Any) -> Any:
    if isinstance(value, Message):
        return _dated(value)
    if isinstance(value, tuple):
        return tuple(_shown(name, item) for item in value)
    if not isinstance(value, str) or name in _QUOTED:
        return value
    whole_month = name == "month" and len(value) == len("2026-12")
    text = f"{value}-01" if whole_month else value
    try:
        parsed = date.fromisoformat(text) if _ISO_DAY.fullmatch(text) else None
    except ValueError:
        return value
    return value if parsed is None else (month if whole_month else day)(parsed)

"""Findings, flags and errors as codes with parameters, worded only when shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from string import Formatter
from typing import Any

from clustervet.money import Money
from clustervet.read_only import read_only


@read_only()
class Message:
    """`template` is the English wording and the key into translation catalogues.

    It is stored with the code, so that a record outlives the code that wrote it.
    """

    code: str
    template: str
    params: "dict[str, bool | int | float | str | Money | Message | tuple[Message | str, ...] | None]" = field(  # noqa: E501
        default_factory=dict
    )

    def __str__(self) -> str:
        # Most titles are plain text, and scoring sorts by them.
        plain = "{" not in self.template and "}" not in self.template
        return self.template if plain else self.worded()

    def worded(self, translate: Callable[[str], str] = str, locale: str = "en") -> str:
        wording = _Wording(translate, locale)
        return wording.vformat(translate(self.template), (), self.params)


def msg(code: str, template: str, /, **params: object) -> Message:
    """Make a message. Keep `template` a literal, and users' text in `params`."""
    stored: dict[str, Any] = params
    for name, value in params.items():
        if type(value) not in _PLAIN:
            stored[name] = _storable(value)
    return Message(code, template, stored)


def verbatim(text: str) -> Message:
    """Text from a user or a tool, for a place that takes a message."""
    return Message("verbatim", "{text}", {"text": text})


_PLAIN = frozenset({str, int, float, Message})


def _storable(value: object) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%d %H:%M %Z").strip()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float | Decimal):
        return float(value)
    if isinstance(value, list | tuple):
        return tuple(item if isinstance(item, Message) else str(item) for item in value)
    if value is None or isinstance(value, int | str | Money | Message):
        return value
    return str(value)


_UNKNOWN = msg("unknown", "unknown")


class _Wording(Formatter):
    def __init__(self, translate: Callable[[str], str], locale: str) -> None:
        self._translate = translate
        self._locale = locale

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        # A stored template may have been edited, so it gets no attribute or index access.
        return kwargs.get(field_name), field_name

    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            value = _UNKNOWN
        if isinstance(value, Message):
            return value.worded(self._translate, self._locale)
        if isinstance(value, Money):
            return value.shown(self._locale)
        if isinstance(value, tuple):
            # The specification of a list is its separator, as in "{reasons:; }".
            return (format_spec or ", ").join(self.format_field(item, "") for item in value)
        return format(value, format_spec)

"""Tidies a typed table before it is checked: choices in any spelling, and "not stated"."""

import dataclasses
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints


def stated(kind: type, value: Any) -> Any:
    """`value` with its choices respelt, less what is "not stated". A misspelt key stays."""
    if isinstance(value, list):
        return [stated(kind, item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = keys_of(kind)
    return {
        key: stated(inner, item) if (inner := fields.get(key)) else as_choice(kind, key, item)
        for key, item in value.items()
        if key not in fields or not is_not_stated(item)
    }


def is_not_stated(value: object) -> bool:
    if isinstance(value, list) and len(value) == 1:
        return is_not_stated(value[0])
    return isinstance(value, str) and _hyphenated(value) in ("not-stated", "")


def _hyphenated(text: str) -> str:
    return "-".join(text.lower().replace("_", " ").split())


def as_choice(kind: type, key: str, value: Any) -> Any:
    """People write "InfiniBand" and "letter of credit"."""
    choices = _choices(_hints(kind).get(key))
    if isinstance(value, str) and choices:
        return next((each for each in choices if _hyphenated(each) == _hyphenated(value)), value)
    return value


def _choices(hint: Any) -> tuple[str, ...]:
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(choice for inner in get_args(hint) for choice in _choices(inner))


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


@cache
def keys_of(kind: type) -> dict[str, type | None]:
    """Each key of `kind`, with the dataclass of the table or tables that it holds."""
    return {key: _table_kind(hint) for key, hint in _hints(kind).items()}


def _table_kind(hint: Any) -> type | None:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return hint
    if get_origin(hint) is dict:
        return None
    return next(filter(None, map(_table_kind, get_args(hint))), None)

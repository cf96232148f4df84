"""Keeps credentials that were pasted into a file out of everything derived from it.

The trial kit carries this module, so it must run on Python 3.8.
"""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

T = TypeVar("T")

_REMOVED = "[removed]"
_MANY = 50
_DIGITS_ALIKE = str.maketrans("123456789", "0" * 9)
#: Databases and terminals choke on these, and JSON can spell them.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_NAMED = (
    r"""(?i)((?:token|secret|passw(?:or)?d|(?:api|access|private)[_-]?key|credentials?)"""
    r"""["']? ?[=:] ?|--(?:token|password|api-key) |\bBearer |Authorization: Basic )"""
)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|\S+)"""
_BY_SHAPE = (
    re.compile(r"(://)[^\s/:@]{1,100}:[^\s/@]{1,200}(?=@)"),
    re.compile(
        r"\b()(?:(?:hf_|gh[pousr]_|github_pat_|glpat-|nvapi-|xox[abp]-)[\w-]{16,}"
        # A host's name may begin so too, but has no such long word.
        r"|sk-(?:\w{1,16}-){0,6}\w{16}[\w-]*"
        r"|A[KS]IA[A-Z0-9]{16}|eyJ[\w.-]{30,})"
    ),
    re.compile(r"(?s)()-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?:.*?-----END [A-Z ]{0,40}-----|.*)"),
)
_SECRETS = (
    # Any variable of an environment dump may be a secret, whatever its name.
    re.compile(rf"\b([A-Z][A-Z0-9]{{0,40}}_[A-Z0-9_]{{1,80}}=){_VALUE}"),
    re.compile(_NAMED + _VALUE),
    *_BY_SHAPE,
)
#: Only what stands between the quotes, and nothing that JSON leaves unquoted.
_IN_RAW_OUTPUT = re.compile(
    _NAMED + r"""(?:(")(?:[^"\\\n]|\\.)+|(')[^'\n]+|(?<!": )(?<!":)[^\s"'\\]+)"""
)


def without_credentials(output: str) -> str:
    """For a tool's raw output, whose settings and structure must stay readable."""
    output = _IN_RAW_OUTPUT.sub(rf"\1\2\3{_REMOVED}", output)
    for secret in _BY_SHAPE:
        output = secret.sub(rf"\1{_REMOVED}", output)
    return output


def redact(value: T) -> T:
    """A text, or any nest of dataclasses and containers, with its secrets removed."""
    cleaned: T = _redacted(value, {})
    return cleaned


def _is_unstorable(value: object) -> bool:
    """JSON and databases cannot hold such a number, so it counts as unknown."""
    if isinstance(value, float):
        return not math.isfinite(value)
    return isinstance(value, int) and abs(value) >= 2**63


def _are_clean(values: Sequence[Any]) -> bool:
    """Whether none needs a change. Taking each field of many records at once is far quicker."""
    kinds = set(map(type, values))
    for kind in kinds:
        alike = values if len(kinds) == 1 else [each for each in values if type(each) is kind]
        if not _are_clean_of(kind, alike):
            return False
    return True


def _are_clean_of(kind: type, values: Sequence[Any]) -> bool:
    if kind is str:
        # No pattern tells one digit from another, and most texts differ in nothing else.
        shapes = "\n".join(set("\n".join(set(values)).translate(_DIGITS_ALIKE).split("\n")))
        return not any(pattern.search(shapes) for pattern in (_UNPRINTABLE, *_SECRETS))
    if kind in (tuple, list):
        return _are_clean(list(chain.from_iterable(values)))
    if issubclass(kind, dict):
        return _are_clean([pair for each in values for pair in each.items()])
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind) if field.init]
        return all(_are_clean(list(map(attrgetter(name), values))) for name in names)
    return not (issubclass(kind, (int, float)) and any(map(_is_unstorable, values)))


def _redacted(value: Any, seen: dict[str, str]) -> Any:
    if type(value) is str:
        if value not in seen:
            text = _UNPRINTABLE.sub("", value)
            for secret in _SECRETS:
                text = secret.sub(rf"\1{_REMOVED}", text)
            seen[value] = text
        return seen[value]
    if _is_unstorable(value):
        return None
    if type(value) in (tuple, list):
        if len(value) >= _MANY and _are_clean(value):
            return value
        return type(value)(_redacted(item, seen) for item in value)
    if isinstance(value, dict):
        kept = ((key, item) for key, item in value.items() if not _is_unstorable(item))
        return {_redacted(key, seen): _redacted(item, seen) for key, item in kept}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        cleaned = {name: _redacted(getattr(value, name), seen) for name in names}
        if any(cleaned[name] != getattr(value, name) for name in names):
            return dataclasses.replace(value, **cleaned)
    return value

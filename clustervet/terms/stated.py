"""Tidies a typed table before it is checked: choices in any spelling, and "not stated"."""

from collections.abc import Mapping
from typing import Any

from clustervet.terms.tree import Shape, TermInfo, terms_of


def stated(kind: type, value: Any) -> Any:
    """`value` with its choices respelt, less what is "not stated". A misspelt key stays."""
    return _table(terms_of(kind), value)


def _table(terms: Mapping[str, TermInfo], value: Any) -> Any:
    if isinstance(value, list):
        return [_table(terms, item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _tidied(terms[key], item) if key in terms else item
        for key, item in value.items()
        if key not in terms or not is_not_stated(item)
    }


def _tidied(term: TermInfo, value: Any) -> Any:
    if term.shape in (Shape.GROUP, Shape.ROWS):
        return _table(term.children, value)
    return as_choice(term, value)


def is_not_stated(value: object) -> bool:
    if isinstance(value, list) and len(value) == 1:
        return is_not_stated(value[0])
    return isinstance(value, str) and _hyphenated(value) in ("not-stated", "")


def _hyphenated(text: str) -> str:
    return "-".join(text.lower().replace("_", " ").split())


def as_choice(term: TermInfo, value: Any) -> Any:
    """People write "InfiniBand" and "letter of credit"."""
    if isinstance(value, list) and term.shape is Shape.LIST:
        return [as_choice(term, item) for item in value]
    if not isinstance(value, str):
        return value
    return next((each for each in term.choices if _hyphenated(each) == _hyphenated(value)), value)

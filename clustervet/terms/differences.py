"""Two sets of terms, compared term by term and worded for people."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from clustervet import schema
from clustervet.terms.tree import Shape, TermInfo, all_terms, terms_of

T = TypeVar("T")
#: By dotted key. A list is one value, and so is each entry of a dict, as "answers.attestation".
Values = dict[str, Any]
NOT_STATED = "not stated"


@dataclass(frozen=True)
class Difference:
    key: str
    before: str
    after: str


def values_of(terms: Any) -> Values:
    kind: type = type(terms)
    return _values(terms_of(kind), terms)


def _values(terms: Mapping[str, TermInfo], group: object) -> Values:
    values: Values = {}
    for name, term in terms.items():
        value = getattr(group, name)
        if term.shape is Shape.GROUP:
            values |= _values(term.children, value)
        elif term.shape is Shape.KEYED:
            values |= {f"{term.key}.{key}": entry for key, entry in value.items()}
        else:
            values[term.key] = value
    return values


def from_values(kind: type[T], values: Values) -> T:
    """Raises `InputError` if they do not go together."""
    table: dict[str, Any] = {}
    for key, value in values.items():
        if value is None:
            continue
        term, entry = term_at(kind, key)
        *groups, name = [*term.key.split("."), *filter(None, [entry])]
        place = table
        for group in groups:
            place = place.setdefault(group, {})
        place[name] = value
    return schema.load(kind, table)


def term_at(kind: type, key: str) -> tuple[TermInfo, str]:
    """The term, and for an entry of a dict its key there. Raises `KeyError` if there is none."""
    top, _, entry = key.partition(".")
    terms = all_terms(kind)
    return (terms[top], entry) if terms[top].shape is Shape.KEYED else (terms[key], "")


def differing(first: Values, second: Values) -> list[str]:
    return [key for key in first | second if first.get(key) != second.get(key)]


def differences(before: T, after: T) -> list[Difference]:
    kind, old, new = type(before), values_of(before), values_of(after)
    return [
        Difference(key, as_text(kind, key, old.get(key)), as_text(kind, key, new.get(key)))
        for key in differing(old, new)
    ]


def label_of(kind: type, key: str) -> str:
    term, entry = term_at(kind, key)
    if entry:
        named = all_terms(kind).get(entry)
        return f"{term.label}: {named.label if named else entry}"
    group, label = key.rpartition(".")[0], str(term.label)
    if unit := term.unit_beside(label):
        label = f"{label} ({unit})"
    return f"{all_terms(kind)[group].label}: {label}" if group else label


def as_text(kind: type, key: str, value: Any) -> str:
    return _text(term_at(kind, key)[0], value)


def _text(term: TermInfo, value: Any) -> str:
    if value is None:
        return NOT_STATED
    if isinstance(value, tuple):
        return "; ".join(_text(term, entry) for entry in value) or "none"
    if term.children:
        cells = ((each, getattr(value, name)) for name, each in term.children.items())
        stated = ((each, cell) for each, cell in cells if cell not in (None, each.default))
        return ", ".join(f"{each.label}: {_text(each, cell)}" for each, cell in stated)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | Decimal):
        return f"{Decimal(str(value)).normalize():,f}"
    return term.wording_of(value) if term.choices else str(value)

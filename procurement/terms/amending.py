"""A contract's versions as changes to single terms, so that a correction reaches later ones too."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import reduce
from typing import Annotated, Any

from clustervet import schema
from clustervet.terms.declaration import Term
from clustervet.terms.tree import Shape, TermInfo, terms_of
from pricing.terms import Need
from procurement.terms.bid import BidTerms

#: Ways to state one thing. A version that sets one of them rules out the others.
_ALTERNATIVES = (
    ("terms.price.per_gpu_hour", "terms.price.per_node_month", "terms.price.total"),
    ("terms.prepayment.percent", "terms.prepayment.amount"),
    ("terms.delivery.ready_on", "terms.price.tranches"),
)


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """All of a contract that can be corrected."""

    title: Annotated[str, Term("Title")]
    reference: Annotated[str, Term("Contract's reference")] = ""
    signed_on: Annotated[date, Term("Signed on")]
    timezone: Annotated[str, Term("Time zone")]
    need: Annotated[Need, Term("What was rented")]
    terms: Annotated[BidTerms, Term("Terms")]


@dataclass(frozen=True)
class Change:
    """`key` is dotted, from `Agreement` down. The values are JSON."""

    key: str
    old: Any
    new: Any


def changes_between(before: Agreement, after: Agreement) -> list[Change]:
    old, new = schema.dump(before), schema.dump(after)
    keys = _differing(terms_of(Agreement), before, after)
    return [Change(key, _at(old, key), _at(new, key)) for key in keys]


def _differing(terms: Mapping[str, TermInfo], before: object, after: object) -> Iterator[str]:
    for name, term in terms.items():
        old, new = getattr(before, name), getattr(after, name)
        if term.shape is Shape.GROUP and old is not None and new is not None:
            yield from _differing(term.children, old, new)
        elif old != new:
            yield term.key


def with_changes(agreement: Agreement, changes: Iterable[Change]) -> Agreement:
    """Raises `InputError` if the result breaks a rule of the terms."""
    table = schema.dump(agreement, brief=True)
    for change in changes:
        if change.new not in (None, []):
            for other in next((keys for keys in _ALTERNATIVES if change.key in keys), ()):
                _group_of(table, other).pop(other.rpartition(".")[2], None)
        _group_of(table, change.key)[change.key.rpartition(".")[2]] = change.new
    return schema.load(Agreement, table)


def _at(table: Any, key: str) -> Any:
    return reduce(lambda group, name: group[name], key.split("."), table)


def _group_of(table: dict[str, Any], key: str) -> dict[str, Any]:
    return reduce(lambda group, name: group.setdefault(name, {}), key.split(".")[:-1], table)

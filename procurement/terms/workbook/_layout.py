"""Which sheet holds each key of a bid, and what kind of value its cell takes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin, get_type_hints

from clustervet.stated import keys_of
from procurement.terms.bid import BidTerms
from procurement.terms.labels import LABELS, Unit
from ratings.scoring.method import Method

STATEMENTS = "finances.statements"
#: Ends the key of the row that heads a list's columns.
ENTRIES = "[]"
#: Headings by which the columns are found again, wherever they have been moved.
TERM, ANSWER, UNIT, DOCUMENT, PAGE, KEY = "Term", "Answer", "Unit", "Document", "Page", "Key"
ANSWERED_ON = "Answered on"


@dataclass(frozen=True)
class Field:
    key: str
    #: `dict` for a group, and `tuple` for a list.
    kind: type
    choices: tuple[str, ...] = ()
    #: For a list, what each entry holds. A list of names has one column, under its own key.
    columns: tuple["Field", ...] = ()
    #: For a list: stating that it is empty differs from not stating it.
    optional: bool = False

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def label(self) -> str:
        return str(LABELS[self.key].label)

    @property
    def is_percent(self) -> bool:
        return LABELS[self.key].unit == Unit.PERCENT

    @property
    def heading(self) -> str:
        """Above its column in a list."""
        if self.key in FIELDS:
            return "One to a row"
        unit = LABELS[self.key].unit
        return f"{self.label} ({unit})" if unit and str(unit) not in self.label else self.label


def _parts(hint: Any) -> Iterator[Any]:
    yield get_origin(hint) or hint
    for argument in get_args(hint):
        yield from _parts(argument)


def _fields(kind: type, prefix: str = "") -> Iterator[Field]:
    hints = get_type_hints(kind)
    for name, inner in keys_of(kind).items():
        key, parts = prefix + name, list(_parts(hints[name]))
        if dict in parts:
            continue
        if tuple in parts:
            columns = tuple(_fields(inner, f"{key}.")) if inner else (Field(key, str),)
            yield Field(key, tuple, columns=columns, optional=type(None) in get_args(hints[name]))
        elif inner:
            yield Field(key, dict)
            yield from _fields(inner, f"{key}.")
        elif Literal in parts:
            yield Field(key, str, tuple(part for part in parts if isinstance(part, str)))
        else:
            yield Field(key, next(k for k in (bool, int, float, Decimal, date, str) if k in parts))


_FOUND = {field.key: field for field in _fields(BidTerms)}
#: Groups, terms and lists, in the order of their labels.
FIELDS = {key: _FOUND[key] for key in sorted(_FOUND, key=list(LABELS).index)}
COLUMNS = {c.key: c for field in FIELDS.values() for c in field.columns if c.key != field.key}


def sheet_of(field: Field) -> str:
    if field.kind is tuple:
        return "Accounts" if field.key == STATEMENTS else "Lists"
    return {"capacity": "Capacity", "finances": "Finances"}.get(field.key.split(".")[0], "Terms")


def asking(method: Method, criteria: set[str]) -> Method:
    """A bid may answer on any criterion, even one that the method puts no question for."""
    return replace(
        method,
        criteria=tuple(
            replace(c, question=c.question or c.title) if c.id in criteria else c
            for c in method.criteria
        ),
    )

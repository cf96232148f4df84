"""The one walk over a dataclass of terms. Whatever reads, writes or shows terms starts here."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from clustervet.i18n.messages import Message
from clustervet.terms.declaration import Term, Unit


class Shape(Enum):
    ONE = auto()
    #: A tuple of single values.
    LIST = auto()
    #: A tuple of dataclasses.
    ROWS = auto()
    #: A dataclass.
    GROUP = auto()
    #: A dict, whose keys people choose.
    KEYED = auto()


@dataclass(frozen=True, eq=False)
class TermInfo:
    """A field with its declaration, at its place below the dataclass where the walk began."""

    #: Dotted: "sla", "sla.scope", or "price.tranches.gpus" for a column of rows.
    key: str
    shape: Shape
    #: The type of the value, or of each entry. A choice is a `str`.
    kind: type
    choices: tuple[str, ...]
    #: `dataclasses.MISSING` if it is required.
    default: Any
    #: A field that declares nothing has an empty label.
    declared: Term
    #: The terms of a group, or of each entry, by name.
    children: Mapping[str, "TermInfo"]

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def required(self) -> bool:
        return self.default is dataclasses.MISSING

    @property
    def may_state_none(self) -> bool:
        """An empty list then states that there are none, which differs from saying nothing."""
        return self.shape in (Shape.LIST, Shape.ROWS) and self.default is None

    @property
    def label(self) -> Message:
        return Message(f"term.{self.key}", self.declared.label)

    @property
    def help(self) -> Message:
        return Message(f"term.{self.key}.help", self.declared.help)

    @property
    def unit(self) -> str:
        return str(self.declared.unit)

    @property
    def is_percent(self) -> bool:
        return self.unit.startswith(Unit.PERCENT)

    @property
    def is_money(self) -> bool:
        return self.unit in (Unit.MONEY, Unit.ACCOUNTS, Unit.NEED_MONEY)

    def unit_beside(self, label: str) -> str:
        """The unit, unless `label` says it: "Free months (months)" would add nothing."""
        return "" if self.unit.lower() in label.lower() else self.unit

    @property
    def description(self) -> str:
        """Its label, unit and help as one text."""
        label, help_ = self.declared.label, self.declared.help
        unit = self.unit_beside(label)
        return f"{label} ({unit}). {help_}".strip() if unit else f"{label}. {help_}".strip()

    def wording_of(self, choice: str) -> str:
        return self.declared.choices.get(choice, choice.replace("-", " "))

    @property
    def options(self) -> dict[str, str]:
        """Each choice as a drop-down offers it."""
        worded = {choice: self.wording_of(choice) for choice in self.choices}
        return {choice: text[0].upper() + text[1:] for choice, text in worded.items()}

    @property
    def english(self) -> list[str]:
        """Every text that has to be translated for a report."""
        term, choices = self.declared, map(self.wording_of, self.choices)
        texts = (term.label, term.help, self.unit, term.row, term.in_dossier, *choices)
        return [text for text in texts if text and isinstance(text, str)]

    def value_in(self, terms: object) -> Any:
        return reduce(getattr, self.key.split("."), terms)


@cache
def terms_of(kind: type, prefix: str = "") -> Mapping[str, TermInfo]:
    """The fields of `kind` by name, each with all that lies below it."""
    hints = get_type_hints(kind, include_extras=True)
    fields = dataclasses.fields(kind)
    return {each.name: _info(prefix + each.name, hints[each.name], each) for each in fields}


@cache
def all_terms(kind: type) -> Mapping[str, TermInfo]:
    """Every group, term and column by its dotted key, in the order of declaration."""
    return {term.key: term for term in _descend(terms_of(kind).values())}


def select(kind: type, keys: Iterable[str], wanted: Callable[[Term], object]) -> list[TermInfo]:
    """The terms and lists under `keys`, in that order and once each.

    A group's key stands for those of its terms that are `wanted`, and "" for all of `kind`'s.
    """

    def below(terms: Mapping[str, TermInfo]) -> Iterator[TermInfo]:
        for term in terms.values():
            if wanted(term.declared) and term.shape is not Shape.KEYED:
                yield from opened(term)

    def opened(term: TermInfo) -> Iterable[TermInfo]:
        return below(term.children) if term.shape is Shape.GROUP else [term]

    found = (opened(all_terms(kind)[key]) if key else below(terms_of(kind)) for key in keys)
    return list(dict.fromkeys(term for terms in found for term in terms))


def _descend(terms: Iterable[TermInfo]) -> Iterator[TermInfo]:
    for term in terms:
        yield term
        yield from _descend(term.children.values())


def _info(key: str, hint: Any, field: dataclasses.Field[Any]) -> TermInfo:
    notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
    declared = next((note for note in notes if isinstance(note, Term)), Term(""))
    shape, kind = Shape.ONE, _bare(hint)
    if get_origin(kind) is tuple:
        shape, kind = Shape.LIST, _bare(get_args(kind)[0])
    elif get_origin(kind) is dict:
        shape, kind = Shape.KEYED, _bare(get_args(kind)[1])
    choices: tuple[str, ...] = ()
    children: Mapping[str, TermInfo] = {}
    if get_origin(kind) is Literal:
        kind, choices = str, get_args(kind)
    elif isinstance(kind, type) and dataclasses.is_dataclass(kind):
        shape = {Shape.ONE: Shape.GROUP, Shape.LIST: Shape.ROWS}.get(shape, shape)
        children = terms_of(kind, f"{key}.")
    factory = field.default_factory
    default = field.default if factory is dataclasses.MISSING else factory()
    return TermInfo(key, shape, kind, choices, default, declared, children)


def _bare(hint: Any) -> Any:
    """`hint` without its bounds and its None."""
    while get_origin(hint) in (Annotated, Union, UnionType):
        hint = next(option for option in get_args(hint) if option is not NoneType)
    return hint

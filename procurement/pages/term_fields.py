"""The form field that suits each term, going by its type."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from django import forms


@dataclass(frozen=True)
class Caption:
    label: str
    help: str = ""
    #: By stored value.
    choices: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Term:
    key: str
    hint: Any
    default: Any
    shape: Literal["one", "lines", "rows"]
    columns: tuple["Term", ...] = ()

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def may_be_none_at_all(self) -> bool:
        """An empty list then states that there are none, which differs from saying nothing."""
        return self.shape != "one" and self.default is None


def terms_under(kind: type, key: str) -> list[Term]:
    return [term for term in _all_terms(kind) if f"{term.key}.".startswith(f"{key}.")]


@cache
def _all_terms(kind: type) -> tuple[Term, ...]:
    return tuple(_walk(kind, ""))


def _walk(kind: Any, prefix: str) -> Iterator[Term]:
    hints = get_type_hints(kind)
    for each in dataclasses.fields(kind):
        key, hint = prefix + each.name, hints[each.name]
        if get_origin(hint) in (Union, UnionType):
            hint = next(option for option in get_args(hint) if option is not NoneType)
        if dataclasses.is_dataclass(hint):
            yield from _walk(hint, f"{key}.")
        elif get_origin(hint) is not tuple:
            yield Term(key, hint, each.default, "one")
        elif dataclasses.is_dataclass(row := get_args(hint)[0]):
            yield Term(key, hint, each.default, "rows", tuple(_walk(row, f"{key}.")))
        else:
            yield Term(key, hint, each.default, "lines")


def as_typed(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def field_for(term: Term, caption: Caption, blank: str) -> forms.Field:
    """Every field gives text, and empty text leaves the term at its default."""
    shared: dict[str, Any] = {"label": caption.label, "help_text": caption.help, "required": False}
    default = "" if term.default in (dataclasses.MISSING, ()) else as_typed(term.default)
    if term.hint is bool or get_origin(term.hint) is Literal:
        names = {"true": "Yes", "false": "No"} if term.hint is bool else _choices(term, caption)
        choices = [("", names.pop(default, blank)), *names.items()]
        return forms.ChoiceField(choices=choices, **shared)
    widget: forms.Widget
    if term.shape == "lines":
        shared["help_text"] = f"{caption.help} Write one on each line.".strip()
        widget = forms.Textarea({"rows": 2})
    elif term.hint is date:
        widget = forms.TextInput({"type": "date"})
    else:
        # Not type="number": a browser may send what it cannot read as empty, that is, not stated.
        widget = forms.TextInput({"placeholder": default} if default else {})
    return forms.CharField(widget=widget, **shared)


def _choices(term: Term, caption: Caption) -> dict[str, str]:
    return {
        value: caption.choices.get(value) or value.replace("-", " ").capitalize()
        for value in get_args(term.hint)
    }

"""The form field that suits each term, going by its declaration."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django import forms

from clustervet.terms.tree import Shape, TermInfo


@dataclass(frozen=True)
class Caption:
    label: str
    help: str = ""


def caption_of(term: TermInfo) -> Caption:
    label = str(term.label)
    # The currency has a field of its own.
    unit = "" if term.is_money else term.unit_beside(label)
    return Caption(f"{label} ({unit})" if unit else label, str(term.help))


def as_typed(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "\n".join(map(as_typed, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


def field_for(term: TermInfo, caption: Caption, blank: str) -> forms.Field:
    """Every field gives text, and empty text leaves the term at its default."""
    shared: dict[str, Any] = {"label": caption.label, "help_text": caption.help, "required": False}
    default = "" if term.required else as_typed(term.default)
    widget: forms.Widget
    if term.shape is Shape.LIST:
        among = f", from: {', '.join(term.choices)}" if term.choices else ""
        shared["help_text"] = f"{caption.help} Write one on each line{among}.".strip()
        widget = forms.Textarea({"rows": 2})
    elif term.kind is bool or term.choices:
        names = term.options or {"true": "Yes", "false": "No"}
        choices = [("", names.pop(default, blank)), *names.items()]
        return forms.ChoiceField(choices=choices, **shared)
    elif term.kind is date:
        widget = forms.TextInput({"type": "date"})
    else:
        widget = forms.TextInput({"placeholder": default} if default else {})
    return forms.CharField(widget=widget, **shared)

"""What a repeated key in an address means: "either" for a filter, and a mistake for the rest."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import Any, TypeVar

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils.html import format_html_join

from clustervet.errors import InputError
from clustervet.i18n.messages import msg

T = TypeVar("T")

#: Each value is a subquery, and SQLite takes only so many.
_MOST_VALUES = 100
_ONE_VALUE = msg("query.one_value", "This takes one value.")


def values_of(query: QueryDict, key: str) -> list[str]:
    """The different values, without the empty one that a form sends for "any"."""
    values = list(dict.fromkeys(filter(None, query.getlist(key))))
    if len(values) > _MOST_VALUES:
        cause = msg("query.too_many", "Give at most {limit} values.", limit=_MOST_VALUES)
        raise InputError(cause, place=key)
    return values


def only_value(query: QueryDict, key: str) -> str:
    first, *others = values_of(query, key) or [""]
    if others:
        raise InputError(_ONE_VALUE, place=key)
    return first


def either(keep: Callable[[T], QuerySet[Any]], values: Iterable[T]) -> Q:
    """The rows that `keep` gives for any of the values, each once."""
    return reduce(or_, (Q(pk__in=keep(value).order_by().values("pk")) for value in values), Q())


class _Repeated(forms.Widget):
    """One control for each value in the address, so that sending the form again keeps them all."""

    def __init__(self, each: forms.Widget) -> None:
        super().__init__()
        self.each = each

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, data.getlist(name))))

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        first, *others = value or [""]
        attrs = self.attrs | (attrs or {})
        unlabelled = attrs | {"id": False, "aria-label": f"or {name}"}
        controls = [(first, attrs), *((other, unlabelled) for other in others[:_MOST_VALUES])]
        return format_html_join(
            "", "{}", [(self.each.render(name, *control, renderer),) for control in controls]
        )


class Either(forms.Field):
    """A filter on a page. It cleans to a list, which is empty for "any"."""

    def __init__(self, each: forms.Field) -> None:
        super().__init__(required=False, label=each.label, widget=_Repeated(each.widget))
        self.each = each

    def clean(self, value: Any) -> list[Any]:
        return [cleaned for text in value if (cleaned := self.each.clean(text))]


class QueryForm(forms.Form):
    """A form in an address, which refuses to choose between two values for one field."""

    def clean(self) -> None:
        for name, field in self.fields.items():
            several = isinstance(field, Either | forms.MultipleChoiceField)
            if isinstance(self.data, QueryDict) and not several:
                try:
                    only_value(self.data, name)
                except InputError:
                    self.add_error(name, _ONE_VALUE.template)

"""Filters and searches, for which a repeated key means "either"."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from django import forms
from django_filters import MultipleChoiceFilter
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework import serializers
from rest_framework.fields import get_error_detail
from rest_framework.filters import SearchFilter
from rest_framework.request import Request

from clustervet.web.queries import either, values_of


class Filters(DjangoFilterBackend):
    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        filterset = self.get_filterset(request, queryset, view)
        if filterset is None:
            return queryset
        kept, faults = queryset, {}
        for key, each in filterset.filters.items():
            try:
                values = _cleaned(each, key, values_of(request.query_params, key))
            except forms.ValidationError as error:
                faults[key] = get_error_detail(error)
                continue
            if len(values) == 1:
                kept = each.filter(kept, values[0])
            elif values:
                kept = kept.filter(either(partial(each.filter, queryset), values))
        if faults:
            raise serializers.ValidationError(faults)
        return kept


def _cleaned(each: Any, key: str, texts: list[str]) -> list[Any]:
    if isinstance(each, MultipleChoiceFilter):
        return [each.field.clean(texts)] if texts else []
    read = each.field.widget.value_from_datadict
    return [each.field.clean(read({key: text}, {}, key)) for text in texts]


class Search(SearchFilter):
    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        def found(text: str) -> Any:
            # The library reads nothing else of the request.
            asked: Any = SimpleNamespace(query_params={self.search_param: text})
            return SearchFilter.filter_queryset(self, asked, queryset, view)

        texts = values_of(request.query_params, self.search_param)
        if len(texts) > 1:
            return queryset.filter(either(found, texts))
        return found(texts[0]) if texts else queryset

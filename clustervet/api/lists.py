"""Pages, ordering, filters by id and CSV, for every list."""

import json
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from operator import attrgetter
from typing import Any

from django import forms
from django.db.models import F, JSONField, QuerySet
from django_filters import Filter
from drf_spectacular.utils import extend_schema_field
from rest_framework.filters import BaseFilterBackend
from rest_framework.pagination import PageNumberPagination
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from clustervet.errors import InputError
from clustervet.files.exports import csv_bytes
from clustervet.i18n.messages import msg

_COMMON_KEYS = {"format", "ordering", "page", "page_size", "search"}


class Pagination(PageNumberPagination):
    page_size = 50
    page_size_query_param = "page_size"
    max_page_size = 500

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        # DRF says `nullable`, which OpenAPI 3.1 dropped.
        link = {"type": ["string", "null"], "format": "uri"}
        return page | {"properties": page["properties"] | {"next": link, "previous": link}}


@extend_schema_field(int)
class IdFilter(Filter):
    """A plain number: a choice of records would tell a private id from one that does not exist."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str) -> None:
        super().__init__(field_name, min_value=0, max_value=2**63 - 1)


class Ordering(BaseFilterBackend):
    """By the columns that a resource shows, and by those in its view's `orderings`."""

    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        given = ",".join(request.query_params.getlist("ordering"))
        asked = [key.strip() for key in given.split(",")]
        keys = [(key.removeprefix("-"), key.startswith("-")) for key in asked if key]
        if not keys:
            return queryset
        known = _orderings(view)
        if any(name not in known for name, _ in keys):
            cause = msg("api.bad_ordering", "Order by any of {keys}.", keys=sorted(known))
            raise InputError(cause, place="ordering")
        if isinstance(queryset, QuerySet):
            terms = [
                (known[name].desc if falling else known[name].asc)(nulls_last=True)
                for name, falling in dict.fromkeys(keys)
            ]
            # Without a last, unique key, rows that tie could repeat or go missing between pages.
            return queryset.order_by(*terms, "pk")
        for name, falling in reversed(keys):
            queryset = sorted(queryset, key=attrgetter(known[name].name), reverse=falling)
        return queryset

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        keys = [sign + name for name in sorted(_orderings(view)) for sign in ("", "-")]
        parameter = {
            "name": "ordering",
            "in": "query",
            "description": "A minus sign puts the highest first. Nulls always come last.",
            "explode": False,
            "schema": {"type": "array", "items": {"type": "string", "enum": keys}},
        }
        return [parameter]


def _orderings(view: Any) -> dict[str, Any]:
    meta = getattr(view.get_serializer_class(), "Meta", None)
    columns = meta.model._meta.concrete_fields if meta else ()
    shown = [c for c in columns if meta and c.name in meta.fields and not isinstance(c, JSONField)]
    return {column.name: F(column.attname) for column in shown} | getattr(view, "orderings", {})


def refuse_misspelt_keys(request: Request, view: Any) -> None:
    """A misspelt filter would pass for one that kept every row. Other unknown keys are ignored."""
    if not (given := request.query_params.keys() - _COMMON_KEYS):
        return
    filters = getattr(getattr(view, "filterset_class", None), "base_filters", ())
    known = {*_COMMON_KEYS, *view.query_keys, *filters, *getattr(view, "filterset_fields", ())}
    for key in sorted(given - known):
        for meant in get_close_matches(key.lower()[:50], known, n=1, cutoff=0.75):
            cause = msg("api.misspelt", "There is no such key. Did you mean {key}?", key=meant)
            raise InputError(cause, place=key)


class CsvRenderer(BaseRenderer):
    """A column for each value, named by its dotted path. A list stays in one cell, as JSON."""

    media_type = "text/csv"
    format = "csv"

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        rows = [dict(_cells(row)) for row in data]
        if not rows and renderer_context:
            return csv_bytes([list(renderer_context["view"].get_serializer().fields)])
        names = dict.fromkeys(name for row in rows for name in row)
        # An object that is null in some rows already has its own columns from the others.
        groups = {name.rpartition(".")[0] for name in names}
        columns = [name for name in names if name not in groups]
        return csv_bytes([columns, *([row.get(name) for name in columns] for row in rows)])


def _cells(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _cells(value, f"{prefix}{key}.")
        elif isinstance(value, list | tuple | bool):
            yield prefix + key, json.dumps(value, ensure_ascii=False, default=str)
        else:
            yield prefix + key, value

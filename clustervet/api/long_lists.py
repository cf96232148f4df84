"""Pages whose cost does not grow with their table."""

from functools import cached_property, partial
from typing import Any

from django.core.paginator import Paginator
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.api.lists import Pagination

MOST_COUNTED = 5_000


class _CountingUpTo(Paginator[Any]):
    def __init__(self, *args: Any, most: int) -> None:
        super().__init__(*args)
        self._most = most

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[: self._most + 1].count())


class LongPagination(Pagination):
    """Past `MOST_COUNTED` rows `count` is null, and `next` still leads to the last row."""

    last_page_strings = ()

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        asked = request.query_params.get(self.page_query_param, "")
        # One row past this page shows whether there is a next one.
        page = int(asked) if asked.isdecimal() and len(asked) < 12 else 1
        most = max(MOST_COUNTED, page * (self.get_page_size(request) or self.page_size))
        self.django_paginator_class = partial(_CountingUpTo, most=most)  # type: ignore[assignment]
        return super().paginate_queryset(queryset, request, view)

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        if response.data["count"] > MOST_COUNTED:
            response.data["count"] = None
        return response

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        page = super().get_paginated_response_schema(schema)
        count = {"type": ["integer", "null"], "description": f"Null above {MOST_COUNTED:,}."}
        return page | {"properties": page["properties"] | {"count": count}}


class WideRowPagination(Pagination):
    """Sorts the ids alone, and reads whole rows for one page of them."""

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        ids: Any = super().paginate_queryset(queryset.values_list("pk", flat=True), request, view)
        rows = queryset.order_by().in_bulk(ids)
        return [rows[pk] for pk in ids if pk in rows]

"""List filters for which a repeated key means "either", as it does for Django's field filters."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest

from clustervet.errors import InputError
from clustervet.web.queries import either, values_of


class ListFilter(admin.SimpleListFilter):
    #: What the list shows until a value is chosen.
    unset = "All"

    def __init__(self, request: HttpRequest, *args: Any) -> None:
        try:
            self.chosen = values_of(request.GET, str(self.parameter_name))
        except InputError:
            raise IncorrectLookupParameters from None
        super().__init__(request, *args)

    def keep(self, rows: Any, value: str) -> QuerySet[Any]:
        """The rows that match one value, which is empty if none was chosen."""
        raise NotImplementedError

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if len(self.chosen) > 1:
            return queryset.filter(either(partial(self.keep, queryset), self.chosen))
        return self.keep(queryset, "".join(self.chosen))

    def get_facet_counts(self, pk_attname: str, filtered_qs: QuerySet[Any]) -> dict[str, Any]:
        return {
            f"{at}__c": Count(pk_attname, filter=Q(pk__in=self.keep(filtered_qs, value)))
            for at, (value, _) in enumerate(self.lookup_choices)
        }

    def choices(self, changelist: Any) -> Any:
        unset, *others = super().choices(changelist)
        pairs = zip(others, self.lookup_choices, strict=True)
        return [
            {**unset, "display": self.unset},
            *({**each, "selected": value in self.chosen} for each, (value, _) in pairs),
        ]


class EmptyFilter(admin.EmptyFieldListFilter):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        if {"0", "1"} <= {*request.GET.getlist(self.lookup_kwarg)}:
            return queryset
        return super().queryset(request, queryset)

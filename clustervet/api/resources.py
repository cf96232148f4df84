"""The base of API resources, and the shape in which messages leave the API."""

from functools import partial
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import Http404
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotAcceptable
from rest_framework.generics import GenericAPIView
from rest_framework.mixins import ListModelMixin
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response

from clustervet.api.access import CatalogueReader
from clustervet.api.caching import cached_page
from clustervet.api.idempotency import KEY_HEADER, answer_idempotently
from clustervet.api.lists import CsvRenderer, refuse_misspelt_keys
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message

_MOST_EXPORTED_ROWS = 20_000


class _Resource(GenericAPIView[Any]):
    #: Keys for `?ordering=` beyond the model's own columns, each with its expression.
    orderings: ClassVar[dict[str, Any]] = {}
    #: Query keys that the view reads by itself, beyond its filters.
    query_keys: ClassVar[tuple[str, ...]] = ()

    def _is_list(self) -> bool:
        return getattr(self, "action", "list") == "list" and self.request.method != "OPTIONS"

    def get_renderers(self) -> list[Any]:
        return [*super().get_renderers(), *([CsvRenderer()] if self._is_list() else [])]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        try:
            return super().perform_content_negotiation(request, force)
        except Http404:
            # The library's 404 for an unknown `?format=` would deny that the record exists.
            cause = msg("api.no_format", "Lists come as json or csv, and the rest as json.")
            raise NotAcceptable(render_message(cause)) from None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if request.method == "POST" and KEY_HEADER in request.headers and hasattr(self, "post"):
            self.post: Any = partial(answer_idempotently, self.post)

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset) if self._is_list() else queryset

    def loaded(self, rows: Any) -> Any:
        """For a list that is sorted as light entries, the records behind some of them."""
        return rows

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        refuse_misspelt_keys(request, self)
        rows = self.filter_queryset(self.get_queryset())
        if not isinstance(request.accepted_renderer, CsvRenderer):
            page = self.loaded(self.paginate_queryset(rows))
            return self.get_paginated_response(self.get_serializer(page, many=True).data)
        if rows[_MOST_EXPORTED_ROWS : _MOST_EXPORTED_ROWS + 1]:
            raise InputError(
                msg(
                    "api.export_too_long",
                    "An export holds at most {limit:,} rows. Narrow it with a filter.",
                    limit=_MOST_EXPORTED_ROWS,
                )
            )
        name = request.path.rstrip("/").rpartition("/")[2]
        return Response(
            self.get_serializer(self.loaded(rows), many=True).data,
            headers={"Content-Disposition": f'attachment; filename="{name}.csv"'},
        )


class ListView(_Resource, ListModelMixin):
    """A list of the published catalogue that has no page for each record."""

    permission_classes = [CatalogueReader]

    def get(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        return self.list(request)


class ResourceViewSet(_Resource, viewsets.ReadOnlyModelViewSet[Any]):
    lookup_value_regex = r"[0-9]{1,18}"


class ScopedViewSet(ResourceViewSet):
    # Another organisation's record is in no list, and answers 404.
    def get_queryset(self) -> QuerySet[Any]:
        visible: QuerySet[Any] = super().get_queryset().visible_to(self.request.user)  # type: ignore[attr-defined]
        return visible


class CatalogueViewSet(ScopedViewSet):
    # Its lists are cached, so every model that they read must be given to `watch_tables`.
    permission_classes = [CatalogueReader]

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        return cached_page(request, partial(self._rendered_list, request))

    def _rendered_list(self, request: Request) -> Any:
        response = super().list(request)
        response.accepted_renderer = request.accepted_renderer
        response.accepted_media_type = request.accepted_media_type
        response.renderer_context = self.get_renderer_context()
        return response.render()


class RequestSerializer(serializers.Serializer[Any]):
    # A misspelt field must not pass unseen.
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := self.initial_data.keys() - self.fields.keys():
            cause = render_message(msg("api.unknown_field", "There is no such field."))
            raise serializers.ValidationError(dict.fromkeys(sorted(unknown), cause))
        return attrs

    @classmethod
    def read(cls, request: Request) -> dict[str, Any]:
        form = cls(data=request.data)
        form.is_valid(raise_exception=True)
        return dict(form.validated_data)


class ReasonSerializer(RequestSerializer):
    reason = serializers.CharField(help_text="Why. It is kept with your name and the time.")


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**63 - 1, **options)


class _AnyAccept(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def file_action(view: Any = None, **options: Any) -> Any:
    """A download, which a client may ask for by its own type and still get errors as JSON."""
    decorate = action(detail=True, content_negotiation_class=_AnyAccept, **options)
    return decorate(view) if view else decorate

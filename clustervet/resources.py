"""The base of API resources, and the shape in which messages leave the API."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import viewsets
from rest_framework.decorators import action
from rest_framework.negotiation import DefaultContentNegotiation

from clustervet import schema
from clustervet.messages import Message
from clustervet.wording import word


class ScopedViewSet(viewsets.ReadOnlyModelViewSet[Any]):
    """Another organisation's record is in no list, and answers 404."""

    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet[Any]:
        visible: QuerySet[Any] = super().get_queryset().visible_to(self.request.user)  # type: ignore[attr-defined]
        return visible


class _AnyAccept(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


def file_action(view: Any) -> Any:
    """A download, which a client may ask for by its own type and still get errors as JSON."""
    return action(detail=True, content_negotiation_class=_AnyAccept)(view)


def with_wording(stored: Any) -> Any:
    """Stored JSON, with each message as its code, its parameters and its text."""
    if isinstance(stored, list):
        return [with_wording(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if stored.keys() == {"code", "template", "params"}:
        text = word(schema.load(Message, stored))
        return {"code": stored["code"], "text": text, "params": with_wording(stored["params"])}
    return {key: with_wording(value) for key, value in stored.items()}

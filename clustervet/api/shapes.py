"""Lets an API resource take and give dataclasses, and describes them in the OpenAPI schema."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import IO, Any, ClassVar

from drf_spectacular.drainage import warn
from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ResolvedComponent
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import from_json
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.parsers import JSONParser

from clustervet import schema
from clustervet.api.wording import with_wording
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.schema import Typed
from clustervet.terms.tree import terms_of

_REFERENCE = "#/components/schemas/"
#: Bounds that pydantic leaves under its own names when they follow a validator.
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_WORDED_MESSAGE = {
    "type": "object",
    "description": "Programs should rely on `code` and `params`; `text` may be reworded.",
    "properties": {
        "code": {"type": "string"},
        "text": {"type": "string"},
        "params": {"type": "object", "additionalProperties": {}},
    },
    "required": ["code", "text", "params"],
}


def as_json(value: object) -> Any:
    """A dataclass as the API gives it and as `--json` prints it."""
    return with_wording(schema.dump(value))


class _Shape(serializers.Serializer[Any]):
    kind: ClassVar[type]

    def get_fields(self) -> dict[str, Any]:
        """They only name the columns of an empty export."""
        return {each.name: serializers.JSONField() for each in fields(self.kind)}

    def to_representation(self, instance: Any) -> Any:
        return as_json(instance)


@cache
def shape(kind: type) -> type[serializers.Serializer[Any]]:
    """A serializer that gives `kind`, and stands for it in `extend_schema`.

    It validates nothing: pass a request's data to `schema.load`.
    """
    return type(kind.__name__, (_Shape,), {"kind": kind, "__doc__": ""})


@dataclass(frozen=True, kw_only=True)
class ProblemDetails:
    type: str
    title: str
    status: int
    detail: str


@dataclass(frozen=True, kw_only=True)
class InvalidRequest(ProblemDetails):
    errors: dict[str, tuple[str, ...]] = field(default_factory=dict)


def problems(*statuses: int) -> dict[Any, Any]:
    """Entries for `extend_schema(responses=...)`."""
    return {
        (status, "application/problem+json"): shape(
            InvalidRequest if status == 400 else ProblemDetails
        )
        for status in statuses
    }


class _TooLarge(APIException):
    status_code = 413


class SmallJsonParser(JSONParser):
    """Lets NaN through, so that the check that follows can name its field."""

    max_bytes = 100_000

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(self.max_bytes + 1)
        if len(body) > self.max_bytes:
            cause = msg("api.too_large", "Send at most {limit:,} bytes.", limit=self.max_bytes)
            raise _TooLarge(render_message(cause))
        try:
            return from_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            cause = msg("api.not_json", "not valid JSON ({reason})", reason=error)
            raise serializers.ValidationError(
                {"non_field_errors": [render_message(cause)]}
            ) from None


class TermsJsonParser(SmallJsonParser):
    max_bytes = 1_000_000


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        return self.mode == "serialization" or super().field_is_required(field, total)

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        if schema["cls"] is Message:
            return dict(_WORDED_MESSAGE)
        described = super().dataclass_schema(schema)
        if issubclass(schema["cls"], Typed):
            for name, term in terms_of(schema["cls"]).items():
                if term.declared.label:
                    described["properties"][name]["description"] = term.description
        return described


class _Extension(OpenApiSerializerExtension):
    target_class = _Shape
    match_subclasses = True

    def get_name(self, auto_schema: Any, direction: str) -> str:
        # The library adds "Request" by itself.
        return str(self.target.kind.__name__)

    def get_identity(self, auto_schema: Any, direction: str) -> str:
        return _name(self.target.kind.__name__, direction)

    def map_serializer(self, auto_schema: Any, direction: str) -> Any:
        mode: JsonSchemaMode = "validation" if direction == "request" else "serialization"
        whole = TypeAdapter(self.target.kind).json_schema(
            mode=mode,
            ref_template=_REFERENCE + _name("{model}", direction),
            schema_generator=_Generator,
        )
        for inner, definition in whole.pop("$defs", {}).items():
            name = _name(inner, direction)
            part = ResolvedComponent(name, ResolvedComponent.SCHEMA, _tidied(definition), name)
            auto_schema.registry.register_on_missing(part)
            if auto_schema.registry[part].schema not in (None, part.schema):
                warn(f"Two different shapes are called {name}. Rename one.")
        return _tidied(whole)


def _name(kind: str, direction: str) -> str:
    return f"{kind}Request" if direction == "request" else kind


def _tidied(node: Any) -> Any:
    if isinstance(node, list):
        return [_tidied(item) for item in node]
    if not isinstance(node, dict):
        return node
    bounds = [key for key in _BOUNDS if isinstance(node.get(key), int | float)]
    rest = {key: _tidied(value) for key, value in node.items() if key not in bounds}
    return rest | {_BOUNDS[key]: node[key] for key in bounds}

"""Each operation of the API, as the OpenAPI schema describes it."""

from collections import defaultdict
from typing import Any

from drf_spectacular.generators import SchemaGenerator

_PREFIX = "/api/v1/"
#: Every list takes these, so the manual gives them once.
_OF_EVERY_LIST = {"format", "ordering", "page", "page_size"}


def route_tables() -> str:
    """Markdown: a table for each resource."""
    schema = SchemaGenerator().get_schema(public=True)
    shapes = schema["components"]["schemas"]
    rows, said = defaultdict(list), set()
    for path, operations in schema["paths"].items():
        route = path.removeprefix(_PREFIX).replace("{id}", "ID").replace("{sha256}", "SHA256")
        resource = route.partition("/")[0]
        for method, operation in operations.items():
            does = " ".join(operation.get("description", "").split())
            # An operation with no description of its own inherits its resource's.
            if (resource, does) in said:
                does = _plainly(method, route)
            said.add((resource, does))
            takes = ", ".join(_takes(operation, shapes))
            rows[resource].append(f"| `{method.upper()} {route}` | {does} | {takes} |")
    return "\n\n".join(
        "\n".join((f"### `{resource}/`\n", "| Request | Does | Takes |", "|---|---|---|", *lines))
        for resource, lines in rows.items()
    )


def _plainly(method: str, route: str) -> str:
    if method != "get":
        return "As above."
    return "One of them." if route.endswith("/ID/") else "The file."


def _takes(operation: dict[str, Any], shapes: dict[str, Any]) -> list[str]:
    """The query's keys, then the body's. Those that are required are bold."""
    keys = {
        parameter["name"]: parameter.get("required", False)
        for parameter in operation.get("parameters", ())
        if parameter["in"] == "query" and parameter["name"] not in _OF_EVERY_LIST
    }
    for content in operation.get("requestBody", {}).get("content", {}).values():
        body = content["schema"]
        body = shapes[body["$ref"].rpartition("/")[2]] if "$ref" in body else body
        keys |= {key: key in body.get("required", ()) for key in body.get("properties", ())}
    return [f"**`{key}`**" if required else f"`{key}`" for key, required in keys.items()]

"""What a program may rely on, as sets of lines. A later release may add lines, and drop none."""

import argparse
import dataclasses
import inspect
import re
from importlib import import_module

from django.core.management import get_commands, load_command_class

from tests.support import ROOT

_PACKAGES = {"clustervet", "ratings", "pricing", "procurement"}


def interface():
    return {*_commands(), *_variables(), *_python_names()}


def _commands():
    for name, package in get_commands().items():
        if package in _PACKAGES:
            parser = load_command_class(package, name).create_parser("clustervet", name)
            yield from _arguments(parser, f"clustervet {name}")


def _arguments(parser, command):
    yield command
    places = iter(range(1, 100))
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from _arguments(inner, f"{command} {name}")
        elif action.help != argparse.SUPPRESS:
            for flag in action.option_strings or [f"argument {next(places)}"]:
                yield f"{command} {flag}" + ("" if action.required else " (optional)")
                yield from (f"{command} {flag} {choice}" for choice in action.choices or ())


def _variables():
    settings = (ROOT / "clustervet/settings.py").read_text()
    return (f"${name}" for name in re.findall(r'env\.\w+\(\s*"([A-Z][A-Z0-9_]+)"', settings))


def public_modules():
    """Each module in the manual's table, with the names that the table gives it."""
    rows = re.findall(r"^\| `([a-z_.]+)` \|([^|]+)\|", (ROOT / "docs/python.md").read_text(), re.M)
    return {import_module(module): re.findall(r"`(\w+)`", names) for module, names in rows}


def _python_names():
    for module, names in public_modules().items():
        for name in names:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if inspect.isfunction(value) or dataclasses.is_dataclass(value):
                for n, given in enumerate(inspect.signature(value).parameters.values(), 1):
                    yield f"{path}({given.name})"
                    if given.kind is given.POSITIONAL_OR_KEYWORD:
                        yield f"{path}({given.name}) is argument {n}"
                    if given.default is not given.empty:
                        yield f"{path}({given.name}) is optional"


def json_keys(value, path=""):
    """Every key's path. A message's parameters belong to its wording."""
    if isinstance(value, list):
        return {key for item in value for key in json_keys(item, f"{path}[]")}
    if not isinstance(value, dict) or path.endswith(".params"):
        return {path}
    return {path}.union(*(json_keys(item, f"{path}.{key}") for key, item in value.items()))


def api_breaks(released, current):
    """How a client of one OpenAPI document would be let down by another."""
    for path, operations in released["paths"].items():
        for method, old in operations.items():
            place = f"{method.upper()} {path}"
            new = current["paths"].get(path, {}).get(method)
            if new is None:
                yield f"{place} is gone"
                continue
            before, after = _Operation(old, released), _Operation(new, current)
            yield from (f"{place} lost {line}" for line in sorted(before.offers - after.offers))
            for parent, key in sorted(after.demands - before.demands):
                # A new, optional part may demand what it likes.
                if parent in before.offers:
                    yield f"{place} now requires {parent}.{key}"


class _Operation:
    def __init__(self, operation, document):
        self._components = document["components"]["schemas"]
        self.offers, self.demands = {"request"}, set()
        for given in operation.get("parameters", ()):
            self._walk(given["schema"], f"request.{given['name']}")
            if given.get("required"):
                self.demands.add(("request", given["name"]))
        for media, body in operation.get("requestBody", {}).get("content", {}).items():
            self._walk(body["schema"], f"request {media}")
        for status, answer in operation["responses"].items():
            self.offers.add(status)
            for media, body in answer.get("content", {}).items():
                self._walk(body.get("schema", {}), f"{status} {media}")

    def _walk(self, schema, path, inside=()):
        self.offers.add(path)
        if not isinstance(schema, dict):
            return
        name = schema.get("$ref", "").rpartition("/")[2]
        if name and name not in inside:
            self._walk(self._components[name], path, (*inside, name))
        for part in (part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ())):
            self._walk(part, path, inside)
        types = schema.get("type", [])
        self.offers.update(f"{path}: {t}" for t in ([types] if isinstance(types, str) else types))
        self.offers.update(f"{path} = {value}" for value in schema.get("enum", ()))
        for key, part in schema.get("properties", {}).items():
            self._walk(part, f"{path}.{key}", inside)
        if "items" in schema:
            self._walk(schema["items"], f"{path}[]", inside)
        if path.startswith("request"):
            self.demands.update((path, key) for key in schema.get("required", ()))

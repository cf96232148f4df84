"""Finds JSON among other output, whether it is whole or breaks off."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.unwrap import Line

MAX_JSON_DEPTH = 100

_JSON_START = re.compile(r'^[ \t]*+(\{\s*+"|\[\s*+\{)', re.MULTILINE)
_JSON_TOKEN = re.compile(r'"((?:[^"\\]|\\.)*+)"?( ?:)?|[{}\[\]]')


def find_values(text: str, numbers: Sequence[int], *, file: str) -> list[tuple[int, Any]]:
    """Each object or list of objects with its line, as text where it breaks off.

    `numbers` has the file's number for each line of `text`.
    """
    values, position, row, counted = [], 0, 0, 0
    while start := _JSON_START.search(text, position):
        row += text.count("\n", counted, start.start(1))
        counted = start.start(1)
        value, position = _value_at(text, counted, file)
        values.append((numbers[row], text[counted:position] if value is None else value))
    return values


def key_lines(lines: Iterable[Line]) -> dict[str, int]:
    """The line of each dotted key in the object with which these lines start."""
    found: dict[str, int] = {}
    parents: list[str] = []
    key = ""
    for line in lines:
        for token in _JSON_TOKEN.finditer(line.text):
            if token[2]:
                key = token[1]
                found.setdefault(".".join([*parents[1:], key]), line.number)
            elif token[0] in "{[":
                parents.append(key)
            elif token[0] in "}]":
                if len(parents) <= 1:
                    return found
                key = parents.pop()
    return found


def _value_at(text: str, start: int, file: str) -> tuple[Any, int]:
    # A failed parse costs as much as the text it was given, so that grows from a little.
    length = 4096
    while True:
        piece = text[start : start + length]
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(piece)
        except RecursionError:
            break
        except json.JSONDecodeError as error:
            cut = error.pos > length - 20 or error.msg.startswith("Unterminated")
            if not cut or len(piece) < length:
                return None, start + max(error.pos, 1)
            length *= 8
        else:
            if _too_deep(value):
                break
            return value, start + end
    cause = msg("intake.too_deep", "the JSON is nested over {limit} deep", limit=MAX_JSON_DEPTH)
    raise InputError(cause, file=file)


def whole_parts(text: str, depth: int) -> Any:
    """A value that breaks off, up to its last whole part within `depth` brackets."""
    closers: list[str] = []
    end, owed = 0, ""
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("{", "["):
            closers.append("}" if token[0] == "{" else "]")
        elif token[0] in ("}", "]") and closers:
            closers.pop()
            if len(closers) <= depth:
                end, owed = token.end(), "".join(reversed(closers))
    try:
        value = json.loads(text[:end] + owed, strict=False)
    except (ValueError, RecursionError):
        return None
    return None if _too_deep(value) else value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True

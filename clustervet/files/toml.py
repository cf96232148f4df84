"""Reads and writes the TOML that people type, keeping decimal numbers exact."""

import dataclasses
import re
import tomllib
from decimal import Decimal
from typing import Any

import tomli_w

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
#: Spaces that come with pasted or East Asian text, and that look like plain ones.
_WIDE_SPACE = re.compile("[\u00a0\u202f\u3000]")
_GROUPED_NUMBER = re.compile(r"=\s*[$€£₩]?\s*-?\d[\d.,]*(?:,\d|\s*%)|=\s*[$€£₩]\s*\d")


def parse_toml(text: str, *, file: str) -> dict[str, Any]:
    """Floats come back as `Decimal`. A syntax error names the file and the line."""
    text = re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff"))
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        if _WIDE_SPACE.search(text):
            return parse_toml(_WIDE_SPACE.sub(" ", text), file=file)
        lines = text.rstrip().split("\n")
        position = _POSITION.search(str(error))
        number = min(int(position[1]), len(lines)) if position and position[1] else len(lines)
        cause = _syntax_cause(_POSITION.sub("", str(error)), lines[number - 1].strip())
        raise InputError(cause, file=file, place=f"line {number}") from None
    except (ValueError, ArithmeticError, RecursionError):
        cause = msg("toml.too_large", "a number is too long, or lists are nested too deeply")
        raise InputError(cause, file=file) from None


def as_toml(record: Any) -> str:
    """A dataclass as TOML, without the fields that hold their default."""
    return tomli_w.dumps(_plain(record))


def _syntax_cause(reason: str, line: str) -> Message:
    shown = line[:80]
    if re.search("[“”‘’]", line):
        return msg("toml.curly_quotes", 'use straight quotes (") in: {line}', line=shown)
    if _GROUPED_NUMBER.search(line):
        return msg(
            "toml.number",
            "write numbers plainly, such as 2048 or 2.35, with no comma, currency or percent "
            "sign, in: {line}",
            line=shown,
        )
    if reason.startswith(("Cannot overwrite", "Cannot declare", "Duplicate")):
        return msg("toml.repeated", "this key or table is given twice: {line}", line=shown)
    return msg(
        "toml.syntax",
        "not valid TOML ({reason}); text needs quotes, dates look like 2026-12-01, and true and "
        "false are lower case: {line}",
        reason=reason,
        line=shown,
    )


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        held = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: _plain(item) for field, item in held if item != _default(field)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal | float) and value == int(value):
        return int(value)
    return value


def _default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is dataclasses.MISSING:
        return field.default
    return field.default_factory()

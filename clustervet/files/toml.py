"""Reads and writes the TOML that people type, keeping decimal numbers exact."""

import dataclasses
import re
import tomllib
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import tomli_w

from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
#: Spaces that come with pasted or East Asian text, and that look like plain ones.
_WIDE_SPACE = re.compile("[\u00a0\u202f\u3000]")
_GROUPED_NUMBER = re.compile(r"=\s*[$€£₩]?\s*-?\d[\d.,]*(?:,\d|\s*%)|=\s*[$€£₩]\s*\d")
#: Far more than any of our files needs. The parser's memory grows with the square of a key's parts.
_DEEPEST = 16
_PART = r"""(?:[A-Za-z0-9_-]++|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)"""
_NEXT_PART = rf"[ \t]*+\.[ \t]*+{_PART}"
#: Comments and strings are matched whole, so that the dots in them are not counted.
_TOKEN = re.compile(
    r"#[^\n]*+"
    r'|"{3}(?:[^"\\]|\\[\s\S]|"(?!""))*+"{0,5}'
    r"|'{3}(?:[^']|'(?!''))*+'{0,5}"
    rf"|{_PART}(?:{_NEXT_PART}){{0,{_DEEPEST - 1}}}+(?P<excess>{_NEXT_PART})?"
)


def parse_toml(
    text: str, *, file: str, parse_float: Callable[[str], Any] = Decimal
) -> dict[str, Any]:
    """A syntax error names the file and the line."""
    text = re.sub(r"\r+\n?", "\n", text.removeprefix("\ufeff"))
    _check_keys(text, file)
    try:
        table = tomllib.loads(text, parse_float=parse_float)
    except tomllib.TOMLDecodeError as error:
        if _WIDE_SPACE.search(text):
            return parse_toml(_WIDE_SPACE.sub(" ", text), file=file, parse_float=parse_float)
        lines = text.rstrip().split("\n")
        position = _POSITION.search(str(error))
        number = min(int(position[1]), len(lines)) if position and position[1] else len(lines)
        cause = _syntax_cause(_POSITION.sub("", str(error)), lines[number - 1].strip()[:1000])
        raise InputError(cause, file=file, place=f"line {number}") from None
    except (ValueError, ArithmeticError, RecursionError):
        cause = msg("toml.too_large", "a number is too long, or lists are nested too deeply")
        raise InputError(cause, file=file) from None
    if _is_deeper(table, _DEEPEST):
        raise InputError(_too_deep(), file=file)
    return table


def shipped_toml(path: Path) -> dict[str, Any]:
    """One of the files under `fixtures/`, which an operator may have edited."""
    return parse_toml(path.read_text(encoding="utf-8"), file=path.name, parse_float=float)


def as_toml(record: Any) -> str:
    """A dataclass as TOML, without the fields that hold their default."""
    return tomli_w.dumps(_plain(record))


def _check_keys(text: str, file: str) -> None:
    for token in _TOKEN.finditer(text):
        if token["excess"]:
            line = text.count("\n", 0, token.start()) + 1
            raise InputError(_too_deep(), file=file, place=f"line {line}")


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in items)


def _too_deep() -> Message:
    return msg("toml.too_deep", "keys or lists are nested more than {limit} deep", limit=_DEEPEST)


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

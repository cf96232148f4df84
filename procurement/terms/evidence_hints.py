"""The contents of `evidence.toml`: what the tools do not print, by file pattern."""

import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BeforeValidator

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.intake.hints import Hints
from clustervet.messages import Message, msg
from clustervet.toml import parse_toml
from procurement.terms.parsing import stated


def _moment(value: object) -> date:
    """Left to the schema, a bare 20260601 would be read as seconds since 1970."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if not isinstance(value, date) or not 1990 <= value.year <= 2100:
        raise ValueError("should be a date such as 2026-12-01, with or without a time")
    return value


@dataclass(frozen=True, kw_only=True)
class _Rule(Hints):
    pattern: schema.Name
    watched_from: Annotated[date | datetime | None, BeforeValidator(_moment)] = None
    watched_to: Annotated[date | datetime | None, BeforeValidator(_moment)] = None

    def __post_init__(self) -> None:
        """A table may give half a window; `Hints` checks the whole once tables are merged."""


@dataclass(frozen=True, kw_only=True)
class _Listing(schema.Typed):
    files: tuple[_Rule, ...] = ()


def hints_by_name(
    text: str, names: Collection[str], *, file: str
) -> tuple[dict[str, Hints], list[Message]]:
    """Hints for every name, and a warning for each pattern that matches none."""
    table = stated(_Listing, parse_toml(text, file=file))
    rules = schema.load(_Listing, table, file=file).files
    given: dict[str, dict[str, Any]] = {name: {} for name in names}
    places: dict[str, str] = {}
    warnings = []
    for number, (rule, keys) in enumerate(zip(rules, table.get("files", ()), strict=True), 1):
        matched = [name for name in names if _matches(rule.pattern, name)]
        for name in matched:
            given[name] |= {key: getattr(rule, key) for key in keys if key != "pattern"}
            if keys.keys() & {"watched_from", "watched_to"}:
                places[name] = f"files[{number}]"
        if not matched:
            warnings.append(
                msg(
                    "folder.pattern_unmatched",
                    "The pattern {pattern} in {file} matches no evidence file.",
                    pattern=rule.pattern,
                    file=file,
                )
            )
    hints = {}
    problems = {}
    for name, keys in given.items():
        try:
            hints[name] = schema.load(Hints, keys)
        except InputError as error:
            place = places.get(name, "files")
            problems[place] = Problem(error.problems[0].cause, file, place)
    if problems:
        raise InputError.of(list(problems.values()))
    return hints, warnings


def _matches(pattern: str, name: str) -> bool:
    """A pattern names files or a folder, by the path below `evidence/` or by a part of it."""
    pattern = unicodedata.normalize("NFC", pattern).casefold().replace("\\", "/")
    pattern = pattern.strip().removeprefix("./").removeprefix("evidence/").rstrip("/") or "*"
    steps = name.casefold().split("/")
    spans = (
        "/".join(steps[first:last])
        for first in range(len(steps))
        for last in range(first + 1, len(steps) + 1)
    )
    forms = (pattern, pattern.replace("**/", ""))
    return any(span == pattern or any(fnmatchcase(span, form) for form in forms) for span in spans)

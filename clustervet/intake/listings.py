"""The contents of `evidence.toml`: what the tools do not print, by file pattern."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from fnmatch import fnmatchcase
from typing import Annotated, Any

from pydantic import BeforeValidator

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.files.toml import parse_toml
from clustervet.i18n.messages import Message, msg
from clustervet.intake.hints import Hints
from clustervet.terms.stated import stated

_TRUST = "supplied_by", "supports", "window_chosen_by"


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
class _Rules(schema.Typed):
    files: tuple[_Rule, ...] = ()


@dataclass(frozen=True)
class Listing:
    """The text of one `evidence.toml`, which covers the names below `folder`."""

    text: str
    file: str
    folder: str = ""
    #: It may be the provider's own, so it can lower the trust in a file and cannot raise it.
    foreign: bool = False


def hints_by_name(
    listings: Sequence[Listing],
    names: Collection[str],
    defaults: Hints,
    packed_in: Mapping[str, str] | None = None,
) -> tuple[dict[str, Hints], list[Message]]:
    """Hints for every name, and a warning for each pattern that matches none. Later rules win.

    `packed_in` names the archive that a file came from. Whoever packed that chose the names inside,
    so a pattern raises the trust in them only by matching the archive itself.
    """
    given: dict[str, dict[str, Any]] = {name: {} for name in names}
    places: dict[str, tuple[str, str]] = {}
    warnings = []
    ignored: dict[str, None] = {}
    for listing in listings:
        table = stated(_Rules, parse_toml(listing.text, file=listing.file))
        rules = schema.load(_Rules, table, file=listing.file).files
        top = listing.folder and f"{listing.folder}/"
        below = {name: name.removeprefix(top) for name in names if name.startswith(top)}
        for number, (rule, keys) in enumerate(zip(rules, table.get("files", ()), strict=True), 1):
            matched = [name for name in below if _matches(rule.pattern, below[name])]
            raising = [key for key in _TRUST if key in keys and getattr(rule, key) != "provider"]
            if raising and listing.foreign:
                ignored[listing.file] = None
            for name in matched:
                outer = (packed_in or {}).get(name, name).removeprefix(top)
                vouches = not listing.foreign and (not raising or _matches(rule.pattern, outer))
                left_out = {"pattern", *(() if vouches else raising)}
                given[name] |= {key: getattr(rule, key) for key in keys if key not in left_out}
                if name not in places or keys.keys() & {"watched_from", "watched_to"}:
                    places[name] = listing.file, f"files[{number}]"
            if not matched:
                warnings.append(
                    msg(
                        "folder.pattern_unmatched",
                        "The pattern {pattern} in {file} matches no evidence file.",
                        pattern=rule.pattern,
                        file=listing.file,
                    )
                )
    warnings += [
        msg(
            "folder.trust_ignored",
            "{file} came with the files, so it cannot say who supplied them or chose their period.",
            file=file,
        )
        for file in ignored
    ]
    hints = {}
    problems = {}
    for name, keys in given.items():
        try:
            hints[name] = schema.load(Hints, vars(defaults) | keys) if keys else defaults
        except InputError as error:
            problems[places[name]] = Problem(error.problems[0].cause, *places[name])
    if problems:
        raise InputError.of(list(problems.values()))
    return hints, warnings


def _matches(pattern: str, name: str) -> bool:
    """A pattern names files or a folder, by the path below `evidence/` or by a part of it."""
    pattern = unicodedata.normalize("NFC", pattern).casefold().replace("\\", "/")
    pattern = pattern.strip().removeprefix("./").removeprefix("evidence/").rstrip("/") or "*"
    steps = name.casefold().split("/")
    spans = (
        "/".join(steps[first:last]).removesuffix(suffix)
        for suffix in {"", ".gz" if steps[-1].endswith(".gz") else ""}
        for first in range(len(steps))
        for last in range(first + 1, len(steps) + 1)
    )
    forms = (pattern, pattern.replace("**/", ""))
    return any(span == pattern or any(fnmatchcase(span, form) for form in forms) for span in spans)

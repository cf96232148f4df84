"""Checks the text of one `tender.toml` or `bid.toml`, and writes it back."""

import dataclasses
import difflib
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.messages import Message, msg
from clustervet.toml import as_toml, parse_toml
from procurement.terms.bid import BidAnswer, BidTerms, Citation
from procurement.terms.tender import TenderTerms
from ratings.scoring.method import Method, shipped_method

Terms = TypeVar("Terms", bound=TenderTerms | BidTerms)


def parse_terms(kind: type[Terms], text: str, *, file: str, method: Method | None = None) -> Terms:
    """Raises one error for all the faults. Answers go by the shipped method unless given one."""
    table = parse_toml(text, file=file)
    problems = [] if kind is TenderTerms else _settle_free_keys(table, method, file)
    try:
        terms = schema.load(kind, stated(kind, table), file=file)
    except InputError as error:
        raise InputError.of([*error.problems, *problems]) from None
    if problems:
        raise InputError.of(problems)
    return terms


def terms_as_toml(terms: TenderTerms | BidTerms) -> str:
    return as_toml(terms)


def stated(kind: type, value: Any) -> Any:
    """`value` with its choices respelt, less what is "not stated". A misspelt key stays."""
    if isinstance(value, list):
        return [stated(kind, item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = _fields(kind)
    return {
        key: stated(inner, item) if (inner := fields.get(key)) else _as_choice(kind, key, item)
        for key, item in value.items()
        if key not in fields or not _is_not_stated(item)
    }


def _is_not_stated(value: object) -> bool:
    if isinstance(value, list) and len(value) == 1:
        return _is_not_stated(value[0])
    return isinstance(value, str) and _hyphenated(value) in ("not-stated", "")


def _hyphenated(text: str) -> str:
    return "-".join(text.lower().replace("_", " ").split())


def _as_choice(kind: type, key: str, value: Any) -> Any:
    """People write "InfiniBand" and "letter of credit"."""
    choices = _choices(_hints(kind).get(key))
    if isinstance(value, str) and choices:
        return next((each for each in choices if _hyphenated(each) == _hyphenated(value)), value)
    return value


def _choices(hint: Any) -> tuple[str, ...]:
    if get_origin(hint) is Literal:
        return get_args(hint)
    return tuple(choice for inner in get_args(hint) for choice in _choices(inner))


@cache
def _hints(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in dataclasses.fields(kind)}


@cache
def _fields(kind: type) -> dict[str, type | None]:
    """Each key of `kind`, with the dataclass of the table or tables that it holds."""
    return {key: _table_kind(hint) for key, hint in _hints(kind).items()}


def _table_kind(hint: Any) -> type | None:
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return hint
    if get_origin(hint) is dict:
        return None
    return next(filter(None, map(_table_kind, get_args(hint))), None)


def _dotted_keys(kind: type) -> Iterator[str]:
    for key, inner in _fields(kind).items():
        yield key
        if inner:
            yield from (f"{key}.{below}" for below in _dotted_keys(inner))


def _settle_free_keys(bid: dict[str, Any], method: Method | None, file: str) -> list[Problem]:
    """Tidy `answers` and `citations` in place, and check their keys, which no dataclass lists."""
    criteria = [criterion.id for criterion in (method or shipped_method()).criteria]
    terms = [key for key in _dotted_keys(BidTerms) if key not in ("answers", "citations")]
    problems = []
    for group, kind, known in (("answers", BidAnswer, criteria), ("citations", Citation, terms)):
        if not isinstance(bid.get(group), dict):
            continue
        entries: dict[str, Any] = {}
        for key, entry in _flattened(bid[group], kind, known):
            if key not in known:
                problems.append(Problem(_unknown(group, key, known), file, f"{group}.{key}"))
            elif key in entries:
                twice = msg("terms.repeated", "this key is given twice")
                problems.append(Problem(twice, file, f"{group}.{key}"))
            elif not _says_nothing(entry, kind):
                entries[key] = _as_choice(kind, "answer", stated(kind, entry))
        bid[group] = entries
    return problems


def _flattened(
    table: dict[str, Any], kind: type, known: Collection[str], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `sla.scope` as a table within a table; this makes it one key."""
    for key, entry in table.items():
        if not isinstance(entry, dict) or not entry:
            yield prefix + key, entry
            continue
        own = {name: item for name, item in entry.items() if not isinstance(item, dict)}
        if own.keys() & _fields(kind).keys() or _is_last_step(prefix + key, known):
            yield prefix + key, own
            entry = {name: item for name, item in entry.items() if name not in own}
        yield from _flattened(entry, kind, known, f"{prefix}{key}.")


def _is_last_step(key: str, known: Collection[str]) -> bool:
    return key in known and not any(other.startswith(f"{key}.") for other in known)


def _says_nothing(entry: Any, kind: type) -> bool:
    first_key = next(iter(_fields(kind)))
    return _is_not_stated(entry.get(first_key) if isinstance(entry, dict) else entry)


def _unknown(group: str, key: str, known: Collection[str]) -> Message:
    # A term is often cited without its group, as "commitment_percent".
    whole = [name for name in known if name.endswith(f".{key}")]
    nearest = (whole or difflib.get_close_matches(key, known, n=1, cutoff=0))[0]
    if group == "answers":
        return msg(
            "terms.unknown_criterion",
            "the rating method has no such criterion; did you mean {key}?",
            key=nearest,
        )
    return msg("terms.unknown_term", "a bid has no such term; did you mean {key}?", key=nearest)

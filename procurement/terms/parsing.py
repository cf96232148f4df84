"""Checks the text of one `tender.toml` or `bid.toml`, and writes it back."""

import dataclasses
import difflib
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.files.toml import as_toml, parse_toml
from clustervet.i18n.messages import Message, msg
from clustervet.terms.stated import as_choice, is_not_stated, stated
from clustervet.terms.tree import TermInfo, all_terms, terms_of
from pricing.costing.workload import check_jobs
from pricing.inverted_rates import rate_faults
from pricing.typed_uptimes import uptime_faults
from procurement.terms.bid import BidAnswer, BidTerms, Citation
from procurement.terms.tender import TenderTerms
from ratings.scoring.method import Method, shipped_method

Terms = TypeVar("Terms", bound=TenderTerms | BidTerms)


def parse_terms(kind: type[Terms], text: str, *, file: str, method: Method | None = None) -> Terms:
    """Raises one error for all the faults. Answers go by the shipped method unless given one."""
    return load_terms(kind, parse_toml(text, file=file), file=file, method=method)


def load_terms(
    kind: type[Terms], table: dict[str, Any], *, file: str = "", method: Method | None = None
) -> Terms:
    """`parse_terms` for values that are already parsed, from TOML or from JSON."""
    problems = [] if kind is TenderTerms else _settle_free_keys(table, method, file)
    try:
        terms = schema.load(kind, stated(kind, table), file=file)
    except InputError as error:
        raise InputError.of([*error.problems, *problems]) from None
    if problems := [*problems, *_inconsistencies(terms, file)]:
        raise InputError.of(problems)
    return terms


def check_terms(terms: TenderTerms | BidTerms) -> None:
    """The checks that span several keys, for terms that were built and not read."""
    if problems := _inconsistencies(terms, ""):
        raise InputError.of(problems)


def _inconsistencies(terms: TenderTerms | BidTerms, file: str) -> list[Problem]:
    problems = uptime_faults(terms, file)
    if isinstance(terms, BidTerms):
        return [*problems, *_dates_out_of_order(terms, file)]
    problems += rate_faults(terms.exchange_rates, file)
    try:
        check_jobs(terms.need)
    except InputError as error:
        problems += [dataclasses.replace(problem, file=file) for problem in error.problems]
    return problems


def _dates_out_of_order(bid: BidTerms, file: str) -> Iterator[Problem]:
    """A slip in a year would otherwise rule the bid out, or pass for a strong right to leave."""
    ends = {"valid_until": bid.valid_until, "delivery.long_stop": bid.delivery.long_stop}
    for key, day in ends.items():
        if day and bid.dated and day < bid.dated:
            cause = msg("terms.before_bid", "is before the bid's own date, {day}", day=bid.dated)
            yield Problem(cause, file, key)


def terms_as_toml(terms: TenderTerms | BidTerms) -> str:
    return as_toml(terms)


def _settle_free_keys(bid: dict[str, Any], method: Method | None, file: str) -> list[Problem]:
    """Tidy `answers` and `citations` in place, and check their keys, which no dataclass lists."""
    criteria = [criterion.id for criterion in (method or shipped_method()).criteria]
    terms = [key for key in all_terms(BidTerms) if not key.startswith(("answers", "citations"))]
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
                entries[key] = as_choice(_first_term(kind), stated(kind, entry))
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
        if own.keys() & terms_of(kind).keys() or _is_last_step(prefix + key, known):
            yield prefix + key, own
            entry = {name: item for name, item in entry.items() if name not in own}
        yield from _flattened(entry, kind, known, f"{prefix}{key}.")


def _is_last_step(key: str, known: Collection[str]) -> bool:
    return key in known and not any(other.startswith(f"{key}.") for other in known)


def _first_term(kind: type) -> TermInfo:
    """The one that a bare value stands for."""
    return next(iter(terms_of(kind).values()))


def _says_nothing(entry: Any, kind: type) -> bool:
    return is_not_stated(entry.get(_first_term(kind).name) if isinstance(entry, dict) else entry)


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

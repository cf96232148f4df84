"""The manual's tables of keys, written from the declarations."""

from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal

from clustervet.terms.tree import Shape, TermInfo, terms_of

_KINDS = {
    bool: "`true` or `false`",
    int: "Whole number",
    float: "Number",
    Decimal: "Amount",
    date: "Date",
    str: "Text",
}


def key_tables(kind: type) -> str:
    """Markdown: the keys at the top of a file, then each of its TOML tables."""
    return "\n\n".join(_blocks(terms_of(kind)))


def _blocks(terms: Mapping[str, TermInfo]) -> Iterator[str]:
    rows = [_row(term) for term in terms.values() if not term.children]
    yield "\n".join(("| Key | Term | Value | Notes |", "|---|---|---|---|", *rows))
    for term in (term for term in terms.values() if term.children):
        yield f"### `[[{term.key}]]`" if term.shape is Shape.ROWS else f"### `[{term.key}]`"
        yield f"{term.description} {term.declared.manual}".strip()
        yield from _blocks(term.children)


def _row(term: TermInfo) -> str:
    notes = f"{term.help} {term.declared.manual}".strip()
    return f"| `{term.name}` | {term.label} | {_value(term)} | {notes} |"


def _value(term: TermInfo) -> str:
    value = _choices(term) if term.choices else _KINDS[term.kind]
    if term.unit:
        value += f" ({term.unit})"
    if term.shape is not Shape.ONE:
        value = f"List: {value[0].lower()}{value[1:]}"
    if term.required:
        return f"{value}; required"
    if term.default in (None, (), ""):
        return value
    default = str(term.default).lower() if term.kind is bool else term.default
    return f"{value}; default `{default}`"


def _choices(term: TermInfo) -> str:
    *first, last = (f"`{choice}`{_gloss(term, choice)}" for choice in term.choices)
    return f"{', '.join(first)} or {last}" if first else last


def _gloss(term: TermInfo, choice: str) -> str:
    wording = term.wording_of(choice)
    return "" if wording.lower() == choice.lower().replace("-", " ") else f" ({wording})"

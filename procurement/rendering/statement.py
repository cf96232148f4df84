"""A month's statement for the buyer, and the claim that it supports for the provider."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import translation

from clustervet.files.pdf import render_pdf
from clustervet.money import Money
from clustervet.provenance import Source
from procurement.contracts.build import without_prices
from procurement.contracts.responses import step_notes
from procurement.contracts.statement import LINES_QUOTED, Entry, MonthSnapshot
from procurement.invoices.findings import Overcharge
from procurement.rendering.documents import fill, running_head

#: A statement cuts longer lists and counts the rest. A claim lists all that it rests on.
_ROWS = 300
_LINE_CHARACTERS = 300
_CAUSE_CHARACTERS = 160


@dataclass(frozen=True, kw_only=True)
class Reissue:
    """Who replaced the last version, when and why. The reason may hold a price."""

    replaces: str
    on: date
    by: str
    reason: str


@dataclass(frozen=True)
class _Row:
    """An incident, in the contract's time zone."""

    entry: Entry
    cause: str
    began: str
    ended: str
    open_since: str
    quoted: list[tuple[Source, str]]
    unquoted: int


def render_statement(
    statement: MonthSnapshot, *, number: str, reissue: Reissue | None = None
) -> bytes:
    """One with no `charges` shows no money. Raises `RenderError` if it cannot be made."""
    if statement.charges is None:
        statement = without_prices(statement)
    rows = [_row(entry, statement.timezone, {}) for entry in statement.entries]
    left_out = [row for row in rows if row.entry.excluded_because and not row.entry.open_since]
    lists: dict[str, list[Any]] = {
        "counted": [row for row in rows if row.entry.excluded_because is None],
        "open": [row for row in rows if row.entry.open_since],
        "excluded": [row for row in left_out if not row.entry.outside],
        "outside": [row for row in left_out if row.entry.outside],
        "shortfalls": list(statement.shortfalls),
        "files": list(statement.files),
    }
    context: dict[str, object] = {
        "reissue": reissue,
        "tone": {True: "good", False: "bad", None: "open"}[statement.commitment_met],
        "totals": {name: len(each) for name, each in lists.items()},
        "shown": {name: each[:_ROWS] for name, each in lists.items()},
        "more": {name: len(each[_ROWS:]) for name, each in lists.items()},
    }
    return _render("contracts/statement.html", statement, number, context)


def render_claim(
    statement: MonthSnapshot | None,
    *,
    number: str,
    buyer: str,
    log_lines: dict[tuple[str, int], str],
    overcharge: Overcharge | None = None,
    replaces: tuple[str, Money] | None = None,
    carried: Money | None = None,
) -> bytes:
    """A letter to the provider. `log_lines` is keyed by a file's hash and a line's number.

    `replaces` is an earlier claim's number and amount, and `carried` what has been paid so far.
    """
    credit = statement.charges.credit if statement and statement.charges else None
    parts = [each for each in (credit, overcharge and overcharge.total) if each and each.amount]
    if not parts or (statement and credit not in parts):
        raise ValueError("A claim needs a statement with a credit due, or an overcharge.")
    total = Money.total(sum(each.amount for each in parts), parts[0].currency)
    context: dict[str, object] = {
        "buyer": buyer,
        "credit": credit,
        "overcharge": overcharge,
        "total": total,
        "replaces": replaces,
        "carried": carried,
        "balance": carried and Money(abs(total.amount - carried.amount), total.currency),
    }
    if statement is None:
        assert overcharge is not None
        return _render_overcharge(overcharge, number, context)
    counted = [entry for entry in statement.entries if entry.excluded_because is None]
    cited = {source.sha256 for entry in counted for source in entry.incident.sources}
    files = [file for file in statement.files if file.sha256 in cited]
    context |= {
        "subject_line": "Claim for service credit" + " and overcharges" * bool(overcharge),
        "heading": statement,
        "month": statement.month,
        "rows": [_row(entry, statement.timezone, log_lines) for entry in counted],
        "files": files,
        "sampled": list({str(note): note for note in step_notes(files).values()}.values()),
    }
    return _render("contracts/claim.html", statement, number, context)


def _render_overcharge(overcharge: Overcharge, number: str, context: dict[str, object]) -> bytes:
    heading = overcharge.heading
    context |= {
        "subject_line": "Claim for overcharges",
        "statement": None,
        "heading": heading,
        "month": overcharge.month,
        "number": number,
        "subject": running_head(heading.provider, heading.title),
        "invented": heading.invented,
    }
    with translation.override("en"):
        html = fill("contracts/claim.html", context)
    return render_pdf(html, dated=max(each.last for each in overcharge.findings))


def _render(
    template: str, statement: MonthSnapshot, number: str, context: dict[str, object]
) -> bytes:
    zone = ZoneInfo(statement.timezone)
    last_day: date = (statement.end - timedelta(seconds=1)).astimezone(zone).date()
    shared = {
        "statement": statement,
        "sla": statement.sla,
        "steps": sorted(statement.sla.credit_steps or (), key=lambda step: -step.below_percent),
        "number": number,
        "subject": running_head(statement.provider, statement.title),
        "invented": statement.invented,
        "first_day": statement.start.astimezone(zone).date(),
        "last_day": last_day,
    }
    with translation.override("en"):
        html = fill(template, shared | context)
    return render_pdf(html, dated=last_day)


def _row(entry: Entry, timezone: str, log_lines: dict[tuple[str, int], str]) -> _Row:
    def local(moment: datetime | None) -> str:
        return f"{moment.astimezone(ZoneInfo(timezone)):%Y-%m-%d %H:%M}" if moment else ""

    incident = entry.incident
    lines = [
        (source, _cut(log_lines.get((source.sha256, source.line or 0), ""), _LINE_CHARACTERS))
        for source in dict.fromkeys(incident.sources)
    ]
    lines.sort(key=lambda pair: not pair[1])
    return _Row(
        entry=entry,
        cause=_cut(incident.cause, _CAUSE_CHARACTERS),
        began=local(incident.occurred_at),
        ended=local(entry.back_at),
        open_since=local(entry.open_since),
        quoted=lines[:LINES_QUOTED],
        unquoted=len(lines[LINES_QUOTED:]),
    )


def _cut(text: str, length: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text[: length + 1])
    return text.strip() if len(text) <= length else f"{text[: length - 1]}…"

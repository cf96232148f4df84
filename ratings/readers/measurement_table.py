"""A table of what no tool prints: start-up times, checkpoints, burn-in and isolation checks."""

import csv
import io
import re
from dataclasses import replace
from datetime import date
from difflib import get_close_matches

from clustervet.i18n.messages import Message, msg
from clustervet.intake import cells
from clustervet.intake.document import Document
from clustervet.intake.headers import spelling_key
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.intake.tables import Column, Table, header_line, read_table
from ratings.hardware.identity import Host, NodeNames
from ratings.readers.measurement_kinds import KINDS, METRICS, Kind
from ratings.readers.node_cells import nodes_by_row
from ratings.readers.shared import known
from ratings.records import Measurement, Observed, Outcome

_ITEM = ("측정 항목", "점검 항목", "항목")
_DAY = ("날짜", "일자", "측정일", "측정 일자")
_COLUMNS = (
    Column("measurement", ("measure", "metric", "check", "test", *_ITEM), blanks=True),
    Column("value", ("result", "answer", "값", "측정값", "결과"), blanks=True),
    Column("unit", ("units", "단위"), required=False),
    Column("node", ("node name", "host", "hostname", "노드", "노드명", "호스트"), required=False),
    Column("node count", ("nodes", "number of nodes", "노드 수"), required=False),
    Column("storage tier", ("tier", "storage", "filesystem", "스토리지"), required=False),
    Column("date", ("tested on", "measured on", "test date", "day", *_DAY), required=False),
    Column("note", ("notes", "comment", "comments", "비고", "메모"), required=False),
    Column("how to take it", required=False),
)
_BLANKS = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "unknown", "not tested"}
# Digits, ticks and crosses are left out: "1" may count what was exposed, and "x" may mean either.
_ANSWERS = dict.fromkeys(("yes", "y", "true", "pass", "passed", "예", "wahr", "vrai"), True)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "fail", "failed", "아니오", "falsch", "faux"), False)
_ANSWERS |= dict.fromkeys(("네", "통과", "합격"), True)
_ANSWERS |= dict.fromkeys(("아니요", "실패", "불합격"), False)
_WHOLE_CLUSTER = {"all", "all nodes", "cluster", "전체"}
_ANSWER_UNITS = {"", "yesno", "yesorno", "yn", "passfail", "truefalse", "bool", "boolean"}
#: A number with the unit after it. `time` prints two of them, as in 1m23.4s.
_TERM = re.compile(r"([-+]?[.,]?\d[\d.,' ]*+(?:[eE][-+]?\d++)?)\s*+([^\W\d_]++\.?)?\s*+")
_MAX_NAME = 200
_MAX_NOTE = 500
_MOST_RESULTS = 1_000_000


_NAMES = {
    spelling_key(name): kind for kind in KINDS for name in (kind.title, kind.metric, *kind.aliases)
}


def template_csv() -> str:
    """A row for each measurement, with its unit and how to take it. Filled in, it reads back."""
    output = io.StringIO()
    writer = csv.DictWriter(output, [column.name for column in _COLUMNS], lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {"measurement": kind.title, "unit": kind.unit, "how to take it": str(kind.how)}
        for kind in KINDS
    )
    return output.getvalue()


class _Rows:
    """The value column mixes numbers and answers, so it is read a cell at a time."""

    def __init__(self, document: Document, table: Table, header: int) -> None:
        self.table = table
        self.names = table.texts("measurement")
        self.values = [text.lstrip("'") for text in table.texts("value")]
        self.units = ["" if text.casefold() in _BLANKS else text for text in table.texts("unit")]
        self.filled = [
            row for row, text in enumerate(self.values) if text.casefold() not in _BLANKS
        ]
        numbers = (term[1].strip() for text in set(self.values) for term in _terms(text))
        self._marks = {mark for mark in map(cells.decimal_mark, numbers) if mark}
        # Spreadsheets that write decimal commas do not separate cells with commas.
        if not self._marks and _comma_separated(document, header):
            self._marks = {"."}

    def kind(self, row: int) -> Kind:
        name = self.names[row][:_MAX_NAME]
        if kind := _NAMES.get(spelling_key(name)):
            return kind
        shown = name[:60]
        if not name:
            cause = msg("measurements.unnamed", "the row has a value, but names no measurement")
        elif (near := _nearest(name)) is None:
            cause = msg(
                "measurements.unknown",
                "“{text}” is not a known measurement; the measurements template lists them",
                text=shown,
            )
        elif near.check:
            cause = msg(
                "measurements.near_check",
                "“{text}” is not a known measurement; did you mean “{name}”? "
                "Under that wording, yes is the safe answer",
                text=shown,
                name=near.title,
            )
        else:
            cause = msg(
                "measurements.near",
                "“{text}” is not a known measurement; did you mean “{name}”?",
                text=shown,
                name=near.title,
            )
        raise self.table.refusal(row, "measurement", cause)

    def outcome(self, row: int, kind: Kind) -> Outcome:
        answer = _ANSWERS.get(self.values[row].casefold().rstrip("."))
        if answer is None:
            cause = msg(
                "measurements.not_answer",
                "“{text}” is not an answer; write yes if “{statement}” is true, and no if not",
                text=self.values[row][:60],
                statement=kind.title,
            )
            raise self.table.refusal(row, "value", cause)
        if spelling_key(self.units[row]) not in _ANSWER_UNITS:
            cause = msg("measurements.check_unit", "a check has no unit; write yes/no or nothing")
            raise self.table.refusal(row, "unit", cause)
        return Outcome.PASSED if answer else Outcome.FAILED

    def amount(self, row: int, kind: Kind) -> float:
        if terms := _terms(self.values[row]):
            parts = [self._number(row, t[1].strip()) * self._factor(row, kind, t[2]) for t in terms]
        else:
            parts = [self._duration(row, kind)]
        amount = float(f"{sum(parts):.12g}")
        if min(parts) < 0 or amount > 1e9 or (kind.unit == "GPUs" and not amount.is_integer()):
            cause = msg(
                "measurements.impossible",
                "“{text}” is not a possible value of this measurement",
                text=self.values[row],
            )
        elif amount == 0 and not kind.may_be_zero:
            cause = msg(
                "measurements.zero", "this cannot be zero; leave it blank if it was not measured"
            )
        else:
            return amount
        raise self.table.refusal(row, "value", cause)

    def _duration(self, row: int, kind: Kind) -> float:
        text, second = self.values[row], kind.factor("s")
        if second is None or ":" not in text:
            raise self.table.refusal(row, "value", self._not_number(row))
        stated = kind.factor(self._unit(row))
        unit_s = round((stated or 1) / second)
        in_hours = stated and unit_s == 3600 and text.count(":") == 1
        try:
            length = cells.duration(f"{text}:00" if in_hours else text)
        except ValueError:
            raise self.table.refusal(row, "value", self._not_number(row)) from None
        seconds = length.total_seconds()
        # Typed for a minute and 48 seconds, 1:48 is stored by a spreadsheet as 1:48:00.
        if seconds % 60 == 0 and unit_s < 3600 and seconds >= 60 * max(unit_s, 1):
            cause = msg(
                "measurements.clock",
                "“{text}” may have been typed as minutes and seconds; "
                "write it with units, as in 1m48s or 1h48m",
                text=text,
            )
            raise self.table.refusal(row, "value", cause)
        return seconds * second

    def _unit(self, row: int) -> str:
        in_heading = re.search(r"[(\[] ?(\w{1,12}) ?[)\]]", self.table.heading("value"))
        return self.units[row] or (in_heading[1] if in_heading else "")

    def _number(self, row: int, text: str) -> float:
        readings = {}
        for mark in ".,":
            try:
                readings[mark] = float(cells.number(text, mark))
            except ValueError:
                continue
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if readings and len(self._marks) == 1:
            return readings[next(iter(self._marks))]
        cause = msg(
            "measurements.ambiguous",
            "“{text}” is ambiguous, as its mark may separate decimals or thousands; "
            "write it without a thousands mark, or with one more decimal place",
            text=text,
        )
        raise self.table.refusal(row, "value", cause if readings else self._not_number(row))

    def _not_number(self, row: int) -> Message:
        return msg(
            "measurements.not_number",
            "“{text}” is not a number such as 90, 1.5 min or 1m30s",
            text=self.values[row][:60],
        )

    def _factor(self, row: int, kind: Kind, typed: str | None) -> float:
        # The template fills in the unit column, so a unit typed beside the number outranks it.
        unit = typed or self._unit(row)
        if not (typed or self.units[row]) and kind.unit == "GPUs":
            return 1
        if factor := kind.factor(unit):
            return factor
        usual = [spellings[0] for spellings in kind.units]
        if unit:
            spelt = {s.casefold(): spellings[0] for spellings in kind.units for s in spellings}
            near = get_close_matches(unit[:30].casefold(), spelt, n=1)
            cause = msg(
                "measurements.unknown_unit",
                "“{text}” is not a unit of this measurement ({units}); did you mean “{unit}”?",
                text=unit[:30],
                units=usual,
                unit=spelt[near[0]] if near else kind.unit,
            )
        else:
            cause = msg("measurements.no_unit", "the value needs a unit ({units})", units=usual)
        raise self.table.refusal(
            row, "value" if typed or not self.table.has("unit") else "unit", cause
        )


def _terms(text: str) -> list[re.Match[str]]:
    """The numbers of a cell with their units, or none if the cell holds anything else."""
    text = " ".join(text.replace("’", "'").split())
    terms = list(_TERM.finditer(text)) if len(text) <= 60 else []
    whole = "".join(term[0] for term in terms) == text
    return terms if whole and (len(terms) == 1 or all(term[2] for term in terms)) else []


def _comma_separated(document: Document, header: int) -> bool:
    lines = [] if document.binary else document.opening_text.split("\n")
    return any(
        "," in line and not re.search(r"[;\t|]", line) for line in lines[header - 1 : header]
    )


def _nearest(name: str) -> Kind | None:
    if close := get_close_matches(spelling_key(name), _NAMES, n=1, cutoff=0.7):
        return _NAMES[close[0]]
    words = [
        word for word in re.findall(r"\w+", name.casefold()) if len(word) > 2 and word != "the"
    ]
    shared = {
        kind: sum(word in spelling_key(kind.title) for word in words) for kind in _NAMES.values()
    }
    best = max(shared, key=shared.__getitem__)
    return best if shared[best] else None


def _names(table: Table, column: str, blanks: set[str] = _BLANKS) -> list[str]:
    return ["" if name.casefold() in blanks else name for name in table.texts(column)]


def _measurements(document: Document, rows: _Rows, days: list[date | None]) -> list[Measurement]:
    table, hints = rows.table, document.hints
    nodes = nodes_by_row(table, _names(table, "node", _BLANKS | _WHOLE_CLUSTER))
    tiers = _names(table, "storage tier")
    counts, notes = table.integers("node count"), table.texts("note")
    measurements = []
    for row in rows.filled:
        kind, day, count = rows.kind(row), days[row], counts[row]
        if count is not None and not 1 <= count <= 1_000_000:
            cause = msg("measurements.node_count", "a node count is between 1 and 1,000,000")
            raise table.refusal(row, "node count", cause)
        for column, names in (("node", nodes[row]), ("storage tier", (tiers[row],))):
            if max(map(len, names)) > _MAX_NAME:
                cause = msg(
                    "measurements.long", "the name is over {limit} characters", limit=_MAX_NAME
                )
                raise table.refusal(row, column, cause)
        result = Measurement(
            metric=kind.metric,
            value=None if kind.check else rows.amount(row, kind),
            outcome=rows.outcome(row, kind) if kind.check else None,
            text=notes[row][:_MAX_NOTE],
            labels=known(
                storage_tier=tiers[row] or (hints.storage_tier if kind.by_tier else None),
                tested_on=day.isoformat() if day else None,
            ),
            nodes=count,
            line=table.lines[row],
        )
        if len(nodes[row]) > 1 and count and count > 1:
            # One run on all of them, which must not pass for as many samples.
            measurements.append(result)
        else:
            measurements += [replace(result, node=name or hints.node or "") for name in nodes[row]]
        if len(measurements) > _MOST_RESULTS:
            cause = msg(
                "measurements.too_many",
                "the lists of nodes make over {most:,} results",
                most=_MOST_RESULTS,
            )
            raise table.refusal(row, "node", cause)
    return measurements


def _coverage(table: Table, measurements: list[Measurement]) -> list[Measurement]:
    """The share of each node's GPUs that the exporter reports, at each day's worst."""
    names = NodeNames(found.node for found in measurements)
    counts: dict[tuple[Host, ...], dict[str, list[Measurement]]] = {}
    for found in (m for m in measurements if m.metric.startswith("exporter.")):
        on_node = counts.setdefault(names.hosts(found.node), {})
        on_node.setdefault(found.metric, []).append(found)
    shares = []
    for pair in counts.values():
        if len(pair) == 1:
            table.warnings.append(
                msg(
                    "measurements.unpaired",
                    "The count at line {line} cannot be judged alone: give both the GPUs reported "
                    "and the GPUs present, for the same node.",
                    line=next(iter(pair.values()))[0].line,
                )
            )
            continue
        present = max(found.value or 1 for found in pair["exporter.gpus_present"])
        worst_last = sorted(pair["exporter.gpus_reported"], key=lambda found: -(found.value or 0))
        for reported in {found.labels.get("tested_on"): found for found in worst_last}.values():
            share = 100 * (reported.value or 0) / present
            if share > 100:
                cause = msg(
                    "measurements.too_many_gpus",
                    "more GPUs are reported than are present; count whole GPUs of the same node",
                )
                raise table.refusal(table.lines.index(reported.line or 0), "value", cause)
            shares.append(replace(reported, metric="exporter.coverage_pct", value=share))
    return shares


def _warnings(rows: _Rows, dated: list[date]) -> list[Message]:
    table, warnings = rows.table, []
    if table.ignored_headings:
        columns = table.ignored_headings[:20]
        warnings.append(
            msg("measurements.ignored", "These columns were not read: {columns}.", columns=columns)
        )
    if not rows.filled:
        warnings.append(msg("measurements.empty", "No row of the table has a value."))
    if len(set(dated)) > 1 and len(dated) < len(rows.filled):
        warnings.append(
            msg(
                "measurements.several_days",
                "The rows run from {first} to {last}. Those without a date count as of {first}.",
                first=min(dated),
                last=max(dated),
            )
        )
    return warnings


def _summary(measurements: list[Measurement]) -> dict[str, object]:
    results: dict[str, list[float | bool | None]] = {}
    for found in measurements:
        result = found.outcome is Outcome.PASSED if found.outcome else found.value
        results.setdefault(found.metric, []).append(result)
    return dict(sorted(results.items()))


def _find(document: Document) -> int | None:
    # A table that lacks only its value column is better refused by name than left unrecognised.
    without_value = (Column("measurement", _ITEM[:1]), Column("unit", ("단위",)))
    return header_line(document, _COLUMNS) or header_line(document, without_value)


def _read(document: Document) -> Reading:
    table = read_table(document, _COLUMNS)
    rows = _Rows(document, table, _find(document) or 1)
    days = table.dates("date")
    measurements = _measurements(document, rows, days)
    measurements += _coverage(table, measurements)
    dated = [day for row in rows.filled if (day := days[row])]
    # The earliest date, so that one new row cannot make the old ones look fresh.
    observed = Observed(tested_on=min(dated, default=None))
    return Reading(
        format=READER.format,
        summary={
            "measurements": len(rows.filled),
            "blank_rows": len(table) - len(rows.filled),
            **known(tested_on=observed.tested_on and observed.tested_on.isoformat()),
            **_summary(measurements),
        },
        records=(observed, *measurements),
        warnings=(*table.cut_off, *table.warnings[:20], *_warnings(rows, dated)),
        complete=not table.cut_off,
    )


READER = Reader(
    format="measurement-table",
    produced_by="`clustervet template measurements`, [filled in](measurements.md)",
    gives=(
        "Start-up, checkpoint and resumption times, burn-in length, exporter coverage and "
        "isolation checks"
    ),
    metrics=METRICS,
    find=_find,
    read=_read,
    version=5,
    table=True,
)

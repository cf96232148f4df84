"""A table of faults, one a row, with the time of each stage of the response."""

from collections import Counter
from datetime import datetime
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Reader
from clustervet.intake.tables import Column, Table, header_line, read_table
from clustervet.provenance import Source
from ratings.hardware.identity import count_nodes
from ratings.hardware.xid import blames_application
from ratings.readers.node_cells import nodes_by_row
from ratings.readers.shared import known
from ratings.records import FaultKind, Incident, Observed, Window


def _korean(*events: str) -> tuple[str, ...]:
    """The usual headings for the time of an event."""
    return tuple(event + when for event in events for when in ("", "시각", "시간", "일시", "일"))


_STAGES = {
    "detected_at": ("detected", *_korean("감지", "탐지", "인지")),
    "classified_at": ("classified", *_korean("진단")),
    "isolated_at": ("isolated", *_korean("격리")),
    "recovered_at": ("recovered", *_korean("복구", "복구 완료", "장애 복구", "종료", "장애 종료")),
    "resumed_at": ("resumed", *_korean("재개", "작업 재개")),
}
_NODE = ("노드", "노드명", "노드 이름", "호스트", "호스트명", "서버", "서버명", "장비명")
_OCCURRED = _korean("발생", "장애 발생", "장애 시작")
_COLUMNS = (
    Column("node", ("node name", "node id", "host", "hostname", *_NODE)),
    Column("occurred_at", ("occurred", "failed at", "fault time", *_OCCURRED)),
    Column("rack", ("rack id", "rack name", "랙", "랙 이름", "랙 번호"), required=False),
    Column("cause", ("reason", "fault", "원인", "장애 원인", "사유"), required=False),
    *(Column(stage, aliases, required=False) for stage, aliases in _STAGES.items()),
    Column("kind", required=False),
    Column("injected", required=False),
    Column("detected_by", required=False),
    Column("action_correct", required=False),
)
# A table that lacks a required column is better refused by name than left unrecognised.
_SIGNS = (
    _COLUMNS,
    (Column("occurred_at", ("발생 시각", "발생 일시")),),
    (Column("node", _NODE), Column("any stage", (*_STAGES, "복구 시각", "복구 일시"))),
)
_MOST_INCIDENTS = 1_000_000
_KINDS = {kind.value: kind for kind in FaultKind}
_DETECTORS = {name: name for name in ("provider", "customer", "nobody")}


def _find(document: Document) -> int | None:
    return next(filter(None, (header_line(document, columns) for columns in _SIGNS)), None)


def _read(document: Document) -> Reading:
    table = read_table(document, _COLUMNS)
    incidents = _incidents(table)
    # Without its end, it would pass the rest of its period off as free of faults.
    windows = () if table.cut_off else _windows(document)
    times = sorted(incident.occurred_at for incident in incidents)
    summary = known(
        incidents=len(incidents),
        nodes=count_nodes(incident.node for incident in incidents),
        kinds=dict(sorted(Counter(incident.kind.value for incident in incidents).items())),
        injected=sum(incident.injected for incident in incidents),
        unrecovered=sum(incident.recovered_at is None for incident in incidents),
        first_at=times[0].isoformat() if times else None,
        last_at=times[-1].isoformat() if times else None,
    )
    latest = windows[0].end if windows else max(times, default=None)
    observed = Observed(tested_on=latest.date() if latest else None)
    return Reading(
        format=READER.format,
        summary=summary,
        records=(observed, *windows, *incidents),
        warnings=(
            *_outside(incidents, document.hints.watched),
            *table.warnings,
            *(table.cut_off or _warnings(table, windows, incidents)),
        ),
        complete=not table.cut_off,
    )


def _incidents(table: Table) -> list[Incident]:
    columns: dict[str, list[Any]] = {
        "node": nodes_by_row(table, table.texts("node")),
        **{name: table.texts(name) for name in ("rack", "cause")},
        **{name: table.datetimes(name) for name in ("occurred_at", *_STAGES)},
        "kind": table.choices("kind", _KINDS),
        "injected": [bool(injected) for injected in table.booleans("injected")],
        "detected_by": table.choices("detected_by", _DETECTORS),
        "action_correct": table.booleans("action_correct"),
    }
    incidents = []
    for row, line in enumerate(table.lines):
        fields = {name: values[row] for name, values in columns.items()}
        for stage in _STAGES:
            if fields[stage] and fields[stage] < fields["occurred_at"]:
                cause = msg("incidents.order", "this time is before the fault occurred")
                raise table.refusal(row, stage, cause)
        nodes = fields.pop("node")
        if max(map(len, nodes)) > 200 or len(fields["rack"]) > 200:
            cause = msg("incidents.long_name", "a node or rack name is over 200 characters")
            raise table.refusal(row, "node", cause)
        if fields["kind"] is None:
            by_job = blames_application(fields["cause"])
            fields["kind"] = FaultKind.APPLICATION if by_job else FaultKind.NODE
        sources = (Source(table.file, line=line),)
        incidents += [Incident(**fields, node=node, sources=sources) for node in nodes]
        if len(incidents) > _MOST_INCIDENTS:
            cause = msg(
                "incidents.too_many",
                "the lists of nodes make over {most:,} incidents",
                most=_MOST_INCIDENTS,
            )
            raise table.refusal(row, "node", cause)
    return incidents


def _windows(document: Document) -> tuple[Window, ...]:
    hints = document.hints
    if not hints.watched or not hints.fleet_size:
        return ()
    start, end = hints.watched
    chosen_by = hints.window_chosen_by or "provider"
    sources = (Source(document.name, line=1),)
    window = Window(
        start=start,
        end=end,
        nodes=hints.fleet_size,
        names=hints.watched_names,
        chosen_by=chosen_by,
        sources=sources,
    )
    return (window,)


def _outside(incidents: list[Incident], period: tuple[datetime, datetime] | None) -> list[Message]:
    """A wrong year, date order or period would otherwise pass for a time without faults."""
    if period is None:
        return []
    start, end = period
    outside = {
        each.sources[0].line: each.occurred_at
        for each in incidents
        if each.occurred_at >= end
        or (each.occurred_at < start and each.recovered_at and each.recovered_at <= start)
    }
    if not outside:
        return []
    line, when = next(iter(outside.items()))
    return [
        msg(
            "incidents.outside",
            "Rows outside the stated period: {count:,} of {rows:,}, the first at line {line}, "
            "read as {day}. Check the period and the date order.",
            count=len(outside),
            rows=len({each.sources[0].line for each in incidents}),
            line=line,
            day=when.date(),
        )
    ]


def _warnings(
    table: Table, windows: tuple[Window, ...], incidents: list[Incident]
) -> list[Message]:
    warnings = []
    if table.ignored_headings:
        warnings.append(
            msg(
                "incidents.ignored",
                "These columns were not read: {columns}.",
                columns=table.ignored_headings[:20],
            )
        )
    if not windows:
        warnings.append(
            msg(
                "incidents.no_window",
                "The period and the number of nodes that this table watched are not both stated, "
                "so it gives no failure rate.",
            )
        )
    elif count_nodes(incident.node for incident in incidents) > windows[0].nodes:
        warnings.append(
            msg("incidents.more_nodes", "The table names more nodes than it is said to watch.")
        )
    return warnings


READER = Reader(
    format="incident-table",
    produced_by="A CSV or XLSX table, described below",
    gives="Each fault and the times of the response",
    find=_find,
    read=_read,
    version=5,
    table=True,
)

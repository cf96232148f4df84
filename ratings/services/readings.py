"""Reads a stored file, and stores what the readers make of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Any

from django.db import connection

from clustervet import schema
from clustervet.errors import InputError, Problem
from clustervet.files import storage
from clustervet.i18n.messages import Message, msg
from clustervet.intake import registry
from clustervet.intake.archives import unpacking_fault
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.manifests import CONTACT_LOST
from clustervet.intake.reading import ATTACHMENT, CUT_OFF, Reading
from ratings import models, records
from ratings.occasions import Occasion
from ratings.scoring.contradictions import contradictions

_MAX_NODES = 10**8


@dataclass(frozen=True)
class FileRead:
    hints: Hints
    readings: tuple[Reading, ...]
    notes: tuple[Message, ...]
    occasion: Occasion


def read_stored(evidence: models.Evidence) -> FileRead:
    hints = schema.load(Hints, evidence.hints)
    try:
        with storage.local_path(evidence.file) as path:
            if fault := unpacking_fault(path):
                raise InputError(fault)
            stops = evidence.is_cut_off or any(f.code == CONTACT_LOST.code for f in evidence.flags)
            readings = registry.read_file(path, hints, name=evidence.name, cut_off=stops)
            opening = Document(path).opening_text
        _check_counts(readings)
        notes = [warning for reading in readings for warning in reading.warnings]
    except InputError as error:
        readings, opening, notes = (), "", [_placed(problem) for problem in error.problems]
    if doubts := [*[CUT_OFF] * evidence.is_cut_off, *evidence.flags]:
        readings, remarks = _cut_short(readings)
        notes = [*doubts, *remarks, *notes]
    found = [record for reading in readings for record in reading.records]
    return FileRead(hints, readings, tuple(notes), Occasion.read(hints, found, opening))


def _cut_short(readings: tuple[Reading, ...]) -> tuple[tuple[Reading, ...], list[Message]]:
    """Without its end, a log would pass the rest of its period off as free of faults."""
    kept = tuple(
        replace(r, complete=False, records=tuple(filterfalse(_is_watch, r.records)))
        for r in readings
    )
    if not any(_is_watch(record) for reading in readings for record in reading.records):
        return kept, []
    no_rate = msg("evidence.cut_no_rate", "It gives no failure rate, as part of it may be missing.")
    return kept, [no_rate]


def _is_watch(record: object) -> bool:
    watching = isinstance(record, records.Event) and record.kind is records.EventKind.WATCHED
    return watching or isinstance(record, records.Window)


def _check_counts(readings: tuple[Reading, ...]) -> None:
    """A damaged file can spell a number that no column holds."""
    counts = (getattr(r, "nodes", None) for reading in readings for r in reading.records)
    if any(isinstance(count, int) and not 0 <= count <= _MAX_NODES for count in counts):
        raise InputError(msg("evidence.impossible_nodes", "it gives an impossible number of nodes"))


def store_readings(files: Sequence[tuple[models.Evidence, FileRead]]) -> None:
    """The caller holds each file's lock."""
    before = {e.pk: _as_read(e) for e, _ in files if e.status != models.Evidence.Status.PENDING}
    readings = [(evidence.pk, each) for evidence, read in files for each in read.readings]
    for kind, model in _TABLES.items():
        model.unscoped.filter(evidence__in=[evidence.pk for evidence, _ in files]).delete()
        if kind is records.Measurement:
            _insert_results(readings)
        else:
            rows = (model(evidence_id=pk, **row) for pk, r in readings for row in _rows(r, kind))
            model.unscoped.bulk_create(rows, batch_size=500)
    for evidence, read in files:
        _sum_up(evidence, read)
        if evidence.pk in before and before[evidence.pk] != _as_read(evidence):
            evidence.revision += 1
        evidence.save(update_fields=_SUMMED_UP)


def _insert_results(readings: Sequence[tuple[int, Reading]]) -> None:
    """A fleet's tests give hundreds of thousands, too many to make a model of each."""
    columns = "evidence_id, metric, value, outcome, text, node, labels, nodes, line"
    rows = [
        (
            *(
                pk,
                each.metric,
                each.value,
                str(each.outcome or ""),
                each.text or "",
                each.node or "",
            ),
            *(json.dumps(each.labels), each.nodes, each.line),
        )
        for pk, reading in readings
        for each in reading.records
        if type(each) is records.Measurement
    ]
    table, places = models.TestResult._meta.db_table, ", ".join("%s" for _ in columns.split())
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)


_SUMMED_UP = (
    *("tested_on", "tested_on_assumed", "nodes", "gpu_models"),
    *("status", "parts", "notes", "occasion", "revision"),
)


def _sum_up(evidence: models.Evidence, read: FileRead) -> None:
    readings, hints, notes = read.readings, read.hints, list(read.notes)
    found = [record for reading in readings for record in reading.records]
    observed = [record for record in found if isinstance(record, records.Observed)]
    # A file's own date wins, so that a broad pattern cannot make an old audit look fresh.
    dated = max((o.tested_on for o in observed if o.tested_on), default=hints.tested_on)
    evidence.tested_on = dated or evidence.received_on
    evidence.tested_on_assumed = dated is None
    evidence.nodes = max((o.nodes for o in observed if o.nodes), default=hints.nodes)
    evidence.gpu_models = sorted({model for o in observed for model in o.gpu_models})
    evidence.status = _status(readings)
    evidence.parts = [
        {"format": r.format, "reader_version": r.reader_version, "summary": r.summary}
        for r in readings
    ]
    if readings and not found and evidence.status != models.Evidence.Status.ATTACHMENT:
        notes.append(msg("evidence.says_nothing", "It holds no test results and no incidents."))
    watched = [record.nodes for record in found if isinstance(record, records.Window)]
    notes += contradictions(
        evidence.cluster.spec,
        gpu_models=evidence.gpu_models,
        nodes=max([evidence.nodes or 0, *watched]),
    )
    evidence.notes = [schema.dump(note) for note in notes]
    evidence.occasion = schema.dump(read.occasion, brief=True)


def _as_read(evidence: models.Evidence) -> list[object]:
    """What is stored from reading it, but for wording and the readers' versions."""
    found: list[object] = [evidence.tested_on, evidence.nodes, evidence.gpu_models]
    for model in _TABLES.values():
        columns = [field.attname for field in model._meta.concrete_fields if not field.primary_key]
        rows = model.unscoped.filter(evidence=evidence).order_by("id")
        found.append(list(rows.values_list(*columns)))
    return found


_TABLES: dict[type, Any] = {
    records.Measurement: models.TestResult,
    records.Event: models.Event,
    records.Incident: models.Incident,
    records.Window: models.WatchedWindow,
}


def _rows(reading: Reading, kind: type) -> Iterator[dict[str, Any]]:
    model, more = _TABLES[kind], {}
    if kind is records.Incident:
        more["from_events"] = any(type(each) is records.Event for each in reading.records)
    return (_columns(model, each) | more for each in reading.records if type(each) is kind)


def _columns(model: Any, record: object) -> dict[str, Any]:
    columns = dict(vars(record))
    if sources := columns.pop("sources", None):
        columns["line"] = sources[0].line
        if model is models.Event:
            columns["lines"] = [source.line for source in sources]
    return {
        name: "" if value is None and not model._meta.get_field(name).null else value
        for name, value in columns.items()
    }


def _status(readings: tuple[Reading, ...]) -> models.Evidence.Status:
    if not readings:
        return models.Evidence.Status.UNREAD
    if readings[0].format == ATTACHMENT:
        return models.Evidence.Status.ATTACHMENT
    if all(reading.complete for reading in readings):
        return models.Evidence.Status.READ
    return models.Evidence.Status.PARTIAL


def _placed(problem: Problem) -> Message:
    if not problem.place:
        return problem.cause
    return msg("evidence.problem_at", "{place}: {cause}", place=problem.place, cause=problem.cause)

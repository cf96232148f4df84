"""Gathers a cluster's stored rows into the records that scoring works on."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

from clustervet.accounts.models import Organisation
from clustervet.messages import msg
from clustervet.provenance import Basis, Source
from ratings import models, records
from ratings.events import join_events
from ratings.incidents import join_with_logs

_OUTCOMES = {outcome.value: outcome for outcome in records.Outcome}


def gather(cluster: models.Cluster, owner: Organisation | None = None) -> records.ClusterEvidence:
    """The shared evidence on a cluster, together with `owner`'s private evidence."""
    stored = _one_per_content(cluster, owner)
    measurements = _measurements(list(stored))
    files = {pk: _file(evidence, tuple(measurements[pk])) for pk, evidence in stored.items()}
    windows = _windows(files)
    return records.ClusterEvidence(
        cluster=cluster.spec,
        files=tuple(files.values()),
        incidents=_incidents(files, windows),
        windows=windows,
        answers=tuple(map(_answer, cluster.answers.select_related("document__file"))),
        overrides=tuple(map(_override, cluster.overrides.select_related("analyst"))),
    )


def gather_incidents(
    cluster: models.Cluster, owner: Organisation | None = None
) -> tuple[records.Incident, ...]:
    """The incidents of `gather`, without loading the test results."""
    files = {pk: _file(evidence, ()) for pk, evidence in _one_per_content(cluster, owner).items()}
    return _incidents(files, _windows(files))


def _windows(files: dict[int, records.EvidenceFile]) -> tuple[records.Window, ...]:
    return tuple(
        records.Window(
            **_values(row, records.Window), sources=(files[row.evidence_id].source(row.line),)
        )
        for row in models.WatchedWindow.objects.filter(evidence__in=list(files))
    )


def _incidents(
    files: dict[int, records.EvidenceFile], windows: tuple[records.Window, ...]
) -> tuple[records.Incident, ...]:
    events = [
        records.Event(
            **_values(row, records.Event, kind=records.EventKind(row.kind), among=tuple(row.among)),
            sources=tuple(map(files[row.evidence_id].source, row.lines)),
        )
        for row in models.Event.objects.filter(evidence__in=list(files))
    ]
    # A log's own incidents are made again from its events, this time beside every other log's.
    logged = {source for event in events for source in event.sources}
    reported = [
        records.Incident(
            **_values(
                row,
                records.Incident,
                kind=records.FaultKind(row.kind),
                detected_by=row.detected_by or None,
            ),
            sources=(source,),
        )
        for row in models.Incident.objects.filter(evidence__in=list(files)).order_by(
            "evidence__name", "evidence__file__sha256", "id"
        )
        if (source := files[row.evidence_id].source(row.line)) not in logged
    ]
    watched_to = max((window.end for window in windows), default=None)
    return join_with_logs(reported, join_events(events, watched_to))


def _one_per_content(
    cluster: models.Cluster, owner: Organisation | None
) -> dict[int, models.Evidence]:
    """A buyer may hold a copy of a shared file. It counts once, as the analyst described it."""
    known = models.Evidence.objects.known_to(owner).filter(cluster=cluster).select_related("file")
    shared_last = sorted(known, key=lambda evidence: evidence.owner_id is None)
    chosen = {evidence.file_id: evidence for evidence in shared_last}.values()
    return {e.pk: e for e in sorted(chosen, key=lambda e: (e.name, e.file.sha256))}


def _measurements(evidence_ids: list[int]) -> dict[int, list[records.Measurement]]:
    by_file = defaultdict(list)
    rows = models.TestResult.objects.filter(evidence__in=evidence_ids).values_list(
        "evidence_id", "metric", "value", "outcome", "text", "node", "labels", "nodes", "line"
    )
    for evidence_id, metric, value, outcome, text, node, labels, nodes, line in rows:
        by_file[evidence_id].append(
            records.Measurement(
                metric=metric,
                value=value,
                outcome=_OUTCOMES.get(outcome),
                text=text,
                node=node,
                labels=labels,
                nodes=nodes,
                line=line,
            )
        )
    return by_file


def _file(
    evidence: models.Evidence, measurements: tuple[records.Measurement, ...]
) -> records.EvidenceFile:
    status, notes = evidence.status, evidence.messages
    if status == models.Evidence.Status.PENDING:
        status = records.FileStatus.UNREAD
        notes = (msg("evidence.not_read", "The job that reads it has not finished, or failed."),)
    return records.EvidenceFile(
        name=evidence.name,
        sha256=evidence.file.sha256,
        status=records.FileStatus(status),
        tested_on=evidence.tested_on,
        tested_on_assumed=evidence.tested_on_assumed,
        formats=evidence.formats,
        nodes=evidence.nodes,
        gpu_models=tuple(evidence.gpu_models),
        via_reseller=evidence.hints.get("via_reseller", False),
        notes=notes,
        measurements=measurements,
    )


def _values(row: object, record: type, **changed: object) -> dict[str, Any]:
    return {f.name: getattr(row, f.name) for f in fields(record) if f.name != "sources"} | changed


def _answer(row: models.Answer) -> records.Answer:
    source = Source("Provider's answer", dated=row.dated)
    if row.document:
        source = Source(row.document.name, row.document.file.sha256, page=row.page, dated=row.dated)
    return records.Answer(
        criterion=row.criterion,
        answer=row.answer,  # type: ignore[arg-type]
        basis=Basis.DOCUMENTED if row.document else Basis.CLAIMED,
        independent=row.independent and row.document is not None,
        dated=row.dated,
        source=source,
        note=row.note,
    )


def _override(row: models.Override) -> records.Override:
    analyst = row.analyst.get_full_name() or row.analyst.username
    return records.Override(**_values(row, records.Override, analyst=analyst))

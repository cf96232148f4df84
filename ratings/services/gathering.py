"""Gathers a cluster's stored rows into the records that scoring works on."""

from collections import defaultdict
from dataclasses import fields
from typing import Any

from clustervet.accounts.models import Organisation
from clustervet.messages import msg
from clustervet.provenance import Basis, Source
from ratings import models, records
from ratings.incidents import join_incidents

_OUTCOMES = {outcome.value: outcome for outcome in records.Outcome}


def gather(cluster: models.Cluster, owner: Organisation | None = None) -> records.ClusterEvidence:
    """The shared evidence on a cluster, together with `owner`'s private evidence."""
    stored = _one_per_content(cluster, owner)
    measurements = _measurements(list(stored))
    files = {pk: _file(evidence, tuple(measurements[pk])) for pk, evidence in stored.items()}
    incidents = [
        records.Incident(
            **_values(
                row,
                records.Incident,
                kind=records.FaultKind(row.kind),
                detected_by=row.detected_by or None,
            ),
            sources=(files[row.evidence_id].source(row.line),),
        )
        for row in models.Incident.objects.filter(evidence__in=list(files)).order_by("id")
    ]
    windows = [
        records.Window(
            **_values(row, records.Window), sources=(files[row.evidence_id].source(row.line),)
        )
        for row in models.WatchedWindow.objects.filter(evidence__in=list(files))
    ]
    return records.ClusterEvidence(
        cluster=cluster.spec,
        files=tuple(files.values()),
        incidents=join_incidents(incidents),
        windows=tuple(windows),
        answers=tuple(map(_answer, cluster.answers.select_related("document__file"))),
        overrides=tuple(map(_override, cluster.overrides.select_related("analyst"))),
    )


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

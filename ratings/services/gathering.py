"""Gathers a cluster's stored rows into the records that scoring works on."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from django.db.models import TextField
from django.db.models.functions import Cast

from clustervet import schema
from clustervet.accounts.models import Organisation
from clustervet.i18n.messages import Message, msg
from clustervet.provenance import Basis, FileKey, Source
from ratings import models, records
from ratings.models.evidence import supplier_of
from ratings.reliability.incidents import join_incidents
from ratings.services.repeats import occasion_of, repeats_among

_T = TypeVar("_T")
_Cited = TypeVar("_Cited", records.Incident, records.Event, records.Window)
_OUTCOMES = {outcome.value: outcome for outcome in records.Outcome}


def gather(cluster: models.Cluster, owner: Organisation | None = None) -> records.ClusterEvidence:
    """The shared evidence on a cluster, together with `owner`'s private evidence."""
    return gather_many([cluster], owner)[0]


def gather_many(
    clusters: Sequence[models.Cluster], owner: Organisation | None = None
) -> list[records.ClusterEvidence]:
    """`gather` for each cluster, in as many queries as one needs. All of it is held in memory."""
    return _gathered(clusters, _counting(clusters, owner))


def gather_judgements(cluster: models.Cluster) -> records.ClusterEvidence:
    """The answers and overrides of `gather`, without any file."""
    return _gathered([cluster], [])[0]


def describe_files(
    clusters: Sequence[models.Cluster], owner: Organisation | None = None
) -> list[dict[str, Any]]:
    """Each file of `gather_many` as it was supplied, and nothing that is derived from it.

    Issued documents keep a hash of this, so a new key would make every one of them stale. That
    is why a change of supplier shows in the revision.
    """
    return [
        {
            "sha256": each.file__sha256,
            "name": each.name,
            "hints": {key: value for key, value in each.hints.items() if key != "supplied_by"},
            "status": each.status,
            "revision": each.revision,
        }
        for each in sorted(_counting(clusters, owner), key=lambda e: (e.file__sha256, e.pk))
    ]


def _gathered(
    clusters: Sequence[models.Cluster], stored: Sequence[Any]
) -> list[records.ClusterEvidence]:
    measurements = _measurements([evidence.pk for evidence in stored])
    files = {e.pk: _file(e, tuple(measurements[e.pk])) for e in stored}
    by_cluster = _grouped((e.cluster_id, files[e.pk]) for e in stored)
    faults = _Faults(stored, files)
    answers = _grouped(
        (row.cluster_id, _answer(row))
        for row in models.Answer.unscoped.filter(cluster__in=clusters).values_list(
            *("cluster_id", "criterion", "answer", "independent", "dated", "note", "page"),
            *("document__name", "document__file__sha256", "document__set_aside_at"),
            *("document__hints", "document__owner_id"),
            named=True,
        )
    )
    overrides = _grouped(
        (row.cluster_id, _override(row))
        for row in models.Override.unscoped.filter(cluster__in=clusters).select_related("analyst")
    )
    return [
        records.ClusterEvidence(
            cluster=cluster.spec,
            files=tuple(by_cluster[cluster.pk]),
            incidents=faults.incidents(cluster),
            verified_incidents=faults.verified_incidents(cluster),
            windows=tuple(faults.windows[cluster.pk]),
            answers=tuple(answers[cluster.pk]),
            overrides=tuple(overrides[cluster.pk]),
        )
        for cluster in clusters
    ]


def gather_incidents(
    cluster: models.Cluster, owner: Organisation | None = None
) -> tuple[records.Incident, ...]:
    """The incidents of `gather`, without loading the test results."""
    stored = _counting([cluster], owner)
    return _Faults(stored, {e.pk: _file(e, ()) for e in stored}).incidents(cluster)


def gather_events(
    cluster: models.Cluster, owner: Organisation | None = None
) -> tuple[records.Event, ...]:
    """What `gather` joins into incidents, with the nodes' signs of life."""
    files = {each.pk: _file(each, ()) for each in _counting([cluster], owner)}
    return tuple(
        _event(row, tuple(map(files[pk].source, lines)))
        for pk, lines, row in _rows(models.Event.unscoped, records.Event, files, "lines")
    )


class _Faults:
    """The windows, events and reported incidents in some files, by cluster."""

    def __init__(self, stored: Sequence[Any], files: dict[int, records.EvidenceFile]) -> None:
        cluster_of = {evidence.pk: evidence.cluster_id for evidence in stored}
        self._providers = {
            (cluster_of[pk], file.key)
            for pk, file in files.items()
            if file.supplied_by == "provider"
        }
        self.windows = _grouped(
            (cluster_of[pk], _window(row, files[pk], line))
            for pk, line, row in _rows(models.WatchedWindow.unscoped, records.Window, files, "line")
        )
        joined = models.Event.unscoped.exclude(kind=records.EventKind.ALIVE)
        self._events = _grouped(
            (cluster_of[pk], _event(row, tuple(map(files[pk].source, lines))))
            for pk, lines, row in _rows(joined, records.Event, files, "lines")
        )
        reported = models.Incident.unscoped.filter(from_events=False).order_by("id")
        by_file = _grouped(
            (pk, _incident(row, files[pk].source(line)))
            for pk, line, row in _rows(reported, records.Incident, files, "line")
        )
        self._reported = _grouped(
            (evidence.cluster_id, incident)
            for evidence in stored
            for incident in by_file[evidence.pk]
        )

    def incidents(self, cluster: models.Cluster) -> tuple[records.Incident, ...]:
        watched_to = max((window.end for window in self.windows[cluster.pk]), default=None)
        return join_incidents(self._reported[cluster.pk], self._events[cluster.pk], watched_to)

    def verified_incidents(self, cluster: models.Cluster) -> tuple[records.Incident, ...] | None:
        def verified(found: Sequence[_Cited]) -> list[_Cited]:
            return [
                each
                for each in found
                if (cluster.pk, each.sources[0].file_key) not in self._providers
            ]

        if not self._providers:
            return None
        reported, events = verified(self._reported[cluster.pk]), verified(self._events[cluster.pk])
        if (reported, events) == (self._reported[cluster.pk], self._events[cluster.pk]):
            return None
        watched_to = max((each.end for each in verified(self.windows[cluster.pk])), default=None)
        return join_incidents(reported, events, watched_to)


def _rows(
    table: Any, record: type, evidence_ids: Iterable[int], place: str
) -> Iterator[tuple[int, Any, dict[str, Any]]]:
    """Each row's file, its place in that file, and the columns that its record has too."""
    names = [field.name for field in fields(record) if field.name != "sources"]
    rows = table.filter(evidence__in=list(evidence_ids))
    for row in rows.values("evidence_id", place, *names):
        yield row.pop("evidence_id"), row.pop(place), row


def _window(row: dict[str, Any], file: records.EvidenceFile, line: int | None) -> records.Window:
    row.update(names=tuple(row["names"]))
    return records.Window(**row, sources=(file.source(line),))


def _event(row: dict[str, Any], sources: tuple[Source, ...]) -> records.Event:
    row.update(kind=records.EventKind(row["kind"]), among=tuple(row["among"]))
    return records.Event(**row, sources=sources)


def _incident(row: dict[str, Any], source: Source) -> records.Incident:
    row.update(kind=records.FaultKind(row["kind"]), detected_by=row["detected_by"] or None)
    return records.Incident(**row, sources=(source,))


def _grouped(pairs: Iterable[tuple[int, _T]]) -> dict[int, list[_T]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _counting(clusters: Sequence[models.Cluster], owner: Organisation | None) -> list[Any]:
    """The submissions that are neither removed nor a repeat, each with a `key` of its own."""
    known = models.Evidence.objects.known_to(owner).filter(cluster__in=clusters, set_aside_at=None)
    rows = known.values_list(
        *("pk", "cluster_id", "owner_id", "name", "file_id", "file__sha256", "status", "hints"),
        *("parts", "notes", "tested_on", "tested_on_assumed", "nodes", "gpu_models", "revision"),
        "occasion",
        named=True,
    )
    repeats = repeats_among(rows)
    counting = [each for each in rows if each.pk not in repeats]
    uses = Counter((each.cluster_id, each.file_id, each.name) for each in counting)
    named = (
        each._replace(name=f"{each.name} ({occasion_of(each).label})")
        if uses[each.cluster_id, each.file_id, each.name] > 1
        else each
        for each in counting
    )
    return sorted(named, key=lambda each: (each.name, each.file__sha256))


def counting_keys(cluster: models.Cluster, owner: Organisation | None) -> dict[int, FileKey]:
    """The `key` of each file that `gather` gives, by the id of its evidence."""
    return {each.pk: (each.file__sha256, each.name) for each in _counting([cluster], owner)}


def _measurements(evidence_ids: list[int]) -> dict[int, list[records.Measurement]]:
    by_file = defaultdict(list)
    # Decoding is the dearest part of a row, so results with equal labels share one dictionary.
    decoded = cache(json.loads)
    rows = (
        models.TestResult.unscoped.filter(evidence__in=evidence_ids)
        .order_by("evidence_id", "id")
        .values_list(
            *("evidence_id", "metric", "value", "outcome", "text", "node"),
            *(Cast("labels", TextField()), "nodes", "line"),
        )
    )
    for evidence_id, metric, value, outcome, text, node, labels, nodes, line in rows:
        by_file[evidence_id].append(
            records.Measurement(
                metric=metric,
                value=value,
                outcome=_OUTCOMES.get(outcome),
                text=text,
                node=node,
                labels=decoded(labels),
                nodes=nodes,
                line=line,
            )
        )
    return by_file


def _file(evidence: Any, measurements: tuple[records.Measurement, ...]) -> records.EvidenceFile:
    status, notes = evidence.status, tuple(schema.load(Message, note) for note in evidence.notes)
    if status == models.Evidence.Status.PENDING:
        status = records.FileStatus.UNREAD
        notes = (msg("evidence.not_read", "The job that reads it has not finished, or failed."),)
    return records.EvidenceFile(
        name=evidence.name,
        sha256=evidence.file__sha256,
        status=records.FileStatus(status),
        tested_on=evidence.tested_on,
        tested_on_assumed=evidence.tested_on_assumed,
        formats=tuple(dict.fromkeys(part["format"] for part in evidence.parts)),
        nodes=evidence.nodes,
        gpu_models=tuple(evidence.gpu_models),
        via_reseller=evidence.hints.get("via_reseller", False),
        notes=notes,
        measurements=measurements,
        supplied_by=supplier_of(evidence.hints, evidence.owner_id),
        supports=tuple(evidence.hints.get("supports", "").lower().replace(",", " ").split()),
    )


def _answer(row: Any) -> records.Answer:
    # Without its document, an answer is a bare claim again.
    documented = row.document__name is not None and row.document__set_aside_at is None
    if documented:
        source = Source(row.document__name, row.document__file__sha256, None, row.page, row.dated)
    else:
        source = Source("Provider's answer", dated=row.dated)
    return records.Answer(
        criterion=row.criterion,
        answer=row.answer,
        basis=Basis.DOCUMENTED if documented else Basis.CLAIMED,
        independent=row.independent and documented,
        dated=row.dated,
        source=source,
        note=row.note,
        supplied_by=supplier_of(row.document__hints, row.document__owner_id)
        if documented
        else "provider",
    )


def _override(row: models.Override) -> records.Override:
    analyst = row.analyst.get_full_name() or row.analyst.username
    values = {field.name: getattr(row, field.name) for field in fields(records.Override)}
    values["analyst"] = analyst
    return records.Override(**values)

"""Gathers a cluster's stored rows into the records that scoring works on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import date, datetime
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import orjson
from django.db import connection
from django.db.models import DateTimeField, Func, QuerySet, TextField, Value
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
_FAULT_KINDS = {kind.value: kind for kind in records.FaultKind}
_OUTCOMES = {outcome.value: outcome for outcome in records.Outcome}


class _Submission(NamedTuple):
    """The columns of `Evidence` that count, with the JSON ones first."""

    hints: dict[str, Any]
    parts: list[dict[str, Any]]
    notes: list[dict[str, Any]]
    gpu_models: list[str]
    occasion: dict[str, Any] | None
    pk: int
    cluster_id: int
    owner_id: int | None
    name: str
    file_id: int
    file__sha256: str
    status: str
    tested_on: date
    tested_on_assumed: bool
    nodes: int | None
    revision: int


def gather(cluster: models.Cluster, owner: Organisation | None = None) -> records.ClusterEvidence:
    """The shared evidence on a cluster, together with `owner`'s private evidence."""
    return gather_many([cluster], owner)[0]


def gather_many(
    clusters: Sequence[models.Cluster], owner: Organisation | None = None
) -> list[records.ClusterEvidence]:
    """`gather` for each cluster, in as many queries as one needs. All of it is held in memory."""
    return _gathered(clusters, _submitted(clusters, owner))


def gather_judgements(cluster: models.Cluster) -> records.ClusterEvidence:
    """The answers and overrides of `gather`, without any file."""
    return _gathered([cluster], models.Evidence.unscoped.none())[0]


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
        for each in sorted(
            _counting(_submitted(clusters, owner)), key=lambda e: (e.file__sha256, e.pk)
        )
    ]


def _gathered(
    clusters: Sequence[models.Cluster], submitted: QuerySet[models.Evidence]
) -> list[records.ClusterEvidence]:
    files = _Files(submitted, with_results=True)
    by_cluster = _grouped((files.cluster_of[pk], file) for pk, file in files.by_id.items())
    faults = _Faults(files)
    answers = _grouped(
        (cluster_id, _answer(*row))
        for cluster_id, *row in models.Answer.unscoped.filter(cluster__in=clusters).values_list(
            *("cluster_id", "criterion", "answer", "independent", "dated", "note", "page"),
            *("document__name", "document__file__sha256", "document__set_aside_at"),
            *(_text("document__hints"), "document__owner_id"),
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
    return _Faults(_Files(_submitted([cluster], owner))).incidents(cluster)


def gather_events(
    cluster: models.Cluster, owner: Organisation | None = None
) -> tuple[records.Event, ...]:
    """What `gather` joins into incidents, with the nodes' signs of life."""
    files = _Files(_submitted([cluster], owner))
    return tuple(
        _event(row, tuple(map(files.by_id[pk].source, lines)))
        for pk, lines, row in files.rows(models.Event.unscoped, records.Event, "lines")
    )


class _Files:
    """The files that count, in order of name, and the rows that were read from them."""

    def __init__(self, submitted: QuerySet[models.Evidence], *, with_results: bool = False) -> None:
        # A subquery, as a fleet has more files than a query takes ids. A file that is removed
        # meanwhile must keep its results, so it covers the removed files too.
        self._ids = submitted.values("pk")
        counting = _counting(submitted)
        found = _measurements(self._ids) if with_results else {}
        self.cluster_of = {each.pk: each.cluster_id for each in counting}
        self.by_id = {each.pk: _file(each, found.get(each.pk, ())) for each in counting}

    def rows(
        self, table: Any, record: type, place: str
    ) -> Iterator[tuple[int, Any, dict[str, Any]]]:
        """Each row's file, its place in that file, and the columns that its record has too."""
        names = [field.name for field in fields(record) if field.name != "sources"]
        times = [f.name for f in table.model._meta.fields if isinstance(f, DateTimeField)]
        columns = [_text(name) if name in times else name for name in names]
        zone, parse = "+00:00" * (connection.vendor == "sqlite"), datetime.fromisoformat
        rows = table.filter(evidence__in=self._ids).values_list(*columns, "evidence_id", place)
        for values in rows.iterator():
            if values[-2] in self.by_id:
                row = dict(zip(names, values, strict=False))
                for name in times:
                    if text := row[name]:
                        row[name] = parse(text + zone)
                yield values[-2], values[-1], row


class _Faults:
    """The windows, events and reported incidents in some files, by cluster."""

    def __init__(self, counting: _Files) -> None:
        cluster_of, files = counting.cluster_of, counting.by_id
        self._providers = {
            (cluster_of[pk], file.key)
            for pk, file in files.items()
            if file.supplied_by == "provider"
        }
        self.windows = _grouped(
            (cluster_of[pk], _window(row, files[pk], line))
            for pk, line, row in counting.rows(
                models.WatchedWindow.unscoped, records.Window, "line"
            )
        )
        joined = models.Event.unscoped.exclude(kind=records.EventKind.ALIVE)
        self._events = _grouped(
            (cluster_of[pk], _event(row, tuple(map(files[pk].source, lines))))
            for pk, lines, row in counting.rows(joined, records.Event, "lines")
        )
        reported = models.Incident.unscoped.filter(from_events=False).order_by("evidence_id", "id")
        by_file = _grouped(
            (pk, _incident(row, files[pk].source(line)))
            for pk, line, row in counting.rows(reported, records.Incident, "line")
        )
        self._reported: defaultdict[int, list[records.Incident]] = defaultdict(list)
        for pk in files:
            self._reported[cluster_of[pk]] += by_file[pk]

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


def _window(row: dict[str, Any], file: records.EvidenceFile, line: int | None) -> records.Window:
    row.update(names=tuple(row["names"]))
    return records.Window(**row, sources=(file.source(line),))


def _event(row: dict[str, Any], sources: tuple[Source, ...]) -> records.Event:
    row.update(kind=records.EventKind(row["kind"]), among=tuple(row["among"]))
    return records.Event(**row, sources=sources)


def _incident(row: dict[str, Any], source: Source) -> records.Incident:
    row["kind"], row["sources"] = _FAULT_KINDS[row["kind"]], (source,)
    row["detected_by"] = row["detected_by"] or None
    return records.Incident(**row)


def _text(column: str) -> Cast:
    """Django's own decoding of JSON or a time costs several times as much as the rest of a row."""
    return Cast(column, TextField())


def _grouped(pairs: Iterable[tuple[int, _T]]) -> dict[int, list[_T]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _submitted(
    clusters: Sequence[models.Cluster], owner: Organisation | None
) -> QuerySet[models.Evidence]:
    return models.Evidence.objects.known_to(owner).filter(cluster__in=clusters)


def _counting(submitted: QuerySet[models.Evidence]) -> list[_Submission]:
    """The submissions that are neither removed nor a repeat, each with a `key` of its own."""
    documents = [_text(name) for name in ("hints", "parts", "notes", "gpu_models", "occasion")]
    columns = _Submission._fields[len(documents) :]
    stored = submitted.filter(set_aside_at=None).values_list(*documents, *columns)
    loads = orjson.loads
    rows = [
        _Submission(
            loads(hints),
            loads(parts),
            loads(notes),
            loads(gpus),
            occasion and loads(occasion),
            *rest,
        )
        for hints, parts, notes, gpus, occasion, *rest in stored
    ]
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
    counting = _counting(_submitted([cluster], owner))
    return {each.pk: (each.file__sha256, each.name) for each in counting}


def _measurements(ids: QuerySet[Any]) -> dict[int, tuple[records.Measurement, ...]]:
    # These three are alike in many results, which then share their strings and their labels.
    parts = "outcome", Value("\n"), _text("labels"), Value("\n"), "metric"
    kind = Func(*parts, template="%(expressions)s", arg_joiner=" || ", output_field=TextField())

    @cache
    def decoded(joined: str) -> tuple[str, records.Outcome | None, Any]:
        outcome, labels, metric = joined.split("\n", 2)
        return metric, _OUTCOMES.get(outcome), orjson.loads(labels)

    rows = (
        models.TestResult.unscoped.filter(evidence__in=ids)
        .order_by("evidence_id", "id")
        .values_list("evidence_id", kind, "value", "text", "node", "nodes", "line")
    )
    return {
        pk: tuple(
            [
                records.Measurement(metric, value, outcome, text, node, labels, nodes, line)
                for _, joined, value, text, node, nodes, line in own
                for metric, outcome, labels in [decoded(joined)]
            ]
        )
        for pk, own in groupby(rows.iterator(), itemgetter(0))
    }


def _file(
    evidence: _Submission, measurements: tuple[records.Measurement, ...]
) -> records.EvidenceFile:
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


def _answer(*row: Any) -> records.Answer:
    criterion, answer, independent, dated, note, page, name, sha256, removed, hints, owner_id = row
    # Without its document, an answer is a bare claim again.
    documented = name is not None and removed is None
    return records.Answer(
        criterion=criterion,
        answer=answer,
        basis=Basis.DOCUMENTED if documented else Basis.CLAIMED,
        independent=independent and documented,
        dated=dated,
        source=Source(name, sha256, None, page, dated)
        if documented
        else Source("Provider's answer", dated=dated),
        note=note,
        supplied_by=supplier_of(orjson.loads(hints), owner_id) if documented else "provider",
    )


def _override(row: models.Override) -> records.Override:
    analyst = row.analyst.get_full_name() or row.analyst.username
    values = {field.name: getattr(row, field.name) for field in fields(records.Override)}
    values["analyst"] = analyst
    return records.Override(**values)

"""Takes files in, and stores what the readers make of them."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO, Any

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import Organisation, User
from clustervet.errors import InputError, Problem
from clustervet.intake import registry, storage
from clustervet.intake.hints import Hints
from clustervet.intake.reading import ATTACHMENT, Reading
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue
from clustervet.messages import Message, msg
from ratings import models, records
from ratings.services.ratings import request_rescore


@dataclass(frozen=True)
class Receipt:
    evidence: models.Evidence
    #: False if this owner already had the same bytes for this cluster.
    new: bool


def add_evidence(
    cluster: models.Cluster,
    content: IO[bytes] | Path | bytes,
    *,
    name: str,
    hints: Hints | None = None,
    owner: Organisation | None = None,
    user: User | None = None,
    received_on: date | None = None,
) -> Receipt:
    """Keep a file and queue its reading.

    A file that is sent again counts once. Sending it under the same name with other hints
    corrects the hints.
    """
    if cluster.owner_id not in (None, owner and owner.pk):
        raise ValueError("A private cluster takes evidence from its owner alone.")
    stored = storage.store(content)
    given = schema.dump(hints or Hints(), brief=True)
    received_on = received_on or timezone.localdate()
    with transaction.atomic():
        evidence, new = models.Evidence.objects.get_or_create(
            cluster=cluster,
            file=stored,
            owner=owner,
            defaults={
                "name": _storable_name(name),
                "hints": given,
                "received_on": received_on,
                "tested_on": received_on,
                "uploaded_by": user,
            },
        )
        corrected = evidence.name == _storable_name(name) and given and given != evidence.hints
        if new or corrected:
            request_reading(evidence, user=user, hints=hints)
    return Receipt(evidence, new)


@transaction.atomic
def request_reading(
    evidence: models.Evidence, *, user: User | None = None, hints: Hints | None = None
) -> Job:
    """Queue a file to be read, or read again with better hints or a better reader."""
    if hints is not None:
        evidence.hints = schema.dump(hints, brief=True)
    evidence.job = enqueue(
        "ratings.read_evidence",
        {"evidence_id": evidence.pk},
        title=f"Read {evidence.name}",
        owner=evidence.owner,
        requested_by=user,
    )
    evidence.save(update_fields=["hints", "job"])
    return evidence.job


def read_evidence(evidence: models.Evidence) -> models.Evidence:
    """Replace whatever was read from this file before. An unreadable file is kept as unread."""
    hints = schema.load(Hints, evidence.hints)
    try:
        with storage.local_path(evidence.file) as path:
            readings = registry.read_file(path, hints, name=evidence.name)
        notes = [warning for reading in readings for warning in reading.warnings]
    except InputError as error:
        readings, notes = (), [_placed(problem) for problem in error.problems]

    with transaction.atomic():
        current = models.Evidence.objects.select_for_update().get(pk=evidence.pk)
        # Hints that changed meanwhile have a job of their own, whose result must stand.
        if current.hints == evidence.hints:
            _store(current, readings, notes, hints)
            if current.owner_id is None:
                request_rescore(current.cluster)
    return current


def _store(
    evidence: models.Evidence, readings: tuple[Reading, ...], notes: list[Message], hints: Hints
) -> None:
    found = [record for reading in readings for record in reading.records]
    for kind, model in _TABLES.items():
        model.objects.filter(evidence=evidence).delete()
        rows = (model(evidence=evidence, **_columns(model, r)) for r in found if type(r) is kind)
        model.objects.bulk_create(rows, batch_size=500)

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
    evidence.notes = [schema.dump(note) for note in notes]
    evidence.save()


_TABLES: dict[type, Any] = {
    records.Measurement: models.TestResult,
    records.Incident: models.Incident,
    records.Window: models.WatchedWindow,
}


def _columns(model: Any, record: object) -> dict[str, Any]:
    columns = dict(vars(record))
    if sources := columns.pop("sources", None):
        columns["line"] = sources[0].line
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


def _storable_name(name: str) -> str:
    # File systems allow names that are not valid text, and databases do not.
    return name.encode(errors="replace").decode().replace("\0", "?")[-500:]

"""Takes files in, and has them read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import IO, Any

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Organisation, User
from clustervet.accounts.reasons import check_reason
from clustervet.files import storage
from clustervet.files.models import StoredFile
from clustervet.i18n.messages import Message
from clustervet.intake import registry
from clustervet.intake.hints import Hints
from clustervet.intake.manifests import is_flag
from clustervet.intake.reading import ATTACHMENT, CUT_OFF
from clustervet.jobs.models import UNFINISHED, Job
from clustervet.jobs.services import enqueue, log_request
from clustervet.progress import track
from ratings import models
from ratings.models.evidence import supplier_of
from ratings.services.readings import read_stored, store_readings
from ratings.services.removal import announce_change, lock_files, restore_evidence
from ratings.services.resending import Again, Submissions, hints_again

#: Up to so many files have a job each. More share jobs, whose upkeep would outweigh the reading.
_READ_SINGLY = 40
_JOB_FILES = 250
_JOB_BYTES = 5_000_000


@dataclass(frozen=True, kw_only=True)
class Incoming:
    file: StoredFile
    name: str
    hints: Hints
    #: These bytes are only the beginning of the file.
    cut_off: bool = False
    #: What a kit's manifest says of them. None if no manifest lists them.
    flags: Sequence[Message] | None = None


@dataclass(frozen=True)
class Receipt:
    evidence: models.Evidence
    #: False if this owner already had the same bytes, for the same occasion, on this cluster.
    new: bool
    #: It had been removed, and counts again.
    restored: bool = False

    def entry(self, name: str) -> dict[str, Any]:
        """For `Upload.entries`."""
        entry = {"name": name, "evidence": self.evidence.pk, "new": self.new}
        return entry | {"restored": True} if self.restored else entry


def add_evidence(
    cluster: models.Cluster,
    content: IO[bytes] | Path | bytes | StoredFile,
    *,
    name: str,
    hints: Hints | None = None,
    owner: Organisation | None = None,
    user: User | None = None,
    uploaded_by: User | None = None,
    received_on: date | None = None,
    cut_off: bool = False,
    flags: Sequence[Message] | None = None,
    again: Again = "sent",
) -> Receipt:
    """Keep a file and queue its reading, as `add_files` does for several."""
    stored = content if isinstance(content, StoredFile) else storage.store(content)
    file = Incoming(file=stored, name=name, hints=hints or Hints(), cut_off=cut_off, flags=flags)
    return add_files(
        cluster,
        [file],
        owner=owner,
        user=user,
        uploaded_by=uploaded_by,
        received_on=received_on,
        again=again,
    )[0]


@transaction.atomic
def add_files(
    cluster: models.Cluster,
    files: Sequence[Incoming],
    *,
    owner: Organisation | None,
    user: User | None,
    uploaded_by: User | None = None,
    received_on: date | None = None,
    again: Again = "sent",
) -> list[Receipt]:
    """Put stored files on record, and queue their reading.

    A file that is sent again counts once, unless its hints give another `Occasion`. Under the same
    name, other hints correct the old ones, and a reading whose job failed is tried again.
    """
    if cluster.owner_id not in (None, owner and owner.pk):
        raise ValueError("A private cluster takes evidence from its owner alone.")
    received_on = received_on or timezone.localdate()
    lock_files(cluster)
    on_record = Submissions(cluster, owner, {each.file.pk for each in files})
    receipts, unsaved, unread = [], [], []
    for file in files:
        name = storable_name(file.name)
        evidence = on_record.sent_before(file.file, name, file.hints, again)
        if evidence is None:
            notes = (*[CUT_OFF] * file.cut_off, *(file.flags or ()))
            evidence = models.Evidence(
                cluster=cluster,
                file=file.file,
                owner=owner,
                name=name,
                received_on=received_on,
                tested_on=received_on,
                uploaded_by=uploaded_by or user,
                notes=[schema.dump(note) for note in notes],
            )
            _describe(evidence, file.hints)
            on_record.add(evidence, file.hints)
            unsaved.append(evidence)
            unread.append(evidence)
            receipts.append(Receipt(evidence, new=True))
            continue
        models.Evidence.unscoped.bulk_create(unsaved, batch_size=500)
        unsaved = []
        restored, changed = _sent_again(evidence, replace(file, name=name), again, user)
        if changed:
            on_record.add(evidence, schema.load(Hints, evidence.hints))
        if changed or (evidence.job and evidence.job.status == Job.Status.FAILED):
            unread.append(evidence)
        receipts.append(Receipt(evidence, new=restored, restored=restored))
    models.Evidence.unscoped.bulk_create(unsaved, batch_size=500)
    for group in _groups(list(dict.fromkeys(unread))):
        _queue_reading(group, user)
    return receipts


def _sent_again(
    evidence: models.Evidence, file: Incoming, again: Again, user: User | None
) -> tuple[bool, bool]:
    """Whether it counts again, and whether it must be read again."""
    before = schema.load(Hints, evidence.hints)
    hints = hints_again(evidence, file.name, file.hints, again)
    wanted = evidence.set_aside_with_upload or (hints != before and not evidence.moved_to_id)
    restored = bool(evidence.set_aside_at) and (again == "moved" or (again == "sent" and wanted))
    if restored:
        restore_evidence(evidence, reason="It was sent again.", user=user)
    cleared = file.flags is not None and not file.flags and _clear_flags(evidence)
    corrected = hints != before and _correct(evidence, hints, "It was sent again.", user)
    return restored, cleared or corrected


def _clear_flags(evidence: models.Evidence) -> bool:
    """The whole archive clears the doubt that a damaged copy of it cast."""
    if not evidence.flags:
        return False
    evidence.notes = [note for note in evidence.notes if not is_flag(note["code"])]
    evidence.revision += 1
    evidence.save(update_fields=["notes", "revision"])
    return True


@transaction.atomic
def correct_evidence(
    evidence: models.Evidence, hints: Hints, *, reason: str, user: User | None
) -> Job | None:
    """Read the file again with other hints. None, with nothing written, if they are the same."""
    return _queue_reading([evidence], user) if _correct(evidence, hints, reason, user) else None


def _correct(evidence: models.Evidence, hints: Hints, reason: str, user: User | None) -> bool:
    current = models.Evidence.unscoped.select_for_update().get(pk=evidence.pk)
    before = vars(schema.load(Hints, current.details))
    after = vars(hints) | {"supplied_by": supplier_of(vars(hints), current.owner_id)}
    changes = [
        f"{key} from {before[key] or 'none'} to {value or 'none'}"
        for key, value in after.items()
        if value != before[key]
    ]
    if not changes:
        return False
    reason = check_reason(reason)
    log_activity(user, "corrected", evidence, f"Changed {', '.join(changes)}. {reason}")
    _describe(evidence, hints)
    evidence.save(update_fields=["hints", "occasion", "revision"])
    return True


def _describe(evidence: models.Evidence, hints: Hints) -> None:
    evidence.revision += evidence.supplied_by != supplier_of(vars(hints), evidence.owner_id)
    evidence.hints, evidence.occasion = schema.dump(hints, brief=True), None


@transaction.atomic
def request_reading(evidence: models.Evidence, *, user: User | None = None) -> Job:
    """Queue a file to be read again, as by a better reader."""
    return log_request(_queue_reading([evidence], user), evidence)


def _groups(files: Sequence[models.Evidence]) -> Iterator[list[models.Evidence]]:
    """What each job reads. It holds all of their results in memory, and stores them at once."""
    most = 1 if len(files) <= _READ_SINGLY else _JOB_FILES
    group: list[models.Evidence] = []
    size = 0
    for each in files:
        size += each.file.size_bytes
        if group and (len(group) == most or size > _JOB_BYTES):
            yield group
            group, size = [], each.file.size_bytes
        group.append(each)
    if group:
        yield group


def _queue_reading(files: Sequence[models.Evidence], user: User | None) -> Job:
    """The files are one owner's."""
    first, ids = files[0], [each.pk for each in files]
    job = enqueue(
        "ratings.read_evidence",
        {"evidence_id": first.pk, **({"also": ids[1:]} if ids[1:] else {})},
        title=f"Read {first.name}" + f" and {len(ids) - 1:,} more" * (len(ids) > 1),
        owner=first.owner,
        requested_by=user,
    )
    models.Evidence.unscoped.filter(pk__in=ids).update(job=job)
    for each in files:
        each.job = job
    return job


@transaction.atomic
def split_reading(job: Job) -> None:
    """Give each of a shared job's files its own, so that one which fails takes no other with it."""
    for evidence in models.Evidence.unscoped.filter(job=job).order_by("id"):
        _queue_reading([evidence], job.requested_by)


def is_outdated(evidence: models.Evidence) -> bool:
    """Whether the file is still unread, or a reader of it has changed since it was read."""
    return _has_unread_part(evidence) or _reader_changed(evidence)


def _has_unread_part(evidence: models.Evidence) -> bool:
    codes = {note["code"] for note in evidence.notes}
    return not evidence.parts or "intake.part_unread" in codes


def _reader_changed(evidence: models.Evidence) -> bool:
    versions = {reader.format: reader.version for reader in registry.readers()}
    return any(
        part["format"] != ATTACHMENT and part["reader_version"] != versions.get(part["format"])
        for part in evidence.parts
    )


def read_outdated_again() -> None:
    """Published ratings stand, and any that would now differ gets a draft."""
    kept = models.Evidence.unscoped.filter(set_aside_at=None).exclude(job__status__in=UNFINISHED)
    outdated = defaultdict(list)
    # A file that kills its job would otherwise do so at every start.
    for evidence in kept.exclude(job__status=Job.Status.FAILED).order_by("id").iterator():
        # Only 0.1.0 stored no occasion, so a file that it could not read is tried once more.
        if _reader_changed(evidence) or (evidence.occasion is None and _has_unread_part(evidence)):
            outdated[evidence.cluster_id, evidence.owner_id].append(evidence.pk)
    for ids in outdated.values():
        files = models.Evidence.unscoped.select_related("file").defer("parts").in_bulk(ids)
        for group in _groups([files[pk] for pk in ids if pk in files]):
            with transaction.atomic():
                _queue_reading(group, None)


def read_evidence(evidence: models.Evidence) -> models.Evidence:
    return read_files([evidence])[0]


def read_files(files: Sequence[models.Evidence]) -> list[models.Evidence]:
    """Replace whatever was read from them before. An unreadable file is kept as unread."""
    read = {each.pk: (each, read_stored(each)) for each in track(files, "Reading the files")}
    with transaction.atomic():
        rows = models.Evidence.unscoped.filter(pk__in=read).order_by("pk").select_for_update()
        current = list(rows.prefetch_related("cluster"))
        # Hints that changed meanwhile have a job of their own, whose result must stand.
        standing = [
            (each, read[each.pk][1])
            for each in current
            if (each.hints, each.flags) == (read[each.pk][0].hints, read[each.pk][0].flags)
        ]
        store_readings(standing)
        for each in {(each.cluster_id, each.owner_id): each for each, _ in standing}.values():
            announce_change(each)
    return current


def storable_name(name: str) -> str:
    # File systems allow names that are not valid text, and databases do not.
    return name.encode(errors="replace").decode().replace("\0", "?")[-500:]

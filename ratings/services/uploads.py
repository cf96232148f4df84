"""The one way in for files, folders and archives of evidence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import IO

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Organisation, User
from clustervet.errors import InputError
from clustervet.files import storage
from clustervet.files.models import StoredFile
from clustervet.i18n.messages import Message, msg
from clustervet.intake.batches import open_batch
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.listings import Listing
from clustervet.jobs import runner
from clustervet.jobs.models import UNFINISHED
from clustervet.jobs.services import NotYetError
from clustervet.progress import step
from ratings.models import Cluster, Evidence, Upload
from ratings.services.evidence import Incoming, Receipt, add_files, storable_name
from ratings.services.removal import lock_files, queue_unpacking
from ratings.services.resending import Again


@dataclass(frozen=True)
class Taken:
    #: Each file's name as it was sent, with the evidence that it became.
    receipts: list[tuple[str, Receipt]]
    notes: tuple[Message, ...]


def ingest_files(
    cluster: Cluster,
    files: Iterable[tuple[str, Path]],
    *,
    listings: Sequence[Listing] = (),
    owner: Organisation | None = None,
    user: User | None = None,
    received_on: date | None = None,
) -> Taken:
    """Unpack now, and queue the reading. A web request calls `submit_upload` instead."""
    kept, notes = _keep(files, Hints(), listings)
    return Taken(_add(cluster, kept, owner, user, received_on, "reloaded"), notes)


def submit_upload(
    cluster: Cluster,
    files: Sequence[tuple[str, IO[bytes] | Path]],
    *,
    hints: Hints | None = None,
    notes: Iterable[Message] = (),
    owner: Organisation | None = None,
    user: User | None = None,
) -> Upload:
    """Keep the files as they came, and queue a job to unpack and read them.

    The same files, sent again while they are being read, find the first upload.
    """
    if cluster.owner_id not in (None, owner and owner.pk):
        raise ValueError("A private cluster takes evidence from its owner alone.")
    if not files:
        raise InputError(msg("intake.no_files", "there are no files to read"))
    for name, content in files:
        if isinstance(content, Path):
            # Refuses what is missing, too large or not a file, before anything is kept.
            Document(content, name=name)
        else:
            storage.check_size(name, content, place="files")
    sent, given = _sent(files), schema.dump(hints or Hints(), brief=True)
    title = ", ".join(dict.fromkeys(file["name"].partition("/")[0] for file in sent))
    with transaction.atomic():
        busy = Upload.objects.owned_by(owner).filter(
            cluster=cluster, job__status__in=UNFINISHED, set_aside_at=None
        )
        if first := next((each for each in busy if (each.sent, each.hints) == (sent, given)), None):
            return first
        upload = Upload.objects.create(
            cluster=cluster,
            owner=owner,
            title=title if len(title) <= 100 else f"{title[:99]}…",
            sent=sent,
            hints=given,
            notes=[schema.dump(note) for note in notes],
            uploaded_by=user,
        )
        queue_unpacking(upload, user)
        log_activity(user, "uploaded", upload, f"For {cluster}")
    return upload


def _sent(files: Sequence[tuple[str, IO[bytes] | Path]]) -> list[dict[str, str]]:
    return [
        {"name": storable_name(name), "sha256": storage.store(content).sha256}
        for name, content in files
    ]


def unpack_upload(upload: Upload) -> Upload:
    """All of the evidence appears at once or none does, so a second run reports the same."""
    if upload.unpacked or upload.set_aside_at:
        return upload
    with ExitStack() as stack:
        files = []
        for file in upload.sent:
            stored = StoredFile.objects.get(sha256=file["sha256"])
            files.append((file["name"], stack.enter_context(storage.local_path(stored))))
        kept, notes = _keep(files, schema.load(Hints, upload.hints), ())
    with transaction.atomic():
        lock_files(upload.cluster)
        current = Upload.unscoped.get(pk=upload.pk)
        if not (current.unpacked or current.set_aside_at):
            day, user = timezone.localdate(upload.uploaded_at), upload.uploaded_by
            added = _add(upload.cluster, kept, upload.owner, user, day, "sent")
            current.entries = [receipt.entry(name) for name, receipt in added]
            current.notes += [schema.dump(note) for note in notes]
            current.unpacked = True
            current.save()
    return current


def read_upload(upload: Upload) -> None:
    """Run the files' own jobs, which other workers may share, so that the upload's ends last."""
    ids, tried = set(upload.evidence_ids), set[int]()
    unread = Evidence.unscoped.filter(cluster=upload.cluster_id, job__status__in=UNFINISHED)

    def waiting() -> Counter[int]:
        rows = unread.order_by("id").values_list("pk", "job_id")
        return Counter(job_id for pk, job_id in rows if pk in ids)

    # A job may hand its files on to new ones.
    while (jobs := waiting()).keys() - tried:
        with step("Reading the files", len(ids)) as reading:
            reading.done = len(ids) - jobs.total()
            for job_id, files in jobs.items():
                runner.run(job_id)
                reading.done += files
        tried.update(jobs)
    if jobs:
        raise NotYetError


def wait_for_files(cluster: Cluster, owner: Organisation) -> None:
    """Put the calling job off while files about this cluster are being unpacked or read."""
    for model in (Upload, Evidence):
        known = model.objects.known_to(owner).filter(cluster=cluster)
        if known.filter(job__status__in=UNFINISHED).exists():
            raise NotYetError


def _keep(
    files: Iterable[tuple[str, Path]], hints: Hints, listings: Sequence[Listing]
) -> tuple[list[Incoming], tuple[Message, ...]]:
    with open_batch(files, hints, listings) as batch:
        stored = storage.store_all([file.path for file in batch.files])
    return [
        Incoming(
            file=kept, name=file.name, hints=file.hints, cut_off=file.cut_off, flags=file.flags
        )
        for file, kept in zip(batch.files, stored, strict=True)
    ], batch.notes


def _add(
    cluster: Cluster,
    kept: list[Incoming],
    owner: Organisation | None,
    user: User | None,
    day: date | None,
    again: Again,
) -> list[tuple[str, Receipt]]:
    receipts = add_files(cluster, kept, owner=owner, user=user, received_on=day, again=again)
    return [(storable_name(file.name), each) for file, each in zip(kept, receipts, strict=True)]

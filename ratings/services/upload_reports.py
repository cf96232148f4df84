"""What became of each file of an upload, as the admin, the API and the command all show it."""

from dataclasses import dataclass
from typing import Any

from clustervet import schema
from clustervet.api.wording import with_wording
from clustervet.i18n.messages import Message, msg, verbatim
from clustervet.jobs.models import Job
from clustervet.key_batches import batches
from ratings.models import Evidence, Upload
from ratings.services.repeats import occasion_of, repeats_among

_MAY_RECUR = msg(
    "upload.may_recur",
    "The file names no node. If it is from another node or a retest, send it with that node's name "
    "or the retest's date.",
)


@dataclass(frozen=True, kw_only=True)
class FileReport:
    name: str
    evidence: int
    #: new, duplicate, partial, unread, or pending until the file has been read.
    outcome: str
    formats: tuple[str, ...]
    notes: tuple[Message, ...]

    @property
    def label(self) -> Message:
        return OUTCOMES[self.outcome]


@dataclass(frozen=True)
class Report:
    files: tuple[FileReport, ...]
    notes: tuple[Message, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        return {key: sum(file.outcome == key for file in self.files) for key in OUTCOMES}

    @property
    def summary(self) -> Message:
        return msg(
            "upload.summary",
            "New: {new:,}. Duplicate: {duplicate:,}. Partial: {partial:,}. Unread: {unread:,}.",
            **self.counts,
        )

    def as_json(self) -> dict[str, Any]:
        return {"counts": self.counts, **with_wording(schema.dump(self))}


OUTCOMES = {
    "new": msg("upload.new", "New"),
    "duplicate": msg("upload.duplicate", "Duplicate"),
    "partial": msg("upload.partial", "Partial"),
    "unread": msg("upload.unread", "Unread"),
    "pending": msg("upload.pending", "Waiting"),
}


def report_on(upload: Upload) -> Report:
    """It follows the evidence, so a file that a later reader could read no longer shows unread."""
    stored = Evidence.unscoped.prefetch_related("job").in_bulk(upload.evidence_ids)
    file_ids = {each.file_id for each in stored.values()}
    counting = Evidence.objects.owned_by(upload.owner).filter(
        cluster=upload.cluster_id, set_aside_at=None
    )
    rows = counting.values_list(
        *("pk", "name", "cluster_id", "owner_id", "file_id", "hints", "occasion"), named=True
    )
    copies = [each for ids in batches(file_ids) for each in rows.filter(file__in=ids)]
    repeats = repeats_among(copies)
    namesakes = {(e.file_id, e.name): e for e in copies}
    files = tuple(
        _file(evidence, entry, repeats.get(evidence.pk), namesakes)
        for entry in upload.entries
        if (evidence := stored.get(entry["evidence"]))
    )
    return Report(files, tuple(schema.load(Message, note) for note in upload.notes))


def _file(
    evidence: Evidence,
    entry: dict[str, Any],
    repeated: Any,
    oldest_by_name: dict[tuple[int, str], Any],
) -> FileReport:
    status, notes = evidence.status, evidence.messages
    if evidence.job and evidence.job.status == Job.Status.FAILED:
        status = Evidence.Status.UNREAD if status == Evidence.Status.PENDING else status
        notes = (verbatim(evidence.job.error), *notes)
    outcome = str(status) if status in OUTCOMES else "new"
    first = repeated if repeated and repeated.pk < evidence.pk else evidence
    if first != evidence or not entry["new"]:
        # Sending an unreadable file twice must not make it look as if it had been used.
        outcome = "unread" if outcome == "unread" else "duplicate"
    oldest = oldest_by_name.get((evidence.file_id, evidence.name), evidence)
    remarks = []
    if evidence.set_aside_at:
        remarks.append(
            msg(
                "upload.set_aside",
                "It was removed, and does not count until it is restored. The reason: {reason}",
                reason=evidence.set_aside_reason,
            )
        )
    elif first != evidence or not entry["new"]:
        remarks.append(
            msg(
                "upload.known",
                "It is already on record as {name}, and counts once.",
                name=first.name,
            )
        )
        if evidence.occasion is not None and occasion_of(evidence).may_recur:
            remarks.append(_MAY_RECUR)
    elif entry.get("restored"):
        remarks.append(msg("upload.restored", "It had been removed, and counts again."))
    elif oldest.pk < evidence.pk and not repeated and (label := occasion_of(oldest).label):
        remarks.append(
            msg(
                "upload.namesake",
                "The same file also counts for {occasion}. If that was a slip, remove that one.",
                occasion=label,
            )
        )
    return FileReport(
        name=entry["name"],
        evidence=evidence.pk,
        outcome=outcome,
        formats=evidence.formats,
        notes=(*remarks, *notes),
    )

"""What became of each file of an upload, as the admin, the API and the command all show it."""

from dataclasses import dataclass
from typing import Any

from clustervet import schema
from clustervet.api.resources import with_wording
from clustervet.i18n.messages import Message, msg, verbatim
from clustervet.jobs.models import Job
from ratings.models import Evidence, Upload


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
    ids = [entry["evidence"] for entry in upload.entries]
    stored = Evidence.unscoped.select_related("job").defer("hints").in_bulk(ids)
    files = tuple(
        _file(stored[entry["evidence"]], entry["name"], new=entry["new"])
        for entry in upload.entries
        if entry["evidence"] in stored
    )
    return Report(files, tuple(schema.load(Message, note) for note in upload.notes))


def _file(evidence: Evidence, name: str, *, new: bool) -> FileReport:
    status, notes = evidence.status, evidence.messages
    if evidence.job and evidence.job.status == Job.Status.FAILED:
        status = Evidence.Status.UNREAD if status == Evidence.Status.PENDING else status
        notes = (verbatim(evidence.job.error), *notes)
    if evidence.set_aside_at:
        aside = msg(
            "upload.set_aside",
            "It is set aside, and does not count until it is restored. The reason: {reason}",
            reason=evidence.set_aside_reason,
        )
        notes = (aside, *notes)
    outcome = str(status) if status in OUTCOMES else "new"
    if not new:
        known = msg(
            "upload.known",
            "It is already on record as {name}, and counts once.",
            name=evidence.name,
        )
        notes = notes if evidence.set_aside_at else (known, *notes)
        # Sending an unreadable file twice must not make it look as if it had been used.
        outcome = "unread" if outcome == "unread" else "duplicate"
    return FileReport(
        name=name, evidence=evidence.pk, outcome=outcome, formats=evidence.formats, notes=notes
    )

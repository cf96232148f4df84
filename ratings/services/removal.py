"""Stops a wrong file or upload from counting without losing it, and makes it count again."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from clustervet.accounts.activity import Action, log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.jobs.services import enqueue
from ratings.models import Cluster, Evidence, Upload
from ratings.services.log import log_change
from ratings.services.ratings import queue_rescore
from ratings.signals import cluster_changed


def remove(record: Evidence | Upload, *, reason: str, user: User | None) -> None:
    if isinstance(record, Upload):
        remove_upload(record, reason=reason, user=user)
    else:
        remove_evidence(record, reason=reason, user=user)


def restore(record: Evidence | Upload, *, reason: str, user: User | None) -> None:
    if isinstance(record, Upload):
        restore_upload(record, reason=reason, user=user)
    else:
        restore_evidence(record, reason=reason, user=user)


def what_goes(record: Evidence | Upload) -> str:
    """What removing it would do, to be shown beforehand."""
    if isinstance(record, Evidence):
        return "The file stops counting. It is kept, and you can restore it."
    return (
        f"Files that stop counting: {len(files_going_with(record)):,} of "
        f"{len(set(record.evidence_ids)):,}. One that also came another way goes on counting. "
        "All are kept, and you can restore them."
    )


@transaction.atomic
def remove_evidence(evidence: Evidence, *, reason: str, user: User | None) -> None:
    """Published ratings stay as they are; the draft is scored again without the file."""
    reason = check_reason(reason)
    lock_files(evidence.cluster)
    if _remove([evidence.pk], reason, user, with_upload=False):
        _record(evidence, "removed", reason, user)
    evidence.refresh_from_db()


@transaction.atomic
def restore_evidence(evidence: Evidence, *, reason: str, user: User | None) -> None:
    reason = check_reason(reason)
    lock_files(evidence.cluster)
    if _restore([evidence.pk], reason, user):
        _record(evidence, "restored", reason, user)
    evidence.refresh_from_db()


@transaction.atomic
def remove_upload(upload: Upload, *, reason: str, user: User | None) -> None:
    """Removes `files_going_with` it. Sending the very same twice made one upload, not two."""
    reason = check_reason(reason)
    lock_files(upload.cluster)
    upload.refresh_from_db()
    if upload.set_aside_at:
        return
    _remove(files_going_with(upload), reason, user, with_upload=True)
    alike = [each.pk for each in _uploads_beside(upload) if _is_same(each, upload)]
    Upload.unscoped.filter(pk__in=alike, set_aside_at=None).update(
        set_aside_at=timezone.now(), set_aside_by=user, set_aside_reason=reason
    )
    _record(upload, "removed", reason, user)
    upload.refresh_from_db()


@transaction.atomic
def restore_upload(upload: Upload, *, reason: str, user: User | None) -> None:
    """A file that was removed by itself stays removed."""
    reason = check_reason(reason)
    lock_files(upload.cluster)
    upload.refresh_from_db()
    if not upload.set_aside_at:
        return
    went = Evidence.unscoped.filter(pk__in=upload.evidence_ids, set_aside_with_upload=True)
    _restore(went.values_list("pk", flat=True), reason, user)
    Upload.unscoped.filter(pk=upload.pk).update(**_STANDING)
    _record(upload, "restored", reason, user)
    upload.refresh_from_db()
    if not upload.unpacked:
        queue_unpacking(upload, user)


def files_going_with(upload: Upload) -> set[int]:
    """Its files that count, but for those that another upload, or a tender folder, also gave."""
    uploads = _uploads_beside(upload)
    uploaded = {entry["evidence"] for each in uploads for entry in each.entries if entry["new"]}
    others = (each for each in uploads if not (each.set_aside_at or _is_same(each, upload)))
    held = {pk for each in others for pk in each.evidence_ids}
    going = (set(upload.evidence_ids) & uploaded) - held
    counting = Evidence.unscoped.filter(pk__in=going, set_aside_at=None)
    return set(counting.values_list("pk", flat=True))


def queue_unpacking(upload: Upload, user: User | None) -> None:
    upload.job = enqueue(
        "ratings.ingest",
        {"upload_id": upload.pk},
        title=f"Take in {upload.title}",
        owner=upload.owner,
        requested_by=user,
    )
    upload.save(update_fields=["job"])


def lock_files(*clusters: Cluster) -> None:
    """Until the transaction ends, nobody else adds, removes or restores these clusters' files."""
    rows = Cluster.unscoped.filter(pk__in=[cluster.pk for cluster in clusters]).order_by("pk")
    list(rows.select_for_update(no_key=True).values_list("pk"))


def announce_change(record: Evidence | Upload, user: User | None = None) -> None:
    """Scores the cluster again, and has the documents that rest on it reviewed."""
    if record.owner_id is None:
        queue_rescore(record.cluster, user=user)
    else:
        cluster_changed.send(None, cluster=record.cluster, owner_id=record.owner_id)


_STANDING = {"set_aside_at": None, "set_aside_by": None, "set_aside_reason": "", "moved_to": None}


def _uploads_beside(upload: Upload) -> list[Upload]:
    return list(Upload.objects.owned_by(upload.owner).filter(cluster=upload.cluster))


def _is_same(first: Upload, second: Upload) -> bool:
    """Whatever the archive was called each time."""
    contents = [sorted(file["sha256"] for file in each.sent) for each in (first, second)]
    return contents[0] == contents[1] and (
        first.hints == second.hints or set(first.evidence_ids) == set(second.evidence_ids) != set()
    )


def _remove(ids: Iterable[int], reason: str, user: User | None, *, with_upload: bool) -> int:
    counting = Evidence.unscoped.filter(pk__in=ids, set_aside_at=None)
    _add_to_history(counting, f"Removed: {reason}", user)
    return counting.update(
        set_aside_at=timezone.now(),
        set_aside_by=user,
        set_aside_reason=reason,
        set_aside_with_upload=with_upload,
    )


def _restore(ids: Iterable[int], reason: str, user: User | None) -> int:
    removed = Evidence.unscoped.filter(pk__in=ids).exclude(set_aside_at=None)
    _add_to_history(removed, f"Restored: {reason}", user)
    return removed.update(**_STANDING, set_aside_with_upload=False)


def _add_to_history(files: Iterable[Evidence], what: str, user: User | None) -> None:
    if user:
        for evidence in files:
            log_change(evidence, user, what)


def _record(record: Evidence | Upload, action: Action, reason: str, user: User | None) -> None:
    log_activity(user, action, record, reason)
    announce_change(record, user)

import logging
from collections.abc import Sequence
from typing import Any

from django.db import InterfaceError, OperationalError
from django.urls import reverse
from django.utils import timezone

from clustervet import schema
from clustervet.files.store_faults import BucketError
from clustervet.jobs.models import Job
from clustervet.jobs.services import handler
from ratings.models import Cluster, Evidence, MethodVersion, Upload
from ratings.services import adoption, evidence, ratings, rescoring, upload_reports, uploads
from ratings.signals import cluster_changed

_log = logging.getLogger(__name__)


@handler("ratings.read_evidence")
def read_evidence(job: Job, evidence_id: int, also: Sequence[int] = ()) -> dict[str, Any]:
    files = Evidence.objects.owned_by(job.owner).filter(pk__in=[evidence_id, *also])
    if also:
        return _read_together(job, list(files.select_related("file")))
    stored = files.first()
    if stored is None:
        return {"summary": "The file was removed before it was read."}
    read = evidence.read_evidence(stored)
    detail = ", ".join(read.formats) or " ".join(map(str, read.messages[:1]))
    return {
        "evidence": read.pk,
        "summary": f"{read.get_status_display()}: {detail}",
        "admin_url": reverse("admin:ratings_evidence_change", args=[read.pk]),
    }


def _read_together(job: Job, files: list[Evidence]) -> dict[str, Any]:
    # A second attempt follows a worker's death, which one of the files may have caused.
    if job.attempts == 1:
        try:
            return {"summary": f"Files read: {len(evidence.read_files(files)):,}."}
        except (OperationalError, InterfaceError, BucketError):
            raise
        except Exception:
            _log.exception("Job %s failed, so each of its files is read by itself", job.pk)
    evidence.split_reading(job)
    return {"summary": "The files could not be read together, so each has a job of its own."}


@handler("ratings.ingest")
def ingest(job: Job, upload_id: int) -> dict[str, Any]:
    upload = uploads.unpack_upload(Upload.objects.owned_by(job.owner).get(pk=upload_id))
    uploads.read_upload(upload)
    report = upload_reports.report_on(upload)
    return {
        "upload": upload.pk,
        "summary": str(report.summary),
        "counts": report.counts,
        "admin_url": reverse("admin:ratings_upload_change", args=[upload.pk]),
    }


@handler("ratings.rescore_all")
def rescore_all(job: Job) -> dict[str, Any]:
    done = rescoring.rescore_all()
    return {
        "summary": str(done.summary),
        **schema.dump(done),
        "admin_url": reverse("admin:ratings_rating_changelist"),
    }


@handler("ratings.rescore")
def rescore(job: Job, cluster_id: int) -> dict[str, Any]:
    cluster = Cluster.objects.owned_by(None).filter(pk=cluster_id).first()
    if cluster is None:
        return {"summary": "The cluster was removed before it was scored."}
    rating = ratings.rescore(cluster)
    cluster_changed.send(None, cluster=cluster)
    return {
        "summary": f"{rating.get_status_display()} rating: {rating.tier_shown}",
        "admin_url": reverse("admin:ratings_cluster_change", args=[cluster.pk]),
    }


@handler("ratings.mark_expired", daily="Mark ratings whose evidence has expired")
def mark_expired(job: Job) -> dict[str, Any]:
    marked = ratings.mark_expired(timezone.localdate())
    return {"summary": f"Ratings marked as expired: {marked:,}.", "marked": marked}


@handler("ratings.preview_method")
def preview_method(job: Job, method_id: int) -> dict[str, Any]:
    version = MethodVersion.objects.get(pk=method_id)
    preview = adoption.make_preview(version, as_of=timezone.localdate())
    return {
        "summary": f"Tiers that would move: {len(preview.moves):,} of {preview.clusters:,}.",
        "admin_url": reverse("admin:ratings_methodversion_change", args=[version.pk]),
    }

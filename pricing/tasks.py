"""Background work on prices."""

from datetime import date
from typing import Any, Literal

from django.urls import reverse
from django.utils import timezone

from clustervet.files.models import StoredFile
from clustervet.files.storage import local_path
from clustervet.i18n.rendering import render_message
from clustervet.intake.hints import Hints
from clustervet.jobs.models import Job
from clustervet.jobs.services import handler
from pricing.models import PriceFeed
from pricing.services.feeds import queue_feed, refresh_feed
from pricing.services.indices import refresh_indices
from pricing.services.quotes import describe_import, import_quotes


@handler("pricing.import_quotes")
def _import_quotes(
    job: Job,
    *,
    file_id: int,
    name: str,
    date_order: Literal["day-first", "month-first"] | None,
    invented: bool,
    provider: str = "",
    dated: str | None = None,
) -> dict[str, Any]:
    started = timezone.now()
    with local_path(StoredFile.objects.get(pk=file_id)) as path:
        record = import_quotes(
            path,
            name=name,
            provider=provider,
            dated=date.fromisoformat(dated) if dated else None,
            invented=invented,
            hints=Hints(date_order=date_order),
            imported_by=job.requested_by,
        )
    return {
        "summary": render_message(describe_import(record, since=started)),
        "admin_url": reverse("admin:pricing_priceimport_change", args=[record.pk]),
    }


@handler("pricing.refresh_feeds", daily="Refresh price feeds")
def _refresh_feeds(job: Job) -> dict[str, Any]:
    """A job for each feed, so that one that fails holds up no other."""
    jobs = [queue_feed(feed) for feed in PriceFeed.objects.filter(enabled=True)]
    return {"summary": f"Feeds turned on: {len(jobs)}."}


@handler("pricing.refresh_feed")
def _refresh_feed(job: Job, *, feed_id: int) -> dict[str, Any]:
    feed = PriceFeed.objects.filter(pk=feed_id).first()
    if feed is None:
        return {"summary": "The feed has been deleted."}
    started = timezone.now()
    record = refresh_feed(feed)
    return {
        "summary": render_message(describe_import(record, since=started)),
        "admin_url": reverse("admin:pricing_pricefeed_changelist"),
    }


@handler("pricing.refresh_indices")
def _refresh_indices(job: Job, *, reason: str) -> dict[str, Any]:
    return {
        "summary": f"Index values new or revised: {refresh_indices(reason=reason)}.",
        "admin_url": reverse("admin:pricing_indexvalue_changelist"),
    }

"""Background work on prices."""

from datetime import date
from typing import Any

from django.urls import reverse

from clustervet.files.models import StoredFile
from clustervet.files.storage import local_path
from clustervet.intake.cells import DateOrder
from clustervet.intake.hints import Hints
from clustervet.jobs.models import Job
from clustervet.jobs.services import handler
from pricing.models import PriceFeed
from pricing.services.feeds import queue_feed, refresh_feed
from pricing.services.indices import refresh_indices
from pricing.services.quotes import import_quotes


@handler("pricing.import_quotes")
def _import_quotes(
    job: Job,
    *,
    file_id: int,
    name: str,
    date_order: DateOrder | None,
    invented: bool,
    provider: str = "",
    dated: str | None = None,
) -> dict[str, Any]:
    with local_path(StoredFile.objects.get(pk=file_id)) as path:
        imported = import_quotes(
            path,
            name=name,
            provider=provider,
            dated=date.fromisoformat(dated) if dated else None,
            invented=invented,
            hints=Hints(date_order=date_order),
            imported_by=job.requested_by,
        )
    url = reverse("admin:pricing_pricequote_changelist")
    if imported.record:
        url = reverse("admin:pricing_priceimport_change", args=[imported.record.pk])
    return {"summary": imported.summary, "admin_url": url}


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
    return {
        "summary": refresh_feed(feed).summary,
        "admin_url": reverse("admin:pricing_pricefeed_changelist"),
    }


@handler("pricing.refresh_indices")
def _refresh_indices(job: Job, *, reason: str) -> dict[str, Any]:
    return {
        "summary": f"Index values new or revised: {refresh_indices(reason=reason)}.",
        "admin_url": reverse("admin:pricing_indexvalue_changelist"),
    }

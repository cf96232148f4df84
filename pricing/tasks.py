"""Background work on prices."""

from typing import Any, Literal

from django.urls import reverse

from clustervet.intake.hints import Hints
from clustervet.intake.models import StoredFile
from clustervet.intake.storage import local_path
from clustervet.jobs.models import Job
from clustervet.jobs.services import handler
from pricing.models import PriceImport, PriceQuote
from pricing.services.indices import refresh_indices
from pricing.services.quotes import import_quotes


@handler("pricing.import_quotes")
def _import_quotes(
    job: Job,
    *,
    file_id: int,
    name: str,
    date_order: Literal["day-first", "month-first"] | None,
    invented: bool,
) -> dict[str, Any]:
    if record := PriceImport.objects.filter(file=file_id).first():
        summary = f"Already imported as {record.name}. Nothing was added."
    else:
        with local_path(StoredFile.objects.get(pk=file_id)) as path:
            record = import_quotes(
                path,
                name=name,
                invented=invented,
                hints=Hints(date_order=date_order),
                imported_by=job.requested_by,
            )
        quotes = PriceQuote.objects.filter(price_import=record)
        summary = (
            f"Quotes read: {quotes.count()}. Waiting for you: {quotes.waiting().count()}. "
            f"Excluded: {quotes.exclude(excluded_because='').count()}."
        )
    url = reverse("admin:pricing_priceimport_change", args=[record.pk])
    return {"summary": summary, "admin_url": url}


@handler("pricing.refresh_indices")
def _refresh_indices(job: Job, *, reason: str) -> dict[str, Any]:
    return {
        "summary": f"Index values new or revised: {refresh_indices(reason=reason)}.",
        "admin_url": reverse("admin:pricing_indexvalue_changelist"),
    }

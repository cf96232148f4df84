"""The logs and acceptance tests that are kept under a contract."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from clustervet.files.storage import download
from procurement.models import Contract
from procurement.pages.evidence import upload_shown
from procurement.pages.guards import record_page
from ratings.models import Cluster, Evidence, Upload

_PER_PAGE = 100
_RECENT_UPLOADS = 10


def kept_under(contract: Contract, model: type[Evidence | Upload]) -> QuerySet[Any]:
    return model.objects.owned_by(contract.owner).filter(
        Q(cluster=contract.fleet_id) | Q(cluster__tests_of__contract=contract)
    )


def files_shown(request: HttpRequest, contract: Contract, cluster: Cluster) -> dict[str, Any]:
    """For site/contracts/_kept.html."""
    files = kept_under(contract, Evidence).filter(cluster=cluster).order_by("name", "id")
    uploads = kept_under(contract, Upload).filter(cluster=cluster).select_related("job")
    return {
        "contract": contract,
        "page": Paginator(files, _PER_PAGE).get_page(request.GET.get("page")),
        "uploads": uploads[:_RECENT_UPLOADS],
    }


@require_safe
@record_page(Contract)
def upload_report(request: HttpRequest, contract: Contract, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(kept_under(contract, Upload), pk=upload_id)
    context = {
        "contract": contract,
        "tranche": contract.tranches.filter(tests=upload.cluster_id).first(),
        "month": str(upload.hints.get("watched_from") or "")[:7],
    }
    return render(request, "site/contracts/upload.html", context | upload_shown(upload))


@require_safe
@record_page(Contract)
def download_file(request: HttpRequest, contract: Contract, evidence_id: int) -> FileResponse:
    evidence = get_object_or_404(kept_under(contract, Evidence), pk=evidence_id)
    return download(evidence.file, evidence.name.rpartition("/")[2], of=evidence)

"""The jobs that are reading a contract's files or issuing its documents."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.jobs.models import UNFINISHED, Job
from clustervet.jobs.services import retry
from procurement.models import Contract
from procurement.pages.contracts.files import kept_under
from procurement.pages.guards import record_page
from ratings.models import Upload

_ON_A_CLAIM = ("procurement.prepare_claim", "procurement.reissue_claim")
_ON_A_CONTRACT = (
    "procurement.issue_statement",
    "procurement.review_contract",
    "procurement.review_billing",
    "procurement.issue_renewal_brief",
    *_ON_A_CLAIM,
)
_ON_A_TRANCHE = ("procurement.issue_acceptance_report", "procurement.correct_acceptance_report")


def _jobs_of(contract: Contract) -> QuerySet[Job]:
    tranches = [tranche.pk for tranche in contract.tranches.all()]
    return Job.objects.owned_by(contract.owner).filter(
        Q(task__in=_ON_A_CONTRACT, arguments__contract_id=contract.pk)
        | Q(task__in=_ON_A_TRANCHE, arguments__tranche_id__in=tranches)
        | Q(pk__in=kept_under(contract, Upload).values("job"))
    )


def work_under(contract: Contract) -> dict[str, Any]:
    """For site/tenders/_jobs.html. A failure shows until a later job takes up the same work."""
    jobs = _jobs_of(contract).order_by("id")
    latest = {
        (job.arguments.get("month"), job.arguments.get("tranche_id"), job.task in _ON_A_CLAIM): job
        for job in jobs.filter(queue="render")
    }
    failed = [job for job in latest.values() if job.status == Job.Status.FAILED]
    if failed:
        # No later job can take up a withdrawn month, so its failure would show for ever.
        withdrawn = contract.statements.filter(withdrawn=True).values_list("month", flat=True)
        months = {month.isoformat() for month in withdrawn}
        failed = [job for job in failed if job.arguments.get("month") not in months]
    return {
        "contract": contract,
        "running": list(jobs.filter(status__in=UNFINISHED)),
        "failed": failed,
    }


@require_safe
@record_page(Contract)
def progress(request: HttpRequest, contract: Contract) -> HttpResponse:
    """Polled by htmx, which reloads the whole page when the last job ends."""
    work = work_under(contract)
    response = render(request, "site/tenders/_running.html", work)
    if not work["running"]:
        response["HX-Refresh"] = "true"
    return response


@require_POST
@record_page(Contract)
def retry_job(request: HttpRequest, contract: Contract, job_id: int) -> HttpResponse:
    job = get_object_or_404(_jobs_of(contract), pk=job_id)
    retry(job, user=user_of(request))
    page = request.POST.get("next", "")
    if page.startswith("/contracts/") and url_has_allowed_host_and_scheme(page, None):
        return redirect(page)
    return redirect("contract", contract.pk)

"""The end of a contract: its deadline, its brief, the decision and the next tender."""

from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from clustervet.accounts.signed_in import user_of
from clustervet.files.storage import download
from procurement.models import Contract, Renewal, RenewalBrief
from procurement.pages.contracts.work import work_under
from procurement.pages.guards import record_page
from procurement.pages.tenders import form_page
from procurement.services import renewals
from procurement.services.renewal_briefs import request_brief


@form_page
@record_page(Contract)
def renewal_page(request: HttpRequest, contract: Contract) -> HttpResponse:
    if request.method == "POST":
        renewals.record_decision(contract, request.POST.get("decision", ""), user=user_of(request))
        messages.success(request, "Your decision is saved.")
        return redirect("contract-renewal-page", contract.pk)
    deadline, today = renewals.deadline_of(contract), contract.today()
    briefs = list(contract.briefs.all())
    statements = {f"{s.month:%Y-%m}/{s.version}": s for s in contract.statements.all()}
    months = briefs[0].contents.record.months if briefs else ()
    context = {
        "deadline": deadline.in_words(today),
        "days_left": deadline.days_left(today),
        "urgent": renewals.reminder_due(contract),
        "renewal": renewals.renewal_of(contract),
        "decisions": Renewal.Decision.choices,
        "languages": settings.LANGUAGES,
        "briefs": briefs,
        "months": [(each, statements.get(each.statement)) for each in reversed(months)],
    }
    return render(request, "site/contracts/renewal.html", work_under(contract) | context)


@require_POST
@record_page(Contract)
def issue_brief(request: HttpRequest, contract: Contract) -> HttpResponse:
    request_brief(contract, language=request.POST.get("language", "en"), user=user_of(request))
    return redirect("contract-renewal-page", contract.pk)


@require_POST
@record_page(Contract)
def start_tender(request: HttpRequest, contract: Contract) -> HttpResponse:
    tender, new = renewals.start_next_tender(contract, user=user_of(request))
    if new:
        messages.success(
            request, "The tender has this contract's need. Check it before you send it."
        )
    return redirect("tender", tender.pk)


@require_safe
@record_page(RenewalBrief)
def brief_pdf(request: HttpRequest, brief: RenewalBrief) -> FileResponse:
    return download(brief.pdf, f"{brief.file_stem}.pdf", "application/pdf", of=brief)

"""Who may open the page of a tender, a contract or anything under them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from clustervet.errors import InputError
from clustervet.templatetags.figures import sentence
from clustervet.web.pages import View, visible_or_404
from procurement.models import Award, Bid, Contract, Tender
from procurement.pages.standing import award_of


def record_page(model: Any, *, until_awarded: bool = False) -> Callable[[View], View]:
    """Hands the view its record in place of `pk`, or answers 404 if the user may not see it.

    A service can refuse what a form accepted, as when a colleague acts in between. Where the view
    has no form to show that on, the reason is shown on the page that the record belongs to.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, pk: int, **route: Any) -> HttpResponseBase:
            record = visible_or_404(model, request, pk)
            if until_awarded:
                tender = record if model is Tender else record.tender
                if award_of(tender):
                    messages.warning(request, "This tender is awarded, so its terms are closed.")
                    return redirect("tender", tender.pk)
            try:
                return view(request, record, **route)
            except InputError as error:
                if request.method != "POST":
                    raise
                for problem in error.problems:
                    messages.error(request, sentence(problem.cause))
                return redirect(*_home_of(record))

        return login_required(guarded)

    return decorate


def _home_of(record: Any) -> tuple[str, int]:
    if isinstance(record, Tender | Contract):
        return type(record).__name__.lower(), record.pk
    return _home_of(record.tender if isinstance(record, Bid | Award) else record.contract)

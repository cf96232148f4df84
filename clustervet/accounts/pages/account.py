"""A user's own details, alerts and API tokens, and their organisation's activity."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from clustervet.accounts import services
from clustervet.accounts.mail import mail_is_delivered
from clustervet.accounts.models import Activity
from clustervet.accounts.signed_in import procurement_page, user_of
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message
from clustervet.web.numbers import WholeField
from clustervet.web.pages import add_errors
from clustervet.web.resending import keep_for_reload

_ENTRIES_A_PAGE = 50


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        services.choose_alerts(user_of(request), request.POST)
        messages.success(
            request, render_message(msg("account.saved", "Your choice of e-mails is saved."))
        )
        return redirect("account")
    return render(request, "site/account/account.html", {"delivered": mail_is_delivered()})


class _TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “price script”.")
    days = WholeField(label="Valid for (days)", initial=90)
    access = forms.ChoiceField(choices=[("read", "Read only"), ("write", "Read and write")])


@login_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    user, secret = user_of(request), ""
    form = _TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        wanted: dict[str, Any] = form.cleaned_data
        try:
            secret = services.issue_token(
                user,
                name=wanted["name"],
                days=wanted["days"],
                read_only=wanted["access"] == "read",
                by=user,
            )
        except InputError as error:
            add_errors(form, error)
        else:
            form = _TokenForm()
    # Shown in this answer, as a redirect would have to store the secret on the way.
    context = {"form": form, "secret": secret, "tokens": services.tokens_of(user)}
    response = render(request, "site/account/tokens.html", context)
    return keep_for_reload(response) if secret else response


@login_required
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(services.tokens_of(user_of(request)), pk=pk)
    services.revoke_token(token, by=user_of(request))
    messages.success(
        request, render_message(msg("account.token_revoked", "The token no longer works."))
    )
    return redirect("account-tokens")


@procurement_page
@require_safe
def activity(request: HttpRequest) -> HttpResponse:
    entries = Activity.objects.owned_by(user_of(request).procures_for)
    page = Paginator(entries, _ENTRIES_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "site/account/activity.html", {"page": page})

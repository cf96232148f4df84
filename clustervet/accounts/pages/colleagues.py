"""Inviting colleagues, joining by an invitation, and changing or removing members."""

from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm, UsernameField
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods, require_POST

from clustervet.accounts import invitations, members
from clustervet.accounts.invitations import Invited
from clustervet.accounts.mail import mail_is_delivered, paragraphs, send_mail, site_url
from clustervet.accounts.models import Invitation, User
from clustervet.accounts.pages.signing_in import PlainHelp, sign_in
from clustervet.accounts.signed_in import procurement_page, user_of
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message
from clustervet.web.confirming import confirm
from clustervet.web.pages import add_errors
from clustervet.web.resending import keep_for_reload


class _InviteForm(forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)
    role = forms.TypedChoiceField(choices=Invitation.InvitedAs.choices, coerce=Invitation.InvitedAs)


class _JoinForm(PlainHelp, UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}


def _members(request: HttpRequest) -> QuerySet[User]:
    owner = user_of(request).procures_for
    return owner.members.filter(is_active=True) if owner else User.objects.none()


def _invitations(request: HttpRequest) -> QuerySet[Invitation]:
    owner = user_of(request).procures_for
    return invitations.open_invitations().filter(owner=owner)


@procurement_page
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def colleagues(request: HttpRequest) -> HttpResponse:
    form = _InviteForm(request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {}
    if form.is_valid():
        try:
            invited = invitations.invite(**form.cleaned_data, by=user_of(request))
        except InputError as error:
            add_errors(form, error)
        else:
            form = _InviteForm()
            context = {
                "invited": invited.invitation,
                "link": _link(request, invited.shown_secret),
                "mailed": _mail(request, invited) and mail_is_delivered(),
            }
    context |= {
        "form": form,
        "members": _members(request).order_by("username"),
        "invitations": _invitations(request),
    }
    response = render(request, "site/account/colleagues.html", context)
    return keep_for_reload(response) if "link" in context else response


def _link(request: HttpRequest, secret: str) -> str:
    return site_url(reverse("join", args=[secret]), request)


def _mail(request: HttpRequest, invited: Invited) -> bool:
    invitation = invited.invitation
    name = str(invitation.owner)
    body = msg(
        "invitation.body",
        "{sender} invites you to join {name} on ClusterVet, which rates rented GPU clusters. "
        "Open this link within a week. It works once.\n{url}",
        sender=invitation.invited_by.username,
        name=name,
        url=_link(request, invited.mailed_secret),
    )
    subject = msg("invitation.subject", "Join {name} on ClusterVet", name=name)
    return send_mail(invitation.email, render_message(subject), paragraphs([body]))


@login_required
@require_POST
def revoke_invitation(request: HttpRequest, pk: int) -> HttpResponse:
    invitation = get_object_or_404(_invitations(request), pk=pk)
    invitations.revoke(invitation, by=user_of(request))
    messages.success(
        request, render_message(msg("invitation.revoked", "The invitation no longer works."))
    )
    return redirect("account-colleagues")


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def change_role(request: HttpRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(_members(request), pk=pk)
    roles = Invitation.InvitedAs
    role = forms.TypedChoiceField(choices=roles.choices, coerce=roles, initial=member.role)
    return confirm(
        request,
        partial(members.change_role, member),
        title=f"Change {member.username}'s role",
        effects=["Only procurement users see your tenders, bids, dossiers and contracts."],
        fields={"role": role},
        button="Change the role",
        done="The role is saved.",
        back=reverse("account-colleagues"),
    )


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def remove_member(request: HttpRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(_members(request), pk=pk)
    if request.method != "POST":
        return render(request, "site/account/remove.html", {"member": member})
    try:
        members.remove_member(member, by=user_of(request))
    except InputError as error:
        messages.error(request, str(error))
    else:
        done = msg("member.removed", "{name} can no longer sign in.", name=member.username)
        messages.success(request, render_message(done))
    return redirect("account-colleagues")


@sensitive_post_parameters()
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find_invitation(secret)
    if invitation is None:
        return render(request, "registration/join.html", status=404)
    form = _JoinForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            user = invitations.accept(
                invitation, form.save(commit=False), email_verified=invitation.was_mailed(secret)
            )
        except InputError as error:
            add_errors(form, error)
        else:
            sign_in(request, user)
            return redirect("home")
    context = {
        "form": form,
        "invitation": invitation,
        "single_sign_on": settings.CLUSTERVET_OIDC_NAME,
    }
    return render(request, "registration/join.html", context)

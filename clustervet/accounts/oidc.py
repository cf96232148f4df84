"""Single sign-on. Imported only when it is configured.

allauth speaks the protocol. Its own pages, sign-up among them, are not routed, and it stores no
link to the identity: each sign-in is matched afresh by its verified address.
"""

import logging
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import re_path
from django.views.decorators.http import require_POST, require_safe
from requests import RequestException

from clustervet.accounts.invitations import user_for_verified_email
from clustervet.accounts.pages.signing_in import sign_in
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message

_log = logging.getLogger(__name__)
_FAILED = msg("sso.failed", "Single sign-on did not finish. Try again, or use your password.")
_UNVERIFIED = msg("sso.unverified", "Your identity provider has not verified your e-mail address.")


class Adapter(DefaultSocialAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return False

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        verified = _verified_email(sociallogin.account.extra_data)
        if not verified:
            raise ImmediateHttpResponse(_refuse(request, _UNVERIFIED))
        try:
            user = user_for_verified_email(verified)
        except InputError as error:
            raise ImmediateHttpResponse(_refuse(request, error.problems[0].cause)) from error
        sign_in(request, user)
        onward = sociallogin.get_redirect_url(request) or settings.LOGIN_REDIRECT_URL
        raise ImmediateHttpResponse(redirect(onward))

    def on_authentication_error(self, request: HttpRequest, *args: Any, **context: Any) -> NoReturn:
        _log.warning("Single sign-on failed: %s", context.get("exception") or context.get("error"))
        raise ImmediateHttpResponse(_refuse(request, _FAILED))


def _verified_email(answers: Mapping[str, Any]) -> str | None:
    """A claim vouches only for the address that came in the same answer."""
    token = answers.get("id_token", {})
    for claims in (answers.get("userinfo", {}), token):
        if "email_verified" in claims:
            return _email_if(claims, "email_verified")
    # Entra ID lets a tenant type any address. This claim says that the tenant owns its domain.
    if "tid" in token and "xms_edov" not in token:
        _log.warning("Entra ID sent no xms_edov. Add it and email to the ID token's claims.")
    return _email_if(token, "xms_edov")


def _email_if(claims: Mapping[str, Any], proof: str) -> str | None:
    # Some providers send their booleans as text.
    return claims.get("email") if str(claims.get(proof)).lower() in ("true", "1") else None


def _refuse(request: HttpRequest, cause: Message) -> HttpResponse:
    messages.error(request, render_message(cause))
    return redirect("login")


def _surviving_an_outage(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, provider_id: str) -> HttpResponse:
        try:
            return view(request, provider_id)
        except RequestException as error:
            _log.warning("The identity provider did not answer: %s", error)
            return _refuse(request, _FAILED)
        except KeyError:
            # allauth takes the provider's answers to be whole.
            _log.exception("The identity provider's answer lacks a key")
            return _refuse(request, _FAILED)

    return guarded


# allauth reverses these names, with the provider's id.
urlpatterns = [
    re_path(
        r"^accounts/(?P<provider_id>oidc)/login/$",
        require_POST(_surviving_an_outage(views.login)),
        name="openid_connect_login",
    ),
    re_path(
        r"^accounts/(?P<provider_id>oidc)/callback/$",
        require_safe(_surviving_an_outage(views.callback)),
        name="openid_connect_callback",
    ),
]

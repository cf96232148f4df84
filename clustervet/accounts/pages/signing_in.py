"""Signing in, and changing or resetting a password."""

from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import forms, views
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy

from clustervet.accounts import passwords
from clustervet.accounts.mail import mail_is_delivered, site_url
from clustervet.accounts.models import User
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message


def sign_in(request: HttpRequest, user: User) -> None:
    """For someone who has proved who they are by other means than a password."""
    auth.login(request, user, backend="clustervet.accounts.backends.RoleBackend")
    if user.organisation:
        welcome = msg(
            "account.welcome",
            "You are signed in as a member of {name}.",
            name=str(user.organisation),
        )
        messages.success(request, render_message(welcome))


class PlainHelp:
    """Django explains its password rules in a list of HTML, which the site's fields escape."""

    fields: dict[str, Any]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rules = msg(
            "account.password_rules",
            "At least 8 characters. Not only digits, a common password or your own name.",
        )
        for name, field in self.fields.items():
            field.help_text = render_message(rules) if name.endswith("password1") else ""


class Login(views.LoginView):
    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(single_sign_on=settings.CLUSTERVET_OIDC_NAME, **context)


class _ChangeForm(PlainHelp, forms.PasswordChangeForm):
    def save(self, commit: bool = True) -> Any:
        user: Any = super().save(commit=False)
        return passwords.save_password(user, by=user)


class PasswordChange(views.PasswordChangeView):
    form_class = _ChangeForm
    template_name = "registration/change.html"
    success_url = reverse_lazy("account")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        messages.success(
            self.request, render_message(msg("account.changed", "Your password is changed."))
        )
        return response


class _ResetForm(forms.PasswordResetForm):
    request: HttpRequest

    def send_mail(self, subject: str, body: str, context: Any, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        user = context["user"]
        path = reverse("password_reset_confirm", args=[context["uid"], context["token"]])
        passwords.mail_reset_link(user, site_url(path, self.request))


class PasswordReset(views.PasswordResetView):
    form_class = _ResetForm
    template_name = "registration/reset.html"
    success_url = reverse_lazy("login")

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(delivered=mail_is_delivered(), **context)

    def form_valid(self, form: Any) -> HttpResponse:
        form.request = self.request
        if mail_is_delivered():
            said = msg("reset.sent", "If an account has that address, a link is on its way to it.")
        else:
            said = msg("reset.kept", "If an account has that address, the operator has its link.")
        messages.info(self.request, render_message(said))
        return super().form_valid(form)


class _NewPasswordForm(PlainHelp, forms.SetPasswordForm):  # type: ignore[type-arg]
    def save(self, commit: bool = True) -> User:
        return passwords.save_reset_password(super().save(commit=False))


class PasswordResetConfirm(views.PasswordResetConfirmView):
    form_class = _NewPasswordForm
    template_name = "registration/new_password.html"
    success_url = reverse_lazy("login")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        messages.success(
            self.request, render_message(msg("reset.done", "Sign in with your new password."))
        )
        return response

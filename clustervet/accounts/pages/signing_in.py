"""Signing in, and changing or resetting a password."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth import forms, views
from django.http import HttpRequest, HttpResponse
from django.urls import reverse, reverse_lazy
from django.utils import timezone

from clustervet.accounts.activity import Action, log_activity, log_activity_by
from clustervet.accounts.mail import mail_is_delivered, paragraphs, send_mail, site_url
from clustervet.accounts.models import Activity, User
from clustervet.accounts.services import unlock
from clustervet.messages import msg
from clustervet.wording import word

_RESET_ASKED: Action = "requested a password reset"
_BETWEEN_RESET_MAILS = timedelta(minutes=5)


def sign_in(request: HttpRequest, user: User) -> None:
    """For someone who has proved who they are by other means than a password."""
    auth.login(request, user, backend="clustervet.accounts.backends.RoleBackend")
    if user.organisation:
        welcome = msg(
            "account.welcome",
            "You are signed in as a member of {name}.",
            name=str(user.organisation),
        )
        messages.success(request, word(welcome))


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
            field.help_text = word(rules) if name.endswith("password1") else ""


class Login(views.LoginView):
    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(single_sign_on=settings.CLUSTERVET_OIDC_NAME, **context)


class _ChangeForm(PlainHelp, forms.PasswordChangeForm):
    pass


class PasswordChange(views.PasswordChangeView):
    form_class = _ChangeForm
    template_name = "registration/change.html"
    success_url = reverse_lazy("account")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        log_activity(self.request, "changed password", form.user)
        messages.success(self.request, word(msg("account.changed", "Your password is changed.")))
        return response


class _ResetForm(forms.PasswordResetForm):
    request: HttpRequest

    def get_users(self, email: str) -> Iterator[Any]:
        """Leaves out whoever was just written to, so that the form cannot flood an inbox."""
        since = timezone.now() - _BETWEEN_RESET_MAILS
        recent = Activity.objects.filter(action=_RESET_ASKED, at__gte=since)
        return (user for user in super().get_users(email) if not recent.filter(record_id=user.pk))

    def send_mail(self, subject: str, body: str, context: Any, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        user = context["user"]
        path = reverse("password_reset_confirm", args=[context["uid"], context["token"]])
        text = [
            msg(
                "reset.body",
                "To choose a new password for the ClusterVet account {name}, open this link "
                "within two hours. It works once.\n{url}",
                name=user.username,
                url=site_url(path, self.request),
            ),
            msg("reset.not_you", "If you did not ask for this, your password stays as it is."),
        ]
        title = msg("reset.subject", "Reset your ClusterVet password")
        if send_mail(user.email, word(title), paragraphs(text)):
            log_activity_by(None, _RESET_ASKED, user)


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
        messages.info(self.request, word(said))
        return super().form_valid(form)


class _NewPasswordForm(PlainHelp, forms.SetPasswordForm):  # type: ignore[type-arg]
    pass


class PasswordResetConfirm(views.PasswordResetConfirmView):
    form_class = _NewPasswordForm
    template_name = "registration/new_password.html"
    success_url = reverse_lazy("login")

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        unlock(form.user)
        log_activity_by(form.user, "reset password", form.user)
        messages.success(self.request, word(msg("reset.done", "Sign in with your new password.")))
        return response

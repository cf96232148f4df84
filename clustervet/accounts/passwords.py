"""Setting a password, and mailing the link that resets one."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from clustervet.accounts.activity import Action, log_activity
from clustervet.accounts.mail import paragraphs, send_mail
from clustervet.accounts.models import Activity, User
from clustervet.i18n.messages import msg
from clustervet.i18n.rendering import render_message

_RESET_ASKED: Action = "requested a password reset"
_BETWEEN_RESET_MAILS = timedelta(minutes=5)


@transaction.atomic
def save_password(user: User, *, by: User) -> User:
    """Store the password that one of Django's forms has checked and set on the user."""
    # The rest was read before the slow hashing, and could undo a removal made meanwhile.
    user.save(update_fields=["password"])
    log_activity(by, "changed password", user)
    return user


@transaction.atomic
def save_reset_password(user: User) -> User:
    """`save_password` for someone who came by a reset link, which also ends a lock-out."""
    user.save(update_fields=["password"])
    _forget_failures(user)
    log_activity(user, "reset password", user)
    return user


def mail_reset_link(user: User, url: str) -> None:
    """Does nothing for a user who was just written to, so that no inbox can be flooded."""
    since = timezone.now() - _BETWEEN_RESET_MAILS
    entries = Activity.objects.owned_by(user.organisation)
    if entries.filter(action=_RESET_ASKED, at__gte=since, record_id=user.pk).exists():
        return
    text = [
        msg(
            "reset.body",
            "To choose a new password for the ClusterVet account {name}, open this link "
            "within two hours. It works once.\n{url}",
            name=user.username,
            url=url,
        ),
        msg("reset.not_you", "If you did not ask for this, your password stays as it is."),
    ]
    title = msg("reset.subject", "Reset your ClusterVet password")
    if send_mail(user.email, render_message(title), paragraphs(text)):
        log_activity(None, _RESET_ASKED, user)


@transaction.atomic
def lift_lockout(user: User, *, by: User) -> None:
    if _forget_failures(user):
        log_activity(by, "lifted lock-out", user)


def _forget_failures(user: User) -> int:
    # Commands that run in a throwaway home load this module without that app.
    from axes.utils import reset

    return int(reset(username=user.username))

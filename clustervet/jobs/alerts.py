"""E-mails about events, stored first so that each user gets each one once."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from clustervet.accounts.mail import paragraphs, send_mail, site_url
from clustervet.accounts.models import Alert, Organisation, User
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.i18n.rendering import render_message
from clustervet.jobs.services import enqueue

_WORTH_SENDING_FOR = timedelta(days=7)


@transaction.atomic
def queue_alerts(
    users: Iterable[User],
    *,
    topic: Alert.Topic,
    event: str,
    subject: Message,
    body: Iterable[Message],
    owner: Organisation | None = None,
) -> None:
    """`event` names what happened, so that announcing it again sends nothing more."""
    opt_out = msg(
        "alert.opt_out", "To stop these e-mails, go to {url}", url=site_url(reverse("account"))
    )
    text = {"subject": render_message(subject), "body": paragraphs([*body, opt_out])}
    alerts = [Alert(user=user, owner=owner, topic=topic, event=event, **text) for user in users]
    if wanted := [alert for alert in alerts if alert.wanted]:
        Alert.unscoped.bulk_create(wanted, ignore_conflicts=True)
        request_sending(owner)


def request_sending(owner: Organisation | None) -> None:
    enqueue("clustervet.send_alerts", {}, title="Send e-mail alerts", owner=owner)


def unsent_alerts() -> models.QuerySet[Alert]:
    return Alert.unscoped.filter(sent_at=None, created_at__gte=timezone.now() - _WORTH_SENDING_FOR)


def send_alerts(owner: Organisation | None) -> None:
    refused = False
    for alert in unsent_alerts().filter(owner=owner).select_related("owner", "user__organisation"):
        row = Alert.unscoped.filter(pk=alert.pk)
        if not alert.wanted:
            row.delete()
            continue
        # Claimed before sending: two workers cannot both send it, and no lock waits on the server.
        claimed = row.filter(sent_at=None).update(sent_at=timezone.now())
        if claimed and not send_mail(alert.user.email, alert.subject, alert.body):
            row.update(sent_at=None)
            refused = True
    if refused:
        raise InputError(
            msg(
                "alert.not_sent",
                "The mail server did not take every e-mail. The rest are tried again each day, "
                "for a week.",
            )
        )

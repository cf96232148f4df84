"""Whoever mends a record says why, and a withdrawn record keeps who, when and why."""

from django.conf import settings
from django.db import models, transaction
from django.utils import timezone

from clustervet.accounts.activity import Action, log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.i18n.messages import msg

_LONGEST = 5000


def check_reason(reason: str) -> str:
    """The reason as it is to be stored."""
    reason = reason.replace("\0", "").replace("\r\n", "\n").strip()
    if not reason:
        raise InputError(msg("reason.missing", "Give a reason."), place="reason")
    if len(reason) > _LONGEST:
        cause = msg("reason.long", "Use at most {limit:,} characters.", limit=_LONGEST)
        raise InputError(cause, place="reason")
    return reason


class Withdrawable(models.Model):
    """A record that can stop counting. The activity log keeps any earlier withdrawals."""

    withdrawn_at = models.DateTimeField(null=True, blank=True, editable=False)
    withdrawn_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        blank=True,
        editable=False,
        related_name="+",
    )
    withdrawn_reason = models.TextField(blank=True, default="", editable=False)

    class Meta:
        abstract = True

    @property
    def is_withdrawn(self) -> bool:
        return self.withdrawn_at is not None


@transaction.atomic
def withdraw(
    record: Withdrawable, *, reason: str, user: User | None, action: Action = "withdrew"
) -> bool:
    """Returns False, having written nothing, if it is withdrawn already."""
    reason = check_reason(reason)
    changed = _set(record, withdrawn_at=timezone.now(), withdrawn_by=user, withdrawn_reason=reason)
    if changed:
        log_activity(user, action, record, reason)
    return changed


@transaction.atomic
def reinstate(
    record: Withdrawable, *, reason: str, user: User | None, action: Action = "reinstated"
) -> bool:
    """Returns False, having written nothing, if it is not withdrawn."""
    reason = check_reason(reason)
    changed = _set(record, withdrawn_at=None, withdrawn_by=None, withdrawn_reason="")
    if changed:
        log_activity(user, action, record, reason)
    return changed


def _set(record: Withdrawable, **values: object) -> bool:
    """A conditional update, so that of two at once only one counts, and a frozen row allows it."""
    rows = type(record)._base_manager.filter(pk=record.pk)
    changed = rows.filter(withdrawn_at__isnull=values["withdrawn_at"] is not None).update(**values)
    record.refresh_from_db(fields=list(values))
    return bool(changed)

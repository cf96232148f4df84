"""Stops a file from counting without losing it, as when it went to the wrong cluster."""

from django.db import transaction
from django.utils import timezone

from clustervet.accounts.activity import Action, log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from ratings.models import Evidence
from ratings.services.log import log_change
from ratings.services.ratings import queue_rescore
from ratings.signals import cluster_changed


@transaction.atomic
def set_aside(evidence: Evidence, *, by: User, reason: str) -> None:
    """Published ratings stay as they are; the draft is scored again without the file."""
    reason = check_reason(reason)
    counting = Evidence.unscoped.filter(pk=evidence.pk, set_aside_at=None)
    if not counting.update(set_aside_at=timezone.now(), set_aside_reason=reason):
        raise InputError(msg("evidence.already_aside", "This file is already set aside."))
    _record(evidence, by, "set aside", reason)


@transaction.atomic
def restore(evidence: Evidence, *, by: User, reason: str) -> None:
    reason = check_reason(reason)
    aside = Evidence.unscoped.filter(pk=evidence.pk).exclude(set_aside_at=None)
    if not aside.update(set_aside_at=None, set_aside_reason=""):
        raise InputError(msg("evidence.not_aside", "This file is not set aside."))
    _record(evidence, by, "restored", reason)


def _record(evidence: Evidence, by: User, action: Action, reason: str) -> None:
    evidence.refresh_from_db()
    log_change(evidence, by, f"{action.capitalize()}: {reason}")
    log_activity(by, action, evidence, reason)
    if evidence.owner_id is None:
        queue_rescore(evidence.cluster, user=by)
    else:
        cluster_changed.send(None, cluster=evidence.cluster, owner_id=evidence.owner_id)

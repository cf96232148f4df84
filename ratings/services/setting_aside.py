"""Stops a file from counting without losing it, as when it went to the wrong cluster."""

from django.db import transaction
from django.utils import timezone

from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.messages import msg
from ratings.models import Evidence
from ratings.services._log import log_change
from ratings.services.ratings import request_rescore, required_reason
from ratings.signals import cluster_changed


@transaction.atomic
def set_aside(evidence: Evidence, *, by: User, reason: str) -> None:
    """Published ratings stay as they are; the draft is scored again without the file."""
    reason = required_reason(reason)
    counting = Evidence.objects.filter(pk=evidence.pk, set_aside_at=None)
    if not counting.update(set_aside_at=timezone.now(), set_aside_reason=reason):
        raise InputError(msg("evidence.already_aside", "This file is already set aside."))
    _record(evidence, by, f"Set aside: {reason}")


@transaction.atomic
def restore(evidence: Evidence, *, by: User, reason: str) -> None:
    reason = required_reason(reason)
    aside = Evidence.objects.filter(pk=evidence.pk).exclude(set_aside_at=None)
    if not aside.update(set_aside_at=None, set_aside_reason=""):
        raise InputError(msg("evidence.not_aside", "This file is not set aside."))
    _record(evidence, by, f"Restored: {reason}")


def _record(evidence: Evidence, by: User, what: str) -> None:
    evidence.refresh_from_db()
    log_change(evidence, by, what)
    if evidence.owner_id is None:
        request_rescore(evidence.cluster, user=by)
    else:
        cluster_changed.send(None, cluster=evidence.cluster, owner_id=evidence.owner_id)

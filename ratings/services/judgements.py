"""Records what analysts say of a shared cluster: a provider's answers, and their own rulings."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.editing import changed_fields, delete_record, save_record
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from ratings.models import Answer, Cluster, Evidence, Override
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import queue_rescore

_OTHER_DOCUMENT = msg("answer.other_document", "Choose one of this cluster's shared files.")
_SAID = ("criterion", "answer", "dated", "document", "page", "independent", "note")


def check_answer(answer: Answer) -> None:
    _check_subject(answer)
    document = answer.document
    if document is None and (answer.independent or answer.page):
        cause = msg("answer.no_document", "Choose the document that supports this answer.")
        raise InputError(cause, place="document")
    if document and (document.owner_id or document.cluster_id != answer.cluster_id):
        raise InputError(_OTHER_DOCUMENT, place="document")
    if answer.dated > timezone.localdate():
        raise InputError(msg("answer.future", "This day has not come yet."), place="dated")
    schema.check(schema.Day, answer.dated, place="dated")


@transaction.atomic
def record_answer(answer: Answer, *, user: User) -> None:
    """A new answer that repeats one on record is not added."""
    check_answer(answer)
    if answer.pk is None:
        # Under the lock, so that of two at once the second finds the first.
        Cluster.unscoped.select_for_update().get(pk=answer.cluster_id)
        if answer.cluster.answers.filter(**{f: getattr(answer, f) for f in _SAID}).exists():
            return
    if save_record(answer, user=user):
        queue_rescore(answer.cluster, user=user)


@transaction.atomic
def correct_answer(answer: Answer, *, reason: str, user: User) -> None:
    """Replace a mistaken answer. Its history keeps what it said, with who, when and why."""
    reason = check_reason(reason)
    check_answer(answer)
    if changed_fields(answer):
        answer._change_reason = Truncator(reason).chars(100)  # type: ignore[attr-defined]
        answer._history_user = user  # type: ignore[attr-defined]
        answer.save()
        log_activity(user, "corrected", answer, reason)
        queue_rescore(answer.cluster, user=user)


@transaction.atomic
def delete_judgement(judgement: Answer | Override, *, user: User) -> None:
    delete_record(judgement, user=user)
    queue_rescore(judgement.cluster, user=user)


def documents_for(cluster_id: int | None) -> QuerySet[Evidence]:
    """What a cluster's answers may cite: its shared files, and any that they cite already."""
    cited = Answer.objects.owned_by(None).filter(cluster=cluster_id).values("document")
    return Evidence.objects.owned_by(None).filter(Q(cluster=cluster_id) | Q(pk__in=cited))


def cited_document(cluster_id: int, document_id: int) -> Evidence:
    """Another organisation's file gets the same answer as one that does not exist."""
    if document := documents_for(cluster_id).filter(pk=document_id).first():
        return document
    raise InputError(_OTHER_DOCUMENT, place="document")


def check_override(ruling: Override) -> None:
    _check_subject(ruling)
    check_reason(ruling.reason)
    schema.check(schema.Day, ruling.expires_on, place="expires_on")
    # An older ruling may be given a day that has passed, which is how it is ended.
    if ruling.expires_on < ruling.made_on:
        cause = msg("override.expired", "This day has passed, so the override would never apply.")
        raise InputError(cause, place="expires_on")


@transaction.atomic
def record_override(ruling: Override, *, user: User) -> None:
    """Whoever changes a ruling becomes its author."""
    check_override(ruling)
    # Rulings are ordered by day, so a second one on a day has to replace the first.
    if ruling.pk is None and (first := override_on_the_day(ruling)):
        ruling.pk, ruling.analyst_id = first.pk, first.analyst_id
    if changed_fields(ruling) != []:
        ruling.analyst = user
        save_record(ruling, user=user)
        queue_rescore(ruling.cluster, user=user)


def override_on_the_day(ruling: Override) -> Override | None:
    overrides = ruling.cluster.overrides
    return overrides.filter(criterion=ruling.criterion, made_on=ruling.made_on).first()


def _check_subject(judgement: Answer | Override) -> None:
    if judgement.cluster.owner_id is not None:
        raise InputError(msg("answer.private", "A private cluster's answers belong to its bid."))
    # One whose criterion a later method dropped can still be corrected or ended.
    stored = type(judgement).unscoped.filter(pk=judgement.pk, criterion=judgement.criterion)
    if not stored.exists() and judgement.criterion not in {
        each.id for each in rules_of(method_in_force()).criteria
    }:
        cause = msg("answer.no_criterion", "The method in force has no such criterion.")
        raise InputError(cause, place="criterion")

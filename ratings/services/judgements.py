"""Records what analysts say of a shared cluster: a provider's answers, and their own rulings."""

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.editing import changed_fields, save_record
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from ratings.models import Answer, Override
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import queue_rescore


def check_answer(answer: Answer) -> None:
    _check_subject(answer)
    document = answer.document
    if document is None and (answer.independent or answer.page):
        cause = msg("answer.no_document", "Choose the document that supports this answer.")
        raise InputError(cause, place="document")
    if document and (document.owner_id or document.cluster_id != answer.cluster_id):
        cause = msg("answer.other_document", "Choose one of this cluster's shared files.")
        raise InputError(cause, place="document")
    if answer.dated > timezone.localdate():
        raise InputError(msg("answer.future", "This day has not come yet."), place="dated")
    schema.check(schema.Day, answer.dated, place="dated")


@transaction.atomic
def record_answer(answer: Answer, *, user: User) -> None:
    check_answer(answer)
    if save_record(answer, user=user):
        queue_rescore(answer.cluster, user=user)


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
    if judgement.criterion not in {each.id for each in rules_of(method_in_force()).criteria}:
        cause = msg("answer.no_criterion", "The method in force has no such criterion.")
        raise InputError(cause, place="criterion")

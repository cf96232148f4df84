"""Sends the desk questionnaire out as a workbook, and records what comes back as claims."""

import io
from dataclasses import dataclass
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files import storage
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from ratings.models import Answer, Cluster, Questionnaire
from ratings.scoring.questionnaire import (
    Reply,
    questions_for,
    read_questionnaire,
    write_questionnaire,
)
from ratings.services.evidence import storable_name
from ratings.services.history import signed
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import queue_rescore

#: An answer repeated after this long is a fresh claim, which starts its validity again.
_RENEWED_AFTER = timedelta(days=90)


@dataclass(frozen=True)
class Imported:
    recorded: int
    unchanged: int
    #: Answers to questions that do not apply to this cluster, which are not recorded.
    inapplicable: int


def questionnaire_workbook(cluster: Cluster) -> bytes:
    """Blank, since it goes to the provider and the answers on record hold analysts' notes."""
    from openpyxl import Workbook

    book, method = Workbook(), rules_of(method_in_force())
    sheet = book.worksheets[0]
    sheet.title = "Questionnaire"
    title = f"Questionnaire for {cluster} (ClusterVet method {method.version})"
    write_questionnaire(sheet, method, cluster.spec, title=title)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def import_questionnaire(
    cluster: Cluster,
    document: Document,
    *,
    answered_on: date | None = None,
    user: User | None = None,
) -> Imported:
    """Record every answer as a claim, or none if any is faulty, and queue a new score."""
    if cluster.owner_id is not None:
        raise ValueError("A private cluster's answers belong to its bid.")
    method, answered_on = rules_of(method_in_force()), answered_on or timezone.localdate()
    replies = read_questionnaire(document, method)
    asked = {criterion.id for criterion in questions_for(method, cluster.spec)}
    wanted = [reply for reply in replies if reply.criterion in asked]
    if not wanted:
        raise document.refusal(
            msg("questionnaire.empty", "no question that applies to this cluster is answered")
        )
    if answered_on > timezone.localdate():
        cause = msg("questionnaire.future", "The answers cannot be dated in the future.")
        raise InputError(cause, place="answered_on")
    schema.check(schema.Day, answered_on, place="answered_on")
    stored = storage.store(document.path)
    with transaction.atomic():
        cluster = Cluster.unscoped.select_for_update().get(pk=cluster.pk)
        returned, new = Questionnaire.unscoped.get_or_create(
            cluster=cluster,
            file=stored,
            defaults={
                "name": storable_name(document.name),
                "answered_on": answered_on,
                "imported_by": user,
            },
        )
        claims = cluster.answers.filter(document=None)
        known = claims.filter(dated__lte=answered_on) if new else claims
        latest = {claim.criterion: claim for claim in known.order_by("dated", "id")}
        # A file seen before can only fill gaps, such as a question that has come to apply.
        pending = [reply for reply in wanted if new or reply.criterion not in latest]
        recorded = sum(_record(r, latest.get(r.criterion), returned, user) for r in pending)
        if recorded:
            queue_rescore(cluster, user=user)
        if new or recorded:
            log_activity(user, "uploaded", returned, f"For {cluster}. Claims recorded: {recorded}")
    return Imported(recorded, len(wanted) - recorded, len(replies) - len(wanted))


def _record(reply: Reply, last: Answer | None, returned: Questionnaire, user: User | None) -> bool:
    note, day = _note(reply), returned.answered_on
    repeated = last and (last.answer, last.note) == (reply.answer, note)
    if last and repeated and day - last.dated < _RENEWED_AFTER:
        return False
    # Of two claims on one day the worse counts, so a correction must take the first one's place.
    claim = last if last and last.dated == day else Answer(cluster=returned.cluster, dated=day)
    claim.criterion, claim.answer, claim.note = reply.criterion, reply.answer, note
    signed(claim, user, f"{returned.name[-80:]}, row {reply.row}").save()
    return True


def _note(reply: Reply) -> str:
    if not reply.document:
        return reply.note
    cited = f"{reply.document}, page {reply.page}" if reply.page else reply.document
    whose = ", and says that a third party wrote it" if reply.independent else ""
    return f"{reply.note} (The provider cites {cited}{whose}.)".strip()

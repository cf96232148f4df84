"""Sends the desk questionnaire out as a workbook, and records what comes back as claims."""

import hashlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import reinstate, withdraw
from clustervet.errors import ClashError, InputError, Problem
from clustervet.files import storage
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.sheets import sheets
from clustervet.intake.stamps import Stamp, add_stamp, stamps_in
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
_KIND = "questionnaire"
_TITLE = re.compile(r"Questionnaire for (.+) \(ClusterVet method [^()]+\)")


@dataclass(frozen=True)
class NewClaim:
    reply: Reply
    question: str
    note: str
    #: The claim that it follows or replaces.
    last: Answer | None


@dataclass(frozen=True)
class Plan:
    """What a returned questionnaire records."""

    claims: tuple[NewClaim, ...]
    unchanged: int
    #: Answers to questions that do not apply to this cluster, which are not recorded.
    inapplicable: int
    #: Reasons to think that it belongs to another cluster.
    doubts: tuple[Message, ...]

    @property
    def recorded(self) -> int:
        return len(self.claims)


def questionnaire_workbook(cluster: Cluster) -> bytes:
    """Blank, since it goes to the provider and the answers on record hold analysts' notes."""
    from openpyxl import Workbook

    book, method = Workbook(), rules_of(method_in_force())
    sheet = book.worksheets[0]
    sheet.title = "Questionnaire"
    title = f"Questionnaire for {cluster} (ClusterVet method {method.version})"
    write_questionnaire(sheet, method, cluster.spec, title=title)
    add_stamp(book, Stamp(_KIND, str(cluster.pk)))
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def plan_questionnaire(cluster: Cluster, document: Document, *, answered_on: date) -> Plan:
    """Writes nothing. Raises `InputError` if any answer is faulty."""
    if cluster.owner_id is not None:
        raise ValueError("A private cluster's answers belong to its bid.")
    method = rules_of(method_in_force())
    replies = read_questionnaire(document, method)
    asked = {criterion.id: criterion for criterion in questions_for(method, cluster.spec)}
    wanted = [reply for reply in replies if reply.criterion in asked]
    if not wanted:
        raise document.refusal(
            msg("questionnaire.empty", "no question that applies to this cluster is answered")
        )
    if answered_on > timezone.localdate():
        cause = msg("questionnaire.future", "The answers cannot be dated in the future.")
        raise InputError(cause, place="answered_on")
    schema.check(schema.Day, answered_on, place="answered_on")
    with document.path.open("rb") as content:
        sha256 = hashlib.file_digest(content, "sha256").hexdigest()
    seen = cluster.questionnaires.filter(file__sha256=sha256, withdrawn_at=None).exists()
    claims = cluster.answers.filter(document=None)
    known = claims if seen else claims.filter(dated__lte=answered_on)
    latest = {claim.criterion: claim for claim in known.order_by("dated", "id")}
    # A file seen before can only fill gaps, such as a question that has come to apply.
    offered = [
        NewClaim(reply, asked[reply.criterion].question, _note(reply), latest.get(reply.criterion))
        for reply in wanted
        if not seen or reply.criterion not in latest
    ]
    fresh = tuple(claim for claim in offered if not _is_repeat(claim, answered_on))
    doubts = tuple(_doubts(cluster, document))
    return Plan(fresh, len(wanted) - len(fresh), len(replies) - len(wanted), doubts)


def _is_repeat(claim: NewClaim, day: date) -> bool:
    last = claim.last
    if last is None or (last.answer, last.note) != (claim.reply.answer, claim.note):
        return False
    return day - last.dated < _RENEWED_AFTER


def _doubts(cluster: Cluster, document: Document) -> Iterator[Message]:
    """One with no stamp, as 0.1.0 wrote them, still names its cluster in its title."""
    stamps = stamps_in(document)
    rows = (row for sheet in sheets(document) for row in islice(sheet.rows(whole=False), 5))
    titles = filter(None, (_TITLE.fullmatch(cell) for _, cells in rows for cell in cells))
    named = next((title[1] for title in titles), None)
    ours = stamps == [Stamp(_KIND, str(cluster.pk))] if stamps else named in (None, str(cluster))
    if not ours and named and named != str(cluster):
        yield msg("questionnaire.others", "This questionnaire was made for {name}.", name=named)
    elif not ours:
        yield msg("questionnaire.stranger", "This workbook was not made for this cluster.")


@transaction.atomic
def import_questionnaire(
    cluster: Cluster,
    document: Document,
    *,
    answered_on: date | None = None,
    anyway: bool = False,
    user: User | None = None,
) -> Plan:
    """Record every answer as a claim, or none if any is faulty, and queue a new score.

    Another cluster's questionnaire is refused, unless it is wanted `anyway`.
    """
    answered_on = answered_on or timezone.localdate()
    cluster = Cluster.unscoped.select_for_update().get(pk=cluster.pk)
    plan = plan_questionnaire(cluster, document, answered_on=answered_on)
    if plan.doubts and not anyway:
        raise ClashError.of([Problem(doubt, document.name) for doubt in plan.doubts])
    returned, new = Questionnaire.unscoped.get_or_create(
        cluster=cluster,
        file=storage.store(document.path),
        defaults={
            "name": storable_name(document.name),
            "answered_on": answered_on,
            "imported_by": user,
        },
    )
    if reinstate(returned, reason="It was imported again.", user=user):
        returned.answered_on = answered_on
        returned.save(update_fields=["answered_on"])
    for claim in plan.claims:
        _record(claim, returned, user)
    if plan.claims:
        queue_rescore(cluster, user=user)
    if new or plan.claims:
        log_activity(user, "uploaded", returned, f"For {cluster}. Claims recorded: {plan.recorded}")
    return plan


@transaction.atomic
def remove_questionnaire(returned: Questionnaire, *, reason: str, user: User | None) -> None:
    """Take back its claims. One that an analyst has since given a document stays."""
    if not withdraw(returned, reason=reason, user=user):
        return
    removed = returned.cluster.questionnaires.exclude(withdrawn_at=None)
    for claim in returned.claims.filter(document=None):
        replaced = claim.history.exclude(questionnaire__in=removed).first()
        if replaced is None:
            signed(claim, user, reason).delete()
        else:
            signed(replaced.instance, user, reason).save()
    queue_rescore(returned.cluster, user=user)


def _record(new: NewClaim, returned: Questionnaire, user: User | None) -> None:
    reply, last, day = new.reply, new.last, returned.answered_on
    # Of two claims on one day the worse counts, so a correction must take the first one's place.
    claim = last if last and last.dated == day else Answer(cluster=returned.cluster, dated=day)
    claim.criterion, claim.answer, claim.note = reply.criterion, reply.answer, new.note
    claim.questionnaire = returned
    signed(claim, user, f"{returned.name[-80:]}, row {reply.row}").save()


def _note(reply: Reply) -> str:
    if not reply.document:
        return reply.note
    cited = f"{reply.document}, page {reply.page}" if reply.page else reply.document
    whose = ", and says that a third party wrote it" if reply.independent else ""
    return f"{reply.note} (The provider cites {cited}{whose}.)".strip()

"""Drafts the claim for a month's credit, follows it, and reminds the buyer to send it."""

from collections import defaultdict
from datetime import date, datetime
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.mail import site_url
from clustervet.accounts.models import Alert, User
from clustervet.errors import InputError
from clustervet.files.models import StoredFile
from clustervet.files.storage import local_path, store
from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.excerpts import MAX_CITED_LINES, excerpt
from clustervet.jobs.alerts import queue_alerts
from procurement.models import Claim, Contract, Statement

_State = Claim.State
#: A provider that refused may still pay.
_NEXT: dict[str, tuple[str, ...]] = {
    _State.DRAFT: (_State.SENT,),
    _State.SENT: (_State.PAID, _State.REFUSED),
    _State.REFUSED: (_State.PAID,),
}
_REMINDER_DAYS = (1, 3, 7, 14)
_LINES_AN_INCIDENT = 3


def next_states(claim: Claim) -> tuple[str, ...]:
    return _NEXT.get(claim.state, ())


def prepare_claim(statement: Statement) -> Claim | None:
    """Keep the month's draft in step with this statement. A claim that was sent is left alone."""
    from procurement.rendering.statement import render_claim

    claims = Claim.unscoped.filter(contract=statement.contract, month=statement.month)
    claim = claims.first()
    if claim and (claim.state != _State.DRAFT or claim.statement_id == statement.pk):
        return claim
    if not (statement.credit and statement.credit.amount):
        drop_draft(statement.contract, statement.month)
        return None
    pdf = store(
        render_claim(
            statement.contents,
            number=f"{statement.month:%Y-%m}/{statement.version}",
            buyer=statement.contract.owner.name,
            log_lines=_log_lines(statement),
        )
    )
    with transaction.atomic():
        Contract.unscoped.select_for_update().get(pk=statement.contract_id)
        statement.refresh_from_db(fields=["withdrawn", "stale_causes"])
        if statement.withdrawn or statement.is_superseded:
            # That happened while the letter was being rendered.
            return None
        claim = claims.first() or Claim(contract=statement.contract, month=statement.month)
        if claim.state == _State.DRAFT and claim.statement_id != statement.pk:
            claim.statement, claim.pdf = statement, pdf
            claim.save()
    return claim


def drop_draft(contract: Contract, month: date) -> None:
    """For a month that no longer shows a credit."""
    contract.claims.filter(month=month, state=_State.DRAFT).delete()


def _log_lines(statement: Statement) -> dict[tuple[str, int], str]:
    wanted = defaultdict(set)
    for entry in statement.contents.entries:
        if entry.excluded_because is None:
            for source in entry.incident.sources[:_LINES_AN_INCIDENT]:
                if source.line:
                    wanted[source.sha256].add(source.line)
    found: dict[tuple[str, int], str] = {}
    for stored in StoredFile.objects.filter(sha256__in=wanted):
        lines = sorted(wanted[stored.sha256])
        with local_path(stored) as path:
            for first in range(0, len(lines), MAX_CITED_LINES):
                shown = excerpt(Document(path), lines[first : first + MAX_CITED_LINES])
                found |= {
                    (stored.sha256, row.number): ", ".join(row.cells)
                    for passage in shown.passages
                    for row in passage.rows
                    if row.cited
                }
    return found


@transaction.atomic
def move_claim(
    claim: Claim, state: str, *, on: date | None = None, note: str = "", user: User | None = None
) -> Claim:
    """Record that a claim was sent, paid or refused. Saying so twice changes nothing."""
    Contract.unscoped.select_for_update().get(pk=claim.contract_id)
    claim = Claim.unscoped.get(pk=claim.pk)
    if state == claim.state:
        return claim
    if state not in next_states(claim):
        cause = msg(
            "claim.state",
            "a claim goes from draft to sent, and then to paid or refused; this one is {state}",
            state=claim.state,
        )
        raise InputError(cause, place="state")
    on = on or _today(claim.contract)
    schema.check(schema.Day, on, place="on")
    schema.check(schema.Text, note, place="note")
    if claim.sent_on and on < claim.sent_on:
        cause = msg("claim.before_sent", "is before it was sent, on {day}", day=claim.sent_on)
        raise InputError(cause, place="on")
    if state == _State.SENT:
        claim.sent_on = on
    else:
        claim.settled_on = on
    claim.state, claim.note = state, note or claim.note
    claim.save()
    log_activity(user, "changed", claim, f"{claim.get_state_display()}. {note}".strip())
    return claim


def days_left(claim: Claim, now: datetime | None = None) -> int | None:
    """Until the deadline, by the contract's own calendar. None if it sets no deadline."""
    deadline = claim.statement.claim_by
    return None if deadline is None else (deadline - _today(claim.contract, now)).days


def remind_of_deadlines(now: datetime | None = None) -> int:
    """E-mail about each unsent claim 14, 7, 3 and 1 days before it lapses, once each."""
    reminded = 0
    for claim in Claim.unscoped.filter(state=_State.DRAFT).select_related("statement", "contract"):
        left = days_left(claim, now)
        if left is None or not 0 <= left <= _REMINDER_DAYS[-1]:
            continue
        step = next(days for days in _REMINDER_DAYS if left <= days)
        contract = claim.contract
        facts = {"month": f"{claim.month:%Y-%m}", "deadline": claim.statement.claim_by}
        queue_alerts(
            contract.owner.members.select_related("organisation"),
            owner=contract.owner,
            topic=Alert.Topic.CLAIM,
            event=f"{claim.pk}/{step}",
            subject=msg("alert.claim", "Send the claim for {month} by {deadline}", **facts),
            body=[
                msg(
                    "alert.claim_body",
                    "A credit of {amount} is due under {contract} for {month}. It lapses unless "
                    "you claim it by {deadline}. The claim is ready to send: {url}",
                    amount=claim.statement.credit,
                    contract=contract.title,
                    url=site_url(f"/contracts/{contract.pk}/"),
                    **facts,
                )
            ],
        )
        reminded += 1
    return reminded


def _today(contract: Contract, now: datetime | None = None) -> date:
    return timezone.localdate(now, ZoneInfo(contract.timezone))

"""Drafts a month's claim, follows it, and reminds the buyer to send it."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.mail import site_url
from clustervet.accounts.models import Alert, User
from clustervet.errors import ClashError, InputError
from clustervet.files.models import StoredFile
from clustervet.files.storage import local_path, store
from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.excerpts import MAX_CITED_LINES, excerpt
from clustervet.jobs.alerts import queue_alerts
from clustervet.jobs.services import NotYetError, enqueue
from clustervet.money import Money
from procurement.contracts.statement import LINES_QUOTED
from procurement.documents.reviews import request_billing_review
from procurement.invoices.findings import Overcharge
from procurement.models import Claim, ClaimLetter, Contract, Statement
from procurement.models.claims import amount_of, due_in
from procurement.models.invoices import check_of
from procurement.services.contract_lock import lock_contract
from procurement.services.days import check_has_come

_State = Claim.State
#: A provider that refused may still pay.
_NEXT: dict[str, tuple[str, ...]] = {
    _State.DRAFT: (_State.SENT,),
    _State.SENT: (_State.PAID, _State.REFUSED),
    _State.REFUSED: (_State.PAID,),
}
_REMINDER_DAYS = (1, 3, 7, 14)


def next_states(claim: Claim) -> tuple[str, ...]:
    return () if claim.is_withdrawn else _NEXT.get(claim.state, ())


def prepare_claim(statement: Statement) -> Claim | None:
    """Keep the month's draft in step with this statement. A claim that was sent is left alone."""
    request_billing_review(statement.contract, briefs_only=True)
    return None if statement.is_superseded else prepare_month(statement.contract, statement.month)


def prepare_month(contract: Contract, month: date) -> Claim | None:
    """Draft what its statement and invoices show to be due.

    A sent claim gets a next version unasked only if it lacks one of the two, which might lapse.
    """
    contract = Contract.unscoped.get(pk=contract.pk)
    statement, overcharge = due_in(contract, month)
    claim = contract.claims.filter(month=month).first() or Claim(contract=contract, month=month)
    if claim.was_sent:
        if claim.is_withdrawn or not (reason := _left_out(claim, statement, overcharge)):
            return claim
        claim = next_version(claim, reason=reason, user=None)
    elif not (statement or overcharge) or _adds_nothing(claim):
        with transaction.atomic():
            lock_contract(contract)
            if due_in(contract, month) != (statement, overcharge):
                raise NotYetError
            contract.claims.filter(month=month, state=_State.DRAFT).update(state=_State.DROPPED)
        return None
    return write_draft(claim, statement, overcharge)


def _left_out(sent: Claim, statement: Statement | None, overcharge: Overcharge | None) -> str:
    if statement and not sent.statement:
        return "The month's statement shows a service credit."
    return "An invoice overcharges." if overcharge and not sent.overcharge else ""


def _adds_nothing(draft: Claim) -> bool:
    """As when the invoice that called for it is withdrawn."""
    return bool(draft.replaces and draft.replaces.stands and not draft.replaces.is_stale)


def next_version(sent: Claim, *, reason: str, user: User | None) -> Claim:
    """Unsaved."""
    return Claim(
        contract=sent.contract,
        month=sent.month,
        version=sent.version + 1,
        replaces=sent,
        reason=reason,
        created_by=user,
    )


def write_draft(
    claim: Claim,
    statement: Statement | None,
    overcharge: Overcharge | None,
    finish: Callable[[Claim], None] | None = None,
) -> Claim | None:
    """The letter is rendered with no lock held, and `finish` is called under it.

    None if the statement or the invoices changed meanwhile, which drafts it again.
    """
    contract = Contract.unscoped.get(pk=claim.contract_id)
    claim.contract, assumed = contract, _month_of(claim)
    amount = amount_of(statement, overcharge)
    assert amount is not None
    carried = claim.carried_in(amount.currency) if claim.replaces else None
    said = {
        "statement": statement,
        "stored_overcharge": overcharge and schema.dump(overcharge),
        "stored_carried": carried and schema.dump(carried),
    }
    unchanged = claim.pk and (claim.statement, claim.overcharge) == (statement, overcharge)
    if unchanged and claim.letter.carried == carried:
        pdf = claim.pdf
    else:
        pdf = store(_render(claim, statement, overcharge, carried))
    with transaction.atomic():
        lock_contract(contract)
        if due_in(contract, claim.month) != (statement, overcharge):
            return None
        if _month_of(claim) != assumed or _has_moved(claim):
            raise NotYetError
        if not (unchanged and (claim.pdf_id, claim.state) == (pdf.pk, _State.DRAFT)):
            claim.statement, claim.stored_overcharge = statement, said["stored_overcharge"]
            claim.pdf, claim.state = pdf, _State.DRAFT
            claim.save()
            ClaimLetter.unscoped.get_or_create(claim=claim, pdf=pdf, defaults=said)
        if finish:
            finish(claim)
    return claim


def _month_of(claim: Claim) -> list[object]:
    return list(Claim.unscoped.filter(contract=claim.contract_id, month=claim.month).values())


def _has_moved(claim: Claim) -> bool:
    """Between the caller's reading it and the start of rendering."""
    rows = Claim.unscoped.filter(contract=claim.contract_id, month=claim.month)
    now = rows.filter(version=claim.version).values_list("pk", "state", "withdrawn_at").first()
    return now != (claim.pk and (claim.pk, claim.state, claim.withdrawn_at))


def _render(
    claim: Claim, statement: Statement | None, overcharge: Overcharge | None, carried: Money | None
) -> bytes:
    from procurement.rendering.statement import render_claim

    return render_claim(
        statement.contents if statement else None,
        overcharge=overcharge,
        number=claim.number_on(statement, bool(overcharge)),
        buyer=claim.contract.owner.name,
        log_lines=_log_lines(statement) if statement else {},
        replaces=(claim.replaces.number, claim.replaces.amount) if claim.replaces else None,
        carried=carried,
    )


def drop_draft(contract: Contract, month: date) -> None:
    """For a month that no longer shows a credit. Its letters and any overcharge are kept."""
    drafts = contract.claims.filter(month=month, state=_State.DRAFT).exclude(statement=None)
    if drafts.update(state=_State.DROPPED) and check_of(contract).overcharge_in(month):
        queue_draft(contract, month, None)
    request_billing_review(contract, briefs_only=True)


def refresh_draft(claim: Claim, user: User | None) -> None:
    """After a change to this version, write any draft for its month again."""
    request_billing_review(claim.contract)
    if any(each.state == _State.DRAFT for each in claim.versions):
        queue_draft(claim.contract, claim.month, user)


def queue_draft(contract: Contract, month: date, user: User | None) -> None:
    enqueue(
        "procurement.prepare_claim",
        {"contract_id": contract.pk, "month": month.isoformat()},
        title=f"Claim for {month:%Y-%m}: {contract.title}",
        owner=contract.owner,
        requested_by=user,
        queue="render",
    )


def _log_lines(statement: Statement) -> dict[tuple[str, int], str]:
    wanted = defaultdict(set)
    for entry in statement.contents.entries:
        if entry.excluded_because is None:
            for source in entry.incident.sources[:LINES_QUOTED]:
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


def locked_claim(claim: Claim) -> Claim:
    """As it stands under its contract's lock."""
    lock_contract(claim.contract)
    return Claim.unscoped.get(pk=claim.pk)


@transaction.atomic
def move_claim(
    claim: Claim,
    state: str,
    *,
    on: date | None = None,
    amount: Decimal | None = None,
    note: str = "",
    user: User | None = None,
) -> Claim:
    """Record that a claim was sent, paid or refused. Saying so twice changes nothing.

    A payment is of all that is outstanding, unless it has an `amount`.
    """
    claim = locked_claim(claim)
    if amount is not None and state != _State.PAID:
        raise InputError(msg("claim.amount_unpaid", "goes only with a payment"), place="amount")
    paid = None if amount is None else as_payment(amount, claim.amount.currency)
    if state == claim.state:
        day = claim.sent_on if state == _State.SENT else claim.settled_on
        if on in (None, day) and paid in (None, claim.paid) and note in ("", claim.note):
            return claim
        cause = msg(
            "claim.recorded",
            "This claim is recorded as {state} already, with other details. Correct those.",
            state=claim.state,
        )
        raise ClashError(cause)
    if claim.is_withdrawn:
        raise ClashError(msg("claim.withdrawn", "This claim was withdrawn. Reinstate it first."))
    if state not in next_states(claim):
        cause = msg(
            "claim.state",
            "a claim goes from draft to sent, and then to paid or refused; this one is {state}",
            state=claim.state,
        )
        raise InputError(cause, place="state")
    on = on or claim.contract.today()
    if state == _State.SENT:
        check_sent(claim, on, place="on")
    else:
        check_settled(on, claim.sent_on, place="on")
    schema.check(schema.Text, note, place="note")
    detail = _State(state).label
    if state == _State.PAID:
        paid = paid or _in_full(claim)
        claim.stored_paid, detail = schema.dump(paid), f"Paid {in_figures(paid)}"
    if state == _State.SENT:
        claim.sent_on = on
    else:
        claim.settled_on = on
    claim.state, claim.note = state, note or claim.note
    claim.save()
    log_activity(user, "changed", claim, f"{detail}. {note}".strip())
    refresh_draft(claim, user)
    return claim


def _in_full(claim: Claim) -> Money:
    if (due := claim.outstanding) is None:
        cause = msg("claim.no_balance", "is needed, as what is outstanding is unknown")
        raise InputError(cause, place="amount")
    return Money.total(max(due.amount, Decimal(0)), due.currency)


def as_payment(amount: Decimal, currency: str) -> Money:
    schema.check(schema.Amount, amount, place="amount")
    schema.check(schema.Currency, currency, place="currency")
    return Money.total(amount, currency)


def in_figures(amount: Money) -> str:
    return f"{amount.amount:,} {amount.currency}"


def check_sent(claim: Claim, day: date, *, place: str) -> None:
    """It may be sent before its month is out, but the month's versions go in their order."""
    check_has_come(day, place=place)
    others = [(each.version, each.sent_on) for each in claim.versions if each.sent_on]
    if claim.statement is None and day < (signed := claim.contract.signed_on):
        cause = msg("tranche.before_signing", "should not be before signing, on {day}", day=signed)
    elif claim.statement and day < (first := _first_downtime(claim.statement)):
        cause = msg(
            "claim.before_downtime",
            "is before the downtime that it claims, which began on {day}",
            day=first,
        )
    elif earlier := [on for version, on in others if version < claim.version and on > day]:
        cause = msg(
            "claim.before_replaced",
            "is before the claim that it replaces was sent, on {day}",
            day=max(earlier),
        )
    elif later := [on for version, on in others if version > claim.version and on < day]:
        cause = msg(
            "claim.after_reissued",
            "is after the claim that replaces it was sent, on {day}",
            day=min(later),
        )
    else:
        return
    raise InputError(cause, place=place)


def _first_downtime(statement: Statement) -> date:
    month = statement.contents
    began = (each.incident.occurred_at for each in month.entries if not each.excluded_because)
    first = max(min(began, default=month.start), month.start)
    return first.astimezone(ZoneInfo(month.timezone)).date()


def check_settled(day: date, sent_on: date | None, *, place: str) -> None:
    check_has_come(day, place=place)
    if sent_on and day < sent_on:
        cause = msg("claim.before_sent", "is before it was sent, on {day}", day=sent_on)
        raise InputError(cause, place=place)


def days_left(claim: Claim, now: datetime | None = None) -> int | None:
    """Until the deadline, by the contract's own calendar. None if it sets no deadline."""
    deadline = claim.claim_by
    return None if deadline is None else (deadline - claim.contract.today(now)).days


def remind_of_deadlines(now: datetime | None = None) -> int:
    """E-mail about each unsent claim 14, 7, 3 and 1 days before it lapses, once each."""
    reminded = 0
    unsent = Claim.unscoped.filter(state=_State.DRAFT, withdrawn_at=None)
    for claim in unsent.select_related("statement", "contract"):
        left = days_left(claim, now)
        if left is None or not 0 <= left <= _REMINDER_DAYS[-1]:
            continue
        step = next(days for days in _REMINDER_DAYS if left <= days)
        contract = claim.contract
        facts = {"month": f"{claim.month:%Y-%m}", "deadline": claim.claim_by}
        queue_alerts(
            contract.owner.members.select_related("organisation"),
            owner=contract.owner,
            topic=Alert.Topic.CLAIM,
            event=f"{claim.pk}/{step}",
            subject=msg("alert.claim", "Send the claim for {month} by {deadline}", **facts),
            body=[_reminder(claim, facts)],
        )
        reminded += 1
    return reminded


def _reminder(claim: Claim, facts: dict[str, Any]) -> Message:
    contract = claim.contract
    facts = facts | {"contract": contract.title, "url": site_url(f"/contracts/{contract.pk}/")}
    assert claim.statement is not None
    if claim.statement.is_stale:
        return msg(
            "alert.claim_outdated",
            "Any credit under {contract} for {month} lapses unless you claim it by {deadline}. "
            "The draft claim is outdated, so draw up the month's statement again first: {url}",
            **facts,
        )
    return msg(
        "alert.claim_body",
        "A credit of {amount} is due under {contract} for {month}. It lapses unless "
        "you claim it by {deadline}. The claim is ready to send: {url}",
        amount=claim.statement.credit,
        **facts,
    )

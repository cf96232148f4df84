"""Corrects, withdraws and reissues a claim, and corrects or withdraws its payment."""

from datetime import date
from decimal import Decimal

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import NotYetError, enqueue, log_request
from procurement.documents.reviews import request_billing_review
from procurement.invoices.findings import Overcharge
from procurement.models import Claim, ClaimLetter, Statement
from procurement.models.claims import due_in
from procurement.services.claims import (
    as_payment,
    check_sent,
    check_settled,
    in_figures,
    locked_claim,
    next_version,
    refresh_draft,
    write_draft,
)

_State = Claim.State


@transaction.atomic
def correct_claim(
    claim: Claim,
    *,
    state: str | None = None,
    sent_on: date | None = None,
    letter: ClaimLetter | None = None,
    refused_on: date | None = None,
    note: str | None = None,
    reason: str,
    user: User | None,
) -> None:
    """What is not given stays. `state` can take it back: to "sent" if refused, or to "draft"."""
    reason, claim = check_reason(reason), locked_claim(claim)
    before = _record_of(claim)
    if state and state != claim.state:
        _take_back(claim, state)
    elif not claim.was_sent and (sent_on or letter or refused_on):
        raise ClashError(msg("claim.unsent", "This claim is not recorded as sent."))
    if claim.was_sent:
        if letter and letter.pdf_id != claim.pdf_id:
            _check_newest(claim)
            claim.statement, claim.pdf = letter.statement, letter.pdf
            claim.stored_overcharge = letter.stored_overcharge
        if sent_on and sent_on != claim.sent_on:
            check_sent(claim, sent_on, place="sent_on")
            claim.sent_on = sent_on
    if refused_on and claim.state == _State.REFUSED:
        if refused_on != claim.settled_on:
            check_settled(refused_on, claim.sent_on, place="refused_on")
        claim.settled_on = refused_on
    elif refused_on and not state:
        raise InputError(msg("claim.not_refused", "it was not refused"), place="refused_on")
    if claim.settled_on and claim.sent_on and claim.settled_on < claim.sent_on:
        cause = msg(
            "claim.after_settled", "is after it was settled, on {day}", day=claim.settled_on
        )
        raise InputError(cause, place="sent_on")
    if note is not None:
        schema.check(schema.Text, note, place="note")
        claim.note = note.replace("\r\n", "\n")
    _save(claim, before, reason, user)


def _take_back(claim: Claim, state: str) -> None:
    if claim.state == _State.PAID:
        raise ClashError(msg("claim.paid", "Withdraw its payment first."), place="state")
    if state not in earlier_states(claim):
        cause = msg("claim.not_back", "can only go back, from refused to sent or to draft")
        raise InputError(cause, place="state")
    claim.state, claim.settled_on = state, None
    if state == _State.DRAFT:
        _check_newest(claim)
        claim.sent_on = None


def earlier_states(claim: Claim) -> tuple[str, ...]:
    back: dict[str, tuple[str, ...]] = {
        _State.SENT: (_State.DRAFT,),
        _State.REFUSED: (_State.SENT, _State.DRAFT),
    }
    return back.get(claim.state, ())


def _check_newest(claim: Claim) -> None:
    if claim.versions[0] != claim:
        raise ClashError(msg("claim.quoted", "A later version quotes this claim as it was sent."))


@transaction.atomic
def correct_payment(
    claim: Claim,
    *,
    amount: Decimal | None = None,
    currency: str = "",
    on: date | None = None,
    reason: str,
    user: User | None,
) -> None:
    """What is not given stays. `amount` is all that was paid against this version."""
    reason, claim = check_reason(reason), locked_claim(claim)
    if claim.state != _State.PAID:
        raise ClashError(msg("claim.unpaid", "No payment is recorded on this claim."))
    before, paid = _record_of(claim), claim.paid
    if amount is None and paid:
        amount = paid.amount
    if amount is not None:
        currency = currency or (paid or claim.amount).currency
        claim.stored_paid = schema.dump(as_payment(amount, currency))
    if on and on != claim.settled_on:
        check_settled(on, claim.sent_on, place="on")
        claim.settled_on = on
    _save(claim, before, reason, user)


@transaction.atomic
def withdraw_payment(claim: Claim, *, reason: str, user: User | None) -> None:
    reason, claim = check_reason(reason), locked_claim(claim)
    if claim.state == _State.PAID:
        before = _record_of(claim)
        claim.state, claim.settled_on, claim.stored_paid = _State.SENT, None, None
        _save(claim, before, reason, user)


def _record_of(claim: Claim) -> dict[str, object]:
    return {
        "State": claim.state,
        "Letter": claim.number,
        "Sent on": claim.sent_on,
        "Settled on": claim.settled_on,
        "Paid": claim.paid and in_figures(claim.paid),
        "Note": claim.note,
    }


def _save(claim: Claim, before: dict[str, object], reason: str, user: User | None) -> None:
    changes = [
        f"{name}: from {before[name] or 'none'} to {now or 'none'}."
        for name, now in _record_of(claim).items()
        if now != before[name]
    ]
    if changes or claim.pdf_id != Claim.unscoped.get(pk=claim.pk).pdf_id:
        claim.save()
        log_activity(user, "corrected", claim, " ".join([*changes, reason]))
        refresh_draft(claim, user)


@transaction.atomic
def withdraw_claim(claim: Claim, *, reason: str, user: User | None) -> None:
    """Its letters are kept, and a payment on it still counts."""
    if withdraw(locked_claim(claim), reason=reason, user=user):
        request_billing_review(claim.contract)


@transaction.atomic
def reinstate_claim(claim: Claim, *, reason: str, user: User | None) -> None:
    if reinstate(locked_claim(claim), reason=reason, user=user):
        request_billing_review(claim.contract)


def request_reissue(claim: Claim, *, reason: str, user: User | None) -> Job:
    reason = check_reason(reason)
    claim = Claim.unscoped.get(pk=claim.pk)
    if not claim.replaced_by:
        _due_again(claim)
    job = enqueue(
        "procurement.reissue_claim",
        {
            "contract_id": claim.contract_id,
            "month": claim.month.isoformat(),
            "claim_id": claim.pk,
            "reason": reason,
        },
        title=f"Reissue the claim for {claim.month:%Y-%m}: {claim.contract.title}",
        owner=claim.contract.owner,
        requested_by=user,
        queue="render",
    )
    return log_request(job, claim)


def reissue_claim(claim: Claim, *, reason: str, user: User | None) -> Claim:
    """A draft of the next version, on what the month shows now. Asking again finds it."""
    claim = Claim.unscoped.get(pk=claim.pk)
    if made := claim.replaced_by:
        return made
    grounds, newest = _due_again(claim), claim.versions[0]
    draft = next_version(newest, reason=reason, user=user) if newest.was_sent else newest

    def finish(draft: Claim) -> None:
        # A month has one unsent version at most, so one that was withdrawn is taken up again.
        reinstate(draft, reason=reason, user=user)
        log_activity(user, "corrected", claim, f"Reissued as {draft.number}. {reason}")

    if made := write_draft(draft, *grounds, finish):
        return made
    raise NotYetError


def _due_again(claim: Claim) -> tuple[Statement | None, Overcharge | None]:
    statement, due = (
        claim.contract.statements.filter(month=claim.month).first(),
        due_in(claim.contract, claim.month),
    )
    if not claim.was_sent:
        cause = msg("claim.follows", "An unsent claim follows its statement by itself.")
    elif not claim.is_stale:
        cause = msg("claim.current", "This claim agrees with the month's current statement.")
    elif statement and statement.is_stale and not statement.withdrawn:
        cause = msg("claim.statement_stale", "Draw up the month's statement again first.")
    elif not any(due):
        cause = msg("claim.no_credit", "This month no longer shows a credit. Withdraw the claim.")
    else:
        return due
    raise ClashError(cause)

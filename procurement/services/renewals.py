"""Reminds the buyer of a contract's end, records the decision, and starts the next tender."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, count

from django.db import transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.mail import site_url
from clustervet.accounts.models import Alert, User
from clustervet.errors import InputError
from clustervet.i18n.messages import Message, msg
from clustervet.jobs.alerts import queue_alerts
from procurement.models import Contract, Renewal, Tender
from procurement.renewal.deadline import PASSED, Deadline
from procurement.services.contract_lock import lock_standing
from procurement.services.invitations import invite
from procurement.services.renewal_briefs import request_brief
from procurement.services.tenders import save_tender
from procurement.terms.tender import TenderTerms


def deadline_of(contract: Contract) -> Deadline:
    return Deadline.of(contract.latest_terms.inputs.bid.renewal, contract.term_ends_on)


def renewal_of(contract: Contract) -> Renewal:
    """Unsaved until something is recorded on it."""
    ends_on = contract.term_ends_on
    kept = (each for each in contract.renewals.all() if each.term_ends_on == ends_on)
    return next(kept, None) or Renewal(contract=contract, term_ends_on=ends_on)


def reminder_due(contract: Contract, now: datetime | None = None) -> int | None:
    """How many days ahead it is, or `PASSED`. None once the buyer has decided."""
    if contract.is_withdrawn or contract.ended_on:
        return None
    step = deadline_of(contract).reminder_due(contract.today(now))
    undecided = step and renewal_of(contract).decision == Renewal.Decision.UNDECIDED
    return step if undecided else None


def remind_of_renewals(now: datetime | None = None) -> None:
    """Once at each step. The first also has a brief drawn up, if there is none."""
    running = Contract.unscoped.filter(withdrawn_at=None, ended_on=None)
    for contract in running.select_related("owner", "snapshot").iterator():
        if not (step := reminder_due(contract, now)):
            continue
        deadline = deadline_of(contract)
        queue_alerts(
            contract.owner.members.select_related("organisation"),
            owner=contract.owner,
            topic=Alert.Topic.RENEWAL,
            event=f"{contract.pk}/{deadline.notice_by or deadline.ends_on}/{step}",
            subject=_subject(contract, deadline, step),
            body=[
                deadline.in_words(contract.today(now)),
                msg(
                    "alert.renewal_body",
                    "Read the brief, start the next tender, or record your decision, which stops "
                    "these reminders: {url}",
                    url=site_url(f"/contracts/{contract.pk}/renewal/"),
                ),
            ],
        )
        if not contract.briefs.exists():
            request_brief(contract)


def _subject(contract: Contract, deadline: Deadline, step: int) -> Message:
    facts = {
        "name": " ".join(contract.title.split()),
        "day": deadline.notice_by or deadline.ends_on,
    }
    if step == PASSED:
        return msg(
            "alert.renewal_passed", "The last day for notice under {name} was {day}", **facts
        )
    if deadline.notice_by:
        return msg("alert.renewal", "Decide by {day} whether to renew {name}", **facts)
    return msg("alert.term_ends", "The term of {name} ends on {day}", **facts)


@transaction.atomic
def record_decision(contract: Contract, decision: str, *, user: User | None) -> Renewal:
    """It tells the provider nothing."""
    if decision not in Renewal.Decision.values:
        raise InputError(msg("renewal.decision", "Choose one of those listed."), place="decision")
    lock_standing(contract)
    renewal = renewal_of(contract)
    if renewal.decision != decision:
        renewal.decision = decision
        renewal.save()
        log_activity(user, "changed", renewal, f"{renewal.get_decision_display()}.")
    return renewal


@transaction.atomic
def start_next_tender(contract: Contract, *, user: User | None) -> tuple[Tender, bool]:
    """The tender, and whether it is new. The provider is invited, and sent nothing."""
    lock_standing(contract)
    renewal = renewal_of(contract)
    if renewal.next_tender:
        return renewal.next_tender, False
    terms = _next_terms(contract)
    renewal.next_tender = tender = save_tender(Tender(owner=contract.owner), terms, user=user)
    renewal.save()
    if contract.cluster.provider.invented == terms.invented:
        invite(tender, [contract.cluster.provider], user=user)
    return tender, True


def _next_terms(contract: Contract) -> TenderTerms:
    """The same need and rules, less whatever was true only of the last tender."""
    signed = contract.latest_terms
    last, bid = signed.inputs.tender, signed.inputs.bid
    start = max(contract.last_day + timedelta(days=1), contract.today())
    need = replace(last.need, start=start, ramp=())
    if not need.reference_gpu:
        need = replace(need, gpus=signed.cost.gpus)
    if bid.cluster.gpu_model and not (need.gpu_models or need.reference_gpu):
        need = replace(need, gpu_models=(bid.cluster.gpu_model,))
    taken = set(Tender.objects.owned_by(contract.owner).values_list("title", flat=True))
    stem = f"{last.title[:160]}, from {start:%Y-%m}"
    titles = chain([stem], (f"{stem} ({number})" for number in count(2)))
    return replace(
        last,
        title=next(each for each in titles if each not in taken),
        reference=None,
        invented=last.invented or bid.invented,
        as_of=None,
        need=need,
        must_haves=replace(
            last.must_haves, delivery_by=last.must_haves.delivery_by and start, waivers=()
        ),
        award=replace(last.award, locked_on=None, changes=()),
        exchange_rates=(),
        need_changes=(),
    )

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from clustervet.accounts.activity import activity_on
from clustervet.errors import ClashError, InputError
from clustervet.files.storage import read_bytes
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Claim
from procurement.services import claim_corrections as mend
from procurement.services.acceptance import record_delivery
from procurement.services.claims import move_claim, remind_of_deadlines
from tests.procurement.contracts.deeds import WHY, amend, bad_april

SENT, PAID = date(2027, 5, 3), date(2027, 5, 20)


@pytest.fixture
def draft(signed):
    bad_april(signed)
    return Claim.unscoped.get()


@pytest.fixture
def sent(draft):
    return move_claim(draft, "sent", on=SENT)


def now(claim):
    run_until_idle()
    return Claim.unscoped.get(pk=claim.pk)


def reissued(claim, price):
    amend(claim.contract, terms__price__per_gpu_hour=price)
    mend.request_reissue(claim, **WHY)
    return now(claim).replaced_by


def figures(claim):
    return [each and each.amount for each in (claim.amount, claim.received, claim.outstanding)]


def test_a_reissued_claim_has_the_new_amount_less_what_was_paid(sent):
    letter = read_bytes(sent.pdf)
    move_claim(sent, "paid", on=PAID, amount=Decimal(200_000))
    second = reissued(sent, "2.5")
    assert (figures(second), second.number) == ([276_480, 200_000, 76_480], "2027-04/2-2")
    assert (now(sent).is_stale, read_bytes(now(sent).pdf), second.is_stale) == (True, letter, False)
    assert mend.reissue_claim(sent, **WHY) == second
    move_claim(second, "sent", on=PAID)
    assert move_claim(second, "paid", on=PAID).paid.amount == 76_480
    assert figures(reissued(second, "1")) == [110_592, 276_480, -165_888]


def test_a_changed_payment_rewrites_a_draft_and_outdates_a_sent_letter(sent):
    move_claim(sent, "paid", on=PAID, amount=Decimal(2000))
    second = reissued(sent, "2.5")
    mend.correct_payment(sent, amount=Decimal(20_000), **WHY)
    assert [each.carried.amount for each in now(second).letters.all()] == [20_000, 2000]
    assert "Paid: from 2,000.00 USD to 20,000.00 USD." in activity_on(sent, "corrected")[0].detail
    move_claim(second, "sent", on=PAID)
    mend.withdraw_payment(sent, **WHY)
    assert (now(sent).state, now(second).is_stale) == ("sent", True)
    assert figures(now(second)) == [276_480, 0, 276_480]


def test_a_payment_of_no_recorded_amount_leaves_the_balance_unknown(sent):
    Claim.unscoped.update(state="paid", settled_on=PAID)
    second = reissued(sent, "2.5")
    assert figures(second) == [276_480, None, None]
    move_claim(second, "sent", on=PAID)
    with pytest.raises(InputError, match="outstanding is unknown"):
        move_claim(second, "paid", on=PAID)


def test_a_payment_recorded_again_at_another_amount_is_a_clash(sent):
    for _ in range(2):
        assert move_claim(sent, "paid", on=PAID, amount=Decimal(5)).paid.amount == 5
    with pytest.raises(ClashError, match="other details"):
        move_claim(sent, "paid", on=PAID, amount=Decimal(50))


def test_a_claim_that_was_never_sent_follows_its_statement_again(sent):
    amend(sent.contract, terms__price__per_gpu_hour="2.5")
    for _ in range(2):
        mend.correct_claim(sent, state="draft", **WHY)
    claim = now(sent)
    assert (claim.state, claim.sent_on, claim.amount.amount) == ("draft", None, 276_480)
    assert activity_on(claim, "corrected").count() == 1


def test_the_letter_that_was_really_sent_can_be_named(draft):
    first = draft.letter
    amend(draft.contract, terms__price__per_gpu_hour="2.5")
    move_claim(draft, "sent", on=SENT)
    mend.correct_claim(draft, letter=first, **WHY)
    assert (now(draft).amount.amount, now(draft).is_stale) == (221_184, True)


def test_a_withdrawn_draft_sends_no_reminder_and_cannot_be_sent(draft):
    near = datetime(2027, 6, 28, tzinfo=UTC)
    mend.withdraw_claim(draft, **WHY)
    assert remind_of_deadlines(near) == 0
    with pytest.raises(ClashError, match="withdrawn"):
        move_claim(draft, "sent")
    mend.reinstate_claim(draft, **WHY)
    assert remind_of_deadlines(near) == 1


def test_a_dropped_draft_keeps_its_letter_and_returns_with_its_month(draft):
    tranche, letter = draft.contract.tranches.get(), draft.letter
    record_delivery(tranche, date(2027, 5, 2))
    assert (now(draft).state, now(draft).letter) == ("dropped", letter)
    record_delivery(tranche, date(2027, 1, 1))
    assert (now(draft).state, now(draft).letter) == ("draft", letter)


def test_only_an_outdated_claim_on_a_month_with_a_credit_is_reissued(sent):
    with pytest.raises(ClashError, match="agrees with"):
        mend.request_reissue(sent, **WHY)
    amend(sent.contract, terms__sla__credit_steps=[{"below_percent": 90, "credit_percent": 30}])
    with pytest.raises(ClashError, match="no longer shows a credit"):
        mend.request_reissue(sent, **WHY)

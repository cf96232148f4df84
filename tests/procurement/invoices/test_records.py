"""An invoice counts once, can be put right, and takes its claim with it."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from io import BytesIO

import pytest
from pypdf import PdfReader

from clustervet.errors import ClashError
from clustervet.i18n.messages import msg
from clustervet.jobs.embedded import run_until_idle
from procurement.models.invoices import check_of
from procurement.rendering.statement import render_claim
from procurement.services import invoices
from procurement.services.claim_corrections import reissue_claim
from procurement.services.claims import move_claim
from procurement.services.statement_corrections import withdraw_statement
from ratings.readers.prometheus import STEP_NOTE
from tests.procurement.contracts.deeds import WHY, bad_april
from tests.procurement.invoices.billing import bill, claimed, found, gpus, line, sign, upload

DEAR = (
    "Invoice,Description,Month,Quantity,Unit price,Amount\nINV-7,GPUs,2027-04,368640,2.05,755712\n"
)
CREDIT, OVER, SENT = 221_184, 18_432, date(2027, 5, 10)


@pytest.fixture
def contract(procurer):
    return sign(procurer)


def do(service, *arguments, **options):
    service(*arguments, **WHY, **options)
    run_until_idle()


def test_the_same_invoice_counts_once_however_it_comes(contract):
    [(first, new)] = upload(contract, DEAR)
    assert new
    assert upload(contract, DEAR.replace(",", ";")) == [(first, False)]
    assert bill(contract, gpus(price=2.05), number="inv 7") == first
    with pytest.raises(ClashError, match="other lines"):
        bill(contract, gpus(), number="INV-7")
    with pytest.raises(ClashError, match="charges the same for the same days"):
        bill(contract, gpus(price=2.05), line("VAT", 9), number="7")
    assert claimed(contract) == {4: OVER}

    bill(contract, gpus(price=2.05), number="INV-8", anyway=True)
    assert claimed(contract) == {4: OVER + 755_712}


def test_a_file_with_one_bad_invoice_records_none(contract):
    upload(contract, DEAR)
    with pytest.raises(ClashError):
        upload(
            contract,
            DEAR.replace("INV-7", "INV-6").replace("-04", "-03") + "INV-7,GPUs,2027-05,,,9\n",
        )
    assert contract.invoices.count() == 1


def test_a_wrong_invoice_is_corrected_withdrawn_and_reinstated(contract):
    [(invoice, _)] = upload(contract, DEAR)
    do(invoices.correct_line, invoice, 1, unit_price=Decimal("2.01"), amount=None)
    assert claimed(contract) == {4: 3686.4}
    [finding] = contract.claims.get().overcharge.findings
    assert finding.places == ["Invoice INV-7: invoice.csv, row 2, as corrected"]
    assert upload(contract, DEAR) == [(invoice, False)]

    do(invoices.withdraw_invoice, invoice)
    assert (claimed(contract), found(contract)) == ({}, [])
    [(again, new)] = upload(contract, DEAR)
    assert (new, claimed(contract)) == (True, {4: OVER})
    with pytest.raises(ClashError, match="Withdraw it first"):
        do(invoices.reinstate_invoice, invoice)
    do(invoices.withdraw_invoice, again)
    do(invoices.reinstate_invoice, invoice)
    assert claimed(contract) == {4: 3686.4}
    letters = contract.claims.get().letters.all()
    assert {float(each.amount.amount) for each in letters} == {OVER, 3686.4}


def test_an_overcharge_and_a_credit_share_a_claim_and_each_outlasts_the_other(contract):
    statement, invoice = bad_april(contract), bill(contract, gpus(price=2.05))
    assert claimed(contract) == {4: CREDIT + OVER}
    do(invoices.withdraw_invoice, invoice)
    assert claimed(contract) == {4: CREDIT}
    do(invoices.reinstate_invoice, invoice)
    do(withdraw_statement, statement)
    assert claimed(contract) == {4: OVER}
    assert (contract.claims.get().number, contract.claims.get().claim_by) == ("2027-04/B", None)


def test_an_overcharge_after_a_paid_claim_drafts_its_next_version(contract):
    bad_april(contract)
    move_claim(move_claim(contract.claims.get(), "sent", on=SENT), "paid", on=SENT)
    invoice = bill(contract, gpus(price=2.05))
    draft, sent = contract.claims.all()
    assert (sent.amount.amount, draft.amount.amount) == (CREDIT, CREDIT + OVER)
    assert (draft.outstanding.amount, draft.claim_by) == (OVER, None)
    do(invoices.withdraw_invoice, invoice)
    contract.refresh_from_db()
    assert [(c.state, c.is_stale) for c in contract.claims.all() if c.stands] == [("paid", False)]


def test_a_credit_does_not_lapse_behind_a_claim_that_was_sent_for_an_overcharge(contract):
    bill(contract, gpus(price=2.05))
    move_claim(contract.claims.get(), "sent", on=SENT)
    bad_april(contract)
    draft = contract.claims.first()
    assert (draft.state, draft.amount.amount) == ("draft", CREDIT + OVER)
    assert draft.claim_by == date(2027, 6, 29)


def test_a_sent_claim_is_outdated_by_a_correction_and_reissued(contract):
    invoice = bill(contract, gpus(price=2.05))
    sent = move_claim(contract.claims.get(), "sent", on=SENT)
    do(invoices.correct_line, invoice, 1, unit_price=Decimal("2.1"), amount=None)
    sent = type(sent).unscoped.get(pk=sent.pk)
    assert (sent.is_stale, sent.amount.amount) == (True, OVER)
    assert reissue_claim(sent, **WHY).amount.amount == 2 * OVER


def test_a_credit_note_shrinks_a_draft_and_pays_a_claim_that_was_sent(contract):
    bill(contract, gpus(price=2.05))
    bill(contract, line("GPU price correction", -432), issued_on=date(2027, 5, 5))
    assert claimed(contract) == {4: 18_000}
    move_claim(contract.claims.get(), "sent", on=SENT)
    bill(contract, line("GPU price correction", -18_000), issued_on=date(2027, 5, 20))
    assert found(contract) == [("price", "over", 18_000), ("settlement", "apart", None)]
    assert not contract.claims.get().is_stale


def test_a_granted_credit_is_looked_for_on_later_invoices(procurer):
    contract = sign(procurer, sla__credits_paid_as="future-use")
    bad_april(contract)
    move_claim(move_claim(contract.claims.get(), "sent", on=SENT), "paid", on=SENT)
    bill(contract, line("SLA credit", -200_000, month=5), issued_on=date(2027, 6, 1))
    assert check_of(contract).uncredited.amount == CREDIT - 200_000


def test_the_letter_gives_each_difference_and_the_sum_of_both_parts(contract):
    statement = bad_april(contract).contents
    upload(contract, DEAR)
    step = msg(STEP_NOTE, "Sampled every five minutes.")
    sampled = replace(statement, files=tuple(replace(f, notes=(step,)) for f in statement.files))
    overcharge = contract.claims.get().overcharge

    def letter(month):
        pdf = render_claim(month, overcharge=overcharge, number="1", buyer="Us", log_lines={})
        return " ".join(" ".join(p.extract_text() for p in PdfReader(BytesIO(pdf)).pages).split())

    alone, both = letter(None), letter(sampled)
    assert "We claim $18,432.00" in alone
    assert "We claim $239,616.00" in both
    assert all("Invoice INV-7: invoice.csv, row 2" in text for text in (alone, both))
    assert "Sampled every five minutes. Prometheus’s lines" in both

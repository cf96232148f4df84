from dataclasses import replace
from datetime import UTC, date, datetime

import pytest
from django.core import mail

from clustervet.errors import ClashError, InputError
from clustervet.files.storage import read_bytes
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Claim, Contract, Tender
from procurement.services.acceptance import record_delivery
from procurement.services.awards import record_award
from procurement.services.claims import move_claim, remind_of_deadlines
from procurement.services.contracts import contract_from_award, enter_contract
from procurement.services.dossiers import issue_dossier
from procurement.services.inputs import inputs_for
from procurement.services.statements import current_statements, issue_statement, request_statement
from procurement.services.tenders import record_bid, save_tender
from ratings.scoring.admissible import reliability_of
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from tests.procurement.builders import bid_inputs
from tests.procurement.contracts.uploads import table, upload
from tests.support import make_bid, make_cluster


@pytest.fixture(autouse=True)
def _plain_reports(monkeypatch):
    def render(statement, **options):
        return repr((statement.charges, options)).encode()

    monkeypatch.setattr("procurement.rendering.statement.render_statement", render)
    monkeypatch.setattr("procurement.rendering.statement.render_claim", render)


@pytest.fixture
def contract(procurer):
    inputs = bid_inputs()
    return enter_contract(
        procurer.organisation,
        inputs.tender,
        inputs.bid,
        signed_on=date(2026, 12, 10),
        cluster=make_cluster(),
    )


def bad_month(contract, month, *, note=""):
    """One node is down for 20 days, which is 1.04% of a 30-day month's node-hours."""
    row = f"n{month},Xid 79{note},2027-{month:02}-02T00:00:00Z,2027-{month:02}-22T00:00:00Z"
    hints = Hints(
        nodes=64,
        watched_from=date(2027, month, 1),
        watched_to=date(2027, month + 1, 1),
        supplied_by="buyer",
    )
    content = f"node,cause,occurred_at,recovered_at\n{row}\n".encode()
    add_evidence(contract.fleet, content, name=f"{month}.csv", hints=hints, owner=contract.owner)
    run_until_idle()
    job = request_statement(contract, date(2027, month, 1))
    run_until_idle()
    job.refresh_from_db()
    assert job.status == "done", job.error
    return contract.statements.get(pk=job.result["statement"])


@pytest.mark.usefixtures("quick_pdfs")
def test_an_award_becomes_one_contract_with_the_terms_as_signed(procurer):
    bid = make_bid(procurer)
    issue_dossier(bid)
    award = record_award(bid, reason="The only bid.", by=procurer)
    signed = replace(bid.revision.terms, attestations=("SOC 2",))
    contract = contract_from_award(award, signed_on=date(2026, 12, 10), terms=signed)
    assert contract_from_award(award, signed_on=date(2026, 12, 10), terms=signed) == contract
    with pytest.raises(ClashError, match="already has a contract"):
        contract_from_award(award, signed_on=date(2026, 12, 11), terms=signed)
    assert Contract.unscoped.get().baseline.inputs.bid == signed
    assert [(t.nodes, t.due_on) for t in contract.tranches.all()] == [(8, date(2027, 2, 1))]


def test_a_log_sent_twice_counts_once_and_drafts_one_claim_that_quotes_it(contract):
    first = bad_month(contract, 4)
    assert bad_month(contract, 4) == first
    reworded = bad_month(contract, 4, note=" again")
    assert reworded.availability_percent == first.availability_percent == pytest.approx(98.958333)
    claim = Claim.unscoped.get()
    assert (claim.statement, str(claim.statement.credit.amount)) == (reworded, "221184.00")
    assert b"n4,Xid 79,2027-04-02T00:00:00Z" in read_bytes(claim.pdf)


def test_a_claim_moves_in_order_and_is_not_rewritten_once_sent(contract):
    sent_on = bad_month(contract, 4)
    claim = Claim.unscoped.get()
    with pytest.raises(InputError, match="this one is draft"):
        move_claim(claim, "paid")
    move_claim(claim, "sent", on=date(2027, 5, 3))
    bad_month(contract, 4, note=" again")
    assert move_claim(claim, "paid", on=date(2027, 6, 1)).statement == sent_on


def test_reminders_come_once_at_each_step_and_stop_when_it_is_sent(contract, procurer):
    procurer.email = "procurer@example.invalid"
    procurer.save()
    bad_month(contract, 4)

    def mails_by(day):
        remind_of_deadlines(datetime(2027, 6, day, tzinfo=UTC))
        run_until_idle()
        return len(mail.outbox)

    assert [mails_by(day) for day in (14, 15, 16, 22, 23)] == [0, 1, 1, 2, 2]
    assert "29 Jun 2027" in mail.outbox[0].subject
    move_claim(Claim.unscoped.get(), "sent", on=date(2027, 6, 23))
    assert mails_by(28) == 2


def test_a_reminder_does_not_call_an_outdated_draft_ready(contract, procurer):
    procurer.email = "procurer@example.invalid"
    procurer.save()
    bad_month(contract, 4)
    upload(contract, table(("n9", "04-25T00:00", "04-28T00:00")))
    remind_of_deadlines(datetime(2027, 6, 28, tzinfo=UTC))
    run_until_idle()
    [sent] = mail.outbox
    assert "The draft claim is outdated" in " ".join(sent.body.split())
    assert "ready to send" not in sent.body


def test_a_month_drawn_up_late_still_counts_towards_termination(contract):
    bad_month(contract, 2)
    assert not bad_month(contract, 4).may_terminate
    bad_month(contract, 3)
    assert [each.may_terminate for each in current_statements(contract)] == [True, False, False]


def test_a_month_that_comes_back_keeps_the_providers_figure(contract):
    bad_month(contract, 4)
    issue_statement(contract, date(2027, 4, 1), provider_percent=99.9)
    for day in (date(2027, 5, 2), date(2027, 4, 11)):
        record_delivery(contract.tranches.get(), day)
        run_until_idle()
    april = Claim.unscoped.get().statement
    assert (april.withdrawn, april.provider_percent) == (False, 99.9)
    # The node was down for 11 of the 20 days in service.
    assert april.availability_percent == pytest.approx(100 - 100 * 11 / (20 * 64))
    assert april.credit.amount == 20 * 24 * 512 * 2 * 30 / 100


@pytest.mark.parametrize("rendering", ["render_statement", "render_claim"])
def test_a_month_withdrawn_while_it_is_rendered_stays_withdrawn(contract, monkeypatch, rendering):
    bad_month(contract, 4)

    def deliver_late(statement, **options):
        record_delivery(contract.tranches.get(), date(2027, 5, 2))
        return b"A PDF"

    monkeypatch.setattr(f"procurement.rendering.statement.{rendering}", deliver_late)
    request_statement(contract, date(2027, 4, 1), provider_percent=99.9)
    run_until_idle()
    assert not contract.statements.filter(withdrawn=False).exists()
    assert Claim.unscoped.get().state == "dropped"


def test_observed_faults_feed_the_owners_next_dossier_and_nobody_elses(contract, outsider):
    bad_month(contract, 4)
    inputs, as_of = bid_inputs(), date(2027, 6, 1)

    def faults_known_to(owner):
        tender = save_tender(Tender(owner=owner), inputs.tender)
        bid = record_bid(tender, "again", inputs.bid, cluster=contract.cluster)
        known = reliability_of(inputs_for(bid.revision, as_of).evidence, as_of)
        return known.counted_faults, known.repair_hours and known.repair_hours.value

    assert faults_known_to(contract.owner) == (1, 480)
    assert faults_known_to(outsider.organisation) == (0, None)
    assert gather(contract.cluster).incidents == ()

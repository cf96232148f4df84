"""Outdated dossiers, what moved, locked weights and the award."""

import io
from dataclasses import replace

import pytest
from django.utils import timezone
from openpyxl import load_workbook

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import Message
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Tender
from procurement.rendering.workbooks import comparison_workbook, questions_workbook
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_comparison, issue_dossier
from procurement.services.tenders import save_tender
from procurement.terms.tender import AwardRule, Weights
from ratings.services.evidence import add_evidence
from tests.support import BID_TOML, INCIDENTS, bearer, make_bid, make_cluster

pytestmark = pytest.mark.usefixtures("quick_pdfs")


def causes(dossier):
    run_until_idle()
    dossier.refresh_from_db()
    assert dossier.is_stale == bool(dossier.stale_causes)
    return dossier.stale_causes


def test_new_terms_outdate_a_dossier_and_the_next_says_what_moved(procurer):
    first = issue_dossier(make_bid(procurer))
    assert causes(first) == []
    bid = make_bid(procurer, toml=BID_TOML.replace("2.5", "2.25"))
    assert causes(first) == ["terms"]

    second = issue_dossier(bid)
    moved = [str(schema.load(Message, change)) for change in second.changes]
    assert "Headline price: from $2.50 to $2.25." in moved
    assert any("from 2.5 to 2.25. Better by $" in each for each in moved)
    assert (causes(first), causes(second)) == (["superseded"], [])


def test_a_first_score_moves_from_unknown_and_not_from_zero(procurer):
    bid = make_bid(procurer)
    issue_dossier(bid)
    add_evidence(bid.cluster, INCIDENTS, name="faults.csv", owner=procurer.organisation)
    run_until_idle()
    moved = [str(schema.load(Message, change)) for change in issue_dossier(bid).changes]
    assert any(text.startswith("Proven score: from unknown to ") for text in moved)


def test_only_evidence_that_the_buyer_can_see_outdates_its_dossier(procurer, outsider):
    cluster = make_cluster()
    dossier = issue_dossier(make_bid(procurer, cluster=cluster))
    add_evidence(cluster, INCIDENTS, name="theirs.csv", owner=outsider.organisation)
    assert causes(dossier) == []
    add_evidence(cluster, INCIDENTS, name="shared.csv")
    assert causes(dossier) == ["evidence"]


def test_the_server_confirms_a_hash_to_the_organisation_alone(client, procurer, outsider):
    sha256 = issue_dossier(make_bid(procurer)).pdf.sha256

    def issued(user, asked):
        return client.get(f"/api/v1/issued/{asked}/", headers=bearer(user)).json()["issued"]

    assert issued(procurer, sha256)
    assert not issued(procurer, "0" * 64)
    assert not issued(outsider, sha256)


def test_the_first_bid_locks_the_weights_and_a_later_change_cannot_be_hidden(procurer):
    make_bid(procurer)
    tender = Tender.unscoped.get()
    assert tender.terms.award.locked_on == timezone.localdate()
    changed = replace(tender.terms, award=AwardRule(weights=Weights(cost=50, rating=15)))
    save_tender(tender, changed, user=procurer, reason="The budget was cut.")
    save_tender(tender, changed, user=procurer)

    (change,) = tender.terms.award.changes
    assert (change.by, change.weights.cost, tender.terms.award.weights.cost) == ("procurer", 40, 50)
    shown = " ".join(map(str, issue_comparison(tender).contents.award_rule))
    assert "cost 40, rating 25" in shown
    assert "The budget was cut." in shown


def test_an_award_needs_a_reason_and_a_current_dossier_and_is_made_once(procurer):
    issue_dossier(make_bid(procurer))
    bid = make_bid(procurer, toml=BID_TOML.replace("2.5", "2.25"))
    with pytest.raises(InputError, match="current dossier"):
        record_award(bid, reason="Cheapest.", by=procurer)
    current = issue_dossier(bid)
    with pytest.raises(InputError, match="Say why"):
        record_award(bid, reason=" ", by=procurer)
    award = record_award(bid, reason="Cheapest.", by=procurer)
    assert (award.dossier, award.decided_by) == (current, procurer)
    with pytest.raises(InputError, match="already"):
        record_award(bid, reason="Again.", by=procurer)


def test_a_name_is_never_a_formula_and_the_questions_hold_no_price(procurer):
    bid = make_bid(procurer, toml=BID_TOML.replace("Invented Bidder", "=1+1"))
    book = load_workbook(io.BytesIO(comparison_workbook(issue_comparison(bid.tender).contents)))
    named = [cell for sheet in book for row in sheet for cell in row if "1+1" in str(cell.value)]
    assert {cell.data_type for cell in named} == {"s"}
    summary = dict(book["Summary"].values)
    assert summary["Amounts in USD\nInvented example: not a real company or offer"] == "=1+1"
    assert summary["Headline price per GPU-hour"] == 2.5
    assert summary["Peak unsecured prepayment"] == "unknown"

    snapshot = issue_dossier(bid).contents
    rows = list(load_workbook(io.BytesIO(questions_workbook(snapshot))).active.values)
    assert len(rows) == len(snapshot.questions) + 1 > 10
    assert "$" not in repr(rows)

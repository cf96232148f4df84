"""Every kind of document is issued, and goes stale, in the same way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import pytest

from clustervet import schema
from clustervet.intake import registry
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.services import NotYetError, enqueue
from procurement.models import Claim, Contract
from procurement.services.acceptance import issue_report, record_delivery
from procurement.services.contracts import enter_contract
from procurement.services.dossiers import issue_comparison, issue_dossier
from procurement.services.statements import issue_statement
from ratings.models import Answer, Cluster, Incident
from ratings.services.evidence import add_evidence, correct_evidence, request_reading
from ratings.services.removal import remove_evidence, restore_evidence
from tests.procurement.builders import bid_inputs
from tests.support import BID_TOML, bearer, make_bid, make_cluster

APRIL = date(2027, 4, 1)
KINDS = ("dossier", "comparison", "acceptance", "statement")


@pytest.fixture(autouse=True)
def _blank_pdfs(monkeypatch):
    for name in (*(f"{kind}.render_{kind}" for kind in KINDS), "statement.render_claim"):
        monkeypatch.setattr(f"procurement.rendering.{name}", lambda *_, **__: b"%PDF-")


@pytest.fixture
def contract(procurer, every_day_has_come):
    inputs = bid_inputs()
    signed_on = date(2026, 12, 10)
    return enter_contract(procurer.organisation, inputs.tender, inputs.bid, signed_on=signed_on)


def add_log(cluster, month=4, node="n1", year=2027):
    """One node is down for 20 days."""
    row = f"{node},Xid 79,{year}-{month:02}-02T00:00:00Z,{year}-{month:02}-22T00:00:00Z"
    hints = Hints(nodes=64, watched_from=date(year, month, 1), watched_to=date(year, month + 1, 1))
    content = f"node,cause,occurred_at,recovered_at\n{row}\n".encode()
    receipt = add_evidence(cluster, content, name=f"{node}.csv", hints=hints, owner=cluster.owner)
    run_until_idle()
    return receipt.evidence


def causes(document):
    run_until_idle()
    document.refresh_from_db()
    assert document.is_stale == bool(document.stale_causes)
    return document.stale_causes


@dataclass
class Kind:
    name: str
    issue: Callable
    cluster: Cluster
    api: str
    page: str
    #: Of logs that bear on it.
    year: int = 2027


@pytest.fixture(params=KINDS)
def kind(request, procurer):
    name = request.param
    if name in ("dossier", "comparison"):
        bid = make_bid(procurer)
        issue, page = {
            "dossier": (lambda: issue_dossier(bid), f"bids/{bid.pk}"),
            "comparison": (lambda: issue_comparison(bid.tender), f"{bid.tender_id}/compare"),
        }[name]
        return Kind(name, issue, bid.cluster, f"{name}s", f"/tenders/{page}/", 2026)
    contract = request.getfixturevalue("contract")
    tranche = contract.tranches.get()
    if name == "acceptance":
        issue, page = lambda: issue_report(tranche, as_of=APRIL), "/contracts/reports/{}/"
        return Kind(name, issue, tranche.tests, "acceptance-reports", page)
    issue, page = lambda: issue_statement(contract, APRIL), "/contracts/statements/{}/"
    return Kind(name, issue, contract.fleet, "statements", page)


def test_new_evidence_makes_it_stale_until_that_is_undone_or_it_is_superseded(
    kind, procurer, client
):
    first = kind.issue()
    client.force_login(procurer)

    def shown():
        run_until_idle()
        told = client.get(f"/api/v1/{kind.api}/{first.pk}/", headers=bearer(procurer)).json()
        assert bool(told["outdated_at"]) == bool(told["outdated_by"])
        # The list of versions below says why each was issued.
        page = client.get(kind.page.format(first.pk)).text.partition(">Version ")[0]
        return told["outdated_by"], "The evidence changed." in page

    assert shown() == ([], False)
    log = add_log(kind.cluster, year=kind.year)
    assert shown() == (["evidence"], True)
    remove_evidence(log, user=procurer, reason="Another site.")
    assert shown() == ([], False)
    assert kind.issue() == first
    restore_evidence(log, user=procurer, reason="It was this site.")
    second = kind.issue()
    assert (second.version, causes(second)) == (2, [])
    assert shown() == (["superseded"], False)


def test_what_changes_while_it_is_rendered_is_not_issued(kind, monkeypatch):
    def render(*_, **__):
        add_log(kind.cluster, year=kind.year)
        return b"%PDF-"

    monkeypatch.setattr(f"procurement.rendering.{kind.name}.render_{kind.name}", render)
    with pytest.raises(NotYetError):
        kind.issue()
    issued = kind.issue()
    assert (issued.version, issued.is_stale) == (1, False)


def test_a_number_taken_while_it_is_rendered_is_not_used_twice(kind, monkeypatch):
    twins = []

    def render(*_, **__):
        if not twins:
            twins.append(None)
            twins.append(kind.issue())
        return b"%PDF-"

    monkeypatch.setattr(f"procurement.rendering.{kind.name}.render_{kind.name}", render)
    with pytest.raises(NotYetError):
        kind.issue()
    assert kind.issue() == twins[1]


def test_a_corrected_calculation_outdates_nothing_and_gives_a_new_version(procurer, monkeypatch):
    bid = make_bid(procurer)
    first = issue_dossier(bid), issue_comparison(bid.tender)
    later = first[0].contents.calculation_version + 1
    for module in ("assessment.assess", "comparison.ranking"):
        monkeypatch.setattr(f"procurement.{module}.CALCULATION_VERSION", later)
    enqueue("procurement.review_documents", {}, title="Daily")
    assert [causes(each) for each in first] == [[], []]
    assert (issue_dossier(bid).version, issue_comparison(bid.tender).version) == (2, 2)


def test_a_file_read_again_counts_only_if_something_else_is_found(procurer, monkeypatch):
    bid = make_bid(procurer)
    log, read = add_log(bid.cluster), registry.read_file
    dossier = issue_dossier(bid)

    def by_a_newer_reader(*file, **options):
        return tuple(replace(each, reader_version=99) for each in read(*file, **options))

    monkeypatch.setattr(registry, "read_file", by_a_newer_reader)
    request_reading(log)
    assert causes(dossier) == []
    # As if the older reader had missed the recovery.
    Incident.objects.owned_by(procurer.organisation).update(recovered_at=None)
    request_reading(log)
    assert causes(dossier) == ["evidence"]


def test_a_change_that_moves_nothing_leaves_the_version_standing(contract):
    log = add_log(contract.fleet)
    statement = issue_statement(contract, APRIL)
    hints = schema.load(Hints, log.hints | {"storage_tier": "shared"})
    correct_evidence(log, hints, reason="A slip.", user=None)
    assert causes(statement) == ["evidence"]
    assert issue_statement(contract, APRIL) == statement
    assert causes(statement) == []


def test_a_comparison_names_what_changed_and_each_language_has_its_own_newest(procurer):
    cluster = make_cluster()
    tender = make_bid(procurer, cluster=cluster).tender
    english, korean = issue_comparison(tender), issue_comparison(tender, language="ko")
    assert (korean.version, causes(english), causes(korean)) == (2, [], [])
    make_bid(procurer, "second", toml=BID_TOML.replace("Bidder", "Rival"))
    assert causes(english) == ["bids"]
    third = issue_comparison(tender)
    Answer.objects.create(cluster=cluster, criterion="attestation", answer="no")
    enqueue("procurement.review_documents", {}, title="Daily")
    marks = [causes(each) for each in (english, korean, third)]
    assert marks == [["superseded"], ["bids", "rating"], ["rating"]]


def test_moving_a_bid_to_another_cluster_makes_its_dossier_stale(procurer):
    dossier = issue_dossier(make_bid(procurer))
    make_bid(procurer, cluster=make_cluster())
    assert causes(dossier) == ["terms"]


def test_a_statement_outlasts_the_next_months_logs_and_not_an_earlier_miss(contract, monkeypatch):
    add_log(contract.fleet)
    april = issue_statement(contract, APRIL)
    add_log(contract.fleet, month=5, node="n2")
    add_log(contract.fleet, month=3, node="n3")
    issue_statement(contract, date(2027, 5, 1))
    assert causes(april) == []
    monkeypatch.setattr("procurement.services.statements.queue_statement", lambda *_, **__: None)
    issue_statement(contract, date(2027, 3, 1))
    assert causes(april) == ["earlier_months"]


def test_a_change_to_the_contract_or_a_delivery_reaches_reports_and_statements(contract):
    tranche = contract.tranches.get()
    add_log(contract.fleet)
    report, april = issue_report(tranche, as_of=APRIL), issue_statement(contract, APRIL)
    Contract.objects.owned_by(contract.owner).update(reference="Corrected")
    enqueue("procurement.review_documents", {}, title="Daily")
    assert (causes(report), causes(april)) == (["contract"], ["contract"])
    Contract.objects.owned_by(contract.owner).update(reference="")
    tranche.refresh_from_db()
    record_delivery(tranche, date(2027, 5, 2))
    assert (causes(report), causes(april)) == (["delivery"], ["withdrawn"])
    record_delivery(tranche, date(2027, 3, 1))
    assert (causes(april), april.withdrawn) == ([], False)
    assert Claim.objects.owned_by(contract.owner).get().statement == april

"""Withdrawing and correcting a bid, cancelling a tender and undoing an award, by page and API."""

from dataclasses import replace
from datetime import date

import pytest

from clustervet.errors import ClashError
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Award, Bid, Comparison, Dossier, Tender
from procurement.services.awards import record_award, undo_award
from procurement.services.bids import correct_bid, withdraw_bid
from procurement.services.contracts import contract_from_award
from procurement.services.dossiers import issue_dossier, request_all
from procurement.services.tenders import add_bid, cancel_tender, record_bid, save_tender
from tests.doors import Log
from tests.support import BID_TOML, bearer, make_bid, make_cluster

_PAGES = {"bids": "/tenders/bids", "tenders": "/tenders", "awards": "/tenders/awards"}


@pytest.fixture
def bids(procurer, quick_pdfs):
    first = make_bid(procurer, "first")
    second = make_bid(procurer, "second", toml=BID_TOML.replace("Bidder", "Rival"))
    request_all(first.tender)
    run_until_idle()
    return first, second


@pytest.fixture
def api(client, procurer):
    headers = bearer(procurer)

    def post(path, **body):
        return client.post(f"/api/v1/{path}/", body, "application/json", headers=headers)

    return post


@pytest.fixture(params=["page", "api"])
def mend(request, client, procurer, api):
    """Sends a mend, runs its jobs, and returns what the user is told."""
    client.force_login(procurer)

    def send(kind, record, verb, **fields):
        fields = {"reason": "A slip."} | fields
        if request.param == "api":
            told = api(f"{kind}/{record.pk}/{verb}", **fields)
        else:
            typed = {name: value or "" for name, value in fields.items()}
            told = client.post(f"{_PAGES[kind]}/{record.pk}/{verb}/", typed, follow=True)
        run_until_idle()
        record.refresh_from_db()
        return told.text

    return send


def test_a_withdrawn_bid_leaves_the_comparison_and_keeps_its_dossier(bids, mend, client, api):
    (first, second), log = bids, Log()
    assert "blank" in mend("bids", first, "withdraw", reason=" ").replace("required", "blank")
    assert not first.is_withdrawn
    for _ in range(2):
        assert "A slip." in mend("bids", first, "withdraw")
    assert [entry[1] for entry in log.read()] == ["withdrew"]
    assert Comparison.unscoped.get().stale_causes == ["bids"]
    assert client.get(f"/tenders/dossiers/{first.latest_dossier.pk}.pdf").status_code == 200
    assert api("awards", bid=first.pk, reason="Cheapest.").status_code == 409
    with pytest.raises(ClashError, match="Reinstate it"):
        record_bid(first.tender, "first", second.revision.terms)

    mend("bids", first, "reinstate")
    assert not Comparison.unscoped.get().is_stale
    mend("bids", first, "withdraw")
    request_all(first.tender)
    run_until_idle()
    assert [bid.name for bid in Comparison.unscoped.first().contents.bids] == ["second"]


def test_with_every_bid_withdrawn_there_is_nothing_to_compare(bids, procurer, client, api):
    for bid in bids:
        withdraw_bid(bid, reason="Gone.", user=procurer)
    run_until_idle()
    assert api(f"tenders/{bid.tender_id}/comparison").status_code == 400
    client.force_login(procurer)
    assert "Every bid is withdrawn" in client.get(f"/tenders/{bid.tender_id}/").text


def test_a_cancelled_tender_is_closed_until_it_is_reopened(bids, mend, api):
    first, _ = bids
    tender, log = first.tender, Log()
    for _ in range(2):
        assert "A slip." in mend("tenders", tender, "cancel")
    assert api("awards", bid=first.pk, reason="Cheapest.").status_code == 409
    assert "Reopen it first" in mend("bids", first, "withdraw")
    assert not first.is_withdrawn
    mend("tenders", tender, "reopen")
    assert [entry[1] for entry in log.read()] == ["cancelled", "reopened"]
    assert api("awards", bid=first.pk, reason="Cheapest.").status_code == 201
    assert "Undo the award first" in mend("tenders", tender, "cancel")
    assert not tender.is_withdrawn


def test_an_older_copy_of_a_tender_cannot_change_it_once_cancelled(bids, procurer):
    older = Tender.unscoped.get()
    cancel_tender(bids[0].tender, reason="No budget.", user=procurer)
    with pytest.raises(ClashError, match="cancelled"):
        save_tender(older, replace(older.terms, title="Another"))


def test_an_award_is_undone_and_made_to_another_bid(bids, mend, api, procurer, client):
    first, second = bids
    award = record_award(first, reason="Cheapest.", by=procurer)
    assert api("awards", bid=first.pk, reason="Cheapest.").status_code == 200
    assert api("awards", bid=first.pk, reason="Nearest.").status_code == 409
    assert api("awards", bid=second.pk, reason="Cheapest.").status_code == 409
    assert "Undo the award first" in mend("bids", first, "withdraw")

    mend("awards", award, "undo")
    made = api("awards", bid=second.pk, reason="Cheapest.")
    assert made.status_code == 201
    # Undoing the first again must not touch the second.
    mend("awards", award, "undo")
    assert client.get(f"/api/v1/tenders/{first.tender_id}/").json()["award"] == made.json()["id"]
    listed = client.get("/api/v1/awards/").json()["results"]
    assert [(each["bid"], each["undone_by"]) for each in listed] == [
        (second.pk, None),
        (first.pk, "procurer"),
    ]
    with pytest.raises(ClashError, match="was undone"):
        contract_from_award(award, signed_on=date(2026, 12, 1))


@pytest.mark.parametrize(
    "over", [{"ended_on": date(2027, 3, 1)}, {"withdrawn_at": "2027-03-01 00:00Z"}]
)
def test_an_award_stands_while_its_contract_does(bids, procurer, over):
    award = record_award(bids[0], reason="Cheapest.", by=procurer)
    contract_from_award(award, signed_on=date(2026, 12, 1))
    with pytest.raises(ClashError, match="First withdraw that contract"):
        undo_award(award, reason="Wrong bid.", user=procurer)
    assert not Award.unscoped.get().is_withdrawn
    award.contracts.update(**over)
    undo_award(award, reason="Wrong bid.", user=procurer)
    assert Tender.unscoped.get().is_open


def test_a_mistyped_name_is_corrected(bids, mend):
    (first, _), log = bids, Log()
    # As 0.1.0 left it.
    grounds = {k: v for k, v in first.latest_dossier.grounds.items() if k != "terms/filed"}
    Dossier.unscoped.filter(bid=first).update(grounds=grounds)
    assert "ename this bid" in mend("bids", first, "correct", name="second", cluster=None)
    for name in ("first", "acme", "acme"):
        mend("bids", first, "correct", name=name, cluster=None)
    assert [entry[1] for entry in log.read()] == ["corrected"]
    assert first.latest_dossier.is_stale
    assert Comparison.unscoped.get().is_stale
    assert issue_dossier(first).number == "CV/acme/2"


def test_a_bid_under_the_wrong_cluster_is_filed_anew(procurer, mend, quick_pdfs):
    wrong, right = make_cluster("Invented Wrong"), make_cluster("Invented Right")
    bid = make_bid(procurer, "a", wrong, BID_TOML.replace('provider = "Invented Bidder"', ""))
    issue_dossier(bid)
    mend("bids", bid, "correct", name="a", cluster=right.pk)
    assert (bid.cluster, bid.bidder, bid.latest_dossier.is_stale) == (right, "Invented Right", True)
    mend("bids", bid, "correct", name="a", cluster=None)
    assert (bid.cluster.owner, bid.bidder) == (procurer.organisation, "Invented Right")


def test_a_correction_cannot_file_a_bid_with_a_rivals_documents(bids, procurer, api):
    first, second = bids
    shared = make_cluster()
    correct_bid(first, name="first", cluster=shared, reason="Listed.", user=procurer)
    told = api(f"bids/{second.pk}/correct", name="other", cluster=shared.pk, reason="Listed.")
    assert "share their documents" in told.text
    assert Bid.unscoped.get(pk=second.pk).name == "second"


def test_the_same_bid_sent_twice_with_no_name_is_one_bid(bids):
    tender, terms = bids[0].tender, replace(bids[0].revision.terms, provider="Invented Third")
    (bid, new), (again, renewed) = (add_bid(tender, "", terms) for _ in range(2))
    assert (again, new, renewed) == (bid, True, False)
    dearer = replace(terms, price=replace(terms.price, per_gpu_hour=terms.price.per_gpu_hour + 1))
    assert add_bid(tender, "", dearer)[0].name == "invented-third-2"

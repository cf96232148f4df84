"""The demo, as its three users find it."""

from django.test import Client

from clustervet.accounts.models import User
from procurement.models import RenewalBrief, Tender
from tests.support import bearer, make_cluster


def api(username):
    return Client(headers=bearer(User.objects.get(username=username)))


def test_the_buyer_has_a_dossier_on_each_bid_and_a_contract(demo):
    buyer = api("buyer")
    bids = buyer.get("/api/v1/bids/").json()["results"]
    assert {bid["name"] for bid in bids} >= {"beanstalk", "cheshire", "hare", "tortoise"}
    dossiers = buyer.get("/api/v1/dossiers/").json()["results"]
    assert len(dossiers) == 5
    assert all(buyer.get(each["pdf"]).getvalue().startswith(b"%PDF") for each in dossiers)
    assert buyer.get("/api/v1/contracts/").json()["count"] == 1


def test_the_other_buyer_shares_the_catalogue_and_not_the_tender(demo):
    other, added = api("other-buyer"), make_cluster()
    assert Tender.objects.owned_by(User.objects.get(username="buyer").organisation).exists()
    assert other.get("/api/v1/tenders/").json()["results"] == []
    assert other.get("/api/v1/ratings/").json()["count"] >= 12
    assert other.get(f"/api/v1/clusters/{added.pk}/").json()["name"] == "North"


def test_the_contract_has_an_overcharge_and_a_brief_against_the_index(demo):
    invoices = api("buyer").get("/api/v1/invoices/").json()["results"]
    assert [each["outcome"] for each in invoices] == ["over", "agrees", "agrees"]
    brief = RenewalBrief.unscoped.get()
    assert not brief.is_stale
    assert brief.contents.market.place.verdict

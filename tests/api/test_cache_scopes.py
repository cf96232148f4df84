"""After each kind of write, everyone's pages are as a fresh one would be, and no more are lost."""

import io
from datetime import date
from itertools import count
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from clustervet.accounts.models import User
from clustervet.jobs.embedded import run_until_idle
from pricing.services.quotes import import_quotes
from pricing.services.shortlist import published_market
from procurement.models import Contract
from procurement.services.contracts import enter_contract
from ratings.models import Cluster, Conflict, Dispute, Provider, ProviderAlias, Rating
from ratings.services.ratings import publish, rescore, withdraw
from ratings.services.uploads import submit_upload
from tests.procurement.builders import bid_inputs
from tests.support import INCIDENTS, make_bid, make_cluster

EVERYONE = {"ours", "theirs", "buyer", "root"}
OURS = {"ours", "root"}
_never_asked = count()


def rate(cluster, analyst):
    draft = rescore(cluster)
    return publish(draft, by=analyst, reviewed=draft.fingerprint)


def upload(cluster):
    submit_upload(cluster, [("faults.csv", io.BytesIO(INCIDENTS))], owner=cluster.owner)
    run_until_idle()


def sign(w, title="First"):
    inputs = bid_inputs(tender={"title": title})
    return enter_contract(w.owner, inputs.tender, inputs.bid, signed_on=date(2026, 1, 10))


def import_prices(w):
    path = w.folder / "quotes.csv"
    path.write_text(
        "date,provider,gpu,term_months,usd_per_gpu_hour\n2026-01-05,Invented Cloud,H100 SXM,0,2.5\n"
    )
    import_quotes(path, name=path.name, invented=True)


def rows(model, record):
    return model._base_manager.filter(pk=record.pk)


#: Each write, and whose pages it ends.
WRITES = {
    "signing in": (lambda w: Client().force_login(w.analyst), set()),
    "saving a user unchanged": (lambda w: w.analyst.save(), set()),
    "a new password": (lambda w: rows(User, w.analyst).update(password="!"), set()),
    "a new user": (lambda w: User.objects.create_user("newcomer"), set()),
    "a shared upload, with its draft": (lambda w: upload(w.shared), set()),
    "a private upload": (lambda w: upload(w.private), set()),
    "a price file": (import_prices, {"root"}),
    "a contract's title": (lambda w: rows(Contract, w.contract).update(title="Other"), set()),
    "a bid": (lambda w: make_bid(w.procurer), OURS),
    "a contract": (lambda w: sign(w, "Second"), OURS),
    "a private cluster's name": (lambda w: rows(Cluster, w.private).update(name="Other"), OURS),
    "deleting a private cluster": (lambda w: w.private.delete(), OURS),
    "a private provider's name": (
        lambda w: rows(Provider, w.private.provider).update(name="Other"),
        OURS,
    ),
    "a contract's fleet": (lambda w: rows(Contract, w.contract).update(fleet=w.private), OURS),
    "handing a cluster over": (
        lambda w: rows(Cluster, w.private).update(owner=w.outsider.organisation),
        OURS | {"theirs"},
    ),
    "sharing a cluster": (lambda w: rows(Cluster, w.private).update(owner=None), EVERYONE),
    "hiding a cluster": (lambda w: rows(Cluster, w.shared).update(owner=w.owner), EVERYONE),
    "an analyst's name": (lambda w: rows(User, w.analyst).update(last_name="Other"), EVERYONE),
    "an analyst's username": (lambda w: rows(User, w.analyst).update(username="o"), EVERYONE),
    "publishing": (lambda w: (upload(w.shared), rate(w.shared, w.analyst)), EVERYONE),
    "withdrawing": (lambda w: withdraw(w.rating, by=w.analyst, reason="Wrong."), EVERYONE),
    "back to a draft": (lambda w: rows(Rating, w.rating).update(status="draft"), EVERYONE),
    "an alias": (
        lambda w: ProviderAlias.objects.create(provider=w.shared.provider, name="Other"),
        EVERYONE,
    ),
    "a dispute": (lambda w: Dispute.objects.create(cluster=w.shared, statement="No."), EVERYONE),
    "ending a conflict": (lambda w: Conflict._base_manager.all().delete(), EVERYONE),
}


@pytest.fixture
def world(analyst, procurer, outsider, tmp_path):
    w = SimpleNamespace(analyst=analyst, procurer=procurer, outsider=outsider, folder=tmp_path)
    w.owner, w.shared = procurer.organisation, make_cluster()
    w.private = make_cluster("Invented Secret", name="secret", owner=w.owner)
    w.rating, w.contract = rate(w.shared, analyst), sign(w)
    Conflict.objects.create(provider=w.shared.provider, analyst=analyst, interest="Shares")
    return w


def pages(client, accept="application/json"):
    """The lists, and whether all of them were made afresh."""
    with CaptureQueriesContext(connection) as queries:
        found = [
            client.get(f"/api/v1/{name}/", headers={"Accept": accept}).json()
            for name in ("providers", "clusters", "ratings")
        ]
    return found, len(queries) > 2 * len(found)


@pytest.mark.parametrize("write", WRITES)
def test_a_write_ends_the_pages_that_show_it_and_no_others(write, world, as_user, buyer):
    root = User.objects.create_superuser("root")
    users = {"ours": world.procurer, "theirs": world.outsider, "buyer": buyer, "root": root}
    clients = {name: as_user(user) for name, user in users.items()}
    before = {name: pages(client)[0] for name, client in clients.items()}
    change, ended = WRITES[write]
    change(world)
    for name, client in clients.items():
        found, afresh = pages(client)
        assert afresh == (name in ended), name
        # An unheard-of media type is in no cache.
        assert pages(client, f"application/json; n={next(_never_asked)}") == (found, True), name
        assert afresh or found == before[name]


def test_a_user_who_changes_role_or_organisation_gets_the_pages_of_the_new_one(
    world, api, procurer, outsider
):
    def sees_secret():
        return "secret" in api.get("/api/v1/clusters/").text

    assert sees_secret()
    rows(User, procurer).update(organisation=outsider.organisation)
    assert not sees_secret()
    rows(User, procurer).update(organisation=world.owner, role="buyer")
    assert not sees_secret()
    rows(User, procurer).update(is_active=False, role="procurement")
    assert api.get("/api/v1/clusters/").status_code == 401


def test_the_shortlist_outlasts_private_work_and_follows_prices(world):
    market = published_market()
    Client().force_login(world.analyst)
    make_bid(world.procurer)
    upload(world.shared)
    assert published_market() is market
    import_prices(world)
    assert published_market() is not market

"""A dossier names no rival, and is the same whoever else bids."""

import csv
import json
import re
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.errors import InputError
from clustervet.paths import FIXTURES
from pricing.models import PublishedIndex, Rate
from pricing.services.quotes import import_quotes
from procurement.assessment.assess import assess_bid
from procurement.assessment.other_providers import OtherProviders
from procurement.models import Tender
from procurement.rendering import dossier
from procurement.services.inputs import inputs_for
from procurement.services.tenders import record_bid, save_tender
from ratings.models import Override, Provider
from ratings.services.shipped import load_shipped_catalogue
from tests.procurement.builders import AS_OF, bid_inputs
from tests.support import BID_TOML, make_cluster

OURS = bid_inputs()


@pytest.fixture
def tender(procurer):
    load_shipped_catalogue()
    return save_tender(Tender(owner=procurer.organisation), replace(OURS.tender, invented=False))


def bid_from(provider):
    return replace(OURS.bid, provider=provider)


def frozen(bid):
    return assess_bid(inputs_for(bid.revision, AS_OF))


def test_a_rival_that_is_also_a_yardstick_is_named_nowhere(tender, analyst, monkeypatch):
    cluster = make_cluster()
    Override.objects.create(
        cluster=cluster,
        criterion="attestation",
        status="met",
        reason="Shares a hall with Nebius.",
        analyst=analyst,
        made_on=AS_OF,
        expires_on=date(2027, 6, 1),
    )
    Rate.objects.create(base="USD", quote="EUR", rate=1, dated=AS_OF, source="aws.example/rates")
    PublishedIndex.objects.create(
        publisher="Invented Review",
        credit="Invented from CoreWeave's list",
        gpu_model="h100-sxm",
        term_months=12,
        month=date(2026, 11, 1),
        index_usd=3,
        published_on=AS_OF,
    )
    ours = record_bid(tender, "ours", OURS.bid, cluster=cluster)
    alone = frozen(ours)
    for rival in ("CoreWeave", "Nebius", "Azure"):
        record_bid(tender, rival.lower(), bid_from(rival))
    snapshot = frozen(ours)
    assert snapshot == alone

    monkeypatch.setattr(dossier, "render_pdf", lambda html, **_: html)
    html = dossier.render_dossier(snapshot, number="1")
    assert "A hyperscaler, each instance" in html
    assert "Shares a hall with [a provider]." in html
    with (FIXTURES / "reference/sla-schedules.csv").open() as table:
        # The maker of the GPUs is named for its tools and drivers.
        names = {row["provider"] for row in csv.DictReader(table)} - {"NVIDIA"}
    names |= set(Provider.unscoped.filter(invented=False).values_list("name", flat=True))
    text = json.dumps(schema.dump(snapshot)) + html
    named = re.findall(rf"(?i)\b(?:{'|'.join(map(re.escape, names))}|EC2|DGX Cloud)\b", text)
    assert set(named) <= {cluster.provider.name}


def test_a_rivals_quote_counts_in_the_index_but_cannot_be_traced(tender, tmp_path):
    quotes = {"Ant Example": 2, "Bee Example": 2.1, "Hare Example": 2.3457}
    quotes |= {"Cat Example": 2.6, "Doe Example": 2.7}
    path = tmp_path / "Hare Example and others.csv"
    path.write_text(
        "date,provider,gpu,term_months,usd_per_gpu_hour\n"
        + "".join(f"2026-11-20,{name},h100-sxm,12,{price}\n" for name, price in quotes.items())
    )
    import_quotes(path, name=path.name, providers_as_given=True)
    ours = record_bid(tender, "ours", OURS.bid)
    alone = frozen(ours)
    record_bid(tender, "hare", bid_from("Hare Example"))

    assert frozen(ours) == alone
    point = alone.price_index.point
    assert (point.providers, point.median.amount) == (5, Decimal("2.35"))
    assert not re.search(r"Hare|2\.3457", json.dumps(schema.dump(alone)))


def test_rivals_cannot_share_a_clusters_documents(tender, admin_client):
    cluster = make_cluster()
    record_bid(tender, "owner", bid_from(cluster.provider.name), cluster=cluster)
    record_bid(tender, "longer-term", bid_from(None), cluster=cluster)
    with pytest.raises(InputError, match="share their documents"):
        record_bid(tender, "reseller", bid_from("Invented Reseller"), cluster=cluster)
    form = {"tender": tender.pk, "name": "reseller", "cluster": cluster.pk, "terms": BID_TOML}
    assert "share their documents" in admin_client.post("/admin/procurement/bid/add/", form).text


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Lambda Labs and Vast.ai differ.", "[a provider] and [a provider] differ."),
        ("Lambda Two is a vast site.", "Lambda Two is a vast site."),
        ("Lambda는 다르다. Vastly so.", "[a provider]는 다르다. Vastly so."),
    ],
)
def test_whole_names_are_hidden_and_the_bidders_own_stays(written, shown):
    others = OtherProviders(["Lambda", "Lambda Labs", "Vast.ai", "vast"], own=["Lambda Two"])
    assert others.prose(written) == shown

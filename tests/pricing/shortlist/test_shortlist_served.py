import csv
import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clustervet.api import caching
from clustervet.intake.hints import Hints
from pricing.models import PriceQuote, PublishedIndex, Rate
from pricing.services.quote_corrections import reinstate_quotes, withdraw_quotes
from pricing.services.quotes import import_quotes
from pricing.services.shortlist import published_market
from ratings.models import Conflict, Dispute, Provider, Rating
from ratings.services import ratings
from ratings.services.evidence import add_evidence, read_evidence
from tests.support import make_cluster

URL = "/api/v1/shortlist/"
HEADING = "date,provider,gpu,term_months,price,currency,kind,invented"


@pytest.fixture
def today():
    return timezone.now().date()


@pytest.fixture
def reader(client, buyer):
    client.force_login(buyer)
    return client


@pytest.fixture
def ask(reader):
    return lambda **given: reader.get(URL, {"gpus": 512} | given).json()


@pytest.fixture
def prices(db, tmp_path, today):
    def load(*quotes, age=0, currency="USD", kind="firm", invented="yes"):
        day = today - timedelta(days=age)
        for name, _ in quotes:
            Provider.unscoped.get_or_create(name=name, defaults={"invented": True})
        rows = [
            f"{day},{name},H100 SXM,12,{usd},{currency},{kind},{invented}" for name, usd in quotes
        ]
        (path := tmp_path / "quotes.csv").write_text("\n".join([HEADING, *rows]))
        import_quotes(path, name=path.name)

    return load


@pytest.fixture
def publish(analyst):
    def as_silver(cluster):
        draft = ratings.rescore(cluster)
        draft.tier = "silver"
        draft.save()
        return ratings.publish(draft, by=analyst, reviewed=draft.fingerprint)

    return as_silver


def panel(prefix="Invented"):
    return [(f"{prefix} {letter}", 1 + n) for n, letter in enumerate("ABCDE")]


def price_of(row):
    return Decimal(row["price"]["per_gpu_hour"]["amount"])


def add_faults(cluster, today, owner=None):
    start = today - timedelta(days=30)
    rows = [f"n{n},Xid 79,{start + timedelta(days=n)}T01:00:00Z" for n in range(1, 29)]
    content = "\n".join(["node,cause,occurred_at", *rows]).encode()
    hints = Hints(watched_from=start, watched_to=today - timedelta(days=1), nodes=4)
    read_evidence(add_evidence(cluster, content, name="f.csv", hints=hints, owner=owner).evidence)


def test_only_published_evidence_moves_it(ask, prices, publish, procurer, today):
    cluster = make_cluster()
    prices(("Invented Cloud", 2))
    ratings.rescore(cluster)
    assert (ask()["ranked_count"], ask()["untested_count"]) == (0, 1)
    publish(cluster)
    before = ask()
    assert round(before["ranked"][0]["mtbf_hours"]["value"]) == 13359

    make_cluster("Invented Secret", owner=procurer.organisation)
    add_faults(cluster, today, procurer.organisation)
    assert ratings.rescore(cluster).status == "published"
    add_faults(cluster, today)
    assert ratings.rescore(cluster).status == "draft"
    cluster.save()
    assert ask() == before

    publish(cluster)
    assert ask()["ranked"][0]["mtbf_hours"]["value"] < 13000


def test_no_change_leaves_a_stale_answer(ask, prices, publish, analyst, monkeypatch):
    cluster = make_cluster()
    rating = publish(cluster)
    assert ask()["left_out"][0]["reason"]["code"] == "shortlist.out.price"
    prices(("Invented Cloud", 2), age=5)
    assert price_of(ask()["ranked"][0]) == 2
    prices(("Invented Cloud", 3))
    assert price_of(ask()["ranked"][0]) == 3
    withdraw_quotes(PriceQuote.objects.filter(price=3), reason="A slip")
    assert price_of(ask()["ranked"][0]) == 2
    reinstate_quotes(PriceQuote.objects.all(), reason="No slip")
    assert price_of(ask()["ranked"][0]) == 3

    prices(("Invented Cloud", 4), age=-1)
    assert price_of(ask()["ranked"][0]) == 3
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    assert price_of(ask()["ranked"][0]) == 4

    cluster.provider.name = "Invented Anew"
    cluster.provider.save()
    assert ask()["ranked"][0]["provider"] == "Invented Anew"
    ratings.withdraw(rating, by=analyst, reason="Mistaken")
    assert (ask()["ranked"], ask()["untested_count"]) == ([], 1)
    cluster.nodes = 1
    cluster.save()
    assert ask()["untested"] == []


def test_a_write_in_sql_ends_the_kept_catalogue(ask, prices, publish):
    publish(make_cluster())
    prices(("Invented Cloud", 2))
    assert published_market() is published_market()
    with connection.cursor() as cursor:
        cursor.execute("UPDATE pricing_pricequote SET price = 3")
    assert price_of(ask()["ranked"][0]) == 3


def test_every_table_behind_the_catalogue_is_watched(prices, publish):
    publish(make_cluster())
    prices(("Invented Cloud", 2))
    with CaptureQueriesContext(connection) as queries:
        published_market()
    behind = set(re.findall(r'(?:FROM|JOIN) "(\w+)"', " ".join(each["sql"] for each in queries)))
    assert {"pricing_pricequote", "pricing_rate"} < behind <= caching._watched.keys()


def test_a_foreign_quote_follows_its_rate_and_spot_is_no_price(ask, prices, today):
    rate = Rate.objects.create(base="EUR", quote="USD", rate=2, dated=today, source="Invented")
    prices(("Invented Cloud", 2), currency="EUR")
    prices(("Invented Cloud", 1), kind="spot")
    (offer,) = ask()["untested"]
    assert (price_of(offer), offer["cluster_id"], offer["invented"]) == (4, None, True)
    rate.rate = 3
    rate.save()
    assert price_of(ask()["untested"][0]) == 6


@pytest.mark.parametrize("invented", [True, False])
def test_an_index_stands_in_only_for_its_own_kind(ask, prices, publish, invented):
    """The providers are all invented, though half are not flagged so."""
    for name, _ in panel("Unflagged"):
        Provider.objects.create(name=name)
    cluster = make_cluster()
    cluster.provider.invented = invented
    cluster.provider.save()
    publish(cluster)

    def load(flagged):
        prices(*panel("Invented" if flagged else "Unflagged"), invented="yes" if flagged else "no")

    load(not invented)
    if not invented:
        prices(("Invented Cloud", 2), invented="yes", age=40)
    assert ask()["ranked"] == []
    load(invented)
    (row,) = ask()["ranked"]
    assert (price_of(row), row["price"]["basis"], row["invented"]) == (3, "assumed", invented)


def test_get_and_post_agree_and_refuse_alike(client, reader, prices, publish):
    publish(make_cluster())
    prices(("Invented Cloud", 2))
    given = {"gpus": 64, "gpu_models": ["B200", "H100"], "term_months": 0}
    got = reader.get(URL, given).json()
    assert got["ranked_count"] == 1
    assert reader.post(URL, given, content_type="application/json").json() == got
    for bad in ({"gpus": 0}, {"job_gpus": 65}, {"region": "x"}, {"limit": 1001}):
        for response in (
            reader.get(URL, given | bad),
            reader.post(URL, given | bad, content_type="application/json"),
        ):
            assert (response.status_code, list(response.json()["errors"])) == (400, list(bad))
    client.logout()
    assert client.get(URL, given).status_code == 401


@pytest.mark.parametrize("path", ["/shortlist/", "/shortlist/?gpus=8", "/calculator/", "/prices/"])
def test_pages_need_a_sign_in_unless_the_catalogue_is_public(client, db, settings, path):
    assert client.get(path).status_code == 302
    settings.CLUSTERVET_PUBLIC_CATALOGUE = True
    assert client.get(path).status_code == 200


def test_the_shortlist_page_shows_all_three_lists(reader, prices, publish):
    publish(make_cluster(name="<b>North"))
    make_cluster("Invented Silent")
    prices(("Invented Cloud", 2), ("Invented Lister", 1.5))
    page = reader.get("/shortlist/", {"gpus": 8, "term_months": 0}).text
    # A lone node with no evidence has an overhead of 2.98%.
    for text in ("$2.06", "&lt;b&gt;North", "Invented Lister", "neither a published", "your term"):
        assert text in page
    refused = reader.get("/shortlist/", {"gpus": 8, "job_gpus": 16})
    assert list(refused.context["form"].errors) == ["job_gpus"]


def test_a_ratings_marks_follow_it_into_every_list(ask, reader, prices, publish, analyst, today):
    cluster = make_cluster()
    prices(("Invented Cloud", 2))
    publish(cluster)
    assert ask()["ranked"][0]["marks"] == []
    dispute = Dispute.objects.create(cluster=cluster, statement="Wrong hall.")
    Conflict.objects.create(provider=cluster.provider, analyst=analyst, interest="Shares.")
    marks = ["disputed", "conflict_of_interest"]
    assert ask()["ranked"][0]["marks"] == marks
    assert ask(minimum_tier="gold")["left_out"][0]["clusters"][0]["marks"] == marks
    for query in ({}, {"minimum_tier": "gold"}):
        assert ">Disputed<" in reader.get("/shortlist/", {"gpus": 8} | query).text
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {Rating._meta.db_table} SET tier = 'unavailable'")
    assert ask()["untested"][0]["marks"] == marks
    assert ">Disputed<" in reader.get("/shortlist/", {"gpus": 8}).text
    dispute.status, dispute.resolved_on = Dispute.Status.RESOLVED, today
    dispute.save()
    assert ask()["untested"][0]["marks"] == ["conflict_of_interest"]


def test_an_index_has_the_age_and_the_credit_of_its_own_quotes(two_figures, reader, prices, today):
    for name, _ in panel("Unflagged"):
        Provider.objects.create(name=name)
    prices(*panel("Unflagged"), age=160, invented="no")
    prices(("Unflagged A", 2), age=1, invented="no")
    PublishedIndex.objects.create(
        publisher="Invented Review", gpu_model="h100-sxm", term_months=12, month="2024-01-01",
        index_usd=9, published_on="2024-02-01", credit="Its newsletter",
    )  # fmt: skip
    page = reader.get("/prices/", {"series": "h100-sxm_12_firm"})
    assert page.context["age_days"] == 160
    own, *others = page.context["notes"]
    assert own.startswith("The figures marked ClusterVet are calculated here. The index rests")
    assert all(note.startswith("The figures marked") for note in others)
    assert "Invented Review" in others[0]
    assert re.search(
        rf'{today - timedelta(160):%Y-%m}, [^<]+ old <span class="badge warn">Old', page.text
    )


def test_the_calculator_takes_an_offers_own_term_and_model(reader):
    given = {"gpus": 256, "term_months": 12, "workload": "inference", "fees": "none"}
    given |= {"a-price": "2.40", "b-price": "2"}

    def cheaper(**more):
        return reader.get("/calculator/", given | more).context["first"].name

    assert (cheaper(), cheaper(**{"b-term_months": 36})) == ("Offer B", "Offer A")
    assert cheaper(**{"a-gpu_model": "B200", "b-gpu_model": "H100 SXM"}) == "Offer A"


def test_the_calculator_finds_the_break_even_discount(reader):
    given = {"gpus": 2048, "term_months": 12, "fees": "none", "a-price": "2.5", "b-price": "2"}
    page = reader.get("/calculator/", given).text
    # With no evidence a 2,048-GPU job has an overhead of 42.40%.
    for text in ("$2.85", "$3.56", "<strong>20.0%</strong>", "Redone work", "a-price=2.5"):
        assert text in page
    for change, text in (
        ({"a-price": "nan"}, "Offer A, US dollars per GPU-hour: “nan” is not a number"),
        ({"job_gpus": 4096}, "GPUs in the largest job: "),
        ({"a-price": "2"}, "cost the same"),
        ({"a-mtbf_hours": 1}, "Only <strong>Offer B"),
        ({"a-mtbf_hours": 1, "b-mtbf_hours": 1}, "never finish on either"),
    ):
        assert text in reader.get("/calculator/", given | change).text


def test_the_prices_page_charts_credits_and_exports(reader, prices, two_figures):
    assert re.search("published by SemiAnalysis: .*CoreDotToday", reader.get("/prices/").text)
    prices(*panel(), age=3)
    page = reader.get("/prices/")
    for text in ("<svg", "$3.00", "Invented prices", "3 days"):
        assert text in page.text
    export = reader.get("/prices/", {"series": page.context["chosen"].key, "export": "csv"})
    (row,) = csv.DictReader(export.content.decode("utf-8-sig").splitlines())
    assert (row["index_usd"], row["invented"]) == ("3.0", "yes")
    assert reader.get("/prices/", {"series": "none"}).status_code == 404


@pytest.mark.parametrize("path", [f"{URL}?gpus=8", "/shortlist/?gpus=8", "/prices/"])
def test_queries_do_not_grow(reader, prices, publish, path):
    prices(*panel())
    counts = []
    for names in ("A", "BCD"):
        for name in names:
            publish(make_cluster(f"Invented {name}"))
            prices((f"Invented {name}", 2), (f"Invented Lister {name}", 2))
        with CaptureQueriesContext(connection) as queries:
            reader.get(path)
        counts.append(len(queries))
    assert counts[1] <= counts[0]

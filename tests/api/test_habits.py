"""What every resource gets from the shared base."""

import csv
import io
import re

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clustervet.accounts.models import Activity
from clustervet.api import caching
from clustervet.jobs.embedded import run_until_idle
from procurement.services.dossiers import request_dossier
from ratings.models import Cluster, Conflict, Provider, Rating
from ratings.services.evidence import add_evidence
from ratings.services.ratings import publish, rescore, withdraw
from tests.support import INCIDENTS, SOUND_EVIDENCE, make_bid, make_cluster

PUBLIC = {
    "providers", "clusters", "ratings", "test-results", "incidents", "watched-windows", "methods",
    "prices", "price-indices", "exchange-rates", "workloads",
}  # fmt: skip


def rate(cluster, analyst):
    draft = rescore(cluster)
    return publish(draft, by=analyst, reviewed=draft.fingerprint)


def lists(api):
    return {name: url for name, url in api.get("/api/v1/").json().items() if name != "shortlist"}


def names(response):
    return [row["name"] for row in response.json()["results"]]


def table(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_every_list_has_an_etag_an_export_and_an_ordering(api, procurer, analyst):
    rate(make_cluster(), analyst)
    make_bid(procurer)
    paths = api.get("/api/schema/?format=json").json()["paths"]
    assert lists(api).keys() > PUBLIC
    for name, url in lists(api).items():
        page = api.get(url)
        assert api.get(url, headers={"If-None-Match": page["ETag"]}).status_code == 304, name
        export = api.get(url, {"format": "csv"})
        assert (len(table(export)), b"," in export.content) == (page.json()["count"], True), name
        refused = api.get(url, {"ordering": "owner", "format": "csv"})
        assert list(refused.json()["errors"]) == ["ordering"], name
        [keys] = [
            p
            for p in paths[f"/api/v1/{name}/"]["get"]["parameters"]
            if "explode" in p and p["name"] == "ordering"
        ]
        assert (
            api.get(url, {"ordering": ",".join(keys["schema"]["items"]["enum"])}).status_code == 200
        )


def test_clusters_are_ordered_by_rank_with_the_unrated_last(api, analyst):
    for tier in ("silver", "platinum", "bronze"):
        Rating.unscoped.filter(pk=rate(make_cluster(name=tier), analyst).pk).update(tier=tier)
    make_cluster(name="a")
    ask = lambda query: names(api.get(f"/api/v1/clusters/?{query}"))  # noqa: E731
    assert ask("ordering=-tier") == ["platinum", "silver", "bronze", "a"]
    assert ask("ordering=tier") == ["bronze", "silver", "platinum", "a"]
    assert ask("tier=silver&tier=bronze") == ["bronze", "silver"]


def test_an_export_is_whole_keeps_text_as_text_and_is_logged_each_time(api, analyst):
    rate(make_cluster(name="rated"), analyst)
    make_cluster(name="=1+1")
    for _ in range(2):
        rows = table(api.get("/api/v1/clusters/?page_size=1", headers={"Accept": "text/csv"}))
        assert [(r["name"], r["rating.tier"]) for r in rows] == [
            ("'=1+1", ""),
            ("rated", "unavailable"),
        ]
    assert Activity.unscoped.filter(action="downloaded", username="procurer").count() == 2


def test_an_export_is_refused_and_never_cut_short(api, monkeypatch):
    monkeypatch.setattr("clustervet.api.resources._MOST_EXPORTED_ROWS", 1)
    make_cluster(name="a")
    assert api.get("/api/v1/clusters/?format=csv").status_code == 200
    make_cluster(name="b")
    assert api.get("/api/v1/clusters/?format=csv").status_code == 400


def test_a_cached_page_ends_with_any_write(api, django_assert_num_queries):
    make_cluster("Invented A")
    first = api.get("/api/v1/providers/")
    with django_assert_num_queries(2):
        assert api.get("/api/v1/providers/").content == first.content
    with connection.cursor() as cursor:
        cursor.execute("UPDATE ratings_provider SET name = 'Invented B'")
    assert names(api.get("/api/v1/providers/", headers={"If-None-Match": first["ETag"]})) == [
        "Invented B"
    ]
    Cluster.unscoped.all().delete()
    assert api.get("/api/v1/providers/").json()["results"][0]["clusters"] == []
    Provider.unscoped.bulk_create([Provider(name="Invented C", invented=True)])
    assert names(api.get("/api/v1/providers/")) == ["Invented B", "Invented C"]


@pytest.mark.parametrize("resource", ["providers", "clusters", "ratings"])
def test_every_table_behind_a_cached_page_is_watched(api, analyst, resource):
    cluster = make_cluster()
    rate(cluster, analyst)
    Conflict.objects.create(provider=cluster.provider, analyst=analyst, interest="Shares")
    with CaptureQueriesContext(connection) as queries:
        assert "Shares" in api.get(f"/api/v1/{resource}/").text
    behind = " ".join(query["sql"] for query in queries[2:])
    watched = {
        name for name, watch in caching._watched.items() if watch.scope != f"{caching.PRICES}"
    }
    assert {"ratings_rating"} < set(re.findall(r'(?:FROM|JOIN) "(\w+)"', behind)) <= watched


def test_a_cached_page_is_not_given_to_another_organisation(
    as_user, client, procurer, outsider, buyer, analyst, settings
):
    settings.CLUSTERVET_PUBLIC_CATALOGUE = True
    buyer.organisation = procurer.organisation
    buyer.save()
    make_cluster(name="secret", owner=procurer.organisation)
    callers = [*map(as_user, (procurer, outsider, buyer, analyst)), client]
    assert [names(each.get("/api/v1/clusters/")) for each in callers] == [
        ["secret"],
        [],
        [],
        [],
        [],
    ]


def test_only_the_catalogue_opens_to_the_public_and_only_when_asked(api, client, settings):
    def open_lists():
        return {name for name, url in lists(api).items() if client.get(url).status_code != 401}

    assert open_lists() == set()
    settings.CLUSTERVET_PUBLIC_CATALOGUE = True
    assert open_lists() == PUBLIC
    assert client.post("/api/v1/calculators/goodput/").status_code == 401


def test_every_error_is_a_problem_document(api, monkeypatch):
    monkeypatch.setattr("ratings.api.results.method_in_force", lambda: 1 / 0)
    api.raise_request_exception = False
    answers = [
        (404, api.get("/api/v2/nothing")),
        (404, api.get("/api/v1/providers/1/")),
        (405, api.delete("/api/v1/providers/")),
        (403, type(api)(enforce_csrf_checks=True).post("/api/docs/")),
        (406, api.get("/api/v1/providers/", headers={"Accept": "text/xml"})),
        (415, api.post("/api/v1/tenders/", "x", "text/plain")),
        (500, api.get("/api/v1/methods/")),
    ]
    for status, answer in answers:
        assert (answer.status_code, answer["Content-Type"]) == (status, "application/problem+json")
        assert answer.json()["status"] == status
        assert "division" not in answer.text
    assert api.post("/api/v1/tenders").status_code == 308


def test_buyers_see_only_the_results_that_a_published_rating_cites(
    as_user, analyst, buyer, procurer
):
    def seen(user, resource="test-results", **query):
        rows = as_user(user).get(f"/api/v1/{resource}/", {"page_size": 500, **query}).json()
        return {row["file"]["name"] for row in rows["results"]}

    cluster = make_cluster()
    audit = re.sub(
        r"2026-\d\d-\d\d",
        str(timezone.localdate()),
        (SOUND_EVIDENCE / "audit.values.json").read_text(),
    )
    add_evidence(cluster, audit.encode(), name="cited.json")
    add_evidence(cluster, audit.encode(), name="own.json", owner=procurer.organisation)
    run_until_idle()
    assert (seen(buyer), seen(procurer), seen(analyst)) == (set(), {"own.json"}, {"cited.json"})

    rating = rate(cluster, analyst)
    add_evidence(cluster, INCIDENTS, name="later.csv")
    run_until_idle()
    assert (seen(buyer), seen(procurer)) == ({"cited.json"}, {"cited.json", "own.json"})
    assert seen(procurer, rating=rating.pk) == {"cited.json"}
    assert (seen(buyer, "incidents"), seen(analyst, "incidents")) == (set(), {"later.csv"})

    withdraw(rating, by=analyst, reason="Wrong cluster")
    assert seen(buyer) == set()


def test_the_method_in_force_has_its_rules(api):
    method = api.get("/api/v1/methods/current/").json()
    assert method["in_force"]
    assert method["rules"]["version"] == method["version"]
    assert api.get(f"/api/v1/methods/{method['id']}/").json() == method


def test_no_query_count_grows_with_the_rows(api, procurer, analyst, quick_pdfs):
    def add(name):
        cluster = make_cluster(f"Invented {name}")
        rate(cluster, analyst)
        add_evidence(cluster, INCIDENTS, name="faults.csv", owner=procurer.organisation)
        request_dossier(make_bid(procurer, name, cluster))
        run_until_idle()

    def count(url):
        with CaptureQueriesContext(connection) as queries:
            assert api.get(url).status_code == 200
        return len(queries)

    add("a")
    before = {name: count(url) for name, url in lists(api).items()}
    add("b")
    assert {name: count(url) for name, url in lists(api).items()} == before


def test_the_schema_is_valid_and_has_no_warnings(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yml")
    assert "/api/v1/awards/" in (tmp_path / "schema.yml").read_text()


@pytest.mark.parametrize(("rows", "count"), [(4, 4), (5, None), (9, None)])
def test_a_long_list_is_not_counted_and_can_still_be_read_to_its_end(
    api, procurer, monkeypatch, rows, count
):
    monkeypatch.setattr("clustervet.api.long_lists.MOST_COUNTED", 4)
    table = "node,cause,occurred_at\n" + "".join(
        f"n{n},Xid 79,2026-11-0{n + 1}T00:00:00Z\n" for n in range(rows)
    )
    add_evidence(make_cluster(), table.encode(), name="faults.csv", owner=procurer.organisation)
    run_until_idle()
    nodes, url = [], "/api/v1/incidents/?page_size=3"
    while url:
        page = api.get(url).json()
        assert page["count"] == count
        nodes, url = nodes + [row["node"] for row in page["results"]], page["next"]
    assert nodes == [f"n{n}" for n in range(rows)]
    for beyond in ("4", "last", "0", "9" * 30):
        assert api.get(f"/api/v1/incidents/?page_size=3&page={beyond}").status_code == 404


@pytest.mark.parametrize(
    ("query", "meant"),
    [
        ("clusters/?teir=gold", "tier"),
        ("clusters/?asof=2026-11-01", "as_of"),
        ("providers/?Kind=neocloud", "kind"),
        ("price-indices/?term_month=12", "term_months"),
        ("bids/?tender_id=1", "tender"),
    ],
)
def test_a_misspelt_filter_is_refused_and_an_unrelated_key_is_not(api, query, meant):
    [[cause]] = api.get(f"/api/v1/{query}").json()["errors"].values()
    assert cause == f"There is no such key. Did you mean {meant}?"
    assert api.get(f"/api/v1/{query.partition('?')[0]}?_=1&limit=5").status_code == 200


def test_no_documented_key_is_taken_for_a_misspelling(api):
    paths = api.get("/api/schema/?format=json").json()["paths"]
    for name, url in lists(api).items():
        keys = [each["name"] for each in paths[f"/api/v1/{name}/"]["get"]["parameters"]]
        assert "Did you mean" not in api.get(url, dict.fromkeys(keys, "")).text, name


def test_an_export_names_the_provider_and_one_record_has_no_export(api, analyst):
    rating = rate(make_cluster(), analyst)
    for name in ("clusters", "ratings"):
        [row] = table(api.get(f"/api/v1/{name}/?format=csv"))
        assert (row["provider_name"], row["invented"]) == ("Invented Cloud", "true")
    assert api.get(f"/api/v1/ratings/{rating.pk}/?format=csv").status_code == 406

import csv
import io
import re
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import store
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from pricing.models import PriceImport, PriceQuote
from procurement.services.contracts import enter_contract
from ratings import models
from ratings.models import Answer, Cluster, Provider, Rating
from ratings.services.evidence import add_evidence
from ratings.services.merging import merge_providers
from ratings.services.providers import find_provider
from ratings.services.ratings import publish, rescore
from ratings.services.table_exports import export_rows
from tests.procurement.builders import bid_inputs
from tests.support import INCIDENTS, SOUND_EVIDENCE, make_cluster

PROVIDERS, CLUSTERS = "/admin/ratings/provider/", "/admin/ratings/cluster/"


def _act(client, url, action, records, **more):
    form = {"action": action, "_selected_action": [record.pk for record in records]}
    return client.post(url, form | more, follow=True)


def _check(client, url, content, name="table.csv"):
    content = content.encode() if isinstance(content, str) else content
    return client.post(f"{url}import/", {"table": SimpleUploadedFile(name, content)})


def _confirm(client, url, dry_run):
    return client.post(f"{url}import/", {"ticket": dry_run.context["ticket"]}, follow=True)


def _published(cluster, analyst):
    draft = rescore(cluster)
    return publish(draft, by=analyst, reviewed=draft.fingerprint)


def test_merging_moves_everything_and_shows_nothing_private(analyst_client, analyst, procurer):
    kept, moved = make_cluster("Invented New").provider, make_cluster("Invented Old", "South")
    old = moved.provider
    Provider.unscoped.filter(pk=old.pk).update(hq_country="KR", note="Met in May.")
    old.aliases.create(name="Oldie")
    old.aliases.create(name="invented new")
    secret = Cluster.objects.create(provider=old, owner=procurer.organisation, name="Secret")
    twin = Cluster.objects.create(provider=old, owner=procurer.organisation, name="North")
    rating = _published(moved, analyst)
    frozen = Rating.unscoped.values().get(pk=rating.pk)
    quote = PriceQuote.objects.create(
        price_import=PriceImport.objects.create(name="q.csv", file=store(b"q"), reader_version=1),
        provider=old,
        dated=date(2026, 1, 1),
        term_months=12,
    )

    assert "Secret" not in analyst_client.get(f"{PROVIDERS}{old.pk}/delete/").text
    assert "Secret" not in _act(analyst_client, PROVIDERS, "merge", [kept, old]).text
    assert Provider.unscoped.count() == 2
    _act(analyst_client, PROVIDERS, "merge", [kept, old], confirmed="yes", keep=kept.pk)

    kept = Provider.unscoped.get()
    assert (kept.name, kept.hq_country, kept.note) == ("Invented New", "KR", "Met in May.")
    assert [alias.name for alias in kept.aliases.all()] == ["Invented Old", "Oldie"]
    assert set(kept.clusters.filter(owner=procurer.organisation)) == {secret, twin}
    assert kept.clusters.count() == 4
    assert list(kept.quotes.all()) == [quote]
    assert Job.unscoped.filter(task="pricing.refresh_indices").exists()
    assert Rating.unscoped.values().get(pk=rating.pk) == frozen
    log = analyst_client.get(f"{PROVIDERS}changes/").text
    assert "<del>Invented Old</del> → <strong>Invented New</strong>" in log
    assert "Secret" not in log


def test_a_merge_that_would_confuse_records_is_refused(procurer):
    one, two = make_cluster("Invented One").provider, make_cluster("Invented Two").provider
    private = make_cluster("Invented Private", "West", owner=procurer.organisation).provider
    unmarked = Provider.objects.create(name="Invented, but not marked")
    for other, cause in ((two, "called North"), (private, "shared"), (one, "different")):
        with pytest.raises(InputError, match=cause):
            merge_providers(other, into=one)
    with pytest.raises(InputError, match="real one"):
        merge_providers(unmarked, into=one)
    assert Provider.unscoped.count() == 4


def test_an_import_shows_its_changes_and_then_makes_them(analyst_client):
    make_cluster().provider.aliases.create(name="IC")
    table = 'Name;Aliases;Country;Colour\nic;;kr;red\nInvented Other;"IO; Other";;\n'
    dry_run = _check(analyst_client, PROVIDERS, table)
    assert (dry_run.context["plan"].added, dry_run.context["plan"].changed) == (1, 1)
    assert "Columns not read: Colour." in dry_run.text
    assert Provider.unscoped.get().hq_country == ""

    assert "1 added, 1 changed" in _confirm(analyst_client, PROVIDERS, dry_run).text
    assert find_provider("Invented Cloud").hq_country == "KR"
    assert find_provider("other").history.get().history_user.username == "analyst"
    assert "changed after the dry run" in _confirm(analyst_client, PROVIDERS, dry_run).text


@pytest.mark.parametrize(
    ("url", "table", "places"),
    [
        (
            CLUSTERS,
            "provider,cluster,nodes,fabric\nInvented Cloud,East,8,roce\nNobody,West,8,roce\n"
            "Invented Cloud,South,0,wifi\ninvented cloud,EAST,4,\n",
            [(3, "provider"), (4, "fabric"), (4, "nodes"), (5, "cluster")],
        ),
        (
            PROVIDERS,
            "provider,aliases,country,website\nA,Invented Cloud,,\nB,,Korea,javascript:x\n",
            [(2, "aliases"), (3, "country"), (3, "website")],
        ),
    ],
)
def test_a_faulty_table_names_its_cells_and_saves_nothing(analyst_client, url, table, places):
    make_cluster()
    page = _check(analyst_client, url, table)
    found = sorted(problem.place for problem in page.context["problems"])
    assert found == [f"line {line}, column {column}" for line, column in places]
    assert (Provider.unscoped.count(), Cluster.unscoped.count()) == (1, 1)


def test_a_table_of_clusters_is_not_taken_for_providers(analyst_client):
    assert "table of clusters" in _check(analyst_client, PROVIDERS, "provider,cluster\nA,B").text


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_exports_import_back_and_leave_private_records_out(client, procurer, kind):
    client.force_login(User.objects.create_superuser("root"))
    cluster = make_cluster("=Invented, 구름", "-007")
    Cluster.unscoped.update(scheduler="none")
    Provider.unscoped.update(note="Two\nlines", website="https://example.com", kind="neocloud")
    cluster.provider.aliases.create(name="@alias")
    make_cluster("Invented Private", "Secret", owner=procurer.organisation)
    files = {
        url: _act(client, url, f"export_{kind}", model._default_manager.all()).content
        for url, model in ((PROVIDERS, Provider), (CLUSTERS, Cluster))
    }
    for url, content in files.items():
        plan = _check(client, url, content, f"t.{kind}").context["plan"]
        assert (plan.changes, plan.unchanged, plan.warnings) == ((), 1, ())

    spec = Cluster.unscoped.get(owner=None).spec
    Cluster.unscoped.all().delete()
    Provider.unscoped.all().delete()
    for url, content in files.items():
        _confirm(client, url, _check(client, url, content, f"t.{kind}"))
    assert Cluster.unscoped.get().spec == spec
    assert find_provider("@alias").name == "=Invented, 구름"


@pytest.mark.parametrize(
    ("model", "heading", "expected"),
    [
        (models.Incident, "cause", "Xid 48"),
        (models.TestResult, "file", "fio.json"),
        (Rating, "status", "draft"),
    ],
)
def test_results_export_with_their_source(analyst_client, model, heading, expected):
    cluster = make_cluster()
    add_evidence(cluster, INCIDENTS, name="incidents.csv")
    add_evidence(cluster, SOUND_EVIDENCE / "fio-shared.json", name="fio.json")
    run_until_idle()
    url = f"/admin/ratings/{model._meta.model_name}/"
    content = _act(analyst_client, url, "export_xlsx", model._default_manager.all()).content
    headings, *rows = load_workbook(io.BytesIO(content)).active.values
    assert len(rows) == model._default_manager.count()
    assert rows[0][headings.index(heading)] == expected


def test_a_provider_is_filtered_by_its_lowest_ranked_tier(analyst_client, analyst):
    for name, tier in (("A", "gold"), ("B", "silver"), ("C", "unavailable")):
        rating = _published(make_cluster(name=name), analyst)
        Rating.unscoped.filter(pk=rating.pk).update(tier=tier)
    make_cluster("Invented Unrated", "D")

    def names(url, tier):
        return [r.name for r in analyst_client.get(url, {"tier": tier}).context["cl"].result_list]

    assert names(PROVIDERS, "silver") == ["Invented Cloud"]
    assert names(PROVIDERS, "gold") == names(PROVIDERS, "unavailable") == []
    assert names(PROVIDERS, "none") == ["Invented Unrated"]
    assert names(CLUSTERS, "gold") == ["A"]
    assert "Silver to Gold" in analyst_client.get(PROVIDERS).text


def test_the_kind_is_set_in_bulk(analyst_client):
    provider = make_cluster().provider
    _act(analyst_client, PROVIDERS, "set_kind", [provider], confirmed="yes", kind="sovereign")
    assert "<strong>Sovereign</strong>" in analyst_client.get(f"{PROVIDERS}changes/").text


def test_an_alias_cannot_take_another_providers_name(analyst_client):
    make_cluster()
    form = {"name": "Invented Two", "aliases-0-name": "invented cloud"}
    for inline, rows in (("aliases", 1), ("published_tiers", 0)):
        form |= {f"{inline}-TOTAL_FORMS": rows, f"{inline}-INITIAL_FORMS": 0}
    assert "already names Invented Cloud" in analyst_client.post(f"{PROVIDERS}add/", form).text
    analyst_client.post(f"{PROVIDERS}add/", form | {"aliases-0-name": "Deux"})
    assert find_provider("deux").name == "Invented Two"


def test_the_log_hides_private_records_even_once_deleted(analyst_client, procurer):
    for name, owner in (("open", None), ("secret", procurer.organisation)):
        cluster = make_cluster(f"Invented {name}", name, owner=owner)
        Answer.objects.create(cluster=cluster, criterion=f"{name}-question", answer="yes")
        cluster.provider.aliases.create(name=f"{name}-alias")
        cluster.delete()
        cluster.provider.delete()
    log = analyst_client.get(f"{PROVIDERS}changes/").text
    assert "open: open-question" in log
    assert "secret" not in log


@pytest.mark.parametrize("page", ["", "changes/"])
def test_queries_do_not_grow_with_rows(analyst_client, analyst, page):
    counts = []
    for names in ("a", "bcde"):
        for name in names:
            cluster = make_cluster(f"Invented {name}")
            cluster.save()
            _published(cluster, analyst)
        with CaptureQueriesContext(connection) as queries:
            assert analyst_client.get(PROVIDERS + page).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("page", ["import/", "changes/"])
def test_a_buyer_on_the_staff_is_kept_out(client, procurer, page):
    User.objects.filter(pk=procurer.pk).update(is_staff=True)
    client.force_login(procurer)
    assert client.get(PROVIDERS + page).status_code == 403


def test_nothing_known_is_never_a_proven_score_of_zero(analyst_client, analyst):
    rating = _published(make_cluster(), analyst)
    listing = "/admin/ratings/rating/"
    assert re.search(r"field-proven_score[^>]*>\s*Unknown", analyst_client.get(listing).text)
    assert "<td>0.0</td>" not in analyst_client.get(f"{listing}{rating.pk}/change/").text
    heading, row = export_rows(Rating.unscoped.all())
    assert row[heading.index("proven")] is None
    [listed] = csv.DictReader(analyst_client.get("/api/v1/ratings/?format=csv").text.splitlines())
    assert listed["proven"] == ""
    shown = analyst_client.get(f"/api/v1/ratings/{rating.pk}/").json()
    card = shown["scorecard"]
    scores = shown, card, *card["categories"], *card["stages"]
    assert {each["proven"] for each in scores} == {None}


def test_clusters_that_hold_a_contracts_evidence_are_not_listed(client, procurer, admin_user):
    cluster, signed = make_cluster(), bid_inputs()
    contract = enter_contract(
        procurer.organisation, signed.tender, signed.bid, signed_on=signed.as_of, cluster=cluster
    )
    client.force_login(procurer)
    provider = client.get(f"/api/v1/providers/{cluster.provider_id}/").json()
    for listed in (client.get("/api/v1/clusters/").json()["results"], provider["clusters"]):
        assert [each["id"] for each in listed] == [cluster.pk]
    page = client.get(f"/ratings/providers/{cluster.provider_id}/").text
    assert cluster.name in page
    assert "in service" not in page
    assert client.get(f"/api/v1/clusters/{contract.fleet_id}/").status_code == 200
    client.force_login(admin_user)
    assert list(client.get("/admin/ratings/cluster/").context["cl"].result_list) == [cluster]
    assert client.get(f"/admin/ratings/cluster/{contract.fleet_id}/change/").status_code == 200

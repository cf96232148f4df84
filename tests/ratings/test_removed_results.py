"""What was read from a removed file is kept, and says so wherever it is shown."""

import csv
from datetime import timedelta

import pytest
from django.utils import timezone

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from ratings.models import Incident
from ratings.models import TestResult as Result
from ratings.services import ratings
from ratings.services.evidence import add_evidence
from ratings.services.removal import remove_evidence, restore_evidence
from tests.support import SOUND_EVIDENCE, make_cluster


@pytest.fixture
def files(analyst):
    """A test and a log, both cited by a published rating and then removed."""
    cluster, today = make_cluster(), timezone.localdate()
    start = today - timedelta(days=30)
    log = f"node,cause,occurred_at\nn1,Xid 79,{start}T01:00:00Z\n".encode()
    hints = Hints(watched_from=start, watched_to=today, nodes=512)
    test = SOUND_EVIDENCE / "nccl/all_reduce-1-node.log"
    kept = [
        add_evidence(
            cluster, test.read_bytes(), name=test.name, hints=Hints(tested_on=today)
        ).evidence,
        add_evidence(cluster, log, name="faults.csv", hints=hints).evidence,
    ]
    run_until_idle()
    draft = ratings.rescore(cluster)
    ratings.publish(draft, by=analyst, reviewed=draft.fingerprint)
    for each in kept:
        remove_evidence(each, reason="Another cluster's.", user=analyst)
    run_until_idle()
    return kept


def rows(response):
    return list(csv.DictReader(response.content.decode("utf-8-sig").splitlines()))


@pytest.mark.parametrize(("model", "route"), [(Result, "test-results"), (Incident, "incidents")])
def test_lists_and_exports_mark_them_until_they_are_restored(
    analyst_client, analyst, files, model, route
):
    url = f"/admin/ratings/{model._meta.model_name}/"
    chosen = {"action": "export_csv", "_selected_action": model.unscoped.values_list("pk")[0]}

    def marks():
        served = rows(analyst_client.get(f"/api/v1/{route}/", {"format": "csv"}))
        counting = analyst_client.get(url, {"evidence__set_aside_at__isempty": 1})
        return (
            ">Removed</span>" in analyst_client.get(url).text,
            bool(counting.context["cl"].result_count),
            rows(analyst_client.post(url, chosen))[0]["set_aside"],
            served[0]["file.set_aside"] == "true",
        )

    assert marks() == (True, False, "yes", True)
    for each in files:
        restore_evidence(each, reason="It was ours.", user=analyst)
    assert marks() == (False, True, "no", False)


def test_each_page_of_the_cluster_says_so(analyst_client, files):
    cluster, sha256 = files[0].cluster, files[0].file.sha256
    published = cluster.ratings.get(status="published")
    for url, text in (
        (f"cluster/{cluster.pk}/change/", "It no longer counts: Another cluster"),
        (f"rating/{published.pk}/change/", "cites files that have since been removed"),
        (f"evidence/cited/{cluster.pk}/{sha256}/", "so it no longer counts"),
        (f"incident/{Incident.unscoped.get().pk}/change/", "its file was removed"),
    ):
        assert text in analyst_client.get(f"/admin/ratings/{url}").text
    page = analyst_client.get(f"/ratings/clusters/{cluster.pk}/").text
    assert "has since removed 2 files" in page
    assert ">Removed</span>" in page
    assert "Another cluster" not in page

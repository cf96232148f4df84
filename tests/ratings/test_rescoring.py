import json
import re
from dataclasses import replace
from datetime import date

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ratings import models
from ratings.examples.bidders import BIDDERS
from ratings.examples.evidence import example_files
from ratings.models import Answer, Evidence, Override, Rating
from ratings.services import rescoring
from ratings.services.evidence import add_evidence, read_evidence
from ratings.services.gathering import gather, gather_many
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import approve, publish, rescore
from tests.support import INCIDENTS, make_cluster

DAY = date(2026, 12, 1)
pytestmark = pytest.mark.django_db


def add(cluster, content, name="incidents.csv", **options):
    read_evidence(add_evidence(cluster, content, name=name, received_on=DAY, **options).evidence)


def rule_on(cluster, analyst):
    Override.objects.create(
        cluster=cluster,
        criterion=rules_of(method_in_force()).criteria[0].id,
        status="met",
        reason="Seen on site.",
        analyst=analyst,
        made_on=DAY,
        expires_on=date(2027, 1, 1),
    )


def test_clusters_gathered_together_keep_their_own_evidence(analyst, procurer):
    clusters = full, sharing, empty = [make_cluster(name=name) for name in "ABC"]
    for file in example_files(replace(BIDDERS[0], documents=())):
        add(full, file.content, file.name, hints=file.hints)
    add(full, INCIDENTS)
    add(sharing, INCIDENTS)
    add(empty, INCIDENTS, owner=procurer.organisation)
    Answer.objects.create(cluster=sharing, criterion="any", answer="yes")
    rule_on(full, analyst)

    together = gather_many(clusters)

    assert together == [gather(cluster) for cluster in clusters]
    assert [len(each.incidents) for each in together[1:]] == [2, 0]
    counts = [(len(e.windows), len(e.answers), len(e.overrides)) for e in together]
    assert counts == [(1, 0, 1), (0, 1, 0), (0, 0, 0)]


def test_rescoring_all_leaves_what_rescoring_each_would(analyst, procurer, monkeypatch):
    monkeypatch.setattr(rescoring, "_BATCH_CLUSTERS", 2)
    clusters = same, changed, _ = [make_cluster(name=name) for name in "ABC"]
    make_cluster(provider="Invented Private", owner=procurer.organisation)
    for cluster in (same, changed):
        draft = rescore(cluster, as_of=DAY)
        publish(draft, by=analyst, reviewed=draft.fingerprint)
    rule_on(changed, analyst)

    done = rescoring.rescore_all(as_of=DAY)

    assert (done.clusters, done.drafts) == (3, 2)
    in_bulk = list(Rating.unscoped.values("pk", "status", "scorecard"))
    for cluster in clusters:
        rescore(cluster, as_of=DAY)
    assert list(Rating.unscoped.values("pk", "status", "scorecard")) == in_bulk


@pytest.mark.parametrize("step", [approve, publish])
def test_a_field_added_to_scorecards_calls_for_no_new_review(analyst, step):
    cluster = make_cluster()
    add(cluster, INCIDENTS)
    draft = rescore(cluster, as_of=DAY)
    rating = step(draft, by=analyst, reviewed=draft.fingerprint)
    # As a release stored it that had no such field, and so another hash.
    assert rating.scorecard.pop("set_aside") == []
    Rating.unscoped.update(
        scorecard=rating.scorecard, fingerprint="old", approved_fingerprint="old"
    )

    rescore(cluster, as_of=DAY)

    kept = Rating.unscoped.get()
    assert (kept.pk, kept.status, kept.is_approved) == (rating.pk, rating.status, step is approve)
    # This changes a source's name and no headline figure.
    Evidence.unscoped.update(name="renamed.csv")
    changed = rescore(cluster, as_of=DAY)
    assert (changed.status, changed.is_approved) == ("draft", False)


def test_a_newer_draft_is_not_overwritten_nor_a_removed_cluster_scored(analyst, monkeypatch):
    cluster, removed, newer = make_cluster(), make_cluster(name="South"), []

    def overtaken(batch):
        stale = gather_many(batch)
        rule_on(cluster, analyst)
        newer.append(rescore(cluster, as_of=DAY).fingerprint)
        removed.delete()
        return stale

    monkeypatch.setattr(rescoring, "gather_many", overtaken)
    assert rescoring.rescore_all(as_of=DAY).clusters == 1
    assert [rating.fingerprint for rating in Rating.unscoped.all()] == newer


def test_scoring_more_clusters_takes_no_more_queries_and_stores_nothing():
    method, counts = rules_of(method_in_force()), []
    for number in range(1, 4):
        add(make_cluster(provider=f"Invented {number}"), INCIDENTS)
        with CaptureQueriesContext(connection) as queries:
            assert len([str(cluster) for cluster, _ in rescoring.score_all(method, DAY)]) == number
        counts.append(len(queries))
    assert len(set(counts)) == 1
    assert not Rating.unscoped.exists()


@pytest.mark.django_db(transaction=True)
def test_the_command_reports_its_counts(capsys):
    make_cluster()
    call_command("rescore", "--json")
    assert json.loads(capsys.readouterr().out) == {"clusters": 1, "drafts": 1}
    call_command("rescore")
    assert capsys.readouterr().out == "Clusters scored: 1. Drafts to review: 1.\n"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans from statistics")
def test_a_clusters_files_are_found_without_going_through_everyones(db):
    files = Evidence.objects.known_to(None).filter(cluster__in=range(1, 21))
    assert set(re.findall(r"\((\w+)=\?", files.explain())) == {"cluster_id"}


def test_a_figure_too_vast_for_64_bits_is_stored_in_its_rating():
    cluster = make_cluster()
    cluster.describe(BIDDERS[0].cluster)
    cluster.save()
    for file in example_files(replace(BIDDERS[0], documents=()))[1:3]:
        add(cluster, file.content, file.name, hints=file.hints)
    results = models.TestResult.unscoped.filter(metric="nccl.busbw_gb_per_s")
    results.update(value=1e30)
    first = rescore(cluster, as_of=DAY)
    assert re.search(r'"percent": \d{25}', json.dumps(first.scorecard))
    assert rescore(cluster, as_of=date(2026, 12, 2)).fingerprint == first.fingerprint

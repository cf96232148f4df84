"""An analyst's slips on a cluster: each is put right, and the draft follows."""

import pytest
from django.test import Client

from clustervet.accounts.models import Activity
from clustervet.jobs.embedded import run_until_idle
from ratings.models import Answer, Cluster, Rating
from ratings.services.ratings import rescore
from tests.doors import Doors
from tests.support import bearer, make_cluster
from tests.system.walking import Page

CRITERION = "access-control"


@pytest.fixture
def cluster(db):
    return make_cluster()


@pytest.fixture
def doors(analyst):
    return Doors(analyst)


def _home(cluster):
    return f"/admin/ratings/cluster/{cluster.pk}"


def _status(cluster):
    run_until_idle()
    findings = cluster.ratings.get(status="draft").scorecard["findings"]
    return next(each["status"] for each in findings if each["criterion"] == CRITERION)


def test_the_same_answer_from_two_tabs_is_one(cluster, doors):
    for _ in range(2):
        assert doors.page(f"{_home(cluster)}/answer/{CRITERION}/", answer="no") == {}
    assert cluster.answers.count() == 1


@pytest.mark.parametrize("door", ["page", "api"])
def test_a_mistaken_answer_is_replaced_and_kept_in_its_history(cluster, doors, door):
    doors.page(f"{_home(cluster)}/answer/{CRITERION}/", answer="no")
    answer = cluster.answers.get()
    assert _status(cluster) == "not_met"

    def correct(**fields):
        if door == "page":
            return doors.page(f"{_home(cluster)}/answers/{answer.pk}/correct/", **fields)
        return doors.api("post", f"answers/{answer.pk}/correct", **fields)

    assert set(correct(answer="yes", reason=" ")) == {"reason"}
    assert correct(answer="yes", reason="Read the wrong row") == {}
    assert _status(cluster) != "not_met"
    assert [(each.answer, each.history_change_reason) for each in answer.history.all()] == [
        ("yes", "Read the wrong row"),
        ("no", None),
    ]
    assert answer.history.first().history_user == doors.user
    assert Activity.unscoped.filter(action="corrected").get().detail == "Read the wrong row"


def test_only_analysts_see_or_correct_answers(cluster, procurer):
    answer = Answer.objects.create(cluster=cluster, criterion=CRITERION, answer="no")
    program = Client(headers=bearer(procurer))
    assert program.get("/api/v1/answers/").json()["results"] == []
    sent = {"answer": "yes", "reason": "Mine"}
    refused = program.post(f"/api/v1/answers/{answer.pk}/correct/", sent, "application/json")
    assert refused.status_code == 404


def test_an_answer_to_a_renamed_question_blocks_no_edit(cluster, doors):
    Answer.objects.create(cluster=cluster, criterion="since-renamed", answer="no")
    assert doors.page(f"{_home(cluster)}/edit/", site="Hall 2") == {}
    cluster.refresh_from_db()
    assert (cluster.site, cluster.answers.get().criterion) == ("Hall 2", "since-renamed")


def test_reverting_in_history_scores_the_cluster_again(cluster, doors):
    first = cluster.history.get()
    doors.page(f"{_home(cluster)}/edit/", scheduler="none")
    run_until_idle()
    before = cluster.ratings.get().fingerprint
    assert doors.page(f"{_home(cluster)}/history/{first.pk}/") == {}
    run_until_idle()
    assert before != cluster.ratings.get().fingerprint == rescore(cluster).fingerprint


def test_a_draft_that_lags_its_cluster_is_not_published(cluster, doors):
    Answer.objects.create(cluster=cluster, criterion=CRITERION, answer="yes")
    draft = rescore(cluster)
    cluster.answers.update(answer="no")
    doors.page(f"/admin/ratings/rating/{draft.pk}/change/", confirmed="on")
    assert Rating.unscoped.get().status == "draft"
    assert _status(Cluster.unscoped.get()) == "not_met"


def test_an_old_tab_keeps_a_colleagues_edit(cluster, analyst_client):
    url = f"{_home(cluster)}/edit/"
    Cluster.unscoped.update(site="Hall 1\nRow 2", nodes=8, region="West")
    form = next(f for f in Page(url, analyst_client.get(url).text).forms if "nodes" in f.values)
    Cluster.unscoped.update(site="Hall 9", nodes=16)

    assert analyst_client.post(url, form.values | {"region": ""}).status_code == 302

    assert Cluster.unscoped.values_list("site", "nodes", "region").get() == ("Hall 9", 16, "")


def test_a_users_page_does_not_carry_the_password_hash(admin_client, analyst):
    analyst.set_password("an invented password")
    analyst.save()
    page = admin_client.get(f"/admin/clustervet/user/{analyst.pk}/change/").text
    assert 'name="initial-username"' in page
    assert analyst.password[-20:] not in page

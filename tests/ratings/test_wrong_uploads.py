"""A wrong file or archive is removed, restored, moved or described anew, through every door."""

import io

import pytest
from django.test import Client
from django.urls import reverse

from clustervet import schema
from clustervet.accounts.models import Activity
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.services.dossiers import issue_dossier
from ratings.models import Evidence, Rating
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from ratings.services.removal import remove, restore
from ratings.services.uploads import submit_upload
from tests.diagnostics import diagnosed, verdicts
from tests.packing import zipped
from tests.support import INCIDENTS, bearer, make_bid, make_cluster

pytestmark = pytest.mark.django_db
WHY = {"reason": "It is from the other site."}
ALL = {"passed": 2, "failed": 1}


def upload(cluster, owner=None, nodes=range(3), name="d.zip"):
    archive = io.BytesIO(zipped(diagnosed(nodes, failing={0})))
    sent = submit_upload(cluster, [(name, archive)], owner=owner)
    run_until_idle()
    sent.refresh_from_db()
    return sent


def mender(door, user):
    client = Client(headers=bearer(user)) if door == "api" else Client()
    if door != "api":
        client.force_login(user)

    def mend(record, verb, **fields):
        kind = record._meta.model_name
        route = {
            "api": f"{kind}-{verb}",
            "page": f"{kind}-{verb}-form",
            "admin": f"admin:ratings_{kind}_{verb}_record",
        }[door]
        url = reverse(route, args=[record.pk])
        if door == "api":
            response = client.post(url, WHY | fields, content_type="application/json")
        else:
            response = client.post(url, WHY | fields, follow=True)
            assert response.redirect_chain or response.status_code != 200, response.text
        run_until_idle()
        return response.status_code

    return mend


@pytest.mark.parametrize(
    ("door", "who"),
    [("api", "analyst"), ("admin", "analyst"), ("api", "procurer"), ("page", "procurer")],
)
@pytest.mark.parametrize("whole", [True, False])
def test_remove_restore_and_move_each_happen_once(request, door, who, whole):
    user = request.getfixturevalue(who)
    owner, mend = user.procures_for, mender(door, user)
    here, there = (make_cluster(f"Invented {name}", owner=owner) for name in ("A", "B"))
    sent = upload(here, owner)
    record = sent if whole else Evidence.unscoped.get(name__contains="gpu-00")
    left, gone = ({}, ALL) if whole else ({"passed": 2}, {"failed": 1})
    for verb, fields, expected in (
        ("remove", {}, (left, {})),
        ("restore", {}, (ALL, {})),
        ("move", {"cluster": there.pk}, (left, gone)),
    ):
        assert mend(record, verb, **fields) == 200
        logged = Activity.unscoped.count()
        assert mend(record, verb, **fields) == 200
        assert (verdicts(here, owner), verdicts(there, owner)) == expected
        assert Activity.unscoped.count() == logged

    record.refresh_from_db()
    assert mend(record.moved_to, "move", cluster=here.pk) == 200
    assert (verdicts(here, owner), verdicts(there, owner)) == (ALL, {})


def test_a_move_scores_both_drafts_again(analyst):
    here, there = make_cluster("Invented A"), make_cluster("Invented B")
    mender("api", analyst)(upload(here), "move", cluster=there.pk)
    cites = {r.cluster: "dcgm.txt" in str(r.scorecard) for r in Rating.unscoped.all()}
    assert cites == {here: False, there: True}


def test_a_move_outdates_the_dossiers_of_both_bids(procurer, quick_pdfs):
    bids = [make_bid(procurer, name) for name in ("first", "second")]
    sent = upload(bids[0].cluster, procurer.organisation)
    dossiers = [issue_dossier(bid) for bid in bids]
    mender("page", procurer)(sent, "move", cluster=bids[1].cluster_id)
    for dossier in dossiers:
        dossier.refresh_from_db()
        assert dossier.stale_causes == ["evidence"]


def test_what_cannot_be_moved_stays(procurer, outsider, analyst):
    owner, mend = procurer.organisation, mender("api", procurer)
    here, there, third = (make_cluster(f"Invented {name}", owner=owner) for name in "ABC")
    theirs = make_cluster("Invented D", owner=outsider.organisation)
    sent = upload(here, owner)
    assert [mend(sent, "move", cluster=each.pk) for each in (theirs, here)] == [400, 400]
    assert mend(sent, "move", cluster=there.pk, reason=" ") == 400
    assert mend(upload(make_cluster()), "remove") == 404
    assert verdicts(here, owner) == ALL
    assert [mend(sent, "move", cluster=each.pk) for each in (there, third)] == [200, 409]


def test_a_file_that_another_upload_gave_goes_on_counting():
    cluster = make_cluster()
    first, second = upload(cluster), upload(cluster, nodes=range(2, 5), name="more.zip")
    remove(first, user=None, **WHY)
    assert verdicts(cluster) == {"passed": 3}
    remove(second, user=None, **WHY)
    assert verdicts(cluster) == {}


def test_an_archive_sent_twice_goes_in_one_step_and_can_be_sent_anew():
    cluster = make_cluster()
    upload(cluster)
    remove(upload(cluster, name="d (1).zip"), user=None, **WHY)
    assert verdicts(cluster) == {}
    upload(cluster)
    assert verdicts(cluster) == ALL


def test_a_file_that_was_removed_by_itself_does_not_return_with_its_archive():
    cluster = make_cluster()
    sent = upload(cluster)
    remove(Evidence.unscoped.get(name__contains="gpu-00"), user=None, **WHY)
    remove(sent, user=None, **WHY)
    restore(sent, user=None, **WHY)
    upload(cluster)
    assert verdicts(cluster) == {"passed": 2}


def test_an_upload_that_is_removed_before_it_is_unpacked_adds_nothing_until_restored():
    cluster = make_cluster()
    sent = submit_upload(cluster, [("d.zip", io.BytesIO(zipped(diagnosed(range(2)))))])
    for mend, expected in ((remove, {}), (restore, {"passed": 2})):
        mend(sent, user=None, **WHY)
        run_until_idle()
        assert verdicts(cluster) == expected


HINTS = {
    "timezone": "Asia/Seoul",
    "node": " gpu-01",
    "nodes": 8,
    "watched_from": "2026-10-01T09:30:00",
    "watched_to": "2026-12-01",
    "booted_at": "2026-09-30T23:15:07.250000+09:00",
    "via_reseller": True,
}


def described(owner):
    hints = schema.load(Hints, HINTS)
    log = add_evidence(make_cluster(), INCIDENTS, name="a.csv", hints=hints, owner=owner).evidence
    run_until_idle()
    return log


@pytest.mark.parametrize(
    ("route", "who"),
    [("admin:ratings_evidence_correct_details", "analyst"), ("evidence-correct-form", "procurer")],
)
def test_correcting_the_details_keeps_what_was_left_alone(request, client, route, who):
    client.force_login(user := request.getfixturevalue(who))
    log = described(user.procures_for)
    url = reverse(route, args=[log.pk])
    form = client.get(url).context["form"]
    assert form["watched_from"].widget_type == "text"
    assert 'type="date' not in str(form["watched_from"]) + str(form["booted_at"])
    shown = {field.name: field.value() for field in form if field.value()}
    before = list(Evidence.unscoped.values()), Job.unscoped.count(), Activity.unscoped.count()
    assert client.post(url, shown).status_code == 302
    assert (
        list(Evidence.unscoped.values()),
        Job.unscoped.count(),
        Activity.unscoped.count(),
    ) == before

    client.post(url, shown | WHY | {"nodes": 16})
    run_until_idle()
    assert Evidence.unscoped.get().hints == HINTS | {
        "nodes": 16,
        "supplied_by": shown["supplied_by"],
    }
    (window,) = gather(log.cluster, log.owner).windows
    assert (window.nodes, window.start.isoformat()) == (16, "2026-10-01T00:30:00+00:00")


def test_the_api_corrects_the_hints_that_it_is_given(analyst):
    log, mend = described(None), mender("api", analyst)
    assert mend(log, "correct", watched_to="2026-01-01") == 400
    assert mend(log, "correct", nodes=16, node=None) == 200
    expected = {key: value for key, value in HINTS.items() if key != "node"}
    assert Evidence.unscoped.get().hints == expected | {"nodes": 16}

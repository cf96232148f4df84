from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from clustervet.errors import InputError
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue_daily
from ratings.models import Answer, Conflict, Dispute, Evidence, Override, Rating
from ratings.services.approvals import override_authors
from ratings.services.change_log import recent_changes
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from ratings.services.judgements import record_override
from ratings.services.methods import method_in_force, rules_of
from ratings.services.ratings import approve, mark_expired, publish, rescore, withdraw
from ratings.services.removal import remove_evidence
from ratings.signals import tier_changed
from tests.support import clustervet, make_cluster

MARKUP = "<script>alert(1)</script>"


def page(rating):
    return f"/admin/ratings/rating/{rating.pk}/change/"


def overridden(cluster, analyst, reason="Seen on site."):
    rules = rules_of(method_in_force())
    Override.objects.create(
        cluster=cluster,
        criterion=rules.attestation,
        status="met",
        reason=reason,
        analyst=analyst,
        expires_on=timezone.localdate() + timedelta(days=30),
    )
    return rescore(cluster)


def past_rating(cluster, tier, first, last=None, **fields):
    def noon(day):
        return day and datetime(2026, *day, 12, tzinfo=UTC)

    return Rating.objects.create(
        cluster=cluster, method=method_in_force(), tier=tier, as_of=date(2026, *first),
        status="superseded" if last else "published", published_at=noon(first),
        ended_at=noon(last), proven=60, ceiling=90, coverage=70, scorecard={}, **fields,
    )  # fmt: skip


@pytest.fixture
def heard():
    calls = []

    def listen(cluster, before, after, **_):
        calls.append((cluster, before, after))

    tier_changed.connect(listen)
    yield calls
    tier_changed.disconnect(listen)


def test_the_review_page_says_which_finding_moved(published, cluster, analyst, analyst_client):
    response = analyst_client.get(page(overridden(cluster, analyst)))
    assert [row[1:] for row in response.context["moved"]] == [("Unknown", "Met (override)")]
    assert response.context["scores"]["Proven"].points > 0
    assert "Met (override)" in response.text


def test_publishing_needs_the_box_ticked(cluster, analyst_client):
    draft = rescore(cluster)
    analyst_client.post(page(draft), {"reviewed": draft.fingerprint})
    assert Rating.unscoped.get().status == "draft"


def test_one_analyst_cannot_be_their_own_second(cluster, analyst, colleague, client, settings):
    settings.CLUSTERVET_SECOND_ANALYST = True
    draft = rescore(cluster)
    form = {"reviewed": draft.fingerprint, "confirmed": "on"}
    client.force_login(analyst)
    assert client.get(page(draft)).context["submit"] == "Approve"
    for step in ("publish", "approve", "publish"):
        client.post(page(draft), form | {"step": step})
    assert Rating.unscoped.get().status == "draft"
    assert "a different analyst must publish" in client.get(page(draft)).text

    client.force_login(colleague)
    client.post(page(draft), form | {"step": "publish"})
    rating = Rating.unscoped.get(status="published")
    assert (rating.approved_by, rating.published_by) == (analyst, colleague)


def test_an_approval_lapses_when_the_draft_changes(cluster, analyst, colleague, settings):
    settings.CLUSTERVET_SECOND_ANALYST = True
    draft = rescore(cluster)
    approve(draft, by=colleague, reviewed=draft.fingerprint)
    assert rescore(cluster, as_of=timezone.localdate() + timedelta(days=1)).is_approved
    changed = overridden(cluster, analyst)
    with pytest.raises(InputError, match="must approve"):
        publish(changed, by=analyst, reviewed=changed.fingerprint)


def test_a_cancelled_approval_stays_cancelled(cluster, analyst, colleague, settings):
    settings.CLUSTERVET_SECOND_ANALYST = True
    draft = rescore(cluster)
    approve(draft, by=colleague, reviewed=draft.fingerprint)
    overridden(cluster, analyst)
    Override.unscoped.all().delete()
    assert rescore(cluster).fingerprint == draft.fingerprint
    with pytest.raises(InputError, match="must approve"):
        publish(draft, by=analyst, reviewed=draft.fingerprint)
    approve(draft, by=colleague, reviewed=draft.fingerprint)
    assert publish(draft, by=analyst, reviewed=draft.fingerprint).approved_by == colleague


def test_an_overrides_author_cannot_approve(cluster, analyst, colleague, analyst_client, settings):
    settings.CLUSTERVET_SECOND_ANALYST = True
    draft = overridden(cluster, analyst)
    shown = analyst_client.get(page(draft))
    assert (shown.context["submit"], "You wrote an override" in shown.text) == ("", True)
    with pytest.raises(InputError, match="You wrote an override"):
        approve(draft, by=analyst, reviewed=draft.fingerprint)

    # As an earlier release would have stored it.
    Rating.unscoped.update(approved_by=analyst, approved_fingerprint=draft.fingerprint)
    with pytest.raises(InputError, match="must approve"):
        publish(draft, by=colleague, reviewed=draft.fingerprint)
    approve(draft, by=colleague, reviewed=draft.fingerprint)
    assert publish(draft, by=analyst, reviewed=draft.fingerprint).approved_by == colleague


@pytest.mark.parametrize(
    ("change", "may_approve"), [({"reason": "Reworded."}, False), ({"status": "not_met"}, True)]
)
def test_a_ruling_is_its_authors_until_it_is_reversed(
    cluster, analyst, colleague, change, may_approve
):
    overridden(cluster, analyst)
    ruling = Override.unscoped.get()
    vars(ruling).update(change)
    record_override(ruling, user=colleague)
    assert override_authors(rescore(cluster)) == {colleague.pk} | (
        set() if may_approve else {analyst.pk}
    )


def test_a_lapsed_override_bars_nobody(cluster, analyst):
    overridden(cluster, analyst)
    assert override_authors(rescore(cluster, as_of=timezone.localdate() + timedelta(31))) == set()


def test_only_a_change_of_tier_is_announced_and_only_on_commit(
    cluster, analyst, heard, django_capture_on_commit_callbacks
):
    past_rating(cluster, "gold", (1, 1))
    with django_capture_on_commit_callbacks(execute=True):
        for draft in (lambda: rescore(cluster), lambda: overridden(cluster, analyst)):
            rating = draft()
            publish(rating, by=analyst, reviewed=rating.fingerprint)
        withdraw(rating, by=analyst, reason="Wrong site.")
        assert heard == []
    assert heard == [(cluster, "gold", "unavailable"), (cluster, "unavailable", None)]


RACE = """
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from clustervet.accounts.models import User
from clustervet.errors import InputError
from ratings.models import Cluster, Provider, Rating
from ratings.services.ratings import publish, rescore
from ratings.signals import tier_changed

user, start, heard = User.objects.create_user("a"), Barrier(4), []
provider = Provider.objects.create(name="Invented Race", invented=True)
draft = rescore(Cluster.objects.create(provider=provider, name="North"))
tier_changed.connect(lambda **sent: heard.append(sent), weak=False)

def press(_):
    start.wait()
    try:
        return bool(publish(draft, by=user, reviewed=draft.fingerprint))
    except InputError:
        return False

print(sum(ThreadPoolExecutor(4).map(press, range(4))), len(heard), Rating.unscoped.get().status)
"""


def test_publishing_at_the_same_moment_publishes_once(homes):
    result = clustervet("shell", "--no-imports", "-c", RACE, home=homes.migrated())
    assert result.stdout.split()[-3:] == ["1", "1", "published"], result.stderr


def test_a_withdrawal_leaves_its_reason_no_tier_and_a_draft(published, analyst_client, api):
    url = f"/admin/ratings/rating/{published.pk}/withdraw/"
    analyst_client.post(url, {"reason": "  "})
    assert Rating.unscoped.get().status == "published"
    shown = analyst_client.post(url, {"reason": MARKUP}, follow=True).text
    assert "alert(1)" in shown
    assert MARKUP not in shown
    again = analyst_client.post(url, {"reason": "Twice."}, follow=True)
    assert "Only a rating in force" in again.text
    run_until_idle()

    rating = api.get(f"/api/v1/ratings/{published.pk}/").json()
    assert (rating["status"], rating["withdrawal_reason"]) == ("withdrawn", MARKUP)
    assert api.get("/api/v1/providers/?search=invented cloud").json()["results"][0]["tier"] is None
    assert Rating.unscoped.filter(status="draft").count() == 1


@pytest.mark.parametrize(
    ("day", "tier", "expired"),
    [
        ("2026-02-28", None, False),
        ("2026-03-01", "gold", False),
        ("2026-04-30", "gold", False),
        ("2026-05-01", "gold", True),
        ("2026-06-01", "bronze", False),
    ],
)
def test_ratings_are_read_as_of_a_day(cluster, api, analyst_client, day, tier, expired):
    past_rating(cluster, "gold", (3, 1), (6, 1), valid_until=date(2026, 4, 30))
    past_rating(cluster, "bronze", (6, 1))
    expected = [(tier, expired)] if tier else []

    ratings = api.get(f"/api/v1/ratings/?as_of={day}").json()["results"]
    assert [(r["tier"], r["expired"]) for r in ratings] == expected
    shown = api.get(f"/api/v1/clusters/{cluster.pk}/?as_of={day}").json()["rating"]
    assert shown == next(iter(ratings), None)
    provider = api.get(f"/api/v1/providers/{cluster.provider_id}/?as_of={day}").json()
    assert (provider["tier"], provider["expired"]) == (tier, expired)
    assert provider["clusters"][0]["rating"] == shown
    listed = analyst_client.get(f"/admin/ratings/rating/?in_force_on={day}")
    assert [r.tier for r in listed.context["cl"].result_list] == ([tier] if tier else [])
    assert ("(evidence expired)" in listed.text) == expired


@pytest.mark.parametrize("resource", ["ratings", "clusters", "providers"])
def test_a_day_that_does_not_exist_is_refused(api, resource):
    response = api.get(f"/api/v1/{resource}/?as_of=2026-02-30")
    assert response.status_code == 400
    assert "as_of" in response.text


def test_expiry_is_marked_once_after_the_last_valid_day(published, api, analyst_client):
    assert mark_expired(published.valid_until) == 0
    assert [mark_expired(published.valid_until + timedelta(days=1)) for _ in range(2)] == [1, 0]
    rating = api.get(f"/api/v1/clusters/{published.cluster_id}/").json()["rating"]
    assert (rating["tier"], rating["expired"]) == (published.tier, True)
    for model in ("rating", "cluster"):
        assert "expired)" in analyst_client.get(f"/admin/ratings/{model}/").text


def test_the_daily_job_rescores_what_expired(cluster):
    past_rating(cluster, "gold", (1, 1), valid_until=date(2026, 2, 1))
    enqueue_daily()
    Job.unscoped.exclude(task="ratings.mark_expired").delete()
    run_until_idle()
    assert Rating.unscoped.get(status="published").expired
    assert Rating.unscoped.get(status="draft").tier == "unavailable"


def test_a_file_set_aside_is_kept_and_stops_counting(audit, published, cluster, analyst_client):
    url = f"/admin/ratings/evidence/{audit.pk}/"
    assert "restore/" not in analyst_client.get(url + "change/").text
    analyst_client.post(url + "remove/", {"reason": "It is from the south site."})
    run_until_idle()
    assert published.coverage > 0
    assert Rating.unscoped.get(status="draft").coverage == 0
    assert Rating.unscoped.get(status="published").scorecard == published.scorecard
    assert audit.testresults.exists()
    assert not add_evidence(cluster, audit.file, name="again.json").new
    assert gather(cluster).files == ()
    for view in ("change/", "history/"):
        assert "It is from the south site." in analyst_client.get(url + view).text
    (logged,) = recent_changes([Evidence], limit=5, usernames=["analyst"])
    assert (logged.action, logged.record) == ("Removed", audit)

    analyst_client.post(url + "restore/", {"reason": "It was right after all."})
    run_until_idle()
    assert not Rating.unscoped.filter(status="draft").exists()


def test_an_answer_loses_the_backing_of_a_document_set_aside(audit, cluster, analyst):
    Answer.objects.create(
        cluster=cluster, criterion="attestation", answer="yes", document=audit, independent=True
    )
    remove_evidence(audit, user=analyst, reason="Another company's report.")
    (answer,) = gather(cluster).answers
    assert (answer.basis, answer.independent) == ("claimed", False)


def test_procurement_cannot_withdraw_or_set_aside(published, audit, procurer, client):
    client.force_login(procurer)
    for path in (f"rating/{published.pk}/withdraw", f"evidence/{audit.pk}/remove"):
        assert client.post(f"/admin/ratings/{path}/", {"reason": "No."}).status_code in (302, 403)
    audit.refresh_from_db()
    assert (Rating.unscoped.get().status, audit.set_aside_at) == ("published", None)


def test_disclosures_follow_a_rating_to_buyers(published, cluster, analyst, analyst_client, api):
    today = timezone.localdate()
    dispute = {
        "cluster": cluster.pk, "rating": published.pk, "kind": "dispute", "received_on": today,
        "statement": MARKUP, "status": "resolved",
    }  # fmt: skip
    refused = analyst_client.post("/admin/ratings/dispute/add/", dispute)
    assert "Say how the dispute was resolved." in refused.text
    analyst_client.post("/admin/ratings/dispute/add/", dispute | {"status": "open"})
    held = {"provider": cluster.provider, "analyst": analyst, "began_on": date(2020, 1, 1)}
    Conflict.objects.create(**held, interest="Holds shares.")
    Conflict.objects.create(**held, interest="Worked there.", ended_on=date(2021, 1, 1))
    draft = overridden(cluster, analyst)
    publish(draft, by=analyst, reviewed=draft.fingerprint)

    rating = api.get(f"/api/v1/providers/{cluster.provider_id}/").json()["clusters"][0]["rating"]
    assert rating["id"] == draft.pk
    assert [(d["statement"], d["status"]) for d in rating["disputes"]] == [(MARKUP, "open")]
    assert [c["interest"] for c in rating["conflicts"]] == ["Holds shares."]
    assert [o["reason"] for o in rating["overrides"]] == ["Seen on site."]
    shown = analyst_client.get(page(draft)).text
    assert all(text in shown for text in ("alert(1)", "Holds shares.", "Seen on site."))
    assert MARKUP not in shown


@pytest.mark.parametrize("resource", ["ratings", "clusters", "providers"])
def test_disclosures_cost_no_query_for_each_row(analyst, api, resource):
    counts = []
    for names in ("A", "BCD"):
        for name in names:
            cluster = make_cluster(f"Invented {name}")
            past_rating(cluster, "gold", (1, 1))
            Dispute.objects.create(cluster=cluster, statement="We differ.")
            Conflict.objects.create(provider=cluster.provider, analyst=analyst, interest="Shares.")
        with CaptureQueriesContext(connection) as queries:
            assert "We differ." in api.get(f"/api/v1/{resource}/?search=invented").text
        counts.append(len(queries))
    assert counts[1] <= counts[0]

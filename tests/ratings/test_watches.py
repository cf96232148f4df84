from datetime import date
from unittest.mock import patch

import pytest
from django.utils import timezone

from clustervet.accounts.models import User
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue
from ratings.models import Rating, Watch
from ratings.scoring.scorecard import Tier
from ratings.services.merging import merge_providers
from ratings.services.methods import method_in_force
from ratings.services.ratings import withdraw
from ratings.signals import tier_changed
from tests.support import make_cluster


@pytest.fixture
def cluster(buyer):
    cluster = make_cluster()
    User.objects.update(email="reader@example.invalid")
    Watch.objects.create(user=buyer, provider=cluster.provider)
    return cluster


def rate(cluster, tier):
    cluster.ratings.update(status="superseded")
    return Rating.objects.create(
        cluster=cluster, method=method_in_force(), tier=tier, as_of=date(2026, 1, 1),
        status="published", published_at=timezone.now(), proven=60, ceiling=90, coverage=70,
        scorecard={},
    )  # fmt: skip


def announce(cluster, before, after):
    tier_changed.send(Rating, cluster=cluster, before=before and Tier(before), after=Tier(after))


@pytest.mark.parametrize(
    ("before", "after", "move", "standing"),
    [
        ("silver", "gold", "moved up from Silver to Gold", "now Silver to Gold (was Silver)"),
        ("gold", "bronze", "moved down from Gold to Bronze", "now Bronze to Silver (was Silver to"),
        ("silver", "unavailable", "is now Unavailable (was Silver)", "still Silver"),
        (None, "silver", "is now Silver (was not rated)", "still Silver"),
    ],
)
def test_a_watcher_hears_once(cluster, mailoutbox, before, after, move, standing):
    rate(make_cluster(name="South"), "silver")
    rate(cluster, after)
    for _ in range(2):
        announce(cluster, before, after)
        run_until_idle()
    (mail,) = mailoutbox
    assert mail.subject == f"Invented Cloud: North {move}."
    assert f"Invented Cloud is {standing}" in mail.body
    assert ("not a downgrade" in mail.body) == (after == "unavailable")
    assert "is invented" in mail.body


def test_the_same_move_on_another_day_is_news(cluster, mailoutbox):
    for before, after in [("silver", "gold"), ("gold", "silver"), ("silver", "gold")]:
        rate(cluster, after)
        announce(cluster, before, after)
    run_until_idle()
    assert len(mailoutbox) == 3


def test_a_withdrawal_is_announced(
    cluster, analyst, mailoutbox, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        withdraw(rate(cluster, "gold"), by=analyst, reason="Wrong site.")
    Job.unscoped.filter(task="ratings.rescore").delete()
    run_until_idle()
    assert mailoutbox[0].subject == "Invented Cloud: the rating of North is withdrawn (was Gold)."


def test_opting_out_stops_what_is_already_queued(cluster, buyer, client, mailoutbox):
    announce(cluster, "silver", "gold")
    client.force_login(buyer)
    client.post("/account/", {})
    run_until_idle()
    assert mailoutbox == []


def test_a_refused_alert_is_sent_later(cluster, mailoutbox):
    announce(cluster, "silver", "gold")
    with patch("django.core.mail.send_mail", side_effect=ConnectionRefusedError):
        run_until_idle()
    assert Job.unscoped.get().status == "failed"
    enqueue("clustervet.resend_alerts", {}, title="Daily")
    run_until_idle()
    assert len(mailoutbox) == 1


def test_watches_survive_a_merge(cluster, buyer, procurer):
    kept = make_cluster("Invented Keeper", "South").provider
    Watch.objects.create(user=buyer, provider=kept)
    Watch.objects.create(user=procurer, provider=cluster.provider)
    merge_providers(cluster.provider, into=kept)
    assert {(w.user, w.provider) for w in Watch.objects.all()} == {(buyer, kept), (procurer, kept)}


def test_the_button_watches_shared_providers_only(client, procurer, outsider):
    shared = make_cluster().provider
    private = make_cluster("Invented Secret", owner=outsider.organisation).provider
    client.force_login(procurer)
    assert client.post(f"/account/watches/{private.pk}/").status_code == 404
    url = f"/account/watches/{shared.pk}/"
    assert client.post(url, {"watch": "yes", "next": "/ratings/"}).url == "/ratings/"
    assert client.post(url, {"next": "//example.invalid/"}).url == "/account/watches/"
    assert Watch.objects.get().user == procurer
    client.post(url, {"watch": "no"})
    assert not Watch.objects.exists()

import re

from django.test import Client

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Activity
from clustervet.accounts.services import issue_token, tokens_of
from ratings.services.evidence import add_evidence
from ratings.services.ratings import rescore
from tests.support import INCIDENTS, make_bid, make_cluster


def test_a_token_is_shown_once_and_revoked(client, buyer):
    client.force_login(buyer)
    page = client.post("/account/tokens/", {"name": "script", "days": 30, "access": "read"})
    secret = re.search(r'class="secret">(\w+)', page.text)[1]
    assert "no-store" in page["Cache-Control"]
    assert secret not in client.get("/account/tokens/").text
    token = tokens_of(buyer).get()
    assert token.read_only

    def status():
        headers = {"Authorization": f"Bearer {secret}"}
        return Client().get("/api/v1/providers/", headers=headers).status_code

    assert status() == 200
    client.post(f"/account/tokens/{token.pk}/revoke/")
    assert status() == 401
    assert [entry.action for entry in Activity.unscoped.all()] == ["revoked", "created"]


def test_nobody_revokes_another_users_token(client, buyer, procurer):
    issue_token(buyer)
    client.force_login(procurer)
    assert client.post(f"/account/tokens/{tokens_of(buyer).get().pk}/revoke/").status_code == 404


def test_activity_is_shown_to_the_records_organisation(procurer, outsider, buyer, admin_user):
    log_activity(admin_user, "downloaded", make_bid(procurer), "<b>secret plan</b>")

    def page(user, url="/account/activity/"):
        client = Client()
        client.force_login(user)
        return client.get(url)

    assert "&lt;b&gt;secret plan" in page(procurer).text
    assert "secret plan" not in page(outsider).text
    assert page(buyer).status_code == 403
    assert "secret plan" in page(admin_user, "/admin/clustervet/activity/").text


def test_the_admin_logs_downloads_and_changes_for_the_operator_only(
    analyst_client, analyst, procurer
):
    analyst.organisation = procurer.organisation
    analyst.save()
    cluster = make_cluster()
    evidence = add_evidence(cluster, INCIDENTS, name="incidents.csv").evidence
    analyst_client.get(f"/admin/ratings/evidence/{evidence.pk}/download/")
    chosen = {"action": "delete_selected", "post": "yes"}
    doomed = make_cluster(name="South")
    analyst_client.post("/admin/ratings/cluster/", chosen | {"_selected_action": doomed.pk})
    entries = Activity.unscoped.values_list("action", "record_id", "username", "owner")
    assert list(entries) == [
        ("deleted", str(doomed.pk), "analyst", None),
        ("downloaded", str(evidence.pk), "analyst", None),
    ]
    assert analyst_client.get("/admin/clustervet/activity/").status_code == 403


def test_the_admins_other_downloads_are_logged_by_file_name(analyst_client):
    chosen = {"action": "export_csv", "_selected_action": make_cluster().pk}
    assert analyst_client.post("/admin/ratings/cluster/", chosen).status_code == 200
    assert Activity.unscoped.get(action="downloaded").detail.endswith(".csv")


def test_publishing_and_withdrawing_are_logged(analyst_client):
    draft = rescore(make_cluster())
    url = f"/admin/ratings/rating/{draft.pk}/"
    analyst_client.post(url + "change/", {"reviewed": draft.fingerprint, "confirmed": "on"})
    analyst_client.post(url + "withdraw/", {"reason": "Wrong site."})
    assert list(Activity.unscoped.values_list("action", "record_id", "detail")) == [
        ("changed", str(draft.pk), "Withdrawn: Wrong site."),
        ("published", str(draft.pk), ""),
    ]

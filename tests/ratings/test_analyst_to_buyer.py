"""An analyst uploads and publishes in the admin, and a buyer reads the result from the API."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from clustervet.jobs.embedded import run_until_idle
from ratings.models import Evidence, Provider, Rating
from tests.support import SOUND_EVIDENCE, bearer, make_cluster


def upload(client, cluster, **fields):
    content = (SOUND_EVIDENCE / "audit.values.json").read_bytes()
    form = {"cluster": cluster.pk, "files": [SimpleUploadedFile("audit.json", content)], **fields}
    return client.post(
        "/admin/ratings/evidence/add/", {"supplied_by": "analyst"} | form, follow=True
    )


def test_a_rating_reaches_buyers_only_when_it_is_published(analyst_client, buyer):
    cluster, api = make_cluster(), Client(headers=bearer(buyer))
    watching = upload(analyst_client, cluster)
    assert "Upload of audit.json" in watching.text
    assert watching["Refresh"]
    run_until_idle()

    draft = Rating.unscoped.get()
    assert api.get("/api/v1/ratings/").json()["results"] == []
    assert api.get(f"/api/v1/ratings/{draft.pk}/").status_code == 404
    assert api.get("/api/v1/providers/").json()["results"][0]["tier"] is None

    form = {"reviewed": draft.fingerprint, "confirmed": "on"}
    analyst_client.post(f"/admin/ratings/rating/{draft.pk}/change/", form)
    provider = api.get("/api/v1/providers/?search=invented cloud").json()["results"][0]
    assert provider["tier"] == draft.tier
    assert provider["clusters"][0]["rating"]["id"] == draft.pk
    findings = api.get(f"/api/v1/ratings/{draft.pk}/").json()["scorecard"]["findings"]
    assert all(finding["reason"]["text"] and finding["reason"]["code"] for finding in findings)


def test_half_a_window_is_refused_and_nothing_is_stored(analyst_client):
    response = upload(analyst_client, make_cluster(), watched_from="2026-11-01")
    assert "should be given together" in response.text
    assert not Evidence.unscoped.exists()


def test_a_second_provider_of_the_same_name_is_a_form_error(analyst_client):
    make_cluster("Twin Cloud")
    form = {"name": "twin cloud", "aliases-TOTAL_FORMS": 0, "aliases-INITIAL_FORMS": 0}
    response = analyst_client.post("/admin/ratings/provider/add/", form)
    assert response.context["adminform"].form.errors
    assert Provider.unscoped.filter(name__iexact="twin cloud").count() == 1


def test_the_api_needs_credentials(client, db):
    response = client.get("/api/v1/providers/")
    assert response.status_code == 401
    assert response["Content-Type"] == "application/problem+json"
    assert response["WWW-Authenticate"] == "Bearer"

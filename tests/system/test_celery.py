"""Upload, rating and dossier through a real Celery worker and a real Redis."""

import json
import sys

import pytest

from tests.support import ROOT, clustervet, environment, pdf_pages, running

pytestmark = pytest.mark.full

# Runs with the product's settings. It queues work and waits; only the worker can run it.
AS_USERS = """
import json, sys
from pathlib import Path
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from clustervet.models import Job, Organisation, User
from ratings.models import Rating
from tests.support import SOUND_EVIDENCE, bearer, make_bid, make_cluster, wait_for

def idle():
    wait_for(lambda: not Job.unscoped.filter(status__in=["queued", "running"]).exists())

owner = Organisation.objects.create(name="Invented Labs")
procurer = User.objects.create_user("procurer", role="procurement", organisation=owner)
desk, api = Client(HTTP_HOST="localhost"), Client(HTTP_HOST="localhost", headers=bearer(procurer))
desk.force_login(User.objects.create_user("analyst", role="analyst"))

cluster = make_cluster()
audit = SimpleUploadedFile("audit.json", (SOUND_EVIDENCE / "audit.values.json").read_bytes())
desk.post("/admin/ratings/evidence/add/", {"cluster": cluster.pk, "files": [audit], "supplied_by": "analyst"})
idle()
draft = Rating.unscoped.get()
desk.post(f"/admin/ratings/rating/{draft.pk}/change/", {"reviewed": draft.fingerprint, "confirmed": "on"})

bid = make_bid(procurer, cluster=cluster)
api.post(f"/api/v1/bids/{bid.pk}/dossier/")
idle()
Path(OUT).write_bytes(b"".join(api.get(f"/api/v1/bids/{bid.pk}/dossier/").streaming_content))
print(json.dumps({
    "jobs": list(Job.unscoped.order_by("id").values_list("task", "status", "attempts")),
    "ratings": api.get("/api/v1/ratings/").json()["results"],
}))
"""  # noqa: E501


def test_upload_rating_and_dossier(tmp_path, home, redis_url):
    pdf = tmp_path / "dossier.pdf"
    variables = {"REDIS_URL": redis_url, "PYTHONPATH": str(ROOT)}
    worker = [sys.executable, "-m", "celery", "-A", "clustervet.celery", "worker", "-c", "1"]
    with running(worker, env=environment(home, **variables)):
        script = f"OUT = {str(pdf)!r}\n{AS_USERS}"
        run = clustervet("shell", "--no-imports", "-c", script, home=home, **variables)
    assert run.returncode == 0, run.stderr

    seen = json.loads(run.stdout)
    assert seen["jobs"] == [
        ["ratings.ingest", "done", 1],
        ["ratings.read_evidence", "done", 1],
        ["ratings.rescore", "done", 1],
        ["procurement.issue_dossier", "done", 1],
    ]
    assert [rating["status"] for rating in seen["ratings"]] == ["published"]
    assert "audit.json" in " ".join(pdf_pages(pdf))

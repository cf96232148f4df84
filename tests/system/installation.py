"""Scripts that fill and read a real installation, in processes with the product's settings."""

import json

from tests.support import ROOT, clustervet

#: A published rating, and a tender with private evidence and a dossier.
FILL = """
from datetime import date
from clustervet.jobs.embedded import run_until_idle
from clustervet.models import Organisation, User
from procurement.services.dossiers import issue_dossier
from ratings.services.evidence import add_evidence
from ratings.services.ratings import publish, rescore
from tests.support import INCIDENTS, SOUND_EVIDENCE, make_bid, make_cluster

owner = Organisation.objects.create(name="Invented Labs")
procurer = User.objects.create_user("procurer", role="procurement", organisation=owner)
cluster, day = make_cluster(), date(2026, 12, 1)
add_evidence(cluster, SOUND_EVIDENCE / "audit.values.json", name="audit.json")
add_evidence(cluster, INCIDENTS, name="faults.csv", owner=owner, received_on=day)
run_until_idle()
draft = rescore(cluster, as_of=day)
publish(draft, by=User.objects.create_user("analyst", role="analyst"), reviewed=draft.fingerprint)
issue_dossier(make_bid(procurer, cluster=cluster))
print("null")
"""

#: What its users see, through the API. It also adds a row, to prove that new ids are free.
READ = """
import hashlib, json
from django.test import Client
from clustervet.models import User
from tests.support import bearer

headers = bearer(User.objects.get(username="procurer"))
api = Client(HTTP_HOST="localhost", headers=headers)
seen = {
    name: api.get(f"/api/v1/{name}/").json()["results"]
    for name in ("ratings", "tenders", "bids", "dossiers", "evidence", "incidents")
}
seen["scorecard"] = api.get(f"/api/v1/ratings/{seen['ratings'][0]['id']}/").json()["scorecard"]
seen["pdf"] = hashlib.sha256(b"".join(api.get(seen["dossiers"][0]["pdf"]))).hexdigest()
User.objects.create_user("newcomer").delete()
print(json.dumps(seen))
"""


def run_script(script, *, home, **variables):
    run = clustervet(
        "shell", "--no-imports", "-c", script, home=home, PYTHONPATH=str(ROOT), **variables
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)

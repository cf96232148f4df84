"""The API on a real server: its guide's examples, its schema and its browsable docs."""

import json
import os
import re
import subprocess
import sys

import pytest
import requests

from tests.servers import wait_for
from tests.support import INCIDENTS, ROOT

pytestmark = pytest.mark.full

SEED = """
import re
from django.utils import timezone
from clustervet.accounts.models import Organisation, User
from clustervet.accounts.services import issue_token
from ratings.services.evidence import add_evidence, read_evidence
from ratings.services.ratings import publish, rescore
from tests.support import INCIDENTS, SOUND_EVIDENCE, make_bid, make_cluster

owner = Organisation.objects.create(name="Invented Labs")
user = User.objects.create_user("buyer", role="procurement", organisation=owner)
cluster = make_cluster("Invented Tortoise")
audit = (SOUND_EVIDENCE / "audit.values.json").read_text()
audit = re.sub(r"2026-[0-9]{2}-[0-9]{2}", str(timezone.localdate()), audit)
read_evidence(add_evidence(cluster, audit.encode(), name="audit.json").evidence)
read_evidence(add_evidence(cluster, INCIDENTS, name="faults.csv", owner=owner).evidence)
draft = rescore(cluster)
publish(draft, by=User.objects.create_user("analyst", role="analyst"), reviewed=draft.fingerprint)
make_bid(user)
print(issue_token(user))
"""
AWARD = """
from unittest.mock import patch
from procurement.models import Bid
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_comparison, issue_dossier
from procurement.services.tenders import record_bid, save_tender
from dataclasses import replace

first = Bid.unscoped.get()
terms = replace(first.tender.terms, title="Awarded")
tender = save_tender(type(first.tender)(owner=owner), terms)
bid = record_bid(tender, "winner", first.revision.terms)
with patch("procurement.rendering.dossier.render_dossier", return_value=b"%PDF- 1"):
    issue_dossier(bid)
with patch("procurement.rendering.comparison.render_comparison", return_value=b"%PDF- 2"):
    issue_comparison(tender)
record_award(bid, reason="The only bid.", by=user)
"""
# Most requests name the seeded records, or they would get no further than a 404.
SCHEMATHESIS = """
[dictionaries.ids]
values = [1]
[parameters]
"path.id" = { dictionary = "ids", probability = 0.8 }
"""
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def run(command, folder, **variables):
    environment = os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"} | variables
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_guides_examples_run(site, tmp_path):
    guide = (ROOT / "docs/api.md").read_text()
    reading, tendering = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    script = "\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL))
    given = {"API": f"{site.url}/api/v1", "TOKEN": site.run(SEED)}

    def rows(path):
        headers = {"Authorization": f"Bearer {given['TOKEN']}"}
        return requests.get(f"{given['API']}/{path}", headers=headers, timeout=60).json()["results"]

    assert "Invented Tortoise" in run(["sh", "-ec", reading], tmp_path, **given)
    assert "rating.tier" in (tmp_path / "clusters.csv").read_text("utf-8")

    for _ in range(2):
        printed = run([sys.executable, "-c", script], tmp_path, **given)
        assert re.search(r"behind it: [1-9].*Verdict: \w+", printed, re.DOTALL)
    assert (tmp_path / "dossier.pdf").read_bytes().startswith(b"%PDF")
    [dossier] = rows("dossiers/")

    [bid] = rows("bids/?search=tortoise")
    ids = {"TENDER": str(bid["tender"]), "BID": str(bid["id"]), "CLUSTER": str(bid["cluster"])}
    (tmp_path / "incidents.csv").write_bytes(INCIDENTS)
    run(["sh", "-ec", tendering], tmp_path, **given, **ids)
    assert (tmp_path / "bid.xlsx").read_bytes().startswith(b"PK")
    assert [award["dossier"] for award in rows("awards/")] == [dossier["id"]]
    assert [upload["title"] for upload in rows("uploads/")] == ["incidents.csv"]


def test_schemathesis_finds_no_500_and_no_mismatch(site, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS)
    options = f"--checks {CHECKS} --phases fuzzing --max-examples 5 --max-time 40 --seed 1"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/schema/"]
    command += [*options.split(), "--suppress-health-check=all", "--no-shrink"]
    report = run([*command, "-H", f"Authorization: Bearer {site.run(SEED + AWARD)}"], tmp_path)
    assert int(re.search(r"Tested: (\d+)", report)[1]) > 0


def test_the_docs_work_offline_and_under_the_content_security_policy(site, page):
    complaints, asked = [], []
    page.on("console", lambda said: complaints.append(said.text) if said.type == "error" else None)
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/docs/")
    page.get_by_role("button", name="Authorize").click()
    page.locator("#auth-bearer-value").fill(site.run(SEED))
    page.get_by_role("button", name="Apply credentials").first.click()
    page.locator(".close-modal").click()
    operation = page.locator("#operations-providers-providers_list .opblock-summary-control")
    # A long list is drawn only as it is scrolled to.
    wait_for(lambda: page.mouse.wheel(0, 600) or operation.count())
    operation.click()
    page.get_by_role("button", name="Try it out").click()
    with page.expect_response("**/api/v1/providers/*") as answer:
        page.get_by_role("button", name="Execute").click()
    assert json.loads(answer.value.text())["count"] > 0
    assert complaints == []
    assert all(url.startswith((site.url, "data:", "blob:")) for url in asked)

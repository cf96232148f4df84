import json
from datetime import date

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from clustervet import schema
from clustervet.jobs.embedded import run_until_idle
from procurement.examples.contract import load_example_contract
from procurement.services.statements import current_statements
from tests.procurement.builders import bid_inputs
from tests.support import bearer, pdf_pages

LOG = b"node,cause,occurred_at,recovered_at\nn1,Xid 79,2027-04-02T00:00Z,2027-04-22T00:00Z\n"


def test_from_a_signed_contract_to_a_sent_claim(client, procurer, outsider):
    headers, inputs = bearer(procurer), bid_inputs()

    def send(method, path, body):
        return getattr(client, method)(f"/api/v1/{path}", body, "application/json", headers=headers)

    signed = {
        "tender": schema.dump(inputs.tender, brief=True),
        "terms": schema.dump(inputs.bid, brief=True),
        "signed_on": "2026-12-10",
        "reference": "MSA-0042",
    }
    created = send("post", "contracts/", signed)
    contract = created.json()
    assert (created.status_code, send("post", "contracts/", signed).status_code) == (201, 200)
    assert contract["acceptance_plan"]["marks"]

    window = {"nodes": 64, "watched_from": "2027-04-01", "watched_to": "2027-05-01"}
    upload = {"cluster": contract["logs_cluster"], "files": SimpleUploadedFile("april.csv", LOG)}
    assert client.post("/api/v1/evidence/", upload | window, headers=headers).status_code == 202
    path = f"contracts/{contract['id']}/statement/"
    assert "month" in send("post", path, {"month": "2030-01"}).json()["errors"]
    assert send("post", path, {"month": "2027-04"}).status_code == 202
    run_until_idle()

    (claim,) = client.get("/api/v1/claims/", headers=headers).json()["results"]
    assert claim["amount"] == {"amount": "221184.00", "currency": "USD"}
    letter = " ".join(pdf_pages(b"".join(client.get(claim["pdf"], headers=headers))))
    assert "221,184" in letter
    assert contract["reference"] == "MSA-0042"
    assert "MSA-0042" in letter
    assert "n1,Xid 79" in letter
    assert client.get(claim["pdf"], headers=bearer(outsider)).status_code == 404
    sent = send("patch", f"claims/{claim['id']}/", {"state": "sent", "on": "2027-05-03"})
    assert sent.json()["state"] == "sent"

    (statement,) = client.get("/api/v1/statements/", headers=headers).json()["results"]
    charges = json.loads(b"".join(client.get(statement["snapshot"], headers=headers)))["charges"]
    # All 64 nodes wait for 480 hours, at $16 each.
    assert (charges["loss"], charges["loss_at_least"]["amount"]) == (None, "491520.00")
    shared = client.get(statement["pdf_without_prices"], headers=headers)
    text = " ".join(pdf_pages(b"".join(shared)))
    assert "98.958%" in text
    assert "$" not in text


@pytest.mark.parametrize("today", [date(2026, 12, 25), date(2031, 3, 1)])
def test_the_demo_contract(procurer, monkeypatch, today):
    for name in (
        "statement.render_statement",
        "statement.render_claim",
        "acceptance.render_acceptance",
        "renewal.render_brief",
    ):
        monkeypatch.setattr(f"procurement.rendering.{name}", lambda *args, **options: b"%PDF-")
    contract = load_example_contract(procurer.organisation, procurer, today)
    assert load_example_contract(procurer.organisation, procurer, today) == contract
    assert [tranche.standing for tranche in contract.tranches.all()] == ["accepted", "rejected"]
    assert [each.commitment_met for each in current_statements(contract)] == [False, True, True]
    assert contract.claims.get().statement.claim_by > today

"""Invoices and renewal on the site and in the API, slips included."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from clustervet.accounts.models import Activity
from clustervet.jobs.embedded import run_until_idle
from procurement.models import Tender
from tests.procurement.invoices.billing import claimed, sign
from tests.procurement.pages.browsing import content, submit
from tests.support import bearer

pytestmark = pytest.mark.one_database

TABLE = b"Description,Quantity,Unit price,Amount\n<b>GPUs</b>,368640,2.05,755712\nVAT,,,9\n"
APRIL = {"number": "INV-7", "first": "2027-04-01", "last": "2027-04-30"}


@pytest.fixture
def contract(procurer, client):
    client.force_login(procurer)
    return sign(procurer)


def test_an_upload_is_put_right_on_the_site_and_reaches_its_claim(client, contract):
    url = f"/contracts/{contract.pk}/invoices/"

    def send(table, **fields):
        return submit(
            client, f"{url}upload/", fields | {"file": SimpleUploadedFile("a.csv", table)}
        ).text

    assert "a.csv: the table needs a header" in send(b"nothing here\n", **APRIL)
    assert "Give its number" in send(TABLE)
    page = send(TABLE, **APRIL)
    assert "overcharged by $18,432.00" in page
    assert "&lt;b&gt;GPUs" in page
    assert "counted once" in send(TABLE, **APRIL)
    run_until_idle()
    invoice, claim = contract.invoices.get(), contract.claims.get()
    assert content(client.get(f"/contracts/invoices/{invoice.pk}/file/")) == TABLE
    assert "Invoice INV-7: a.csv, row 2" in client.get(f"/contracts/claims/{claim.pk}/").text
    assert "of $18,432, has not been sent" in client.get(f"/contracts/{contract.pk}/").text

    line, before = f"/contracts/invoices/{invoice.pk}/lines/1/", Activity.unscoped.count()
    assert "The line is saved" in submit(client, line, {"reason": "None."}).text
    assert Activity.unscoped.count() == before
    assert "Not confirmed" in submit(client, line, {"kind": "other", "reason": "Not ours."}).text
    run_until_idle()
    assert claimed(contract) == {}


def test_an_invoice_is_typed_in_and_a_twin_needs_confirming(client, contract):
    url = f"/contracts/{contract.pk}/invoices/new/"
    typed = APRIL | {"1.description": "H100 nodes", "1.quantity": "46,080", "1.unit_price": "$16"}
    assert "Give the amount" in submit(client, url, typed | {"3.description": "VAT"}).text
    assert 'badge good">Agrees' in submit(client, url, typed).text
    twin = submit(client, url, typed | {"number": "8"})
    assert "charges the same for the same days" in twin.text
    assert "$737,280.00" in submit(client, url, {"anyway": "on"}, page=twin).text


def test_the_api_records_checks_and_mends_an_invoice(procurer, outsider, contract):
    api = Client(headers=bearer(procurer))
    line = {"description": "GPUs", "quantity": "368640", "unit_price": "2.05"}
    body = APRIL | {"contract": contract.pk, "lines": [line]}
    first, second = (api.post("/api/v1/invoices/", body, "application/json") for _ in range(2))
    assert (first.status_code, second.status_code, first.json()["outcome"]) == (201, 200, "over")
    bad = api.post(
        "/api/v1/invoices/", body | {"lines": [{"amount": "1", "kind": "x"}]}, "application/json"
    )
    assert list(bad.json()["errors"]) == ["lines.0.kind"]
    run_until_idle()
    [claim] = api.get("/api/v1/claims/").json()["results"]
    assert (claim["statement"], claim["overcharge"]["amount"]) == (None, "18432.00")

    fix = {"line": 1, "unit_price": "2", "amount": None, "reason": "A slip."}
    mended = api.post(f"{first['Location']}lines/correct/", fix, "application/json")
    assert mended.json()["outcome"] == "agrees"
    assert Client(headers=bearer(outsider)).get(first["Location"]).status_code == 404


def test_the_renewal_page_issues_a_brief_and_starts_one_tender(client, contract):
    url = f"/contracts/{contract.pk}/renewal/"
    client.post(f"{url}brief/", {"language": "ko"})
    run_until_idle()
    assert "What a useful GPU-hour cost is unknown" in client.get(url).text
    first, second = (client.post(f"{url}tender/")["Location"] for _ in range(2))
    assert first == second == f"/tenders/{Tender.unscoped.get().pk}/"
    assert 'value="leave" checked' in submit(client, url, {"decision": "leave"}).text

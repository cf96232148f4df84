from datetime import date

import pytest

from clustervet.accounts.models import Activity
from clustervet.jobs.embedded import run_until_idle
from procurement.services.acceptance import issue_report
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_dossier
from tests.procurement.contracts.deeds import bad_april
from tests.support import bearer, make_bid


@pytest.fixture
def api(client, procurer):
    headers = bearer(procurer)

    def send(path, method="post", **body):
        if method == "get":
            return client.get(f"/api/v1/{path}/", headers=headers)
        call = getattr(client, method)
        answer = call(f"/api/v1/{path}/", body, "application/json", headers=headers)
        run_until_idle()
        return answer

    return send


@pytest.fixture
def mend(api):
    def send_twice(path, **body):
        first = api(path, reason="A slip.", **body)
        assert first.status_code < 300, first.text
        deeds = Activity.unscoped.exclude(action="requested")
        before = deeds.count()
        assert api(path, reason="A slip.", **body).status_code in (200, 202)
        assert deeds.count() == before
        return first.json()

    return send_twice


@pytest.mark.usefixtures("quick_pdfs")
def test_an_award_posted_again_at_another_price_is_a_clash(api, mend, procurer):
    bid = make_bid(procurer)
    issue_dossier(bid)
    signing = {
        "award": record_award(bid, reason="Only.", by=procurer).pk,
        "signed_on": "2026-12-10",
    }
    dearer = {"terms": {"price": {"currency": "USD", "per_gpu_hour": "23.50"}}}
    first = api("contracts", **signing, **dearer)
    again = [api("contracts", **signing, **terms).status_code for terms in (dearer, {})]
    assert (first.status_code, again) == (201, [200, 409])
    mend(f"contracts/{first.json()['id']}/withdraw")
    assert api("contracts", **signing).status_code == 201
    assert api(f"contracts/{first.json()['id']}/reinstate", reason="Why").status_code == 409


def test_a_contract_is_amended_by_a_patch(api, mend, signed):
    path = f"contracts/{signed.pk}/amendments"
    price = {"price": {"per_gpu_hour": None, "per_node_month": 9000}}
    (made,) = mend(path, effective_on="2027-06-01", terms=price)["amendments"]
    assert {each["key"]: each["new"] for each in made["changes"]} == {
        "terms.price.per_gpu_hour": None,
        "terms.price.per_node_month": "9000",
    }
    assert mend(path, need={"term_months": 6}, reference="A-1")["last_day"] == "2027-06-30"
    assert [each["version"] for each in api(path, "get").json()] == [3, 2]
    assert mend(f"amendments/{made['id']}/withdraw")["withdrawn_reason"] == "A slip."
    assert mend(f"amendments/{made['id']}/reinstate")["withdrawn_at"] is None
    assert mend(f"contracts/{signed.pk}/end", ended_on="2027-06-10")["last_day"] == "2027-06-10"
    assert mend(f"contracts/{signed.pk}/end/undo")["ended_on"] is None


@pytest.mark.parametrize(
    ("body", "place"),
    [
        ({"terms": {"price": {"per_gpu_hour": "cheap"}}}, "terms.price.per_gpu_hour"),
        ({"terms": {"prise": {"per_gpu_hour": 3}}}, "terms.prise"),
        ({"terms": {"price": None}}, "terms.price"),
        ({"need": {"gpus": 0}}, "need.gpus"),
        ({"effective_from": "2027-06-01"}, "effective_from"),
        ({"effective_on": "9999-12-31", "need": {"gpus": 8}}, "effective_on"),
        ({"title": "x" * 201}, "title"),
    ],
)
def test_a_bad_patch_names_its_place(api, signed, body, place):
    answer = api(f"contracts/{signed.pk}/amendments", reason="A slip.", **body)
    assert (answer.status_code, list(answer.json()["errors"])) == (400, [place])


def test_a_delivery_and_a_report_are_mended(mend, signed):
    tranche = signed.tranches.get()
    path = f"tranches/{tranche.pk}/delivery"
    assert mend(f"{path}/correct", delivered_on="2026-12-11")["delivered_on"] == "2026-12-11"
    assert mend(f"{path}/withdraw")["delivered_on"] is None
    path = f"acceptance-reports/{issue_report(tranche, as_of=date(2026, 12, 20)).pk}"
    assert mend(f"{path}/withdraw")["outdated_by"] == ["withdrawn"]
    assert mend(f"{path}/reinstate")["outdated_by"] == []
    mend(f"{path}/correct", as_of="2026-12-15")
    assert [(each.as_of.day, each.withdrawn) for each in tranche.reports.all()] == [
        (15, False),
        (20, True),
    ]


def test_a_claim_and_its_payment_are_mended(api, mend, signed):
    path = f"claims/{bad_april(signed).claims.get().pk}"
    api(path, "patch", state="sent", on="2027-05-03")
    assert mend(f"{path}/correct", sent_on="2027-05-02")["sent_on"] == "2027-05-02"
    assert mend(f"{path}/withdraw")["withdrawn_reason"] == "A slip."
    assert mend(f"{path}/reinstate")["withdrawn_at"] is None
    assert api(path, "patch", state="paid", on="2027-05-09", amount="1e99").status_code == 400
    assert api(path, "patch", state="paid", on="2027-05-09").json()["paid"]["amount"] == "221184.00"
    mend(f"{path}/payment/correct", amount="100000")
    mend(f"contracts/{signed.pk}/amendments", terms={"price": {"per_gpu_hour": "2.5"}})
    mend(f"{path}/reissue")
    second, first = api("claims", "get").json()["results"]
    assert (first["outdated"], first["replaced_by"]) == (True, second["id"])
    assert second["outstanding"] == {"amount": "176480.00", "currency": "USD"}
    assert mend(f"{path}/payment/withdraw")["state"] == "sent"
    assert len(api("claim-letters", "get").json()["results"]) == 3

"""Procurement gets its dossiers, and nobody else does."""

import hashlib
from datetime import date

import pytest
from django.contrib import admin
from django.urls import reverse

from clustervet.accounts.models import User
from clustervet.accounts.scoping import UnscopedReadError
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.models import Bid, ContractTerms, Dossier, Tender
from procurement.services.dossiers import request_all
from procurement.services.inputs import inputs_for
from ratings.services.evidence import add_evidence
from tests.support import BID_TOML, INCIDENTS, TENDER_TOML, bearer, make_bid, make_cluster


@pytest.fixture
def bid(procurer, quick_pdfs):
    bid = make_bid(procurer)
    add_evidence(bid.cluster, INCIDENTS, name="private-faults.csv", owner=procurer.organisation)
    request_all(bid.tender)
    run_until_idle()
    assert not Job.unscoped.exclude(status="done").exists()
    return bid


def private_urls(bid):
    dossier, comparison = bid.dossiers.get(), bid.tender.comparisons.get()
    return [
        f"/api/v1/{path}/"
        for path in (
            f"tenders/{bid.tender_id}",
            f"bids/{bid.pk}",
            f"bids/{bid.pk}/dossier",
            f"dossiers/{dossier.pk}",
            f"dossiers/{dossier.pk}/pdf",
            f"dossiers/{dossier.pk}/snapshot",
            f"dossiers/{dossier.pk}/questions",
            f"comparisons/{comparison.pk}/pdf",
            f"comparisons/{comparison.pk}/workbook",
            f"clusters/{bid.cluster_id}",
            f"providers/{bid.cluster.provider_id}",
            f"jobs/{Job.unscoped.first().pk}",
        )
    ]


def test_private_records_answer_404_to_everyone_else(
    client, bid, procurer, outsider, buyer, analyst
):
    buyer.organisation = procurer.organisation
    buyer.save()
    for user, status in [(procurer, 200), (outsider, 404), (buyer, 404), (analyst, 404)]:
        headers = bearer(user)
        answers = {url: client.get(url, headers=headers).status_code for url in private_urls(bid)}
        assert answers == dict.fromkeys(answers, status)
    assert {client.get(url).status_code for url in private_urls(bid)} == {401}


def test_the_download_is_the_file_whose_hash_is_listed(client, bid, procurer):
    headers = bearer(procurer)
    listed = client.get(f"/api/v1/bids/{bid.pk}/", headers=headers).json()["dossier"]
    response = client.get(listed["pdf"], headers=headers | {"Accept": "application/pdf"})
    assert response["Content-Disposition"] == 'attachment; filename="first-v1.pdf"'
    assert hashlib.sha256(b"".join(response.streaming_content)).hexdigest() == listed["sha256"]


def test_a_new_version_is_issued_only_when_something_changed(client, bid, procurer):
    def issue():
        accepted = client.post(f"/api/v1/bids/{bid.pk}/dossier/", headers=bearer(procurer))
        assert accepted.status_code == 202
        run_until_idle()
        job = client.get(accepted["Location"], headers=bearer(procurer)).json()
        return Dossier.unscoped.get(pk=job["result"]["dossier"])

    assert issue().version == 1
    make_bid(procurer, toml=BID_TOML.replace("2.5", "2.25"))
    second = issue()
    assert (second.version, second.revision.number) == (2, 2)


def test_a_catalogue_cluster_fills_in_the_hardware_but_not_the_amount_offered(procurer):
    bid = make_bid(procurer, cluster=make_cluster(), toml=BID_TOML + '[cluster]\nfabric = "roce"')
    offered = inputs_for(bid.revision, date(2026, 12, 1)).bid.cluster
    assert (offered.gpu_model, offered.fabric, offered.nodes) == ("H100 SXM", "roce", None)


def test_an_analyst_sees_no_private_record_in_the_admin(analyst_client, bid):
    for model in admin.site._registry:
        url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        response = analyst_client.get(url)
        assert response.status_code in (200, 403)
        for secret in ("Invented Bidder", "private-faults.csv", "Invented tender", "Xid 79"):
            assert secret not in response.text, url
    evidence = bid.cluster.evidence.get()
    assert analyst_client.get(f"/admin/ratings/evidence/{evidence.pk}/download/").status_code == 404
    history = f"/admin/ratings/cluster/{bid.cluster_id}/history/"
    version = bid.cluster.history.first().pk
    for url in (history, f"{history}{version}/"):
        assert analyst_client.get(url).status_code in (302, 403, 404)


def test_every_admin_page_opens_for_an_operator(client, bid):
    client.force_login(User.objects.create_superuser("operator"))
    for model in admin.site._registry:
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        assert client.get(reverse(f"{name}_changelist"), {"q": "x"}).status_code == 200
        assert client.get(reverse(f"{name}_add"), follow=True).status_code in (200, 403)
        if record := model._default_manager.first():
            assert client.get(reverse(f"{name}_change", args=[record.pk])).status_code == 200


def test_terms_typed_into_the_admin_are_checked_and_kept_as_revisions(client, procurer):
    procurer.is_staff = True
    procurer.save()
    client.force_login(procurer)
    tender = {"owner": procurer.organisation_id, "terms": TENDER_TOML}
    client.post("/admin/procurement/tender/add/", tender)
    form = {"tender": Tender.unscoped.get().pk, "name": "typed", "terms": BID_TOML + "tax = 1"}
    assert "price.tax: unknown key" in client.post("/admin/procurement/bid/add/", form).text

    client.post("/admin/procurement/bid/add/", form | {"terms": BID_TOML})
    change = f"/admin/procurement/bid/{Bid.unscoped.get().pk}/change/"
    client.post(change, {"terms": BID_TOML.replace("2.5", "2.25")})
    prices = [str(r.terms.price.per_gpu_hour) for r in ContractTerms.unscoped.order_by("number")]
    assert prices == ["2.5", "2.25"]


def test_a_read_must_say_whose_records_it_wants():
    with pytest.raises(UnscopedReadError, match="whose Tender records"):
        Tender.objects.filter(title="Any")

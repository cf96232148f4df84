"""The tender workspace, from a bid's evidence to its dossier and the award."""

from unittest.mock import Mock

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from clustervet import schema
from clustervet.errors import InputError
from clustervet.i18n.messages import verbatim
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.models import Award, Tender
from procurement.pages import documents
from procurement.services.dossiers import request_all
from procurement.services.tenders import save_tender
from procurement.terms.tender import TenderTerms
from tests.procurement.pages.browsing import submit
from tests.support import BID_TOML, INCIDENTS, make_bid


def test_a_refusal_on_a_page_with_no_form_is_shown(lead, bid, monkeypatch):
    refusal = InputError(verbatim("Not now."))
    monkeypatch.setattr(documents, "request_dossier", Mock(side_effect=refusal))
    answer = lead.post(f"/tenders/bids/{bid.pk}/issue/", follow=True)
    assert answer.redirect_chain == [(f"/tenders/{bid.tender_id}/", 302)]
    assert "Not now." in answer.text


def test_an_upload_is_polled_until_its_report_is_complete(lead, bid):
    files = [SimpleUploadedFile(name, INCIDENTS) for name in ("faults.csv", "again.csv")]
    waiting = lead.post(
        f"/tenders/bids/{bid.pk}/evidence/", {"files": files, "supplied_by": "buyer"}, follow=True
    )
    progress = f"/tenders/{bid.tender_id}/progress/"
    assert "hx-trigger" in waiting.text
    assert "HX-Refresh" not in lead.get(progress)
    run_until_idle()
    report = lead.get(waiting.redirect_chain[0][0])
    assert "hx-trigger" not in report.text
    assert [file.outcome for file in report.context["files"]] == ["new", "duplicate"]
    assert lead.get(progress)["HX-Refresh"] == "true"


def test_a_wrong_file_is_removed_and_restored(lead, issued):
    evidence = issued.cluster.evidence.get()
    url = f"/evidence/{evidence.pk}/remove/"
    assert "no longer counts" in lead.post(url, {"reason": "Another site."}, follow=True).text
    run_until_idle()
    assert issued.dossiers.get().stale_causes == ["evidence"]
    lead.post(url.replace("remove", "restore"), {"reason": "It was this site."})
    assert issued.cluster.evidence.get().set_aside_at is None


def test_what_is_missing_needs_no_dossier(lead, bid):
    page = lead.get(f"/tenders/bids/{bid.pk}/missing/").text
    for expected in ("GPUs offered: all or part of 64", "all_reduce_perf", "is your offer open?"):
        assert expected in page
    assert "no number of GPUs or nodes" in page
    assert "These questions carry a veto" in page


def test_a_failed_job_gives_its_reason_and_succeeds_once_that_is_mended(
    lead, procurer, tender, quick_pdfs
):
    bid = make_bid(procurer, toml=BID_TOML.replace("USD", "MNT"))
    assert "cannot be assessed" in lead.get(f"/tenders/bids/{bid.pk}/missing/").text
    lead.post(f"/tenders/bids/{bid.pk}/issue/", {"language": "en"})
    run_until_idle()
    (job,) = lead.get(f"/tenders/{tender.pk}/").context["failed"]
    assert "MNT" in job.error
    rate = {"base": "USD", "quote": "MNT", "rate": "2", "dated": "2026-11-30", "source": "Made up"}
    submit(lead, f"/tenders/{tender.pk}/edit/", {f"exchange_rates[1].{k}": rate[k] for k in rate})
    lead.post(f"/tenders/{tender.pk}/jobs/{job.pk}/retry/")
    run_until_idle()
    page = lead.get(f"/tenders/{tender.pk}/").text
    assert "first-v1.pdf" in page
    assert "Failed" not in page


def test_dossiers_are_issued_in_the_listed_languages_only(lead, bid, settings):
    settings.LANGUAGES = [("en", "English"), ("ko", "Korean")]
    for language in ("xx", "ko"):
        lead.post(f"/tenders/{bid.tender_id}/issue/", {"language": language})
    assert [job.arguments["language"] for job in Job.unscoped.filter(queue="render")] == ["ko"] * 2


def test_a_revision_outdates_the_documents_and_blocks_the_award_until_reissued(lead, issued):
    base, choice = f"/tenders/{issued.tender_id}/", {"bid": issued.pk, "reason": "The only offer."}
    compared = lead.get(f"{base}compare/")
    assert "Do not award the contract yet" in compared.text
    assert "<svg" in compared.text
    assert not compared.context["issued"].is_stale
    submit(lead, f"/tenders/bids/{issued.pk}/edit/", {"price.per_gpu_hour": "2.25"})
    run_until_idle()
    assert "Outdated" in lead.get("/").text
    assert lead.get(f"{base}compare/").context["issued"].is_stale
    assert "Issue a current dossier" in lead.post(f"{base}award/", choice).text

    lead.post(f"{base}issue/")
    run_until_idle()
    assert not lead.get(f"{base}compare/").context["issued"].is_stale
    assert "first-v1.pdf" in lead.get(f"/tenders/bids/{issued.pk}/").text
    assert "Awarded to Invented Bidder" in lead.post(f"{base}award/", choice, follow=True).text
    assert Award.unscoped.get().dossier.version == 2
    lead.post(f"/tenders/bids/{issued.pk}/edit/", {"price.per_gpu_hour": "1"})
    assert issued.revisions.count() == 2


def test_list_pages_make_no_more_queries_for_more_rows(lead, procurer, issued):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for url in ("/", "/tenders/", f"/tenders/{issued.tender_id}/"):
                lead.get(url)
        return len(made)

    before = queries()
    make_bid(procurer, name="second")
    request_all(issued.tender)
    run_until_idle()
    terms = schema.load(TenderTerms, issued.tender.stored_terms | {"title": "Another"})
    save_tender(Tender(owner=procurer.organisation), terms)
    make_bid(procurer, name="third")
    assert queries() <= before

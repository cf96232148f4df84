"""The tender workspace, used as a browser without scripts would use it."""

import io
from dataclasses import replace
from datetime import date
from decimal import Decimal
from html.parser import HTMLParser
from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from openpyxl import load_workbook

from clustervet import schema
from clustervet.accounts.activity import Activity
from clustervet.errors import InputError
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from clustervet.messages import verbatim
from clustervet.stated import keys_of
from pricing.terms import Tranche
from procurement.models import Award, Bid, Tender
from procurement.pages import documents
from procurement.pages.bid_forms import BidForm
from procurement.pages.term_fields import terms_under
from procurement.pages.terms_form import TermsForm
from procurement.pages.urls import _BID, _TENDER
from procurement.services.awards import record_award
from procurement.services.dossiers import request_all
from procurement.services.tenders import save_tender
from procurement.terms.bid import BidTerms
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from ratings.models import Upload
from tests.support import BID_TOML, EXAMPLE, INCIDENTS, TENDER_TOML, make_bid, make_cluster


class Controls(HTMLParser):
    """What a browser would send from a page, with nothing touched."""

    def __init__(self, html):
        super().__init__()
        self.values, self.select, self.area = {}, None, None
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "input" and (attrs["type"] not in ("checkbox", "radio") or "checked" in attrs):
            self.values[name] = attrs.get("value", "on" if attrs["type"] == "checkbox" else "")
        elif tag == "select":
            self.select = name
        elif tag == "option" and (self.select not in self.values or "selected" in attrs):
            self.values[self.select] = attrs["value"]
        elif tag == "textarea":
            self.area = name

    def handle_data(self, data):
        if self.area:
            self.values[self.area], self.area = data.removeprefix("\n"), None


def submit(client, url, changes=(), page=None):
    shown = Controls((page or client.get(url)).text).values
    return client.post(url, shown | dict(changes), follow=True)


def content(response):
    return b"".join(response.streaming_content)


@pytest.fixture
def lead(client, procurer):
    client.force_login(procurer)
    return client


@pytest.fixture
def tender(procurer):
    terms = parse_terms(TenderTerms, TENDER_TOML, file="")
    return save_tender(Tender(owner=procurer.organisation), terms)


@pytest.fixture
def bid(procurer, tender):
    return make_bid(procurer)


@pytest.fixture
def issued(lead, bid, quick_pdfs):
    file = SimpleUploadedFile("faults.csv", INCIDENTS)
    lead.post(f"/tenders/bids/{bid.pk}/evidence/", {"files": [file]})
    run_until_idle()
    request_all(bid.tender)
    run_until_idle()
    return bid


NEED = {"title": "Next", "need.gpus": "512", "need.start": "2027-03-01", "need.term_months": "12"}


def test_a_tender_starts_from_a_preset_and_four_fields(lead):
    submit(lead, "/tenders/new/", NEED | {"preset": "inference"})
    terms = Tender.objects.get().terms
    assert (terms.need.gpus, terms.need.workload, terms.buyer) == (
        512,
        "inference",
        "Invented Labs",
    )
    assert "already has a tender with this title" in submit(lead, "/tenders/new/", NEED).text


def test_a_trial_tender_can_be_marked_invented_and_its_bids_follow(lead):
    submit(lead, "/tenders/new/", NEED | {"invented": "true"})
    offer = {"provider": "Made Up", "price.per_gpu_hour": "2"}
    submit(lead, f"/tenders/{Tender.objects.get().pk}/bids/new/", offer)
    assert Bid.objects.get().invented


@pytest.mark.parametrize(("typed", "kept"), [("99%", 99), ("99.5 %", 99.5), ("%", None)])
def test_a_percentage_may_be_typed_with_its_sign(lead, tender, typed, kept):
    field = "must_haves.minimum_sla_percent"
    page = submit(lead, f"/tenders/{tender.pk}/edit/", {field: typed})
    assert Tender.objects.get().terms.must_haves.minimum_sla_percent == kept
    assert ("Should be a plain number" in page.text) == (kept is None)


def test_every_empty_required_field_is_named(lead):
    form = submit(lead, "/tenders/new/").context["form"]
    assert form.errors == {name: ["Fill this in."] for name in NEED}


def test_saving_the_example_tender_untouched_changes_nothing(lead, procurer):
    terms = parse_terms(TenderTerms, (EXAMPLE / "tender.toml").read_text(), file="")
    tender = save_tender(Tender(owner=procurer.organisation), terms)
    assert "Nothing changed" in submit(lead, f"/tenders/{tender.pk}/edit/").text
    assert Tender.objects.get().terms == terms


def test_locked_weights_change_only_with_a_reason_which_is_then_shown(lead, bid):
    url = f"/tenders/{bid.tender_id}/edit/"
    weights = {"award.weights.cost": "50", "award.weights.rating": "15"}
    assert "add up to 110" in submit(lead, url, {"award.weights.cost": "50"}).text
    assert list(submit(lead, url, weights).context["form"].errors) == ["reason"]
    assert Tender.objects.get().terms.award.weights.cost == 40
    page = submit(lead, url, weights | {"reason": "The budget was cut."}).text
    assert "The budget was cut." in page
    assert "Cost 40, rating 25" in page
    assert Tender.objects.get().terms.award.weights.cost == 50


def test_job_shares_that_do_not_add_up_are_refused_in_the_forms_words(lead, tender):
    job = {"name": "Run", "job_gpus": "8", "share_percent": "60"}
    typed = {f"need.jobs[1].{key}": value for key, value in job.items()}
    errors = submit(lead, f"/tenders/{tender.pk}/edit/", typed).context["form"].non_field_errors()
    assert "“Share of GPU-hours (%)” should add up to 100" in errors[0]


def test_the_bid_form_has_a_place_for_every_term(tender):
    shown = {name.partition("[")[0] for name in BidForm(None, tender, None).fields}
    every = {term.key for key in keys_of(BidTerms) for term in terms_under(BidTerms, key)}
    assert every - shown == {"invented", "answers", "citations"}


def test_a_price_alone_makes_a_bid_and_a_second_never_overwrites_it(lead, tender):
    url = f"/tenders/{tender.pk}/bids/new/"
    refused = submit(lead, url).context["form"].non_field_errors()[0]
    assert "exactly one of" in refused
    assert "_" not in refused
    for price in ("2.10", "1.90"):
        submit(lead, url, {"price.per_gpu_hour": price})
    assert {bid.name: bid.revision.stored_terms for bid in Bid.objects.all()} == {
        "bid": {"invented": True, "price": {"currency": "USD", "per_gpu_hour": "2.10"}},
        "bid-2": {"invented": True, "price": {"currency": "USD", "per_gpu_hour": "1.90"}},
    }
    taken = submit(lead, url, {"price.per_gpu_hour": "3", "name": "Bid"})
    assert list(taken.context["form"].errors) == ["name"]


@pytest.mark.parametrize(
    "path", sorted(EXAMPLE.glob("bids/*/bid.toml")), ids=lambda p: p.parent.name
)
def test_editing_one_term_keeps_all_the_others(lead, procurer, tender, path):
    bid = make_bid(procurer, toml=path.read_text())
    before, url = bid.revision.terms, f"/tenders/bids/{bid.pk}/edit/"
    assert "no revision was added" in submit(lead, url).text
    submit(lead, url, {"valid_until": "2031-01-01"})
    assert bid.revision.terms == replace(before, valid_until=date(2031, 1, 1))


def test_rows_are_added_without_saving_and_faults_stay_on_their_row(lead, bid):
    url, first, second = f"/tenders/bids/{bid.pk}/edit/", "price.tranches[1]", "price.tranches[2]"
    grown = submit(lead, url, {"more": "price.tranches", "price.tax_percent": "10"})
    assert bid.revisions.count() == 1
    refused = submit(lead, url, {f"{second}.gpus": "64"}, page=grown)
    assert list(refused.context["form"].errors) == [f"{second}.delivery"]
    submit(lead, url, {f"{second}.delivery": "2027-02-01"}, page=refused)
    price = bid.revision.terms.price
    assert (price.tranches, price.tax_percent) == (
        (Tranche(gpus=64, delivery=date(2027, 2, 1)),),
        10,
    )
    submit(lead, url, {f"{first}:remove": "on"})
    assert bid.revision.terms.price.tranches == ()


def test_none_zero_and_no_differ_from_not_stated(lead, bid):
    url = f"/tenders/bids/{bid.pk}/edit/"
    typed = {"sla.credit_steps:none": "on", "prepayment.percent": "0", "sla.sole_remedy": "false"}
    submit(lead, url, typed)
    submit(lead, url, {"price.per_gpu_hour": "2"})
    terms = bid.revision.terms
    assert (terms.sla.credit_steps, terms.prepayment.percent) == ((), 0)
    assert (terms.sla.sole_remedy, terms.sla.exclusions, terms.sla.log_access) == (
        False,
        None,
        None,
    )


def test_a_form_opened_before_a_colleagues_revision_does_not_undo_it(lead, procurer, bid):
    url = f"/tenders/bids/{bid.pk}/edit/"
    opened = lead.get(url)
    make_bid(procurer, toml=BID_TOML.replace("2.5", "2.25"))
    assert "changed after you opened" in submit(lead, url, page=opened).text
    assert bid.revision.terms.price.per_gpu_hour == Decimal("2.25")


@pytest.mark.parametrize("page", ["{tender}/bids/new/", "bids/{bid}/edit/", "{tender}/edit/"])
def test_an_award_that_lands_during_a_submission_is_explained(
    lead, procurer, issued, monkeypatch, page
):
    url = "/tenders/" + page.format(tender=issued.tender_id, bid=issued.pk)
    opened, clean = lead.get(url), TermsForm.clean

    def clean_while_a_colleague_awards(form):
        record_award(issued, reason="Cheapest.", by=procurer)
        return clean(form)

    monkeypatch.setattr(TermsForm, "clean", clean_while_a_colleague_awards)
    answer = submit(lead, url, {"price.per_gpu_hour": "1.9", "need.gpus": "128"}, page=opened)
    assert "This tender is awarded, so its terms are closed." in answer.text
    assert (Bid.objects.count(), issued.revisions.count()) == (1, 1)


def test_a_bid_added_meanwhile_under_the_same_name_is_not_overwritten(lead, bid, monkeypatch):
    monkeypatch.setattr(BidForm, "clean_name", lambda form: bid.name)
    answer = submit(lead, f"/tenders/{bid.tender_id}/bids/new/", {"price.per_gpu_hour": "1.9"})
    assert list(answer.context["form"].errors) == ["name"]
    assert bid.revisions.count() == 1


def test_a_refusal_on_a_page_with_no_form_is_shown(lead, bid, monkeypatch):
    refusal = InputError(verbatim("Not now."))
    monkeypatch.setattr(documents, "request_dossier", Mock(side_effect=refusal))
    answer = lead.post(f"/tenders/bids/{bid.pk}/issue/", follow=True)
    assert answer.redirect_chain == [(f"/tenders/{bid.tender_id}/", 302)]
    assert "Not now." in answer.text


@pytest.mark.parametrize(("start", "warned"), [("2026-11-30", True), ("2026-12-01", False)])
def test_a_start_that_has_passed_is_saved_with_a_warning(lead, bid, start, warned):
    page = submit(lead, f"/tenders/{bid.tender_id}/edit/", {"need.start": start})
    assert ("is before the day of assessment" in page.text) is warned
    cost = lead.get(f"/tenders/bids/{bid.pk}/missing/").context["snapshot"].cost
    assert ("cost.past_start" in [warning.code for warning in cost.warnings]) is warned


def test_a_bid_ties_to_a_catalogue_cluster_but_not_to_a_private_one(lead, tender, outsider):
    url, price = f"/tenders/{tender.pk}/bids/new/", {"price.per_gpu_hour": "2"}
    private = make_cluster("Invented Secret", owner=outsider.organisation)
    refused = submit(lead, url, price | {"catalogue_cluster": private.pk})
    assert "Invented Secret" not in refused.text
    assert not Bid.objects.exists()
    shared = make_cluster()
    submit(lead, url, price | {"catalogue_cluster": shared.pk})
    assert (Bid.objects.get().cluster, Bid.objects.get().name) == (shared, "invented-cloud")
    resold = price | {"catalogue_cluster": shared.pk, "provider": "Invented Reseller"}
    assert "share their documents" in submit(lead, url, resold).text
    submit(lead, url, resold | {"catalogue_cluster": make_cluster(name="South").pk})
    assert ">Invented Reseller</a>" in lead.get("/").text


def upload_bid(client, url, name, data):
    return client.post(url, {"file": SimpleUploadedFile(name, data)}, follow=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bid_toml_is_taken_or_its_faults_are_listed(lead, tender, encoding):
    url = f"/tenders/{tender.pk}/bids/import/"
    refused = upload_bid(lead, url, "bid.toml", (BID_TOML + "tax = 1").encode(encoding))
    assert "price.tax" in refused.text
    upload_bid(lead, url, "bid.toml", BID_TOML.encode(encoding))
    assert Bid.objects.get().revision.terms == parse_terms(BidTerms, BID_TOML, file="")


def test_a_workbook_revises_a_bid_and_a_bad_cell_is_named(lead, bid):
    book = load_workbook(io.BytesIO(content(lead.get(f"/tenders/bids/{bid.pk}/terms.xlsx"))))
    cell = next(c for sheet in book for row in sheet.iter_rows() for c in row if c.value == 2.5)

    def send(value):
        cell.value, saved = value, io.BytesIO()
        book.save(saved)
        return upload_bid(lead, f"/tenders/bids/{bid.pk}/import/", "b.xlsx", saved.getvalue())

    assert cell.coordinate in send("cheap").context["problems"][0].place
    send(2.25)
    assert (bid.revision.number, bid.revision.terms.price.per_gpu_hour) == (2, Decimal("2.25"))


def test_an_upload_is_polled_until_its_report_is_complete(lead, bid):
    files = [SimpleUploadedFile(name, INCIDENTS) for name in ("faults.csv", "again.csv")]
    waiting = lead.post(f"/tenders/bids/{bid.pk}/evidence/", {"files": files}, follow=True)
    progress = f"/tenders/{bid.tender_id}/progress/"
    assert "hx-trigger" in waiting.text
    assert "HX-Refresh" not in lead.get(progress)
    run_until_idle()
    report = lead.get(waiting.redirect_chain[0][0])
    assert "hx-trigger" not in report.text
    assert [file.outcome for file in report.context["files"]] == ["new", "duplicate"]
    assert lead.get(progress)["HX-Refresh"] == "true"


def test_a_wrong_file_is_set_aside_and_restored(lead, issued):
    evidence = issued.cluster.evidence.get()
    url = f"/tenders/bids/{issued.pk}/evidence/{evidence.pk}/aside/"
    assert "no longer counts" in lead.post(url, {"reason": "Another site."}, follow=True).text
    run_until_idle()
    assert issued.dossiers.get().outdated_by == ["evidence"]
    lead.post(url, {"reason": "It was this site.", "restore": ""})
    assert issued.cluster.evidence.get().set_aside_at is None


def test_what_is_missing_needs_no_dossier(lead, bid):
    page = lead.get(f"/tenders/bids/{bid.pk}/missing/").text
    for expected in ("GPUs offered: at least 64", "all_reduce_perf", "is your offer open?"):
        assert expected in page
    assert "neither tranches nor a number of nodes" in page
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
    assert [job.arguments["language"] for job in Job.objects.filter(queue="render")] == ["ko"] * 2


def test_a_revision_outdates_the_documents_and_blocks_the_award_until_reissued(lead, issued):
    base, choice = f"/tenders/{issued.tender_id}/", {"bid": issued.pk, "reason": "The only offer."}
    compared = lead.get(f"{base}compare/")
    assert "Do not award the contract yet" in compared.text
    assert "<svg" in compared.text
    assert not compared.context["overtaken"]
    submit(lead, f"/tenders/bids/{issued.pk}/edit/", {"price.per_gpu_hour": "2.25"})
    run_until_idle()
    assert "Outdated" in lead.get("/").text
    assert lead.get(f"{base}compare/").context["overtaken"]
    assert "Issue a current dossier" in lead.post(f"{base}award/", choice).text

    lead.post(f"{base}issue/")
    run_until_idle()
    assert not lead.get(f"{base}compare/").context["overtaken"]
    assert "first-v1.pdf" in lead.get(f"/tenders/bids/{issued.pk}/").text
    assert "Awarded to Invented Bidder" in lead.post(f"{base}award/", choice, follow=True).text
    assert Award.objects.get().dossier.version == 2
    lead.post(f"/tenders/bids/{issued.pk}/edit/", {"price.per_gpu_hour": "1"})
    assert issued.revisions.count() == 2


def every_url(bid):
    values = {
        "<int:job_id>": Job.objects.filter(queue="render").first().pk,
        "<int:evidence_id>": bid.cluster.evidence.get().pk,
        "<int:upload_id>": Upload.objects.get().pk,
        "<int:number>": 1,
    }
    dossier, comparison = bid.dossiers.get().pk, bid.tender.comparisons.get().pk
    urls = [f"{bid.tender_id}/{route.pattern}" for route in _TENDER]
    urls += [f"bids/{bid.pk}/{route.pattern}" for route in _BID]
    urls += [f"dossiers/{dossier}{end}" for end in (".pdf", "/questions.xlsx")]
    urls += [f"comparisons/{comparison}{end}" for end in (".pdf", ".xlsx")]
    for place, value in values.items():
        urls = [url.replace(place, str(value)) for url in urls]
    return [f"/tenders/{url}" for url in urls]


def test_every_page_opens_for_its_owner_and_every_download_is_logged(lead, issued):
    for url in every_url(issued):
        before, response = Activity.objects.count(), lead.get(url)
        posts_only = url.endswith(("issue/", "retry/", "aside/"))
        assert response.status_code == (405 if posts_only else 200), url
        assert Activity.objects.count() - before == response.streaming, url


def test_nobody_else_reaches_a_tender(client, issued, outsider, buyer, analyst):
    buyer.organisation = issued.tender.owner
    buyer.save()
    for user in (outsider, buyer, analyst):
        client.force_login(user)
        assert "Invented tender" not in client.get("/").text
        for url in every_url(issued):
            answers = {client.get(url).status_code, client.post(url).status_code}
            assert answers - {405} == {404}, url


def test_the_home_page_is_public_only_with_the_catalogue(client, bid, settings):
    assert client.get("/").status_code == 302
    settings.CLUSTERVET_PUBLIC_CATALOGUE = True
    page = client.get("/").text
    assert "Get a shortlist" in page
    assert "Invented tender" not in page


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


@pytest.mark.parametrize(
    ("name", "data"),
    [("bid.xlsx", b"PK\x03\x04 cut short"), ("offer.pdf", b"%PDF-1.7\n\0\xff"), ("a.txt", b"Hi,")],
)
def test_a_file_that_is_no_bid_is_refused_by_name(lead, tender, name, data):
    refused = upload_bid(lead, f"/tenders/{tender.pk}/bids/import/", name, data)
    assert refused.context["problems"][0].file == name
    assert not Bid.objects.exists()

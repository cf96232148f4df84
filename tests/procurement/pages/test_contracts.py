"""The contract pages, used as a browser without scripts would use them."""

import re
from datetime import date, timedelta
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from clustervet.accounts.models import Activity
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from procurement.models import AcceptanceReport, Claim, Contract, Statement
from procurement.services.acceptance import issue_report
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_dossier
from ratings.examples.delivery import delivered
from ratings.models import Evidence, Upload
from tests.procurement.pages.browsing import Controls, content, submit
from tests.support import EXAMPLE, acceptance_archive, make_bid

SIGNED = {
    "signed_on": "2025-01-10",
    "timezone": "Asia/Seoul",
    "tender.title": "Invented <b>rental</b>",
    "tender.need.gpus": "64",
    "tender.need.start": "2025-02-10",
    "tender.need.term_months": "12",
    "provider": "Invented Host",
    "cluster.gpu_model": "H100 SXM",
    "price.per_gpu_hour": "2",
    "sla.scope": "cluster",
    "sla.commitment_percent": "99.5",
    "sla.credit_base": "monthly-fee",
    "sla.credit_steps[1].below_percent": "99.5",
    "sla.credit_steps[1].credit_percent": "10",
    "sla.claim_deadline_days": "30",
    "exit.on_chronic_breach": "true",
    "exit.chronic_breach_months": "2",
}


@pytest.fixture(autouse=True)
def _plain_reports(monkeypatch):
    def render(contents, **options):
        return repr((getattr(contents, "charges", None), options)).encode()

    monkeypatch.setattr("procurement.rendering.statement.render_statement", render)
    monkeypatch.setattr("procurement.rendering.statement.render_claim", render)
    monkeypatch.setattr("procurement.rendering.acceptance.render_acceptance", render)


@pytest.fixture
def contract(lead):
    page = submit(lead, "/contracts/new/", SIGNED)
    assert "Nothing was saved" not in page.text, words(page)
    return Contract.unscoped.get()


def words(response):
    return " ".join(strip_tags(re.sub("<(?=d[dt]|t[dh])", " <", response.text)).split())


def upload_log(lead, contract, month, changes=()):
    """One of the eight nodes is down for 72 hours, which is 1.25% of a 30-day month."""
    log = "node,cause,occurred_at,recovered_at\n"
    log += f"one-001,Xid 79,{month}-12 00:00,{month}-15 00:00\n"
    url = f"/contracts/{contract.pk}/logs/"
    files = {"files": [SimpleUploadedFile(f"{month}.csv", log.encode())], "supplied_by": "buyer"}
    submit(lead, url, files | dict(changes), lead.get(url, {"month": month}))
    run_until_idle()


def build_statement(lead, contract, month, theirs=""):
    url = f"/contracts/{contract.pk}/statements/new/"
    submit(lead, url, {"month": month, "provider_percent": theirs})
    run_until_idle()
    return contract.statements.filter(month=f"{month}-01").first()


def missed(lead, contract, month):
    upload_log(lead, contract, month)
    return build_statement(lead, contract, month)


def upload_tests(lead, contract, on, **faults):
    tranche, cluster = contract.tranches.get(), contract.baseline.inputs.bid.cluster
    profile = delivered(cluster, nodes=8, tested_on=on, slug="one", **faults)
    archive = SimpleUploadedFile("tests.zip", acceptance_archive(profile))
    lead.post(
        f"/contracts/tranches/{tranche.pk}/tests/", {"files": [archive], "supplied_by": "buyer"}
    )
    run_until_idle()
    return tranche


def reported(lead, contract, **faults):
    tranche = upload_tests(lead, contract, date(2025, 2, 14), **faults)
    lead.post(f"/contracts/tranches/{tranche.pk}/issue/")
    run_until_idle()
    return tranche.reports.first()


@pytest.mark.usefixtures("quick_pdfs")
@pytest.mark.parametrize("price", [None, "1.75"])
def test_an_award_keeps_its_terms_but_for_those_changed_at_signing(lead, procurer, price):
    bid = make_bid(procurer, toml=(EXAMPLE / "bids/tortoise/bid.toml").read_text())
    awarded = issue_dossier(bid).contents.inputs.bid
    url = f"/contracts/awards/{record_award(bid, reason='The only bid.', by=procurer).pk}/"
    assert url in lead.get(f"/tenders/{bid.tender_id}/").text
    assert url in lead.get("/contracts/").text
    changes = {"signed_on": "2026-12-10"} | ({"price.per_gpu_hour": price} if price else {})
    submit(lead, url, changes)
    contract = Contract.unscoped.get()
    signed = contract.baseline.inputs.bid
    assert (signed == awarded) is (price is None)
    assert signed.price.per_gpu_hour == Decimal(price or awarded.price.per_gpu_hour)
    assert (signed.sla, signed.answers) == (awarded.sla, awarded.answers)
    assert lead.get(url).url == f"/contracts/{contract.pk}/"


def test_a_contract_signed_elsewhere_shows_its_terms_and_no_figure_for_its_months(lead, contract):
    page = lead.get(f"/contracts/{contract.pk}/")
    assert "10% below 99.5%" in words(page)
    assert words(page).count("unknown No statement.") == 13
    assert "<b>rental" not in page.text


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"price.per_gpu_hour": "3"}, "tender.title"),
        ({"tender.title": "Next", "provider": ""}, "provider"),
        ({"tender.title": "Next", "tender.need.gpus": "many"}, "tender.need.gpus"),
        ({"tender.title": "Next", "signed_on": ""}, "signed_on"),
    ],
)
def test_a_fault_in_the_terms_is_shown_beside_its_field(lead, contract, changes, field):
    page = submit(lead, "/contracts/new/", SIGNED | changes)
    assert list(page.context["form"].errors) == [field]
    assert Contract.unscoped.get() == contract


@pytest.mark.parametrize(
    ("month", "first", "after"),
    [
        ("2025-02", "2025-02-10", "2025-03-01"),
        ("2025-12", "2025-12-01", "2026-01-01"),
        ("2026-02", "2026-02-01", "2026-02-10"),
        ("2026-01", "2026-01-01", "2026-02-01"),
    ],
)
def test_a_month_fills_in_its_days_in_service(lead, contract, monkeypatch, month, first, after):
    monkeypatch.setattr("procurement.models.Contract.today", lambda _: date.max)
    shown = Controls(lead.get(f"/contracts/{contract.pk}/logs/", {"month": month}).text).values
    filled = [shown[name] for name in ("watched_from", "watched_to", "timezone", "nodes")]
    assert filled == [first, after, "Asia/Seoul", "8"]


def test_no_log_is_said_to_have_watched_the_future(lead, contract, monkeypatch):
    today = date(2025, 4, 9)
    monkeypatch.setattr("procurement.models.Contract.today", lambda _: today)

    def watched_to(month):
        page = lead.get(f"/contracts/{contract.pk}/logs/", {"month": month})
        return Controls(page.text).values["watched_to"]

    assert [watched_to(m) for m in ("2025-04", "2025-05", "junk")] == ["2025-04-09", "", ""]


def test_a_month_goes_from_its_log_to_a_paid_claim(lead, contract):
    upload_log(lead, contract, "2025-04")
    statement = build_statement(lead, contract, "2025-04", "99.9")
    page = words(lead.get(f"/contracts/statements/{statement.pk}/"))
    # 64 GPUs for 720 hours at $2, and a tenth of it.
    for expected in ("contract 98.75%", "GPU fee $92,160", "Credit due $9,216", "1.150 points"):
        assert expected in page
    assert "2025-04-12 00:00" in page, "times are in the contract's zone"
    assert b"9216" in content(lead.get(f"/contracts/statements/{statement.pk}.pdf"))
    unpriced = lead.get(f"/contracts/statements/{statement.pk}/without-prices.pdf")
    assert b"9216" not in content(unpriced)

    url = f"/contracts/claims/{Claim.unscoped.get().pk}"
    assert b"Xid 79" in content(lead.get(f"{url}.pdf"))
    assert "this one is draft" in submit(lead, f"{url}/", {"state": "paid"}).text
    submit(lead, f"{url}/", {"state": "sent", "on": "2025-05-05"})
    early = submit(lead, f"{url}/", {"state": "paid", "on": "2025-05-04"})
    assert "before it was sent" in early.text
    submit(lead, f"{url}/", {"state": "paid", "on": "2025-05-20", "note": "Credit note 7"})
    claim = Claim.unscoped.get()
    assert (claim.state, claim.settled_on) == ("paid", date(2025, 5, 20))
    assert sorted(Activity.unscoped.exclude(record_kind="").values_list("action", flat=True)) == [
        *("changed", "changed", "created", "downloaded", "downloaded", "downloaded"),
        *("requested", "uploaded"),
    ]


def test_a_month_with_no_logs_is_unknown_throughout(lead, contract):
    page = words(
        lead.get(f"/contracts/statements/{build_statement(lead, contract, '2025-04').pk}/")
    )
    assert "by the contract unknown" in page
    assert "Credit due unknown" in page
    assert not re.search(r" (100%|0%|\$0)", page)


def test_a_month_with_gaps_gives_only_a_least_credit(lead, contract):
    upload_log(lead, contract, "2025-04", {"watched_to": "2025-04-16"})
    statement = build_statement(lead, contract, "2025-04")
    assert "uncompensated unknown" in words(lead.get(f"/contracts/statements/{statement.pk}/"))
    row = "unknownThe logs have gaps Missed Not given at least $9,216"
    assert row in words(lead.get(f"/contracts/{contract.pk}/"))


def test_a_log_sent_again_with_its_period_fills_the_month(lead, contract):
    upload_log(lead, contract, "2025-04", {"watched_from": "", "watched_to": ""})
    assert build_statement(lead, contract, "2025-04").availability_percent is None
    upload_log(lead, contract, "2025-04")
    assert build_statement(lead, contract, "2025-04").availability_percent == 98.75


@pytest.mark.parametrize("theirs", ["101", "nan", "high"])
def test_a_providers_figure_that_is_no_percentage_is_refused(lead, contract, theirs):
    assert build_statement(lead, contract, "2025-04", theirs) is None


@pytest.mark.parametrize(
    ("left", "text"), [(3, "3 days left"), (0, "Send it today"), (-1, "The deadline passed")]
)
def test_a_claims_deadline_is_counted_down(lead, contract, monkeypatch, left, text):
    missed(lead, contract, "2025-04")
    today = date(2025, 5, 30) - timedelta(days=left)
    monkeypatch.setattr("procurement.models.Contract.today", lambda *_: today)
    for url in ("/contracts/", f"/contracts/{contract.pk}/"):
        assert text in lead.get(url).text


def test_a_second_miss_shows_the_right_to_terminate_and_adds_no_query(lead, contract):
    def seen():
        with CaptureQueriesContext(connection) as queries:
            pages = [lead.get(url).text for url in ("/contracts/", f"/contracts/{contract.pk}/")]
        return ["A right to terminate has arisen" in page for page in pages], len(queries)

    missed(lead, contract, "2025-04")
    arisen, queries = seen()
    missed(lead, contract, "2025-06")
    assert (arisen, seen()) == ([False, False], ([True, True], queries))


def test_a_failed_statement_shows_until_it_is_tried_again(lead, contract):
    build_statement(lead, contract, "2025-04")
    job = Job.unscoped.get(task="procurement.issue_statement")
    Job.unscoped.filter(pk=job.pk).update(status="failed", error="The disk was full.")
    assert "The disk was full." in lead.get(f"/contracts/{contract.pk}/").text
    page = lead.post(f"/contracts/{contract.pk}/jobs/{job.pk}/retry/", follow=True)
    assert "Work in progress" in page.text
    run_until_idle()
    assert lead.get(f"/contracts/{contract.pk}/progress/")["HX-Refresh"] == "true"


def test_a_tranche_with_a_faulty_gpu_is_rejected(lead, contract):
    url = f"/contracts/tranches/{contract.tranches.get().pk}/"
    assert "before signing" in submit(lead, url, {"delivered_on": "2024-01-01"}).text
    submit(lead, url, {"delivered_on": "2025-02-13"})
    report = reported(lead, contract, faulty_gpu=True)
    page = words(lead.get(f"/contracts/reports/{report.pk}/"))
    assert "Tranche 1 Rejected" in page
    assert "Days late 3" in page
    assert "Issue it again" not in lead.get(url).text
    assert "Issue it again" in submit(lead, url, {"delivered_on": "2025-02-12"}).text


@pytest.mark.parametrize("faulty", [True, False])
def test_a_late_verdict_leaves_earlier_months_and_their_claims_alone(lead, contract, faulty):
    april, june = (missed(lead, contract, month) for month in ("2025-04", "2025-06"))
    day = date(2025, 6, 21)
    issue_report(upload_tests(lead, contract, day, faulty_gpu=faulty), as_of=day)
    run_until_idle()
    # A tenth of the fee for 64 GPUs at $2, over 30 days or the 20 before a rejection.
    claimed = {claim.month: claim.statement.credit.amount for claim in Claim.unscoped.all()}
    assert claimed == {april.month: 9216, june.month: 6144 if faulty else 9216}
    assert build_statement(lead, contract, "2025-04") == april
    if faulty:
        url = f"/contracts/{contract.pk}/statements/new/"
        assert "rejection on 21 Jun 2025" in submit(lead, url, {"month": "2025-07"}).text
        url = f"/contracts/tranches/{contract.tranches.get().pk}/"
        page = submit(lead, url, {"delivered_on": "2025-08-01"})
        assert "from 10 Feb 2025 until its rejection on 21 Jun 2025" in page.text


def test_a_month_left_with_no_tranche_is_withdrawn_with_its_draft_claim(lead, contract):
    april, _ = (missed(lead, contract, month) for month in ("2025-04", "2025-06"))

    def after_delivery_on(day):
        submit(lead, f"/contracts/tranches/{contract.tranches.get().pk}/", {"delivered_on": day})
        run_until_idle()
        page = lead.get(f"/contracts/{contract.pk}/").text
        return [text in page for text in ("Withdrawn", "The claim for Apr", "terminate has arisen")]

    assert after_delivery_on("2025-05-02") == [True, False, False]
    assert "entered service on 2 May 2025" in lead.get(f"/contracts/statements/{april.pk}/").text
    assert after_delivery_on("2025-02-10") == [False, True, True]


def test_a_month_withdrawn_while_it_waited_to_be_drawn_up_shows_no_failure(lead, contract):
    missed(lead, contract, "2025-04")
    for day in ("2025-04-05", "2025-05-04"):
        submit(lead, f"/contracts/tranches/{contract.tranches.get().pk}/", {"delivered_on": day})
    run_until_idle()
    assert lead.get(f"/contracts/{contract.pk}/").context["failed"] == []


def test_a_month_with_no_resumption_on_record_shows_bounds(lead, contract):
    page = words(lead.get(f"/contracts/statements/{missed(lead, contract, '2025-04').pk}/"))
    assert re.search(r"lost GPU-hours at least \$.*uncompensated unknown", page)
    for each in (page, words(lead.get(f"/contracts/{contract.pk}/"))):
        assert re.search(r"at most [\d.]+% \$[\d.]+ at least \$", each)


def test_another_organisation_finds_nothing(lead, contract, outsider):
    missed(lead, contract, "2025-04")
    tranche = contract.tranches.get().pk
    lead.post(f"/contracts/tranches/{tranche}/issue/")
    run_until_idle()
    upload, file, report, statement, claim = (
        model._default_manager.get().pk
        for model in (Upload, Evidence, AcceptanceReport, Statement, Claim)
    )
    under = ("", "logs/", "statements/new/", "terms.toml", f"uploads/{upload}/", f"files/{file}/")
    pages = [f"{contract.pk}/{page}" for page in (*under, "progress/")]
    pages += [f"tranches/{tranche}/", f"tranches/{tranche}/tests/"]
    pages += [f"statements/{statement}/without-prices.pdf"]
    for record in (f"reports/{report}", f"statements/{statement}", f"claims/{claim}"):
        pages += [f"{record}/", f"{record}.pdf"]

    def answers():
        return {lead.get(f"/contracts/{page}").status_code for page in pages}

    assert answers() == {200}
    lead.force_login(outsider)
    assert answers() == {404}
    for action in (f"/contracts/tranches/{tranche}/issue/", f"/evidence/{file}/remove/"):
        assert lead.post(action).status_code == 404
    assert "There are no contracts yet" in lead.get("/contracts/").text


def test_a_buyer_without_procurement_rights_has_no_contracts(client, buyer):
    client.force_login(buyer)
    assert [client.get(url).status_code for url in ("/contracts/", "/contracts/new/")] == [403, 403]

"""The review of documents and the questions that follow, on the site and in the API."""

from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from clustervet.jobs.embedded import run_until_idle
from procurement.models import Bid
from procurement.pages.excerpts import excerpt_of
from procurement.rendering.passages import value_in_words
from procurement.terms.documents.proposals import Proposal
from tests.procurement.pages.browsing import Controls, content, submit
from tests.procurement.proposing import PRICE, UPTIME, quote, saying
from tests.support import BID_TOML, accept_suggested, bearer, drop, make_bid

pytestmark = pytest.mark.usefixtures("dictated", "quick_assessments")

STEPS = [{"below_percent": 99.5, "credit_percent": 10}]
SLA = saying((UPTIME, 99.5, 2), ("sla.credit_steps", STEPS, 3), ("sla.sole_remedy", True))


def files(**contents):
    return [SimpleUploadedFile(name.replace("_", "."), each) for name, each in contents.items()]


def url_of(review):
    return f"/tenders/reviews/{review.pk}/"


def choose(page, **ways):
    """The radio buttons to send, by term. A number stands for that option."""
    rows = [row for group in page.context["form"].groups() for row in group["rows"]]
    by_name = {row["choice"].key.rpartition(".")[2]: row for row in rows}
    return {
        by_name[name]["field"].name: way
        if isinstance(way, str)
        else by_name[name]["choice"].options[way].id
        for name, way in ways.items()
    }


@pytest.fixture
def quoted(tender, procurer):
    first = quote("2.85", ("valid_until", "2026-11-15"))
    return accept_suggested(drop(tender, procurer, quote_pdf=first), procurer)


def test_terms_are_accepted_changed_and_rejected_on_one_page(lead, tender):
    sent = {"files": files(quote_pdf=quote("2.85", (PRICE, "3.90")), sla_pdf=SLA, x_pdf=b"%PDF")}
    url = lead.post(f"/tenders/{tender.pk}/bids/from-documents/", sent)["Location"]
    assert "Reading the documents" in lead.get(url).text
    run_until_idle()
    assert "Nothing in them counts yet" in lead.get(f"/tenders/{tender.pk}/").text
    page = lead.get(url)
    assert "&lt;b&gt;So&lt;/b&gt; <mark>it is 2.85</mark>." in page.text
    assert "The file is encrypted" in page.text
    changes = choose(page, per_gpu_hour=1, credit_steps="change", sole_remedy="reject") | {
        "sla.credit_steps[1].credit_percent": "12,5",
        UPTIME: "typed, and then not wanted",
    }
    done = submit(lead, url, changes, page)
    terms = Bid.unscoped.get().revision.terms
    assert (terms.price.per_gpu_hour, terms.sla.commitment_percent) == (Decimal("3.90"), 99.5)
    assert (terms.sla.credit_steps[0].credit_percent, terms.sla.sole_remedy) == (12.5, None)
    assert set(terms.citations) == {"provider", "dated", PRICE, "price.currency", UPTIME}
    assert done.request["PATH_INFO"].endswith("/questions/")


def test_a_bad_value_is_shown_at_its_field_and_keeps_the_other_choices(lead, quoted, procurer):
    url = url_of(drop(quoted, procurer, sla_pdf=SLA))
    page = lead.get(url)
    ways = choose(page, commitment_percent="change", credit_steps="change", sole_remedy="reject")
    page = submit(lead, url, ways | {UPTIME: "995", "sla.credit_steps[1].credit_percent": ""}, page)
    assert set(page.context["form"].errors) == {UPTIME, "sla.credit_steps[1].credit_percent"}
    assert Controls(page.text).values.items() >= ways.items()
    grown = submit(lead, url, {"more": "sla.credit_steps"}, page)
    assert "sla.credit_steps[2].credit_percent" in grown.text
    assert Controls(grown.text).values.items() >= ways.items()
    assert quoted.revision.number == 1


def test_an_sla_alone_asks_for_a_price(lead, tender, procurer):
    url = url_of(drop(tender, procurer, sla_pdf=SLA))
    assert "A bid needs a price" in submit(lead, url).text
    submit(lead, url, {PRICE: "2,35", "price.currency": "eur"})
    price = Bid.unscoped.get().revision.terms.price
    assert (price.per_gpu_hour, price.currency) == (Decimal("2.35"), "EUR")


def test_a_disagreement_must_be_settled(lead, quoted, procurer):
    url = url_of(drop(quoted, procurer, undated_pdf=quote("3.10", dated=None)))
    page = submit(lead, url)
    assert "Choose one." in page.text
    assert "Nothing changed" in submit(lead, url, choose(page, per_gpu_hour="reject"), page).text


def test_a_term_on_record_that_no_longer_fits_comes_up_to_be_changed(lead, quoted, procurer):
    url = url_of(drop(quoted, procurer, mail_eml=quote("2.60", dated="2026-11-20")))
    page = submit(lead, url)
    assert "before the bid&#x27;s own date" in page.text
    assert Controls(page.text).values["valid_until"] == "2026-11-15"
    done = submit(lead, url, choose(page, valid_until="change") | {"valid_until": ""}, page)
    assert quoted.revision.terms.valid_until is None
    change = next(each for each in done.context["changes"] if each.key == PRICE)
    assert (change.old, change.new, change.better) == ("$2.85", "$2.60", True)


def test_a_second_tab_keeps_its_choices_but_not_one_whose_term_has_changed(lead, quoted, procurer):
    url = url_of(drop(quoted, procurer, mail_eml=quote("2.60", dated="2026-11-10"), sla_pdf=SLA))
    tab = lead.get(url)
    submit(lead, f"/tenders/bids/{quoted.pk}/edit/", {PRICE: "2.70"})
    assert PRICE not in quoted.revision.terms.citations
    rejected = choose(tab, sole_remedy="reject")
    page = submit(lead, url, rejected, tab)
    assert "changed meanwhile" in page.text
    assert set(page.context["form"].errors) == {"__all__", *choose(page, per_gpu_hour=0)}
    submit(lead, url, choose(page, per_gpu_hour=0), page)
    assert (quoted.revision.number, quoted.revision.terms.sla.sole_remedy) == (3, None)
    assert "reviewed or removed meanwhile" in submit(lead, url, page=tab).text


def test_ten_questions_are_asked_and_answered_on_the_spot(lead, quoted):
    url = f"/tenders/bids/{quoted.pk}/questions/"
    page = lead.get(url)
    assert len(page.context["form"].questions()) == 10
    page = submit(lead, url, {"price.tax_percent": "8", "answers.bmc-isolation": "yes"}, page)
    terms = quoted.revision.terms
    assert (terms.price.tax_percent, terms.answers["bmc-isolation"].answer) == (8, "yes")
    assert PRICE in terms.citations
    asked = Controls(page.text).values
    assert not {"price.tax_percent", "answers.bmc-isolation"} & asked.keys()
    later = Controls(lead.get(f"{url}?page=2").text).values
    assert asked.keys() & later.keys() <= {"csrfmiddlewaretoken", "based_on"}


def test_a_missing_exchange_rate_is_the_first_question(lead, procurer):
    in_won = BID_TOML.replace('"USD"', '"KRW"').replace("2.5", "3500")
    bid = make_bid(procurer, toml=in_won)
    url, rate = f"/tenders/bids/{bid.pk}/questions/", "exchange_rates"

    def tax_at_stake(page):
        asked = {each.terms[0]: each for each, _ in page.context["form"].questions()}
        assert len(asked) == 10
        return asked["price.tax_percent"].at_stake

    page = tab = lead.get(url)
    assert str(page.context["page"][0].text) == "How many KRW is 1 USD?"
    won = tax_at_stake(page)
    for slip in ("0", "0.00071"):
        page = submit(lead, url, {rate: slip}, page)
        assert set(page.context["form"].errors) == {rate}
    page = submit(lead, url, {rate: "1,400"}, page)
    dollars = tax_at_stake(page)
    assert (won.currency, dollars.currency) == ("KRW", "USD")
    assert float(won.amount / dollars.amount) == pytest.approx(1400, rel=0.1)
    assert "yours was not saved" in submit(lead, url, {rate: "1300"}, tab).text
    (saved,) = Bid.unscoped.get(pk=bid.pk).tender.terms.exchange_rates
    assert (saved.base, saved.rate, saved.quote, bid.revision.number) == ("USD", 1400, "KRW", 1)


def test_the_api_does_what_the_page_does(tender, procurer):
    api = Client(headers=bearer(procurer))

    def review(status, **sent):
        answer = api.post("/api/v1/terms-reviews/", sent)
        assert answer.status_code == status
        run_until_idle()
        return answer["Location"], api.get(answer["Location"]).json()

    def confirm(url, proposed, **more):
        accept = [each["suggested"] for each in proposed["terms"] if each["suggested"]]
        body = {"seen": proposed["seen"], "accept": accept} | more
        return api.post(f"{url}confirm/", body, "application/json")

    url, first = review(201, tender=tender.pk, files=files(q_pdf=quote(), s_pdf=SLA, x_pdf=b""))
    assert [each["refusal"] for each in first["documents"]] == [None, None, "the file is encrypted"]
    steps = next(each for each in first["proposed"]["terms"] if each["key"] == "sla.credit_steps")
    assert (steps["options"][0]["value"], steps["options"][0]["places"][0]["page"]) == (STEPS, 3)
    refused = confirm(url, first["proposed"], change={UPTIME: 995, "sla.uptime": 1})
    assert set(refused.json()["errors"]) == {UPTIME, "sla.uptime"}
    made, again = (confirm(url, first["proposed"], name="heron") for _ in range(2))
    assert (made.status_code, again.status_code, again.json()) == (201, 200, made.json())

    bid = made.json()["id"]
    url, second = review(201, bid=bid, files=files(m_eml=quote("2.60", dated="2026-11-20")))
    assert confirm(url, first["proposed"]).status_code == 409
    assert confirm(url, second["proposed"]).json()["revision"] == 2
    latest = api.get(f"/api/v1/bid-revisions/?bid={bid}").json()["results"][0]["id"]
    (change,) = api.get(f"/api/v1/bid-revisions/{latest}/changes/").json()["changes"]
    assert (change["key"], change["better"]) == (PRICE, True)
    assert len(api.get(f"/api/v1/bids/{bid}/questions/").json()["questions"]) == 10
    patch = {"terms": {"sla": {"commitment_percent": 99}}}
    patched = api.patch(f"/api/v1/bids/{bid}/", patch, "application/json").json()
    assert UPTIME not in patched["terms"]["citations"]
    kept = f"/api/v1/bid-documents/{first['documents'][1]['id']}"
    assert api.post(f"{kept}/remove/", {"reason": "Wrong."}).json()["state"] == "removed"
    assert content(api.get(f"{kept}/download/")) == SLA


def test_an_excerpt_marks_the_quotation_in_a_paragraph_or_a_table():
    wrapped = f"{'word ' * 60}is\n  99.5% (monthly) {'word ' * 60}"
    text = excerpt_of(Proposal(UPTIME, 99.5, "is 99.5% (monthly)", passage=wrapped))
    assert (text.before[:6], text.quote, text.after[-6:]) == (
        "… word",
        "is\n  99.5% (monthly)",
        "word …",
    )
    table = "\n".join(["GPU | Price", *(f"G{n} | ${n}.50" for n in range(20))])
    rows = excerpt_of(Proposal(PRICE, 7.5, "G7 $7.50", passage=table)).rows
    assert rows == ((["GPU", "Price"], False), (["G7", "$7.50"], True))


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        (PRICE, Decimal("2.345"), "$2.345"),
        (PRICE, Decimal("2.5"), "$2.50"),
        ("price.total", Decimal("21900.50"), "$21,900.50"),
        ("price.setup_fee", Decimal(12000), "$12,000"),
        (UPTIME, 99.9995, "99.9995%"),
        ("sla.replacement_hours", 730.0, "730 hours"),
        ("payment.billing_months", 1, "1 month"),
        ("payment.late_interest_percent", 18.0, "18% a year"),
    ],
)
def test_a_value_to_confirm_is_never_rounded(key, value, shown):
    assert value_in_words(key, value, "USD") == shown

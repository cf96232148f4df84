"""Adding and revising a bid by form."""

import re
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from clustervet import schema
from clustervet.terms.tree import select
from pricing.terms import Tranche
from procurement.models import Bid
from procurement.pages.bid_forms import BidForm
from procurement.pages.terms_form import TermsForm
from procurement.services.awards import record_award
from procurement.terms.bid import BidTerms
from tests.procurement.pages.browsing import submit
from tests.support import BID_TOML, EXAMPLE, make_bid, make_cluster


def test_the_bid_form_has_a_place_for_every_term(tender):
    shown = {name.partition("[")[0] for name in BidForm(None, tender, None).fields}
    every = {term.key for term in select(BidTerms, [""], lambda declared: True)}
    assert every - shown == {"invented"}


def test_a_price_alone_makes_a_bid_and_a_second_never_overwrites_it(lead, tender):
    url = f"/tenders/{tender.pk}/bids/new/"
    refused = submit(lead, url).context["form"].errors["price.per_gpu_hour"][0]
    assert "exactly one of" in refused
    assert "_" not in refused
    for price in ("2.10", "1.90"):
        submit(lead, url, {"price.per_gpu_hour": price})
    assert {bid.name: bid.revision.stored_terms for bid in Bid.unscoped.all()} == {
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
    assert (Bid.unscoped.count(), issued.revisions.count()) == (1, 1)


def test_a_bid_added_meanwhile_under_the_same_name_is_not_overwritten(lead, bid, monkeypatch):
    monkeypatch.setattr(BidForm, "clean_name", lambda form: bid.name)
    answer = submit(lead, f"/tenders/{bid.tender_id}/bids/new/", {"price.per_gpu_hour": "1.9"})
    assert list(answer.context["form"].errors) == ["name"]
    assert bid.revisions.count() == 1


def test_a_bid_ties_to_a_catalogue_cluster_but_not_to_a_private_one(lead, tender, outsider):
    url, price = f"/tenders/{tender.pk}/bids/new/", {"price.per_gpu_hour": "2"}
    private = make_cluster("Invented Secret", owner=outsider.organisation)
    refused = submit(lead, url, price | {"catalogue_cluster": private.pk})
    assert "Invented Secret" not in refused.text
    assert not Bid.unscoped.exists()
    shared = make_cluster()
    submit(lead, url, price | {"catalogue_cluster": shared.pk})
    assert (Bid.unscoped.get().cluster, Bid.unscoped.get().name) == (shared, "invented-cloud")
    resold = price | {"catalogue_cluster": shared.pk, "provider": "Invented Reseller"}
    assert "share their documents" in submit(lead, url, resold).text
    submit(lead, url, resold | {"catalogue_cluster": make_cluster(name="South").pk})
    assert ">Invented Reseller</a>" in lead.get("/").text


@pytest.mark.parametrize(
    ("typed", "key", "stored"),
    [
        ({"price.setup_fee": "$18,500,000"}, "setup_fee", "18500000"),
        ({"price.per_gpu_hour": "2,35"}, "per_gpu_hour", "2.35"),
        ({"price.per_gpu_hour": "3,500", "price.currency": "KRW"}, "per_gpu_hour", "3500"),
        ({"price.gpus": "2,048 GPUs"}, "gpus", 2048),
    ],
)
def test_a_number_is_read_as_people_write_it(lead, tender, typed, key, stored):
    form = BidForm({"price.currency": "USD", "price.per_gpu_hour": "2"} | typed, tender, None)
    assert form.is_valid(), form.errors
    assert schema.dump(form.cleaned_data["terms"], brief=True)["price"][key] == stored


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("sla.commitment_percent", "0.995", "such as 99.5"),
        ("price.per_gpu_hour", "2,350", "write 2350 or 2.35"),
        ("price.per_gpu_hour", "€2.35", "marked as EUR"),
        ("price.setup_fee", "45k", "is not a number"),
    ],
)
def test_a_doubtful_number_is_asked_about(lead, tender, name, typed, said):
    page = submit(lead, f"/tenders/{tender.pk}/bids/new/", {"price.per_gpu_hour": "2", name: typed})
    assert said in page.context["form"].errors[name][0]
    assert not Bid.unscoped.exists()


@pytest.mark.parametrize(
    "typed",
    [
        {"prepayment.percent": "10", "prepayment.amount": "5000"},
        {"price.gpus": "64", "price.fewest_gpus": "128"},
        {
            "delivery.ready_on": "2027-02-01",
            "price.tranches[1].gpus": "64",
            "price.tranches[1].delivery": "2027-02-01",
        },
    ],
)
def test_a_fault_of_two_fields_is_linked_in_words_and_opens_their_sections(lead, tender, typed):
    page = submit(lead, f"/tenders/{tender.pk}/bids/new/", {"price.per_gpu_hour": "2"} | typed)
    form = page.context["form"]
    ((name, (cause,)),) = form.errors.items()
    assert name in typed
    assert f'href="#{form[name].id_for_label}"' in page.text
    assert not re.search(r"\w[_.]\w", cause)
    shut = [part for part in form.layout() if not part["open"]]
    rows = [row for part in shut for each in part["lists"] for row in each["rows"]]
    hidden = {field.name for row in (*rows, *(part["fields"] for part in shut)) for field in row}
    assert hidden
    assert not hidden & typed.keys()

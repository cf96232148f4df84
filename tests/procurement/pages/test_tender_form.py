"""Creating and editing a tender on the site."""

import pytest

from procurement.models import Bid, Tender
from procurement.services.tenders import save_tender
from procurement.terms.parsing import parse_terms
from procurement.terms.tender import TenderTerms
from tests.procurement.pages.browsing import submit
from tests.support import EXAMPLE

NEED = {"title": "Next", "need.gpus": "512", "need.start": "2027-03-01", "need.term_months": "12"}


def test_a_tender_starts_from_a_preset_and_four_fields(lead):
    submit(lead, "/tenders/new/", NEED | {"preset": "inference"})
    terms = Tender.unscoped.get().terms
    assert (terms.need.gpus, terms.need.workload, terms.buyer) == (
        512,
        "inference",
        "Invented Labs",
    )
    assert "already has a tender with this title" in submit(lead, "/tenders/new/", NEED).text


def test_a_trial_tender_can_be_marked_invented_and_its_bids_follow(lead):
    submit(lead, "/tenders/new/", NEED | {"invented": "true"})
    offer = {"provider": "Made Up", "price.per_gpu_hour": "2"}
    submit(lead, f"/tenders/{Tender.unscoped.get().pk}/bids/new/", offer)
    assert Bid.unscoped.get().invented


@pytest.mark.parametrize(("typed", "kept"), [("99%", 99), ("99.5 %", 99.5), ("%", None)])
def test_a_percentage_may_be_typed_with_its_sign(lead, tender, typed, kept):
    field = "must_haves.minimum_sla_percent"
    page = submit(lead, f"/tenders/{tender.pk}/edit/", {field: typed})
    assert Tender.unscoped.get().terms.must_haves.minimum_sla_percent == kept
    assert ("is not a number" in page.text) == (kept is None)


def test_every_empty_required_field_is_named(lead):
    form = submit(lead, "/tenders/new/").context["form"]
    assert form.errors == {name: ["Fill this in."] for name in NEED}


def test_saving_the_example_tender_untouched_changes_nothing(lead, procurer):
    terms = parse_terms(TenderTerms, (EXAMPLE / "tender.toml").read_text(), file="")
    tender = save_tender(Tender(owner=procurer.organisation), terms)
    assert "Nothing changed" in submit(lead, f"/tenders/{tender.pk}/edit/").text
    assert Tender.unscoped.get().terms == terms


def test_locked_weights_change_only_with_a_reason_which_is_then_shown(lead, bid):
    url = f"/tenders/{bid.tender_id}/edit/"
    weights = {"award.weights.cost": "50", "award.weights.rating": "15"}
    assert "add up to 110" in submit(lead, url, {"award.weights.cost": "50"}).text
    assert list(submit(lead, url, weights).context["form"].errors) == ["reason"]
    assert Tender.unscoped.get().terms.award.weights.cost == 40
    page = submit(lead, url, weights | {"reason": "The budget was cut."}).text
    assert "The budget was cut." in page
    assert "Cost 40, rating 25" in page
    assert Tender.unscoped.get().terms.award.weights.cost == 50


def test_job_shares_that_do_not_add_up_are_refused_in_the_forms_words(lead, tender):
    job = {"name": "Run", "job_gpus": "8", "share_percent": "60"}
    typed = {f"need.jobs[1].{key}": value for key, value in job.items()}
    errors = submit(lead, f"/tenders/{tender.pk}/edit/", typed).context["form"].errors
    assert (
        "“Share of GPU-hours (%)” should add up to 100" in errors["need.jobs[1].share_percent"][0]
    )


@pytest.mark.parametrize(("start", "warned"), [("2026-11-30", True), ("2026-12-01", False)])
def test_a_start_that_has_passed_is_saved_with_a_warning(lead, bid, start, warned):
    typed = {"need.start": start, "reason": "Brought forward."}
    page = submit(lead, f"/tenders/{bid.tender_id}/edit/", typed)
    assert ("is before the day of assessment" in page.text) is warned
    cost = lead.get(f"/tenders/bids/{bid.pk}/missing/").context["snapshot"].cost
    assert ("cost.past_start" in [warning.code for warning in cost.warnings]) is warned

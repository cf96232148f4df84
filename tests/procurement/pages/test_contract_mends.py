"""Each slip under a contract is put right by following links from its page."""

import re
from datetime import date

import pytest

from clustervet.jobs.embedded import run_until_idle
from procurement.models import Claim, Contract
from procurement.services.acceptance import issue_report
from procurement.services.awards import record_award
from procurement.services.contracts import contract_from_award
from procurement.services.dossiers import issue_dossier
from tests.procurement.pages.browsing import submit
from tests.procurement.pages.test_contracts import SIGNED, missed, upload_tests, words
from tests.support import EXAMPLE, make_bid

pytestmark = pytest.mark.usefixtures("quick_pdfs")


@pytest.fixture
def contract(lead):
    submit(lead, "/contracts/new/", SIGNED)
    return Contract.unscoped.get()


@pytest.fixture
def mend(lead):
    def follow_and_send(url, link, values=()):
        (form,) = re.findall(rf'<a [^>]*href="([^"]+)">{link}<', lead.get(url).text)
        answer = submit(lead, form, {"reason": "A <slip>."} | dict(values))
        run_until_idle()
        return answer if answer.request["PATH_INFO"] == form else lead.get(url)

    return follow_and_send


def test_terms_that_are_sent_back_unchanged_make_no_version(mend, procurer):
    bid = make_bid(procurer, toml=(EXAMPLE / "bids/tortoise/bid.toml").read_text())
    issue_dossier(bid)
    award = record_award(bid, reason="The only bid.", by=procurer)
    contract = contract_from_award(award, signed_on=date(2026, 12, 10))
    url = f"/contracts/{contract.pk}/"
    for link, day in (
        ("Correct the terms", {}),
        ("Amend from a date", {"effective_on": "2027-06-01"}),
    ):
        assert "stand as they were entered" in mend(url, link, day).text


def test_each_version_shows_who_changed_what_and_why(mend, contract, procurer):
    url = f"/contracts/{contract.pk}/"
    mend(url, "Correct the terms", {"terms.price.per_gpu_hour": "2.355", "reference": "A-1"})
    assert "from 2 to 2.355" in words(mend(url, "Withdraw"))
    values = {"effective_on": "2025-06-01", "terms.sla.credit_steps[1].credit_percent": "20"}
    page = words(mend(url, "Amend from a date", values))
    assert "Amended from 1 Jun 2025" in page
    assert re.search(r"from [^.]*99.5, [^.]*: 10 to [^.]*99.5, [^.]*: 20", page)
    assert page.count(f"{procurer}, ") == 2
    assert page.count("A &lt;slip&gt;.") == 3


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"terms.price.per_gpu_hour": "-2"}, "terms.price.per_gpu_hour"),
        ({"terms.price.currency": "EUR"}, "terms.price.currency"),
        ({"need.gpus": "72", "effective_on": "2031-01-01"}, "effective_on"),
        ({"need.gpus": "72", "reason": " "}, "reason"),
        ({"terms.provider": ""}, "terms.provider"),
    ],
)
def test_a_refused_amendment_names_its_field(mend, contract, changes, field):
    values = {"effective_on": "2025-06-01"} | changes
    page = mend(f"/contracts/{contract.pk}/", "Amend from a date", values)
    assert (list(page.context["form"].errors), contract.amendments.count()) == ([field], 0)


def test_a_contract_is_ended_and_withdrawn_and_both_are_undone(lead, mend, contract):
    url, june = f"/contracts/{contract.pk}/", missed(lead, contract, "2025-06")
    page = words(mend(url, "End it early", {"ended_on": "2025-05-15"}))
    assert "Until 15 May 2025" in page
    assert "ended the contract. Last day 2025-05-15. A &lt;slip&gt;." in page
    assert contract.statements.get().withdrawn
    assert "Until 9 Feb 2026" in words(mend(url, "Undo the end"))
    assert "This contract was withdrawn" in mend(url, "Withdraw the contract").text
    assert "The claim for Jun 2025" in mend(url, "Reinstate the contract").text
    assert list(contract.statements.filter(stale_since=None)) == [june]


def test_a_delivery_is_corrected_and_withdrawn(lead, mend, contract):
    url = f"/contracts/tranches/{contract.tranches.get().pk}/"
    submit(lead, url, {"delivered_on": "2025-03-12"})
    page = words(mend(url, "Correct the day", {"delivered_on": "2025-02-12"}))
    assert "Delivered on 2025-02-12, not 2025-03-12. A &lt;slip&gt;." in page
    assert "count its nodes from 10 Feb 2025" in mend(url, "Withdraw the delivery").text


def test_a_mistaken_rejection_costs_no_days_once_it_is_mended(lead, mend, contract):
    missed(lead, contract, "2025-06")
    tranche = upload_tests(lead, contract, date(2025, 2, 14), faulty_gpu=True)
    url = f"/contracts/reports/{issue_report(tranche, as_of=date(2025, 6, 21)).pk}/"

    def after(link, **values):
        mend(url, link, values)
        return contract.tranches.get().standing, Claim.unscoped.get().amount.amount

    # A tenth of the fee for 64 GPUs at $2, over 30 days or those before a rejection.
    assert after("Withdraw the report") == ("untested", 9216)
    assert after("Reinstate the report") == ("rejected", 6144)
    assert after("Correct the report", as_of="2025-06-26") == ("rejected", 7680)
    assert [each.is_withdrawn for each in tranche.reports.all()] == [False, True]
    assert "later reports first" in mend(url, "Correct the report").text
    assert "later reports first" in mend(url, "Correct the report", {"as_of": "2025-06-01"}).text


def test_a_paid_claim_is_reissued_and_its_payment_mended(lead, mend, contract):
    missed(lead, contract, "2025-04")
    first = f"/contracts/claims/{Claim.unscoped.get().pk}/"
    submit(lead, first, {"state": "sent", "on": "2025-05-05"})
    assert "Sent 6 May 2025" in words(mend(first, "Correct the claim", {"sent_on": "2025-05-06"}))
    submit(lead, first, {"state": "paid", "on": "2025-05-20", "amount": "900"})
    page = mend(
        f"/contracts/{contract.pk}/", "Correct the terms", {"terms.price.per_gpu_hour": "1"}
    )
    assert "was sent for $9,216, which is outdated" in words(page)
    assert "This claim was reissued" in mend(first, "Reissue the claim").text
    second = f"/contracts/claims/{Claim.unscoped.first().pk}/"
    assert "Amount $4,608.00 Received $900.00 Outstanding $3,708.00" in words(lead.get(second))
    mend(first, "Correct the payment", {"amount": "9000"})
    assert "Paid too much $4,392.00" in words(lead.get(second))
    assert "Received" not in mend(first, "Withdraw the payment").text
    assert "This claim was withdrawn" in mend(second, "Withdraw the claim").text
    assert "This claim was reissued" in mend(first, "Reissue the claim").text
    assert Claim.unscoped.count() == 2

"""A procurement lead goes from an award to a claim in Chromium, and mends a mistyped price."""

from datetime import date

import pytest

from ratings.examples.delivery import delivered
from tests.procurement.builders import bid_inputs
from tests.support import acceptance_archive, pdf_pages

pytestmark = pytest.mark.full

SIGN_UP = """
from clustervet.accounts.models import Organisation, User

owner = Organisation.objects.create(name="Invented Labs")
lead = User.objects.create_user(
    "lead", password="a test phrase", role="procurement", organisation=owner
)
"""
AWARD = """
from procurement.models import Tender
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_dossier
from procurement.services.tenders import record_bid, save_tender
from tests.procurement.builders import bid_inputs
from dataclasses import replace
from datetime import date

inputs = bid_inputs(
    provider="Invented Host",
    dated="2025-01-05",
    delivery__ready_on="2025-02-01",
    delivery__long_stop="2025-04-01",
)
need = replace(inputs.tender.need, gpus=64, start=date(2025, 2, 1))
tender = save_tender(Tender(owner=owner), replace(inputs.tender, title="64 GPUs", need=need))
bid = record_bid(tender, "host", inputs.bid)
issue_dossier(bid)
record_award(bid, reason="The only bid.", by=lead)
"""
#: One of eight nodes for 72 of April's 720 hours leaves 98.75%.
LOG = b"node,cause,occurred_at,recovered_at\nn7,Xid 79,2025-04-12 00:00,2025-04-15 00:00\n"
MISTYPED = {
    "signed_on": "2025-01-10",
    "tender.title": "64 GPUs",
    "tender.need.gpus": "64",
    "tender.need.start": "2025-02-01",
    "tender.need.term_months": "12",
    "provider": "Invented Host",
    "cluster.gpu_model": "H100 SXM",
    "price.per_gpu_hour": "23.50",
    "sla.scope": "cluster",
    "sla.commitment_percent": "99.5",
    "sla.credit_base": "monthly-fee",
    "sla.credit_steps[1].below_percent": "99.5",
    "sla.credit_steps[1].credit_percent": "30",
}


class Lead:
    def __init__(self, page):
        self.page = page

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def press(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name).click()

    def upload(self, name, content, button):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.page.set_input_files("[name=files]", file)
        self.page.check("[name=supplied_by][value=buyer]")
        self.press(button)
        self.page.get_by_text("The upload is finished.").wait_for()

    def download(self, name):
        with self.page.expect_download() as got:
            self.follow(name)
        return got.value.path().read_bytes()


@pytest.fixture
def lead(page):
    return Lead(page)


def text_of(pdf):
    return " ".join(pdf_pages(pdf))


def test_from_the_award_to_a_downloaded_claim(site, page, lead):
    site.run(SIGN_UP + AWARD)
    site.sign_in(page, "lead", "a test phrase")
    lead.follow("See the award")
    lead.follow("Make the contract")
    page.get_by_label("Signed on").fill("2025-01-10")
    page.get_by_label("Time zone").select_option("Asia/Seoul")
    page.get_by_text("Offer and price").click()
    page.fill("[name='price.per_gpu_hour']", "1.50")
    lead.press("Record the contract")
    contract = page.url

    lead.follow("Logs")
    page.get_by_label("Month", exact=True).select_option("2025-04")
    page.get_by_text("Filled in from the contract.").wait_for()
    assert page.get_by_label("Watched until").input_value() == "2025-05-01"
    assert page.get_by_label("Time zone").input_value() == "Asia/Seoul"
    lead.upload("april.csv", LOG, "Upload the logs")
    lead.follow("Go on to the statement")
    page.get_by_label("Provider's own figure").fill("99.9")
    lead.press("Draw up the statement")
    lead.follow("Apr 2025")
    page.get_by_text("Availability was 98.750%").wait_for()
    unpriced = text_of(lead.download("Download without prices"))
    assert "98.75" in unpriced
    assert "$" not in unpriced

    lead.follow("Open the claim")
    claim = text_of(lead.download("Download the claim"))
    # 30% of 64 GPUs for 720 hours, at the price that was signed and not the one that was bid.
    for expected in ("Invented Host", "$20,736", "n7", "Xid 79"):
        assert expected in claim
    lead.press("Record as sent")
    assert "Sent" in page.inner_text("h1")

    page.goto(contract)
    lead.follow("Tranche 1")
    page.get_by_label("Delivered on").fill("2025-02-04")
    lead.press("Record the delivery")
    lead.follow("Tests")
    profile = delivered(
        bid_inputs().bid.cluster, nodes=8, tested_on=date(2025, 2, 5), slug="one", faulty_gpu=True
    )
    lead.upload("tests.zip", acceptance_archive(profile), "Upload the tests")
    lead.follow("Go on to the acceptance report")
    lead.press("Issue the acceptance report")
    lead.follow("Report 1")
    page.get_by_role("heading", name="Reject", exact=True).wait_for()
    assert "Reject" in text_of(lead.download("Download the PDF"))


def test_a_mistyped_price_is_corrected_after_the_first_claim(site, page, lead):
    site.run(SIGN_UP)
    site.sign_in(page, "lead", "a test phrase")
    page.goto("/contracts/new/")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for name, value in MISTYPED.items():
        control = page.locator(f"[name='{name}']")
        is_choice = control.evaluate("control => control.tagName") == "SELECT"
        (control.select_option if is_choice else control.fill)(value)
    lead.press("Record the contract")
    contract = page.url
    lead.follow("Logs")
    page.get_by_label("Month", exact=True).select_option("2025-04")
    page.get_by_text("Filled in from the contract.").wait_for()
    lead.upload("april.csv", LOG, "Upload the logs")
    lead.follow("Go on to the statement")
    lead.press("Draw up the statement")
    lead.follow("Open the claim")
    first_claim, first_letter = page.url, lead.download("Download the claim")
    # 64 GPUs for 720 hours at $23.50 are $1,082,880, and the credit is 30% of that.
    assert "We claim $324,864.00" in text_of(first_letter)
    lead.press("Record as sent")
    page.get_by_label("Amount paid").fill("10000")
    lead.press("Record as paid")
    lead.follow("See the statement")
    first_statement, first_pdf = page.url, lead.download("Download the PDF")

    page.goto(contract)
    lead.follow("Correct the terms")
    page.get_by_role("textbox", name="Price per GPU-hour", exact=True).fill("2.35")
    page.get_by_label("Reason").fill("The point slipped.")
    lead.press("Correct the contract")
    page.get_by_text("was sent for $324,864, which is outdated").wait_for()
    version = page.get_by_role("row", name="Version 2").inner_text()
    for expected in ("from 23.50 to 2.35", "lead", "The point slipped."):
        assert expected in version
    lead.follow("Apr 2025")
    statement = text_of(lead.download("Download the PDF"))
    # At $2.35 they are $108,288.
    for expected in ("2025-04/2", "98.75", "$108,288", "$32,486"):
        assert expected in statement

    page.goto(first_claim)
    lead.follow("Reissue the claim")
    page.get_by_label("Reason").fill("The price was wrong.")
    lead.press("Reissue the claim")
    lead.follow("Open the new claim")
    letter = text_of(lead.download("Download the claim"))
    assert "We claim $32,486.40" in letter
    assert "replaces our claim 2025-04/1, for $324,864.00" in letter
    assert "credited $10,000.00 for this period, which leaves $22,486.40 outstanding" in letter

    page.goto(first_claim)
    assert lead.download("Download the claim") == first_letter
    page.goto(first_statement)
    assert lead.download("Download the PDF") == first_pdf

"""A procurement lead goes from an award to a claim in Chromium."""

from datetime import date

import pytest

from ratings.examples.delivery import delivered
from tests.procurement.builders import bid_inputs
from tests.support import acceptance_archive, pdf_pages

pytestmark = pytest.mark.full

SET_UP = """
from clustervet.accounts.models import Organisation, User
from procurement.models import Tender
from procurement.services.awards import record_award
from procurement.services.dossiers import issue_dossier
from procurement.services.tenders import record_bid, save_tender
from tests.procurement.builders import bid_inputs
from dataclasses import replace
from datetime import date

owner = Organisation.objects.create(name="Invented Labs")
lead = User.objects.create_user(
    "lead", password="a test phrase", role="procurement", organisation=owner
)
inputs = bid_inputs(
    provider="Invented Host", delivery__ready_on="2025-02-01", delivery__long_stop="2025-04-01"
)
need = replace(inputs.tender.need, gpus=64, start=date(2025, 2, 1))
tender = save_tender(Tender(owner=owner), replace(inputs.tender, title="64 GPUs", need=need))
bid = record_bid(tender, "host", inputs.bid)
issue_dossier(bid)
record_award(bid, reason="The only bid.", by=lead)
"""
#: One of eight nodes for 72 of April's 720 hours leaves 98.75%.
LOG = b"node,cause,occurred_at,recovered_at\nn7,Xid 79,2025-04-12 00:00,2025-04-15 00:00\n"


def test_from_the_award_to_a_downloaded_claim(site, page):
    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()

    def upload(name, content, button):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        page.set_input_files("[name=files]", file)
        press(button)
        page.get_by_text("The upload is finished.").wait_for()

    def download(name):
        with page.expect_download() as got:
            follow(name)
        return " ".join(pdf_pages(got.value.path()))

    site.run(SET_UP)
    site.sign_in(page, "lead", "a test phrase")
    follow("See the award")
    follow("Make the contract")
    page.get_by_label("Signed on").fill("2025-01-10")
    page.get_by_label("Time zone").select_option("Asia/Seoul")
    page.get_by_text("Offer and price").click()
    page.fill("[name='price.per_gpu_hour']", "1.50")
    press("Record the contract")
    contract = page.url

    follow("Logs")
    page.get_by_label("Month", exact=True).select_option("2025-04")
    page.get_by_text("Filled in from the contract.").wait_for()
    assert page.get_by_label("Watched until").input_value() == "2025-05-01"
    assert page.get_by_label("Time zone").input_value() == "Asia/Seoul"
    upload("april.csv", LOG, "Upload the logs")
    follow("Go on to the statement")
    page.get_by_label("Provider's own figure").fill("99.9")
    press("Draw up the statement")
    follow("Apr 2025")
    page.get_by_text("Availability was 98.750%").wait_for()
    unpriced = download("Download without prices")
    assert "98.75" in unpriced
    assert "$" not in unpriced

    follow("Open the claim")
    claim = download("Download the claim")
    # 30% of 64 GPUs for 720 hours, at the price that was signed and not the one that was bid.
    for expected in ("Invented Host", "$20,736", "n7", "Xid 79"):
        assert expected in claim
    press("Record as sent")
    assert "Sent" in page.inner_text("h1")

    page.goto(contract)
    follow("Tranche 1")
    page.get_by_label("Delivered on").fill("2025-02-04")
    press("Record the delivery")
    follow("Tests")
    profile = delivered(
        bid_inputs().bid.cluster, nodes=8, tested_on=date(2025, 2, 5), slug="one", faulty_gpu=True
    )
    upload("tests.zip", acceptance_archive(profile), "Upload the tests")
    follow("Go on to the acceptance report")
    press("Issue the acceptance report")
    follow("Report 1")
    page.get_by_role("heading", name="Reject", exact=True).wait_for()
    assert "Reject" in download("Download the PDF")

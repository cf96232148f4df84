"""A procurement lead runs a tender in Chromium, from the need to the award."""

import re

import pytest

from tests.support import EXAMPLE, SOUND_EVIDENCE, pdf_pages

pytestmark = pytest.mark.full

SET_UP = """
from clustervet.accounts.models import Organisation, User
owner = Organisation.objects.create(name="Invented Labs")
User.objects.create_user("lead", password="a test phrase", role="procurement", organisation=owner)
"""


def test_a_tender_from_creation_to_the_pdf_and_the_award(site, page):
    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()

    site.run(SET_UP)
    site.sign_in(page, "lead", "a test phrase")
    follow("Start a tender")
    page.get_by_label("Research").check()
    page.get_by_label("Title").fill("512 GPUs for research")
    page.get_by_label("GPUs", exact=True).fill("512")
    page.get_by_label("Start date").fill("2027-02-01")
    page.get_by_label("Term (months)").fill("12")
    press("Create the tender")
    follow("Terms and weights")
    page.get_by_label("Assess as of").fill("2026-12-01")
    press("Save the tender")

    follow("Add a bid by form")
    page.get_by_label("Provider", exact=True).fill("Invented Typed Cloud")
    page.fill("[name='price.per_gpu_hour']", "2.35")
    page.get_by_text("Tranches, fees and tax").click()
    page.fill("[name='price.tranches[1].gpus']", "256")
    page.fill("[name='price.tranches[1].delivery']", "2027-02-01")
    page.click("#rows-price-tranches-more")
    page.fill("[name='price.tranches[2].gpus']", "256")
    page.fill("[name='price.tranches[2].delivery']", "2027-03-01")
    page.focus("[name='price.per_gpu_hour']")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    follow("What is missing")
    page.get_by_text("Until what date is your offer open?").wait_for()
    assert "GPUs offered" not in page.inner_text("main"), "two tranches make up the 512"

    follow("512 GPUs for research")
    follow("Upload a filled workbook")
    page.set_input_files("[name=file]", EXAMPLE / "bids/tortoise/bid.toml")
    page.get_by_label("Short name").fill("tortoise")
    press("Upload the bid")
    follow("Evidence")
    files = sorted(path for path in SOUND_EVIDENCE.rglob("*") if path.is_file())
    page.set_input_files("[name=files]", files[:3])
    page.check("[name=supplied_by][value=buyer]")
    press("Upload the evidence")
    page.get_by_text("The upload is finished.").wait_for()
    assert page.locator("#report tbody tr").count() == 3

    follow("go back to the tender")
    press("Issue dossiers and the comparison")
    page.get_by_role("link", name="read it here").wait_for(timeout=300_000)
    with page.expect_download() as download:
        follow("invented-typed-cloud-v1.pdf")
    first_page = pdf_pages(download.value.path())[0]
    for expected in ("Invented Typed Cloud", "512 GPUs for research", "Not enough evidence"):
        assert expected in first_page

    follow("Compare")
    page.locator("figure svg").first.wait_for()
    follow("Go on to the award")
    page.get_by_label("Invented Typed Cloud").check()
    page.get_by_label("Why this bid").fill("A trial contract, to gather evidence.")
    press("Record the award")
    assert "Awarded to Invented Typed Cloud" in page.inner_text("main")


def test_a_double_click_on_invite_and_on_join(site, page):
    site.run(SET_UP)
    site.sign_in(page, "lead", "a test phrase")
    page.goto("/account/colleagues/")
    page.fill("[name=email]", "colleague@example.org")
    page.locator("form:has([name=email]) button").dblclick()
    page.get_by_text("/join/").wait_for()
    link = re.search(r"/\S*join/[\w-]+/", page.inner_text("main").replace(site.url, ""))[0]
    page.reload()

    page.context.clear_cookies()
    page.goto(link)
    page.fill("[name=username]", "colleague")
    for field in page.locator("[type=password]").all():
        field.fill("another test phrase")
    page.locator("main form button").dblclick()
    page.wait_for_url(lambda url: "join" not in url)
    page.goto("/account/")
    assert "colleague@example.org" in page.inner_text("main")

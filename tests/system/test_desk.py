"""An analyst's whole path in Chromium, checked by what a buyer gets from the API."""

import pytest

from tests.support import SOUND_EVIDENCE

pytestmark = pytest.mark.full

PEOPLE = """
from clustervet.accounts.services import issue_token
from clustervet.models import User
from tests.support import make_cluster

make_cluster()
User.objects.create_user("analyst", password="invented-password", role="analyst")
print(issue_token(User.objects.create_user("buyer", role="buyer")))
"""
REASON = "The <b>rerun</b> on two other racks was slower."


@pytest.fixture
def home(tmp_path):
    """This site starts from nothing, so `serve` has to migrate it."""
    return tmp_path / "home"


def test_from_upload_through_override_and_publishing_to_the_api(site, page, browser):
    headers = {"Authorization": f"Bearer {site.run(PEOPLE)}"}
    buyer = browser.new_context(base_url=site.url, extra_http_headers=headers).request
    site.sign_in(page, "analyst", "invented-password")

    page.goto("/admin/")
    page.get_by_role("link", name="Find a cluster").click()
    page.get_by_role("link", name="North").click()
    page.get_by_text("There is no current rating.").wait_for()
    page.get_by_role("link", name="Upload evidence").click()
    log = SOUND_EVIDENCE / "nccl/all_reduce-8-nodes.log"
    page.set_input_files("[name=files]", [SOUND_EVIDENCE / "audit.values.json", log])
    page.check("[name=supplied_by][value=analyst]")
    assert page.get_by_label("Node name").input_value() == ""
    page.get_by_role("button", name="Upload", exact=True).click()
    page.get_by_role("heading", name="Files", exact=True).wait_for()
    page.get_by_text("This page refreshes by itself.").wait_for(state="detached")
    page.get_by_role("link", name="Invented Cloud: North").click()
    page.get_by_text("This is the draft").wait_for()
    page.get_by_text("being scored again").wait_for(state="detached")
    assert buyer.get("/api/v1/ratings/").json()["results"] == []

    page.locator(".cv-category > summary", has_text="Networking").click()
    finding = page.locator(".cv-category[open] tr", has_text=log.name).first
    anchor = finding.get_attribute("id")
    finding.get_by_role("link", name=log.name).first.click()
    marked = page.locator(".cv-cited").first
    number = int(marked.locator("th").inner_text())
    assert marked.locator("mark").text_content() == log.read_text().splitlines()[number - 1]

    page.get_by_role("link", name="Invented Cloud: North").click()
    page.locator(".cv-category > summary", has_text="Networking").click()
    finding = page.locator(f'[id="{anchor}"]')
    finding.get_by_role("link", name="Override").click()
    page.get_by_label("Ruling").select_option("not_met")
    page.get_by_label("Reason").fill(REASON)
    page.get_by_role("button", name="Save and score again").click()
    finding.get_by_text(REASON).wait_for()

    page.get_by_role("link", name="Review and publish").click()
    page.get_by_text(REASON).first.wait_for()
    page.locator("[name=confirmed]").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Publish").click()

    (listed,) = buyer.get("/api/v1/ratings/").json()["results"]
    scorecard = buyer.get(f"/api/v1/ratings/{listed['id']}/").json()["scorecard"]
    (ruled,) = (each for each in scorecard["findings"] if each["override"])
    assert f"finding-{ruled['criterion']}" == anchor
    assert (ruled["status"], ruled["override"]["reason"]) == ("not_met", REASON)

    page.goto("/admin/ratings/cluster/")
    page.get_by_role("link", name="North").click()
    page.get_by_text("This is the published rating").wait_for()
    tier, proven = page.locator(".cv-tiles strong").all_inner_texts()[:2]
    assert (tier.lower(), float(proven)) == (listed["tier"], listed["proven"])

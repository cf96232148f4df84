"""Follows the manual's three walks on a new demo, and saves their pictures in docs/images.

Run it as `.venv/bin/python -m scripts.screenshots`. It needs Chromium on the PATH. Links and
buttons are found by the names that the walks give them, so one that was renamed stops it.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pypdfium2
import requests
from PIL import Image
from playwright.sync_api import Locator, Page, expect, sync_playwright

from tests.servers import free_port, running, wait_for

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs/images"
TEST_OUTPUT = ROOT / "fixtures/example-tender/bids/tortoise/evidence/nccl/all_reduce-8-nodes.log"
TODAY = datetime.now(UTC).date()
QUOTE = f"""
<h1>Quotation (invented)</h1>
<p>Supplier: Plover Example Cloud Ltd</p><p>Date: {TODAY:%d %B %Y}</p>
<p>We offer 8 nodes with 8 x NVIDIA H100 SXM each, for a term of 12 months.</p>
<p>The price is $2.50 per GPU-hour, excluding 10% VAT.</p>
<p>A prepayment of 20% of the contract value is due on signature.</p>
<p>This quotation is valid until {TODAY + timedelta(45):%d %B %Y}.</p>
"""


def analyst(page: Page) -> None:
    page.goto("/")
    follow(page, "Admin")
    follow(page, "Find a cluster")
    follow(page, "Millrace H200")
    picture(page, "scorecard", page.locator("#content"), 600)
    for name in ("Trial kit", "Questionnaire", "Test plan", "Edit"):
        page.get_by_role("link", name=name).first.wait_for()
    follow(page, "Upload evidence")
    page.get_by_role("button", name="Upload", exact=True).wait_for()
    page.go_back()
    page.locator(".cv-category > summary", has_text="Networking").click()
    finding = page.locator(".cv-category[open] tr", has_text="all_reduce").first
    for name in ("Answer", "Override"):
        finding.get_by_role("link", name=name).wait_for()
    picture(page, "findings", page.locator(".cv-category[open]"), 400)
    finding.get_by_role("link", name="all_reduce").first.click()
    page.locator(".cv-cited").first.wait_for()
    page.go_back()
    follow(page, "Review and publish")
    page.get_by_label("I have reviewed these findings").check()
    press(page, "Publish")


def buyer(page: Page) -> None:
    page.goto("/")
    follow(page, "Get a shortlist")
    page.get_by_label("GPUs", exact=True).fill("4096")
    press(page, "Find clusters")
    picture(page, "shortlist", page.get_by_role("heading", name="Ranked"), 560)
    ranked = page.get_by_role("link", name=re.compile("Highmoor|Shallows"))
    expect(ranked.first).to_contain_text("Highmoor")
    page.get_by_label("Workload").select_option("inference")
    press(page, "Find clusters")
    expect(ranked.first).to_contain_text("Shallows")
    follow(page, "Shallows H100")
    page.get_by_role("heading", name="What holds it back").wait_for()
    page.get_by_role("link", name="Compare with others").wait_for()
    picture(page, "rating", page.locator("main"), 872)
    follow(page, "Mayfly Example GPU")
    press(page, "Watch this provider")
    follow(page, "Ratings")
    follow(page, "Prices")
    follow(page, "Calculator")
    picture(page, "calculator", page.get_by_role("heading", name="Result"), 480)


def procurement(page: Page) -> None:
    page.goto("/")
    follow(page, "Start a tender")
    page.get_by_label("Title").fill("Research pool")
    page.get_by_label("GPUs", exact=True).fill("64")
    page.get_by_label("Start date").fill(str(TODAY + timedelta(60)))
    page.get_by_label("Term").fill("12")
    page.get_by_label("Invented example").select_option(label="Yes")
    press(page, "Create the tender")
    page.get_by_role("link", name="Terms and weights").wait_for()
    follow(page, "Add a bid from its quote")
    printer = page.context.new_page()
    printer.set_content(QUOTE)
    quote = {"name": "quote.pdf", "mimeType": "application/pdf", "buffer": printer.pdf()}
    page.set_input_files("[name=files]", quote)
    press(page, "Read the documents")
    page.get_by_role("button", name="Confirm the terms").wait_for()
    picture(page, "review", page.get_by_role("heading", name="Price", exact=True), 470)
    press(page, "Confirm the terms")
    page.get_by_role("link", name="Next questions", exact=True).wait_for()
    follow(page, "Evidence")
    page.get_by_role("link", name="Download the trial kit").wait_for()
    page.set_input_files("[name=files]", TEST_OUTPUT)
    page.get_by_label("We ran the tests").check()
    press(page, "Upload the evidence")
    follow(page, "What is missing")
    follow(page, "Research pool")
    press(page, "Issue dossiers and the comparison")
    page.get_by_role("link", name="-v1.pdf").wait_for()

    follow(page, "Tenders")
    follow(page, "GPUs for pretraining")
    picture(page, "bids", page.get_by_role("heading", name="Bids", exact=True), 470)
    with page.expect_download() as download:
        page.get_by_role("link", name="hare-v1.pdf").click()
    first_pages(download.value.path(), "dossier")
    follow(page, "Compare")
    follow(page, "Award")
    page.get_by_label("Tortoise Example Compute").check()
    page.locator("[name=reason]").fill("It meets the need for least.")
    press(page, "Record the award")
    page.get_by_role("link", name="Make the contract").wait_for()
    follow(page, "Contracts")
    page.get_by_role("link", name="Enter a contract signed elsewhere").wait_for()
    follow(page, "GPUs for research")
    picture(page, "live", page.get_by_role("heading", name="so far"), 590)
    picture(page, "contract", page.get_by_role("heading", name="Tranches"), 535)
    follow(page, "Tranche 2")
    page.get_by_role("button", name="Issue the acceptance report").wait_for()
    page.go_back()
    for tab in ("Monitoring", "Draw up a statement", "Invoices", "Renewal"):
        follow(page, tab)
        page.go_back()
    follow(page, "Claim for")
    page.get_by_role("link", name="Download the claim").wait_for()
    press(page, "Record as sent")


WALKS = {procurement: "buyer", buyer: "buyer", analyst: "analyst"}


def follow(page: Page, name: str) -> None:
    links = page.get_by_role("link", name=name, exact=True)
    (links if links.count() else page.get_by_role("link", name=name)).first.click()
    page.wait_for_load_state()


def press(page: Page, name: str) -> None:
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def picture(page: Page, name: str, top: Locator, height: int) -> None:
    """The page's main column, from `top` down."""
    top.first.wait_for()
    page.evaluate("scrollTo(0, 0)")
    column = page.locator("#content, main").last.bounding_box()
    y = max(top.first.bounding_box()["y"] - 12, 0)
    clip = {"x": max(column["x"] - 12, 0), "y": y, "width": column["width"] + 24, "height": height}
    save(Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip))), name)


def first_pages(pdf: Path, name: str) -> None:
    document = pypdfium2.PdfDocument(pdf)
    left, right = (document[number].render(scale=1.1).to_pil() for number in (0, 2))
    sheet = Image.new("RGB", (left.width + right.width + 6, left.height + 4), "#bbbbbb")
    sheet.paste(left, (2, 2))
    sheet.paste(right, (left.width + 4, 2))
    save(sheet, name)


def save(image: Image.Image, name: str) -> None:
    small = image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(IMAGES / f"{name}.png", optimize=True)
    print(f"Wrote docs/images/{name}.png")


def walk(url: str, passwords: dict[str, str], walks: dict = WALKS) -> None:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=program, args=quiet)
        for steps, user in walks.items():
            # So tall that no bar sticks to the window's foot, over a picture.
            size = {"width": 1300 if user == "analyst" else 1000, "height": 3000}
            page = browser.new_context(base_url=url, viewport=size).new_page()
            page.set_default_timeout(90_000)
            page.goto("/accounts/login/")
            page.fill("[name=username]", user)
            page.fill("[name=password]", passwords[user])
            press(page, "Sign in")
            steps(page)
        browser.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        # No setting of a real installation may reach the demo.
        theirs = ("CLUSTERVET_", "DATABASE_URL", "EMAIL_URL", "REDIS_URL")
        variables = {key: value for key, value in os.environ.items() if not key.startswith(theirs)}
        variables["CLUSTERVET_HOME"] = home
        command, port = [sys.executable, "-m", "clustervet"], free_port()
        demo = subprocess.check_output([*command, "demo", "--json"], env=variables)
        url = f"http://127.0.0.1:{port}"
        with running([*command, "serve", "--port", port], env=variables):
            wait_for(lambda: requests.get(f"{url}/healthz", timeout=10).ok)
            walk(url, json.loads(demo)["passwords"])


if __name__ == "__main__":
    main()

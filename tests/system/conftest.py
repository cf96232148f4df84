"""Real servers on loopback, started and stopped by the tests."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.servers import Redis
from tests.support import ROOT, clustervet, environment, free_port, running, wait_for


@pytest.fixture
def redis_url():
    with Redis() as server:
        yield server.url


@dataclass
class Site:
    """A running `clustervet serve`, which also runs the jobs, with a database of its own."""

    url: str
    home: Path

    def run(self, script):
        """Runs Python with the site's settings, for set-up that is not under test."""
        done = clustervet(
            "shell", "--no-imports", "-c", script, home=self.home, PYTHONPATH=str(ROOT)
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sign_in(self, page, username, password):
        page.goto(f"{self.url}/accounts/login/")
        page.fill("[name=username]", username)
        page.fill("[name=password]", password)
        with page.expect_navigation():
            page.keyboard.press("Enter")


@pytest.fixture
def home(homes):
    return homes.migrated()


@pytest.fixture
def site(home):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "clustervet", "serve", "--port", port]
    with running(command, env=environment(home)):
        wait_for(lambda: urlopen(f"{url}/healthz", timeout=60)).close()
        yield Site(url, home)


@pytest.fixture
def browser():
    """Not shared between tests: while Playwright's loop runs, Django refuses the database."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on the PATH."
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=quiet)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser, site):
    """A tab on the site. An error in a script, or from the server, fails the test."""
    window = browser.new_context(base_url=site.url, viewport={"width": 1400, "height": 900})
    tab = window.new_page()
    tab.set_default_timeout(90_000)
    faults = []
    tab.on("pageerror", lambda error: faults.append(f"{tab.url}: {error}"))
    tab.on("response", lambda got: faults.append(got.url) if got.status >= 500 else None)
    yield tab
    assert faults == []

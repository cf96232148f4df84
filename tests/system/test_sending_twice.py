"""Every POST of the site, the admin and the API does its deed once, however often it is sent."""

from copy import deepcopy
from datetime import timedelta
from functools import partial
from urllib.parse import urljoin

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from ratings.models import Answer
from tests.support import bearer
from tests.system import slip_routes as table
from tests.system.slips_world import live_in_demo
from tests.system.walking import Page, changes, route_of, routes, undone

pytestmark = pytest.mark.one_database

#: That someone asked again is worth a line, and their job finds nothing to do and reports so.
_ASKED_AGAIN = {"clustervet_activity", "clustervet_job", "ratings_upload"}


@pytest.fixture
def world(demo, quick_pdfs, quick_assessments):
    return live_in_demo()


def _sendable(values):
    return {
        name: SimpleUploadedFile(*value) if isinstance(value, table.File) else value
        for name, value in values.items()
    }


def _attempts(form, values):
    """The form with what it needs, and then with one control after another changed too."""
    yield values
    yesterday = str(timezone.localdate() - timedelta(days=1))
    by_type = {"file": table.FILES, "text": ["gpu-77"], "number": ["77"], "date": [yesterday]}
    files_first = sorted(form.others.items(), key=lambda control: control[1] != "file")
    for name, kind in files_first[:8]:
        for other in kind[:1] if isinstance(kind, list) else by_type.get(kind, ()):
            yield values | {name: other}


class Presser:
    """Fills in and sends each kind of form, and then those that its deed brings into reach."""

    def __init__(self):
        self.faults, self.found, self.done = [], set(), set()

    def press(self, browser, form):
        route = route_of(form.url)
        kind = route, "ticket" in form.values
        self.found.add(kind)
        if kind in self.done:
            return
        cookies = deepcopy(browser.cookies)
        for values in _attempts(form, self._filled(browser, form, route)):

            def send(token, values=values):
                return browser.post(form.url, _sendable(values) | {"csrfmiddlewaretoken": token})

            with undone():
                first, changed = changes(partial(send, "one page"))
                # A preview keeps its file and an export is logged, but neither is a deed.
                if first.status_code == 302 or changed - {
                    "clustervet_activity",
                    "clustervet_storedfile",
                }:
                    self._repeat(form, first, send, again=route not in table.ADDS_ANOTHER)
                if changed or route in table.STORES_NOTHING:
                    self.done.add(kind)
                if changed or not table.follows_a_deed(route):
                    self._go_on(browser, first, form.url)
            browser.cookies = deepcopy(cookies)
            if kind in self.done or ((route, True) in self.done and not kind[1]):
                self.done.add(kind)
                return

    def _repeat(self, form, first, send, *, again):
        second, changed = changes(partial(send, "one page"))
        answers = [(r.status_code, r.get("Location"), r.content) for r in (first, second)]
        if changed or answers[0] != answers[1]:
            self.faults.append(f"Double click on {form.url}: {second.status_code} {changed}")
        with undone():
            _, changed = changes(partial(send, "a second tab"))
        if again and changed - _ASKED_AGAIN:
            self.faults.append(f"Second tab on {form.url}: {changed}")

    def _filled(self, browser, form, route):
        guesses = {
            "text": "Invented for a test",
            "email": "another@example.org",
            "date": timezone.localdate().isoformat(),
        }
        needed = {
            name: kind[0] if isinstance(kind, list) else guesses.get(kind, "")
            for name, kind in form.empty.items()
            if kind
        }
        given = table.FILLED.get(route, {})
        return form.values | needed | (given(browser, form) if callable(given) else given)

    def _go_on(self, browser, response, url):
        sent_to = url
        if response.status_code == 302:
            url = response["Location"].partition("#")[0]
            response = browser.get(url)
        page, known = Page(url, response.text), {route for route, _ in self.done}
        forms, links = list(page.forms), page.links
        # An undoing may be offered only on the record's own page, one level up.
        above = browser.get(urljoin(sent_to, ".."), follow=True)
        if above.status_code == 200 and not above.streaming:
            links += Page(sent_to, above.text).links
        if route_of(sent_to) == "upload-remove-form":
            links.append(sent_to.replace("remove", "restore"))
        for link in dict.fromkeys(links):
            route = route_of(link) if link.startswith("/") else ""
            if table.follows_a_deed(route) and route not in known:
                forms += Page(link, browser.get(link).text).forms
        for form in forms:
            route = route_of(form.url)
            # An undoing may be refused after one deed, and work after another.
            tried = self.done if table.follows_a_deed(route) else self.found
            if form.pressed and (route, "ticket" in form.values) not in tried:
                self.press(browser, form)


def test_every_form_sent_twice_is_done_once(world):
    presser, walks = Presser(), list(world.walks())
    presser.found = {(route_of(form.url), False) for *_, forms in walks for form in forms}
    for browser, _, forms in walks:
        for form in forms:
            presser.press(browser, form)
    assert not presser.faults, "\n".join(presser.faults)
    idle = {route for route, _ in presser.found - presser.done}
    idle = {route for route in idle if not table.may_be_idle(route)}
    assert not idle, f"These did nothing at all. Fill them in slip_routes.py: {sorted(idle)}"
    undoings = {name for name, *_ in routes() if table.follows_a_deed(name)} - _api_posts().keys()
    missed = undoings - {route for route, _ in presser.done}
    assert not missed, f"No deed led to these: {sorted(missed)}"


def _api_posts():
    """The model of the record that each route names, if it names one."""
    return {
        name: view.cls.queryset.model if "<pk>" in path else None
        for name, path, view in routes()
        if path.startswith("api/v1/")
        and "post" in (getattr(view, "actions", None) or vars(getattr(view, "cls", object)))
    }


def _post(program, url, body):
    if any(isinstance(value, table.File) for value in body.values()):
        return program.post(url, _sendable(body))
    return program.post(url, body, "application/json")


def _body(name, program):
    given = table.BODIES.get(name, table.REASON)
    return given(program) if callable(given) else given


def _try_twice(program, name, pk):
    """None if the first request did nothing here. Otherwise, what was wrong with the second."""
    url = reverse(name, args=[pk] if pk else [])
    for before in table.steps_before(name):
        changes(partial(_post, program, reverse(before, args=[pk]), _body(before, program)))
    body = _body(name, program)
    first, changed = changes(partial(_post, program, url, body))
    if first.status_code >= 300 or not (
        changed - {"clustervet_activity"} or name in table.STORES_NOTHING
    ):
        return None
    second, changed = changes(partial(_post, program, url, body))
    refused = second.status_code >= 300 and (name, second.status_code) != ("job-retry", 409)
    if refused or changed - _ASKED_AGAIN:
        return [f"{url}: {second.status_code} {changed}"]
    return []


def test_every_api_post_sent_twice_is_done_once(world):
    buyer, analyst = (Client(headers=bearer(user)) for user in (world.buyer, world.analyst))

    def outcome(name, model):
        program, owner = (analyst, None) if model is Answer else (buyer, world.buyer.organisation)
        ours = model.objects.owned_by(owner).order_by("-pk") if model else ()
        for pk in [each.pk for each in ours] if model else [None]:
            with undone():
                if (faults := _try_twice(program, name, pk)) is not None:
                    return faults
        return [f"{name} did nothing at all. Give it a body in slip_routes.py."]

    faults = [fault for route in _api_posts().items() for fault in outcome(*route)]
    assert not faults, "\n".join(faults)

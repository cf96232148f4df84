"""Nobody sees another organisation's data.

Every route is asked by every role. Then the private records and the draft are rolled back, and
the outsiders ask again, with the same ids. Their two answers must be the same.
"""

import io
import json
import re
import zipfile
from dataclasses import dataclass, replace
from difflib import unified_diff
from http.cookies import SimpleCookie

import pytest
from django.conf import settings
from django.contrib import admin
from django.contrib.messages import get_messages
from django.core.cache import caches
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client, override_settings
from django.urls import reverse

from clustervet.accounts.services import issue_token
from clustervet.jobs.embedded import run_until_idle
from tests.support import remember_assessments
from tests.system import isolation_routes as table
from tests.system import isolation_world as world
from tests.system.isolation_routes import CATALOGUE, OPEN, PRIVATE, ROUTES, SIGNED_IN, Route
from tests.system.walking import routes, undone

pytestmark = [pytest.mark.django_db, pytest.mark.one_database]

INSIDERS = ("owner", "read-only token")
OUTSIDERS = ("rival", "analyst", "buyer", "anonymous")
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
#: These take a POST and store nothing.
CALCULATORS = ("calculate-goodput", "calculate-cost", "shortlist-list")
_REPORTS = {name: name for name in ("dossier", "comparison", "acceptance", "statement")}
_REPORTS |= {"claim": "statement", "brief": "renewal"}
_CHANGING = re.compile(
    r"\b[A-Za-z0-9]{64}\b(?=[\"'&])|\d\d:\d\d(:\d\d(\.\d+)?)?|/join/[\w-]+|[\d.]+ seconds"
)


@dataclass(frozen=True)
class Ask:
    name: str
    access: str
    url: str
    method: str = "GET"
    body: str = "{}"
    role: str = "owner"
    public: bool = False
    etag: str = ""

    def __str__(self):
        return f"{self.role}{' (public)' * self.public}: {self.method} {self.url} {self.body[:60]}"


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    etag: str
    turned_away: bool


def _admin_of(path):
    for model, pages in admin.site._registry.items():
        if path.startswith(f"admin/{model._meta.app_label}/{model._meta.model_name}/"):
            return pages
    return None


def _admin_route(name, path, ids):
    pages = _admin_of(path)
    record = str(ids.get(pages.opts.model_name, 1))
    keys = re.findall(r"<(?:\w+:)?(\w+)>", path) or re.findall(r"\(\[\^/\]\+\)", path)
    keys = [*keys[:1], "history_id"] if name.endswith("simple_history") else keys
    paths = [" ".join(table.ADMIN_PARAMETERS.get(key, record) for key in keys)]
    shared = {"cluster": "{shared}", "provider": "{shared_provider}"}.get(pages.opts.model_name)
    if shared and len(keys) == 1:
        paths.append(shared)
    if not name.endswith("_changelist"):
        return Route(SIGNED_IN, tuple(paths), bodies=(table.ADMIN_FORM,))
    actions = [getattr(action, "__name__", action) for action in pages.actions or ()]
    bodies = [{"action": a, "_selected_action": record, "select_across": 1} for a in actions]
    return Route(SIGNED_IN, queries=("q=zebra",), bodies=tuple(bodies))


def _autocompletes():
    for pages in admin.site._registry.values():
        for each in (pages, *pages.inlines):
            meta = each.model._meta
            for name in each.autocomplete_fields:
                yield f"app_label={meta.app_label}&model_name={meta.model_name}&field_name={name}"


def _asks(ids):
    def fill(text):
        return re.sub(r"\{(\w+)\}", lambda found: str(ids[found[1]]), text)

    for name, path, view in routes():
        route = ROUTES.get(name) or (_admin_of(path) and _admin_route(name, path, ids))
        if not route:
            continue
        queries = ["", *route.queries]
        if name.endswith("-list"):
            known = getattr(getattr(view.cls, "filterset_class", None), "base_filters", ())
            queries += [*table.LIST_QUERIES]
            queries += [query for key, query in table.LIST_FILTERS.items() if key in known]
        if name == "admin:autocomplete":
            queries += _autocompletes()
        for arguments in route.paths:
            url = reverse(name, args=fill(arguments).split())
            access = SIGNED_IN if arguments.startswith("{rival") else route.access
            for query in queries:
                yield Ask(name, access, f"{url}?{fill(query)}".rstrip("?"))
            for method in METHODS[1:2] if name.startswith("admin:") else METHODS[1:]:
                for body in route.bodies:
                    text = json.dumps(body, default=lambda content: [content.decode()])
                    yield Ask(name, access, url, method, fill(text))


class Visitors:
    """Tokens in the API, and sessions elsewhere. No request leaves anything behind."""

    def __init__(self, users):
        self.client = Client(raise_request_exception=False)
        self.tokens = {role: issue_token(user) for role, user in users.items()}
        self.tokens["read-only token"] = issue_token(users["owner"], read_only=True)
        self.sessions = {}
        for role, user in users.items():
            browser = Client()
            browser.force_login(user)
            self.sessions[role] = browser.cookies[settings.SESSION_COOKIE_NAME].value

    def ask(self, ask):
        api, headers = ask.url.startswith("/api/v1/"), {"If-None-Match": ask.etag}
        self.client.cookies = SimpleCookie()
        if ask.role in self.sessions and not api:
            self.client.cookies[settings.SESSION_COOKIE_NAME] = self.sessions[ask.role]
        elif ask.role in self.tokens:
            headers["Authorization"] = f"Bearer {self.tokens[ask.role]}"
        if ask.role in OUTSIDERS:
            headers["Idempotency-Key"] = world.IDEMPOTENCY_KEY
        with undone(), pytest.MonkeyPatch.context() as patch:
            patch.setattr(settings, "CLUSTERVET_PUBLIC_CATALOGUE", ask.public)
            response = self._send(ask, headers, api)
            text = _text_of(response)
            if ask.name == "evidence-list" and response.status_code == 202:
                run_until_idle()
                job = self.client.get(response["Location"], headers=headers).json()
                report = reverse("upload-detail", args=[job["result"]["upload"]])
                text += _text_of(self.client.get(report, headers=headers))
        status = response.status_code
        created = status in (201, 202) or "Location" in response or "/invitations/" in text
        if ask.method != "GET" and created:
            # New records take the next free id.
            text = re.sub(r"\d+", "0", text)
        turned_away = status == 401 or "/login/" in response.get("Location", "")
        return Answer(status, text, response.get("ETag", "") if api else "", turned_away)

    def _send(self, ask, headers, api):
        body = json.loads(ask.body)
        if "files" in body:
            body["files"] = SimpleUploadedFile("copy.csv", body["files"][0].encode())
        if ask.method == "POST" and ("files" in body or not api):
            return self.client.post(ask.url, body, headers=headers)
        data = ask.body if ask.method != "GET" else ""
        return self.client.generic(ask.method, ask.url, data, "application/json", headers=headers)


def _text_of(response):
    content = response.getvalue()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            content = b"".join(book.read(n) for n in book.namelist() if n.startswith("xl/"))
    parts = [response.get(name, "") for name in ("Location", "Content-Disposition")]
    parts += [response.get("Idempotent-Replayed", ""), content.decode(errors="replace")]
    parts += map(str, get_messages(response.wsgi_request))
    if getattr(response, "exc_info", None):
        parts.insert(0, repr(response.exc_info[1]))
    return _CHANGING.sub("", "\n".join(parts))


def _walk(visitors, ids):
    answers = {}
    for ask in _asks(ids):
        api, plain = ask.url.startswith("/api/v1/"), "?" not in ask.url
        if ask.url.startswith("/admin/"):
            # The admin turns away those who are not staff before it looks at the request.
            roles = OUTSIDERS if ask.method == "GET" and plain else OUTSIDERS[:2]
            others = [replace(ask, role=role) for role in roles]
        elif not api and ask.method in METHODS[2:]:
            # No page tells these methods apart from GET, unless it refuses them.
            others = [replace(ask, role="rival")] if ask.access == PRIVATE else []
        else:
            # The owner goes first, and so fills any cache.
            own = answers[ask] = visitors.ask(ask)
            others = [replace(ask, role=role) for role in OUTSIDERS]
            others.append(replace(ask, role="anonymous", public=True))
            if api and plain:
                others.append(replace(ask, role="read-only token"))
            if ask.access == CATALOGUE and ask.method == "GET" and plain:
                others += [replace(ask, role=role, public=True) for role in OUTSIDERS[:3]]
            if own.etag and plain:
                others.append(replace(ask, role="rival", etag=own.etag))
            if own.status == 405:
                others = []
        answers |= {other: visitors.ask(other) for other in others}
    return answers


@pytest.fixture(scope="module")
def walk(django_db_setup, django_db_blocker, tmp_path_factory):
    """The answers with the private records, and the outsiders' answers without them."""

    def render(contents, *more, **options):
        return b"%PDF- " + repr((world.SECRET, hash(repr(contents)), more, options)).encode()

    files = override_settings(MEDIA_ROOT=tmp_path_factory.mktemp("isolation"))
    with django_db_blocker.unblock(), files, pytest.MonkeyPatch.context() as patch, undone():
        for report, module in _REPORTS.items():
            patch.setattr(f"procurement.rendering.{module}.render_{report}", render)
        remember_assessments(patch)
        # It is the same for everyone, and slow to work out.
        patch.setattr("clustervet.api.views.Schema._generated", {"openapi": "3.1.0"})
        users, ids = world.common_ground()
        visitors = Visitors(users)

        def again(*roles):
            return {
                ask: visitors.ask(ask)
                for ask, answer in answers.items()
                if ask.role in roles and not answer.turned_away and answer.status != 405
            }

        with undone():
            ids |= world.add_draft(users, ids)
            with undone():
                ids |= world.add_private_records(users, ids)
                answers = _walk(visitors, ids)
            without = again("analyst")
        without |= again("rival", "buyer", "anonymous")
    for cache in caches.all():
        cache.clear()
    return answers, without


def _none(faults):
    faults = list(faults)
    assert not faults, "\n".join([f"{len(faults)} faults:", *faults[:60]])


def test_one_database_is_in_the_table():
    names = {name for name, path, _ in routes() if not _admin_of(path)}
    assert names - ROUTES.keys() == set(), "Add these to isolation_routes.py."
    assert ROUTES.keys() - names == set(), "These routes are gone."


def test_nothing_breaks(walk):
    _none(
        f"{ask}: {answer.text[:200]}"
        for answers in walk
        for ask, answer in answers.items()
        if answer.status >= 500 and ask.name != "readyz"
    )


def test_the_owner_reaches_the_records_that_others_must_not(walk):
    own = {ask: answer for ask, answer in walk[0].items() if ask.role == "owner"}
    _none(
        f"{ask}: {answer.status}"
        for ask, answer in own.items()
        if ask.access == PRIVATE and (answer.turned_away or answer.status in (403, 404))
    )
    marked = {ask.name for ask, answer in own.items() if world.SECRET in answer.text}
    assert marked >= {"bid-list", "cluster-list", "claim-pdf", "bid-xlsx", "incident-list"}
    assert any(world.DRAFT in answer.text for answer in walk[0].values())


def test_no_marker_reaches_anyone_else(walk):
    _none(
        f"{ask}: {marker}"
        for ask, answer in walk[0].items()
        for marker, readers in ((world.SECRET, INSIDERS), (world.DRAFT, ("analyst",)))
        if ask.role not in readers and marker in answer.text.lower()
    )


def test_outsiders_are_answered_as_if_the_records_did_not_exist(walk):
    def difference(one, other):
        lines = (re.split(r"\n|,", answer.text) for answer in (one, other))
        changed = [line for line in unified_diff(*lines, n=0) if line[0] != "@"][2:8]
        return f"{one.status}, {other.status} {[' '.join(c.split())[:120] for c in changed]}"

    answers, without = walk
    _none(
        f"{ask}: {difference(answers[ask], answer)}"
        for ask, answer in without.items()
        if answer != answers[ask]
    )


def test_outsiders_are_refused_private_records(walk):
    _none(
        f"{ask}: {answer.status}"
        for ask, answer in walk[0].items()
        if ask.access == PRIVATE and ask.role in OUTSIDERS
        if not answer.turned_away and answer.status not in (403, 404, 405, 415)
    )


def test_only_a_public_catalogue_needs_no_sign_in(walk):
    _none(
        f"{ask}: {answer.status}"
        for ask, answer in walk[0].items()
        if ask.role == "anonymous" and ask.access != OPEN and ask.name != "admin:logout"
        if not (answer.turned_away or answer.status == 404)
        if not (ask.public and ask.access == CATALOGUE)
    )


def test_a_read_only_token_reads_like_its_user_and_changes_nothing(walk):
    def expected(ask):
        reads = ask.method == "GET" or ask.name in CALCULATORS
        return walk[0][replace(ask, role="owner")].status if reads else 403

    _none(
        f"{ask}: {answer.status}"
        for ask, answer in walk[0].items()
        if ask.role == "read-only token" and ask.url.startswith("/api/v1/")
        if answer.status != expected(ask)
    )

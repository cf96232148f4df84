"""Finds every page and form of the demo by following links, and sees what a request writes."""

import re
from collections import Counter, deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin, urlsplit

from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver, resolve

from clustervet.jobs.embedded import run_until_idle

_VISITS_A_ROUTE = 2
_WRITE = re.compile(r'(?:INSERT(?: OR IGNORE)? INTO|UPDATE|DELETE FROM) "?(\w+)')
#: They say who has called, and nothing about the records.
_PASSING = re.compile("django_session|axes_|clustervet_(sentform|heartbeat|cacheversion)")


def routes(entries=None, path="", space=""):
    """The name, path and view of everything in the URL list."""
    for entry in get_resolver().url_patterns if entries is None else entries:
        whole = path + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            inner = f"{entry.namespace}:" if entry.namespace else space
            yield from routes(entry.url_patterns, whole, inner)
        # The admin's unnamed routes only redirect to named ones.
        elif entry.name or space != "admin:":
            yield f"{space}{entry.name or whole}", whole, entry.callback


def route_of(url):
    return resolve(urlsplit(url).path).view_name


@dataclass
class Form:
    url: str
    #: What a browser sends with nothing touched and the first button pressed.
    values: dict = field(default_factory=dict)
    #: Each control that needs a value and has none, with its type or its choices.
    empty: dict = field(default_factory=dict)
    pressed: bool = False
    #: For each control that shows, its type or something else that it could send.
    others: dict = field(default_factory=dict)

    def add(self, name, value):
        self.values.setdefault(name, []).append(value)


class Page(HTMLParser):
    """Its links, and its POST forms by the HTML standard's rules for line ends."""

    def __init__(self, url, html):
        super().__init__()
        self.url, self.links, self.forms = url, [], []
        self._form = self._open = None
        self.feed(re.sub(r"\r\n?", "\n", html))

    def handle_starttag(self, tag, attrs):
        attrs = {name: value or "" for name, value in attrs}
        if tag == "a" and "href" in attrs:
            self.links.append(urljoin(self.url, attrs["href"]).partition("#")[0])
        elif tag == "form" and attrs.get("method", "").lower() == "post":
            self._form = Form(urljoin(self.url, attrs.get("action", "")))
            self.forms.append(self._form)
        elif tag == "option" and self._open:
            self._open[1].append(attrs)
        elif self._form and "disabled" not in attrs:
            self._control(tag, attrs, attrs.get("name"))

    def _control(self, tag, attrs, name):
        form, kind = self._form, attrs.get("type", "submit" if tag == "button" else "text")
        if tag in ("button", "input") and kind == "submit":
            if name and not form.pressed:
                form.add(name, attrs.get("value", ""))
            form.pressed = True
        elif name and tag in ("select", "textarea"):
            self._open = attrs, []
        elif name and tag == "input":
            value = attrs.get("value", "on" if kind == "checkbox" else "")
            value = value.replace("\n", "\r\n" if kind == "hidden" else "")
            ticked = kind not in ("checkbox", "radio") or "checked" in attrs
            if ticked and kind != "file":
                form.add(name, value)
            if kind != "hidden":
                form.others.setdefault(name, kind if ticked else [value])
            if "required" in attrs and not (value and ticked):
                form.empty.setdefault(name, [value] if value else kind)

    def handle_data(self, data):
        if self._open and data:
            self._open[1].append(data)

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None
        if tag not in ("select", "textarea") or not self._open:
            return
        (attrs, parts), self._open = self._open, None
        if tag == "textarea":
            sent, kind = ["".join(parts).removeprefix("\n").replace("\n", "\r\n")], "text"
        else:
            options = [part for part in parts if isinstance(part, dict)]
            chosen = [each for each in options if "selected" in each]
            chosen = chosen or ([] if "multiple" in attrs else options[:1])
            sent = [each.get("value", "") for each in chosen]
            kind = [each["value"] for each in options if each.get("value")]
        unsent = [each for each in kind if each not in sent] if tag == "select" else kind
        self._form.others[attrs["name"]] = unsent
        for value in sent:
            self._form.add(attrs["name"], value)
        if "required" in attrs and not any(sent):
            self._form.empty[attrs["name"]] = kind


def walk(user, *starts, within="/"):
    """A signed-in browser, the routes that it reached, and the forms that it found."""
    browser, visits, forms = Client(), Counter(), {}
    browser.force_login(user)
    waiting, seen = deque(starts), set()
    while waiting:
        url = waiting.popleft()
        path = urlsplit(url).path
        if path in seen or not url.startswith(within) or url.startswith(("/static/", "/api/")):
            continue
        seen.add(path)
        visits[route_of(url)] += 1
        if visits[route_of(url)] > _VISITS_A_ROUTE and url not in starts:
            continue
        response = browser.get(url)
        assert response.status_code in (200, 302, 403), f"{url}: {response.status_code}"
        if response.status_code == 302:
            waiting.append(response["Location"])
        elif response["Content-Type"].startswith("text/html"):
            page = Page(url, response.text)
            waiting += page.links
            for form in (each for each in page.forms if each.pressed):
                visits.setdefault(route_of(form.url), 0)
                forms.setdefault((form.url, *form.values), form)
    return browser, set(visits), list(forms.values())


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def changes(deed):
    """What `deed` returned, and the tables that it and its jobs left different."""
    before = {}

    def rows(table):
        with connection.cursor() as cursor:
            cursor.execute(f'SELECT * FROM "{table}" ORDER BY 1')
            return cursor.fetchall()

    def watch(execute, sql, *rest):
        written = _WRITE.match(sql)
        if written and written[1] not in before and not _PASSING.match(written[1]):
            before[written[1]] = rows(written[1])
        return execute(sql, *rest)

    with connection.execute_wrapper(watch):
        result = deed()
        run_until_idle()
    return result, {table for table, was in before.items() if rows(table) != was}

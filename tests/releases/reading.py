"""Reads a restored demo as its users would. It runs in a process with the product's settings."""

import hashlib
import json
import re
from collections import Counter
from datetime import datetime
from html import unescape
from unittest.mock import patch

from django.test import Client
from django.urls import resolve

from clustervet.models import User
from tests.support import bearer

_FILES = {"dossiers": "pdf", "comparisons": "pdf", "claims": "pdf", "evidence": "download"}


def answers():
    """The newest rows of each list in the API, the first of them whole, and its file's hash."""
    seen = {}
    for username in ("analyst", "buyer"):
        api = Client(HTTP_HOST="localhost", headers=bearer(User.objects.get(username=username)))
        for name, url in api.get("/api/v1/").json().items():
            if name == "shortlist" or (page := api.get(url, {"page_size": 4})).status_code == 403:
                continue
            found = seen[f"{username} {name}"] = {"list": page.json()}
            if first := next((row for row in page.json()["results"] if "id" in row), None):
                if (whole := api.get(f"{url}{first['id']}/")).status_code == 200:
                    found["first"] = whole.json()
                if name in _FILES:
                    file = api.get(f"{url}{first['id']}/{_FILES[name]}/")
                    assert file.status_code == 200, (name, file.status_code)
                    found["sha256"] = hashlib.sha256(file.getvalue()).hexdigest()
    return seen


def open_pages(username, start):
    """Follows links to two pages of each kind, and names the kinds. Each must open."""
    client = Client(HTTP_HOST="localhost")
    client.force_login(User.objects.get(username=username))
    links, opened = [start], Counter()
    for link in links:
        if (opened[kind := resolve(link).view_name]) == 2:
            continue
        opened[kind] += 1
        page = client.get(link)
        assert page.status_code in (200, 302), (link, page.status_code)
        if page["Content-Type"].startswith("text/html"):
            found = map(unescape, re.findall(rf'<a [^>]*href="({start}[^"?#]*)', page.text))
            links += [each for each in dict.fromkeys(found) if each not in links]
    return sorted(opened)


def report(moment):
    """As on the day of the release, so that no deadline has passed since."""
    with patch("django.utils.timezone.now", lambda: datetime.fromisoformat(moment)):
        seen = answers()
        pages = open_pages("buyer", "/") + open_pages("analyst", "/admin/")
    print(json.dumps({"moment": moment, "answers": seen, "pages": pages}))

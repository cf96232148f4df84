"""A buyer's requests, sent straight to the WSGI application.

A server and a socket would cost every request the same, and so flatter each ratio.
"""

import io
import json
import sys
from collections.abc import Iterator
from functools import cache
from itertools import count
from random import Random
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.core.wsgi import get_wsgi_application

from benchmarks.harness import cpu_seconds

#: Authenticated and rate-limited like the rest, but it reads no record.
CONSTANT = "constant/"
_API = "/api/v1/"


class Client:
    def __init__(self, username: str = "buyer") -> None:
        from clustervet.accounts.services import find_user, issue_token

        self._token = issue_token(find_user(username))

    def get(self, url: str, accept: str = "application/json") -> bytes:
        """`url` is whole, or relative to the API's root."""
        address = urlsplit(url if "://" in url else _API + url)
        environ = {
            **{"REQUEST_METHOD": "GET", "PATH_INFO": address.path, "QUERY_STRING": address.query},
            **{"HTTP_HOST": "localhost", "HTTP_AUTHORIZATION": f"Bearer {self._token}"},
            **{"wsgi.input": io.BytesIO(), "wsgi.url_scheme": "http", "HTTP_ACCEPT": accept},
        }

        def started(status: str, *headers: Any) -> Any:
            if not status.startswith("200"):
                sys.exit(f"{url} answered {status}.")

        response = _application()(environ, started)
        body = b"".join(response)
        response.close()
        return body

    def json(self, url: str) -> Any:
        return json.loads(self.get(url))

    def pages(self, name: str) -> list[str]:
        """The address of each page of a list."""
        pages = [f"{name}/"]
        while following := self.json(pages[-1])["next"]:
            pages.append(following)
        return pages

    def per_second(self, urls: Iterator[str], *, requests: int = 200) -> float:
        return requests / cpu_seconds(lambda: [self.get(next(urls)) for _ in range(requests)])


@cache
def _application() -> Any:
    from django.urls import path
    from rest_framework.decorators import api_view
    from rest_framework.response import Response

    from clustervet import urls

    constant = api_view(["GET"])(lambda request: Response({"constant": True}))
    urls.urlpatterns.insert(0, path(_API[1:] + CONSTANT, constant))
    return get_wsgi_application()


def varied_shortlists() -> Iterator[str]:
    """They differ in size, workload, term and must-haves, and never repeat."""
    chance = Random("shortlist")
    must_haves = ("", "&regions=US&regions=Canada", "&gpu_models=H100", "&scheduler=slurm")
    for gpus in count(64, 8):
        given = {
            "gpus": gpus,
            "workload": chance.choice(("pretraining", "research", "inference")),
            "term_months": chance.choice((0, 6, 12, 36)),
        }
        yield f"shortlist/?{urlencode(given)}{chance.choice(must_haves)}"

"""The shortlist over the whole market, against an authenticated endpoint that returns a constant.

Requests go straight to the WSGI application, with a token, so no server or network pads the
baseline. The varied requests differ in size, workload, term and must-haves, and never repeat.
"""

import io
import json
import sys
from collections.abc import Callable, Iterator
from itertools import count, repeat
from random import Random
from types import ModuleType
from typing import Any
from urllib.parse import urlencode

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import open_market

GOAL_SHARE_OF_CONSTANT = 0.1
_REQUESTS = 100
_SHORTLIST = "/api/v1/shortlist/"


def _add_constant_endpoint() -> None:
    from django.conf import settings
    from django.urls import include, path
    from rest_framework.decorators import api_view
    from rest_framework.response import Response

    constant = api_view(["GET"])(lambda request: Response({"constant": True}))
    urls = ModuleType("urls")
    routes = [path("api/v1/constant/", constant), path("", include(settings.ROOT_URLCONF))]
    vars(urls)["urlpatterns"] = routes
    settings.ROOT_URLCONF = urls


def _client() -> Callable[[str, str], bytes]:
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application

    from clustervet.accounts.models import User
    from clustervet.accounts.services import issue_token

    # Requests are still counted, but none is refused.
    settings.CLUSTERVET_API_REQUESTS_PER_MINUTE = 10**9
    settings.CLUSTERVET_API_CALCULATIONS_PER_MINUTE = 10**9
    token, application = issue_token(User.objects.get(username="buyer")), get_wsgi_application()

    def started(status: str, *headers: Any) -> Any:
        if not status.startswith("200"):
            sys.exit(f"A request was answered with {status}.")

    def get(path: str, query: str) -> bytes:
        environ = {
            **{"REQUEST_METHOD": "GET", "PATH_INFO": path, "QUERY_STRING": query},
            **{"HTTP_HOST": "localhost", "HTTP_AUTHORIZATION": f"Bearer {token}"},
            **{"wsgi.input": io.BytesIO(), "wsgi.url_scheme": "http"},
        }
        response = application(environ, started)
        body = b"".join(response)
        response.close()
        return body

    return get


def _varied() -> Iterator[str]:
    chance = Random("shortlist")
    must_haves = ("", "&regions=US&regions=Canada", "&gpu_models=H100", "&scheduler=slurm")
    for gpus in count(64, 8):
        given = {
            "gpus": gpus,
            "workload": chance.choice(("pretraining", "research", "inference")),
            "term_months": chance.choice((0, 6, 12, 36)),
        }
        yield urlencode(given) + chance.choice(must_haves)


def main() -> int:
    scale = options(__doc__).parse_args().scale
    report = Report(f"The shortlist on {open_market(scale)}", scale)
    from ratings.models.marks import mark_catalogue_changed

    _add_constant_endpoint()
    get = _client()
    answer = json.loads(get(_SHORTLIST, "gpus=512"))
    if not answer["ranked"]:
        sys.exit("No cluster was ranked, so there is nothing to time.")
    report.figure("Clusters ranked for 512 GPUs", answer["ranked_count"], "")

    def per_second(path: str, queries: Iterator[str]) -> float:
        return _REQUESTS / cpu_seconds(
            lambda: [get(path, next(queries)) for _ in range(_REQUESTS)], repeat=5
        )

    def after_a_change() -> None:
        mark_catalogue_changed()
        get(_SHORTLIST, "gpus=512")

    constant = per_second("/api/v1/constant/", repeat(""))
    report.figure("A constant", constant, " requests/s")
    for name, queries in (("Repeated", repeat("gpus=512")), ("Varied", _varied())):
        rate = per_second(_SHORTLIST, queries)
        report.figure(f"{name} shortlists", rate, " requests/s")
        report.at_least(f"{name}, against the constant", rate / constant, GOAL_SHARE_OF_CONSTANT)
    report.figure("The first request after a change", cpu_seconds(after_a_change))
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

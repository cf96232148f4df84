"""Pages of the catalogue, beside an authenticated endpoint that returns a constant.

Requests go through the whole Django application, with no socket, whose cost would be the same
on both sides and so flatter the ratio.
"""

import sys
from collections.abc import Sequence
from typing import Any

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import open_market

_REQUESTS = 200


def main() -> int:
    scale = options(__doc__).parse_args().scale
    market = open_market(scale)

    from django.conf import settings
    from django.core.cache import caches
    from django.db import connection
    from django.test import Client
    from django.urls import path
    from rest_framework.decorators import api_view
    from rest_framework.response import Response

    from clustervet import urls
    from clustervet.accounts.services import find_user, issue_token

    urls.urlpatterns.insert(0, path("api/constant/", api_view()(lambda _: Response({"ok": True}))))
    settings.CLUSTERVET_API_REQUESTS_PER_MINUTE = 10**9
    token = issue_token(find_user("buyer"))
    client = Client(headers={"Authorization": f"Bearer {token}", "Host": "localhost"})

    def get(url: str) -> Any:
        response = client.get(url)
        if response.status_code != 200:
            sys.exit(f"{url} answered {response.status_code}.")
        return response

    def per_second(pages: Sequence[str]) -> float:
        turns = range(_REQUESTS)
        return _REQUESTS / cpu_seconds(lambda: [get(pages[n % len(pages)]) for n in turns])

    def uncached(url: str) -> int:
        """Asks as if the catalogue had just changed, and counts the queries."""
        caches["api-pages"].clear()
        queries = []

        def count(execute: Any, *query: Any) -> Any:
            queries.append(query)
            return execute(*query)

        with connection.execute_wrapper(count):
            get(url)
        return len(queries)

    report = Report(f"The API on {market}", scale)
    constant = per_second(["/api/constant/"])
    report.figure("A constant", constant, " requests/s")
    for name in ("providers", "ratings"):
        first = f"/api/v1/{name}/"
        pages = [first]
        while following := get(pages[-1]).json()["next"]:
            pages.append(following)
        report.at_least(f"Pages of {name}, against the constant", per_second(pages) / constant, 0.5)
        seconds = cpu_seconds(lambda: uncached(first))  # noqa: B023
        report.figure(f"A page of {name} just after a change", 1000 * seconds, " ms")
    for name in ("providers", "clusters", "ratings", "test-results", "incidents"):
        # The newest, as a page of shipped providers alone has no clusters to look into.
        newest = f"/api/v1/{name}/?ordering=-id"
        few, many = (uncached(f"{newest}&page_size={size}") for size in (10, 500))
        report.at_most(f"Queries for 500 {name}, against 10", many / few, 1)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

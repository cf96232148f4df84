"""Shortlists beside an endpoint that returns a constant, and pages that no cache holds."""

import sys
from functools import partial
from itertools import repeat
from typing import Any

from benchmarks.client import CONSTANT, Client, varied_shortlists
from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import open_market

GOAL_SHORTLIST = 0.1


def queries_after_a_change(client: Client, url: str) -> int:
    from django.db import connection
    from django.db.models import F

    from ratings.models import Provider

    provider = Provider.unscoped.latest("pk")
    Provider.unscoped.filter(pk=provider.pk).update(name=F("name"))
    queries = []

    def count(execute: Any, *query: Any) -> Any:
        queries.append(query)
        return execute(*query)

    with connection.execute_wrapper(count):
        client.get(url)
    return len(queries)


def main() -> int:
    scale = options(__doc__).parse_args().scale
    report = Report(f"The API on {open_market(scale)}", scale)
    client = Client()
    constant = client.per_second(repeat(CONSTANT))
    report.figure("A constant", constant, " requests/s")
    if not client.json("shortlist/?gpus=512")["ranked"]:
        sys.exit("No cluster was ranked, so there is nothing to time.")
    rate = client.per_second(varied_shortlists())
    report.at_least("Varied shortlists, against the constant", rate / constant, GOAL_SHORTLIST)

    for url in ("providers/", "ratings/", "shortlist/?gpus=512"):
        seconds = cpu_seconds(partial(queries_after_a_change, client, url))
        report.figure(f"{url} just after a change", 1000 * seconds, " ms")
    for name in ("providers", "clusters", "ratings", "test-results", "incidents"):
        # The newest, as a page of shipped providers alone has no clusters to look into.
        newest = f"{name}/?ordering=-id&page_size="
        few, many = (queries_after_a_change(client, f"{newest}{size}") for size in (10, 500))
        report.at_most(f"Queries for 500 {name}, against 10", many / few, 1)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

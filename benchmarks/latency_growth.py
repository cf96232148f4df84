"""The API's latency on the whole market, against its latency on a tenth of it.

Pages are made afresh, with the page cache emptied. Lists ask for 20 rows and shortlists for 5, so
that an answer is as full in the small market as in the large one. Shortlists never repeat.
"""

import sys

from benchmarks.client import Client, varied_shortlists
from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import open_market

GOAL = 1.5


def latencies(scale: float) -> tuple[str, dict[str, float]]:
    market = open_market(scale)
    from django.core.cache import caches

    client = Client()
    rating = client.json("ratings/?ordering=id")["results"][0]
    cluster, page = rating["cluster"], "page_size=20"
    requests = {
        "A page of providers": f"providers/?search=Invented&{page}",
        "A page of clusters": f"clusters/?{page}",
        "A page of ratings": f"ratings/?{page}",
        "One rating with its findings": f"ratings/{rating['id']}/",
        "A cluster's test results": f"test-results/?cluster={cluster}&{page}",
        "A cluster's incidents": f"incidents/?cluster={cluster}&{page}",
        "A page of all test results": f"test-results/?{page}",
        "A page of price indices": f"price-indices/?{page}",
    }

    def uncached(url: str) -> float:
        def ask() -> None:
            caches["api-pages"].clear()
            client.get(url)

        return cpu_seconds(ask, repeat=15)

    seconds = {name: uncached(url) for name, url in requests.items()}
    shortlists = (f"{url}&limit=5" for url in varied_shortlists())
    seconds["A shortlist"] = 1 / client.per_second(shortlists, requests=50)
    return str(market), seconds


def main() -> int:
    scale = options(__doc__).parse_args().scale
    _, small = latencies(scale / 10)
    market, large = latencies(scale)
    report = Report(f"Latency on {market}, against a tenth", scale)
    for name, seconds in large.items():
        report.at_most(f"{name} ({1000 * seconds:,.0f} ms)", seconds / small[name], GOAL)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

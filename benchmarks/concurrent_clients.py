"""Fifty API clients at once while an analyst's uploads are ingested, on a tenth of the market.

It runs twice: on `clustervet serve` with SQLite, and on gunicorn, PostgreSQL, Redis and a Celery
worker. Every client has its own token and sends a fixed number of requests with no pause. One in
five also creates tenders. An error is any answer but a success, or a job that does not end as done.
"""

import io
import os
import statistics
import subprocess
import sys
import time
import zipfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import requests

from benchmarks.client import varied_shortlists
from benchmarks.harness import Report, options
from benchmarks.market import open_market
from benchmarks.processes import module, servers, worker
from tests.servers import free_port, wait_for

CLIENTS = 50
REQUESTS_EACH = 40
MOST_UPLOADS = 200
_PAGES = (
    "providers/",
    "clusters/?ordering=-tier",
    "ratings/",
    "ratings/2/",
    "test-results/?cluster=2",
    "test-results/",
    "incidents/?cluster=2",
    "price-indices/",
)
_NEED = {"gpus": 64, "start": "2099-02-01", "term_months": 12}


class Caller:
    def __init__(self, site: str, token: str) -> None:
        self._api, self._session = f"{site}/api/v1/", requests.Session()
        self._session.trust_env = False
        self._session.headers["Authorization"] = f"Bearer {token}"
        self.seconds: list[float] = []
        self.errors: list[str] = []

    def call(self, method: str, url: str, **options: Any) -> Any:
        began = time.perf_counter()
        try:
            answer = self._session.request(method, self._api + url, timeout=60, **options)
            answer.raise_for_status()
            return answer.json()
        except requests.RequestException as error:
            self.errors.append(f"{method} {url}: {error}")
            return None
        finally:
            self.seconds.append(time.perf_counter() - began)


def browse(caller: Caller, number: int, requests_each: int) -> None:
    shortlists = islice(varied_shortlists(), number * requests_each, None)
    for turn, page in enumerate(islice(cycle(_PAGES), number, number + requests_each)):
        if turn % 5 == 4:
            caller.call("GET", next(shortlists))
        elif turn % 5 == 2 and number % 5 == 0:
            terms = {"title": f"Tender {number}-{turn}", "invented": True, "need": _NEED}
            caller.call("POST", "tenders/", json={"terms": terms})
        else:
            caller.call("GET", page)


def archive(number: int) -> bytes:
    """A whole trial's output, with figures of its own."""
    from ratings.examples.bidders import BIDDERS
    from ratings.examples.evidence import example_files

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as files:
        for file in example_files(replace(BIDDERS[0], slug=f"trial{number}", documents=())):
            files.writestr(file.name, file.content)
    return packed.getvalue()


def ingest(analyst: Caller, clients: list[Future[None]], clusters: int) -> int:
    """Keeps an upload waiting behind the one being read until the clients end. Counts the files."""
    jobs: list[Any] = []

    def unfinished() -> int:
        for n, job in enumerate(jobs):
            if job and not job["finished_at"]:
                jobs[n] = analyst.call("GET", f"jobs/{job['id']}/")
        return sum(bool(job and not job["finished_at"]) for job in jobs)

    while len(jobs) < MOST_UPLOADS and not all(client.done() for client in clients):
        cluster = len(jobs) % clusters + 1
        sent = {"data": {"cluster": cluster}, "files": {"files": archive(len(jobs))}}
        jobs.append(analyst.call("POST", "evidence/", **sent))
        wait_for(lambda: unfinished() < 3, seconds=600)
    wait_for(lambda: not unfinished(), seconds=600)
    failed = analyst.call("GET", "jobs/?status=failed") or {"results": []}
    analyst.errors += [f"{job['title']}: {job['error']}" for job in failed["results"]]
    return sum(job["result"]["counts"]["new"] for job in jobs if job and job["status"] == "done")


def measure(
    report: Report, name: str, site: str, tokens: list[str], requests_each: int, clusters: int
) -> None:
    analyst, *callers = (Caller(site, token) for token in tokens)
    wait_for(lambda: requests.get(f"{site}/readyz", timeout=60).ok)
    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(browse, each, n, requests_each) for n, each in enumerate(callers)]
        files = ingest(analyst, clients, clusters)
    for client in clients:
        client.result()
    if not files:
        sys.exit(f"Nothing was ingested. {analyst.errors[:1]}")
    seconds = [each for caller in callers for each in caller.seconds]
    errors = [error for caller in (analyst, *callers) for error in caller.errors]
    percentiles = statistics.quantiles(seconds, n=100)
    report.figure(f"{name}: requests", len(seconds), "")
    report.figure("  new files ingested", files, "")
    report.figure("  whole run", time.perf_counter() - began)
    report.figure("  median answer", percentiles[49])
    report.figure("  99th percentile", percentiles[98])
    report.at_most("  errors", len(errors), 0, "")
    for error in errors[:5]:
        print(f"    {error}")


def issue_tokens() -> list[str]:
    """The analyst's, then each client's."""
    from clustervet.accounts.models import Organisation, Role, User
    from clustervet.accounts.services import find_user, issue_token

    owner = Organisation.objects.create(name="Benchmark")
    clients = [
        User.objects.create_user(f"client-{n}", role=Role.PROCUREMENT, organisation=owner)
        for n in range(CLIENTS)
    ]
    return [issue_token(user) for user in (find_user("analyst"), *clients)]


def main() -> int:
    scale = options(__doc__).parse_args().scale
    market = open_market(scale / 10)
    report = Report(f"{CLIENTS} clients during ingestion, on {market}", scale)
    from clustervet.operations.backups import write_backup

    tokens, backup = issue_tokens(), market.home / "market.zip"
    write_backup(backup)
    requests_each, port = max(10, round(REQUESTS_EACH * scale)), free_port()
    site = f"http://127.0.0.1:{port}"
    with module("clustervet", "serve", f"--port={port}"):
        measure(report, "Embedded", site, tokens, requests_each, market.clusters)

    with servers() as variables, ExitStack() as processes:
        env = os.environ | variables | {"CLUSTERVET_HOME": str(market.home / "production")}
        restore = [sys.executable, "-m", "clustervet", "restore", str(backup)]
        subprocess.run(restore, env=env, stdout=subprocess.DEVNULL, check=True)
        web = f"gunicorn clustervet.wsgi --bind 127.0.0.1:{port} --workers 2 --threads 8"
        processes.enter_context(module(*web.split(), "--log-level=warning", env=env))
        processes.enter_context(worker("ingest,render", "both", env=env))
        measure(report, "Production", site, tokens, requests_each, market.clusters)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

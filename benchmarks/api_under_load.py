"""Pages of the catalogue against a constant endpoint, while people sign in and upload.

In each round someone signs in with a password, an analyst uploads evidence, which is read and
scored, a reader's colleague uploads to a bid, and another organisation enters a bid. Then a buyer
and a procurement user each read the next pages of providers, clusters and ratings, and the constant
as often. Only the reads are timed, and every one of them counts: the writes would slow both alike.
After each round, and after a last write that all must see, pages are compared with fresh ones.
"""

import io
import sys
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from typing import Any

from benchmarks.client import CONSTANT, Client
from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import open_market

GOAL = 0.5
ROUNDS = 12
READS = 50
_PASSWORD = "an invented password"
_RIVALS_MARK = "Invented Secret"
_never_asked = count()


class Load:
    def __init__(self) -> None:
        from clustervet.accounts.models import Organisation, Role, User
        from clustervet.paths import FIXTURES
        from procurement.models import Tender
        from procurement.services.tenders import record_bid, save_tender
        from procurement.terms.folder import read_folder

        folder = read_folder(FIXTURES / "example-tender")
        self._terms, tenders = folder.bids[0].terms, []
        for name in ("ours", "theirs"):
            owner = Organisation.objects.create(name=name)
            User.objects.create_user(
                name, password=_PASSWORD, role=Role.PROCUREMENT, organisation=owner
            )
            tenders.append(save_tender(Tender(owner=owner), folder.terms))
        self._our_bid, self._their_tender = record_bid(tenders[0], "first", self._terms), tenders[1]

    def write(self, number: int) -> None:
        from django import test

        from clustervet.jobs.embedded import run_until_idle
        from procurement.services.tenders import record_bid
        from ratings.examples.bidders import BIDDERS
        from ratings.examples.nccl import nccl_log
        from ratings.models import Cluster
        from ratings.services.uploads import submit_upload

        form = {"username": "theirs", "password": _PASSWORD}
        if test.Client(SERVER_NAME="localhost").post("/accounts/login/", form).status_code != 302:
            sys.exit("Signing in failed.")
        log = nccl_log(replace(BIDDERS[0], slug=f"load{number}"), "all_reduce", 8, 90).encode()
        for cluster in (Cluster.objects.owned_by(None).earliest("pk"), self._our_bid.cluster):
            submit_upload(cluster, [("nccl.log", io.BytesIO(log))], owner=cluster.owner)
        terms = replace(self._terms, provider=f"{_RIVALS_MARK} {number}")
        record_bid(self._their_tender, f"bid-{number}", terms)
        run_until_idle()


def wrong(client: Client, urls: list[str]) -> int:
    """How many differ from a page made afresh, or show the other organisation's bidders."""
    kept = [client.get(url) for url in urls]
    # No cache holds a media type that was never asked for.
    fresh = [client.get(url, f"application/json; n={next(_never_asked)}") for url in urls]
    return sum(a != b or _RIVALS_MARK.encode() in a for a, b in zip(kept, fresh, strict=True))


def read(client: Client, urls: Any) -> None:
    for url in islice(urls, READS):
        client.get(url)


def main() -> int:
    scale = options(__doc__).parse_args().scale
    report = Report(f"The API under load, on {open_market(scale)}", scale)
    from django.db.models import Value
    from django.db.models.functions import Concat

    from ratings.models import Provider

    load, readers = Load(), [Client("buyer"), Client("ours")]
    lists = ("providers", "clusters", "ratings")
    pages = [cycle([url for name in lists for url in each.pages(name)]) for each in readers]
    watched = [f"{name}/?search=Invented&ordering=-id&page_size=10" for name in lists]
    rounds, constant, catalogue, faults = max(round(ROUNDS * scale), 2), 0.0, 0.0, 0
    for number in range(rounds):
        load.write(number)
        for client, urls in zip(readers, pages, strict=True):
            constant += cpu_seconds(partial(read, client, cycle([CONSTANT])), repeat=1)
            catalogue += cpu_seconds(partial(read, client, urls), repeat=1)
            faults += wrong(client, watched)
    Provider.unscoped.filter(invented=True).update(name=Concat("name", Value(" Ltd")))
    faults += sum(wrong(client, watched) for client in readers)
    if _RIVALS_MARK.encode() not in Client("theirs").get(watched[0]):
        sys.exit("The other organisation does not see its own bidders.")
    report.figure("A constant", rounds * len(readers) * READS / constant, " requests/s")
    report.at_least("Pages, against the constant", constant / catalogue, GOAL)
    report.at_most("Stale or foreign answers", faults, 0, "")
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

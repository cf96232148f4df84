"""The jobs of `growth`. Each function sets one up at a size, and returns what is to be timed."""

import io
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import count, cycle, islice
from random import Random
from typing import Any
from unittest.mock import patch

from benchmarks.contracts import signed_contract
from benchmarks.home import throwaway_home
from benchmarks.price_indices import invented_quotes
from clustervet import schema
from clustervet.accounts.models import Organisation
from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.models import Job
from clustervet.paths import FIXTURES
from pricing.costing.months import add_months
from pricing.models import PriceQuote
from pricing.services.quotes import import_quotes
from pricing.services.shortlist import shortlist
from pricing.shortlist.records import ShortlistInputs
from procurement.assessment.assess import assess_bid
from procurement.models import Contract, Tender
from procurement.rendering import statement
from procurement.services.dossiers import issue_comparison, issue_dossier
from procurement.services.folders import load_folder
from procurement.services.inputs import assessment_date, inputs_for
from procurement.services.statements import issue_statement
from procurement.services.tenders import record_bid, save_tender
from procurement.terms.folder import read_folder
from ratings.models import Cluster, Provider
from ratings.services.uploads import submit_upload

Timed = Callable[[], object]

_EXAMPLE = FIXTURES / "example-tender"
_FIRST_MONTH = date(2021, 1, 1)
#: Faults of each node in a month, as in the example's most faulty cluster.
_FAULTS_PER_NODE = 0.5
_serial = count(1)


def nodes(size: int) -> Timed:
    return _statement(signed_contract(size, start=_FIRST_MONTH, months=12), size, _FIRST_MONTH)


def outages(size: int) -> Timed:
    contract = signed_contract(256, start=_FIRST_MONTH, months=12)
    return _statement(contract, 256, _FIRST_MONTH, faults=size)


def months(size: int) -> Timed:
    """The new month's log is read, every earlier statement is reviewed, and one is issued."""
    contract = signed_contract(64, start=_FIRST_MONTH, months=size)
    *earlier, last = (add_months(_FIRST_MONTH, number) for number in range(size))
    for month in earlier:
        _upload_faults(contract.fleet, 64, month, add_months(month, 1), None)
    _finish()
    for month in earlier:
        _issue_statement(contract, month)
    return _statement(contract, 64, last)


def bids(size: int) -> Timed:
    """Copies of the example's bids with their evidence, each under a name and price of its own."""
    folder = throwaway_home() / f"tender-{next(_serial)}"
    originals = sorted((_EXAMPLE / "bids").iterdir(), reverse=True)
    for number, original in enumerate(islice(cycle(originals), size)):
        copy = folder / "bids" / f"{original.name}-{number}"
        shutil.copytree(original, copy, ignore=shutil.ignore_patterns("rounds"))
        text = (copy / "bid.toml").read_text().replace(" Example ", f"{number} Example ")
        text = re.sub(r'(?m)^(site = "\w+)', rf"\g<1> {number}", text)
        text = re.sub(r"(?m)^(per_gpu_hour = [\d.]+)", rf"\g<1>{number:02}", text)
        (copy / "bid.toml").write_text(text)
    shutil.copy(_EXAMPLE / "tender.toml", folder)

    def compare() -> None:
        tender = load_folder(read_folder(folder), _buyer())
        _finish()
        issue_comparison(tender)

    return compare


def incidents(size: int) -> Timed:
    bid = _example_bid()
    end = assessment_date(bid.tender)

    def issue() -> None:
        _upload_faults(bid.cluster, 256, add_months(end, -12), end, size)
        _finish()
        issue_dossier(bid)

    return issue


def term(size: int) -> Timed:
    bid = _example_bid()
    inputs = inputs_for(bid.revision, assessment_date(bid.tender))
    need = replace(inputs.tender.need, term_months=size, ramp=())
    price = replace(inputs.bid.price, term_months=size)
    inputs = replace(
        inputs, tender=replace(inputs.tender, need=need), bid=replace(inputs.bid, price=price)
    )
    return lambda: assess_bid(inputs)


def quotes(size: int) -> Timed:
    table, number = invented_quotes(size), next(_serial)
    # Providers of its own, so that no quote repeats an earlier file's.
    table["provider"] += f" of list {number}"
    Provider.unscoped.bulk_create(
        Provider(name=name, invented=True) for name in table["provider"].unique()
    )
    table.to_csv(path := throwaway_home() / f"quotes-{number}.csv", index=False)

    def load() -> None:
        before = PriceQuote.objects.count()
        import_quotes(path, name=path.name, invented=True)
        _finish()
        shortlist(schema.load(ShortlistInputs, {"gpus": 512}))
        if PriceQuote.objects.count() - before < 0.9 * size:
            sys.exit("The quotes were not stored.")

    return load


def _buyer() -> Organisation:
    return Organisation.objects.create(name=f"Invented buyer {next(_serial)}")


def _example_bid() -> Any:
    """The sound one, without its evidence."""
    folder = read_folder(_EXAMPLE)
    tender = save_tender(Tender(owner=_buyer()), folder.terms)
    return record_bid(tender, "only", folder.bids[-1].terms)


def _statement(contract: Contract, fleet: int, month: date, faults: int | None = None) -> Timed:
    def issue() -> None:
        _upload_faults(contract.fleet, fleet, month, add_months(month, 1), faults)
        _finish()
        if _issue_statement(contract, month).availability_percent is None:
            sys.exit("The month was not measured.")

    return issue


def _issue_statement(contract: Contract, month: date) -> Any:
    with patch.object(statement, "render_pdf", lambda html, **_: html.encode()):
        return issue_statement(contract, month)


def _upload_faults(
    cluster: Cluster, fleet: int, start: date, end: date, faults: int | None
) -> None:
    chance, began = Random(start.toordinal()), datetime.combine(start, time(), UTC)
    rows = ["node,cause,occurred_at,detected_at,recovered_at"]
    for _ in range(faults or round(fleet * _FAULTS_PER_NODE) or 1):
        at = began + timedelta(minutes=chance.randrange((end - start).days * 1440 - 900))
        times = at, at + timedelta(minutes=2), at + timedelta(minutes=chance.randrange(10, 900))
        cells = f"gpu-{chance.randrange(fleet):04}", "Xid 79", *(t.isoformat() for t in times)
        rows.append(",".join(cells))
    hints = Hints(supplied_by="buyer", nodes=fleet, watched_from=start, watched_to=end)
    log = io.BytesIO("\n".join([*rows, ""]).encode())
    submit_upload(cluster, [(f"faults-{start}.csv", log)], hints=hints, owner=cluster.owner)


def _finish() -> None:
    run_until_idle()
    if failed := Job.unscoped.filter(status=Job.Status.FAILED).first():
        sys.exit(f"{failed.title} failed: {failed.error}")

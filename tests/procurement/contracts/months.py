"""A contract for 64 nodes at $2 a GPU-hour through 2027, and the logs of its months."""

import json
from datetime import UTC, date, datetime, timedelta
from functools import cache

from clustervet.provenance import Source
from procurement.assessment.assess import assess_bid
from procurement.contracts.build import build_statement
from procurement.contracts.statement import InService, StatementInputs
from ratings.records import ClusterEvidence, ClusterSpec, Incident, Window
from tests.procurement.builders import bid_inputs

#: 720 hours.
APRIL = datetime(2027, 4, 1, tzinfo=UTC)
MAY = datetime(2027, 5, 1, tzinfo=UTC)
LOG = Source("faults.csv", "ab" * 32, line=2)


def down(node, at_hour, hours, cause="Xid 79", **more):
    start = APRIL + timedelta(hours=at_hour)
    end = None if hours is None else start + timedelta(hours=hours)
    return Incident(
        node=node, cause=cause, occurred_at=start, recovered_at=end, sources=(LOG,), **more
    )


def watched(start=APRIL - timedelta(days=40), end=MAY + timedelta(days=40), nodes=64):
    return Window(start=start, end=end, nodes=nodes, chosen_by="buyer", sources=(LOG,))


@cache
def _baseline(changes):
    return assess_bid(bid_inputs(**json.loads(changes)))


def signed(terms=None):
    return _baseline(json.dumps(terms or {}, sort_keys=True))


def statement(*incidents, windows=None, terms=None, **inputs):
    """`terms` changes the sound bid by path, as in `{"sla__scope": "rack"}`."""
    windows = (watched(),) if windows is None else tuple(windows)
    defaults = {
        "title": "Invented contract",
        "signed_on": date(2026, 12, 10),
        "month": APRIL.date(),
        "timezone": "UTC",
        "baseline": signed(terms),
        "in_service": (InService(64, date(2027, 1, 1)),),
        "logs": ClusterEvidence(cluster=ClusterSpec(), incidents=incidents, windows=windows),
    }
    return build_statement(StatementInputs(**defaults | inputs))


#: GB200 at $10,000 a node-month, with neither its form nor its GPUs a node stated.
BARE_GB200 = {
    "cluster__gpu_model": "GB200",
    "cluster__nodes": 128,
    "cluster__form": None,
    "cluster__gpus_per_node": None,
    "price__per_gpu_hour": None,
    "price__per_node_month": 10_000,
}

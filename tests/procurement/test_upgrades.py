"""Snapshots that an earlier format stored."""

import json

import pytest

from clustervet import schema
from clustervet.errors import InputError
from procurement.assessment.assess import assess_bid
from procurement.assessment.snapshot import Snapshot
from procurement.upgrades import FORMAT_VERSION, UPGRADES, load_snapshot, upgraded, without
from tests.procurement.builders import bid_inputs

NEXT = FORMAT_VERSION + 1


def test_a_snapshot_with_a_threshold_since_removed_loads_through_its_step(monkeypatch):
    snapshot = assess_bid(bid_inputs())
    then = schema.dump(snapshot)
    then["inputs"]["rules"]["sla"]["dropped"] = 5
    stored = json.dumps(then).encode()
    with pytest.raises(InputError, match="dropped"):
        load_snapshot(Snapshot, stored)
    monkeypatch.setitem(UPGRADES, NEXT, without("inputs.rules.sla.dropped"))
    loaded = load_snapshot(Snapshot, stored)
    assert (loaded.inputs.rules, loaded.format_version) == (snapshot.inputs.rules, NEXT)


def test_each_step_runs_once_and_passes_over_what_it_cannot_find(monkeypatch):
    monkeypatch.setitem(UPGRADES, NEXT, without("bids.old", "absent.old", "title.old"))
    monkeypatch.setitem(UPGRADES, NEXT + 1, lambda each: each["bids"].append("added"))
    then = {"format_version": FORMAT_VERSION, "title": "T", "bids": [{"old": 1, "kept": 2}, None]}
    now = {"format_version": NEXT + 1, "title": "T", "bids": [{"kept": 2}, None, "added"]}
    assert upgraded(then) == upgraded(now) == now
    assert then["bids"] == [{"old": 1, "kept": 2}, None]

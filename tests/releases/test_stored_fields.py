"""Whatever a release could store fits today's dataclasses, even where its demo stored none."""

import gzip
import json
from dataclasses import field, make_dataclass
from pathlib import Path

import pytest

from clustervet.schema import Typed
from procurement.upgrades import upgraded
from tests.releases.stored_fields import SNAPSHOTS, STORED, misfits, shape_of

RECORDS = sorted(Path(__file__).with_name("fields").iterdir())


@pytest.mark.parametrize("record", RECORDS, ids=lambda path: path.name)
def test_a_new_field_has_a_default_and_a_removed_one_an_upgrade(record):
    recorded, found = json.loads(gzip.decompress(record.read_bytes())), []
    for name, then in recorded["shapes"].items():
        if name in SNAPSHOTS:
            then = upgraded(then | {"format_version": recorded["format_version"]})
        found += misfits(STORED[name], then, name)
    assert found == []


@pytest.mark.parametrize(
    ("fields", "complaints"),
    [
        ([("days", int), ("hours", int, field(default=8))], []),
        ([("days", int), ("hours", int)], ["rules.sla.hours is new, and needs a default"]),
        ([], ["rules.sla.days is gone, with no upgrade"]),
    ],
)
def test_a_field_that_would_not_load_is_noticed(fields, complaints):
    def rules_with(fields):
        sla = make_dataclass("Sla", fields, bases=(Typed,))
        return make_dataclass("Rules", [("sla", tuple[sla, ...] | None)])

    then = shape_of(rules_with([("days", int)]))
    assert list(misfits(rules_with(fields), then, "rules")) == complaints

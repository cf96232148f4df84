"""Reads the snapshot of any issued document or contract, whichever release stored it.

Stored bytes never change. A new field needs only a default. A field that is removed or renamed
needs a step in `UPGRADES`, which every snapshot of an earlier format passes through when read.
"""

import json
from collections.abc import Callable
from copy import deepcopy
from typing import Any, TypeVar

from clustervet import schema

T = TypeVar("T")

#: Changes a snapshot's JSON in place. It is given every kind, and leaves alone what it cannot find.
Step = Callable[[dict[str, Any]], None]


def without(*paths: str) -> Step:
    """The step that removes these dotted keys. A list on the way stands for each of its items."""

    def step(snapshot: dict[str, Any]) -> None:
        for path in paths:
            _remove(snapshot, *path.split("."))

    return step


def _remove(value: object, key: str, *below: str) -> None:
    if isinstance(value, list):
        for item in value:
            _remove(item, key, *below)
    elif isinstance(value, dict) and below:
        _remove(value.get(key), *below)
    elif isinstance(value, dict):
        value.pop(key, None)


#: By the format that each step leads to, in order.
UPGRADES: dict[int, Step] = {
    2: without(
        "inputs.rules.sla.hardware_words",
        "inputs.rules.sla.harmless_words",
        "inputs.rules.sla.rack_down_nodes",
        "inputs.rules.sla.hgx_nodes_per_rack",
    ),
}
#: Of every kind of snapshot, since they share their terms and records.
FORMAT_VERSION = max(UPGRADES, default=1)


def load_snapshot(kind: type[T], stored: bytes) -> T:
    return schema.load(kind, upgraded(json.loads(stored)))


def upgraded(snapshot: dict[str, Any]) -> dict[str, Any]:
    """The JSON in today's format. It says so, so that storing it again repeats no step."""
    for version, step in UPGRADES.items():
        if version > snapshot["format_version"]:
            snapshot = deepcopy(snapshot) | {"format_version": version}
            step(snapshot)
    return snapshot

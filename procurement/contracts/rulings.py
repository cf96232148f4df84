"""Finds the outage that each ruling was made on, and applies it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from procurement.contracts.statement import OutageRuling
from ratings.hardware.identity import CLOCKS_DIFFER, may_be_one, name_parts
from ratings.records import FaultKind
from ratings.reliability.outages import Outage


def match_rulings(
    outages: Sequence[Outage], rulings: Sequence[OutageRuling]
) -> dict[int, OutageRuling]:
    """By the outage's place. A further log may respell its node or move its start.

    Where logs have joined two outages that were each ruled on, the later ruling holds.
    """
    on_node: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for at, outage in enumerate(outages if rulings else ()):
        on_node[name_parts(outage.incident.node)[:1]].append(at)
    matched = {}
    for ruling in rulings:
        near = [
            (distance, at)
            for at in on_node[name_parts(ruling.node)[:1]]
            if (distance := _distance(ruling, outages[at]))
        ]
        if near:
            matched[min(near)[1]] = ruling
    return matched


def _distance(ruling: OutageRuling, outage: Outage) -> tuple[timedelta, bool, bool] | None:
    incident = outage.incident
    gap = min(abs(moment - ruling.occurred_at) for moment in outage.moments)
    by_job = {kind is FaultKind.APPLICATION for kind in (ruling.kind, incident.kind)}
    if gap > CLOCKS_DIFFER or len(by_job) > 1 or not may_be_one(ruling.node, incident.node):
        return None
    # Faults with no node name are told apart by their cause.
    if not incident.node and ruling.cause != incident.cause:
        return None
    return gap, ruling.kind is not incident.kind, ruling.cause != incident.cause


def as_ruled(outage: Outage, ruling: OutageRuling | None) -> Outage:
    if ruling is None or ruling.ended_at is None:
        return outage
    until = max(ruling.ended_at, outage.incident.occurred_at)
    return replace(outage, down_until=until, open_until=None, sign=None, watches=())

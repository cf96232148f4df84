"""Whether the range of the failure rate and the spare pool hold on a real fault trace.

Give the path of InfiniteHBD's public trace (400 nodes, 348 days) as `--trace`, or in FAULT_TRACE.
Each window fits the product's own estimate on 30, 60, 90 or 120 days, knowing only the recoveries
seen by then, and tests it on the next 30, 60 or 90. Windows start every 15 days, and so overlap.
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.harness import Report, options
from benchmarks.home import throwaway_home

if TYPE_CHECKING:
    from ratings.records import Incident

START, DAYS, NODES, GPUS = datetime(2024, 3, 30, tzinfo=UTC), 348, 400, 3200


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--trace", type=Path, default=os.environ.get("FAULT_TRACE"))
    trace = parser.parse_args().trace
    report = Report("Ranges and spares on a fault trace", 1)
    if trace is None:
        print("  Not run: FAULT_TRACE names no file.")
        return 0
    throwaway_home()

    from clustervet.intake.hints import Hints
    from clustervet.intake.registry import read_file
    from ratings.records import Incident

    (reading,) = read_file(trace, Hints(trace_starts_at=START, nodes=NODES), name=trace.name)
    faults = [each for each in reading.records if isinstance(each, Incident)]
    results = {
        (first, fit, test): _window(faults, first, first + fit, first + fit + test)
        for fit, test in product((30, 60, 90, 120), (30, 60, 90))
        for first in range(0, DAYS - fit - test + 1, 15)
    }
    covered, short = 100 * np.mean(list(results.values()), axis=0)
    report.figure("windows", len(results), "")
    report.at_least("rate within P10 to P90", covered, 70, "%")
    report.at_most("rate within P10 to P90", covered, 90, "%")
    report.at_most("time with the pool short", short, 3, "%")
    for name, late in (("first", False), ("second", True)):
        half = [r for w, r in results.items() if (w[0] >= DAYS / 2 if late else sum(w) <= DAYS / 2)]
        covered, short = 100 * np.mean(half, axis=0)
        report.figure(f"{name} half alone: within the range", covered, "%")
        report.figure(f"{name} half alone: pool short", short, "%")
    return report.exit_status


def _window(faults: Sequence["Incident"], first: int, split: int, last: int) -> tuple[bool, float]:
    from pricing.costing.health import future_rates
    from pricing.costing.losses import Fleet, spare_nodes
    from ratings.records import ClusterEvidence, ClusterSpec, Window
    from ratings.reliability.figures import measure

    start, now, end = (START + timedelta(days=day) for day in (first, split, last))
    seen = tuple(
        each if each.recovered_at and each.recovered_at <= now else replace(each, recovered_at=None)
        for each in faults
        if start <= each.occurred_at < now
    )
    watched = Window(start=start, end=now, nodes=NODES, chosen_by="buyer")
    evidence = ClusterEvidence(cluster=ClusterSpec(), incidents=seen, windows=(watched,))
    known = measure(evidence, now.date())
    assert known.repair_hours is not None
    low, high = future_rates(known.shape, known.rate_gpu_hours, np.array([0.1, 0.9]))
    rate = sum(now <= each.occurred_at < end for each in faults) / (GPUS * 24 * (last - split))
    fleet = Fleet(
        cluster=evidence.cluster,
        gpus=GPUS,
        failures_per_gpu_hour=1 / known.planning_mtbf_hours.value,
        detect=0.0,
        repair=known.repair_hours.value,
    )
    hours = np.arange(now.timestamp(), end.timestamp(), 3600)
    out = sum(
        (each.occurred_at.timestamp() <= hours) & (hours < (each.recovered_at or end).timestamp())
        for each in faults
    )
    return bool(low <= rate <= high), float(np.mean(out > spare_nodes(fleet)))


if __name__ == "__main__":
    sys.exit(main())

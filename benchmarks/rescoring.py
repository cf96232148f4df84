"""Rescoring the whole market, against merely reading the rows that it needs.

Reading fetches them through the ORM as plain tuples, one query a table, and keeps none. Rescoring
is measured at its dearest, as after a change of method: every cluster gets a new draft.
"""

import sys
from collections import deque

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import AS_OF, open_market

GOAL_TIMES_READING = 5
GOAL_GROWTH = 12


def read_rows() -> None:
    from ratings import models

    unused = {"id", "received_on", "uploaded_by_id", "uploaded_at", "job_id"}
    for model in (
        models.Cluster,
        models.Evidence,
        models.TestResult,
        models.Incident,
        models.Event,
        models.WatchedWindow,
        models.Answer,
        models.Override,
    ):
        columns = [f.attname for f in model._meta.concrete_fields if f.attname not in unused]
        deque(model.unscoped.order_by().values_list(*columns).iterator(), maxlen=0)


def rescoring_seconds(repeat: int) -> float:
    from ratings.models import Rating
    from ratings.services.rescoring import rescore_all

    def rescore() -> None:
        done = rescore_all(as_of=AS_OF)
        if done.drafts != done.clusters:
            sys.exit("some clusters got no draft")

    times = []
    for _ in range(repeat):
        Rating.unscoped.update(fingerprint="", ceiling=-1)
        times.append(cpu_seconds(rescore, repeat=1))
    return min(times)


def main() -> int:
    scale = options(__doc__).parse_args().scale
    small = open_market(scale / 10)
    tenth = rescoring_seconds(repeat=3)
    market = open_market(scale)
    report = Report(f"Rescoring {market}", scale)
    reading, whole = cpu_seconds(read_rows, repeat=2), rescoring_seconds(repeat=2)
    report.figure("reading the rows", reading)
    report.figure("rescoring", whole)
    report.at_most("rescoring against reading", whole / reading, GOAL_TIMES_READING)
    growth = 10 * (whole / market.clusters) / (tenth / small.clusters)
    report.at_most("time for ten times the clusters", growth, GOAL_GROWTH)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

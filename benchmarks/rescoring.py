"""Rescoring the whole market, against merely reading the rows that it needs.

Reading is one `values_list` a table, of only the rows and columns that scoring uses. It keeps
nothing, and leaves JSON as text. Rescoring is measured at its dearest, as after a change of
method: every cluster is scored in full, and gets a new draft.
"""

import sys
from collections import deque

from benchmarks.harness import Report, cpu_seconds, options
from benchmarks.market import AS_OF, open_market

GOAL_TIMES_READING = 5
GOAL_GROWTH = 12


def read_rows() -> None:
    from django.db.models import JSONField, TextField
    from django.db.models.functions import Cast

    from ratings import models

    unused = ("id", "received_on", "uploaded_", "job_id", "set_aside_", "moved_to", "from_events")
    for rows in (
        models.Cluster.unscoped.all(),
        models.Evidence.unscoped.all(),
        models.TestResult.unscoped.all(),
        models.Incident.unscoped.filter(from_events=False),
        models.Event.unscoped.exclude(kind="alive"),
        models.WatchedWindow.unscoped.all(),
        models.Answer.unscoped.all(),
        models.Override.unscoped.all(),
    ):
        columns = [
            Cast(field.name, TextField()) if isinstance(field, JSONField) else field.attname
            for field in rows.model._meta.concrete_fields
            if not field.attname.startswith(unused)
        ]
        if rows.model is models.Evidence:
            columns += ["id", "file__sha256"]
        deque(rows.order_by().values_list(*columns).iterator(), maxlen=0)


def rescoring_seconds() -> float:
    from ratings.models import Rating
    from ratings.services.rescoring import rescore_all

    def rescore() -> None:
        done = rescore_all(as_of=AS_OF)
        if done.drafts != done.clusters:
            sys.exit("some clusters got no draft")

    Rating.unscoped.update(fingerprint="", ceiling=-1)
    return cpu_seconds(rescore, repeat=1)


def main() -> int:
    scale = options(__doc__).parse_args().scale
    small = open_market(scale / 10)
    tenth = min(rescoring_seconds() for _ in range(3))
    market = open_market(scale)
    report = Report(f"Rescoring {market}", scale)
    # In turns, so that other work on the machine slows both alike.
    turns = [(cpu_seconds(read_rows, repeat=1), rescoring_seconds()) for _ in range(2)]
    reading, whole = map(min, zip(*turns, strict=True))
    report.figure("reading the rows", reading)
    report.figure("rescoring", whole)
    report.at_most("rescoring against reading", whole / reading, GOAL_TIMES_READING)
    growth = 10 * (whole / market.clusters) / (tenth / small.clusters)
    report.at_most("time for ten times the clusters", growth, GOAL_GROWTH)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

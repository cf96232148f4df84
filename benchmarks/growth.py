"""Time and memory for ten times the usual nodes, bids, incidents, quotes and months.

Each job runs once at a trial size, to load what it needs, and then at both sizes. Statements are
not typeset, since that cost would hide their growth. `acceptance` measures a tranche's nodes.
"""

import sys

from benchmarks.harness import Report, cost_of, options
from benchmarks.home import throwaway_home

TIMES = 10
#: By each function of `growing_jobs`: what is done, and its usual size.
JOBS = {
    "nodes": ("A month's statement on {:,} nodes", 256),
    "bids": ("Loading and comparing {:,} bids", 5),
    "incidents": ("A dossier from a log of {:,} incidents", 1000),
    "outages": ("A month's statement with {:,} incidents", 200),
    "quotes": ("Importing {:,} quotes, and a shortlist", 5000),
    "months": ("The last statement of {:,} months", 6),
    "term": ("Assessing a bid for {:,} months", 12),
}


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("jobs", nargs="*", help=f"only these: {', '.join(JOBS)}")
    chosen = parser.parse_args()
    throwaway_home()
    from benchmarks import growing_jobs
    from clustervet.operations.installation import migrate

    migrate()
    report = Report(f"{TIMES} times the usual size, against the usual", chosen.scale)
    for name in chosen.jobs or JOBS:
        (title, usual), prepare = JOBS[name], getattr(growing_jobs, name)
        # No larger, as a term has a limit.
        size = max(round(usual * min(chosen.scale, 1)), 1)
        prepare(1)()
        small, large = (cost_of(prepare(each)) for each in (size, TIMES * size))
        report.growth(title.format(TIMES * size), small, large, TIMES)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

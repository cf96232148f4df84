"""What the shipped market adds to a first start, and to each later one.

A start is the processor time of a new process that brings its home up to date, as `serve` does
before it listens. It is measured with the market and without, each in a home of its own.
The two take turns. Of first starts the least time counts. Later ones differ by less than a shared
machine's speed drifts, so the median ratio of many pairs does.
"""

import os
import resource
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.harness import Report, options
from benchmarks.home import throwaway_home

TURNS, PAIRS = 3, 31
START = """
import django
from clustervet.operations.installation import migrate

django.setup()
migrate()
"""


def start(home: str, *, market: bool) -> float:
    variables = {"CLUSTERVET_HOME": home, "CLUSTERVET_SHIPPED_CATALOGUE": str(int(market))}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", START], env=os.environ | variables, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def first(*, market: bool) -> float:
    with TemporaryDirectory() as home:
        return start(home, market=market)


def later_ratio() -> float:
    with TemporaryDirectory() as bare, TemporaryDirectory() as loaded:
        ratios = [start(loaded, market=True) / start(bare, market=False) for _ in range(1 + PAIRS)]
    # The first pair fills the homes.
    return median(ratios[1:])


def main() -> int:
    options(__doc__).parse_args()
    throwaway_home()
    report = Report("The shipped market", 1)
    turns = [(first(market=False), first(market=True)) for _ in range(TURNS)]
    bare, loaded = map(min, zip(*turns, strict=True))
    report.figure("A first start", loaded)
    report.figure("Added to a first start", loaded - bare)
    report.at_most("A first start, against one without the market", loaded / bare, 2)
    report.at_most("A later start, against one without it", later_ratio(), 1.1)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

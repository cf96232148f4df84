"""What the shipped market adds to a first start, and to each later one.

A start is the processor time of a new process that brings its home up to date, as `serve` does
before it listens. It is measured with the market and without, each in a home of its own.
The two take turns, and the least time counts.
"""

import os
import resource
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.harness import Report, options
from benchmarks.home import throwaway_home

TURNS = 3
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


def first_and_later(*, market: bool) -> tuple[float, float]:
    with TemporaryDirectory() as home:
        return start(home, market=market), min(start(home, market=market) for _ in range(2))


def main() -> int:
    options(__doc__).parse_args()
    throwaway_home()
    report = Report("The shipped market", 1)
    turns = [(*first_and_later(market=False), *first_and_later(market=True)) for _ in range(TURNS)]
    least = [min(column) for column in zip(*turns, strict=True)]
    bare, loaded = least[:2], least[2:]
    report.figure("A first start", loaded[0])
    report.figure("Added to a first start", loaded[0] - bare[0])
    report.at_most("A first start, against one without the market", loaded[0] / bare[0], 2)
    report.at_most("A later start, against one without it", loaded[1] / bare[1], 1.1)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

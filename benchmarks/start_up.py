"""`clustervet inspect` on one small file, start-up included, against importing Django's commands.

Each is a new process, timed by the processor time that it used, and the least of several turns
counts. The slowest of three kinds of file is judged.
"""

import os
import re
import resource
import subprocess
import sys

from benchmarks.harness import Report, options
from clustervet.paths import FIXTURES

GOAL = 5
TURNS = 7
HEAVY = {"pandas", "weasyprint"}
FLOOR = ("-c", "import django.core.management")
EVIDENCE = FIXTURES / "example-tender/bids/tortoise/evidence"
FILES = ("audit.values.json", "measurements.csv", "training.log")


def seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def imported(*arguments: str) -> set[str]:
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = set(re.findall(r"^import time:.*\| +(\w+)", log, re.MULTILINE))
    if "clustervet" not in packages:
        sys.exit("Python's list of imports was not understood.")
    return packages


def main() -> int:
    options(__doc__).parse_args()
    # An installed package has its bytecode, as Django does here.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    commands = {name: ("-m", "clustervet", "inspect", str(EVIDENCE / name)) for name in FILES}
    commands["--help"] = ("-m", "clustervet", "--help")
    heavy = HEAVY & set().union(*(imported(*command) for command in commands.values()))
    turns = [[seconds(*each) for each in (FLOOR, *commands.values())] for _ in range(TURNS)]
    floor, *times = map(min, zip(*turns, strict=True))

    report = Report("Start-up", 1)
    report.figure("import django.core.management", floor)
    for name, taken in zip(commands, times, strict=True):
        report.figure(f"inspect {name}" if name in FILES else f"clustervet {name}", taken)
    report.at_most("the slowest against the import", max(times) / floor, GOAL)
    report.at_most("how many of pandas and WeasyPrint are loaded", len(heavy), 0, "")
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

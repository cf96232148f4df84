"""What `clustervet --help` and `clustervet inspect` load, and how long they take."""

import re
import subprocess
import sys
import time

from benchmarks.harness import Report, options
from benchmarks.home import throwaway_home

HEAVY = {"pandas", "weasyprint"}


def run(*arguments: str) -> tuple[float, set[str]]:
    """Seconds by the clock, and the packages that were imported."""
    command = [sys.executable, "-X", "importtime", "-m", "clustervet", *arguments]
    began = time.perf_counter()
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    seconds = time.perf_counter() - began
    packages = set(re.findall(r"^import time:.*\| +(\w+)", log, re.MULTILINE))
    if "clustervet" not in packages:
        sys.exit("Python's list of imports was not understood.")
    return seconds, packages


def main() -> int:
    options(__doc__).parse_args()
    throwaway_home()
    from clustervet.paths import FIXTURES

    audit = FIXTURES / "example-tender/bids/tortoise/evidence/audit.values.json"
    report = Report("Start-up", 1)
    for arguments in (["--help"], ["inspect", str(audit)]):
        runs = [run(*arguments) for _ in range(3)]
        report.figure(f"clustervet {arguments[0]}", min(seconds for seconds, _ in runs))
        report.at_most("How many of pandas and WeasyPrint it loads", len(HEAVY & runs[0][1]), 0, "")
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

"""`clustervet diligence` on the example tender, on two cores and on one.

The cores kept busy are the processor time of all its processes, over the time by the clock. Waste
would raise that figure, so the run must also end sooner than one that is held to a single core,
and write the same files. Workbooks and DOCX files are compared without the times stamped in them.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.harness import Report, options
from clustervet.paths import FIXTURES

GOAL_CORES = 1.5
GOAL_SPEED = 1.3
PROGRAM = (sys.executable, "-m", "clustervet", "diligence")


def run(cores: list[int], out: Path) -> tuple[float, float]:
    """Processor seconds, and seconds by the clock."""
    os.sched_setaffinity(0, cores)
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        [*PROGRAM, FIXTURES / "example-tender", "--out", out], capture_output=True, text=True
    )
    seconds, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, seconds


def contents(path: Path) -> object:
    if path.suffix not in (".xlsx", ".docx"):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return {n: archive.read(n) for n in archive.namelist() if n != "docProps/core.xml"}


def main() -> int:
    options(__doc__).parse_args()
    if sys.platform != "linux" or len(cores := sorted(os.sched_getaffinity(0))[:2]) < 2:
        sys.exit("Not measured: this needs two cores, and Linux to hold a run to one of them.")
    # An installed package has its bytecode, which the first run writes if it is missing.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([*PROGRAM, "--help"], stdout=subprocess.DEVNULL, check=True)
    report = Report("Diligence on the example", 1)
    with tempfile.TemporaryDirectory() as folder:
        one, two = Path(folder, "one"), Path(folder, "two")
        _, alone = run(cores[:1], one)
        busy, together = run(cores, two)
        first, second = ({p.name: contents(p) for p in out.iterdir()} for out in (one, two))
    differing = [name for name in first | second if first.get(name) != second.get(name)]
    report.figure("on one core", alone)
    report.figure("on two cores", together)
    report.at_least("cores kept busy", busy / together, GOAL_CORES, "")
    report.at_least("speed, against one core", alone / together, GOAL_SPEED)
    report.at_most(f"files that differ {' '.join(differing)}", len(differing), 0, "")
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

"""Reading a million rows of `sacct`, against the time that pandas takes to split them.

The rows are a quarter of a year on 2,048 nodes, in the five columns that the manual asks for: jobs
with their steps, arrays, whole and scattered host lists, and node failures that are requeued. The
reading is `read_file`'s, from telling the format to the incidents and signs of life. Start-up is
left out on both sides.
"""

import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

import pandas as pd

from benchmarks.harness import Report, cpu_seconds, options
from clustervet.intake.hints import Hints
from clustervet.intake.registry import read_file
from ratings.readers import register_readers

ROWS = 1_000_000
NODES = 2048
DAYS = 90
GOAL = 3
GOAL_GROWTH = 12
FIRST_DAY = date(2026, 1, 1)
STATES = {
    "COMPLETED": 720,
    "FAILED": 130,
    "CANCELLED by 1042": 90,
    "TIMEOUT": 45,
    "OUT_OF_MEMORY": 12,
    "NODE_FAIL": 3,
}
SIZES = {1: 700, 2: 100, 4: 80, 8: 60, 16: 35, 32: 15, 64: 8, 256: 2}


def host_list(draw: random.Random, size: int) -> tuple[str, str]:
    """A job's nodes, in up to four ranges, and the first of them."""
    pieces = draw.choice([each for each in (1, 1, 2, 4) if each <= size])
    length = size // pieces
    offsets = sorted(draw.sample(range(1, NODES - size + 2), pieces))
    firsts = [offset + at * length for at, offset in enumerate(offsets)]
    ranges = (f"{at:04}-{at + length - 1:04}" if length > 1 else f"{at:04}" for at in firsts)
    first = f"gpu-{firsts[0]:04}"
    return f"gpu-[{','.join(ranges)}]" if size > 1 else first, first


def invented_rows(rows: int, days: float) -> Iterator[str]:
    draw, written, number = random.Random(1), 0, 4_000_000
    origin = datetime.fromisoformat(FIRST_DAY.isoformat())
    while written < rows:
        number += 1
        job = f"{number - number % 50}_{number % 50}" if number % 500 < 50 else str(number)
        state = draw.choices(list(STATES), list(STATES.values()))[0]
        size = draw.choices(list(SIZES), list(SIZES.values()))[0]
        # Jobs are listed as they were submitted, and wait for different times.
        start = origin + timedelta(seconds=int(days * 86400 * written / rows) + draw.randrange(900))
        for outcome in (state, "COMPLETED") if state == "NODE_FAIL" else (state,):
            end = start + timedelta(seconds=int(min(draw.lognormvariate(7, 1.5), 86400)))
            times, (nodes, first) = f"{start.isoformat()}|{end.isoformat()}", host_list(draw, size)
            own = "CANCELLED" if outcome in ("NODE_FAIL", "TIMEOUT") else outcome.split()[0]
            lines = [
                f"{job}|{outcome}|{times}|{nodes}\n",
                f"{job}.batch|{own}|{times}|{first}\n",
                f"{job}.extern|COMPLETED|{times}|{nodes}\n",
                *(f"{job}.{n}|{own}|{times}|{nodes}\n" for n in range(draw.choice((0, 0, 1, 2)))),
            ]
            yield from lines[: max(rows - written, 0)]
            written += len(lines)
            start = end + timedelta(minutes=4)


def seconds_to_read(path: Path, rows: int) -> float:
    """Fewer rows cover fewer days, as they would on the same cluster."""
    days = DAYS * rows / ROWS
    with path.open("w") as file:
        file.write("JobID|State|Start|End|NodeList\n")
        file.writelines(invented_rows(rows, days))
    last_day = FIRST_DAY + timedelta(days=max(days, 1))
    hints = Hints(timezone="Asia/Seoul", nodes=NODES, watched_from=FIRST_DAY, watched_to=last_day)
    summaries = []
    seconds = cpu_seconds(lambda: summaries.append(read_file(path, hints, name="sacct")[0].summary))
    with path.open() as file:
        cells = (line.split("|") for line in file)
        counted = Counter(state for job, state, *_ in cells if job != "JobID" and "." not in job)
    expected = counted.total(), rows - counted.total(), counted["NODE_FAIL"]
    if tuple(summaries[0][key] for key in ("jobs", "steps", "node_fail_jobs")) != expected:
        sys.exit("The reader miscounted the jobs.")
    return seconds


def main() -> int:
    scale = options(__doc__).parse_args().scale
    rows = max(round(ROWS * scale), 100)
    report = Report(f"Reading {rows:,} rows of sacct", scale)
    register_readers()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sacct.txt"
        tenth = seconds_to_read(path, rows // 10)
        whole = seconds_to_read(path, rows)
        floor = cpu_seconds(lambda: pd.read_csv(path, sep="|"))
    report.figure("pandas.read_csv", floor)
    report.figure("checked reading and incidents", whole)
    report.at_most("the reading against pandas.read_csv", whole / floor, GOAL)
    report.at_most("time for ten times the rows", whole / tenth, GOAL_GROWTH)
    return report.exit_status


if __name__ == "__main__":
    sys.exit(main())

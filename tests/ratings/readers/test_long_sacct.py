"""Rows are taken in bulk where their shapes allow it, and must read as they do one by one."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from clustervet.intake import document
from clustervet.intake.hints import Hints
from clustervet.intake.hostlists import hosts
from clustervet.intake.registry import read_file
from ratings.readers import sacct, slurm
from ratings.readers.job_hosts import HostLists
from ratings.records import Event, EventKind

HEADER = ("JobID", "JobName", "State", "Start", "End", "NodeList")
STATES = ("COMPLETED", "COMPLETED", "FAILED", "CANCELLED by 7", "TIMEOUT", "NODE_FAIL")
LISTS = {"g01": [1], "g02": [2], "g[01-03]": [1, 2, 3], "g[02,04-05]": [2, 4, 5]}
LAYOUTS = {
    "pipes": "|".join,
    "a closing pipe": lambda cells: "|".join(cells) + "|",
    "commas": ",".join,
    "a long delimiter": "^|^".join,
    "Windows": lambda cells: "|".join(cells) + "\r",
    "a launcher's tags": lambda cells: "login1: " + "|".join(cells),
    "fixed width": lambda cells: " ".join(cell.rjust(20) for cell in cells) + " ",
}


@pytest.fixture(autouse=True, params=["held", "streamed"])
def _small_limits(request, monkeypatch):
    monkeypatch.setattr(slurm, "_BATCH_LINES", 16)
    monkeypatch.setattr(sacct, "_MOST_SIGNS", 10)
    if request.param == "streamed":
        monkeypatch.setattr(document, "MAX_HELD_BYTES", 0)
        monkeypatch.setattr(document, "_BLOCK_BYTES", 4096)


def invented_rows():
    draw = random.Random(5)
    for number in range(150):
        start = datetime.fromisoformat("2026-03-01") + timedelta(hours=number)
        times = start.isoformat(), (start + timedelta(minutes=9)).isoformat()
        nodes = draw.choice(list(LISTS))
        yield str(950 + number), "train", draw.choice(STATES), *times, nodes
        yield f"{950 + number}.batch", "batch", "NODE_FAIL", *times, nodes


def read(tmp_path, lines):
    (tmp_path / "log").write_text("\n".join(lines) + "\n")
    (reading,) = read_file(tmp_path / "log", Hints(timezone="UTC"), name="log")
    return reading


def events(reading, kind):
    found = (each for each in reading.records if isinstance(each, Event) and each.kind is kind)
    return [(each.at, each.among, each.sources[0].line) for each in found]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_counts_failures_and_first_jobs_of_each_day(tmp_path, layout):
    rows = list(invented_rows())
    heading = [HEADER, ["-" * 20] * 6] if layout == "fixed width" else [HEADER]
    failures, signs, seen = [], [], set()
    for line, (job, _, state, start, end, listed) in enumerate(rows, len(heading) + 1):
        nodes = tuple(f"g{number:02}" for number in LISTS[listed])
        fresh = tuple(node for node in nodes if (start[:10], node) not in seen)
        if state == "NODE_FAIL" and "." not in job:
            failures.append((datetime.fromisoformat(end).replace(tzinfo=UTC), nodes, line))
        elif state in ("COMPLETED", "TIMEOUT") and fresh:
            signs.append((datetime.fromisoformat(start).replace(tzinfo=UTC), fresh, line))
            seen |= {(start[:10], node) for node in fresh}
    states = Counter(row[2].split()[0].lower() + "_jobs" for row in rows[::2])

    reading = read(tmp_path, map(LAYOUTS[layout], [*heading, *rows]))

    assert reading.complete
    assert reading.summary == {"jobs": 150, "steps": 150, **states}
    assert events(reading, EventKind.JOB_FAILED) == failures
    assert events(reading, EventKind.ALIVE) == signs


def test_odd_lines_among_regular_ones_are_each_read_for_what_they_are(tmp_path):
    lines = ["|".join(row) for row in (HEADER, *invented_rows())]
    lines[101] = lines[101].replace("train", "a|b")
    lines[201] = lines[201][:30]
    lines += ["JobName|State|JobID", *["7|FAILED|8.0"] * 40, "$ cat other", *["7|FAILED|8"] * 40]

    reading = read(tmp_path, lines)

    assert (reading.summary["jobs"], reading.summary["steps"]) == (149, 190)
    assert str(reading.warnings[0]) == "The record at line 202 is cut off or damaged."


def test_a_secret_in_one_of_many_records_is_removed(tmp_path):
    lines = ["|".join(row) for row in (HEADER, *invented_rows())]
    lines.append("9|x|NODE_FAIL|2026-03-09T00:00:00|2026-03-09T01:00:00|hf_" + "a1" * 10)

    assert events(read(tmp_path, lines), EventKind.JOB_FAILED)[-1][1] == ("[removed]",)


def test_ranges_that_are_expanded_once_give_the_names_of_the_whole_list():
    lists = ["g[1,3-4]", "g[3-4,1,1]", "g[1,,2]", "g[1,3-2]", "g[1-15000,1-15000]", "a,g[1,2]"]
    lists += ["g[098-102]", "g[98-102]", "g[1-20001]", "g" * 101 + "[1-2]", "g[1-2]x"]
    expanded = HostLists()

    assert [expanded[each] for each in lists] == [hosts(each) for each in lists]

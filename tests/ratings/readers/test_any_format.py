import json
import random
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import call_command

from clustervet.errors import InputError
from clustervet.intake import document

TESTS = Path(__file__).parents[1]
FILES = sorted(TESTS.glob("samples/*/*"))
LOGS = [path for path in FILES if path.suffix != ".csv"]


def named(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949"])
@pytest.mark.parametrize("path", FILES, ids=named)
def test_how_a_file_was_saved_changes_nothing(read, path, encoding):
    text = path.read_text()
    assert read(text)[0].format == path.parent.name
    assert read(text.replace("\n", "\r\n").encode(encoding)) == read(text)


@pytest.mark.parametrize(
    "tag", ["[1,0]<stdout>:", " 0: ", "[rank0]:", "gpu-7: ", "\x1b[1;32m", "  "]
)
@pytest.mark.parametrize("path", LOGS, ids=named)
def test_wrapping_changes_no_summary(read, path, tag):
    wrapped = "".join(f"{tag}{line}\n" for line in path.read_text().splitlines())
    assert read(wrapped)[0].summary == read(path.read_text())[0].summary


@pytest.mark.parametrize("path", FILES, ids=named)
def test_a_streamed_file_reads_like_a_held_one(read, path, monkeypatch):
    held = read(path.read_text())
    monkeypatch.setattr(document, "MAX_HELD_BYTES", 0)
    assert read(path.read_text()) == held


@pytest.mark.parametrize("path", FILES, ids=named)
def test_damage_gives_a_result_or_a_refusal(read, path):
    chance = random.Random(7)
    for _ in range(25):
        data = bytearray(path.read_bytes())
        for _ in range(chance.randrange(4)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            outcome = read(bytes(data[: chance.randrange(2 * len(data))]))[0].summary
        except InputError as error:
            outcome = error.problems[0].file
        assert json.dumps(outcome, allow_nan=False) not in {'""', "{}"}


def test_a_pasted_terminal_gives_every_tool_in_order(read, sample, measured):
    fio, nccl = sample("fio/two-groups.txt"), sample("nccl-tests/all-reduce.log")
    readings = read(
        f"me@login:~$ export HF_TOKEN=opensesame; fio jobs.fio\n{fio}[me@login ~]$ srun run\n{nccl}"
        f"$ cmax audit review\n{sample('cmax-audit/report.txt')}"
    )
    assert [reading.format for reading in readings] == ["fio", "nccl-tests", "cmax-audit"]
    assert measured(readings[1], "nccl.run")[0].line == len(fio.splitlines()) + 3
    assert "opensesame" not in repr(readings)


def test_a_damaged_part_does_not_lose_the_others(read, sample):
    (reading,) = read(sample("nccl-tests/all-reduce.log") + sample("fio/two-clients.json")[:200])
    assert "fio output in this file was not read" in str(reading.warnings[-1])
    assert not reading.complete


def test_inspect_prints_a_line_for_each_file_and_exits_with_2(tmp_path, sample):
    both = tmp_path / "both"
    both.write_text(sample("fio/two-groups.txt") + sample("nccl-tests/all-reduce.log"))
    out = StringIO()
    with pytest.raises(SystemExit, match="2"):
        call_command("inspect", str(tmp_path / "absent"), str(both), "--json", stdout=out)
    refused, mixed = map(json.loads, out.getvalue().splitlines())
    assert set(refused) == {"file", "error"}
    assert [mixed["format"], *(p["format"] for p in mixed["parts"])] == ["fio", "fio", "nccl-tests"]


def test_inspect_takes_hints_as_flags(tmp_path):
    table = tmp_path / "table"
    table.write_text("node,occurred_at\nn1,03/04/2026 09:00\n")
    out = StringIO()
    call_command(
        "inspect", str(table), "--timezone=Asia/Seoul", "--date-order=day-first", stdout=out
    )
    assert "2026-04-03T00:00:00+00:00" in out.getvalue()

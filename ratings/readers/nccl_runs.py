"""The runs of nccl-tests and rccl-tests, from the printed table or the JSON of `-J`."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NamedTuple

from clustervet.intake.unwrap import Line
from ratings.readers.shared import dig, quantity, whole
from ratings.records import Outcome

_TYPES = r"b?float\d{0,2}|double|half|u?int\d{0,2}|char|f8e\dm\d|fp8_?e\dm\d"
ROW_START = rf" *+(\d{{1,15}}) ++(\d{{1,15}}) ++({_TYPES}) "
ROW = re.compile(ROW_START)
_BANNER = re.compile(r"(?:# ?|^ *)nThreads?:? +\d")
_DEVICE = re.compile(
    r"Rank +(\d{1,7}) +(?:Group +(\d{1,7}) +)?Pid +(\d+) +on +(\S+)"
    r" +device +\d+ +\[[^\]]{0,40}\](.*)"
)
_PROGRAM = re.compile(
    r"\b(all_reduce|all_gather|reduce_scatter|alltoallv?|broadcast|reduce|sendrecv|gather|scatter"
    r"|hypercube)_perf"
)
_OUT_OF_BOUNDS = re.compile(r"Out of bounds values *: *(\d{1,12})")
_AVERAGE = re.compile(r"Avg bus bandwidth *: *(\S+)")
_FAILURE = re.compile(
    r"Test (?:\w{1,8} )?failure|Test timeout|Bitwise mismatches *: *[1-9]|Invalid number of GPUs"
)
_CELL = re.compile(r"\d[\d.]*(?:e[+-]?\d+)?|N/A|-?nan|inf")


class _Placement(NamedTuple):
    algbw: float
    busbw: float
    checked: bool
    wrong: bool


class Row(NamedTuple):
    line: int
    size: int
    elements: int
    type: str
    redop: str
    root: int | None
    placements: tuple[_Placement, ...]

    @property
    def best(self) -> _Placement:
        return max(self.placements, key=lambda placement: placement.busbw)


class _Device(NamedTuple):
    group: int
    host: str
    model: str


@dataclass
class Run:
    line: int
    #: The collective that the tool itself printed, and the one in a command before it.
    named: str | None = None
    launched: str | None = None
    started: bool = False
    #: The line of its first error.
    crashed: int | None = None
    #: The table's header has a reduction column; None when the header is missing.
    redop_column: bool | None = None
    #: The check column counts wrong elements; its predecessor was a rounding deviation.
    counts_wrong: bool = False
    devices: dict[int, _Device] = field(default_factory=dict)
    #: The same, by the host and process that listed them.
    processes: dict[tuple[str, str], dict[int, _Device]] = field(default_factory=dict)
    #: It is one of several copies that printed at once, so its rows may be another host's.
    tangled: bool = False
    rows: list[Row] = field(default_factory=list)
    out_of_bounds: int | None = None
    average: float | None = None
    day: date | None = None
    #: The file is known to be cut off here, so silence is no sign of a hang.
    interrupted: bool = False

    @property
    def ranks(self) -> int | None:
        return max(self.devices) + 1 if self.devices else None

    @property
    def hosts(self) -> set[str]:
        """Empty when the list of devices is only an excerpt."""
        listed = len(self.devices) == self.ranks
        return {device.host for device in self.devices.values()} if listed else set()

    @property
    def groups(self) -> int:
        return len({device.group for device in self.devices.values()})

    @property
    def outcome(self) -> Outcome:
        wrong = any(placement.wrong for row in self.rows for placement in row.placements)
        if self.crashed or self.out_of_bounds or (wrong and self.counts_wrong):
            return Outcome.FAILED
        if self.out_of_bounds is None:
            return Outcome.FAILED if self.started and not self.interrupted else Outcome.UNKNOWN
        if self.ranks == 1 or not self.rows:
            return Outcome.UNKNOWN
        worked = any(row.best.busbw or 0 < row.size < 1 << 20 for row in self.rows)
        return Outcome.PASSED if worked else Outcome.FAILED


class Stream:
    """The runs that one launcher, or one host under pdsh, printed in turn."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._named: str | None = None
        self._launched: str | None = None

    def feed(self, line: Line) -> None:
        text = line.text.replace("\t", " ")
        if _BANNER.search(text) and not line.command:
            self._open(line).started = True
        elif start := ROW.match(text):
            if row := _row(line.number, start):
                self._current(line).rows.append(row)
        elif device := _DEVICE.search(text):
            rank, group, pid, host, model = device.groups()
            entry = _Device(int(group or 0), host[:200], model.strip()[:100])
            self._current(line).devices[int(rank)] = entry
            self.runs[-1].processes.setdefault((entry.host, pid), {})[int(rank)] = entry
        elif "busbw" in text and "algbw" in text and not line.command:
            run = self._current(line)
            if run.rows:
                # The table before it was trimmed of its footer.
                run = self._open(line)
            run.redop_column, run.counts_wrong = "redop" in text, "#wrong" in text
        elif not self._ends_run(line):
            self._note_program(text)

    def _ends_run(self, line: Line) -> bool:
        if line.command:
            return False
        if footer := _OUT_OF_BOUNDS.search(line.text):
            self._current(line).out_of_bounds = int(footer[1])
        elif (average := _AVERAGE.search(line.text)) and self.runs:
            self.runs[-1].average = quantity(average[1])
        elif _FAILURE.search(line.text):
            run = self.runs[-1] if self.runs else self._open(line)
            run.crashed = run.crashed or line.number
        else:
            return False
        return True

    def _note_program(self, text: str) -> None:
        names = set(_PROGRAM.findall(text)) if "_perf" in text else set()
        if not names:
            return
        name = names.pop() if len(names) == 1 else None
        if "test concluded" in text:
            if self.runs:
                self.runs[-1].named = name
        elif "test starting" in text:
            self._named = name
        else:
            self._launched = name

    def _current(self, line: Line) -> Run:
        ended = not self.runs or self.runs[-1].out_of_bounds is not None
        return self._open(line) if ended else self.runs[-1]

    def _open(self, line: Line) -> Run:
        self.runs.append(Run(line.number, self._named, self._launched))
        self._named = self._launched = None
        return self.runs[-1]


def _row(line: int, start: re.Match[str]) -> Row | None:
    # srun's "0:" tag can land between the pieces of a row.
    words = re.sub(r"(?<= )\d+: ", "", start.string[start.end() :]).split()
    redop = words.pop(0) if words and words[0].isalpha() else ""
    cells: list[str] = []
    for word in words:
        if not _CELL.fullmatch(word) and (cells or word != "-1"):
            break
        cells.append(word)
    root = int(cells.pop(0)) if cells and _is_root(cells) else None
    width = 8 if len(cells) == 16 else 4
    placements = []
    for at in range(0, min(len(cells) - 3, 2 * width), width):
        algbw, busbw, check = quantity(cells[at + 1]), quantity(cells[at + 2]), cells[at + 3]
        if algbw is not None and busbw is not None:
            placements.append(_Placement(algbw, busbw, check != "N/A", bool(quantity(check))))
    if not placements:
        return None
    return Row(line, int(start[1]), int(start[2]), start[3], redop, root, tuple(placements))


def _is_root(cells: list[str]) -> bool:
    """A root is a small whole number; a time that short is printed with decimals."""
    return cells[0] == "-1" or (cells[0].isdigit() and len(cells[0]) < 5)


def untangled(runs: list[Run]) -> list[Run]:
    """Built without MPI, each process runs alone. Their banners come first, then their footers."""
    found: list[Run] = []
    batch: list[Run] = []
    for run in runs:
        batch.append(run)
        unfinished = sum(each.started - (each.out_of_bounds is not None) for each in batch)
        if unfinished <= 0:
            found += _copies(batch) if sum(each.started for each in batch) > 1 else batch
            batch = []
    return found + batch


def _copies(batch: list[Run]) -> list[Run]:
    processes = [devices for run in batch for devices in run.processes.values()]
    ended = [run for run in batch if run.out_of_bounds is not None]
    if len(processes) != len(ended) or any(run.crashed for run in batch):
        return batch
    header = next((run for run in batch if run.redop_column is not None), batch[0])
    copies = [
        replace(
            header,
            named=batch[0].named or batch[-1].named,
            started=True,
            tangled=True,
            devices=devices,
            rows=[],
            out_of_bounds=end.out_of_bounds,
            average=end.average,
        )
        for devices, end in zip(processes, ended, strict=True)
    ]
    seen: Counter[int] = Counter()
    for row in (row for run in batch for row in run.rows):
        copies[seen[row.size] % len(copies)].rows.append(row)
        seen[row.size] += 1
    return copies


def json_run(line: int, data: dict[str, Any]) -> Run:
    program = _PROGRAM.search(str(data.get("collective") or (data.get("args") or [""])[0]))
    run = Run(line, named=program[1] if program else None, started=True, counts_wrong=True)
    for device in dig(data, "config", "devices") or ():
        host, model = str(device["hostname"])[:200], str(device.get("device_info", ""))[:100]
        run.devices[int(device["rank"])] = _Device(int(device.get("group", 0)), host, model)
    for result in data.get("results") or ():
        placements = tuple(
            _Placement(algbw, busbw, part.get("nwrong") is not None, bool(part.get("nwrong")))
            for part in (result.get("out_of_place"), result.get("in_place"))
            if (algbw := quantity(dig(part, "alg_bw"))) is not None
            and (busbw := quantity(dig(part, "bus_bw"))) is not None
        )
        if placements:
            size, elements = int(result["size"]), int(result.get("count", 0))
            kind, redop = str(result.get("type")), str(result.get("redop", ""))
            root = int(result.get("root", -1))
            run.rows.append(Row(line, size, elements, kind, redop, root, placements))
    run.out_of_bounds = whole(dig(data, "out_of_bounds", "count"))
    run.average = quantity(dig(data, "average_bus_bandwidth", "bandwidth"))
    if day := re.match(r"\d{4}-\d\d-\d\d", str(data.get("start_time"))):
        run.day = date.fromisoformat(day[0])
    return run

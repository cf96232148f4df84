"""nccl-tests and rccl-tests: the printed table, and the JSON that `-J` writes."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.hardware.identity import count_nodes
from ratings.readers.shared import dig, known, quantity, whole
from ratings.records import Measurement, Observed, Outcome

_TYPES = r"b?float\d{0,2}|double|half|u?int\d{0,2}|char|f8e\dm\d|fp8_?e\dm\d"
_ROW_START = rf" *+(\d{{1,15}}) ++(\d{{1,15}}) ++({_TYPES}) "
_ROW = re.compile(_ROW_START)
_BANNER = re.compile(r"# ?nThreads?:? +\d")
_DEVICE = re.compile(
    r"Rank +(\d{1,7}) +(?:Group +(\d{1,7}) +)?Pid +\d+ +on +(\S+) +device +\d+ +\[[^\]]{0,40}\](.*)"
)
_PROGRAM = re.compile(
    r"\b(all_reduce|all_gather|reduce_scatter|alltoallv?|broadcast|reduce|sendrecv|gather|scatter"
    r"|hypercube)_perf"
)
_OUT_OF_BOUNDS = re.compile(r"Out of bounds values *: *(\d{1,12})")
_AVERAGE = re.compile(r"Avg bus bandwidth *: *(\S+)")
_FAILURE = re.compile(r"Test (?:\w{1,8} )?failure|Test timeout|Bitwise mismatches *: *[1-9]")
_CELL = re.compile(r"\d[\d.]*(?:e[+-]?\d+)?|N/A|-?nan|inf")


class _Placement(NamedTuple):
    algbw: float
    busbw: float
    checked: bool
    wrong: bool


class _Row(NamedTuple):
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
class _Run:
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
    rows: list[_Row] = field(default_factory=list)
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


class _Stream:
    """The runs that one launcher, or one host under pdsh, printed in turn."""

    def __init__(self) -> None:
        self.runs: list[_Run] = []
        self._named: str | None = None
        self._launched: str | None = None

    def feed(self, line: Line) -> None:
        text = line.text.replace("\t", " ")
        if _BANNER.search(text) and not line.command:
            self._open(line).started = True
        elif start := _ROW.match(text):
            if row := _row(line.number, start):
                self._current(line).rows.append(row)
        elif device := _DEVICE.search(text):
            rank, group, host, model = device.groups()
            entry = _Device(int(group or 0), host[:200], model.strip()[:100])
            self._current(line).devices[int(rank)] = entry
        elif "busbw" in text and "algbw" in text and not line.command:
            run = self._current(line)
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

    def _current(self, line: Line) -> _Run:
        ended = not self.runs or self.runs[-1].out_of_bounds is not None
        return self._open(line) if ended else self.runs[-1]

    def _open(self, line: Line) -> _Run:
        self.runs.append(_Run(line.number, self._named, self._launched))
        self._named = self._launched = None
        return self.runs[-1]


def _row(line: int, start: re.Match[str]) -> _Row | None:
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
    return _Row(line, int(start[1]), int(start[2]), start[3], redop, root, tuple(placements))


def _is_root(cells: list[str]) -> bool:
    """A root is a small whole number; a time that short is printed with decimals."""
    return cells[0] == "-1" or (cells[0].isdigit() and len(cells[0]) < 5)


def _json_run(line: int, data: dict[str, Any]) -> _Run:
    program = _PROGRAM.search(str(data.get("collective") or (data.get("args") or [""])[0]))
    run = _Run(line, named=program[1] if program else None, started=True, counts_wrong=True)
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
            run.rows.append(_Row(line, size, elements, kind, redop, root, placements))
    run.out_of_bounds = whole(dig(data, "out_of_bounds", "count"))
    run.average = quantity(dig(data, "average_bus_bandwidth", "bandwidth"))
    if day := re.match(r"\d{4}-\d\d-\d\d", str(data.get("start_time"))):
        run.day = date.fromisoformat(day[0])
    return run


def _collective(run: _Run) -> str:
    return run.named or _inferred(run) or run.launched or "unknown"


def _inferred(run: _Run) -> str | None:
    """The collective that alone would print these columns and this ratio of busbw to algbw."""
    row = max(run.rows, key=lambda row: row.best.algbw, default=None)
    if row is None or row.best.algbw < 1 or not row.elements:
        return None
    ratio = row.best.busbw / row.best.algbw
    reduces = row.redop not in {"", "none"}
    rooted = row.root is not None and row.root >= 0
    if ratio > 1.2:
        return "all_reduce"
    bits = re.search(r"(8|16|32|64)$", row.type)
    width = {"float": 4, "int": 4, "double": 8, "half": 2}.get(row.type, 1)
    width = int(bits[1]) // 8 if bits else width
    # These collectives count the elements of one rank's share, not of the whole buffer.
    if row.size >= 2 * row.elements * width:
        return None if rooted else _share_collective(run, row, reduces)
    if ratio < 0.98:
        return None
    if rooted:
        return "reduce" if reduces else "broadcast"
    # Between two ranks an all-reduce has the same ratio.
    return "sendrecv" if (run.ranks or 0) > 2 * run.groups and row.root == -1 else None


def _share_collective(run: _Run, row: _Row, reduces: bool) -> str | None:
    if reduces:
        return "reduce_scatter"
    if not row.redop and run.redop_column is not None:
        return "alltoall" if run.redop_column else "all_gather"
    # An all-to-all cannot be validated in place.
    checked = tuple(placement.checked for placement in row.placements)
    if len(checked) < 2 or not checked[0]:
        return None
    return "all_gather" if checked[1] else "alltoall"


def _measurements(run: _Run, number: int, hinted_nodes: int | None) -> list[Measurement]:
    labels: dict[str, str | int | float] = known(
        collective=_collective(run),
        ranks=run.ranks,
        run=number,
        groups=run.groups if run.groups > 1 else None,
    )
    place: dict[str, Any] = {
        "nodes": len(run.hosts) or hinted_nodes,
        "node": min(run.hosts) if len(run.hosts) == 1 else "",
    }
    verdict = Measurement(
        metric="nccl.run", outcome=run.outcome, labels=labels, line=run.crashed or run.line, **place
    )
    # One rank sends nothing, so its zeros say nothing of any link.
    rows = [] if run.ranks == 1 else run.rows
    if run.interrupted and run.outcome is Outcome.UNKNOWN:
        # Bandwidth rises with the message size, so half a sweep would be graded as slow.
        rows = []
    return [verdict] + [
        Measurement(
            metric="nccl.busbw_gb_per_s",
            value=row.best.busbw,
            labels=labels | {"message_bytes": row.size},
            line=row.line,
            **place,
        )
        for row in rows
    ]


def _warning(run: _Run) -> Message | None:
    at = {"line": run.line}
    if run.crashed:
        return msg("nccl.crashed", "The run at line {line} ended in an error.", **at)
    if run.out_of_bounds is None and run.started:
        return msg("nccl.unfinished", "The run at line {line} hung or was cut off.", **at)
    if run.outcome is Outcome.FAILED:
        return msg("nccl.invalid", "The run at line {line} failed validation or did no work.", **at)
    if run.ranks == 1:
        return msg("nccl.one_rank", "The run at line {line} has one GPU, so tests no link.", **at)
    if run.outcome is Outcome.UNKNOWN:
        return msg("nccl.excerpt", "The run at line {line} is only an excerpt.", **at)
    if _collective(run) == "unknown":
        return msg("nccl.unnamed", "The run at line {line} does not name its collective.", **at)
    if not any(placement.checked for row in run.rows for placement in row.placements):
        return msg("nccl.unchecked", "The run at line {line} had validation turned off.", **at)
    return None


def _runs(document: Document) -> list[_Run]:
    streams: dict[str, _Stream] = {}
    for line in document.lines():
        if "NCCL INFO" not in line.text or _ROW.match(line.text):
            streams.setdefault(line.node, _Stream()).feed(line)
    for stream in streams.values():
        if stream.runs:
            stream.runs[-1].interrupted = document.cut_off
    runs = [run for stream in streams.values() for run in stream.runs]
    if _find_json(document):
        runs += [
            _json_run(line, data)
            for line, data in document.json_values
            if "nccl_version" in data and ("config" in data or "results" in data)
        ]
    return sorted(runs, key=lambda run: run.line)


def _read(document: Document) -> Reading:
    runs = _runs(document)
    if not runs:
        raise document.refusal(msg("nccl.no_run", "the nccl-tests output is cut off or damaged"))
    footers = [run.out_of_bounds for run in runs if run.out_of_bounds is not None]
    averages = [run.average for run in runs if run.average is not None]
    summary = known(
        runs=len(runs),
        ranks=max((run.ranks for run in runs if run.ranks), default=None),
        nodes=count_nodes(host for run in runs for host in run.hosts) or None,
        collectives=sorted({_collective(run) for run in runs}),
        peak_busbw_gb_per_s=max((row.best.busbw for run in runs for row in run.rows), default=None),
        avg_busbw_gb_per_s=averages[-1] if averages else None,
        out_of_bounds_count=sum(footers) if footers else None,
        completed=len(footers) == len(runs),
    )
    observed = Observed(
        tested_on=min((run.day for run in runs if run.day), default=None),
        nodes=max(len(run.hosts) for run in runs) or None,
        gpu_models=tuple(sorted({d.model for run in runs for d in run.devices.values()} - {""})),
    )
    measurements = [
        measurement
        for number, run in enumerate(runs, 1)
        for measurement in _measurements(run, number, document.hints.nodes)
    ]
    return Reading(
        format=READER.format,
        summary=summary,
        records=(observed, *measurements),
        warnings=tuple(filter(None, map(_warning, runs)))[:20],
        complete=len(footers) == len(runs) and all(r.outcome != Outcome.FAILED for r in runs),
    )


_find_json = signature(r'"nccl_version" ?: ?\d+,\s*"(?:config|results)"|"bus_bw" ?:')
_find_text = signature(
    rf"# ?nThreads?:? +\d+ +nGpus|Out of bounds values *: *\d|^{_ROW_START}[ a-z]{{0,20}}-?\d"
)
METRICS = {
    # Labels: collective, ranks, run, groups, message_bytes.
    "nccl.busbw_gb_per_s": Metric(msg("metric.nccl_busbw", "NCCL bus bandwidth"), "GB/s"),
    "nccl.run": Metric(msg("metric.nccl_run", "NCCL test run")),
}

READER = Reader(
    format="nccl-tests",
    produced_by=(
        "`srun all_reduce_perf -b 8 -e 16G -f 2 -g 1`, or another collective, or rccl-tests. "
        "Text, or JSON from `-J FILE`"
    ),
    gives=(
        "Bus bandwidth by collective and message size, ranks, nodes, GPU model, and whether each "
        "run passed"
    ),
    metrics=METRICS,
    find=lambda document: _find_text(document) or _find_json(document),
    read=_read,
    version=2,
)

"""perftest (`ib_write_bw`, `ib_send_lat` and the rest): the printed table, and `--out_json`."""

import math
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, report
from ratings.readers.shared import known, quantity
from ratings.records import Measurement, Outcome

# The tool's "MB/sec" has always been MiB/s.
_GBIT_PER_MIB = 8 * 2**20 / 1e9
_SWEEP_END_BYTES = 8 * 2**20
_TITLE_TEXT = (
    r"(RDMA_Write|RDMA_Read|Send|Atomic)[\w ]{0,60}?[ _](BW|Latency)[ _](?:[A-Za-z]{1,20}[ _])?Test"
)
_TITLE = re.compile(_TITLE_TEXT)
_DEVICE = re.compile(r'\bDevice"?\s*+: *+"?([^\s",]{1,64})')
_GPU_MEMORY = re.compile(
    r"allocated GPU buffer|cuMemAlloc|Using (?:ROCm|CUDA) Device"
    r'|(?:ROCm|CUDA)[ _]memory"?\s*+: "?ON'
)
_ROW = re.compile(r"\s*+(\d{1,12})\s++\d{1,15}((?:\s++\d{1,15}\.\d++){2,12})(?:\s|$)")
# Before 2024 the JSON was not valid, so its pairs are read as text.
_PAIR = re.compile(
    r'\b(MsgSize|BW_average|MsgRate|t_typical|t_avg)"?: *+([\d.]{1,30}) *+(?:[,}]|$)'
)
_NO_CONNECTION = (
    "Unable to (?:init the socket connection|open file descriptor for socket conn"
    "|find the Infiniband/RoCE device)|Couldn't get context for the device"
)
_FAILURE = re.compile(
    rf"{_NO_CONNECTION}|Completion with error|Failed status \d|Failed to (?:complete run_iter"
    r"|exchange data|modify QP)|Couldn't (?:allocate MR|create IB resources)"
    r"|Unable to Connect the HCA|Did not get Message for|Couldn't post (?:send|rec)"
    r"|Couldn't set the link layer|Port number \d+ state is|poll CQ failed"
)


class _Row(NamedTuple):
    line: int
    size: int
    gbit: float | None = None
    typical_us: float | None = None
    mean_us: float | None = None


@dataclass
class _Run(Run):
    title: str = ""
    operation: str | None = None
    device: str | None = None
    gpu_memory: bool = False
    server: bool = False
    header: str = ""
    rows: list[_Row] = field(default_factory=list)
    #: The figures of each result in JSON, with its line.
    objects: list[tuple[int, dict[str, float]]] = field(default_factory=list)
    closed: bool = False
    failed: bool = False

    @property
    def bidirectional(self) -> bool:
        return "Bidirectional" in self.title

    @property
    def outcome(self) -> Outcome:
        if self.failed or (self.rows and self.rows[-1].gbit == 0):
            return Outcome.FAILED
        if self.interrupted and not (self.closed and self.rows):
            return Outcome.UNKNOWN
        if not self.rows:
            # The server of a read test prints no results.
            return Outcome.FAILED if self.title and not self.server else Outcome.UNKNOWN
        if not self.title or self.rows[-1][2:] == (None, None, None):
            return Outcome.UNKNOWN
        if self.closed:
            return Outcome.PASSED
        mid_sweep = self.rows[0].size < self.rows[-1].size < _SWEEP_END_BYTES
        return Outcome.FAILED if mid_sweep else Outcome.UNKNOWN


def _feed(runs: list[_Run], line: Line) -> None:
    text = line.text
    if title := _TITLE.search(text):
        run = _before_results(runs, line)
        run.title, run.operation = title[0], title[1].removeprefix("RDMA_").lower()
    elif "Waiting for client to connect" in text:
        _before_results(runs, line).server = True
    elif "#bytes" in text and "#iterations" in text:
        untitled = not runs or runs[-1].closed
        (begin(runs, _Run, line) if untitled else runs[-1]).header = text
    elif _FAILURE.search(text):
        anew = not runs or (runs[-1].closed and re.search(_NO_CONNECTION, text))
        (begin(runs, _Run, line) if anew else runs[-1]).failed = True
    if _GPU_MEMORY.search(text):
        (runs[-1] if title else _before_results(runs, line)).gpu_memory = True
    if runs:
        _fill(runs[-1], line)


def _before_results(runs: list[_Run], line: Line) -> _Run:
    """A client and a server in one terminal both print the preamble of the same run."""
    if runs and not (runs[-1].header or runs[-1].objects or runs[-1].failed):
        return runs[-1]
    return begin(runs, _Run, line)


def _fill(run: _Run, line: Line) -> None:
    text = line.text
    if not run.header and (device := _DEVICE.search(text)) and run.title:
        run.device = device[1]
    if run.header and (cells := _ROW.match(text)):
        row = _row(run.header, line.number, int(cells[1]), [float(c) for c in cells[2].split()])
        # After the closing rule only the other end's copy of a row can follow.
        if row and (not run.closed or row.size == run.rows[-1].size):
            run.rows.append(row)
    elif run.rows and text.lstrip().startswith("---"):
        run.closed = True
    elif not run.header:
        for key, number in _PAIR.findall(text):
            if key == "MsgSize":
                run.objects.append((line.number, {}))
            if run.objects and (value := quantity(number)) is not None:
                run.objects[-1][1][key] = value
        run.closed |= bool(run.objects) and "}" in text


def _row(header: str, line: int, size: int, cells: list[float]) -> _Row | None:
    if unit := re.search(r"BW average\[(Gb|Mi?B)/sec\]", header):
        scale = 1 if unit[1] == "Gb" else _GBIT_PER_MIB
        return _Row(line, size, gbit=cells[1] * scale) if len(cells) > 2 else None
    if "t_typical" in header:
        whole_row = len(cells) >= (4 if "t_avg" in header else 3)
        return _Row(line, size, typical_us=cells[2]) if whole_row else None
    return _Row(line, size, mean_us=cells[0]) if "t_avg" in header else None


def _json_row(line: int, figures: dict[str, float]) -> _Row:
    size, average = int(figures.get("MsgSize", 0)), figures.get("BW_average")
    if average is None:
        return _Row(line, size, None, figures.get("t_typical"), figures.get("t_avg"))
    # The key names no unit, but the message rate shows which one was used.
    implied = figures.get("MsgRate", math.inf) * size * 8 / 1000
    fitting = (
        g for g in (average, average * _GBIT_PER_MIB) if math.isclose(g, implied, rel_tol=0.6)
    )
    return _Row(line, size, gbit=next(fitting, None))


def _measurements(run: _Run, number: int) -> list[Measurement]:
    labels: Labels = known(
        run=number,
        operation=run.operation,
        device=run.device,
        memory="gpu" if run.gpu_memory else None,
    )
    kind = "bidirectional" if run.bidirectional else "bandwidth"
    found = [run.result("perftest.run", run.outcome, labels)]
    for row in {row[1:]: row for row in run.rows}.values():
        sized = labels | {"message_bytes": row.size}
        if row.gbit is not None:
            found.append(run.result(f"perftest.{kind}_gbit_per_s", row.gbit, sized, row.line))
        elif row.typical_us is not None:
            found.append(run.result("perftest.latency_us", row.typical_us, sized, row.line))
        elif row.mean_us is not None:
            sized["statistic"] = "mean"
            found.append(run.result("perftest.latency_us", row.mean_us, sized, row.line))
    return found


def _read(document: Document) -> Reading:
    runs = [r for r in gather(document, _feed) if r.title or r.header or r.failed]
    for run in runs:
        run.rows += [_json_row(*entry) for entry in run.objects]
    rows = [row for run in runs for row in run.rows]
    titled = [run.bidirectional for run in runs if run.title]
    summary = known(
        result_rows=len(rows),
        max_message_bytes=max((row.size for row in rows), default=None),
        best_avg_bw_gbit_per_s=max((r.gbit for r in rows if r.gbit is not None), default=None),
        min_typical_latency_us=min((r.typical_us for r in rows if r.typical_us), default=None),
        bidirectional=any(titled) if titled else None,
    )
    warnings = [
        msg(
            "perftest.untitled",
            "The table at line {line} has no title, so its figures may add both directions.",
            line=run.line,
        )
        for run in runs
        if run.rows and not run.title
    ]
    found = [m for number, run in enumerate(runs, 1) for m in _measurements(run, number)]
    return report(
        document, READER.format, [(r, r.outcome) for r in runs], summary, found, warnings=warnings
    )


METRICS = {
    # Labels: run, operation (write, read, send, atomic), device, memory ("gpu", where the output
    # says so), message_bytes. Two-way figures add both directions, so they are kept apart.
    # A timed latency test prints only a mean, which has the label statistic="mean".
    "perftest.bandwidth_gbit_per_s": Metric(msg("metric.rdma_bw", "RDMA bandwidth"), "Gbit/s"),
    "perftest.bidirectional_gbit_per_s": Metric(
        msg("metric.rdma_two_way", "RDMA bandwidth, both directions together"), "Gbit/s"
    ),
    "perftest.latency_us": Metric(msg("metric.rdma_latency", "Typical RDMA latency"), "µs"),
    "perftest.run": Metric(msg("metric.perftest_run", "RDMA test run")),
}

READER = Reader(
    format="perftest",
    produced_by=(
        "`ib_write_bw -d mlx5_0 -a --report_gbits SERVER`, or another bandwidth or latency test. "
        "Text, or `--out_json`"
    ),
    gives="Average bandwidth or typical latency by adapter and message size",
    metrics=METRICS,
    find=signature(
        rf'(?:^[ \t]*+|\btest"?: "?){_TITLE_TEXT}|#bytes\s++#iterations|{_NO_CONNECTION}'
    ),
    read=_read,
    version=4,
)

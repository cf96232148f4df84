"""nvbandwidth: every cell of each test's matrix, printed or in JSON."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, json_reports, report
from ratings.readers.shared import dig, known, quantity
from ratings.records import Measurement, Outcome

_TEST = r"((?:host|device|all|one|multinode)_\w{1,80})"
_RUNNING = re.compile(rf"Running {_TEST}\.$")
_SUM = re.compile(rf"SUM {_TEST} ")
_CAPTION = r"(?:memcpy |[Ll]atency)[^\n]{0,100}\((?:GB/s|ns)\)"
_DEVICE = re.compile(r"(?:Process \d+ \(\S+\): d|D)evice \d{1,4}: ([^(]{1,100})")
_ERROR = re.compile(r"ASSERT in expression|\[(?:CUDA_ERROR|NVML_ERROR|cudaError)|^ERROR: ")
#: Each test's metric, and its key in the summary.
_ONE_WAY = {
    "host_to_device_memcpy_ce": ("host_to_device_gb_per_s", "min_h2d_gb_per_s"),
    "device_to_host_memcpy_ce": ("device_to_host_gb_per_s", "min_d2h_gb_per_s"),
    "device_to_device_memcpy_read_ce": ("device_to_device_gb_per_s", "min_d2d_read_gb_per_s"),
}


class _Cell(NamedTuple):
    line: int
    row: int
    column: int
    value: float


@dataclass
class _Matrix:
    test: str
    latency: bool
    columns: list[int] = field(default_factory=list)
    cells: list[_Cell] = field(default_factory=list)
    summed: bool = False


@dataclass
class _Run(Run):
    started: bool = False
    models: list[str] = field(default_factory=list)
    matrices: list[_Matrix] = field(default_factory=list)
    running: str = ""
    #: A test has begun, and has been neither summed up nor waived.
    waiting: bool = False
    summed: set[str] = field(default_factory=set)
    failed: bool = False
    cut: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.failed or (self.started and self.waiting):
            return Outcome.UNKNOWN if self.interrupted and not self.failed else Outcome.FAILED
        values = [cell.value for matrix in self.matrices for cell in matrix.cells]
        if values and not any(values):
            return Outcome.FAILED
        return Outcome.PASSED if values and self.started and not self.cut else Outcome.UNKNOWN


def _feed(runs: list[_Run], line: Line) -> None:
    text = line.text.strip()
    if text.startswith("nvbandwidth Version"):
        begin(runs, _Run, line).started = True
    elif running := _RUNNING.match(text):
        run = runs[-1] if runs else begin(runs, _Run, line)
        run.running, run.waiting = running[1], True
    elif '"' not in text and re.search(_CAPTION, text):
        run = runs[-1] if runs else begin(runs, _Run, line)
        run.matrices.append(_Matrix(run.running or "unknown", latency="(ns)" in text))
        run.waiting = True
    elif total := _SUM.match(text):
        _sum_up(runs[-1] if runs else begin(runs, _Run, line), total[1])
    elif runs:
        _note(runs[-1], line.number, text)


def _sum_up(run: _Run, test: str) -> None:
    # A two-way test prints three matrices, whose sums extend its name.
    run.summed.add(run.running if run.running and test.startswith(run.running) else test)
    run.waiting = False
    if run.matrices and not run.matrices[-1].summed:
        run.matrices[-1].test, run.matrices[-1].summed = test, True


def _note(run: _Run, line: int, text: str) -> None:
    if error := _ERROR.search(text):
        # A bare "ERROR" between tests may be another program's.
        run.failed |= run.waiting or not run.matrices or error[0] != "ERROR: "
    elif text.startswith("Waiv"):
        run.waiting = False
    elif (device := _DEVICE.match(text)) and not run.matrices:
        run.models.append(device[1].strip())
    elif run.waiting and run.matrices and not run.matrices[-1].summed and text[:1].isdecimal():
        matrix, words = run.matrices[-1], text.split()
        if not matrix.columns and all(map(_is_index, words)):
            matrix.columns = [int(word) for word in words]
        elif len(words) == len(matrix.columns) + 1 and _is_index(words[0]):
            matrix.cells += [
                _Cell(line, int(words[0]), column, float(word))
                for column, word in zip(matrix.columns, words[1:], strict=True)
                if re.fullmatch(r"\d{1,12}\.\d{1,12}", word)
            ]


def _is_index(word: str) -> bool:
    return word.isdecimal() and len(word) < 5


def _json_run(line: Line, data: Any, whole: bool) -> _Run:
    root = dig(data, "nvbandwidth") or {}
    run = _Run(line.number, line.node, started=True, cut=not whole, failed=bool(root.get("error")))
    devices = [str(device)[:300] for device in root.get("GPU Device list") or ()]
    run.models = [device.partition(": ")[2].partition(" (")[0] for device in devices]
    hosts = {host for device in devices for host in re.findall(r": \(([\w.-]+)\)$", device)}
    if len(hosts) == 1:
        run.node = run.node or hosts.pop()
    for case in root.get("testcases") or ():
        name = str(case.get("name", "unknown"))[:100]
        run.failed |= bool(case.get("error")) or case.get("status") in ("Error", "Failed")
        if "sum" in case:
            run.summed.add(name)
        cells = [
            _Cell(line.number, row, column, value)
            for row, values in enumerate(case.get("bandwidth_matrix") or ())
            for column, cell in enumerate(values)
            if (value := quantity(cell)) is not None
        ]
        latency = "latency" in f"{name} {case.get('bandwidth_description')}"
        run.matrices.append(_Matrix(name, latency, cells=cells))
    return run


def _measurements(run: _Run, number: int) -> list[Measurement]:
    found = [run.result("nvbandwidth.run", run.outcome, {"run": number})]
    for matrix in run.matrices:
        other = "latency_ns" if matrix.latency else "other_gb_per_s"
        metric = _ONE_WAY[matrix.test][0] if matrix.test in _ONE_WAY else other
        for line, row, column, value in matrix.cells:
            labels: Labels = {"run": number, "test": matrix.test, "row": row, "column": column}
            found.append(run.result(f"nvbandwidth.{metric}", value, labels, line))
    return found


def _read(document: Document) -> Reading:
    reports = json_reports(document, "nvbandwidth")
    runs = gather(document, _feed, [_json_run(*found) for found in reports])
    matrices = [matrix for run in runs for matrix in run.matrices]
    slowest = {
        key: min((c.value for m in matrices if m.test == test for c in m.cells), default=None)
        for test, (_, key) in _ONE_WAY.items()
    }
    summary = known(
        gpus=max(len(run.models) for run in runs) or None,
        tests_with_sum=sum(len(run.summed) for run in runs),
        **slowest,
        had_error=any(run.failed for run in runs),
    )
    return report(
        document,
        READER.format,
        [(run, run.outcome) for run in runs],
        summary,
        [found for number, run in enumerate(runs, 1) for found in _measurements(run, number)],
        gpu_models=[model for run in runs for model in run.models if model],
    )


METRICS = {
    # Labels: run, test, row, column (as in the printed matrix). The first three are the one-way
    # copy-engine tests; for host copies the column is the GPU.
    "nvbandwidth.host_to_device_gb_per_s": Metric(
        msg("metric.nvb_to_gpu", "Copy bandwidth from host to GPU"), "GB/s"
    ),
    "nvbandwidth.device_to_host_gb_per_s": Metric(
        msg("metric.nvb_to_host", "Copy bandwidth from GPU to host"), "GB/s"
    ),
    "nvbandwidth.device_to_device_gb_per_s": Metric(
        msg("metric.nvb_between_gpus", "Copy bandwidth between GPUs"), "GB/s"
    ),
    "nvbandwidth.other_gb_per_s": Metric(msg("metric.nvb_other", "Other copy bandwidth"), "GB/s"),
    "nvbandwidth.latency_ns": Metric(msg("metric.nvb_latency", "GPU memory access latency"), "ns"),
    # Labels: run.
    "nvbandwidth.run": Metric(msg("metric.nvb_run", "GPU copy test run")),
}

READER = Reader(
    format="nvbandwidth",
    produced_by="`nvbandwidth`, with or without `-j`",
    gives="Every cell of each test's bandwidth or latency matrix",
    metrics=METRICS,
    find=signature(
        rf'nvbandwidth Version|"nvbandwidth" ?:\s*+\{{|SUM {_TEST} \d|memcpy (?:CE|SM) [CG]PU\(row'
    ),
    read=_read,
    version=4,
)

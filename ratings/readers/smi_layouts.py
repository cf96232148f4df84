"""The four layouts of nvidia-smi, each reduced to the same few fields for each GPU."""

import csv
import io
import re
from dataclasses import dataclass, field
from typing import Any, Literal

from defusedxml.ElementTree import ParseError, iterparse

from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Run, begin, printed_day
from ratings.readers.shared import whole

_BUS = r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d"
_BANNER = r"\| NVIDIA-SMI \d"
_NO_DRIVER = (
    r"NVIDIA-SMI has failed because|NVIDIA-SMI couldn't find|Failed to initialize NVML"
    r"|^No devices were found"
)
_LOST = r"Unable to determine the device handle for (?:GPU|gpu) ?"
_COLUMN = r'[ "]*+[a-z][\w. ]{0,80}+(?:\[[^\]\n]{1,8}\])?[ "]*+'
_OWN_COLUMN = (
    r"\b(?:driver_version|pci\.bus_id|gpu_bus_id|(?:temperature|utilization)\.gpu"
    r"|memory\.(?:total|used|free)|(?:ecc|mig)\.mode|ecc\.errors|power\.(?:draw|limit)"
    r"|remapped_rows\.\w|clocks_(?:event|throttle)_reasons\.\w)"
)
_CSV_HEADER = (
    rf"(?i:^\t*+(?={_COLUMN}[,;\t])(?=[^\n]*?{_OWN_COLUMN})"
    rf"{_COLUMN}(?:[,;\t]{_COLUMN})++[,; \t]*+$)"
)
SIGNATURE = (
    rf"{_BANNER}|=NVSMI LOG=|<nvidia_smi_log>|^[ \t]*+Attached GPUs ++: \d"
    rf"|{_NO_DRIVER}|{_LOST}|{_CSV_HEADER}"
)

SLOWDOWNS = ("hw_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown", "sw_thermal_slowdown")
#: Each field's name in CSV, its path in XML, and its heading and key in `-q`.
_FIELDS = {
    "model": ("name", "product_name", ("", "product name")),
    "uuid": ("uuid", "uuid", ("", "gpu uuid")),
    "ecc": ("ecc.mode.current", "ecc_mode/current_ecc", ("ecc mode", "current")),
    "mig": ("mig.mode.current", "mig_mode/current_mig", ("mig mode", "current")),
    "memory": ("memory.total", "fb_memory_usage/total", ("fb memory usage", "total")),
    "temperature": ("temperature.gpu", "temperature/gpu_temp", ("", "gpu current temp")),
    "power_limit": (
        "power.limit",
        "gpu_power_readings/current_power_limit",
        ("gpu power readings", "current power limit"),
    ),
    "remapped": (
        "remapped_rows.uncorrectable",
        "remapped_rows/remapped_row_unc",
        ("remapped rows", "uncorrectable error"),
    ),
    "remap_pending": (
        "remapped_rows.pending",
        "remapped_rows/remapped_row_pending",
        ("remapped rows", "pending"),
    ),
    "remap_failed": (
        "remapped_rows.failure",
        "remapped_rows/remapped_row_failure",
        ("remapped rows", "remapping failure occurred"),
    ),
    "recovery_action": ("gpu_recovery_action", "gpu_recovery_action", ("", "gpu recovery action")),
    "reset_required": (
        "reset_status.reset_required",
        "gpu_reset_status/reset_required",
        ("", "reset required"),
    ),
    "drain": (
        "reset_status.drain_and_reset_recommended",
        "gpu_reset_status/drain_and_reset_recommended",
        ("", "drain and reset recommended"),
    ),
    "fabric_state": ("fabric.state", "fabric/state", ("fabric", "state")),
    "fabric_status": ("fabric.status", "fabric/status", ("fabric", "status")),
    "pages_pending": (
        "retired_pages.pending",
        "retired_pages/pending_retirement",
        ("", "pending page blacklist"),
    ),
    "sram_exceeded": (
        "ecc.errors.uncorrected.aggregate.sram.thresholdexceeded",
        "ecc_errors/aggregate/sram_threshold_exceeded",
        ("", "sram threshold exceeded"),
    ),
    **{
        name: (
            f"clocks_event_reasons.{name}",
            f"clocks_event_reasons/clocks_event_reason_{name}",
            ("", name.replace("_", " ")),
        )
        for name in SLOWDOWNS
    },
}
_CSV_FIELDS = {names[0]: name for name, names in _FIELDS.items()} | {
    "gpu_name": "model",
    "gpu_uuid": "uuid",
    "ecc.errors.uncorrected.volatile.total": "errors",
}
_XML_FIELDS = {names[1]: name for name, names in _FIELDS.items()} | {
    "retired_pages/pending_blacklist": "pages_pending",
    "power_readings/power_limit": "power_limit",
    "ecc_errors/volatile/double_bit/total": "errors",
}
_QUERY_FIELDS = {names[2]: name for name, names in _FIELDS.items()} | {
    ("power readings", "power limit"): "power_limit",
    ("retired pages", "pending"): "pages_pending",
}
_UNRESPONSIVE = re.compile(r"ERR!|Unknown Error|GPU is lost|GPU requires reset")


@dataclass
class Gpu:
    line: int
    id: str | int
    #: Each field as printed, with its line. Those that start with "errors" add up.
    fields: dict[str, tuple[str, int]] = field(default_factory=dict)
    #: The line of a reading that the GPU failed to give, and of one that only its fan failed.
    fault_line: int | None = None
    fan_fault_line: int | None = None

    def put(self, name: str | None, value: str, line: int, *, fan: bool = False) -> None:
        if _UNRESPONSIVE.search(value):
            if fan:
                self.fan_fault_line = line
            else:
                self.fault_line = self.fault_line or line
        elif name:
            self.fields[name] = " ".join(value.split()), line

    def text(self, name: str) -> str:
        return self.fields.get(name, ("", 0))[0]


@dataclass
class Listing(Run):
    layout: Literal["table", "query", "xml", "csv", ""] = ""
    driver: str | None = None
    attached: int | None = None
    gpus: list[Gpu] = field(default_factory=list)
    lost: list[Gpu] = field(default_factory=list)
    no_driver: bool = False
    closed: bool = False
    cut: bool = False
    heading: str = ""
    volatile: bool = False
    separator: str = ","
    columns: list[str] = field(default_factory=list)
    xml: list[Line] = field(default_factory=list)


def feed(runs: list[Listing], line: Line) -> None:
    text = line.text.strip()
    run = runs[-1] if runs else None
    if re.search(_NO_DRIVER, text):
        begin(runs, Listing, line).no_driver = True
    elif lost := re.search(rf"{_LOST}({_BUS}|\d{{1,3}})?", text):
        name = lost[1] or "unknown"
        gpu = Gpu(line.number, int(name) if name.isdecimal() else name, fault_line=line.number)
        (run or begin(runs, Listing, line)).lost.append(gpu)
    elif re.fullmatch(r"\w{3} \w{3} [ \d]?\d [\d:]{8} \d{4}", text):
        # The table's date comes before anything that shows it to be a table.
        begin(runs, Listing, line).day = printed_day(text)
    elif layout := _layout(text, run):
        dated = run if run and not (run.layout or run.no_driver or run.closed) else None
        run = dated or begin(runs, Listing, line)
        run.layout = layout
        if layout == "csv":
            run.separator = max(",;\t", key=text.count)
            run.columns = [_current(c.partition("[")[0].strip().lower()) for c in _cells(run, line)]
        else:
            _continue(runs, line)
    elif run and not run.closed:
        _continue(runs, line)


def _layout(text: str, run: Listing | None) -> Literal["table", "query", "xml", "csv"] | None:
    if re.match(_BANNER, text):
        return "table"
    if "<nvidia_smi_log>" in text:
        return "xml"
    expected = run and run.layout == "query" and run.attached is None
    if "=NVSMI LOG=" in text or (text.startswith("Attached GPUs") and not expected):
        return "query"
    return "csv" if re.match(_CSV_HEADER, text) else None


def _continue(runs: list[Listing], line: Line) -> None:
    run = runs[-1]
    if run.layout == "table":
        _table_line(run, line)
    elif run.layout == "query":
        _query_line(run, line)
    elif run.layout == "csv":
        _csv_line(runs, line)
    elif run.layout == "xml":
        run.xml.append(line)
        run.closed = "</nvidia_smi_log>" in line.text


def _table_line(run: Listing, line: Line) -> None:
    text, at = line.text.strip(), line.number
    cells = [cell.strip() for cell in text.split("|")[1:-1]]
    if driver := re.search(r"(?:Driver|KMD) Version: ([\d.]{1,20}) ", text):
        run.driver = driver[1]
    elif "Processes:" in text or "MIG devices:" in text:
        run.closed = True
    elif len(cells) != 3:
        return
    elif re.match(_BUS, cells[1]) and (first := re.match(r"(\d{1,3}) (.*) \S++$", cells[0])):
        gpu = Gpu(at, int(first[1]))
        run.gpus.append(gpu)
        gpu.put("model", first[2], at)
        gpu.put("errors", cells[2], at)
        enabled = cells[2].isdecimal() or cells[2] == "On"
        gpu.put("ecc", "Enabled" if enabled else cells[2].replace("Off", "Disabled"), at)
    elif run.gpus and cells[0]:
        gpu = run.gpus[-1]
        fan, _, rest = cells[0].partition(" ")
        gpu.put(None, fan, at, fan=True)
        gpu.put(None, f"{rest} {cells[1]} {cells[2]}", at)
        gpu.put("temperature", rest.strip().partition(" ")[0], at)
        gpu.put("power_limit", rest.rpartition("/")[2], at)
        gpu.put("memory", cells[1].rpartition("/")[2], at)
    elif run.gpus:
        run.gpus[-1].put("mig", cells[2], at)


def _query_preamble(run: Listing, key: str, value: str) -> None:
    if key in ("driver version", "kmd version") and value:
        run.driver = value.split()[0]
    elif key == "attached gpus":
        run.attached = whole(value)
    elif key == "attached units":
        # `--query --unit` lists enclosures, and never a GPU.
        run.layout, run.closed = "", True
    elif key == "timestamp":
        run.day = printed_day(value)


def _query_line(run: Listing, line: Line) -> None:
    text = line.text.strip()
    key, colon, value = (part.strip() for part in text.partition(" :"))
    key = key.lower()
    # Only a full query names the brand, and it ends each GPU with its processes.
    run.cut = key == "product brand" or (run.cut and key != "processes")
    if bus := re.fullmatch(f"GPU ({_BUS})", text):
        run.gpus.append(Gpu(line.number, bus[1]))
    elif not run.gpus:
        _query_preamble(run, key, value)
    elif text and not line.text[0].isspace() and not colon and not text[0].isupper():
        run.closed = True
    elif text and not colon:
        run.heading = key
        run.volatile = key == "volatile" or (run.volatile and key.endswith(" bit"))
        if key == "ecc mode":
            # Counts up to here were those of MIG devices.
            fields = run.gpus[-1].fields
            run.gpus[-1].fields = {k: v for k, v in fields.items() if not k.startswith("errors")}
    elif colon:
        name = _QUERY_FIELDS.get((run.heading, key)) or _QUERY_FIELDS.get(("", key))
        if run.volatile and (
            "uncorrectable" in key or (run.heading, key) == ("double bit", "total")
        ):
            name = f"errors {key}"
        # Optional features report errors on healthy GPUs, so only the fields in use are judged.
        if (name or key == "fan speed") and "counters" not in run.heading:
            run.gpus[-1].put(name, value, line.number, fan=name is None)


def _current(name: str) -> str:
    """Driver 535 renamed the reasons for throttling."""
    return name.replace("clocks_throttle_", "clocks_event_")


def _cells(run: Listing, line: Line) -> list[str]:
    rows = csv.reader([line.text], delimiter=run.separator, skipinitialspace=True)
    return [cell.strip() for cell in next(rows, [])]


def _csv_line(runs: list[Listing], line: Line) -> None:
    run = runs[-1]
    if not any(map(str.isalnum, line.text)):
        return
    cells = _cells(run, line)
    if len(cells) != len(run.columns):
        run.cut |= 1 < len(cells) < len(run.columns)
        run.closed = True
        return
    row = dict(zip(run.columns, cells, strict=True))
    index, bus = whole(row.get("index")), row.get("pci.bus_id") or row.get("gpu_bus_id") or ""
    name = index if index is not None else bus if re.fullmatch(_BUS, bus) else len(run.gpus)
    # With --loop, the GPUs come round again under one header.
    if run.gpus and name == run.gpus[0].id:
        earlier, run = run, begin(runs, Listing, line)
        run.layout, run.separator, run.columns = "csv", earlier.separator, earlier.columns
    gpu = Gpu(line.number, name)
    run.gpus.append(gpu)
    for column, cell in row.items():
        if column in _CSV_FIELDS or column == "fan.speed":
            gpu.put(_CSV_FIELDS.get(column), cell, line.number, fan=column == "fan.speed")
    run.driver = row.get("driver_version")
    run.attached = whole(row.get("count"))
    run.day = run.day or printed_day(row.get("timestamp", ""))


def parse_xml(run: Listing) -> None:
    """The document type is left behind, so no external file or entity is ever read."""
    text = "\n".join(line.text for line in run.xml)
    starts = iter([line.number for line in run.xml for _ in range(line.text.count("<gpu "))])
    path: list[str] = []
    source = io.StringIO(text[text.index("<nvidia_smi_log>") :])
    try:
        for event, element in iterparse(source, ("start", "end"), forbid_dtd=True):
            if event == "end":
                _xml_element(run, "/".join(path[1:6]), element)
                path.pop()
                continue
            path.append(element.tag)
            if len(path) == 2 and element.tag == "gpu":
                run.gpus.append(Gpu(next(starts, run.line), element.get("id", "")[:20]))
    except ParseError:
        run.cut = bool(path) or not run.gpus


def _xml_element(run: Listing, path: str, element: Any) -> None:
    value = (element.text or "").strip()
    if path == "driver_version":
        run.driver = value
    elif path == "attached_gpus":
        run.attached = whole(value)
    elif path == "timestamp":
        run.day = printed_day(value)
    elif path.startswith("gpu/"):
        path = _current(path.removeprefix("gpu/"))
        counted = path.startswith("ecc_errors/volatile/") and "uncorrectable" in path
        if name := f"errors {path}" if counted else _XML_FIELDS.get(path):
            run.gpus[-1].put(name, value, run.gpus[-1].line)

"""amd-smi and rocm-smi, as text or JSON. Their keys change, so few are relied on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.logs import plain
from ratings.readers.node_runs import Run, begin, gather, report
from ratings.readers.shared import known
from ratings.records import Measurement, Outcome

_BANNER = "ROCm System Management Interface"
_NO_DRIVER = r"amdgpu not found in modules|Unable to detect any GPU devices|No AMD GPUs specified"
_BLOCK = re.compile(r" *+GPU:? (\d{1,3}):?\s*$")
_TAGGED = re.compile(r"GPU\[(\d{1,3})\]\s*:\s*(.*)")
_RAS_ROW = re.compile(r"(\w{2,12}) +ENABLED +\d+ +(\d+)$")
_TABLE_ROW = re.compile(r"(\d{1,3}) .{20,200}%")
_DEGREES = re.compile(r"\d ?°?[cC]\b")
_OVERVIEW = r"\| AMD-SMI \d"
_OVERVIEW_ROW = re.compile(
    r"\| [0-9a-f]{4}:[0-9a-f:.]{7} +(.{1,60}?) \|.{0,30}?(?:°C|N/A) +(\d+|N/A) "
)
_FIELDS = {
    "model": r"(?:market name|card series|device name)$",
    "driver": r"driver version$",
    "junction": r"hotspot$|temperature .*junction",
    "uncorrectable": r"total uncorrectable(?: count)?$|^ras \w+$",
    "bad_pages": r"(?:pending|un res)\b.*page address$",
    "xgmi": r"xgmi err(?:or count)?$",
}
_SIGNATURE = (
    rf'{_BANNER}|{_OVERVIEW}|{_NO_DRIVER}|"card\d+" ?: ?\{{'
    r'|"(?:market_name|hotspot|total_uncorrectable_count)" ?:'
    r"|^ +(?:MARKET_NAME|HOTSPOT|TOTAL_UNCORRECTABLE_COUNT): "
)


@dataclass
class _Listing(Run):
    #: The fields of each GPU, each with its line. Under None are those of the whole node.
    gpus: dict[int | None, dict[str, tuple[str, int]]] = field(default_factory=dict)
    current: int | None = None
    #: The headings that the current line lies under, by their indentation.
    headings: dict[int, str] = field(default_factory=dict)
    #: The outermost headings under each GPU, in the text's last listing.
    keys: dict[int, set[str]] = field(default_factory=dict)
    no_driver: bool = False
    tabled: bool = False

    def put(self, gpu: int | None, key: str, value: object, line: int) -> None:
        fields = self.gpus.setdefault(gpu, {})
        words, text = re.sub(r"[\W_]+", " ", key.lower()).strip(), plain(str(value), 100)
        name = next((name for name, form in _FIELDS.items() if re.search(form, words)), None)
        if name == "uncorrectable" and (count := _number(text)) is not None:
            text = str(max(count, _number(fields.get(name, ("", 0))[0]) or 0))
        if name and text and "N/A" not in text:
            fields[name] = text, line

    def texts(self, name: str) -> list[str]:
        return [fields[name][0] for fields in self.gpus.values() if name in fields]

    @property
    def outcome(self) -> Outcome:
        if self.no_driver or any("silent" in fields for fields in self.gpus.values()):
            return Outcome.FAILED
        whole = set(self.gpus) - {None} and not (self.interrupted or self.stops_short)
        return Outcome.PASSED if whole else Outcome.UNKNOWN

    @property
    def stops_short(self) -> bool:
        """The text has no closing line, but its last GPU should have the first one's headings."""
        listed = list(self.keys.values())
        return (
            len(listed) > 1 and listed[-1] < listed[0] and all(listed[0] <= k for k in listed[:-1])
        )


def _number(text: str) -> float | None:
    found = re.match(r"\d{1,15}(?:\.\d{1,6})?", text)
    return float(found[0]) if found else None


def _feed(runs: list[_Listing], line: Line) -> None:
    text = line.text.strip()
    block, tagged = _BLOCK.match(line.text), _TAGGED.match(text)
    if re.search(_NO_DRIVER, text):
        (runs[-1] if runs else begin(runs, _Listing, line)).no_driver = True
    if not (runs or block or _BANNER in text or re.match(_OVERVIEW, text)):
        return
    run = runs[-1] if runs else begin(runs, _Listing, line)
    run.tabled = "Concise Info" in text or (run.tabled and "End of ROCm" not in text)
    if named := block or tagged:
        run.current, run.headings = int(named[1]), {}
        if block:
            run.keys = {} if run.current in run.keys else run.keys
            run.keys[run.current] = set()
        key, _, value = tagged[2].rpartition(":") if tagged else ("", "", "")
        run.put(run.current, key, value, line.number)
    elif run.tabled and (row := _TABLE_ROW.match(text)):
        run.put(int(row[1]), "", "", line.number)
        if not _DEGREES.search(text):
            run.gpus[int(row[1])]["silent"] = "", line.number
    elif row := _OVERVIEW_ROW.match(text):
        run.current = len(set(run.gpus) - {None})
        run.put(run.current, "market name", row[1], line.number)
        run.put(run.current, "total uncorrectable", row[2], line.number)
    elif ras := _RAS_ROW.match(text):
        run.put(run.current, f"ras {ras[1]}", ras[2], line.number)
    elif text.startswith("Driver version:"):
        run.put(None, "driver version", text.partition(":")[2], line.number)
    elif run.current is not None and (pair := re.match(r"( +)([A-Z][A-Z_\d]*):(.*)", line.text)):
        depth = len(pair[1])
        run.headings = {d: h for d, h in run.headings.items() if d < depth} | {depth: pair[2]}
        run.keys.get(run.current, set()).add(next(iter(run.headings.values())))
        run.put(run.current, " ".join(run.headings.values()), pair[3], line.number)


def _leaves(data: Any, path: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(data, dict) and "value" in data:
        yield path, data["value"]
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from _leaves(value, f"{path} {key}")
    elif isinstance(data, list):
        for value in data:
            yield from _leaves(value, path)
    else:
        yield path, data


def _parts(data: Any) -> Iterator[tuple[int | None, Any]]:
    listed = data.get("gpu_data", [data]) if isinstance(data, dict) else data
    for item in (each for each in listed if isinstance(each, dict)):
        if isinstance(item.get("gpu"), int):
            yield item["gpu"], item
        for key, value in item.items():
            if card := re.fullmatch(r"card(\d{1,3})|system", key):
                yield int(card[1]) if card[1] else None, value


def _from_json(document: Document) -> list[_Listing]:
    if not document.find(re.compile(r'"(?:card\d+|gpu)" ?:')):
        return []
    openings = {line.number: line for line in document.lines_with("{", "[")}
    runs: dict[str, _Listing] = {}
    for line, data in document.json_values:
        at = openings.get(line) or Line(line, "")
        for gpu, part in _parts(data):
            run = runs.setdefault(at.stream, _Listing(line, at.node))
            for key, value in _leaves(part):
                run.put(gpu, key, value, line)
    return list(runs.values())


def _health(fields: dict[str, tuple[str, int]]) -> tuple[Outcome, int] | None:
    """A GPU passes only on a count of its uncorrectable errors."""
    for name, (text, line) in fields.items():
        erred = name in ("uncorrectable", "xgmi") and (
            _number(text) or "MULTIPLE" in text or text.endswith("_ERROR")
        )
        if erred or name in ("bad_pages", "silent"):
            return Outcome.FAILED, line
    return (Outcome.PASSED, fields["uncorrectable"][1]) if "uncorrectable" in fields else None


def _measurements(run: _Listing) -> Iterator[Measurement]:
    yield run.result("amd_smi.run", run.outcome, {})
    if run.outcome is Outcome.PASSED:
        yield run.result("amd_smi.gpus", len(set(run.gpus) - {None}), {})
    for gpu, fields in ((gpu, fields) for gpu, fields in run.gpus.items() if gpu is not None):
        if health := _health(fields):
            yield run.result("amd_smi.gpu", health[0], {"gpu": gpu}, health[1])
        text, line = fields.get("junction", ("", 0))
        if (degrees := _number(text)) is not None:
            yield run.result("amd_smi.junction_c", degrees, {"gpu": gpu}, line)


def _read(document: Document) -> Reading:
    runs = gather(document, _feed, _from_json(document))
    models = sorted({model for run in runs for model in run.texts("model")})
    heat = (_number(text) for run in runs for text in run.texts("junction"))
    summary = known(
        gpus=sum(len(set(run.gpus) - {None}) for run in runs) or None,
        models=models or None,
        driver=next((text for run in runs for text in run.texts("driver")), None),
        max_junction_c=max(filter(None, heat), default=None),
    )
    found = [measurement for run in runs for measurement in _measurements(run)]
    verdicts = [(run, run.outcome) for run in runs]
    return report(document, READER.format, verdicts, summary, found, gpu_models=models)


METRICS = {
    # One for each node.
    "amd_smi.run": Metric(msg("metric.amd_run", "AMD GPU listing")),
    "amd_smi.gpus": Metric(msg("metric.smi_gpus", "GPUs listed")),
    # Labels: gpu. Fails for an uncorrectable error, an xGMI error, a bad page not yet retired
    # or a GPU that gives no temperature.
    "amd_smi.gpu": Metric(msg("metric.amd_gpu", "AMD GPU health")),
    "amd_smi.junction_c": Metric(msg("metric.amd_junction", "GPU junction temperature"), "°C"),
}

READER = Reader(
    format="amd-smi",
    produced_by="`amd-smi`, its `static` and `metric`, or `rocm-smi`. Text or JSON",
    gives="The driver, and each GPU's model, junction temperature, and memory and xGMI errors",
    metrics=METRICS,
    find=signature(_SIGNATURE),
    read=_read,
    version=3,
)

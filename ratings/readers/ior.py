"""IOR 2 to 4, as text or with `-O summaryFormat=JSON`."""

import re
from collections.abc import Iterator
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.ior_warnings import FAILED_OPERATION, NO_STORAGE
from ratings.readers.shared import dig, quantity
from ratings.records import Outcome

_BANNER = r"MPI Coordinated Test of Parallel I/O"
_HEADER = r"access {1,20}bw\(MiB/s\)"
_SUMMARY = r"Operation {1,20}Max ?\(MiB\)"
_MAX = re.compile(r"\bMax (Write|Read): {1,20}([\d.]{1,30}) MiB/sec")
_STARTS = re.compile(rf"{_BANNER}|^TestID {{0,20}}: [1-9]|^Test [1-9]\d{{0,5}} started|{_SUMMARY}")
_OTHER_TOOL = re.compile(r"was launched with \d|^-- started at|^IO500 version")
_ROW = re.compile(r"\s*+(write|read)\s++([\d.]++)\s++[\d.]++\s")
_OPTION = re.compile(r"\s*+([A-Za-z][A-Za-z ]{1,30}+)[:=] ?(.*)")
_FAILURE = re.compile(r"^(?:ior )?ERROR\b|MPI_ABORT|[Ii]ncorrect data on|FAILED comparison")
_SIZE = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) (bytes|KiB|MiB|GiB|TiB)")
_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB")


class _Text:
    """One test of one invocation."""

    def __init__(self, lines: list[Line]) -> None:
        self.first = lines[0]
        self.options: dict[str, str] = {}
        self.rows: dict[str, Figure] = {}
        self.maxima: dict[str, Figure] = {}
        self.announced = self.tabled = self.failed = self.finished = False
        for line in lines:
            if _OTHER_TOOL.search(line.text) and (self.announced or self.tabled):
                break
            self._feed(line)

    def _feed(self, line: Line) -> None:
        text = line.text
        if _BANNER in text or (text.startswith(("TestID", "Test ")) and _STARTS.search(text)):
            self.announced = True
        elif re.search(_HEADER, text):
            self.tabled = True
        elif best := _MAX.search(text):
            _keep_best(self.maxima, best[1].lower(), best[2], line.number)
            self.finished = True
        elif self.tabled and (row := _ROW.match(text)):
            _keep_best(self.rows, row[1], row[2], line.number)
        elif any(each.search(text) for each in (_FAILURE, FAILED_OPERATION, NO_STORAGE)):
            self.failed |= self.announced or self.tabled
        elif not self.tabled and (option := _OPTION.match(text)):
            self.options.setdefault(option[1].strip(), option[2].strip())

    def run(self, node: str) -> Run:
        options = self.options
        figures = list((self.rows | self.maxima).values())
        # Up to version 3.1: "clients = 400 (40 per node)".
        clients = re.findall(r"\d+", options.get("clients", ""))
        tasks = runs.count(options.get("tasks") or next(iter(clients), None))
        per_node = runs.count(options.get("clients per node") or next(iter(clients[1:]), None))
        size = _SIZE.match(options.get("xfersize", ""))
        ordering = options.get("ordering in a file", "")
        did_nothing = not any(f.value for f in figures) and (self.announced or self.finished)
        return Run(
            line=self.first.number,
            outcome=runs.verdict(failed=self.failed or did_nothing, finished=self.finished),
            stops=not (self.failed or self.finished),
            figures=figures,
            labels={
                "api": runs.short_name(options.get("api", "").partition(" ")[0]),
                "tasks": tasks,
                "pattern": next((p for p in ("random", "sequential") if p in ordering), None),
                "block_bytes": size and round(float(size[1]) * 1024 ** _UNITS.index(size[2])),
            },
            node=node or runs.short_name("".join(options.get("Machine", "").split()[1:2])) or "",
            nodes=runs.count(options.get("nodes")) or _nodes(tasks, per_node),
            day=runs.printed_day(options.get("Began") or options.get("StartTime", "")),
        )


def _keep_best(figures: dict[str, Figure], access: str, rate: object, line: int) -> None:
    value = quantity(rate)
    if value is not None and (access not in figures or value > (figures[access].value or 0)):
        figures[access] = Figure(f"{access}_mib_per_s", value, line)


def _nodes(tasks: int | None, per_node: int | None) -> int | None:
    return -(-tasks // per_node) if tasks and per_node else None


def _summary_run(lines: list[Line]) -> Run:
    """The closing table, for a file that holds nothing else."""
    headings = lines[0].text.replace(" (", "(").split()
    figures: dict[str, Figure] = {}
    cells: dict[str, str] = {}
    for line in lines[1:]:
        if row := _ROW.match(line.text):
            _keep_best(figures, row[1], row[2], line.number)
            if len(line.text.split()) == len(headings):
                cells = dict(zip(headings, line.text.split(), strict=True))
    tasks = runs.count(cells.get("#Tasks"))
    return Run(
        line=lines[0].number,
        outcome=runs.verdict(failed=False, finished=any(f.value for f in figures.values())),
        figures=list(figures.values()),
        labels={
            "api": runs.short_name(cells.get("API")),
            "tasks": tasks,
            "block_bytes": runs.count(cells.get("xsize")),
        },
        node=lines[0].node,
        nodes=_nodes(tasks, runs.count(cells.get("tPN"))),
    )


def _printed_runs(document: Document) -> list[Run]:
    found: list[Run] = []
    # The tests of each host that still await their closing table.
    waiting: dict[str, list[tuple[Run, _Text]]] = {}
    for lines in runs.sections(document, _STARTS.search):
        node = lines[0].node
        if not re.search(_SUMMARY, lines[0].text):
            text = _Text(lines)
            if text.announced or text.tabled or text.maxima:
                if _BANNER in lines[0].text:
                    waiting[node] = []
                found.append(text.run(node))
                waiting.setdefault(node, []).append((found[-1], text))
        elif tests := waiting.pop(node, None):
            closing = _summary_run(lines)
            for run, text in tests:
                if not run.figures and len(tests) == 1:
                    run.figures = closing.figures
                worked = any(figure.value for figure in run.figures)
                run.outcome = runs.verdict(failed=text.failed or not worked, finished=True)
        else:
            found.append(_summary_run(lines))
    return found


def _json_runs(document: Document) -> Iterator[Run]:
    for line, data in document.json_values:
        tests: dict[str, list[dict[str, Any]]] = {}
        listed = dig(data, "summary")
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, dict) and "bwMaxMIB" in entry:
                tests.setdefault(str(entry.get("TestID")), []).append(entry)
        for entries in tests.values():
            figures: dict[str, Figure] = {}
            for entry in entries:
                if entry.get("operation") in ("write", "read"):
                    _keep_best(figures, entry["operation"], entry["bwMaxMIB"], line)
            tasks = runs.count(entries[0].get("numTasks"))
            idle = entries[0].get("API") == "DUMMY" or not any(f.value for f in figures.values())
            yield Run(
                line=line,
                outcome=runs.verdict(failed=idle, finished=True),
                figures=list(figures.values()),
                labels={
                    "api": runs.short_name(entries[0].get("API")),
                    "tasks": tasks,
                    "block_bytes": runs.count(entries[0].get("transferSize")),
                },
                nodes=_nodes(tasks, runs.count(entries[0].get("tasksPerNode"))),
                day=runs.printed_day(str(data.get("Began"))),
            )


def _read(document: Document) -> Reading:
    found = _printed_runs(document)
    if _find_json(document):
        written = list(_json_runs(document))
        for warning in document.lines_with("WARNING: "):
            if FAILED_OPERATION.search(warning.text) and written:
                begun = [run for run in written if run.line <= warning.number]
                (begun[-1] if begun else written[0]).outcome = Outcome.FAILED
        # A banner may be printed before the JSON.
        found = sorted([run for run in found if run.figures] + written, key=lambda run: run.line)
    if not found:
        raise document.refusal(msg("ior.cut", "IOR's output is cut off or damaged"))
    summary: dict[str, Any] = {}
    for run in found:
        run.labels["storage_tier"] = document.hints.storage_tier
        for key in ("api", "tasks"):
            summary[key] = summary.get(key) or run.labels[key]
    figures = [figure for run in found for figure in run.figures]
    for name in ("write_mib_per_s", "read_mib_per_s"):
        summary[f"max_{name}"] = runs.largest(f.value for f in figures if f.name == name)
    return runs.reading(document, READER.format, "ior", found, summary)


_find_json = signature(r'"bwMaxMIB" ?:')
METRICS = {
    # The total of all `nodes`, in the best repetition.
    # Labels: pattern, block_bytes (the transfer size), api, tasks, storage_tier, run.
    "ior.read_mib_per_s": Metric(msg("metric.ior_read", "Parallel read throughput"), "MiB/s"),
    "ior.write_mib_per_s": Metric(msg("metric.ior_write", "Parallel write throughput"), "MiB/s"),
    "ior.run": Metric(msg("metric.ior_run", "IOR run")),
}

READER = Reader(
    format="ior",
    produced_by=(
        "`ior -w -r -F -C -e -t 2m -b 16g -o DIR/ior`. Text, or JSON from `-O summaryFormat=JSON`"
    ),
    gives=(
        "Write and read throughput of all nodes together in the best repetition, with tasks, "
        "nodes and transfer size"
    ),
    metrics=METRICS,
    find=signature(rf'{_BANNER}|{_HEADER}|{_SUMMARY}|{_MAX.pattern}|"bwMaxMIB" ?:'),
    read=_read,
    version=4,
)

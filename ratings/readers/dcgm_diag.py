"""`dcgmi diag`: the table and the JSON of DCGM 1 to 4."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.redaction import redact
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, json_reports, report
from ratings.readers.shared import dig, known
from ratings.records import Measurement, Outcome

_ROOT = "DCGM (?:GPU )?Diagnostic"
_HEADER = r"\| Diagnostic ++\| Result"
_SECTION = r"[|+]-{5} ++(?:Metadata|Deployment|Integration|Hardware|Stress) ++-"
_ERROR = r"Unable to (?:complete|run) diagnostic|Error: Diagnostic (?:can only|could not) be"
_STATUS = re.compile(r"(?:([A-Za-z]{2,10}) ?(\d{1,4}): )?(Pass|Fail|Skip|Warn|Not Run)(?: - (.*))?")
#: From worst to best. A test that was skipped on some GPUs is not proven on all.
_OUTCOMES = {
    "fail": Outcome.FAILED,
    "warn": Outcome.WARNING,
    "skip": Outcome.UNKNOWN,
    "pass": Outcome.PASSED,
}
_LEVELS = {
    **dict.fromkeys(("memory", "pcie"), 2),
    **dict.fromkeys(("diagnostic", "memory_bandwidth", "nvbandwidth", "sm_stress"), 3),
    **dict.fromkeys(("targeted_power", "targeted_stress"), 3),
    **dict.fromkeys(("memtest", "pulse_test"), 4),
}


class _Result(NamedTuple):
    line: int
    test: str
    gpu: int | None
    outcome: Outcome


@dataclass
class _Run(Run):
    version: str | None = None
    driver: str | None = None
    device_ids: int = 0
    results: list[_Result] = field(default_factory=list)
    #: The last row with a name, which rows without one continue.
    row_name: str = ""
    closed: bool = False
    crashed: bool = False

    def add(self, line: int, test: str, status: str, gpus: list[int]) -> None:
        outcome = _OUTCOMES.get(status.lower()[:4], Outcome.UNKNOWN)
        subjects: list[int | None] = [*gpus] or [None]
        self.results += [_Result(line, test[:100], gpu, outcome) for gpu in subjects]

    @property
    def outcome(self) -> Outcome:
        outcomes = {result.outcome for result in self.results}
        if self.crashed or Outcome.FAILED in outcomes:
            return Outcome.FAILED
        if not self.closed or Outcome.PASSED not in outcomes:
            return Outcome.UNKNOWN
        return Outcome.WARNING if Outcome.WARNING in outcomes else Outcome.PASSED


def _feed(runs: list[_Run], line: Line) -> None:
    text = line.text.strip()
    run = runs[-1] if runs and not runs[-1].closed else None
    if re.match(_HEADER, text) or (run is None and re.match(_SECTION, text)):
        begin(runs, _Run, line)
    elif re.search(_ERROR, text) and "runtime_error" not in text:
        run = begin(runs, _Run, line)
        run.crashed = run.closed = True
    elif run and run.results and re.fullmatch(r"\+-++\+-++\+", text):
        run.closed = True
    elif run and text.startswith("|") and len(cells := text.split("|")) == 4:
        _add_row(run, line.number, cells[1].strip(), cells[2].strip())


def _add_row(run: _Run, line: int, name: str, value: str) -> None:
    run.row_name = name or run.row_name
    if run.row_name == "GPU Device IDs Detected":
        run.device_ids += len(re.findall(r"\w+", value))
    elif name == "DCGM Version":
        run.version = _version(value)
    elif name == "Driver Version Detected":
        run.driver = _version(value)
    elif re.match(r"(Warning|Error)\b", name) and value and run.results:
        # Version 4 can record an error for a GPU and still print Pass.
        run.add(line, run.results[-1].test, "warn", _indices(name))
    elif (status := _STATUS.fullmatch(value)) and not re.match(r"(Info|Warning|Error)\b", name):
        _add_status(run, line, name, status)


def _add_status(run: _Run, line: int, name: str, status: re.Match[str]) -> None:
    entity, index, word, scope = status.groups()
    listed = index if entity == "GPU" else scope if scope and scope.startswith("GPU") else ""
    if test := name or (run.results[-1].test if run.results else ""):
        run.add(line, test, word, _indices(listed))


def _indices(listed: object) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,4}", str(listed))]


def _version(value: object) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(r"\d[\w.-]{0,30}", value) else None


def _json_run(line: Line, data: Any, whole: bool) -> _Run:
    root = dig(data, "DCGM Diagnostic") or dig(data, "DCGM GPU Diagnostic") or {}
    facts = {**data, **root, **(data.get("metadata") or {})}
    run = _Run(line.number, line.node, closed=whole, crashed=bool(facts.get("runtime_error")))
    run.version = _version(facts.get("version"))
    run.driver = _version(facts.get("Driver Version Detected"))
    groups = [g for g in facts.get("entity_groups") or () if g.get("entity_group") == "GPU"]
    run.device_ids = len(facts.get("GPU Device IDs") or ()) or sum(
        len(group.get("entities") or ()) for group in groups
    )
    tests = (t for group in root.get("test_categories") or () for t in group.get("tests") or ())
    for test in tests:
        name = str(test.get("name", ""))
        for result in test.get("results") or ():
            on_gpu = result.get("entity_group", "GPU") == "GPU"
            ids = [result.get(key) for key in ("gpu_id", "gpu_ids", "entity_id") if on_gpu]
            run.add(line.number, name, str(result.get("status")), _indices(ids))
            if result.get("warnings") or result.get("errors"):
                run.add(line.number, name, "warn", _indices(ids))
        if status := dig(test, "test_summary", "status"):
            run.add(line.number, name, str(status), [])
    return run


def _key(test: str) -> str:
    """Version 3's "GPU Memory" is version 4's "memory"."""
    return re.sub(r"\W+", "_", redact(test).lower()).removeprefix("gpu_")


def _measurements(run: _Run, number: int) -> list[Measurement]:
    ran = [_key(result.test) for result in run.results if result.outcome is not Outcome.UNKNOWN]
    labels: Labels = known(run=number, level=max((_LEVELS.get(t, 1) for t in ran), default=None))
    worst: dict[tuple[str, int | None], _Result] = {}
    order = list(_OUTCOMES.values())
    for result in run.results:
        for subject in ((result.test, None), (result.test, result.gpu)):
            rivals = worst.get(subject, result), result
            worst[subject] = min(rivals, key=lambda rival: order.index(rival.outcome))
    return [run.result("dcgm.run", run.outcome, labels)] + [
        run.result("dcgm.test", r.outcome, known(run=number, test=_key(test), gpu=gpu), r.line)
        for (test, gpu), r in worst.items()
    ]


def _read(document: Document) -> Reading:
    runs = gather(document, _feed, [_json_run(*found) for found in json_reports(document, _ROOT)])
    tests: dict[str, set[Outcome]] = defaultdict(set)
    for result in (result for run in runs for result in run.results):
        tests[result.test].add(result.outcome)
    outcomes = {run.outcome for run in runs}
    unfailed = None if Outcome.UNKNOWN in outcomes else "pass"
    summary = known(
        dcgm_version=runs[-1].version,
        driver_version=runs[-1].driver,
        gpu_count=max(run.device_ids for run in runs) or None,
        overall="fail" if Outcome.FAILED in outcomes else unfailed,
        failed_tests=sorted(name for name, seen in tests.items() if Outcome.FAILED in seen),
        skipped_tests=sorted(name for name, seen in tests.items() if seen == {Outcome.UNKNOWN}),
        tests_passed=sum(Outcome.PASSED in s and Outcome.FAILED not in s for s in tests.values()),
    )
    found = [m for number, run in enumerate(runs, 1) for m in _measurements(run, number)]
    return report(document, READER.format, [(run, run.outcome) for run in runs], summary, found)


METRICS = {
    # Labels: run, level (1 to 4, the deepest that the tests which ran belong to). Fails when any
    # test failed or the diagnostic could not run.
    "dcgm.run": Metric(msg("metric.dcgm_run", "GPU diagnostic run")),
    # Labels: run, test (lower case with underscores), gpu (absent for a test's overall verdict).
    # A skipped test is unknown.
    "dcgm.test": Metric(msg("metric.dcgm_test", "GPU diagnostic test")),
}

READER = Reader(
    format="dcgm-diag",
    produced_by="`dcgmi diag -r 3`, with or without `-j`",
    gives="Each test's verdict by GPU, and the deepest level that ran",
    metrics=METRICS,
    find=signature(f'{_HEADER}|{_SECTION}|"{_ROOT}"|{_ERROR}'),
    read=_read,
    version=3,
)

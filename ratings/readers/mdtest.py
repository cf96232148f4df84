"""mdtest 1.9 to 4: the table of rates, and never the table of times that shares its row names."""

import re

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers import benchmark_runs as runs
from ratings.readers.benchmark_runs import Figure, Run
from ratings.readers.ior_warnings import FAILED_OPERATION, NO_STORAGE
from ratings.readers.shared import quantity

_LAUNCH = re.compile(r"was launched with (\d{1,9}) total task\(s\) on (\d{1,9}) node")
_STARTED = re.compile(r"-- started at (\d\d)/(\d\d)/(\d{4})")
_TABLE = re.compile(r"SUMMARY( rate| time)?(?: \([^()]{1,20}\))? ?: \(of \d{1,9} iterations")
_ROW = re.compile(r"\s*+((?:File|Directory|Tree) [a-z]{4,10})[\s:]++(\d.*)")
_ABORT = r": FAILED in mdtest_\w"
_TASKS = re.compile(r"\s*+(\d{1,9}) tasks, \d")
_FAILURE = re.compile(r"^(?:ior )?ERROR\b|MPI_ABORT|: FAILED in \w|[Vv]erification errors?\b")


def _run(lines: list[Line], started: re.Match[str] | None) -> Run | None:
    launch = _LAUNCH.search(lines[0].text)
    tasks = runs.count(launch[1]) if launch else None
    phase_tasks = tasks
    figures = []
    mean_at = 2
    tabled = rates = failed = finished = False
    for line in lines:
        if table := _TABLE.search(line.text):
            tabled, rates = True, table[1] != " time"
        elif "Operation" in line.text and "Mean" in line.text.split():
            # With per-rank statistics there are two, and the last is that of the iterations.
            headings = re.sub(r"per \w+:", "", line.text).split()[1:]
            mean_at = max(at for at, heading in enumerate(headings) if heading == "Mean")
        elif rates and (row := _ROW.match(line.text)):
            cells = row[2].split()
            # A phase that was skipped prints zero, and a whole row ends with its deviation.
            if len(cells) > mean_at + 1 and (mean := quantity(cells[mean_at])):
                labels: dict[str, runs.Label] = {"operation": row[1].lower().replace(" ", "_")}
                labels |= {"tasks": phase_tasks} if phase_tasks else {}
                figures.append(Figure("ops_per_s", mean, line.number, labels))
        elif stated := _TASKS.match(line.text):
            phase_tasks = runs.count(stated[1])
        elif "-- finished at" in line.text:
            finished = True
            break
        elif re.search(_ABORT, line.text):
            failed = True
        elif "MPI Coordinated Test" in line.text and (launch or tabled):
            break
        elif (launch or tabled) and any(
            each.search(line.text) for each in (_FAILURE, FAILED_OPERATION, NO_STORAGE)
        ):
            failed = True
    if not (launch or tabled or failed):
        return None
    did_nothing = bool(launch) and not figures and (rates or not tabled)
    return Run(
        line=lines[0].number,
        outcome=runs.verdict(failed=failed or did_nothing, finished=finished),
        stops=not (failed or finished),
        figures=figures,
        labels={"tasks": tasks},
        node=lines[0].node,
        nodes=runs.count(launch[2]) if launch else None,
        day=runs.calendar_day(started[3], started[1], started[2]) if started else None,
    )


def _read(document: Document) -> Reading:
    found = []
    started: dict[str, re.Match[str] | None] = {}
    for lines in runs.sections(
        document, lambda text: _LAUNCH.search(text) or _STARTED.search(text)
    ):
        node = lines[0].node
        if run := _run(lines, started.get(node)):
            run.labels["storage_tier"] = document.hints.storage_tier
            found.append(run)
        started[node] = _STARTED.search(lines[0].text)
    summary = {
        "tasks": max((runs.count(run.labels["tasks"]) or 0 for run in found), default=0) or None,
        "nodes": runs.largest(run.nodes for run in found),
        "mean_file_create_ops_per_s": runs.largest(
            figure.value
            for run in found
            for figure in run.figures
            if figure.labels["operation"] == "file_creation"
        ),
    }
    return runs.reading(document, READER.format, "mdtest", found, summary)


METRICS = {
    # The total of all `nodes`, as the mean of the iterations. Labels: tasks, storage_tier, run,
    # and on the rate, operation (file_creation, file_stat, directory_removal and so on).
    "mdtest.ops_per_s": Metric(msg("metric.mdtest_rate", "Metadata operations"), "ops/s"),
    "mdtest.run": Metric(msg("metric.mdtest_run", "Metadata test run")),
}

READER = Reader(
    format="mdtest",
    produced_by="`mdtest -n 10000 -u -i 3 -d DIR`",
    gives="The mean rate of each operation, with tasks and nodes. Skipped phases are left out",
    metrics=METRICS,
    find=signature(f"{_LAUNCH.pattern}|{_TABLE.pattern}|{_ABORT}"),
    read=_read,
    version=4,
)

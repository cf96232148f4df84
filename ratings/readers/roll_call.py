"""Sets the nodes that gave a result against those that should have."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.hostlists import hosts
from clustervet.intake.reading import Reading
from ratings.hardware.identity import NodeNames, count_nodes
from ratings.records import Measurement, Outcome

_LAUNCHER = re.compile(
    r"(?:pdsh@[\w.-]{1,64}|clush|srun: error): ([\w.-]{1,64}): "
    r".{0,40}?(?:[Ee]xited with|command timeout|connect|Killed|Segmentation|Aborted|Out Of Memory)"
    r"|ssh: connect to host ([\w.-]{1,64}) port"
)
_TASK_ENDED = re.compile(r"srun: error: [\w.-]{1,64}: tasks? ([\d,-]{1,200}): ")
_TROUBLE = re.compile(
    r"(?i)\b(?:error|fail(?:ed|ure)|cannot|can't|couldn't|unable|denied|refused|timed out|killed"
    r"|no such|no route|not found|no .{1,40}found|segmentation|abort)"
)
#: A node that says more than this was running something else.
_LONGEST_COMPLAINT = 12
_NAMES_SHOWN = 10


def call_roll(document: Document, reading: Reading, run_metric: str) -> Reading:
    """A node that could not run the tool has failed it. One that is merely absent is named."""
    runs = [r for r in reading.records if isinstance(r, Measurement) and r.metric == run_metric]
    heard = {run.node for run in runs}
    starts = {run.line for run in runs}
    if not runs:
        return reading
    if "" in heard:
        return _with_failed_tasks(reading, run_metric, _failed_tasks(document, starts))
    spoke, troubled = _others(document, starts)
    expected = dict.fromkeys((*spoke, *troubled, *document.hints.watched_names))
    names = NodeNames((*heard, *expected))
    present = {host for node in heard for host in names.hosts(node)}
    missing = [node for node in expected if present.isdisjoint(names.hosts(node))]
    failed = [node for node in missing if node in troubled]
    warnings = _warnings(failed, missing, count_nodes(heard), document.hints.nodes or 0)
    reading = replace(reading, warnings=(*warnings, *reading.warnings))
    return _failing(reading, run_metric, [(node, troubled[node]) for node in failed])


def _failing(reading: Reading, run_metric: str, failures: list[tuple[str, int]]) -> Reading:
    if not failures:
        return reading
    verdicts = (
        Measurement(metric=run_metric, outcome=Outcome.FAILED, node=node, line=line)
        for node, line in failures
    )
    return replace(
        reading,
        summary=reading.summary | dict.fromkeys(reading.summary.keys() & {"completed"}, False),
        records=(*reading.records, *verdicts),
        complete=False,
    )


def _with_failed_tasks(reading: Reading, run_metric: str, lines: list[int]) -> Reading:
    notes = [
        msg("roll.task_failed", "A task could not run the tool: see line {line}.", line=line)
        for line in lines[:_NAMES_SHOWN]
    ]
    reading = replace(reading, warnings=(*notes, *reading.warnings))
    return _failing(reading, run_metric, [("", line) for line in lines])


def _failed_tasks(document: Document, starts: set[int | None]) -> list[int]:
    """Where each task gave up that was launched beside the tool's runs, and began none."""
    found: list[int] = []
    for _, lines in groupby(document.lines(), key=lambda line: line.command):
        said: Counter[str] = Counter()
        ran: set[str] = set()
        complaints: dict[str, int] = {}
        for line in lines:
            if ended := _TASK_ENDED.match(line.text):
                for task in hosts(f"[{ended[1]}]"):
                    complaints.setdefault(task, line.number)
            elif line.task:
                said[line.task] += 1
                if line.number in starts:
                    ran.add(line.task)
                elif said[line.task] <= _LONGEST_COMPLAINT and _TROUBLE.search(line.text):
                    complaints.setdefault(line.task, line.number)
        silent = complaints.keys() - ran if ran else ()
        found += sorted(complaints[task] for task in silent if said[task] <= _LONGEST_COMPLAINT)
    return found


def _others(document: Document, starts: set[int | None]) -> tuple[list[str], dict[str, int]]:
    """The nodes that the tool's commands reached, and the line at which any of them gave up."""
    spoke: list[str] = []
    troubled: dict[str, int] = {}
    said: Counter[str] = Counter()
    complaints: dict[str, int] = {}
    dropped: dict[str, int] = {}
    ours = False

    def close() -> None:
        if ours:
            spoke.extend(said)
            troubled.update(dropped)
            troubled.update(
                {n: at for n, at in complaints.items() if said[n] <= _LONGEST_COMPLAINT}
            )

    for line in document.lines():
        if line.command:
            close()
            said, complaints, dropped, ours = Counter(), {}, {}, False
            continue
        ours |= line.number in starts
        whole = f"{line.node}: {line.text}" if line.node in ("clush", "srun", "ssh") else line.text
        if lost := _LAUNCHER.match(whole):
            dropped.setdefault(lost[1] or lost[2], line.number)
        elif line.node:
            said[line.node] += 1
            if said[line.node] <= _LONGEST_COMPLAINT and _TROUBLE.search(line.text):
                complaints.setdefault(line.node, line.number)
    close()
    return spoke, troubled


def _warnings(failed: list[str], missing: list[str], heard: int, stated: int) -> list[Message]:
    warnings = []
    if failed:
        warnings.append(
            msg(
                "roll.failed",
                "The tool could not run on these nodes ({count:,} in all): {nodes}.",
                count=len(failed),
                nodes=failed[:_NAMES_SHOWN],
            )
        )
    if absent := [node for node in missing if node not in failed]:
        warnings.append(
            msg(
                "roll.absent",
                "These nodes gave no result ({count:,} in all): {nodes}.",
                count=len(absent),
                nodes=absent[:_NAMES_SHOWN],
            )
        )
    if 1 < heard < stated - len(missing):
        warnings.append(
            msg(
                "roll.short",
                "The file is said to cover {stated:,} nodes, but only {heard:,} gave a result.",
                stated=stated,
                heard=heard,
            )
        )
    return warnings

"""fio, run locally or as client and servers: what each group of jobs reached, and its verdict."""

import re
from typing import Any

from clustervet.i18n.messages import Message, msg
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.hardware.identity import count_nodes
from ratings.kit.commands import ALL_NODES
from ratings.readers.fio_jobs import ENTRY, JOB, Entry, Invocation, Text, json_invocations
from ratings.readers.roll_call import call_roll
from ratings.readers.shared import known
from ratings.records import Measurement, Observed, Outcome

_RATES = (
    "read_mib_per_s",
    "read_iops",
    "write_mib_per_s",
    "write_iops",
    "mixed_mib_per_s",
    "mixed_iops",
)
_DIED = re.compile(
    r"fio: pid=\d+, got signal=|client <[^>]*>: exited with error|fio: .* forcefully"
)
_STOPPED = "fio: terminating on signal"


def _totals(group: list[Entry]) -> dict[str, float]:
    rates = {key: sum(entry.rates.get(key, 0) for entry in group) for key in _RATES}
    p99 = max((latency for entry in group for latency in entry.p99_us), default=0)
    return {key: value for key, value in (rates | {"clat_p99_us": p99}).items() if value}


def _says_nothing(invocation: Invocation, group: list[Entry]) -> bool:
    return invocation.stopped or any(entry.no_storage for entry in group)


def _outcome(invocation: Invocation, group: list[Entry]) -> Outcome:
    if invocation.died or any(entry.failed for entry in group):
        return Outcome.FAILED
    if not invocation.finished or _says_nothing(invocation, group):
        return Outcome.UNKNOWN
    return Outcome.PASSED if any(entry.rates for entry in group) else Outcome.FAILED


def _measurements(invocation: Invocation, number: int, hints: Hints) -> list[Measurement]:
    measurements = []
    for group in invocation.groups() or [[]]:
        patterns = {e.mode and ("random" if "rand" in e.mode else "sequential") for e in group}
        sizes = {entry.block_bytes for entry in group}
        clients = {entry.client for entry in group if entry.client}
        labels: dict[str, str | int | float] = known(
            pattern=(patterns.pop() or None) if len(patterns) == 1 else None,
            block_bytes=sizes.pop() if len(sizes) == 1 else None,
            storage_tier=hints.storage_tier,
            clients=len(clients) or 1,
            run=number,
        )
        shared: dict[str, Any] = {
            "labels": labels,
            "node": "" if clients else invocation.node or hints.node or "",
            "nodes": count_nodes(host for host, _ in clients) or None,
            "line": group[0].line if group else invocation.line,
        }
        outcome = _outcome(invocation, group)
        measurements.append(Measurement(metric="fio.run", outcome=outcome, **shared))
        if _says_nothing(invocation, group):
            continue
        if not invocation.finished and group and (clients or group[-1] is invocation.entries[-1]):
            # More of this group's jobs may be missing, and a short sum would be graded as slow.
            continue
        if seconds := max((entry.seconds for entry in group), default=0):
            labels = shared["labels"] = labels | {"seconds": seconds}
        if any(entry.identity.endswith(ALL_NODES) for entry in group):
            shared["labels"] = labels | {"load": "all nodes"}
        measurements += [
            Measurement(metric=f"fio.{key}", value=value, **shared)
            for key, value in _totals(group).items()
        ]
    return measurements


def _invocations(document: Document) -> list[Invocation]:
    hosts: dict[str, Text] = {}
    for line in document.lines():
        if not line.command:
            hosts.setdefault(line.stream, Text()).feed(line)
    printed = [invocation for host in hosts.values() for invocation in host.invocations]
    if not _find_json(document):
        return printed
    written = json_invocations(document)
    # Servers announce their jobs as text before the JSON.
    printed = [invocation for invocation in printed if invocation.entries]
    if not written and not printed:
        raise document.refusal(msg("fio.cut_json", "fio's JSON is cut off or damaged"))
    opened = [line.number for line in document.lines_with('"fio version"')]
    whole = sum("fio version" in data for _, data in document.json_values)
    if len(opened) > whole + sum(not invocation.finished for invocation in written):
        written.append(Invocation(opened[-1]))
    return sorted(printed + written, key=lambda invocation: invocation.line)


def _note_signals(document: Document, invocations: list[Invocation]) -> None:
    """fio tells of a signal before its report, and still prints err= 0."""
    for line in document.lines_with("fio: ", "exited with error"):
        died, stopped = bool(_DIED.search(line.text)), _STOPPED in line.text
        own = [
            each for each in invocations if each.stream in ("", line.stream) and (died or stopped)
        ]
        later = (each for each in own if not each.entries or each.entries[-1].line > line.number)
        if struck := next(later, own[-1] if own else None):
            struck.died |= died and not struck.stopped
            struck.stopped |= stopped


def _warnings(invocations: list[Invocation], measurements: list[Measurement]) -> list[Message]:
    idle = {e.line for each in invocations for e in each.entries if e.no_storage}
    warnings = []
    for run in measurements:
        if run.outcome is Outcome.FAILED:
            warnings.append(
                msg("fio.failed", "The job at line {line} failed or did no work.", line=run.line)
            )
        elif run.outcome is Outcome.UNKNOWN and run.line in idle:
            warnings.append(
                msg("fio.no_storage", "The job at line {line} touched no storage.", line=run.line)
            )
        elif run.outcome is Outcome.UNKNOWN:
            warnings.append(
                msg("fio.unfinished", "The job at line {line} was cut off.", line=run.line)
            )
    return warnings


def _read(document: Document) -> Reading:
    invocations = _invocations(document)
    _note_signals(document, invocations)
    totals = [_totals(group) for invocation in invocations for group in invocation.groups()]
    best = {key: max((t[key] for t in totals if key in t), default=None) for key in _RATES}
    entries = [entry for invocation in invocations for entry in invocation.entries]
    measurements = [
        measurement
        for number, invocation in enumerate(invocations, 1)
        for measurement in _measurements(invocation, number, document.hints)
    ]
    warnings = _warnings(invocations, measurements)
    summary: dict[str, Any] = known(
        job_entries=len(entries),
        **best,
        worst_clat_p99_us=max((p99 for entry in entries for p99 in entry.p99_us), default=None),
        had_error=any(entry.failed for entry in entries) if entries else None,
    )
    observed = Observed(
        tested_on=min((run.day for run in invocations if run.day), default=None),
        nodes=max((run.nodes for run in measurements if run.nodes), default=None),
    )
    reading = Reading(
        format=READER.format,
        summary=summary,
        records=(observed, *measurements),
        warnings=tuple(warnings[:20]),
        complete=not warnings,
    )
    return call_roll(document, reading, "fio.run")


_find_json = signature(r'"fio version" ?:')
METRICS = {
    # Labels: pattern (sequential or random), block_bytes, storage_tier, clients, run, and
    # on figures from JSON, seconds and load (where the kit ran it on all nodes at once).
    "fio.read_mib_per_s": Metric(msg("metric.fio_read", "Storage read throughput"), "MiB/s"),
    "fio.write_mib_per_s": Metric(msg("metric.fio_write", "Storage write throughput"), "MiB/s"),
    "fio.read_iops": Metric(msg("metric.fio_read_iops", "Storage read operations"), "IOPS"),
    "fio.write_iops": Metric(msg("metric.fio_write_iops", "Storage write operations"), "IOPS"),
    "fio.mixed_mib_per_s": Metric(msg("metric.fio_mixed", "Storage mixed throughput"), "MiB/s"),
    "fio.mixed_iops": Metric(msg("metric.fio_mixed_iops", "Storage mixed operations"), "IOPS"),
    "fio.clat_p99_us": Metric(msg("metric.fio_p99", "Storage latency, 99th percentile"), "µs"),
    "fio.run": Metric(msg("metric.fio_run", "Storage test run")),
}

READER = Reader(
    format="fio",
    produced_by="`fio --output-format=json jobs.fio`. Plain text and client/server runs also work",
    gives=(
        "Throughput, IOPS and 99th-percentile completion latency for each group of jobs, with its "
        "access pattern and block size"
    ),
    metrics=METRICS,
    find=signature(rf'"fio version" ?:|{ENTRY.pattern}|{JOB.pattern}'),
    read=_read,
    version=5,
)

"""fio 2 and 3, as text or JSON, run locally or as client and servers."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import chain, repeat
from typing import Any

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.hints import Hints
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.hardware.identity import count_nodes
from ratings.readers.shared import dig, known, quantity
from ratings.records import Measurement, Observed, Outcome

_RATES = ("read_mib_per_s", "read_iops", "write_mib_per_s", "write_iops")
_TOTAL = "All clients"
_JOB = re.compile(r"\(g=(\d{1,6})\): rw=(\w+), bs=(?:\(R\) )?([\w.]+)-([\w.]+)")
_ENTRY = re.compile(r"\(groupid=(\d{1,6}), jobs=\d+\): err= ?(-?\d{1,6})")
_DIRECTION = re.compile(r" *+(read|write|trim) ?: (?:IOPS|io)=")
_BANDWIDTH = re.compile(r"\b(?:BW|bw)= ?([\d.]+) ?([KkMGT]?)(i?)B/s")
_IOPS = re.compile(r"\b(?:IOPS|iops)= ?([\d.]+)([kKM]?)")
_PERCENTILES = re.compile(r"\b([cs]?lat) percentiles \(([num])sec\)")
_P99 = re.compile(r"\b99\.0+th=\[ *(\d{1,18})\]")
_MICROSECONDS = {"n": 1e-3, "u": 1.0, "m": 1e3}


@dataclass
class _Entry:
    line: int
    group: int
    failed: bool
    #: Tells a later report on the same job from a report on another.
    identity: str = ""
    mode: str = ""
    block_bytes: int | None = None
    client: tuple[str, str] | None = None
    rates: dict[str, float] = field(default_factory=dict)
    p99_us: list[float] = field(default_factory=list)


@dataclass
class _Invocation:
    line: int
    node: str = ""
    finished: bool = False
    day: date | None = None
    entries: list[_Entry] = field(default_factory=list)

    def groups(self) -> list[list[_Entry]]:
        groups: dict[int, list[_Entry]] = {}
        for entry in self.entries:
            groups.setdefault(entry.group, []).append(entry)
        return list(groups.values())


class _Text:
    """The invocations that one host printed."""

    def __init__(self) -> None:
        self.invocations: list[_Invocation] = []
        self._jobs: dict[int, set[tuple[str, int | None]]] = {}
        self._entry: _Entry | None = None
        self._direction = ""
        self._latency_scale: float | None = None

    def feed(self, line: Line) -> None:
        text = line.text
        if job := _JOB.search(text):
            if not self.invocations or self.invocations[-1].entries:
                self._open(line)
            size = _bytes(job[3]) if job[3] == job[4] else None
            self._jobs.setdefault(int(job[1]), set()).add((job[2], size))
        elif entry := _ENTRY.search(text):
            self._start_entry(line, entry)
        elif "Run status group" in text and self.invocations:
            self.invocations[-1].finished = True
            self._entry = None
        elif self._entry:
            self._detail(self._entry, text)

    def _open(self, line: Line) -> None:
        self.invocations.append(_Invocation(line.number, line.node))
        self._jobs = {}

    def _start_entry(self, line: Line, match: re.Match[str]) -> None:
        self._entry, self._direction = None, ""
        if _TOTAL in line.text:
            for invocation in self.invocations[-1:]:
                invocation.finished = True
            return
        pid = re.search(r"pid=\d+", line.text)
        identity = f"{match[1]} {pid[0] if pid else line.number}"
        if not self.invocations:
            self._open(line)
        elif (last := self.invocations[-1]).finished:
            # --status-interval reports the same processes again.
            if last.entries and last.entries[0].identity == identity:
                last.entries, last.finished = [], False
            else:
                self._open(line)
        jobs = self._jobs.get(int(match[1]), set())
        mode, size = next(iter(jobs)) if len(jobs) == 1 else ("", None)
        self._entry = _Entry(line.number, int(match[1]), int(match[2]) != 0, identity, mode, size)
        self.invocations[-1].entries.append(self._entry)
        self.invocations[-1].day = _printed_day(line.text)

    def _detail(self, entry: _Entry, text: str) -> None:
        if direction := _DIRECTION.match(text):
            self._direction, self._latency_scale = direction[1], None
            bandwidth, iops = _BANDWIDTH.search(text), _IOPS.search(text)
            if bandwidth and iops and self._direction != "trim":
                number, prefix, binary = bandwidth.groups()
                # Version 2 writes KB for KiB.
                base = 1024 if binary or "bw=" in text else 1000
                size = float(number) * base ** " KMGT".index(prefix.upper() or " ")
                count = float(iops[1]) * 1000 ** " KM".index(iops[2].upper() or " ")
                entry.rates[f"{self._direction}_mib_per_s"] = size / 2**20
                entry.rates[f"{self._direction}_iops"] = count
        elif "percentiles" in text:
            block = _PERCENTILES.search(text)
            completion = block and block[1] == "clat" and self._direction in {"read", "write"}
            self._latency_scale = _MICROSECONDS[block[2]] if block and completion else None
        elif self._latency_scale and (p99 := _P99.search(text)):
            entry.p99_us.append(int(p99[1]) * self._latency_scale)


def _bytes(size: object) -> int | None:
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)([kmg]?)i?b?", str(size).strip().lower())
    return round(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")) if match else None


def _printed_day(text: str) -> date | None:
    try:
        printed = " ".join(text.split()[-4:])
        return datetime.strptime(printed, "%b %d %H:%M:%S %Y").replace(tzinfo=UTC).date()
    except ValueError:
        return None


def _json_entry(line: int, job: dict[str, Any], shared: dict[str, Any]) -> _Entry:
    options = shared | (job.get("job options") or {})
    entry = _Entry(line, int(job.get("groupid", 0)), bool(job.get("error")), str(job["jobname"]))
    entry.mode = str(options.get("rw") or options.get("readwrite") or "")
    entry.block_bytes = _bytes(options.get("bs") or options.get("blocksize"))
    if "hostname" in job:
        entry.client = (str(job["hostname"]), str(job.get("port")))
    for direction in ("read", "write"):
        result = job.get(direction)
        kib, iops = quantity(dig(result, "bw")), quantity(dig(result, "iops"))
        rate = quantity(dig(result, "bw_bytes")) or (kib or 0) * 1024
        if not rate or iops is None:
            continue
        entry.rates |= {f"{direction}_mib_per_s": rate / 2**20, f"{direction}_iops": iops}
        for key, scale in (("clat_ns", 1000), ("clat", 1)):
            percentiles = dig(result, key, "percentile") or {}
            entry.p99_us += [
                latency / scale
                for rank, value in percentiles.items()
                if quantity(rank) == 99 and (latency := quantity(value))
            ]
    return entry


def _job_lines(document: Document, starts: list[int]) -> dict[int, list[int]]:
    """The lines that name a job, by the first line of their report."""
    begun = set(starts)
    current: dict[str, int] = {}
    found: dict[int, list[int]] = {}
    for line in document.lines():
        if line.number in begun:
            current[line.node] = line.number
        if line.node in current and '"jobname"' in line.text:
            found.setdefault(current[line.node], []).append(line.number)
    return found


def _json_invocations(document: Document) -> list[_Invocation]:
    reports = [(line, data, True) for line, data in document.json_values]
    # A job's `read` and `write` lie within the report, its list of jobs and the job.
    reports += [(line, data, False) for line, data in document.cut_json_values(depth=3)]
    reports = [report for report in reports if "fio version" in report[1]]
    job_lines = _job_lines(document, [line for line, _, _ in reports])
    invocations: list[_Invocation] = []
    previous: tuple[list[str], float] = ([], 0)
    for line, data, whole in sorted(reports, key=lambda report: not report[2]):
        listed = data.get("jobs") or data.get("client_stats") or ()
        lines = chain(job_lines.get(line, ()), repeat(line))
        jobs = [(at, j) for j, at in zip(listed, lines, strict=False) if j["jobname"] != _TOTAL]
        shared = data.get("global options")
        entries = [_json_entry(at, j, shared if isinstance(shared, dict) else {}) for at, j in jobs]
        names = [entry.identity for entry in entries]
        now = (quantity(data.get("timestamp_ms")) or 0) / 1000 or quantity(data.get("timestamp"))
        # A run that began before the last report was printed is that report's own run.
        again = now and now - _seconds_running([job for _, job in jobs]) < previous[1] < now
        if not whole and (again or not any(entry.rates or entry.failed for entry in entries)):
            continue
        if again and names == previous[0]:
            invocations.pop()
        day = datetime.fromtimestamp(now, UTC).date() if now else None
        invocations.append(_Invocation(line, finished=whole, day=day, entries=entries))
        previous = (names, now or 0)
    return invocations


def _seconds_running(jobs: list[dict[str, Any]]) -> float:
    runtimes = [quantity(dig(j, way, "runtime")) or 0 for j in jobs for way in ("read", "write")]
    # `elapsed` covers earlier groups too, but is rounded up by as much as two seconds.
    elapsed = [(quantity(job.get("elapsed")) or 0) - 2 for job in jobs]
    return max([0, *elapsed, *(runtime / 1000 for runtime in runtimes)])


def _totals(group: list[_Entry]) -> dict[str, float]:
    rates = {key: sum(entry.rates.get(key, 0) for entry in group) for key in _RATES}
    p99 = max((latency for entry in group for latency in entry.p99_us), default=0)
    return {key: value for key, value in (rates | {"clat_p99_us": p99}).items() if value}


def _outcome(invocation: _Invocation, group: list[_Entry]) -> Outcome:
    if any(entry.failed for entry in group):
        return Outcome.FAILED
    if not invocation.finished:
        return Outcome.UNKNOWN
    return Outcome.PASSED if any(entry.rates for entry in group) else Outcome.FAILED


def _measurements(invocation: _Invocation, number: int, hints: Hints) -> list[Measurement]:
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
        if not invocation.finished and group and (clients or group[-1] is invocation.entries[-1]):
            # More of this group's jobs may be missing, and a short sum would be graded as slow.
            continue
        measurements += [
            Measurement(metric=f"fio.{key}", value=value, **shared)
            for key, value in _totals(group).items()
        ]
    return measurements


def _invocations(document: Document) -> list[_Invocation]:
    hosts: dict[str, _Text] = {}
    for line in document.lines():
        if not line.command:
            hosts.setdefault(line.node, _Text()).feed(line)
    printed = [invocation for host in hosts.values() for invocation in host.invocations]
    if not _find_json(document):
        return printed
    written = _json_invocations(document)
    # Servers announce their jobs as text before the JSON.
    printed = [invocation for invocation in printed if invocation.entries]
    if not written and not printed:
        raise document.refusal(msg("fio.cut_json", "fio's JSON is cut off or damaged"))
    opened = [line.number for line in document.lines_with('"fio version"')]
    whole = sum("fio version" in data for _, data in document.json_values)
    if len(opened) > whole + sum(not invocation.finished for invocation in written):
        written.append(_Invocation(opened[-1]))
    return sorted(printed + written, key=lambda invocation: invocation.line)


def _read(document: Document) -> Reading:
    invocations = _invocations(document)
    totals = [_totals(group) for invocation in invocations for group in invocation.groups()]
    best = {key: max((t[key] for t in totals if key in t), default=None) for key in _RATES}
    entries = [entry for invocation in invocations for entry in invocation.entries]
    measurements = [
        measurement
        for number, invocation in enumerate(invocations, 1)
        for measurement in _measurements(invocation, number, document.hints)
    ]
    warnings = [
        msg("fio.failed", "The job at line {line} failed or did no work.", line=run.line)
        if run.outcome is Outcome.FAILED
        else msg("fio.unfinished", "The job at line {line} was cut off.", line=run.line)
        for run in measurements
        if run.outcome in {Outcome.FAILED, Outcome.UNKNOWN}
    ]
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
    return Reading(
        format=READER.format,
        summary=summary,
        records=(observed, *measurements),
        warnings=tuple(warnings[:20]),
        complete=not warnings,
    )


_find_json = signature(r'"fio version" ?:')
METRICS = {
    # Labels: pattern (sequential or random), block_bytes, storage_tier, clients, run.
    "fio.read_mib_per_s": Metric(msg("metric.fio_read", "Storage read throughput"), "MiB/s"),
    "fio.write_mib_per_s": Metric(msg("metric.fio_write", "Storage write throughput"), "MiB/s"),
    "fio.read_iops": Metric(msg("metric.fio_read_iops", "Storage read operations"), "IOPS"),
    "fio.write_iops": Metric(msg("metric.fio_write_iops", "Storage write operations"), "IOPS"),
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
    find=signature(rf'"fio version" ?:|{_ENTRY.pattern}|{_JOB.pattern}'),
    read=_read,
    version=2,
)

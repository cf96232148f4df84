"""The jobs of each invocation of fio 2 or 3, from its text or its JSON."""

import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import chain, repeat
from typing import Any

from clustervet.intake.document import Document
from clustervet.intake.unwrap import Line
from ratings.readers.shared import dig, quantity

_TOTAL = "All clients"
JOB = re.compile(r"\(g=(\d{1,6})\): rw=(\w+), bs=(?:\(R\) )?([\w.]+)-([\w.]+)")
ENTRY = re.compile(r"\(groupid=(\d{1,6}), jobs=\d+\): err= ?(-?\d{1,6})")
_DIRECTION = re.compile(r" *+(read|write|trim|mixed) ?: (?:IOPS|io)=")
_BANDWIDTH = re.compile(r"\b(?:BW|bw)= ?([\d.]+) ?([KkMGT]?)(i?)B/s")
_IOPS = re.compile(r"\b(?:IOPS|iops)= ?([\d.]+)([kKM]?)")
_PERCENTILES = re.compile(r"\b([cs]?lat) percentiles \(([num])sec\)")
_P99 = re.compile(r"\b99\.0+th=\[ *(\d{1,18})\]")
_NO_STORAGE = re.compile(
    r"ioengine=(?:null|cpuio|net\w*)\b|(?:filename|directory)=/dev/(?:null|zero|shm)"
)
_MICROSECONDS = {"n": 1e-3, "u": 1.0, "m": 1e3}


@dataclass
class Entry:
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
    no_storage: bool = False
    seconds: float = 0

    def add(self, direction: str, mib_per_s: float, iops: float) -> None:
        """A unified report says "mixed" even of a job that only reads or only writes."""
        if direction == "mixed":
            if self.rates:
                return
            direction = {"read": "read", "write": "write"}.get(
                self.mode.removeprefix("rand"), "mixed"
            )
        self.rates |= {f"{direction}_mib_per_s": mib_per_s, f"{direction}_iops": iops}


@dataclass
class Invocation:
    line: int
    node: str = ""
    stream: str = ""
    finished: bool = False
    died: bool = False
    #: A signal ended it early, and fio reports such a burst as if it were whole.
    stopped: bool = False
    day: date | None = None
    entries: list[Entry] = field(default_factory=list)

    def groups(self) -> list[list[Entry]]:
        groups: dict[int, list[Entry]] = {}
        for entry in self.entries:
            groups.setdefault(entry.group, []).append(entry)
        return list(groups.values())


class Text:
    """The invocations that one host printed."""

    def __init__(self) -> None:
        self.invocations: list[Invocation] = []
        self._jobs: dict[int, set[tuple[str, int | None]]] = {}
        self._entry: Entry | None = None
        self._direction = ""
        self._latency_scale: float | None = None
        self._no_storage: set[int] = set()
        #: In a client's output: the servers that announced jobs, and the one that spoke last.
        self._servers: set[str] = set()
        self._server = ""

    def feed(self, line: Line) -> None:
        text = line.text
        if server := re.match(r"<([^<>\s]{1,100})> ?", text):
            self._server = server[1]
        if job := JOB.search(text):
            if not self.invocations or self.invocations[-1].entries:
                self._open(line)
            self._servers |= {server[1]} if server else set()
            if _NO_STORAGE.search(text):
                self._no_storage.add(int(job[1]))
            size = _bytes(job[3]) if job[3] == job[4] else None
            self._jobs.setdefault(int(job[1]), set()).add((job[2], size))
        elif entry := ENTRY.search(text):
            self._start_entry(line, entry)
        elif "Run status group" in text and self.invocations:
            self.invocations[-1].finished = True
            self._entry = None
        elif self._entry:
            self._detail(self._entry, text)

    def _open(self, line: Line) -> None:
        self.invocations.append(Invocation(line.number, line.node, line.stream))
        self._jobs, self._no_storage, self._servers = {}, set(), set()

    def _start_entry(self, line: Line, match: re.Match[str]) -> None:
        self._entry, self._direction = None, ""
        if _TOTAL in line.text:
            for invocation in self.invocations[-1:]:
                invocation.finished = True
            return
        pid = re.search(r"\bpid=\d+", line.text)
        identity = f"{match[1]} {pid[0] if pid else line.number}"
        if not self.invocations:
            self._open(line)
        elif len(self._servers) > 1:
            # Each server's report ends like a whole run's.
            last, identity = self.invocations[-1], f"{identity} {self._server}"
            last.entries = [each for each in last.entries if each.identity != identity]
            last.finished = False
        elif (last := self.invocations[-1]).finished:
            # --status-interval reports the same processes again.
            if last.entries and last.entries[0].identity == identity:
                last.entries, last.finished = [], False
            else:
                self._open(line)
        jobs = self._jobs.get(int(match[1]), set())
        mode, size = next(iter(jobs)) if len(jobs) == 1 else ("", None)
        self._entry = Entry(line.number, int(match[1]), int(match[2]) != 0, identity, mode, size)
        self._entry.no_storage = self._entry.group in self._no_storage
        self._entry.client = (self._server, "") if len(self._servers) > 1 else None
        self.invocations[-1].entries.append(self._entry)
        self.invocations[-1].day = _printed_day(line.text)

    def _detail(self, entry: Entry, text: str) -> None:
        if direction := _DIRECTION.match(text):
            self._direction, self._latency_scale = direction[1], None
            bandwidth, iops = _BANDWIDTH.search(text), _IOPS.search(text)
            if bandwidth and iops and self._direction != "trim":
                number, prefix, binary = bandwidth.groups()
                # Version 2 writes KB for KiB.
                base = 1024 if binary or "bw=" in text else 1000
                size = float(number) * base ** " KMGT".index(prefix.upper() or " ")
                count = float(iops[1]) * 1000 ** " KM".index(iops[2].upper() or " ")
                entry.add(self._direction, size / 2**20, count)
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


def _json_entry(line: int, job: dict[str, Any], shared: dict[str, Any]) -> Entry:
    options = shared | (job.get("job options") or {})
    entry = Entry(line, int(job.get("groupid", 0)), bool(job.get("error")), str(job["jobname"]))
    entry.mode = str(options.get("rw") or options.get("readwrite") or "")
    entry.block_bytes = _bytes(options.get("bs") or options.get("blocksize"))
    if "hostname" in job:
        entry.client = (str(job["hostname"]), str(job.get("port")))
    entry.no_storage = any(_NO_STORAGE.match(f"{key}={value}") for key, value in options.items())
    for direction in ("read", "write", "mixed"):
        result = job.get(direction)
        kib, iops = quantity(dig(result, "bw")), quantity(dig(result, "iops"))
        rate = quantity(dig(result, "bw_bytes")) or (kib or 0) * 1024
        if not rate or iops is None:
            continue
        entry.add(direction, rate / 2**20, iops)
        entry.seconds = max(entry.seconds, (quantity(dig(result, "runtime")) or 0) / 1000)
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
            current[line.stream] = line.number
        if line.stream in current and '"jobname"' in line.text:
            found.setdefault(current[line.stream], []).append(line.number)
    return found


def json_invocations(document: Document) -> list[Invocation]:
    reports = [(line, data, True) for line, data in document.json_values]
    # A job's `read` and `write` lie within the report, its list of jobs and the job.
    reports += [(line, data, False) for line, data in document.cut_json_values(depth=3)]
    reports = [report for report in reports if "fio version" in report[1]]
    job_lines = _job_lines(document, [line for line, _, _ in reports])
    openings = {each.number: each for each in document.lines_with("{")}
    streams: dict[str, list[Invocation]] = {}
    printed_at: dict[str, float] = {}
    for line, data, whole in sorted(reports, key=lambda report: not report[2]):
        listed = data.get("jobs") or data.get("client_stats") or ()
        lines = chain(job_lines.get(line, ()), repeat(line))
        jobs = [(at, j) for j, at in zip(listed, lines, strict=False) if j["jobname"] != _TOTAL]
        shared = data.get("global options")
        entries = [_json_entry(at, j, shared if isinstance(shared, dict) else {}) for at, j in jobs]
        at = openings.get(line) or Line(line, "")
        earlier, last = streams.setdefault(at.stream, []), printed_at.get(at.stream, 0)
        now = (quantity(data.get("timestamp_ms")) or 0) / 1000 or quantity(data.get("timestamp"))
        # A run that began before the last report was printed is that report's own run.
        again = earlier and now and now - _seconds_running([job for _, job in jobs]) < last < now
        if not whole and (again or not any(entry.rates or entry.failed for entry in entries)):
            continue
        if again and _identities(entries) == _identities(earlier[-1].entries):
            earlier.pop()
        day = datetime.fromtimestamp(now, UTC).date() if now else None
        earlier.append(Invocation(line, at.node, at.stream, whole, day=day, entries=entries))
        printed_at[at.stream] = now or 0
    return [invocation for each in streams.values() for invocation in each]


def _identities(entries: list[Entry]) -> list[str]:
    return [entry.identity for entry in entries]


def _seconds_running(jobs: list[dict[str, Any]]) -> float:
    runtimes = [quantity(dig(j, way, "runtime")) or 0 for j in jobs for way in ("read", "write")]
    # `elapsed` covers earlier groups too, but is rounded up by as much as two seconds.
    elapsed = [(quantity(job.get("elapsed")) or 0) - 2 for job in jobs]
    return max([0, *elapsed, *(runtime / 1000 for runtime in runtimes)])

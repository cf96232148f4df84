"""Kernel logs: NVIDIA's Xid and SXid errors, and the faults that come with neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader
from ratings.hardware.identity import count_nodes
from ratings.hardware.xid import xid_class
from ratings.kit.commands import DRILL_MARK
from ratings.readers.kernel_messages import HUMAN_STEP, KernelMessage, kernel_messages
from ratings.readers.kernel_signs import XID, Sign, other_sign, xid_sign
from ratings.readers.logs import Log
from ratings.readers.stamps import Clock, Stamp, host_of, stamp_of
from ratings.records import EventKind, Measurement
from ratings.reliability.events import BURST, RESPONSE

_DRIVER = re.compile(r"NVRM: |SXid \(|amdgpu \w{4}:")
_ADDRESS = re.compile(r"\b[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}(?::[0-9a-fA-F]{2})?\b")
_DMESG = r"(?:<\d>|kern {0,2}:\w{3,6} {0,3}: )?(?:\[ {0,6}\d{1,9}\.\d{6}\]|\[\w{2,4} \w{3,4} [ \d]\d [\d:]{8} \d{4}\]|[\d-]{10}T[\d:]{8},\d{6}[+-][\d:]{5}) "  # noqa: E501
# Each pattern starts with a literal, which is many times faster to search for.
_SIGNATURES = tuple(
    map(
        re.compile,
        (
            r" kernel: (?:\[ {0,6}\d{1,9}\.\d{6}\] |Linux version )",
            r"\] Linux version \d",
            r":\d\d(?:[.+-][\d:+-]{4,13}|Z)? [\w.-]{1,100} kernel: ",
            rf"\n{HUMAN_STEP.pattern}",
            rf"\n{_DMESG}.*\n{_DMESG}.*\n{_DMESG}",
        ),
    )
)
_SYSLOG = re.compile(r":\d\d(?:[.+-][\d:+-]{4,13}|Z)? [\w.-]{1,100} [\w.-]{1,40}\[\d{1,9}\]: ")
#: A kernel goes on printing with a dead GPU, so its other lines show nothing.
_SIGNS_OF_LIFE = {"Linux version ": "a boot", "NVRM: loading NVIDIA": "the driver's loading"}
_END_LINES = 200
_MOST_SIGNS = 20_000
#: A storm can run to millions of lines; a burst cites its first ones and its last.
_LINES_CITED = 1000
_NO_NODE = msg(
    "kernel.no_node", "The lines name no host. Supply the node's name (node) to get incidents."
)


@dataclass
class _Burst:
    kind: EventKind
    seconds: float
    at: datetime | None
    until: datetime | None = None
    causes: dict[str, None] = field(default_factory=dict)
    lines: list[int] = field(default_factory=list)

    def reaches(self, seconds: float) -> bool:
        return abs(seconds - self.seconds) <= BURST.total_seconds()

    def cite(self, line: int) -> None:
        self.lines[_LINES_CITED - 1 :] = [line]


@dataclass
class _Node:
    first_line: int
    #: Lines by "Xid" or "SXid" and code, and the first of each.
    counts: Counter[tuple[str, int]] = field(default_factory=Counter)
    firsts: dict[tuple[str, int], int] = field(default_factory=dict)
    lost: dict[str, int] = field(default_factory=dict)
    faults: list[_Burst] = field(default_factory=list)
    crashes: list[_Burst] = field(default_factory=list)


def _find(document: Document) -> int | None:
    starts = [line for pattern in _SIGNATURES if (line := document.find(pattern))]
    if not starts and (not document.large or document.find(_DRIVER) or document.find(_SYSLOG)):
        ours = (
            m for m in kernel_messages(document) if _DRIVER.search(m.text) or other_sign(m.text)
        )
        return next((message.line for message in ours), None)
    return min(starts, default=None)


def _read(document: Document) -> Reading:
    log = Log(document)
    opening = document.opening_text[:5000].split("\n")
    first_stamp = next(filter(None, map(stamp_of, opening)), None)
    clock = Clock(log, first_stamp)
    nodes: dict[str, _Node] = {}
    addresses: set[str] = set()
    last_address: defaultdict[str, str] = defaultdict(str)
    fallen, init_failures = False, 0
    # The drill's own table reports that fault, as an injected one.
    for message in (each for each in kernel_messages(document) if DRILL_MARK not in each.text):
        node = nodes.setdefault(message.node, _Node(message.line))
        if address := _ADDRESS.search(message.text[:80].partition("(PCI ID")[0]):
            last_address[message.node] = address[0].lower()
        sign = None
        if xid := XID.search(message.text):
            key = xid[1].removeprefix("NVRM: "), int(xid[3])
            node.counts[key] += 1
            node.firsts.setdefault(key, message.line)
            if key[0] == "Xid":
                addresses.add(xid[2].split(" ")[0].removeprefix("PCI:").lower())
            sign = xid_sign(xid)
        if "fallen off the bus" in message.text:
            fallen, sign = True, Sign(EventKind.GPU_LOST, sign.cause if sign else "")
        elif "RmInitAdapter failed" in message.text:
            init_failures += 1
            sign = Sign(EventKind.GPU_LOST, "RmInitAdapter failed")
        elif sign is None:
            sign = other_sign(message.text)
        if sign is not None:
            if sign.kind is EventKind.GPU_LOST:
                node.lost.setdefault(last_address[message.node], message.line)
            _note(node, sign, message, clock)

    _add_events(nodes, log)
    _add_signs_of_life(document, log, first_stamp)
    counts = sum((node.counts for node in nodes.values()), Counter[tuple[str, int]]())
    summary = {
        "xid_lines": sum(count for (tool, _), count in counts.items() if tool == "Xid"),
        "xid_codes": sorted(code for tool, code in counts if tool == "Xid"),
        "xid_gpu_count": len(addresses),
        "sxid_lines": sum(count for (tool, _), count in counts.items() if tool == "SXid"),
        "sxid_codes": sorted(code for tool, code in counts if tool == "SXid"),
        "fallen_off_bus": fallen,
        "rm_init_failures": init_failures,
    }
    quiet = {next(filter(None, map(host_of, opening)), document.hints.node or ""): _Node(1)}
    measurements = [m for each in (nodes or quiet).items() for m in _measurements(*each)]
    period = log.within(_times_shown(document, first_stamp))
    return log.reading(
        READER.format,
        summary,
        measurements,
        shows_downtime=False,
        period=period,
        nodes_heard=_hosts_heard(document, nodes),
    )


def _ends(document: Document) -> list[str]:
    rows = (
        document.opening_text.split("\n")[:_END_LINES],
        document.closing_text.split("\n")[-_END_LINES:],
    )
    return [row[:300] for part in rows for row in part]


def _times_shown(document: Document, first: Stamp | None) -> Iterator[datetime | None]:
    """Those at the two ends of the log, which is all that it shows of the time that it covers."""
    for stamp in filter(None, map(stamp_of, _ends(document))) if document.hints.watched else ():
        yield Clock(Log(document), first).place(stamp, "")
    if first and (taken := document.hints.captured_at):
        # A healthy kernel may be silent for days, up to the moment when its log was taken.
        yield Log(document).after(taken, 0, _NO_NODE)


def _hosts_heard(document: Document, nodes: dict[str, _Node]) -> int | None:
    """A log that was searched for faults names only faulty hosts. One with a boot names all."""
    booted = any("Linux version " in row for row in _ends(document))
    if not booted or document.large:
        return None
    hosts = {*nodes, *(host_of(line.text[:300]) or line.node for line in document.lines())}
    return max(count_nodes(hosts), 1)


def _add_events(nodes: dict[str, _Node], log: Log) -> None:
    for name, node in nodes.items():
        for burst in (*node.faults, *node.crashes):
            if not name:
                log.lacks(_NO_NODE)
                continue
            cause = "; ".join(cause for cause in burst.causes if cause)
            if "" in burst.causes or "Xid 79" in burst.causes:
                cause = "; ".join(filter(None, (cause, "GPU has fallen off the bus")))
            log.add(burst.kind, burst.at, *burst.lines, until=burst.until, node=name, cause=cause)


def _add_signs_of_life(document: Document, log: Log, first: Stamp | None) -> None:
    # On a log of its own, since a boot that cannot be placed is no fault left out.
    clock = Clock(Log(document), first)
    for line in islice(document.lines_with(*_SIGNS_OF_LIFE), _MOST_SIGNS):
        words = next((words for words in _SIGNS_OF_LIFE if words in line.text), "")
        if line.command or not words:
            continue
        prefix = line.text if '"MESSAGE"' in line.text else line.text.partition(words)[0]
        node = host_of(prefix) or line.node or document.hints.node
        if node and (at := clock.place(stamp_of(prefix), node)):
            log.add_sign_of_life(at, line.number, node=node, cause=_SIGNS_OF_LIFE[words])


def _note(node: _Node, sign: Sign, message: KernelMessage, clock: Clock) -> None:
    seconds = message.stamp.seconds if message.stamp else 0.0
    if sign.kind is None:
        latest = (*node.faults[-1:], *node.crashes[-1:])
        if cited := next((burst for burst in latest if burst.reaches(seconds)), None):
            cited.cite(message.line)
        return
    bursts = node.crashes if sign.kind is EventKind.APPLICATION else node.faults
    at = clock.place(message.stamp, message.node)
    if not bursts or not bursts[-1].reaches(seconds) or (at is None) != (bursts[-1].at is None):
        bursts.append(_Burst(sign.kind, seconds, at, at))
    burst = bursts[-1]
    burst.seconds = seconds
    if at and burst.at and burst.until:
        burst.at, burst.until = min(burst.at, at), max(burst.until, at)
    if sign.kind is EventKind.GPU_LOST:
        burst.kind = sign.kind
    if len(burst.causes) < 8:
        burst.causes[sign.cause] = None
    burst.cite(message.line)


def _distinct_faults(bursts: list[_Burst]) -> int:
    count, lost, previous = 0, False, 0.0
    for burst in bursts:
        repeated = lost and 0 <= burst.seconds - previous <= RESPONSE.total_seconds()
        count += not repeated
        lost, previous = repeated or burst.kind is EventKind.GPU_LOST, burst.seconds
    return count


def _measurements(name: str, node: _Node) -> Iterator[Measurement]:
    yield Measurement(
        metric="kernel.faults",
        value=_distinct_faults(node.faults),
        node=name,
        line=node.faults[0].lines[0] if node.faults else node.first_line,
    )
    yield Measurement(
        metric="kernel.lost_gpus",
        value=len(node.lost),
        node=name,
        line=min(node.lost.values(), default=node.first_line),
    )
    for (tool, code), count in sorted(node.counts.items()):
        labels: dict[str, str | int | float] = {"code": code}
        if tool == "Xid":
            labels["class"] = xid_class(code) or "unknown"
        yield Measurement(
            metric=f"kernel.{tool.lower()}_lines",
            value=count,
            node=name,
            labels=labels,
            line=node.firsts[tool, code],
        )


METRICS = {
    # By node. Labels: code, class (as in xid-codes.csv, or "unknown").
    "kernel.xid_lines": Metric(msg("metric.kernel_xid", "Xid lines in the kernel log")),
    # By node. Labels: code.
    "kernel.sxid_lines": Metric(msg("metric.kernel_sxid", "NVSwitch SXid lines in the kernel log")),
    # By node. A burst of lines is one fault, and application errors are left out.
    "kernel.faults": Metric(msg("metric.kernel_faults", "Faults in the kernel log")),
    # By node: GPUs that fell off the bus or failed to initialise, with or without an Xid.
    "kernel.lost_gpus": Metric(msg("metric.kernel_lost", "GPUs lost or not initialised")),
}

READER = Reader(
    format="kernel-log",
    produced_by="`journalctl _TRANSPORT=kernel --since DAY -o short-iso`. "
    "`dmesg` in any time format and syslog also work",
    gives=(
        "Xid and SXid errors, AMD GPU faults, GPUs that were lost or need a reset, and fatal "
        "PCIe, memory and adapter errors, as "
        "[incidents](incidents.md)"
    ),
    metrics=METRICS,
    find=_find,
    read=_read,
    version=3,
)

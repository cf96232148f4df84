"""The error counters of RDMA ports, from perfquery or from sysfs."""

import re
from dataclasses import dataclass, field

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, report
from ratings.records import Measurement, Outcome

_HEADING = r"# Port (?:extended )?counters: (Lid \d{1,6}|DR path [^(]{1,80}?) port (\d{1,3})"
_ROW = re.compile(r"\s*+(\w{1,50}):\.++(\d{1,20})\s*$")
_SYSFS = r"([\w.-]{1,64})/ports/(\d{1,3})/counters/(\w{1,50}): ?(\d{1,20})[ \t]*$"
#: Each counter's names in perfquery and in sysfs. Discards and waits show congestion, not faults.
_COUNTERS = {
    "link_downed": ("LinkDownedCounter", "LinkDowned", "link_downed"),
    "symbol_errors": ("SymbolErrorCounter", "SymbolErrors", "symbol_error"),
    "link_recoveries": ("LinkErrorRecoveryCounter", "LinkRecovers", "link_error_recovery"),
    "receive_errors": ("PortRcvErrors", "RcvErrors", "port_rcv_errors"),
    "integrity_errors": ("LocalLinkIntegrityErrors", "local_link_integrity_errors"),
}
_NAMES = {name: counter for counter, names in _COUNTERS.items() for name in names}


@dataclass
class _Port:
    line: int
    #: Each time that a counter was read, in order.
    readings: dict[str, list[int]] = field(default_factory=dict)

    @property
    def outcome(self) -> Outcome:
        """Counters run from the last reset, so only a rise between two readings dates an error."""
        if any(values[-1] > values[0] for values in self.readings.values()):
            return Outcome.FAILED
        if not self.readings.keys() >= {"link_downed", "symbol_errors"}:
            return Outcome.UNKNOWN
        # A link goes down once whenever its switch restarts.
        past = any(
            len(v) == 1 and v[0] > (name == "link_downed") for name, v in self.readings.items()
        )
        return Outcome.WARNING if past else Outcome.PASSED


@dataclass
class _Counters(Run):
    ports: dict[tuple[str, int], _Port] = field(default_factory=dict)
    current: _Port | None = None


def _feed(runs: list[_Counters], line: Line) -> None:
    sysfs = re.search(_SYSFS, line.text) if "/counters/" in line.text else None
    if named := sysfs or re.search(_HEADING, line.text):
        run = runs[-1] if runs else begin(runs, _Counters, line)
        run.current = run.ports.setdefault((named[1], int(named[2])), _Port(line.number))
    row = sysfs or _ROW.match(line.text)
    if row and runs and (port := runs[-1].current) and (counter := _NAMES.get(row.groups()[-2])):
        port.readings.setdefault(counter, []).append(int(row.groups()[-1]))


def _joined(runs: list[_Counters]) -> list[_Counters]:
    """The readings before and after a load come from two commands."""
    by_node: dict[str, _Counters] = {}
    for run in runs:
        first = by_node.setdefault(run.stream, run)
        for key, port in run.ports.items() if first is not run else ():
            known = first.ports.setdefault(key, _Port(port.line))
            for name, values in port.readings.items():
                known.readings.setdefault(name, []).extend(values)
    return list(by_node.values())


def _outcome(run: _Counters) -> Outcome:
    whole = all(port.outcome is not Outcome.UNKNOWN for port in run.ports.values())
    return Outcome.PASSED if whole else Outcome.UNKNOWN


def _measurements(run: _Counters) -> list[Measurement]:
    found = [run.result("ib_counters.run", _outcome(run), {})]
    for (device, number), port in run.ports.items():
        labels: Labels = {"device": device, "port": number}
        found.append(run.result("ib_counters.port", port.outcome, labels, port.line))
        found += [
            run.result("ib_counters.count", values[-1], labels | {"counter": name}, port.line)
            for name, values in port.readings.items()
        ]
    return found


def _read(document: Document) -> Reading:
    runs = _joined(gather(document, _feed))
    ports = [port for run in runs for port in run.ports.values()]
    summary = {
        "ports": len(ports),
        **{
            name: [port.readings[name][-1] for port in ports if name in port.readings]
            for name in ("link_downed", "symbol_errors")
        },
    }
    found = [measurement for run in runs for measurement in _measurements(run)]
    return report(document, READER.format, [(run, _outcome(run)) for run in runs], summary, found)


METRICS = {
    "ib_counters.run": Metric(msg("metric.ib_counters_run", "Listing of port counters")),
    # Labels: device, port. Fails if errors rose between two readings; warns of those in one.
    "ib_counters.port": Metric(msg("metric.ib_counters_port", "RDMA port errors")),
    # Labels: device, port, counter. The last reading.
    "ib_counters.count": Metric(msg("metric.ib_counters_count", "RDMA port error counter")),
}

READER = Reader(
    format="ib-counters",
    produced_by=(
        "`perfquery`, or `grep -r . /sys/class/infiniband/*/ports/*/counters`, best before and "
        "after a load in one file"
    ),
    gives="Each port's link drops and errors, and whether they rose",
    metrics=METRICS,
    find=signature(f"{_HEADING}|/ports/\\d+/counters/\\w+: ?\\d"),
    read=_read,
    version=2,
)

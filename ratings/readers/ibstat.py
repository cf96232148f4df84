"""The RDMA ports of a node, as `ibstat`, `ibstatus` or `ibv_devinfo` lists them."""

import re
from dataclasses import dataclass, field

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, report
from ratings.readers.shared import known, quantity
from ratings.records import Measurement, Outcome

_ADAPTER_TEXT = r"^[ \t]*+(?:CA:? '([^'\n]{1,64})'|hca_id:[ \t]++(\S{1,64}))"
_ADAPTER = re.compile(_ADAPTER_TEXT)
_PORT = re.compile(r"\s*+(?:Port (\d{1,3}):|port:\s++(\d{1,3}))\s*+$")
_STATUS = r"Infiniband device '([^'\n]{1,64})' port (\d{1,3}) status:"
_PANIC = (
    r"ibpanic: \[\d+\] main: |^No IB devices found|Failed to get IB devices list"
    r"|Fatal error: +No devices"
)
_STATES = ("active", "down", "init", "initializing", "armed", "active_defer", "nop")
_LINK_LAYERS = {"infiniband": "InfiniBand", "ib": "InfiniBand", "ethernet": "Ethernet"}
_LANES = (1, 2, 4, 8, 12)


@dataclass
class _Port:
    line: int
    device: str
    number: int
    state: str | None = None
    link_layer: str | None = None
    rate: float | None = None
    lanes: int | None = None

    @property
    def outcome(self) -> Outcome:
        if self.state == "active":
            return Outcome.PASSED
        return Outcome.FAILED if self.state and self.link_layer == "InfiniBand" else Outcome.UNKNOWN


@dataclass
class _Listing(Run):
    #: Each adapter, with the number of ports that it says it has.
    adapters: dict[str, int] = field(default_factory=dict)
    device: str = ""
    ports: list[_Port] = field(default_factory=list)
    panicked: bool = False

    @property
    def outcome(self) -> Outcome:
        if self.panicked:
            return Outcome.FAILED
        listed = len(self.ports) >= sum(self.adapters.values())
        described = all(port.state and port.link_layer for port in self.ports)
        return Outcome.PASSED if listed and described else Outcome.UNKNOWN


def _feed(runs: list[_Listing], line: Line) -> None:
    if adapter := _ADAPTER.match(line.text):
        name = adapter[1] or adapter[2]
        run = runs[-1] if runs and name not in runs[-1].adapters else begin(runs, _Listing, line)
        run.adapters[name], run.device = 1, name
    elif status := re.search(_STATUS, line.text):
        name, number = status[1], int(status[2])
        again = not runs or any((p.device, p.number) == (name, number) for p in runs[-1].ports)
        run = begin(runs, _Listing, line) if again else runs[-1]
        run.adapters[name], run.device = 1, name
        run.ports.append(_Port(line.number, name, number))
    elif re.search(_PANIC, line.text):
        (runs[-1] if runs else begin(runs, _Listing, line)).panicked = True
    elif runs and runs[-1].device:
        run = runs[-1]
        key, _, value = (part.strip().lower() for part in line.text.partition(":"))
        if port := _PORT.match(line.text):
            run.ports.append(_Port(line.number, run.device, int(port[1] or port[2])))
        elif key in ("number of ports", "phys_port_cnt"):
            run.adapters[run.device] = int(quantity(value) or 1)
        elif value and run.ports and run.ports[-1].device == run.device:
            _describe(run.ports[-1], key, re.sub(r"^\d: (?=\w)", "", value).split()[0])


def _describe(port: _Port, key: str, word: str) -> None:
    """The first value stands, since another tool's output may follow with the same keys."""
    if key == "state" and word.removeprefix("port_") in _STATES:
        port.state = port.state or word.removeprefix("port_")
    elif key in ("link layer", "link_layer"):
        port.link_layer = port.link_layer or _LINK_LAYERS.get(word)
    elif key == "rate":
        port.rate = port.rate or quantity(word)
    elif key == "active_width":
        port.lanes = next((lanes for lanes in _LANES if word == f"{lanes}x"), None)
    elif key == "active_speed" and port.lanes and (speed := quantity(word)):
        port.rate = port.lanes * speed


def _measurements(run: _Listing) -> list[Measurement]:
    found = [run.result("ibstat.run", run.outcome, {})]
    for port in run.ports:
        labels: Labels = known(device=port.device, port=port.number, link_layer=port.link_layer)
        found.append(run.result("ibstat.port", port.outcome, labels, port.line))
        # The link layer comes last, so without it the rate may have been cut short.
        if port.state == "active" and port.rate and port.link_layer:
            found.append(run.result("ibstat.rate_gbit_per_s", port.rate, labels, port.line))
    return found


def _read(document: Document) -> Reading:
    runs = gather(document, _feed)
    ports = [port for run in runs for port in run.ports]
    active = [port for port in ports if port.state == "active"]
    rates = sorted({int(p.rate) if p.rate.is_integer() else p.rate for p in active if p.rate})
    summary = known(
        adapters=sum(len(run.adapters) for run in runs),
        ports=len(ports),
        ports_active=len(active),
        inactive_ports=sorted(
            {f"{p.device}/{p.number}" for p in ports if p.state not in (None, "active")}
        ),
        infiniband_ports=sum(port.link_layer == "InfiniBand" for port in ports),
        active_rates_gbps=rates if any(port.rate for port in ports) else None,
    )
    found = [measurement for run in runs for measurement in _measurements(run)]
    return report(document, READER.format, [(run, run.outcome) for run in runs], summary, found)


METRICS = {
    # Labels: device, port, link_layer (InfiniBand, Ethernet). A port passes when active, and fails
    # when it is InfiniBand and not active. An idle Ethernet port, often just unused, is unknown.
    "ibstat.port": Metric(msg("metric.ib_port", "RDMA port state")),
    # Active ports only.
    "ibstat.rate_gbit_per_s": Metric(msg("metric.ib_rate", "RDMA port rate"), "Gbit/s"),
    "ibstat.run": Metric(msg("metric.ibstat_run", "RDMA adapter listing")),
}

READER = Reader(
    format="ibstat",
    produced_by="`ibstat`, `ibstatus` or `ibv_devinfo -v`",
    gives="Each port's state, link layer and rate",
    metrics=METRICS,
    find=signature(f"{_ADAPTER_TEXT}|{_STATUS}|{_PANIC}"),
    read=_read,
    version=3,
)

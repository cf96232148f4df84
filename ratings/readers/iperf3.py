"""iperf3: the printed report of a client or server, `--json` and `--json-stream`."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from clustervet.intake.unwrap import Line
from ratings.readers.node_runs import Labels, Run, begin, gather, json_reports, printed_day, report
from ratings.readers.shared import dig, known, quantity, whole
from ratings.records import Measurement, Outcome

_OPENING = r"(Connecting to host|Accepted connection from) \S{1,255}, port \d"
_FIGURES = (
    r"(?<![\d.])(\d{1,9}\.\d\d)-(\d{1,9}\.\d\d) ++sec ++[\d.]{1,20} [KMGT]?Bytes ++"
    r"(\d{1,15}(?:\.\d{1,5})?) ([KMGT]?)(bits|Bytes)/sec"
)
_ROW = re.compile(_FIGURES)
_LOSS = re.compile(r" ms ++-?\d{1,15}/ *+\d{1,15} ++\(([\d.e+-]{1,12})%\)")
_ERROR = r"iperf3: (?:error|interrupt|the client has)"
#: What a server says when it is stopped, or when its port is only probed.
_NO_TEST = r"interrupt|unable to receive (?:cookie at server|parameters from client)"


class _Total(NamedTuple):
    line: int
    gbit: float
    seconds: float | None
    retransmits: int | None = None
    lost_pct: float | None = None


@dataclass
class _Run(Run):
    started: bool = False
    server: bool = False
    reverse: bool = False
    protocol: str | None = None
    streams: int | None = None
    #: Keyed by side (sender, receiver) and by whether it is the return half of a two-way test.
    totals: dict[tuple[str, bool], _Total] = field(default_factory=dict)
    stream_ids: set[str] = field(default_factory=set)
    summed: bool = False
    tables: int = 0
    quoting_server: bool = False
    done: bool = False
    failed: bool = False

    def total(self, side: str, back: bool = False) -> _Total | None:
        found = self.totals.get((side, back))
        # A server prints zero for the side that it could not see.
        unseen = self.server and found and not found.gbit and self.carried_traffic
        # One stream's total is not the run's.
        partial = len(self.stream_ids) > 1 and not self.summed
        return None if unseen or partial else found

    @property
    def carried_traffic(self) -> bool:
        return any(total.gbit for total in self.totals.values())

    @property
    def completed(self) -> bool:
        return not self.failed and bool(self.total("sender") or self.total("receiver"))

    @property
    def outcome(self) -> Outcome:
        if not self.completed:
            hung = self.started and not self.interrupted
            return Outcome.FAILED if self.failed or hung else Outcome.UNKNOWN
        received = self.total("receiver"), self.total("receiver", back=True)
        if not self.carried_traffic or any(each and not each.gbit for each in received):
            return Outcome.FAILED
        return Outcome.PASSED if self.started else Outcome.UNKNOWN


def _feed(runs: list[_Run], line: Line) -> None:
    text = line.text
    run = runs[-1] if runs and not runs[-1].done else None
    if run and ("iperf Done" in text or ("Server listening" in text and not run.quoting_server)):
        run.done = True
    elif run and (run.quoting_server or text.startswith("Server output:")):
        run.quoting_server = True
    elif opening := re.search(_OPENING, text):
        run = begin(runs, _Run, line)
        run.started, run.server = True, opening[1].startswith("Accepted")
    elif re.search(_ERROR, text) and (run or not re.search(_NO_TEST, text)):
        (run or begin(runs, _Run, line)).failed = True
    elif "/sec" in text and (row := _ROW.search(text)):
        if run or text.rstrip().endswith(("sender", "receiver")):
            _add_row(run or begin(runs, _Run, line), line, row)
    elif run:
        run.reverse |= "Reverse mode" in text
        run.tables += "ID]" in text
        if "Datagrams" in text:
            run.protocol = "UDP"


def _add_row(run: _Run, line: Line, row: re.Match[str]) -> None:
    tags, rest = line.text[: row.start()], line.text[row.end() :]
    back = "[RX-C]" in tags or "[TX-S]" in tags
    stream = re.search(r"\[ *+(\d{1,9})\]", tags)
    if stream and not back:
        run.stream_ids.add(stream[1])
    loss, words = _LOSS.search(rest), rest.split()
    side = words[-1] if words and words[-1] in ("sender", "receiver") else None
    # Up to version 3.1, UDP has one unnamed total: the sending rate and the receiver's loss.
    unnamed = side is None and loss and run.tables > 1 and not float(row[1])
    if side is None and not unnamed:
        return
    power = " KMGT".index(row[4] or " ")
    bits = float(row[3]) * (1000**power if row[5] == "bits" else 8 * 1024**power)
    run.protocol = "UDP" if loss else run.protocol or "TCP"
    run.summed |= "[SUM]" in tags
    run.totals[side or "sender", back] = _Total(
        line.number,
        bits / 1e9,
        float(row[2]) - float(row[1]),
        retransmits=whole(words[0]) if side == "sender" and not loss else None,
        lost_pct=quantity(loss[1]) if loss and side != "sender" else None,
    )


def _json_run(line: Line, data: Any, intact: bool) -> _Run:
    start = dig(data, "start")
    protocol = dig(start, "test_start", "protocol")
    run = _Run(
        line.number,
        line.node,
        day=printed_day(str(dig(start, "timestamp", "time"))),
        # `--json` is written after the run, so a break in it is the file's fault, not the link's.
        started=intact,
        server=dig(start, "accepted_connection") is not None,
        reverse=bool(dig(start, "test_start", "reverse")),
        protocol=protocol if protocol in ("TCP", "UDP", "SCTP") else None,
        streams=whole(dig(start, "test_start", "num_streams")),
        failed=bool(dig(data, "error")),
    )
    if host := re.match(r"Linux ([\w.-]{1,64}) ", str(dig(start, "system_info"))):
        run.node = run.node or host[1]
    for side, key in (("sender", "sum_sent"), ("receiver", "sum_received")):
        for back in (False, True):
            part = dig(data, "end", f"{key}_bidir_reverse" if back else key)
            if total := _json_total(line.number, part):
                run.totals[side, back] = (
                    total._replace(lost_pct=None) if side == "sender" else total
                )
    # Older UDP reports have only this sum, which holds the sending rate whatever was lost.
    if not run.totals and (total := _json_total(line.number, dig(data, "end", "sum"))):
        run.totals["sender", False] = total
    return run


def _json_total(line: int, part: Any) -> _Total | None:
    bits = quantity(dig(part, "bits_per_second"))
    if bits is None:
        return None
    seconds, lost = quantity(part.get("seconds")), quantity(part.get("lost_percent"))
    return _Total(line, bits / 1e9, seconds, whole(part.get("retransmits")), lost)


def _json_runs(document: Document) -> list[_Run]:
    reports: list[tuple[Line, Any, bool]] = []
    for line, data, intact in json_reports(document, "start|event"):
        event = dig(data, "event")
        if event == "start" and dig(data, "data", "connected") is not None:
            reports.append((line, {"start": data["data"]}, True))
        elif event in ("end", "error") and reports:
            reports[-1][1][event] = data.get("data")
        elif dig(data, "start", "connected") is not None:
            reports.append((line, data, intact))
    return [_json_run(*found) for found in reports]


def _figures(run: _Run, back: bool = False) -> dict[str, tuple[float, _Total]]:
    figures: dict[str, tuple[float, _Total]] = {}
    for side, name in (("sender", "sent_gbit_per_s"), ("receiver", "received_gbit_per_s")):
        if total := run.total(side, back):
            values = {
                name: total.gbit,
                "retransmits": total.retransmits,
                "lost_pct": total.lost_pct,
            }
            figures |= {key: (value, total) for key, value in known(**values).items()}
    return figures


def _measurements(run: _Run, number: int) -> list[Measurement]:
    labels: Labels = known(run=number, protocol=run.protocol, streams=run.streams)
    found = [run.result("iperf3.run", run.outcome, labels)]
    for back in (False, True):
        for name, (value, total) in _figures(run, back).items():
            detail: Labels = known(
                seconds=round(total.seconds, 2) if total.seconds else None,
                direction="reverse" if back or run.reverse else None,
            )
            found.append(run.result(f"iperf3.{name}", value, labels | detail, total.line))
    return found


def _read(document: Document) -> Reading:
    runs = gather(document, _feed, _json_runs(document))
    for run in runs:
        run.streams = run.streams or len(run.stream_ids) or None
    last = next((run for run in reversed(runs) if run.totals), runs[-1])
    summary = known(
        protocol=last.protocol,
        streams=last.streams,
        **{name: value for name, (value, _) in _figures(last).items()},
        completed=all(run.completed for run in runs),
    )
    found = [m for number, run in enumerate(runs, 1) for m in _measurements(run, number)]
    return report(document, READER.format, [(run, run.outcome) for run in runs], summary, found)


METRICS = {
    # Labels: run, protocol (TCP, UDP), streams, seconds, direction ("reverse", where it is).
    "iperf3.sent_gbit_per_s": Metric(msg("metric.iperf_sent", "IP throughput sent"), "Gbit/s"),
    "iperf3.received_gbit_per_s": Metric(
        msg("metric.iperf_received", "IP throughput received"), "Gbit/s"
    ),
    "iperf3.retransmits": Metric(msg("metric.iperf_retransmits", "TCP retransmissions")),
    "iperf3.lost_pct": Metric(msg("metric.iperf_lost", "UDP datagrams lost"), "%"),
    "iperf3.run": Metric(msg("metric.iperf_run", "IP throughput test run")),
}

READER = Reader(
    format="iperf3",
    produced_by="`iperf3 -c SERVER -P 8`. Text, `--json` or `--json-stream`",
    gives="Throughput sent and received, TCP retransmissions and UDP loss",
    metrics=METRICS,
    find=signature(
        rf'{_OPENING}|iperf3: error|"version":\s*+"iperf 3|/sec[^\n]{{0,80}} (?:sender|receiver) *$'
    ),
    read=_read,
    version=5,
)

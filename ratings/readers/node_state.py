"""The state of Slurm's nodes at one moment, from `scontrol show nodes` or `sinfo`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from clustervet.i18n.messages import msg
from clustervet.intake.document import Document
from clustervet.intake.hostlists import hosts
from clustervet.intake.reading import Reading
from clustervet.intake.registry import Metric, Reader, signature
from ratings.readers.drain_reasons import removal_kind
from ratings.readers.logs import plain
from ratings.readers.shared import dig
from ratings.records import EventKind, Measurement, Outcome

_NODE = r"NodeName=(\S{1,200}) +(?:Arch|CoresPerSocket)="
_STATE = re.compile(r"(?<!\w)State=(\S{1,200})")
_REASON = re.compile(r"\bReason=(.{0,200}?)(?: \[\w+@|$)")
# `sinfo -R` starts with REASON, and is a list of events.
_HEADER = (
    r"^ *+(?!REASON)(?=[A-Z][A-Z_:/()| \t]{0,2000}$)(?=.*\bSTATE\b)(?=.*\b(?:NODELIST|HOSTNAMES)\b)"
)
_JSON = r'"(?:state_flags|reason_set_by_user)" ?:|"sinfo" ?: ?\['


class _Node(NamedTuple):
    line: int
    name: str
    state: str
    reason: str = ""

    @property
    def drained(self) -> bool:
        return bool(re.search(r"drain|drng|fail|inval", self.state))

    @property
    def down(self) -> bool:
        silent = "*" in self.state and not self.drained
        return silent or bool(re.search(r"(?<![a-z_])down|not_responding", self.state))

    @property
    def outcome(self) -> Outcome:
        if self.state.startswith("maint"):
            return Outcome.NOT_APPLICABLE
        if not (self.drained or self.down):
            return Outcome.UNKNOWN if re.match("unk|futu?r", self.state) else Outcome.PASSED
        planned = removal_kind(self.reason, self.state) is EventKind.PLANNED
        return Outcome.NOT_APPLICABLE if planned else Outcome.FAILED


def _from_scontrol(document: Document) -> Iterator[_Node]:
    node = None
    for line in document.lines_with("NodeName=", "State=", "Reason="):
        if named := re.search(_NODE, line.text):
            if node:
                yield node
            node = _Node(line.number, named[1], "unknown")
        if node and node.state == "unknown" and (state := _STATE.search(line.text)):
            node = node._replace(state=state[1].lower())
        if node and not node.reason and (reason := _REASON.search(line.text)):
            node = node._replace(reason=plain(reason[1]))
    if node:
        yield node


def _from_sinfo(document: Document) -> Iterator[_Node]:
    names: list[str] = []
    separator = None
    for line in document.lines():
        if line.command:
            names = []
        elif re.match(_HEADER, line.text):
            separator = "|" if "|" in line.text else None
            names = [name.strip() for name in line.text.split(separator)]
        elif names:
            cells = line.text.strip().split(separator, -1 if separator else len(names) - 1)
            row = dict(zip(names, map(str.strip, cells), strict=False))
            listed, state = row.get("NODELIST") or row.get("HOSTNAMES", ""), row.get("STATE", "")
            if len(cells) >= len(names) and re.fullmatch(r"[a-z_+]{3,60}[*~#!%$@^-]?", state):
                for name in hosts(listed):
                    yield _Node(line.number, name, state, plain(row.get("REASON")))


def _from_json(document: Document) -> Iterator[_Node]:
    def words(*states: Any) -> str:
        parts = (
            each for state in states for each in (state if isinstance(state, list) else [state])
        )
        return "+".join(plain(part) for part in parts if part).lower() or "unknown"

    for line, data in document.json_values:
        for node in dig(data, "nodes") or ():
            state = words(dig(node, "state"), dig(node, "state_flags"))
            yield _Node(line, plain(dig(node, "name")), state, plain(dig(node, "reason")))
        for group in dig(data, "sinfo") or ():
            state, reason = words(dig(group, "node", "state")), dig(group, "reason", "description")
            for name in dig(group, "nodes", "nodes") or ():
                yield _Node(line, plain(name), state, plain(reason))


def _read(document: Document) -> Reading:
    layouts = (_NODE, _from_scontrol), (_HEADER, _from_sinfo), (_JSON, _from_json)
    listed = (
        node for mark, read in layouts if signature(mark)(document) for node in read(document)
    )
    # A node is listed once for each of its partitions.
    nodes = list({node.name: node for node in listed if node.name}.values())
    if not nodes:
        raise document.refusal(msg("node_state.none", "no node's state can be read from it"))
    found = [
        Measurement(metric="node_state.node", outcome=node.outcome, node=node.name, line=node.line)
        for node in nodes
    ]
    judged = [each for each in found if each.outcome in (Outcome.PASSED, Outcome.FAILED)]
    if judged and not document.cut_off:
        out = [each for each in judged if each.outcome is Outcome.FAILED]
        share, line = 100 * len(out) / len(judged), (out or judged)[0].line
        found.append(
            Measurement(metric="node_state.out_pct", value=share, nodes=len(judged), line=line)
        )
    summary = {
        "nodes": len(nodes),
        "drained": sum(node.drained for node in nodes),
        "down": sum(node.down for node in nodes),
    }
    return Reading(format=READER.format, summary=summary, records=tuple(found))


METRICS = {
    # By node. Fails when drained or down, and does not apply where that is planned work.
    "node_state.node": Metric(msg("metric.node_state", "Node is in service")),
    "node_state.out_pct": Metric(msg("metric.nodes_out", "Nodes out of service"), "%"),
}

READER = Reader(
    format="node-state",
    produced_by="`scontrol show nodes`, or `sinfo` as a table or with `--json`",
    gives="Which nodes are drained or down, and their share of all",
    metrics=METRICS,
    find=signature(f"{_NODE}|{_HEADER}|{_JSON}"),
    read=_read,
)

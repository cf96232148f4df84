"""Which node or rack a name means: the one rule for ratings, acceptance and statements.

Case and white space never tell nodes apart, and a name stands for any that adds a domain to it.
`gpu-01.a.example` and `gpu-01.b.example` are two nodes, so what `gpu-01` means depends on the other
names in view. Where it fits several, each of its records goes to the node whose own records it
repeats. It is never a further node, and never counts an outage twice.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import cached_property, lru_cache
from ipaddress import IPv6Address
from math import inf
from typing import NamedTuple

from ratings.records import EvidenceFile, Incident, Measurement, Outcome

#: How far apart two logs may put one moment.
CLOCKS_DIFFER = timedelta(minutes=5)
_SLACK_S = CLOCKS_DIFFER.total_seconds()
# "row 1 12" is not "row 11 2".
_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_MAX_LABELS = 10

#: A node, as the parts of its fullest name in view. Empty for a record that names none.
Host = tuple[str, ...]


class Span(NamedTuple):
    """When a record shows a node in trouble, in seconds since 1970."""

    start: float
    end: float


@lru_cache(maxsize=1 << 12)
def rack_key(name: str) -> str:
    folded = unicodedata.normalize("NFKC", name).casefold()
    return _IDLE_SPACE.sub("", " ".join(folded.split()))


@lru_cache(maxsize=1 << 16)
def name_parts(name: str) -> tuple[str, ...]:
    """The short name and each label of its domain. An IP address is one part."""
    folded = rack_key(name).rstrip(".")
    if ":" in folded:
        with suppress(ValueError):
            folded = str(IPv6Address(folded))
        return (folded,)
    if folded.replace(".", "").isdecimal():
        return (folded,)
    return tuple(folded.split(".", _MAX_LABELS)) if folded else ()


def may_be_one(first: str, second: str) -> bool:
    shorter, longer = sorted((name_parts(first), name_parts(second)), key=len)
    return longer[: len(shorter) or None] == shorter


def count_nodes(names: Iterable[str]) -> int:
    return len(NodeNames(names))


class NodeNames:
    """The nodes that the names in view stand for."""

    def __init__(self, names: Iterable[str]) -> None:
        uses = Counter(names)
        parts_of = {name: name_parts(name) for name in uses}
        written = set(parts_of.values()) - {()}
        shortened = {parts[:n] for parts in written if parts[1:] for n in range(1, len(parts))}
        self._count = len(written - shortened)
        #: For each name that leaves off a domain, the hosts that it fits.
        self._fitting: dict[tuple[str, ...], tuple[Host, ...]] = {}
        if short := written & shortened:
            fitting: defaultdict[tuple[str, ...], list[Host]] = defaultdict(list)
            for host in sorted(written - shortened):
                for length in range(1, len(host)):
                    fitting[host[:length]].append(host)
            self._fitting = {parts: tuple(fitting[parts]) for parts in short}
        #: Whether any name fits several nodes.
        self.in_doubt = any(len(hosts) > 1 for hosts in self._fitting.values())
        #: Whether each node has one name, with no space around it, so that none needs respelling.
        self.plain = self._count + ("" in uses) == len(uses) and all(n == n.strip() for n in uses)
        self._uses = uses

    @cached_property
    def _spellings(self) -> dict[Host, str]:
        spellings: dict[Host, str] = {(): ""}
        for name in sorted(self._uses, key=lambda n: (len(n.strip()), -self._uses[n], n)):
            if not self.is_ambiguous(name):
                spellings.setdefault(self.hosts(name)[0], name.strip())
        return spellings

    def __len__(self) -> int:
        return self._count

    def hosts(self, name: str) -> tuple[Host, ...]:
        """Every node that a name in view fits, in order of name."""
        parts = name_parts(name)
        return self._fitting.get(parts) or (parts,)

    def is_ambiguous(self, name: str) -> bool:
        return self.in_doubt and len(self.hosts(name)) > 1

    def spelling(self, host: Host) -> str:
        """Of the ways that files wrote it, the shortest that fits no other node."""
        return self._spellings[host]

    def place(self, records: Sequence[tuple[str, Span]]) -> list[Host]:
        """The node of each record, given the record's name for it and its time."""
        placed = [self.hosts(name)[0] for name, _ in records]
        doubtful: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for at, (name, _) in enumerate(records):
            if self.is_ambiguous(name):
                doubtful[name_parts(name)].append(at)
        if not doubtful:
            return placed
        certain: defaultdict[Host, list[Span]] = defaultdict(list)
        for host, (name, span) in zip(placed, records, strict=True):
            if not self.is_ambiguous(name):
                certain[host].append(span)
        for parts in sorted(doubtful, key=lambda parts: (-len(parts), parts)):
            known = {host: _unbroken(certain[host]) for host in self._fitting[parts]}
            spans = [records[at][1] for at in doubtful[parts]]
            for at, span, host in zip(doubtful[parts], spans, _choose(spans, known), strict=True):
                placed[at] = host
                certain[host].append(span)
        return placed


def _choose(spans: Sequence[Span], known: dict[Host, list[Span]]) -> list[Host]:
    """For each span under one name, the host whose outage holds it, or else comes nearest."""
    holders = [_holder(span, known) for span in spans]
    # Overlapping records are one outage. Shared between two hosts, it would count twice.
    outages = _unbroken(span for span, host in zip(spans, holders, strict=True) if not host)
    nearest = [max(known, key=lambda host: _nearness(each, known[host])) for each in outages]
    return [
        host or nearest[bisect_left(outages, span.start, key=lambda each: each.end)]
        for span, host in zip(spans, holders, strict=True)
    ]


def _holder(span: Span, known: dict[Host, list[Span]]) -> Host | None:
    holding = [
        (abs(each.start - span.start), host)
        for host, outages in known.items()
        for each in _around(span, outages)
        if each.start - _SLACK_S <= span.start and span.end <= each.end + _SLACK_S
    ]
    return min(holding)[1] if holding else None


def _nearness(span: Span, outages: list[Span]) -> tuple[float, float]:
    # Below zero, an overlap is a gap.
    overlaps = [min(span.end, o.end) - max(span.start, o.start) for o in _around(span, outages)]
    return sum(each for each in overlaps if each > 0), max(overlaps, default=-inf)


def _around(span: Span, outages: list[Span]) -> list[Span]:
    """Those that overlap the span, and the one on either side."""
    first = bisect_left(outages, span.start, key=lambda each: each.end)
    last = bisect_left(outages, span.end, key=lambda each: each.start)
    return outages[max(first - 1, 0) : last + 1]


def _unbroken(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end + _SLACK_S:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def hosts_of(incidents: Sequence[Incident], names: NodeNames) -> list[Host]:
    def span(incident: Incident) -> Span:
        start = incident.occurred_at.timestamp()
        if incident.recovered_at:
            return Span(start, max(start, incident.recovered_at.timestamp()))
        return Span(start, inf if incident.shows_downtime else start)

    if not names.in_doubt:
        hosts = {name: names.hosts(name)[0] for name in {each.node for each in incidents}}
        return [hosts[each.node] for each in incidents]
    return names.place([(each.node, span(each)) for each in incidents])


def identify_incidents(incidents: Iterable[Incident]) -> tuple[Incident, ...]:
    """With one spelling for each node and rack, so that equal text means the same one.

    A record that gives no rack takes the first that is on record for its node.
    """
    incidents = tuple(incidents)
    names = NodeNames([each.node for each in incidents])
    if names.plain and _plain_racks({each.rack for each in incidents}):
        return incidents
    hosts = hosts_of(incidents, names)
    spellings = {"": ""}
    racks: dict[Host, str] = {(): ""}
    racked = [pair for pair in zip(incidents, hosts, strict=True) if pair[0].rack.strip()]
    for incident, host in sorted(racked, key=lambda pair: (pair[0].occurred_at, pair[0].rack)):
        racks.setdefault(host, spellings.setdefault(rack_key(incident.rack), incident.rack.strip()))

    def identified(incident: Incident, host: Host) -> Incident:
        node = incident.node if names.plain else names.spelling(host)
        rack = (incident.rack and spellings[rack_key(incident.rack)]) or racks.get(host, "")
        same = (node, rack) == (incident.node, incident.rack)
        return incident if same else replace(incident, node=node, rack=rack)

    return tuple(map(identified, incidents, hosts))


def _plain_racks(racks: set[str]) -> bool:
    """Whether none is given, or else all are, and each has one spelling."""
    tidy = all(rack and rack == rack.strip() for rack in racks)
    return racks <= {""} or (tidy and len(set(map(rack_key, racks))) == len(racks))


def identify_results(files: Iterable[EvidenceFile]) -> tuple[EvidenceFile, ...]:
    """With one spelling for each node, so that equal text means the same one."""
    files = tuple(files)
    written = [{each.node for each in file.measurements} for file in files]
    names = NodeNames(name for in_file in written for name in in_file)
    if names.plain:
        return files
    verdicts: defaultdict[Host, set[tuple[str, bool]]] = defaultdict(set)
    if names.in_doubt:
        for each in (each for file in files for each in file.measurements):
            if not names.is_ambiguous(each.node):
                verdicts[names.hosts(each.node)[0]].add(_verdict(each))

    def spelling(name: str, file: EvidenceFile) -> str:
        if not names.is_ambiguous(name):
            return names.spelling(names.hosts(name)[0])
        own = {_verdict(each) for each in file.measurements if each.node == name}
        return names.spelling(max(names.hosts(name), key=lambda h: _agreement(own, verdicts[h])))

    def identified(file: EvidenceFile, in_file: set[str]) -> EvidenceFile:
        changes = {name: new for name in in_file if (new := spelling(name, file)) != name}
        if not changes:
            return file
        results = (
            replace(each, node=changes[each.node]) if each.node in changes else each
            for each in file.measurements
        )
        return replace(file, measurements=tuple(results))

    return tuple(map(identified, files, written))


def _verdict(result: Measurement) -> tuple[str, bool]:
    return result.metric, result.outcome is Outcome.FAILED


def _agreement(own: set[tuple[str, bool]], known: set[tuple[str, bool]]) -> tuple[int, int, int]:
    """A doubtful result should fail no second node, clear no failure and vouch for no new node."""
    repeated = own & known
    cleared = sum((metric, True) in known for metric, failed in own if not failed)
    return sum(failed for _, failed in repeated), -cleared, len(repeated)

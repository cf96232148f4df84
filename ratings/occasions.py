"""When equal bytes are one result, and when they are several.

A tool that prints no host or date gives the same output on like nodes and on every retest, and so
does a log with no faults. What tells those apart is what their supplier said of each.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from clustervet.intake.hints import Hints
from ratings.hardware.identity import may_be_one, name_parts
from ratings.records import Event, Incident, Measurement, Observed, Window

#: A GPU's UUID or serial number, an adapter's GUID, a report's host, or the host in a prompt.
_MACHINE = re.compile(
    r'GPU-[0-9a-f]{8}-[0-9a-f]{4}|[Ss]erial[^.]{0,60}?\b\d{13}\b|GUID: 0x[0-9a-f]{16}|"hostname"'
    r"|^(?:\([\w.-]{1,40}\) )?\[?[\w.-]{1,64}@[\w.-]{1,64}[: ][^$#\n]{0,200}[$#%] \w",
    re.MULTILINE,
)
_Mark = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Occasion:
    """What a supplier said that a file is of, where the file itself does not say."""

    node: str | None = None
    tested_on: date | None = None
    watched: tuple[datetime, datetime] | None = None
    #: The nodes that it watched. A log with no faults is the same for any of them.
    covered: tuple[str, ...] = ()
    #: The file names its own machine, so no copy of it is another node's.
    names_machine: bool = False
    #: It holds verdicts alone. Measured figures hardly come out the same to the last digit.
    only_verdicts: bool = False
    has_faults: bool = False

    @classmethod
    def stated(cls, hints: Hints) -> "Occasion":
        """Before the file is read."""
        return cls(
            node=hints.node,
            tested_on=hints.tested_on,
            watched=hints.watched,
            covered=hints.watched_names,
        )

    @classmethod
    def read(cls, hints: Hints, found: Sequence[object], opening: str) -> "Occasion":
        """From the records that were read with these hints, and the start of the file's text."""
        results = [each for each in found if isinstance(each, Measurement)]
        named = {each.node for each in found if isinstance(each, Measurement | Event | Incident)}
        own_name = bool(named - {"", hints.node} or _MACHINE.search(opening))
        dated = any(each.tested_on for each in found if isinstance(each, Observed))
        only_verdicts = bool(results) and all(each.value is None for each in results)
        return cls(
            node=hints.node if hints.node in named and not own_name else None,
            tested_on=hints.tested_on if only_verdicts and not dated else None,
            watched=hints.watched if any(isinstance(each, Window) for each in found) else None,
            covered=tuple(
                name for each in found if isinstance(each, Window) for name in each.names
            ),
            names_machine=own_name,
            only_verdicts=only_verdicts,
            has_faults=any(isinstance(each, Incident) for each in found),
        )

    def repeats(self, other: "Occasion") -> bool:
        """Whether the same bytes, given for this after they were for `other`, add nothing."""
        return (
            (not self.node or self._is_node_of(other))
            and self.tested_on in (None, other.tested_on)
            and (not self.watched or self._is_within(other))
            and self._covers_no_more(other)
        )

    def differs_from(self, other: "Occasion") -> bool:
        """Whether one says what the other denies. Saying more, or less, is no difference."""
        nested = self._is_within(other) or other._is_within(self)
        # Only a log without faults comes out the same for a period that has moved on.
        shifted = (self.has_faults or other.has_faults) and self._overlaps(other)
        return bool(
            (self.node and other.node and not self._is_node_of(other))
            or len({self.tested_on, other.tested_on} - {None}) > 1
            or (self.watched and other.watched and not (nested or shifted))
            or not (self._covers_no_more(other) or other._covers_no_more(self))
        )

    def is_another_run(self, other: "Occasion") -> bool:
        """The stricter test, for bytes that were first given as proof of something else."""
        return not self.repeats(other) if self.only_verdicts else self.is_other_hardware(other)

    def is_other_hardware(self, other: "Occasion") -> bool:
        if self.names_machine or other.names_machine:
            return False
        if self.node and other.node:
            return not self._is_node_of(other)
        return self.only_verdicts and not self.repeats(other)

    def beyond(self, other: "Occasion") -> bool:
        """Whether a buyer's copy of a shared file is more than the buyer's own account of it."""
        return self.differs_from(other) or not Occasion(node=self.node).repeats(other)

    def kept_in(self, hints: Hints, before: Hints) -> Hints:
        """`hints`, with what they leave out of this occasion taken from those that gave it."""
        hints = replace(
            hints,
            node=hints.node or self.node,
            tested_on=hints.tested_on or self.tested_on,
        )
        if hints.watched or not self.watched:
            return hints
        return replace(
            hints,
            watched_from=before.watched_from,
            watched_to=before.watched_to,
            timezone=hints.timezone or before.timezone,
            nodes=hints.nodes if hints.fleet_size else before.nodes,
            watched_nodes=hints.watched_nodes if hints.fleet_size else before.watched_nodes,
            window_chosen_by=hints.window_chosen_by or before.window_chosen_by,
        )

    @property
    def may_recur(self) -> bool:
        return self.only_verdicts and not self.names_machine

    @property
    def label(self) -> str:
        period = self.watched and "/".join(f"{edge:%Y-%m-%dT%H:%MZ}" for edge in self.watched)
        parts = self.node, self.tested_on, period, self.covered and f"from {self.covered[0]}"
        return ", ".join(str(part) for part in parts if part)

    def _is_node_of(self, other: "Occasion") -> bool:
        return bool(self.node and other.node and may_be_one(self.node, other.node))

    def _covers_no_more(self, other: "Occasion") -> bool:
        return set(map(name_parts, self.covered)) <= set(map(name_parts, other.covered))

    def _overlaps(self, other: "Occasion") -> bool:
        if not (self.watched and other.watched):
            return False
        return self.watched[0] < other.watched[1] and other.watched[0] < self.watched[1]

    def _is_within(self, other: "Occasion") -> bool:
        if not (self.watched and other.watched):
            return False
        return other.watched[0] <= self.watched[0] and self.watched[1] <= other.watched[1]


class OccasionIndex:
    """Numbered occasions, found by their nodes, so that a fleet's are not compared in pairs."""

    def __init__(self) -> None:
        self._occasions: dict[int, Occasion] = {}
        self._naming: defaultdict[_Mark, set[int]] = defaultdict(set)
        self._led_by: defaultdict[_Mark | None, set[int]] = defaultdict(set)

    def add(self, number: int, occasion: Occasion) -> None:
        if number in self._occasions:
            self.remove(number)
        self._occasions[number] = occasion
        for numbers in self._places(occasion):
            numbers.add(number)

    def remove(self, number: int) -> None:
        for numbers in self._places(self._occasions.pop(number)):
            numbers.discard(number)

    def repeated_by(self, occasion: Occasion) -> list[int]:
        """Those to which it adds nothing, lowest first."""
        marks = _marks(occasion)
        near = self._naming[marks[0]] if marks else self._occasions
        return sorted(n for n in near if occasion.repeats(self._occasions[n]))

    def repeating(self, occasion: Occasion) -> list[int]:
        """Those that add nothing to it, lowest first."""
        near = {n for mark in (None, *_marks(occasion)) for n in self._led_by[mark]}
        return sorted(n for n in near if self._occasions[n].repeats(occasion))

    def _places(self, occasion: Occasion) -> list[set[int]]:
        marks = _marks(occasion)
        return [self._led_by[marks[0] if marks else None], *(self._naming[m] for m in marks)]


def _marks(occasion: Occasion) -> list[_Mark]:
    """One that repeats another has no mark which that one lacks."""
    own = [("of", name_parts(occasion.node)[:1])] if occasion.node else []
    return own + [("covers", name_parts(name)) for name in occasion.covered]


def find_repeats(occasions: Sequence[Occasion]) -> dict[int, int]:
    """Of one file's submissions, oldest first: each that adds nothing, and the one it repeats."""
    counting = OccasionIndex()
    repeats: dict[int, int] = {}
    for at, occasion in enumerate(occasions):
        if earlier := counting.repeated_by(occasion):
            repeats[at] = earlier[0]
            continue
        for vaguer in counting.repeating(occasion):
            counting.remove(vaguer)
            repeats[vaguer] = at
        counting.add(at, occasion)
    return repeats

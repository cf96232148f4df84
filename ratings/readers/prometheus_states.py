"""One node's runs as stretches in which nothing changed, and the events between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from ratings.hardware.xid import passes_by_itself
from ratings.readers.drain_reasons import removal_kind
from ratings.readers.kernel_signs import xid_kind
from ratings.readers.prometheus_nodes import Key, Node
from ratings.readers.prometheus_series import Run
from ratings.records import EventKind

_TRACKS = ("gpu", "ready", "cordoned", "slurm")
#: A node that saves power is not out.
_SLURM_OUT = re.compile(r"(?i)(?<![a-z]_)down|drain|drng|fail|inval|maint")


class Seen(NamedTuple):
    """An event, in seconds since 1970."""

    kind: EventKind
    at: float
    until: float | None
    cause: str
    lines: tuple[int, ...]


class _Trouble(NamedTuple):
    #: The kind of track that shows it.
    track: str
    kind: EventKind
    cause: str


@dataclass
class Stretch:
    start: float
    end: float
    active: dict[Key, Run]
    listed: int

    def of(self, track: str) -> list[tuple[str, Run]]:
        return [(which, run) for (kind, which), run in self.active.items() if kind == track]

    def shows(self, track: str) -> bool:
        return bool(self.listed if track == "gpu" else self.of(track))

    def lines(self, track: str) -> tuple[int, ...]:
        """Those of the run that began last, which is the one that changed."""
        found = (self.of("listed") if track == "gpu" else []) or self.of(track)
        return max((run for _, run in found), key=lambda run: run.start).lines


def stretches_of(node: Node, start: float, end: float, listing: str) -> list[Stretch]:
    """`listing` is the kind of track that says which GPUs are there."""
    runs = sorted(((run, key) for key, track in node.tracks.items() for run in track), reverse=True)
    cuts = sorted({start, end, *(edge for run, _ in runs for edge in run[:2])})
    found = []
    current: list[tuple[Run, Key]] = []
    for since, until in pairwise(cuts):
        while runs and runs[-1][0].start <= since:
            current.append(runs.pop())
        current = [pair for pair in current if pair[0].end > since]
        # Where two scrapers disagree, the one that saw more holds.
        active = {key: run for run, key in sorted(current, key=lambda pair: pair[0].value)}
        if listing == "listed":
            listed = int(active["listed", ""].value) if ("listed", "") in active else 0
        else:
            listed = sum(kind == listing for kind, _ in active)
        found.append(Stretch(since, until, active, listed))
    return found


class History:
    """`gpus` is how many the node should list. None where the file cannot tell."""

    def __init__(self, stretches: Sequence[Stretch], gpus: int | None, start: float) -> None:
        self._all, self._gpus, self._start = stretches, gpus, start
        self._troubles = [self._troubles_in(each) for each in stretches]

    def watched(self) -> Iterator[tuple[float, float]]:
        """Times at which it listed its GPUs, or was shown to be out."""
        return self._where(
            [
                bool(troubles or (each.listed and self._gpus))
                for each, troubles in zip(self._all, self._troubles, strict=True)
            ]
        )

    def gaps(self) -> Iterator[tuple[float, float]]:
        return self._where([not each.listed for each in self._all])

    def _where(self, holds: list[bool]) -> Iterator[tuple[float, float]]:
        for held, pairs in groupby(zip(holds, self._all, strict=True), key=lambda pair: pair[0]):
            run = [each for _, each in pairs]
            if held and run[-1].end > self._start:
                yield max(run[0].start, self._start), run[-1].end

    def _troubles_in(self, stretch: Stretch) -> dict[_Trouble, tuple[int, ...]]:
        found = {}
        if self._gpus and 0 < stretch.listed < self._gpus:
            cause = f"GPU missing: {stretch.listed} of {self._gpus} listed"
            found[_Trouble("gpu", EventKind.GPU_OUT, cause)] = stretch.lines("gpu")
        for gpu, run in stretch.of("unhealthy"):
            found[_Trouble("gpu", EventKind.GPU_OUT, f"GPU {gpu} is unhealthy")] = run.lines
        for _, run in stretch.of("ready"):
            if not run.value:
                found[_Trouble("ready", EventKind.DOWN, "NodeNotReady")] = run.lines
        for _, run in stretch.of("cordoned"):
            if run.value:
                found[_Trouble("cordoned", EventKind.CORDONED, "NodeNotSchedulable")] = run.lines
        reason = next((text for text, _ in stretch.of("reason")), "")
        for state, run in stretch.of("slurm"):
            if _SLURM_OUT.search(state):
                found[_slurm_trouble(state, reason)] = run.lines
        return found

    def outages(self) -> Iterator[Seen]:
        """Each trouble for as long as it shows, and how each time out of service ended."""
        began: dict[_Trouble, tuple[float, tuple[int, ...]]] = {}
        removed = False
        was_well: set[str] = set()
        last_lines: tuple[int, ...] = ()
        before: dict[_Trouble, tuple[int, ...]] = {}
        for stretch, troubles in zip([*self._all, None], [*self._troubles, {}], strict=True):
            at = stretch.start if stretch else self._all[-1].end
            for trouble in sorted(before.keys() - troubles.keys()):
                since, last_lines = began.pop(trouble)
                if at > self._start:
                    since = max(since, self._start)
                    yield Seen(trouble.kind, since, at, trouble.cause, last_lines)
            began = {trouble: (at, lines) for trouble, lines in troubles.items()} | began
            removed |= any(trouble.track != "gpu" for trouble in troubles)
            whole = stretch and stretch.listed and self._gpus and not troubles
            well = {track for track in _TRACKS if stretch and whole and stretch.shows(track)}
            if before and not troubles and at >= self._start:
                if stretch and all(stretch.shows(trouble.track) for trouble in before):
                    kind = EventKind.RETURNED if removed else EventKind.CLEARED
                    yield Seen(kind, at, None, "", stretch.lines(min(before).track))
                elif at > self._start:
                    yield Seen(EventKind.UNSEEN, at, None, "", last_lines)
            elif stretch and well - was_well and at >= self._start:
                # It says until when a node that was lost from sight may have been down.
                yield Seen(EventKind.CLEARED, at, None, "every GPU listed", stretch.lines("gpu"))
            removed &= bool(troubles)
            before, was_well = troubles, well

    def xids(self) -> Iterator[tuple[int, Seen | None]]:
        """The gauge keeps its last value, so only a change from a known earlier one is an Xid.

        Each comes with its event, unless it calls for no action.
        """
        for at, stretch in enumerate(self._all):
            showing = [*stretch.of("xid"), *stretch.of("xids")]
            if not showing or stretch.start < self._start:
                continue
            # A GPU that drops out of the list comes back with the value that it had.
            earlier = (self._all[n] for n in reversed(range(at)))
            enough = max(stretch.listed, 1) if self._gpus else 1
            before = next((each for each in earlier if each.listed >= enough), None)
            new = {
                which: run
                for track in ("xid", "xids")
                for which, run in stretch.of(track)
                if before and run.start == stretch.start and _rose(before, (track, which), run)
            }
            for which, run in new.items():
                code, _, gpu = which.partition(" ")
                kind, cause = xid_kind(int(code)), f"Xid {code} on GPU {gpu}"
                seen = Seen(kind, stretch.start, None, cause, run.lines) if kind else None
                yield int(code), seen

    def survived(self, xids: Sequence[tuple[int, Seen]]) -> Iterator[Seen]:
        """A sign of life just after each Xid that needs no repair and took no GPU with it."""
        for code, seen in xids:
            # It would also end any earlier fault, and claim the hours since.
            if not passes_by_itself(code):
                return
            at = next(n for n, each in enumerate(self._all) if each.start == seen.at)
            if seen.kind is EventKind.FAULT and self._gpus and not self._troubles[at]:
                lines = self._all[at].lines("gpu")
                yield Seen(EventKind.ALIVE, seen.at + 1, None, "every GPU listed", lines)

    def had_an_xid(self) -> bool:
        """Its first sample shows one, which may be of any age."""
        first = next((each for each in self._all if each.listed), None)
        return bool(first and first.start >= self._start and first.of("xid"))


def _rose(before: Stretch, key: Key, run: Run) -> bool:
    return key not in before.active or before.active[key].value < run.value


def _slurm_trouble(state: str, reason: str) -> _Trouble:
    # Slurm marks a node in a maintenance reservation with a dollar sign.
    whole = state.replace("$", "+maint")
    if "maint" in whole.lower() and reason.lower() in ("", "not responding"):
        return _Trouble("slurm", EventKind.PLANNED, state)
    if state.lower().startswith("down") and not reason:
        # With no reason it may be part of planned work, which only the scheduler's records show.
        return _Trouble("slurm", EventKind.DOWN, "Not responding" if "*" in state else "Node down")
    return _Trouble("slurm", removal_kind(reason, whole), reason or state)

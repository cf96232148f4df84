"""Decides which rows of a later file are quotes that an earlier one gave."""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple


class Entry(NamedTuple):
    """What one row says, in a form that two spellings of it share."""

    #: The day, provider, product, basis and region.
    offer: Hashable
    #: The amount and its currency.
    price: Hashable
    source: str
    checked_on: date | None


@dataclass
class History:
    """Every version of one quote, by number."""

    versions: dict[int, Entry] = field(default_factory=dict)
    #: None while every file that gave it is removed.
    current: int | None = None
    withdrawn: bool = False

    @property
    def next_version(self) -> int:
        return max(self.versions) + 1

    def rejects(self, version: int) -> bool:
        """Whether that version's price has been withdrawn, or corrected to another."""
        if self.withdrawn or self.current is None or version >= self.current:
            return self.withdrawn
        return _priced(self.versions[version]) != _priced(self.versions[self.current])


class Match(NamedTuple):
    identity: str
    #: The version that the row repeats, or the next one if it corrects the quote.
    version: int


def plain(text: str) -> str:
    """Without what a trip through a spreadsheet can add, drop or change."""
    words = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return "".join(filter(str.isprintable, words)).lstrip("' ")


def match_rows(
    rows: Sequence[Entry], known: Mapping[str, History], claimed: Sequence[Match | None] = ()
) -> list[Match | None]:
    """None for a new quote. `claimed` has the matches that the rows' own ids have settled."""
    pairing = _Pairing(rows, known, list(claimed) or [None] * len(rows))
    ordered = sorted(known.items(), key=lambda pair: pair[1].current is None)
    latest = [Match(name, quote.current or max(quote.versions)) for name, quote in ordered]
    every = [Match(name, version) for name, quote in ordered for version in quote.versions]
    pairing.pair(latest, lambda row: row)
    pairing.pair(every, lambda row: row)
    # A file that has no source or date of confirmation at all has not emptied them.
    details = [name for name in ("source", "checked_on") if any(getattr(r, name) for r in rows)]
    corrected = [
        (at, match)
        for at, match in pairing.pair(latest, _priced)
        if not known[match.identity].withdrawn
        and any(getattr(rows[at], name) != getattr(pairing.entry(match), name) for name in details)
    ]
    pairing.pair(every, _priced)
    # In one file equal rows are two deals, but no number of copies revives a rejected price.
    pairing.repeat([match for match in every if known[match.identity].rejects(match.version)])
    # A withdrawal is of a price, so another price is a quote of its own. Where fewer rows are left
    # than quotes, nothing says which of them was meant.
    standing = [match for match in latest if not known[match.identity].withdrawn]
    corrected += pairing.pair(standing, lambda row: (row.offer, row.source), all_or_none=True)
    for at, match in corrected:
        pairing.matches[at] = Match(match.identity, known[match.identity].next_version)
    return pairing.matches


@dataclass
class _Pairing:
    rows: Sequence[Entry]
    known: Mapping[str, History]
    matches: list[Match | None]

    def entry(self, match: Match) -> Entry:
        return self.known[match.identity].versions[match.version]

    def pair(
        self, candidates: list[Match], key: Callable[[Entry], Hashable], all_or_none: bool = False
    ) -> list[tuple[int, Match]]:
        """Give open rows a quote each, from those that have no row yet and the same key."""
        taken = {match.identity for match in self.matches if match}
        free: dict[Hashable, deque[Match]] = defaultdict(deque)
        for match in candidates:
            if match.identity not in taken:
                free[key(self.entry(match))].append(match)
        open_rows = defaultdict(list)
        for at, row in enumerate(self.rows if free else ()):
            if self.matches[at] is None and key(row) in free:
                open_rows[key(row)].append(at)
        found = []
        for alike, positions in open_rows.items():
            waiting = free[alike]
            if all_or_none and len(positions) < len(waiting):
                continue
            for at in positions:
                while waiting and waiting[0].identity in taken:
                    waiting.popleft()
                if waiting:
                    self.matches[at] = match = waiting.popleft()
                    taken.add(match.identity)
                    found.append((at, match))
        return found

    def repeat(self, candidates: list[Match]) -> None:
        priced = {_priced(self.entry(match)): match for match in candidates}
        for at, row in enumerate(self.rows):
            self.matches[at] = self.matches[at] or priced.get(_priced(row))


def _priced(row: Entry) -> Hashable:
    return row.offer, row.price

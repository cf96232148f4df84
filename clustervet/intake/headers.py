"""Finds a table's header row, and which of its headings gives each column."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from clustervet.intake.document import Document
from clustervet.intake.sheets import Sheet, sheets

_HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class Column:
    """Headings match whatever their case, spacing, punctuation or bracketed unit."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = True
    #: Lets a required column have empty cells.
    blanks: bool = False
    #: Of several headings that match, the earliest alias wins. Otherwise they are refused.
    ranked: bool = False

    @property
    def keys(self) -> tuple[set[str], ...]:
        """Its own name outranks an alias, which may then mean something else."""
        aliases = [(each,) for each in self.aliases] if self.ranked else [self.aliases]
        return tuple(set(map(spelling_key, names)) for names in ((self.name,), *aliases))


class Header(NamedTuple):
    sheet: Sheet
    line: int
    headings: list[str]
    positions: dict[str, list[int]]
    missing: list[str]


def likely_headers(document: Document, columns: Sequence[Column]) -> list[Header]:
    """The likeliest header row of each sheet or separator."""
    # Every file is searched for every kind of table, so these are worked out once.
    keys = {c.name: c.keys for c in columns}
    found = []
    for sheet in sheets(document):
        candidates = []
        for line, row in islice(sheet.rows(whole=False), _HEADER_WITHIN_ROWS):
            if positions := _positions(row, keys):
                missing = [c.name for c in columns if c.required and c.name not in positions]
                candidates.append(Header(sheet, line, row, positions, missing))
        if candidates:
            found.append(_likeliest(candidates))
    return found


def _likeliest(candidates: list[Header]) -> Header:
    """Of a header in two rows, with some headings merged over both, the lower row has them all."""
    best = min(candidates, key=lambda header: len(header.missing))
    for header in candidates:
        if header.line == best.line + 1 and header.positions.keys() > best.positions.keys():
            best = header
    return best


def _positions(row: list[str], columns: dict[str, tuple[set[str], ...]]) -> dict[str, list[int]]:
    spelt = [_spellings(text if len(text) < 100 else "") for text in row[:1000]]
    present = set().union(*spelt)
    positions = {}
    for column, spellings in columns.items():
        for names in spellings:
            if not present.isdisjoint(names):
                positions[column] = [at for at, keys in enumerate(spelt) if keys & names]
                break
    return positions


@lru_cache(maxsize=4096)
def _spellings(heading: str) -> frozenset[str]:
    """With and without its unit. Each kind of table asks about the same cells in turn."""
    bare = re.sub(r"[(\[][^()\[\]]*[)\]]", "", heading)
    return frozenset({spelling_key(heading), spelling_key(bare)})


def spelling_key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))

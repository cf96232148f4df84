"""One correction: the figures that it may move, and the dossiers that it applies to."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from procurement.assessment.snapshot import Snapshot

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Correction:
    #: The calculation version that made it.
    version: int
    text: str
    #: Dotted keys without list indices. Each stands for everything below it.
    figures: tuple[str, ...]
    #: Given the snapshot's JSON as it was issued, and the snapshot as it is computed today.
    applies: Callable[[Json, Snapshot], bool] = lambda _issued, _now: True

    def names(self, key: str) -> bool:
        plain = re.sub(r"\[\d+\]| \(entries\)", "", key)
        return any(f"{plain}.".startswith(f"{figure}.") for figure in self.figures)


def amount_of(money: Json) -> Decimal:
    return Decimal(money["amount"])

"""Keeps other providers' names out of the shared data that a dossier quotes.

Any provider may be a rival. Hiding only those who bid would tell the reader who they are, and
make one dossier depend on another bid, so all are hidden.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from clustervet.money import Money
from pricing.indices.series import IndexPoint
from ratings.records import ClusterEvidence
from ratings.scoring.method import Method

_HIDDEN = "[a provider]"
_CENT = Decimal("0.01")


class OtherProviders:
    """`names` are every provider's, and `own` the bidder's, which stay."""

    def __init__(self, names: Iterable[str], own: Iterable[str] = ()) -> None:
        self._own = {name.casefold() for name in own}
        # Longest first, so that "Lambda Labs" goes whole and the bidder's "Lambda Two" stays whole.
        spellings = sorted({*filter(None, names), *self._own}, key=lambda name: (-len(name), name))
        either = "|".join(map(re.escape, spellings)) or "(?!)"
        # Not \b: a Korean particle follows a name with no space between.
        self._pattern = re.compile(rf"(?<![a-z0-9])(?:{either})(?![a-z0-9])", re.IGNORECASE)

    def citation(self, text: str) -> str:
        """Addresses and repositories spell a name in lower case."""
        return self._pattern.sub(lambda found: self._shown(found[0]), text)

    def prose(self, text: str) -> str:
        """In lower case, "together" and "vast" are ordinary words."""
        return self._pattern.sub(
            lambda found: found[0] if found[0].islower() else self._shown(found[0]), text
        )

    def _shown(self, name: str) -> str:
        return name if name.casefold() in self._own else _HIDDEN

    def method(self, method: Method) -> Method:
        expected = method.expected
        return replace(
            method,
            expected=replace(
                expected,
                fabric_source=self.citation(expected.fabric_source),
                domains=tuple(replace(d, source=self.citation(d.source)) for d in expected.domains),
                speeds=tuple(replace(s, source=self.citation(s.source)) for s in expected.speeds),
                racks=tuple(replace(r, source=self.citation(r.source)) for r in expected.racks),
            ),
        )

    def evidence(self, evidence: ClusterEvidence) -> ClusterEvidence:
        return replace(
            evidence,
            answers=tuple(replace(a, note=self.prose(a.note)) for a in evidence.answers),
            overrides=tuple(replace(o, reason=self.prose(o.reason)) for o in evidence.overrides),
        )

    def index(self, points: Iterable[IndexPoint]) -> tuple[IndexPoint, ...]:
        """An index that could not be credited without naming a provider is not used."""
        return tuple(
            _unattributed(point)
            for point in points
            if self.citation(credit := f"{point.publisher}\n{point.credit}") == credit
        )


def _unattributed(point: IndexPoint) -> IndexPoint:
    """A file's name, or the last digits of a quartile, could point to one provider."""
    if point.publisher:
        return point

    def cents(price: Money | None) -> Money | None:
        return price and Money(max(price.amount.quantize(_CENT), _CENT), price.currency)

    return replace(
        point,
        index=cents(point.index),
        p25=cents(point.p25),
        median=cents(point.median),
        p75=cents(point.p75),
        sources=tuple(replace(source, name=source.sha256[:12]) for source in point.sources),
    )

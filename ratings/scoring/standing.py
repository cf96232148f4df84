"""A provider's standing, from the tiers of its clusters, and the marks that go with a tier."""

from collections.abc import Collection
from enum import StrEnum

from ratings.scoring.scorecard import Tier


class Mark(StrEnum):
    """What a reader must be told wherever a rating's tier or score is."""

    WITHDRAWN = "withdrawn"
    EVIDENCE_EXPIRED = "evidence_expired"
    OVERRIDE = "override"
    DISPUTED = "disputed"
    CONFLICT_OF_INTEREST = "conflict_of_interest"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ").capitalize()


def tier_range(tiers: Collection[Tier]) -> tuple[Tier | None, Tier | None]:
    """The lowest and the highest. An untested cluster never pulls a provider down."""
    ranked = sorted((tier for tier in tiers if tier.rank is not None), key=lambda t: t.rank or 0)
    if ranked:
        return ranked[0], ranked[-1]
    return (Tier.UNAVAILABLE, Tier.UNAVAILABLE) if tiers else (None, None)

"""A provider's standing, from the tiers of its clusters."""

from collections.abc import Collection

from ratings.scoring.scorecard import Tier


def tier_range(tiers: Collection[Tier]) -> tuple[Tier | None, Tier | None]:
    """The lowest and the highest. An untested cluster never pulls a provider down."""
    ranked = sorted((tier for tier in tiers if tier.rank is not None), key=lambda t: t.rank or 0)
    if ranked:
        return ranked[0], ranked[-1]
    return (Tier.UNAVAILABLE, Tier.UNAVAILABLE) if tiers else (None, None)

"""What other publishers said of a provider on a given day."""

from collections.abc import Iterable
from datetime import date

from clustervet.i18n.messages import Message, msg
from ratings.models import Provider, PublishedTier


def tiers_as_of(provider: Provider, as_of: date) -> tuple[PublishedTier, ...]:
    return latest_tiers(provider.published_tiers.filter(published_on__lte=as_of))


def latest_tiers(tiers: Iterable[PublishedTier]) -> tuple[PublishedTier, ...]:
    """From each scheme's last edition among these. A merged provider can be in it twice."""
    dated = sorted(tiers, key=lambda tier: (tier.published_on, tier.listed_as))
    last = {tier.scheme: tier.published_on for tier in dated}
    return tuple(tier for tier in dated if tier.published_on == last[tier.scheme])


def cautions_on(tier: PublishedTier, as_of: date, *, known_as: str) -> tuple[Message, ...]:
    cautions = []
    if tier.transcribed:
        cautions.append(
            msg("published.transcribed", "The tier is second-hand: a third party transcribed it.")
        )
    if tier.tier.casefold() == "unavailable":
        cautions.append(
            msg(
                "published.untested",
                "“Unavailable” means that the publisher could not test it, and is no verdict.",
            )
        )
    if tier.listed_as and tier.listed_as.casefold() != known_as.casefold():
        cautions.append(
            msg("published.listed_as", "The tier is listed under {name}.", name=tier.listed_as)
        )
    later = PublishedTier.objects.owned_by(None).filter(
        scheme=tier.scheme, published_on__gt=tier.published_on, published_on__lte=as_of
    )
    if newest := later.first():
        cautions.append(
            msg(
                "published.not_in_latest",
                "No tier is on record for it in the later edition {edition}.",
                edition=newest.edition,
            )
        )
    return tuple(cautions)

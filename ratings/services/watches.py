"""Tells those who watch a provider that one of its clusters changed tier."""

from collections.abc import Collection

from django.db.models import F

from clustervet.accounts.mail import site_url
from clustervet.accounts.models import Alert, User
from clustervet.i18n.messages import Message, msg, verbatim
from clustervet.jobs.alerts import queue_alerts
from ratings.models import Cluster, Provider, Rating, Watch
from ratings.models.ratings import TierChoice
from ratings.scoring.differences import Move, tier_move
from ratings.scoring.scorecard import Tier
from ratings.scoring.standing import tier_range


def set_watching(user: User, provider: Provider, *, watching: bool) -> None:
    """Not logged, as only the user may see what they watch."""
    if watching:
        Watch.objects.get_or_create(user=user, provider=provider)
    else:
        Watch.objects.filter(user=user, provider=provider).delete()


def on_tier_changed(cluster: Cluster, before: Tier | None, after: Tier | None, **_: object) -> None:
    provider = cluster.provider
    watchers = list(User.objects.filter(watches__provider=provider))
    if not watchers:
        return
    shared = Rating.objects.owned_by(None).filter(cluster__provider=provider)
    siblings = shared.filter(status=Rating.Status.PUBLISHED).exclude(cluster=cluster)
    others = [Tier(tier) for tier in siblings.values_list("tier", flat=True)]
    newest = shared.filter(cluster=cluster).order_by(F("published_at").desc(nulls_last=True), "-pk")
    headline = _headline(cluster, before, after)
    body = [headline]
    if tier_move(before, after) is Move.NOW_UNAVAILABLE:
        body.append(msg("watch.no_verdict", "There is no verdict now, which is not a downgrade."))
    body.append(_standing(provider.name, others, before, after))
    if provider.invented:
        body.append(msg("watch.invented", "This provider is invented, as an example."))
    url = site_url(f"/ratings/clusters/{cluster.pk}/")
    body.append(msg("watch.link", "The cluster's ratings are at {url}", url=url))
    queue_alerts(
        watchers,
        topic=Alert.Topic.TIER,
        event=f"{newest.values_list('pk', flat=True).first()} {before} {after}",
        subject=headline,
        body=body,
    )


def _headline(cluster: Cluster, before: Tier | None, after: Tier | None) -> Message:
    names = {"provider": cluster.provider.name, "cluster": cluster.name}
    old, new = _named([before] if before else []), _named([after] if after else [])
    move = tier_move(before, after)
    if after is None:
        return msg(
            "watch.withdrawn", "{provider}: the rating of {cluster} is withdrawn (was {old}).",
            old=old, **names,
        )  # fmt: skip
    if move is Move.UPGRADE:
        return msg(
            "watch.up", "{provider}: {cluster} moved up from {old} to {new}.",
            old=old, new=new, **names,
        )  # fmt: skip
    if move is Move.DOWNGRADE:
        return msg(
            "watch.down", "{provider}: {cluster} moved down from {old} to {new}.",
            old=old, new=new, **names,
        )  # fmt: skip
    return msg(
        "watch.now", "{provider}: {cluster} is now {new} (was {old}).", old=old, new=new, **names
    )


def _standing(name: str, others: list[Tier], before: Tier | None, after: Tier | None) -> Message:
    old, new = (_named([*others, tier] if tier else others) for tier in (before, after))
    if old == new:
        return msg(
            "watch.standing_same", "Across its clusters, {name} is still {new}.", name=name, new=new
        )
    return msg(
        "watch.standing",
        "Across its clusters, {name} is now {new} (was {old}).",
        name=name,
        old=old,
        new=new,
    )


def _named(tiers: Collection[Tier]) -> Message:
    lowest, highest = tier_range(tiers)
    if lowest is None or highest is None:
        return msg("watch.not_rated", "not rated")
    low, high = (str(TierChoice(tier).label) for tier in (lowest, highest))
    if lowest == highest:
        return verbatim(low)
    return msg("watch.range", "{low} to {high}", low=low, high=high)

"""Keeps each shared cluster's draft rating up to date, and publishes and withdraws it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from hashlib import sha256
from typing import Any

import orjson
from django.conf import settings
from django.db import connection, transaction
from django.db.models.expressions import RawSQL
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import InputError
from clustervet.fingerprint import fingerprint
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from ratings.models import Cluster, Evidence, MethodVersion, Rating
from ratings.scoring.scorecard import Scorecard, Tier
from ratings.scoring.summary import RatingSummary, summarise_rating
from ratings.services.approvals import has_second_analyst, override_authors
from ratings.services.gathering import gather
from ratings.services.log import log_change
from ratings.services.methods import method_in_force, rules_of
from ratings.signals import tier_changed

_HEADLINE = ("tier", "ceiling", "coverage", "valid_until")


class OutOfDateError(InputError):
    """The draft no longer follows from the cluster's records, and needs scoring again."""


def request_rescore(cluster: Cluster, *, user: User | None = None) -> Job:
    return log_request(queue_rescore(cluster, user=user), cluster)


def queue_rescore(cluster: Cluster, *, user: User | None = None) -> Job:
    return enqueue(
        "ratings.rescore", {"cluster_id": cluster.pk}, title=f"Score {cluster}", requested_by=user
    )


@transaction.atomic
def rescore(cluster: Cluster, *, as_of: date | None = None) -> Rating:
    """Score the shared evidence into the draft, unless that would repeat what is published."""
    from ratings.scoring.engine import score

    if cluster.owner_id is not None:
        raise ValueError("A private cluster is scored in its owner's dossiers only.")
    cluster = _locked(cluster)
    method = method_in_force()
    evidence = gather(cluster)
    scorecard = score(evidence, rules_of(method), as_of or timezone.localdate())
    summary = summarise_rating(evidence, scorecard)
    rating = keep_as_draft(cluster, method, scorecard, summary, current_ratings([cluster]))
    # Under the lock, so that it is the scorecard that the fingerprint stands for.
    rating.refresh_from_db(fields=["scorecard"])
    return rating


def current_ratings(clusters: Sequence[Cluster]) -> dict[tuple[int, str], Rating]:
    """The drafts and the ratings in force, by cluster and status."""
    current = Rating.unscoped.filter(
        cluster__in=clusters, status__in=[Rating.Status.DRAFT, Rating.Status.PUBLISHED]
    )
    return {(each.cluster_id, each.status): each for each in current.defer("scorecard", "summary")}


def keep_as_draft(
    cluster: Cluster,
    method: MethodVersion,
    scorecard: Scorecard,
    summary: RatingSummary,
    current: Mapping[tuple[int, str], Rating],
) -> Rating:
    """The second half of `rescore`. The caller locked the cluster, then read `current`.

    The result's `scorecard` is left to be loaded when it is asked for.
    """
    text, summed = _as_json(scorecard), schema.dump(summary)
    # The date alone is no reason for an analyst to review a rating again.
    undated = text.replace(f'"as_of":"{scorecard.as_of}"'.encode(), b"", 1)
    content = fingerprint([sha256(undated).hexdigest(), summed])

    draft = current.get((cluster.pk, Rating.Status.DRAFT))
    published = current.get((cluster.pk, Rating.Status.PUBLISHED))
    for stored in (published, draft):
        if stored and stored.fingerprint != content and _says_the_same(stored, scorecard, summary):
            _rehash(stored, content)
    if published and published.fingerprint == content:
        if draft:
            draft.delete()
        return published
    values = {name: getattr(scorecard, name) for name in ("as_of", *_HEADLINE)}
    values.update(
        proven=scorecard.proven_if_known, method_id=method.pk, fingerprint=content, summary=summed
    )
    if draft is None:
        encoded = RawSQL("%s", [text.decode()])
        draft = Rating.unscoped.create(cluster=cluster, scorecard=encoded, **values)
        del draft.scorecard
        return draft
    if draft.fingerprint != content:
        # For good: the approval must not come back if the change is undone.
        values["approved_fingerprint"] = ""
    _rewrite(draft, text.decode(), values)
    for name, value in {**values, "cluster": cluster, "method": method}.items():
        setattr(draft, name, value)
    return draft


def _rewrite(draft: Rating, scorecard: str, values: Mapping[str, object]) -> None:
    """Composing this query for each of a market's clusters would cost more than running it."""
    columns: Any = [Rating._meta.get_field(name) for name in values]
    stored = [each.get_db_prep_save(values[each.attname], connection) for each in columns]
    changes = "".join(f'"{each.column}" = %s, ' for each in columns)
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {Rating._meta.db_table} SET {changes}scorecard = %s "
            "WHERE id = %s AND status = 'draft'",
            [*stored, scorecard, draft.pk],
        )


def _says_the_same(stored: Rating, scorecard: Scorecard, summary: RatingSummary) -> bool:
    """A release that adds a field changes every hash, and gives an analyst nothing to review."""
    if any(getattr(stored, name) != getattr(scorecard, name) for name in _HEADLINE):
        return False
    card, summed = Rating.unscoped.values_list("scorecard", "summary").get(pk=stored.pk)
    return (
        summed is not None
        and schema.same(schema.load(RatingSummary, summed), summary)
        and schema.same(replace(schema.load(Scorecard, card), as_of=scorecard.as_of), scorecard)
    )


def _rehash(rating: Rating, content: str) -> None:
    if rating.approved_fingerprint == rating.fingerprint:
        rating.approved_fingerprint = content
    rating.fingerprint = content
    Rating.unscoped.filter(pk=rating.pk).update(
        fingerprint=content, approved_fingerprint=rating.approved_fingerprint
    )


def _as_json(scorecard: Scorecard) -> bytes:
    """Ten times as quick as by way of `schema.dump`, which a value such as a vast number needs."""
    try:
        return orjson.dumps(scorecard)
    except orjson.JSONEncodeError:
        return json.dumps(schema.dump(scorecard), separators=(",", ":")).encode()


@transaction.atomic
def approve(rating: Rating, *, by: User, reviewed: str) -> Rating:
    """Record that an analyst agrees with the draft whose fingerprint is `reviewed`."""
    draft = _reviewed_draft(rating, reviewed)
    if by.pk in override_authors(draft):
        raise InputError(
            msg(
                "rating.own_override",
                "You wrote an override in this draft, so a different analyst must approve it.",
            )
        )
    if not has_second_analyst(draft):
        draft.approved_by, draft.approved_at = by, timezone.now()
        draft.approved_fingerprint = reviewed
        draft.save()
        log_change(draft, by, "Approved.")
        log_activity(by, "approved", draft)
    return draft


@transaction.atomic
def publish(rating: Rating, *, by: User, reviewed: str, example: bool = False) -> Rating:
    """Freeze a draft and supersede the current rating. `reviewed` is the fingerprint seen.

    An `example`, which must be an invented provider's, needs no second analyst.
    """
    draft = _reviewed_draft(rating, reviewed)
    approved = has_second_analyst(draft)
    seconded = approved and draft.approved_by_id != by.pk
    exempt = example and draft.cluster.provider.invented
    if settings.CLUSTERVET_SECOND_ANALYST and not (seconded or exempt):
        raise InputError(
            msg("rating.needs_approval", "A different analyst must approve this draft first.")
        )
    now = timezone.now()
    current = draft.cluster.ratings.filter(status=Rating.Status.PUBLISHED)
    before = current.values_list("tier", flat=True).first()
    current.update(status=Rating.Status.SUPERSEDED, ended_at=now)

    draft.status, draft.published_at, draft.published_by = Rating.Status.PUBLISHED, now, by
    draft.expired_at = now if draft.expired_on(timezone.localdate()) else None
    scorecard = schema.load(Scorecard, draft.scorecard)
    draft.overrides = [schema.dump(finding.override) for finding in scorecard.overridden]
    if not approved:
        draft.approved_by, draft.approved_at, draft.approved_fingerprint = None, None, ""
    draft.save()
    shared = Evidence.objects.owned_by(None).filter(cluster=draft.cluster)
    draft.cited_evidence.set(
        shared.filter(file__sha256__in=_cited_files(scorecard)).values_list("pk", flat=True)
    )
    log_change(draft, by, "Published.")
    log_activity(by, "published", draft)
    _announce(draft.cluster, before, draft.tier)
    return draft


@transaction.atomic
def withdraw(rating: Rating, *, by: User, reason: str) -> Rating:
    """End the rating in force, which leaves the cluster with a new draft and no tier."""
    reason, cluster = check_reason(reason), _locked(rating.cluster)
    if not cluster.ratings.filter(pk=rating.pk, status=Rating.Status.PUBLISHED).update(
        status=Rating.Status.WITHDRAWN,
        ended_at=timezone.now(),
        withdrawn_by=by,
        withdrawal_reason=reason,
    ):
        raise InputError(msg("rating.not_in_force", "Only a rating in force can be withdrawn."))
    withdrawn = cluster.ratings.get(pk=rating.pk)
    log_change(withdrawn, by, f"Withdrawn: {reason}")
    log_activity(by, "changed", withdrawn, f"Withdrawn: {reason}")
    queue_rescore(cluster, user=by)
    _announce(cluster, withdrawn.tier, None)
    return withdrawn


@transaction.atomic
def mark_expired(today: date) -> int:
    """Mark the ratings in force that are past their last valid day, and say how many.

    Their clusters are scored again, as is each cluster whose draft has lapsed in the same way.
    """
    lapsed = Rating.unscoped.filter(valid_until__lt=today)
    unmarked = lapsed.filter(status=Rating.Status.PUBLISHED, expired_at=None)
    stale = (unmarked | lapsed.filter(status=Rating.Status.DRAFT)).values("cluster_id")
    for cluster in Cluster.unscoped.filter(pk__in=stale).select_related("provider"):
        queue_rescore(cluster)
    return unmarked.update(expired_at=timezone.now())


def _reviewed_draft(rating: Rating, reviewed: str) -> Rating:
    """The draft as it is stored, under its cluster's lock, provided that it is what was read."""
    cluster = _locked(rating.cluster)
    draft = cluster.ratings.filter(pk=rating.pk, status=Rating.Status.DRAFT).first()
    if draft is None:
        raise InputError(msg("rating.not_a_draft", "This rating is no longer a draft."))
    if draft.fingerprint != reviewed:
        raise InputError(
            msg("rating.changed", "The draft changed while you were reading. Review it again.")
        )
    if draft.method_id != method_in_force().pk:
        raise InputError(
            msg(
                "rating.old_method",
                "Another method version has been adopted. Review the draft once it is rescored.",
            )
        )
    with transaction.atomic():
        fresh = rescore(cluster, as_of=draft.as_of).fingerprint
        transaction.set_rollback(True)
    if fresh != reviewed:
        raise OutOfDateError(
            msg(
                "rating.behind", "The cluster changed after this draft was scored. Review it again."
            )
        )
    return draft


def _cited_files(scorecard: Scorecard) -> set[str]:
    sources = [benchmark.source for benchmark in scorecard.benchmarks]
    sources += [straggler.source for straggler in scorecard.stragglers]
    for finding in scorecard.findings:
        sources += finding.sources
        sources += [source for attempt in finding.earlier_attempts for source in attempt.sources]
    sources += [source for veto in scorecard.vetoes for source in veto.sources]
    return {source.sha256 for source in sources}


def _announce(cluster: Cluster, before: str | None, after: str | None) -> None:
    if before == after:
        return
    old, new = (Tier(tier) if tier else None for tier in (before, after))
    # A receiver that fails is logged: the publication has happened, and must not look failed.
    transaction.on_commit(
        partial(tier_changed.send_robust, Rating, cluster=cluster, before=old, after=new)
    )


def _locked(cluster: Cluster) -> Cluster:
    return Cluster.unscoped.select_for_update().get(pk=cluster.pk)

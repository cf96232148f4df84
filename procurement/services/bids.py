"""Puts a bid right: withdraws and reinstates it, or corrects its name and its cluster."""

from dataclasses import replace

from django.db import transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import InputError
from procurement.documents.reviews import request_review
from procurement.models import Bid
from procurement.services.dossiers import review_dossiers
from procurement.services.tenders import (
    add_revision,
    check_known,
    check_not_a_rivals,
    check_open,
    describe_cluster,
    filed_under,
    locked,
    serves_another_bid,
)
from procurement.terms.bid import BidTerms
from procurement.terms.bid_names import name_fault
from ratings.models import Cluster


@transaction.atomic
def withdraw_bid(bid: Bid, *, reason: str, user: User | None) -> None:
    """It leaves the comparison and cannot be awarded. Its terms, files and dossiers are kept."""
    tender = locked(bid.tender)
    if withdraw(bid, reason=reason, user=user):
        check_open(tender)
        request_review(bid)


@transaction.atomic
def reinstate_bid(bid: Bid, *, reason: str, user: User | None) -> None:
    tender = locked(bid.tender)
    if reinstate(bid, reason=reason, user=user):
        check_open(tender)
        request_review(bid)


@transaction.atomic
def correct_bid(
    bid: Bid, *, name: str, cluster: Cluster | None, reason: str, user: User | None
) -> None:
    """With no `cluster`, the bid has a private cluster of its own."""
    reason, tender = check_reason(reason), locked(bid.tender)
    bid.refresh_from_db()
    check_known(cluster, tender.owner)
    before = bid.cluster
    if cluster is None:
        own = before.owner_id and not serves_another_bid(before, bid)
        cluster = before if own else Cluster(owner=tender.owner)
    moved = cluster.pk != before.pk
    if name == bid.name and not moved:
        return
    check_open(tender)
    # A dossier of 0.1.0 learns here what name and cluster it was issued under.
    review_dossiers(bid)
    details = []
    if name != bid.name:
        if fault := name_fault(name, (each.name for each in tender.bids.exclude(pk=bid.pk))):
            raise InputError(fault, place="name")
        details.append(f"Renamed from {bid.name} to {name}.")
        bid.name = name
    if moved:
        _refile(bid, cluster, user)
        details.append(f"Filed under {cluster}, not {before}.")
    bid.save()
    request_review(bid)
    log_activity(user, "corrected", bid, " ".join([*details, reason]))


def _refile(bid: Bid, cluster: Cluster, user: User | None) -> None:
    terms = bid.revision.terms
    if cluster.pk:
        terms = _taken_from(cluster, bid)
        check_not_a_rivals(cluster, bid, terms)
    else:
        describe_cluster(cluster, bid, terms)
    bid.cluster = cluster
    if terms != bid.revision.terms:
        add_revision(bid, terms, user)


def _taken_from(cluster: Cluster, bid: Bid) -> BidTerms:
    """A bid that names no provider takes its catalogue cluster's, which was then wrong as well."""
    terms, wrong = bid.revision.terms, bid.cluster
    if wrong.owner_id is None and terms.provider == wrong.provider.name:
        terms = replace(terms, provider=None)
    return filed_under(terms, bid.tender.terms, cluster)

"""Records tenders, bids and revisions of their terms."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import Organisation, User
from clustervet.errors import InputError
from clustervet.messages import msg
from procurement.documents.reviews import request_review
from procurement.models import Award, Bid, ContractTerms, Tender
from procurement.terms.bid import BidTerms
from procurement.terms.tender import AwardChange, AwardRule, TenderTerms
from ratings.models import Cluster, Provider
from ratings.services.providers import find_provider, name_key


def check_tender(tender: Tender, terms: TenderTerms) -> None:
    others = Tender.objects.owned_by(tender.owner).exclude(pk=tender.pk)
    if others.filter(title=terms.title).exists():
        cause = msg("tender.title_taken", "your organisation already has a tender with this title")
        raise InputError(cause, place="title")


def check_open(tender: Tender) -> None:
    if Award.objects.filter(tender=tender).exists():
        raise InputError(msg("api.awarded", "This tender is awarded, so its terms are closed."))


@transaction.atomic
def save_tender(
    tender: Tender, terms: TenderTerms, *, user: User | None = None, reason: str = ""
) -> Tender:
    """Create a tender or change its terms. `reason` explains a change to locked weights."""
    check_tender(tender, terms)
    if tender.pk:
        kept = Tender.objects.select_for_update().get(pk=tender.pk)
        before = kept.terms.award
        if before.locked_on or tender.bids.exists():
            terms = replace(terms, award=_on_record(before, terms.award, user, reason))
        if schema.dump(terms, brief=True) != kept.stored_terms:
            check_open(tender)
    stored = schema.dump(terms, brief=True)
    if tender.pk is None or stored != tender.stored_terms:
        tender.title, tender.stored_terms = terms.title, stored
        tender.save()
        for bid in tender.bids.all():
            request_review(bid)
    return tender


def _on_record(before: AwardRule, asked: AwardRule, user: User | None, reason: str) -> AwardRule:
    """Once locked, neither the date of the lock nor the list of changes can be edited."""
    after = replace(asked, locked_on=before.locked_on, changes=before.changes)
    if after == before:
        return before
    change = AwardChange(
        dated=timezone.localdate(),
        by=user.username if user else "an import",
        reason=reason,
        rule=before.rule,
        weights=before.weights,
        technical_cutoff_percent=before.technical_cutoff_percent,
    )
    return replace(after, changes=(*before.changes, change))


def _lock_award_rule(tender: Tender) -> None:
    """Called before a first bid is entered, so that the weights are fixed before it is seen."""
    terms = tender.terms
    if terms.award.locked_on is None and not tender.bids.exists():
        locked = replace(terms.award, locked_on=timezone.localdate())
        save_tender(tender, replace(terms, award=locked))


@transaction.atomic
def record_bid(
    tender: Tender,
    name: str,
    terms: BidTerms,
    *,
    cluster: Cluster | None = None,
    user: User | None = None,
    lock: bool = True,
    new: bool = False,
) -> Bid:
    """Add a bid, or revise the one of that name if its terms differ.

    `cluster` ties the bid to a cluster on record. Without it, the bid gets a private cluster
    of its own, so that two bids from one provider never share evidence by accident. `lock` is
    False where the bids arrived with the tender, so that no lock before them can be vouched for.
    With `new`, a bid of that name is refused, not revised.
    """
    tender = Tender.objects.select_for_update().get(pk=tender.pk)
    if cluster is not None and cluster.owner_id not in (None, tender.owner_id):
        raise ValueError("A bid cannot use another organisation's cluster.")
    if lock:
        _lock_award_rule(tender)
    bid = tender.bids.filter(name=name).first() or Bid(tender=tender, name=name)
    if new and bid.pk:
        cause = msg("bid.name_taken", "This tender has a bid of that name. Open it to revise it.")
        raise InputError(cause, place="name")
    chosen = cluster or (bid.cluster if bid.pk else Cluster(owner=tender.owner))
    latest = bid.revisions.first() if bid.pk else None
    stored = schema.dump(terms, brief=True)
    revised = latest is None or latest.stored_terms != stored
    changed = revised or chosen.pk != bid.cluster_id
    if changed:
        check_open(tender)
    bid.cluster = chosen
    if chosen.pk:
        check_not_a_rivals(chosen, tender, name, terms)

    if revised and chosen.owner_id and not _serves_another_bid(chosen, bid):
        chosen.describe(terms.cluster)
        chosen.name = chosen.name or name
        chosen.provider = provider_for(terms.provider or name, tender.owner, terms.invented)
        chosen.save()
    bid.save()
    if revised:
        number = latest.number + 1 if latest else 1
        ContractTerms.objects.create(bid=bid, number=number, stored_terms=stored, created_by=user)
    if changed:
        request_review(bid)
    return bid


def check_not_a_rivals(cluster: Cluster, tender: Tender, name: str, terms: BidTerms) -> None:
    """Evidence is filed by cluster, so a reseller's dossier would list the owner's documents."""
    owner = cluster.provider.name
    ours = name_key(terms.provider or owner)
    for other in tender.bids.filter(cluster=cluster).exclude(name=name):
        if name_key(other.revision.terms.provider or owner) != ours:
            cause = msg(
                "bid.rivals_cluster",
                "Another provider's bid in this tender is filed under that cluster, and the two "
                "would share their documents. Enter this bid without a cluster on record.",
            )
            raise InputError(cause)


def _serves_another_bid(cluster: Cluster, bid: Bid) -> bool:
    return cluster.pk is not None and cluster.bids.exclude(pk=bid.pk).exists()


def provider_for(name: str, owner: Organisation, invented: bool) -> Provider:
    known = find_provider(name, owner)
    # An example must never be filed under a real company that happens to share its name.
    if known and (known.owner_id or known.invented == invented):
        return known
    own = Provider.objects.owned_by(owner).filter(name__iexact=name).first()
    return own or Provider.objects.create(owner=owner, name=name, invented=invented)

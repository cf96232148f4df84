"""Records tenders, bids and revisions of their terms."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import Organisation, User
from clustervet.accounts.reasons import reinstate, withdraw
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import Message, msg
from pricing.terms import ExchangeRate
from procurement.documents.reviews import request_review, request_tender_review
from procurement.models import Bid, ContractTerms, Tender
from procurement.services.citations import less_false_citations
from procurement.terms.bid import BidTerms
from procurement.terms.bid_names import name_fault
from procurement.terms.citing import less_outdated_citations
from procurement.terms.parsing import check_terms
from procurement.terms.sizing import same_price
from procurement.terms.tender import TenderTerms
from procurement.terms.tender_changes import summary_of, with_need_changes, with_rule_change
from ratings.models import Cluster, Provider
from ratings.services.contradictions import restate_contradictions
from ratings.services.providers import find_provider, lock_name, name_key, named

_TITLE_TAKEN = msg("tender.title_taken", "your organisation already has a tender with this title")


def check_open(tender: Tender) -> None:
    """Reads the database afresh, so it holds for as long as the tender is `locked`."""
    if cause := why_closed(Tender.unscoped.get(pk=tender.pk)):
        raise ClashError(cause)


def why_closed(tender: Tender) -> Message | None:
    if tender.award:
        return msg(
            "api.awarded", "This tender is awarded, so its terms are closed. Undo the award first."
        )
    if tender.is_withdrawn:
        return msg(
            "tender.cancelled",
            "This tender is cancelled, so its terms are closed. Reopen it first.",
        )
    return None


def check_standing(bid: Bid) -> None:
    if bid.is_withdrawn:
        raise ClashError(msg("bid.withdrawn", "This bid is withdrawn. Reinstate it first."))


def is_rule_locked(tender: Tender) -> bool:
    return bool(tender.terms.award.locked_on or tender.bids.exists())


@transaction.atomic
def add_tender(
    owner: Organisation, terms: TenderTerms, *, user: User | None = None
) -> tuple[Tender, bool]:
    """The tender, and whether it is new: the same terms sent again find the first."""
    _lock_titles(owner)
    tender = Tender.objects.owned_by(owner).filter(title=terms.title).first()
    if tender is None:
        return save_tender(Tender(owner=owner), terms, user=user), True
    # A first bid dates the lock, which a retry cannot know.
    if tender.terms != _with_stored_lock(terms, tender.terms):
        raise ClashError(_TITLE_TAKEN, place="title")
    return tender, False


def _with_stored_lock(terms: TenderTerms, stored: TenderTerms) -> TenderTerms:
    return replace(terms, award=replace(terms.award, locked_on=stored.award.locked_on))


@transaction.atomic
def save_tender(
    tender: Tender, terms: TenderTerms, *, user: User | None = None, reason: str = ""
) -> Tender:
    """Create a tender or change its terms.

    A change to a locked award rule needs a `reason`, as does one to the need once bids are in.
    """
    reason, new = reason.replace("\r\n", "\n").strip(), tender.pk is None
    schema.check(schema.Text, reason, place="reason")
    details = []
    if not new:
        kept = locked(tender)
        before = kept.terms
        # A closed tender refuses the change itself, so it would be idle to ask for a reason.
        if details := summary_of(before, _with_stored_lock(terms, before)):
            check_open(tender)
        day, by = timezone.localdate(), user.username if user else "an import"
        if is_rule_locked(kept):
            terms = with_rule_change(before, terms, dated=day, by=by, reason=reason)
        if kept.bids.exists():
            terms = with_need_changes(before, terms, dated=day, by=by, reason=reason)
        if terms == before:
            return tender
        check_open(tender)
    check_terms(terms)
    _lock_titles(tender.owner)
    others = Tender.objects.owned_by(tender.owner).exclude(pk=tender.pk)
    if others.filter(title=terms.title).exists():
        raise InputError(_TITLE_TAKEN, place="title")
    _store(tender, terms)
    log_activity(
        user, "created" if new else "changed", tender, " ".join([*details, reason]).strip()
    )
    return tender


@transaction.atomic
def add_exchange_rate(tender: Tender, rate: ExchangeRate, *, user: User | None) -> None:
    terms = locked(tender).terms
    if rate not in terms.exchange_rates:
        save_tender(tender, replace(terms, exchange_rates=(*terms.exchange_rates, rate)), user=user)


def _store(tender: Tender, terms: TenderTerms) -> None:
    tender.title, tender.stored_terms = terms.title, schema.dump(terms, brief=True)
    # The caller's copy may be older than a cancellation.
    tender.save(update_fields=["title", "stored_terms"] if tender.pk else None)
    request_tender_review(tender)


@transaction.atomic
def cancel_tender(tender: Tender, *, reason: str, user: User | None) -> None:
    """Closes it with no award. Its bids and documents are kept."""
    if not locked(tender).is_withdrawn:
        check_open(tender)
    withdraw(tender, reason=reason, user=user, action="cancelled")


@transaction.atomic
def reopen_tender(tender: Tender, *, reason: str, user: User | None) -> None:
    if reinstate(tender, reason=reason, user=user, action="reopened"):
        request_tender_review(tender)


def _lock_titles(owner: Organisation) -> None:
    Organisation.objects.select_for_update(no_key=True).get(pk=owner.pk)


def locked(tender: Tender) -> Tender:
    return Tender.unscoped.select_for_update().get(pk=tender.pk)


def _lock_award_rule(tender: Tender) -> None:
    """Called before a first bid is entered, so that the weights are fixed before it is seen."""
    if not is_rule_locked(tender):
        terms = tender.terms
        _store(tender, replace(terms, award=replace(terms.award, locked_on=timezone.localdate())))


@transaction.atomic
def add_bid(
    tender: Tender,
    name: str,
    terms: BidTerms,
    *,
    cluster: Cluster | None = None,
    user: User | None = None,
    from_workbook: bool = False,
) -> tuple[Bid, bool]:
    """The bid, and whether it is new: the same bid sent again finds the first.

    With no `name`, it is named after its provider.
    """
    tender = locked(tender)
    filed = filed_under(terms, tender.terms, cluster)

    def is_same(bid: Bid) -> bool:
        return bid.revision.terms in (terms, filed) and cluster in (None, bid.cluster)

    if name:
        bid = tender.bids.filter(name=name).first()
    else:
        bid = next(filter(is_same, tender.standing_bids), None)
    if bid is None:
        name = name or _free_name(tender, filed)
        bid = record_bid(
            tender, name, terms, cluster=cluster, user=user, from_workbook=from_workbook
        )
        return bid, True
    check_standing(bid)
    if not is_same(bid):
        cause = msg("bid.name_taken", "This tender has a bid of that name. Open it to revise it.")
        raise ClashError(cause, place="name")
    return bid, False


def _free_name(tender: Tender, terms: BidTerms) -> str:
    stem = slugify(terms.provider or "", allow_unicode=True)[:80] or "bid"
    taken = list(tender.bids.values_list("name", flat=True))
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not name_fault(name, taken))


@transaction.atomic
def record_bid(
    tender: Tender,
    name: str,
    terms: BidTerms,
    *,
    cluster: Cluster | None = None,
    user: User | None = None,
    lock: bool = True,
    from_workbook: bool = False,
) -> Bid:
    """Add a bid, or revise the one of that name if its terms differ.

    `cluster` ties the bid to a cluster on record. Without it, the bid gets a private cluster
    of its own, so that two bids from one provider never share evidence by accident. `lock` is
    False where the bids arrived with the tender, so that no lock before them can be vouched for.
    """
    tender = locked(tender)
    check_known(cluster, tender.owner)
    bid = tender.bids.filter(name=name).first() or Bid(tender=tender, name=name)
    latest = bid.revision if bid.pk else None
    if latest:
        terms = less_false_citations(bid, revision_of(latest.terms, terms))
    else:
        terms = filed_under(terms, tender.terms, cluster)
    chosen = cluster or (bid.cluster if latest else Cluster(owner=tender.owner))
    revised = latest is None or latest.terms != terms
    if not revised and chosen.pk == bid.cluster_id:
        return bid
    check_open(tender)
    check_standing(bid)
    # Only a new name is checked, so that a bid stored under one that is now refused stays open.
    if not latest and (fault := name_fault(name, tender.bids.values_list("name", flat=True))):
        raise InputError(fault, place="name")
    check_terms(terms)
    if chosen.pk:
        check_not_a_rivals(chosen, bid, terms)

    if lock:
        _lock_award_rule(tender)
    bid.cluster = chosen
    if revised and chosen.owner_id and not serves_another_bid(chosen, bid):
        describe_cluster(chosen, bid, terms)
    bid.save()
    detail = f"Filed under {chosen}"
    if revised:
        detail = f"Revision {add_revision(bid, terms, user, from_workbook=from_workbook).number}"
    request_review(bid)
    log_activity(user, "changed" if latest else "created", bid, detail)
    return bid


@transaction.atomic
def edit_terms(
    bid: Bid, terms: BidTerms, *, restated: Collection[str] = (), user: User | None = None
) -> Bid:
    """A revision by hand: a term that changes loses its citation, unless that is `restated`."""
    before = locked(bid.tender).bids.get(pk=bid.pk).revision.terms
    terms = less_outdated_citations(before, terms, restated=restated)
    return record_bid(bid.tender, bid.name, terms, user=user)


def add_revision(
    bid: Bid, terms: BidTerms, user: User | None, *, from_workbook: bool = False
) -> ContractTerms:
    need, last = bid.tender.terms.need, bid.revisions.first()
    gpus, months = need.gpus, need.term_months
    if last and same_price(last.terms, terms):
        gpus, months = last.entered_gpus, last.entered_term_months
    return ContractTerms.objects.create(
        bid=bid,
        number=last.number + 1 if last else 1,
        stored_terms=schema.dump(terms, brief=True),
        entered_gpus=gpus,
        entered_term_months=months,
        from_workbook=from_workbook,
        created_by=user,
    )


def describe_cluster(cluster: Cluster, bid: Bid, terms: BidTerms) -> None:
    """Saves a bid's own cluster as the terms describe it."""
    cluster.describe(terms.cluster)
    cluster.name = cluster.name or bid.name
    cluster.provider = provider_for(terms.provider or bid.name, bid.tender.owner, terms.invented)
    cluster.save()
    restate_contradictions(cluster)


def filed_under(terms: BidTerms, tender: TenderTerms, cluster: Cluster | None) -> BidTerms:
    """New terms, with what they take from their cluster on record, or else from their tender."""
    if cluster is None:
        return replace(terms, invented=terms.invented or tender.invented)
    return replace(
        terms,
        provider=terms.provider or cluster.provider.name,
        invented=terms.invented or cluster.provider.invented,
    )


def revision_of(before: BidTerms, terms: BidTerms) -> BidTerms:
    """An example stays one, or a file that omits the mark would file it under a real company."""
    return replace(terms, invented=terms.invented or before.invented)


def check_known(cluster: Cluster | None, owner: Organisation) -> None:
    if cluster is not None and cluster.owner_id not in (None, owner.pk):
        cause = msg("bid.others_cluster", "This cluster belongs to another organisation.")
        raise InputError(cause, place="cluster")


def check_not_a_rivals(cluster: Cluster, bid: Bid, terms: BidTerms) -> None:
    """Evidence is filed by cluster, so a reseller's dossier would list the owner's documents."""
    owner = cluster.provider.name
    ours = name_key(terms.provider or owner)
    for other in bid.tender.bids.filter(cluster=cluster).exclude(pk=bid.pk):
        if name_key(other.revision.terms.provider or owner) != ours:
            cause = msg(
                "bid.rivals_cluster",
                "Another provider's bid in this tender is filed under that cluster, and the two "
                "would share their documents. Enter this bid without a cluster on record.",
            )
            raise InputError(cause)


def serves_another_bid(cluster: Cluster, bid: Bid) -> bool:
    return cluster.pk is not None and cluster.bids.exclude(pk=bid.pk).exists()


def provider_for(name: str, owner: Organisation, invented: bool) -> Provider:
    known = find_provider(name, owner)
    # An example must never be filed under a real company that happens to share its name.
    if known and (known.owner_id or known.invented == invented):
        return known
    lock_name(name)
    own = named(Provider.objects.owned_by(owner), name)
    return own[0] if own else Provider.objects.create(owner=owner, name=name, invented=invented)

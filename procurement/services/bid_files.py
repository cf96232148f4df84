"""Adds or revises a bid from a file, keeps the file, and undoes one that was a mistake."""

from collections.abc import Collection
from dataclasses import asdict

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import withdraw
from clustervet.errors import ClashError, InputError, Problem
from clustervet.files import storage
from clustervet.i18n.messages import Message, msg
from clustervet.intake.stamps import stamps_in
from clustervet.terms.differences import Values, from_values, term_at, values_of
from procurement.models import Bid, BidFile, ContractTerms, Tender
from procurement.services.previews import Preview, preview_file
from procurement.services.tenders import add_bid, check_open, check_standing, locked, record_bid
from procurement.services.terms import is_spreadsheet, read_terms, sent_document
from procurement.services.workbooks import misdirected
from procurement.terms.bid import BidTerms
from procurement.terms.merging import Change, State, compare
from ratings.models import Cluster
from ratings.services.evidence import storable_name
from ratings.services.providers import name_key


def add_from_file(
    tender: Tender,
    bid_name: str,
    content: bytes,
    *,
    name: str,
    cluster: Cluster | None = None,
    anyway: bool = False,
    user: User | None = None,
) -> tuple[Bid, bool, list[Message]]:
    """The bid, whether it is new, and the doubts that `anyway` overruled."""
    with sent_document(content, name) as document:
        terms, _ = read_terms(document)
        workbook = is_spreadsheet(document)
        doubts = list(misdirected(stamps_in(document), tender, None)) if workbook else []
    named = name_key(terms.provider or "")
    if workbook and not doubts:
        doubts = [
            msg(
                "workbook.second_bid",
                "{bidder} already has the bid “{name}”. To revise it, upload this file there.",
                bidder=other.bidder,
                name=other.name,
            )
            for other in tender.standing_bids
            if name_key(other.bidder) == named
        ]
    with transaction.atomic():
        bid, new = add_bid(
            tender, bid_name, terms, cluster=cluster, user=user, from_workbook=workbook
        )
        if not new:
            return bid, False, []
        if doubts and not anyway:
            raise _doubted(doubts)
        _keep(bid, content, name, user, revision=bid.revision, terms=terms)
    return bid, True, doubts


def revise_from_file(
    bid: Bid,
    content: bytes,
    *,
    name: str,
    take: Collection[str] = (),
    keep: Collection[str] = (),
    anyway: bool = False,
    revision: int | None = None,
    user: User | None = None,
) -> tuple[Preview, BidFile | None]:
    """Applies what the file changes. The record of it is None if that is nothing.

    `take` names terms for which the file's value is wanted, and `keep` those for which the
    record's is. Each clash must be in one. `revision` is the one that the user saw in a preview.
    """
    _check_choices(take, keep)
    preview = preview_file(bid, content, name=name)
    taken = preview.keys(State.CHANGED) - set(keep)
    taken |= {change.key for change in preview.changes if change.key in take}
    replies = [asdict(reply) for reply in preview.replies]
    unsettled = [
        c for c in preview.changes if c.state is State.CLASH and c.key not in {*take, *keep}
    ]
    with transaction.atomic():
        tender = locked(bid.tender)
        bid = tender.bids.get(pk=bid.pk)
        told = bid.files.filter(withdrawn_at=None).values_list("replies", flat=True)
        if not (taken or unsettled or (replies and replies not in told)):
            if preview.doubts and not anyway:
                raise _doubted(preview.doubts)
            return preview, None
        check_open(tender)
        check_standing(bid)
        if bid.revision != preview.revision or revision not in (None, preview.revision.number):
            cause = msg(
                "preview.outdated", "The bid was revised meanwhile. Check the changes again."
            )
            raise ClashError(cause, place="revision")
        if preview.doubts and not anyway:
            raise _doubted(preview.doubts)
        if unsettled:
            raise ClashError.of([Problem(_clash(each), place=each.key) for each in unsettled])
        values = {key: preview.returned[key] for key in taken}
        added = _revise(bid, values, user, from_workbook=preview.is_workbook)
        kept = _keep(bid, content, name, user, revision=added, terms=preview.terms, replies=replies)
    return preview, kept


def _check_choices(take: Collection[str], keep: Collection[str]) -> None:
    for place, keys in (("take", take), ("keep", keep)):
        for key in keys:
            try:
                term_at(BidTerms, key)
            except KeyError:
                cause = msg("preview.no_term", "A bid has no term “{key}”.", key=key[:60])
                raise InputError(cause, place=place) from None
    if both := sorted(set(take) & set(keep)):
        cause = msg("preview.both", "“{key}” cannot be both taken and kept.", key=both[0][:60])
        raise InputError(cause, place="keep")


def _doubted(doubts: Collection[Message]) -> InputError:
    return ClashError.of([Problem(doubt, place="anyway") for doubt in doubts])


def _clash(change: Change) -> Message:
    return msg(
        "preview.clash",
        "{term} was {sent} when the file was made. The record now has {old}, and the file {new}. "
        "Take the file's value, or keep the record's.",
        term=change.label,
        sent=change.sent,
        old=change.old,
        new=change.new,
    )


def _revise(
    bid: Bid, values: Values, user: User | None, *, from_workbook: bool = False
) -> ContractTerms | None:
    if not values:
        return None
    before = bid.revision
    terms = from_values(BidTerms, values_of(before.terms) | values)
    after = record_bid(bid.tender, bid.name, terms, user=user, from_workbook=from_workbook).revision
    return None if after == before else after


def _keep(
    bid: Bid,
    content: bytes,
    name: str,
    user: User | None,
    *,
    revision: ContractTerms | None,
    terms: BidTerms | None,
    replies: list[dict[str, str]] | None = None,
) -> BidFile:
    kept = BidFile.objects.create(
        bid=bid,
        file=storage.store(content),
        name=storable_name(name),
        revision=revision,
        stored_terms=terms and schema.dump(terms, brief=True),
        replies=replies or [],
        created_by=user,
    )
    # A revision is in the log already, as it is when it is typed.
    if revision is None:
        log_activity(user, "uploaded", kept, f"For {bid}")
    return kept


@transaction.atomic
def remove_file(file: BidFile, *, reason: str, user: User | None) -> None:
    """A new revision takes back what it changed, except for terms that were changed again since."""
    bid = locked(file.bid.tender).bids.get(pk=file.bid_id)
    if file.revision and file.revision.number == 1:
        raise ClashError(
            msg(
                "bid_file.first",
                "The bid was made from this file. Withdraw the bid, or upload the right one to it.",
            )
        )
    if not withdraw(file, reason=reason, user=user, action="removed"):
        return
    check_open(bid.tender)
    if file.revision:
        after = values_of(file.revision.terms)
        earlier = bid.revisions.get(number=file.revision.number - 1)
        before = dict.fromkeys(after) | values_of(earlier.terms)
        changes = compare(after, values_of(bid.revision.terms), before)
        _revise(bid, {c.key: before[c.key] for c in changes if c.state is State.CHANGED}, user)

"""Loads a tender folder. Loading it again counts nothing twice."""

from dataclasses import replace
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import Organisation, User
from clustervet.i18n.messages import msg
from clustervet.progress import track
from pricing.services.quotes import import_quotes
from pricing.services.shipped import load_shipped_prices
from procurement.models import Bid, Tender
from procurement.services.folder_documents import load_documents
from procurement.services.tenders import record_bid, save_tender
from procurement.terms.folder import BidFolder, TenderFolder
from procurement.terms.tender import AwardChange, NeedChange, TenderTerms
from ratings.services.uploads import ingest_files


@transaction.atomic
def load_folder(folder: TenderFolder, owner: Organisation, *, user: User | None = None) -> Tender:
    """Store the tender, its bids and their evidence, and queue the evidence to be read."""
    existing = Tender.objects.owned_by(owner).filter(title=folder.terms.title).first()
    reason = _reason(existing.terms, folder.terms) if existing else ""
    tender = save_tender(existing or Tender(owner=owner), folder.terms, user=user, reason=reason)
    for entry in track(folder.bids, "Loading the bids"):
        known = tender.bids.filter(name=entry.name).values_list("revisions__stored_terms__dated")
        record = partial(
            record_bid,
            tender,
            entry.name,
            user=user,
            lock=False,
            from_workbook=entry.terms_file == "bid.xlsx",
        )
        for terms in entry.rounds:
            if (str(terms.dated),) not in known:
                record(terms)
        # Its citations must be on record first, or they would be taken for outdated ones.
        review, notes = load_documents(tender, entry, user=user)
        bid = record(entry.terms)
        if review and not review.bid_id:
            review.bid = bid
            review.save(update_fields=["bid"])
        _load_evidence(bid, replace(entry, warnings=(*entry.warnings, *notes)), user)
    return tender


def _reason(stored: TenderTerms, given: TenderTerms) -> str:
    """The folder's own, where it lists a change that is not yet on record."""

    def reasons(terms: TenderTerms) -> list[str]:
        changes: list[NeedChange | AwardChange] = [*terms.need_changes, *terms.award.changes]
        return [change.reason for change in changes if change.reason]

    known = " ".join(reasons(stored))
    fresh = dict.fromkeys(reason for reason in reasons(given) if reason not in known)
    return " ".join(fresh) or "Loaded again from its folder."


def load_prices(folder: TenderFolder) -> None:
    """Add the folder's quotes to the shared indices. Only for a throwaway or example database.

    A real tender with none is compared with the shipped prices.
    """
    if settings.CLUSTERVET_SHIPPED_CATALOGUE and not (folder.prices or folder.terms.invented):
        load_shipped_prices()
    for path in folder.prices:
        import_quotes(
            path,
            name=f"prices/{path.name}",
            providers_as_given=True,
            invented=folder.terms.invented,
        )


def _load_evidence(bid: Bid, entry: BidFolder, user: User | None) -> None:
    taken = ingest_files(
        bid.cluster,
        [(file.name, file.path) for file in entry.evidence],
        listings=entry.listings,
        owner=bid.tender.owner,
        user=user,
        received_on=entry.terms.dated or bid.tender.terms.as_of or timezone.localdate(),
    )
    notes = [*entry.warnings, *(note for note in taken.notes if note not in entry.warnings)]
    notes += [
        msg(
            "folder.duplicate",
            "{name} has the same contents as {first}, so it counts once.",
            name=name,
            first=receipt.evidence.name,
        )
        for name, receipt in taken.receipts
        if receipt.evidence.name != name
    ]
    bid.notes = [schema.dump(note) for note in notes]
    bid.save(update_fields=["notes"])

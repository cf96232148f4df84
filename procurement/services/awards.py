from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import withdraw
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from procurement.documents.reviews import request_tender_review
from procurement.models import Award, Bid, Contract
from procurement.services.dossiers import review_dossiers
from procurement.services.tenders import check_open, check_standing, locked


def record_award(bid: Bid, *, reason: str, by: User) -> Award:
    """Any bid may be chosen, but only on a current dossier and for a stated reason.

    The same award made again finds the first.
    """
    reason = _as_stored(reason)
    schema.check(schema.Text, reason, place="reason")
    if not reason:
        raise InputError(msg("award.no_reason", "Say why this bid was chosen."), place="reason")
    stale = review_dossiers(bid)
    with transaction.atomic():
        tender = locked(bid.tender)
        if made := tender.award:
            if (made.bid_id, _as_stored(made.reason)) != (bid.pk, reason):
                cause = msg(
                    "award.made",
                    "This tender has already been awarded. Undo that award to make another.",
                )
                raise ClashError(cause)
            return made
        check_open(tender)
        check_standing(tender.bids.get(pk=bid.pk))
        dossier = bid.dossiers.order_by("id").last()
        if dossier is None or dossier in stale:
            cause = msg(
                "award.no_dossier", "Issue a current dossier on this bid before awarding it."
            )
            raise InputError(cause, place="bid")
        award = Award.objects.create(
            tender=tender,
            bid=bid,
            dossier=dossier,
            comparison=tender.comparisons.first(),
            reason=reason,
            decided_by=by,
        )
        log_activity(by, "awarded", award)
        return award


def _as_stored(reason: str) -> str:
    return reason.replace("\r\n", "\n").strip()


@transaction.atomic
def undo_award(award: Award, *, reason: str, user: User | None) -> None:
    """Opens the tender again. The award stays in its history."""
    tender = locked(award.tender)
    if not withdraw(award, reason=reason, user=user, action="undid"):
        return
    if contract := Contract.unscoped.filter(award=award, withdrawn_at=None, ended_on=None).first():
        raise ClashError(
            msg(
                "award.has_contract",
                "The contract “{title}” was made from this award. First withdraw that contract, "
                "if it was recorded by mistake, or else end it.",
                title=contract.title,
            )
        )
    request_tender_review(tender)


def check_award_stands(award: Award) -> None:
    """Locks the tender, so that the award is not undone before the caller has committed."""
    if locked(award.tender).award != award:
        raise ClashError(msg("award.undone", "This award was undone. Award the tender again."))

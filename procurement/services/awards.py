from dataclasses import replace

from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import withdraw
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from procurement.assessment.inputs import BidInputs
from procurement.documents.reviews import request_tender_review
from procurement.models import Award, Bid, Contract
from procurement.services.dossiers import review_dossiers
from procurement.services.tenders import check_open, check_standing, locked
from procurement.terms.bid import BidTerms


def record_award(bid: Bid, *, reason: str, by: User, gpus: int | None = None) -> Award:
    """Any bid may be chosen, but only on a current dossier and for a stated reason.

    With `gpus` it is one part of a split award. The same award made again finds the first.
    """
    reason = _as_stored(reason)
    schema.check(schema.Text, reason, place="reason")
    if not reason:
        raise InputError(msg("award.no_reason", "Say why this bid was chosen."), place="reason")
    stale = review_dossiers(bid)
    with transaction.atomic():
        tender = locked(bid.tender)
        standing = tender.standing_awards
        for made in standing:
            if (made.bid_id, made.gpus, _as_stored(made.reason)) == (bid.pk, gpus, reason):
                return made
        if not standing:
            check_open(tender)
        elif not (gpus and tender.is_split) or bid.pk in {each.bid_id for each in standing}:
            cause = msg(
                "award.made",
                "This tender has already been awarded. Undo that award to make another.",
            )
            raise ClashError(cause)
        check_standing(tender.bids.get(pk=bid.pk))
        dossier = bid.dossiers.order_by("id").last()
        if dossier is None or dossier in stale:
            cause = msg(
                "award.no_dossier", "Issue a current dossier on this bid before awarding it."
            )
            raise InputError(cause, place="bid")
        if gpus is not None:
            _check_part(dossier.contents.inputs, gpus)
        award = Award.objects.create(
            tender=tender,
            bid=bid,
            dossier=dossier,
            comparison=tender.comparisons.first(),
            gpus=gpus,
            reason=reason,
            decided_by=by,
        )
        log_activity(by, "awarded", award)
        return award


def _check_part(inputs: BidInputs, gpus: int) -> None:
    if inputs.tender.must_haves.one_supplier:
        cause = msg("award.one_supplier", "The tender demands one supplier.")
        raise InputError(cause, place="gpus")
    most = inputs.commitment.gpus
    fewest = inputs.bid.price.fewest_gpus or most
    if not fewest <= gpus <= most:
        cause = msg(
            "award.part_size",
            "The bid's smallest order is {fewest:,} GPUs, and its largest {most:,}.",
            fewest=fewest,
            most=most,
        )
        raise InputError(cause, place="gpus")


def awarded_terms(award: Award) -> BidTerms:
    """The bid's, cut down to its part."""
    from pricing.costing.resizing import with_gpus
    from procurement.assessment.repricing import offer_of

    inputs = award.dossier.contents.inputs
    if award.gpus is None or award.gpus == inputs.commitment.gpus:
        return inputs.bid
    part = with_gpus(inputs.need, offer_of(inputs, None), award.gpus)
    return replace(inputs.bid, price=part.price)


def _as_stored(reason: str) -> str:
    return reason.replace("\r\n", "\n").strip()


@transaction.atomic
def undo_award(award: Award, *, reason: str, user: User | None) -> None:
    """Opens the tender again, once no part of it stands. The award stays in its history."""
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
    if award not in locked(award.tender).standing_awards:
        raise ClashError(msg("award.undone", "This award was undone. Award the tender again."))

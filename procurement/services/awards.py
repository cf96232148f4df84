from django.db import transaction

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from procurement.models import Award, Bid, Tender
from procurement.services.dossiers import review_dossiers


def record_award(bid: Bid, *, reason: str, by: User) -> Award:
    """Any bid may be chosen, but only on a current dossier and for a stated reason.

    The same award made again finds the first.
    """
    reason = reason.strip()
    schema.check(schema.Text, reason, place="reason")
    if not reason:
        raise InputError(msg("award.no_reason", "Say why this bid was chosen."), place="reason")
    stale = review_dossiers(bid)
    with transaction.atomic():
        tender = Tender.unscoped.select_for_update().get(pk=bid.tender_id)
        if made := Award.unscoped.filter(tender=tender).first():
            if (made.bid_id, made.reason) != (bid.pk, reason):
                raise ClashError(msg("award.made", "This tender has already been awarded."))
            return made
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

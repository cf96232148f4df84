from django.db import transaction

from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.messages import msg
from procurement.models import Award, Bid, Tender
from procurement.services.dossiers import review_dossiers


def record_award(bid: Bid, *, reason: str, by: User) -> Award:
    """Any bid may be chosen, but only on a current dossier and for a stated reason."""
    if not reason.strip():
        raise InputError(msg("award.no_reason", "Say why this bid was chosen."), place="reason")
    stale = review_dossiers(bid)
    with transaction.atomic():
        tender = Tender.objects.select_for_update().get(pk=bid.tender_id)
        if Award.objects.filter(tender=tender).exists():
            raise InputError(msg("award.made", "This tender has already been awarded."))
        dossier = bid.dossiers.order_by("id").last()
        if dossier is None or dossier in stale:
            cause = msg(
                "award.no_dossier", "Issue a current dossier on this bid before awarding it."
            )
            raise InputError(cause, place="bid")
        return Award.objects.create(
            tender=tender,
            bid=bid,
            dossier=dossier,
            comparison=tender.comparisons.first(),
            reason=reason.strip(),
            decided_by=by,
        )

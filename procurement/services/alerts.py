"""Tells an organisation's procurement users that one of their dossiers is out of date."""

from clustervet.accounts.mail import site_url
from clustervet.accounts.models import Alert
from clustervet.i18n.messages import msg, verbatim
from clustervet.jobs.alerts import queue_alerts
from procurement.models import Dossier


def on_stale_dossier(document: Dossier, **_: object) -> None:
    dossier, tender = document, document.bid.tender
    if dossier.bid.is_withdrawn or tender.is_withdrawn:
        return
    queue_alerts(
        tender.owner.members.select_related("organisation"),
        owner=tender.owner,
        topic=Alert.Topic.DOSSIER,
        event=str(dossier.pk),
        subject=msg("alert.outdated", "Dossier {number} is out of date", number=dossier.number),
        body=[
            msg(
                "alert.outdated_body",
                "Dossier {number}, on the bid by {bidder} for {tender}, is out of date.",
                number=dossier.number,
                bidder=dossier.bid.cluster.provider.name,
                tender=tender.title,
            ),
            verbatim(dossier.why_stale),
            msg(
                "alert.reissue",
                "Issue a new version before you rely on it: {url}",
                url=site_url(f"/tenders/{tender.pk}/"),
            ),
        ],
    )

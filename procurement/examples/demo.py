"""Loads the invented example: three users, a tender, a contract and a rated catalogue."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils import timezone

from clustervet.accounts.models import Role, User
from clustervet.accounts.services import ensure_example_user
from clustervet.jobs.embedded import run_until_idle
from clustervet.jobs.extra_workers import Share
from clustervet.paths import FIXTURES
from clustervet.progress import track
from pricing.services.quotes import import_quotes
from procurement.examples.contract import load_example_contract
from procurement.services.diligence import Diligence, run_diligence
from procurement.terms.answers import answers_of
from procurement.terms.folder import BidFolder, read_folder
from ratings.examples.clusters import quote_table
from ratings.examples.loading import load_catalogue
from ratings.models import Answer, Cluster, Provider, Rating
from ratings.services.evidence import add_evidence
from ratings.services.gathering import gather
from ratings.services.ratings import publish, rescore

EXAMPLE_TENDER = FIXTURES / "example-tender"


@dataclass(frozen=True)
class Demo:
    diligence: Diligence
    passwords: dict[str, str]


def load_demo(share: Share | None = None) -> Demo:
    """Loading it again adds nothing, and gives the three users new passwords."""
    accounts = [
        ensure_example_user("analyst", Role.ANALYST),
        ensure_example_user("buyer", Role.PROCUREMENT, "Example Buyer (invented)"),
        ensure_example_user("other-buyer", Role.PROCUREMENT, "Other Buyer (invented)"),
    ]
    analyst, buyer, _ = (user for user, _ in accounts)
    assert buyer.organisation is not None
    load_market(analyst, timezone.localdate())
    folder = read_folder(EXAMPLE_TENDER)
    for bid in track(folder.bids, "Rating the bidders' clusters"):
        _add_to_catalogue(bid, analyst, folder.terms.as_of or timezone.localdate())
    diligence = run_diligence(folder, buyer.organisation, user=buyer, share=share)
    load_example_contract(buyer.organisation, buyer, timezone.localdate())
    return Demo(diligence, {user.username: password for user, password in accounts})


def load_market(analyst: User, today: date) -> None:
    """The invented clusters, and their quotes for this month and the last."""
    load_catalogue(analyst, today)
    with TemporaryDirectory() as folder:
        for month in (today - timedelta(days=today.day), today):
            path = Path(folder, f"example-quotes-{month:%Y-%m}.csv")
            path.write_bytes(quote_table(month).encode())
            import_quotes(path, name=path.name, invented=True, imported_by=analyst)


def _add_to_catalogue(bid: BidFolder, analyst: User, as_of: date) -> None:
    """Rate the bidder's cluster as an analyst would, from the same files."""
    provider, _ = Provider.unscoped.get_or_create(
        owner=None, name=bid.terms.provider, invented=True
    )
    cluster, new = Cluster.unscoped.get_or_create(
        owner=None, provider=provider, name=bid.terms.cluster.name or bid.name
    )
    if not new:
        return
    cluster.describe(bid.terms.cluster)
    cluster.name = cluster.name or bid.name
    cluster.save()
    documents = {}
    for file in bid.evidence:
        kept = add_evidence(
            cluster,
            file.path,
            name=file.name,
            hints=replace(file.hints, supplied_by="analyst"),
            user=analyst,
            received_on=bid.terms.dated or as_of,
        ).evidence
        documents[kept.file.sha256] = kept
    run_until_idle()
    for answer in answers_of(bid.terms, gather(cluster).files, undated=as_of)[0]:
        Answer.objects.create(
            cluster=cluster,
            criterion=answer.criterion,
            answer=answer.answer,
            dated=answer.dated,
            document=documents.get(answer.source.sha256),
            page=answer.source.page,
            independent=answer.independent,
            note=answer.note,
        )
    draft = rescore(cluster, as_of=as_of)
    if draft.status == Rating.Status.DRAFT:
        publish(draft, by=analyst, reviewed=draft.fingerprint, example=True)

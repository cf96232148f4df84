"""Issues dossiers and comparisons. Asking again with nothing changed issues nothing new."""

from django.db import transaction
from django.db.models.functions import Coalesce, Now

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.fingerprint import fingerprint
from clustervet.intake.storage import read_bytes, store, store_json
from clustervet.jobs.models import Job
from clustervet.jobs.services import NotYetError, enqueue
from clustervet.messages import msg
from procurement.assessment.changes import what_moved
from procurement.assessment.comparison import Comparison as ComparedBids
from procurement.assessment.comparison import compare_bids
from procurement.assessment.inputs import BidInputs
from procurement.assessment.snapshot import CALCULATION_VERSION, Snapshot
from procurement.models import Bid, Comparison, Dossier, Tender
from procurement.services.inputs import assessment_date, inputs_for
from procurement.services.outdating import grounds_of, review_dossiers
from procurement.upgrades import load_snapshot
from ratings.services.uploads import wait_for_files


def request_dossier(bid: Bid, *, language: str = "en", user: User | None = None) -> Job:
    return enqueue(
        "procurement.issue_dossier",
        {"bid_id": bid.pk, "language": language},
        title=f"Dossier for {bid.name}",
        owner=bid.tender.owner,
        requested_by=user,
        queue="render",
    )


def request_comparison(tender: Tender, *, language: str = "en", user: User | None = None) -> Job:
    return enqueue(
        "procurement.issue_comparison",
        {"tender_id": tender.pk, "language": language},
        title=f"Comparison for {tender.title}",
        owner=tender.owner,
        requested_by=user,
        queue="render",
    )


def request_all(tender: Tender, *, language: str = "en", user: User | None = None) -> list[Job]:
    """A dossier for each bid in order of name, then the comparison."""
    jobs = [request_dossier(bid, language=language, user=user) for bid in tender.bids.all()]
    return [*jobs, request_comparison(tender, language=language, user=user)]


def issue_dossier(bid: Bid, *, language: str = "en", user: User | None = None) -> Dossier:
    # These load numpy and WeasyPrint, which only a worker needs.
    from procurement.assessment.freeze import freeze
    from procurement.rendering.dossier import render_dossier

    wait_for_files(bid.cluster, bid.tender.owner)
    revision = bid.revision
    inputs = inputs_for(revision, assessment_date(bid.tender))
    content = _fingerprint([inputs])
    previous = bid.dossiers.filter(language=language).first()
    if previous and previous.fingerprint == content:
        return previous

    latest = bid.dossiers.first()
    version = latest.version + 1 if latest else 1
    number = f"{inputs.tender.reference or 'CV'}/{bid.name}/{version}"
    snapshot = freeze(inputs)
    changes = what_moved(snapshot_of(previous), snapshot) if previous else ()
    supersedes = previous.number if previous else ""
    pdf = store(
        render_dossier(
            snapshot, number=number, language=language, supersedes=supersedes, changes=changes
        )
    )
    stored = store_json(snapshot)
    with transaction.atomic():
        Bid.objects.select_for_update().get(pk=bid.pk)
        if bid.dossiers.filter(version=version).exists():
            # Another worker took this number while the PDF was being rendered.
            raise NotYetError
        bid.dossiers.filter(language=language).update(
            outdated_at=Coalesce("outdated_at", Now()), outdated_by=[Dossier.Cause.SUPERSEDED]
        )
        dossier = Dossier.objects.create(
            changes=[schema.dump(change) for change in changes],
            grounds=grounds_of(inputs),
            bid=bid,
            revision=revision,
            version=version,
            number=number,
            language=language,
            as_of=inputs.as_of,
            fingerprint=content,
            verdict=snapshot.decision.verdict,
            tier=snapshot.rating.tier,
            pdf=pdf,
            snapshot=stored,
            issued_by=user,
        )
    # Something may have changed while it was being rendered.
    review_dossiers(bid)
    return dossier


def snapshot_of(dossier: Dossier) -> Snapshot:
    return load_snapshot(Snapshot, read_bytes(dossier.snapshot))


def contents_of(comparison: Comparison) -> ComparedBids:
    return load_snapshot(ComparedBids, read_bytes(comparison.snapshot))


def issue_comparison(
    tender: Tender, *, language: str = "en", user: User | None = None
) -> Comparison:
    from procurement.assessment.freeze import freeze
    from procurement.rendering.comparison import render_comparison

    bids = list(tender.bids.all())
    if not bids:
        raise InputError(msg("tender.no_bids", "This tender has no bids to compare."))
    for bid in bids:
        wait_for_files(bid.cluster, bid.tender.owner)
    as_of = assessment_date(tender)
    inputs = [inputs_for(bid.revision, as_of) for bid in bids]
    content = _fingerprint(inputs)
    previous = tender.comparisons.filter(language=language).first()
    if previous and previous.fingerprint == content:
        return previous

    comparison = compare_bids(tuple(map(freeze, inputs)))
    pdf = store(render_comparison(comparison, language=language))
    stored = store_json(comparison)
    with transaction.atomic():
        Tender.objects.select_for_update().get(pk=tender.pk)
        twin = tender.comparisons.filter(language=language).first()
        if twin and twin.fingerprint == content:
            return twin
        return Comparison.objects.create(
            tender=tender,
            version=tender.comparisons.count() + 1,
            language=language,
            as_of=as_of,
            fingerprint=content,
            pdf=pdf,
            snapshot=stored,
            issued_by=user,
        )


def _fingerprint(inputs: list[BidInputs]) -> str:
    return fingerprint([CALCULATION_VERSION, *map(schema.dump, inputs)])

"""Issues dossiers and comparisons. Asking again with nothing changed issues nothing new."""

from dataclasses import dataclass
from datetime import date

from django.conf import settings
from django.db.models import QuerySet

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import store
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from clustervet.progress import track
from procurement.assessment.snapshot import Snapshot
from procurement.comparison.snapshot import Comparison as ComparedBids
from procurement.documents.issuing import issue
from procurement.documents.series import Grounds, Series
from procurement.documents.staleness import review
from procurement.models import Bid, Cause, Comparison, Dossier, Tender
from procurement.services.inputs import assessment_date, grounds_for, inputs_for
from ratings.services.uploads import wait_for_files


def request_dossier(bid: Bid, *, language: str = "en", user: User | None = None) -> Job:
    check_language(language)
    job = enqueue(
        "procurement.issue_dossier",
        {"bid_id": bid.pk, "language": language},
        title=f"Dossier for {bid.name}",
        owner=bid.tender.owner,
        requested_by=user,
        queue="render",
    )
    return log_request(job, bid, f"Dossier ({language})")


def request_comparison(tender: Tender, *, language: str = "en", user: User | None = None) -> Job:
    check_language(language)
    if not tender.standing_bids:
        raise InputError(msg("tender.no_bids", "This tender has no bids to compare."))
    job = enqueue(
        "procurement.issue_comparison",
        {"tender_id": tender.pk, "language": language},
        title=f"Comparison for {tender.title}",
        owner=tender.owner,
        requested_by=user,
        queue="render",
    )
    return log_request(job, tender, f"Comparison ({language})")


def check_language(language: str) -> None:
    if language not in dict(settings.LANGUAGES):
        cause = msg("document.language", "Choose one of the languages listed.")
        raise InputError(cause, place="language")


def request_all(tender: Tender, *, language: str = "en", user: User | None = None) -> list[Job]:
    """A dossier for each standing bid in order of name, then the comparison."""
    jobs = [request_dossier(bid, language=language, user=user) for bid in tender.standing_bids]
    return [*jobs, request_comparison(tender, language=language, user=user)]


def issue_dossier(bid: Bid, *, language: str = "en", user: User | None = None) -> Dossier:
    return issue(_Dossiers(bid), language=language, user=user)


def issue_comparison(
    tender: Tender, *, language: str = "en", user: User | None = None
) -> Comparison:
    return issue(_Comparisons(tender), language=language, user=user)


def review_dossiers(bid: Bid) -> list[Dossier]:
    return review(_Dossiers(bid))


def review_comparisons(tender: Tender) -> list[Comparison]:
    return review(_Comparisons(tender))


@dataclass
class _Dossiers(Series[Dossier, Snapshot]):
    bid: Bid

    @property
    def subject(self) -> Bid:
        return self.bid

    def versions(self) -> QuerySet[Dossier]:
        return self.bid.dossiers.all()

    def as_of(self) -> date:
        return assessment_date(self.bid.tender)

    def grounds(self, as_of: date) -> Grounds:
        filed = {f"{Cause.TERMS}/filed": [self.bid.name, self.bid.cluster_id]}
        return grounds_for(self.bid.revision, as_of) | filed

    def wait_for_files(self) -> None:
        wait_for_files(self.bid.cluster, self.bid.tender.owner)

    def calculate(self, as_of: date, previous: Dossier | None) -> Snapshot:
        return _assess(self.bid, as_of)

    def render(
        self, contents: Snapshot, *, version: int, language: str, previous: Dossier | None
    ) -> Dossier:
        from procurement.assessment.changes import what_moved
        from procurement.rendering.dossier import render_dossier

        number = f"{contents.inputs.tender.reference or 'CV'}/{self.bid.name}/{version}"
        changes = what_moved(previous.contents, contents) if previous else ()
        supersedes = previous.number if previous else ""
        pdf = render_dossier(
            contents, number=number, language=language, supersedes=supersedes, changes=changes
        )
        return Dossier(
            bid=self.bid,
            revision=self.bid.revision,
            number=number,
            verdict=contents.decision.verdict,
            tier=contents.rating.tier,
            changes=[schema.dump(change) for change in changes],
            pdf=store(pdf),
        )


@dataclass
class _Comparisons(Series[Comparison, ComparedBids]):
    tender: Tender

    @property
    def subject(self) -> Tender:
        return self.tender

    def versions(self) -> QuerySet[Comparison]:
        return self.tender.comparisons.all()

    def as_of(self) -> date:
        return assessment_date(self.tender)

    def grounds(self, as_of: date) -> Grounds:
        """Each bid has keys of its own, so that a new bid is not called a change of evidence."""
        bids = sorted(self.tender.standing_bids, key=lambda bid: bid.pk)
        grounds: Grounds = {Cause.BIDS: [[bid.pk, bid.name] for bid in bids]}
        for bid in bids:
            for key, value in grounds_for(bid.revision, as_of).items():
                grounds[f"{key.replace(Cause.TERMS, Cause.BIDS)}/{bid.pk}"] = value
        return grounds

    def wait_for_files(self) -> None:
        for bid in self.tender.standing_bids:
            wait_for_files(bid.cluster, self.tender.owner)

    def calculate(self, as_of: date, previous: Comparison | None) -> ComparedBids:
        # Imported here because it loads NumPy, which pages that only show a result do not need.
        from procurement.comparison.ranking import compare_bids

        if not (bids := self.tender.standing_bids):
            raise InputError(msg("tender.no_bids", "This tender has no bids to compare."))
        return compare_bids(_assess(bid, as_of) for bid in track(bids, "Assessing the bids"))

    def render(
        self, contents: ComparedBids, *, version: int, language: str, previous: Comparison | None
    ) -> Comparison:
        from procurement.rendering.comparison import render_comparison

        pdf = render_comparison(contents, language=language)
        return Comparison(tender=self.tender, pdf=store(pdf))


def _assess(bid: Bid, as_of: date) -> Snapshot:
    # This loads numpy, as rendering loads WeasyPrint, and only a worker needs either.
    from procurement.assessment.assess import assess_bid

    return assess_bid(inputs_for(bid.revision, as_of))

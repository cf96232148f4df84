"""Records a tranche's delivery, and issues reports on its acceptance tests."""

from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import store
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from procurement.acceptance.snapshot import Acceptance, AcceptanceInputs, Verdict
from procurement.documents.issuing import issue
from procurement.documents.series import Grounds, Series
from procurement.documents.staleness import review
from procurement.models import AcceptanceReport, Cause, Tranche
from procurement.services.reused_tests import find_reused
from procurement.services.statements import contract_grounds, days_in_service, follow_tranches
from ratings.services.gathering import describe_files, gather
from ratings.services.uploads import wait_for_files

_ACCEPTED = {
    Verdict.ACCEPT: Tranche.Standing.ACCEPTED,
    Verdict.ACCEPT_WITH_DEFECTS: Tranche.Standing.ACCEPTED_WITH_DEFECTS,
}


@transaction.atomic
def record_delivery(tranche: Tranche, day: date, *, user: User | None = None) -> Tranche:
    """Recording it again corrects the day, or dates a second delivery after a rejection."""
    current = Tranche.unscoped.select_for_update().get(pk=tranche.pk)
    schema.check(schema.Day, day, place="delivered_on")
    if day < (signed := tranche.contract.signed_on):
        cause = msg("tranche.before_signing", "should not be before signing, on {day}", day=signed)
        raise InputError(cause, place="delivered_on")
    if (accepted := current.accepted_on) and day > accepted:
        cause = msg("tranche.after", "should not be after acceptance, on {day}", day=accepted)
        raise InputError(cause, place="delivered_on")
    tranche.delivered_on = day
    if day == current.delivered_on:
        return tranche
    tranche.save(update_fields=["delivered_on"])
    log_activity(user, "changed", tranche, f"Delivered on {day}")
    if days_in_service(tranche) != days_in_service(current):
        follow_tranches(tranche.contract, user)
    review_reports(tranche)
    return tranche


def request_report(tranche: Tranche, *, user: User | None = None) -> Job:
    job = enqueue(
        "procurement.issue_acceptance_report",
        {"tranche_id": tranche.pk},
        title=f"Acceptance report for {tranche}",
        owner=tranche.contract.owner,
        requested_by=user,
        queue="render",
    )
    return log_request(job, tranche)


def issue_report(
    tranche: Tranche, *, as_of: date | None = None, user: User | None = None
) -> AcceptanceReport:
    """Asking again on the same day, with nothing changed, issues nothing new."""
    return issue(_Reports(tranche, as_of), user=user)


def review_reports(tranche: Tranche) -> list[AcceptanceReport]:
    return review(_Reports(tranche))


@dataclass
class _Reports(Series[AcceptanceReport, Acceptance]):
    tranche: Tranche
    day: date | None = None

    @property
    def subject(self) -> Tranche:
        return self.tranche

    def versions(self) -> QuerySet[AcceptanceReport]:
        return self.tranche.reports.all()

    def as_of(self) -> date:
        return self.day or timezone.localdate(timezone=ZoneInfo(self.tranche.contract.timezone))

    def grounds(self, as_of: date) -> Grounds:
        tranche, reused = self.tranche, find_reused(self.tranche)
        return {
            Cause.CONTRACT: contract_grounds(tranche.contract),
            f"{Cause.CONTRACT}/amended": _amended(tranche),
            f"{Cause.CONTRACT}/void": [tranche.dropped, tranche.contract.is_withdrawn],
            Cause.DELIVERY: [tranche.gpus, tranche.nodes, tranche.due_on, tranche.delivered_on],
            Cause.EVIDENCE: describe_files([tranche.tests], tranche.contract.owner),
            f"{Cause.EVIDENCE}/barred": reused.hashes,
            f"{Cause.EVIDENCE}/reused": [reused.new_runs, reused.from_other_tranches],
        }

    def wait_for_files(self) -> None:
        wait_for_files(self.tranche.tests, self.tranche.contract.owner)

    def calculate(self, as_of: date, previous: AcceptanceReport | None) -> Acceptance:
        # This loads numpy, as rendering loads WeasyPrint, and only a worker needs either.
        from procurement.acceptance.verdict import judge_tranche

        return judge_tranche(_inputs(self.tranche, as_of))

    def render(
        self,
        contents: Acceptance,
        *,
        version: int,
        language: str,
        previous: AcceptanceReport | None,
    ) -> AcceptanceReport:
        from procurement.rendering.acceptance import render_acceptance

        pdf = render_acceptance(contents, version=version)
        return AcceptanceReport(tranche=self.tranche, verdict=contents.verdict, pdf=store(pdf))

    def save(self, document: AcceptanceReport, previous: AcceptanceReport | None) -> None:
        before = days_in_service(self.tranche)
        _set_standing(self.tranche, Verdict(document.verdict), document.as_of)
        document.save()
        if days_in_service(self.tranche) != before:
            follow_tranches(self.tranche.contract, document.issued_by)


def _amended(tranche: Tranche) -> list[object]:
    standing = tranche.contract.amendments.filter(withdrawn_at=None)
    return list(standing.filter(effective_on__lte=tranche.terms_day).values_list("changes"))


def _set_standing(tranche: Tranche, verdict: Verdict, as_of: date) -> None:
    if verdict in _ACCEPTED:
        tranche.standing = _ACCEPTED[verdict]
        tranche.accepted_on = min(tranche.accepted_on or as_of, as_of)
    else:
        # Missing tests do not lift a rejection.
        rejected = verdict is Verdict.REJECT or tranche.standing == Tranche.Standing.REJECTED
        tranche.standing = Tranche.Standing.REJECTED if rejected else Tranche.Standing.UNTESTED
        tranche.accepted_on = None
    tranche.save(update_fields=["standing", "accepted_on"])


def _inputs(tranche: Tranche, as_of: date) -> AcceptanceInputs:
    contract, reused = tranche.contract, find_reused(tranche)
    return AcceptanceInputs(
        title=contract.title,
        tranche=tranche.number,
        gpus=tranche.gpus,
        nodes=tranche.nodes,
        due_on=tranche.due_on,
        delivered_on=tranche.delivered_on,
        signed_on=contract.signed_on,
        as_of=as_of,
        baseline=tranche.terms,
        tests=gather(tranche.tests, contract.owner),
        bid_files=reused.from_bid,
        new_runs=reused.new_runs,
        other_tranches_files=reused.from_other_tranches,
    )

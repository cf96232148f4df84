"""Records a tranche's delivery, and issues reports on its acceptance tests."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from django.db import transaction
from django.db.models import QuerySet

from clustervet import schema
from clustervet.accounts.activity import Action, log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import ClashError, InputError
from clustervet.files.storage import store
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from procurement.acceptance.snapshot import Acceptance, AcceptanceInputs, Verdict
from procurement.documents.issuing import issue
from procurement.documents.reviews import request_billing_review
from procurement.documents.series import Grounds, Series
from procurement.documents.staleness import review, set_withdrawn
from procurement.models import AcceptanceReport, Cause, Contract, Tranche
from procurement.services.contract_lock import check_stands
from procurement.services.days import check_has_come, check_within_term
from procurement.services.invoice_checks import billable_days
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
    _set_delivery(tranche, day, "changed", "", user)
    return tranche


@transaction.atomic
def correct_delivery(
    tranche: Tranche, *, delivered_on: date, reason: str, user: User | None
) -> None:
    _set_delivery(tranche, delivered_on, "corrected", check_reason(reason), user)


@transaction.atomic
def withdraw_delivery(tranche: Tranche, *, reason: str, user: User | None) -> None:
    _set_delivery(tranche, None, "withdrew", check_reason(reason), user)


def _set_delivery(
    tranche: Tranche, day: date | None, action: Action, reason: str, user: User | None
) -> None:
    _lock(tranche)
    was = tranche.delivered_on
    if day == was:
        return
    if day:
        _check_in_terms(tranche)
        _check_day(tranche, day, place="delivered_on")
        check_has_come(day, place="delivered_on")
        check_within_term(day, tranche.contract.latest_terms, place="delivered_on")
        if (accepted := tranche.accepted_on) and day > accepted:
            cause = msg("tranche.after", "should not be after acceptance, on {day}", day=accepted)
            raise InputError(cause, place="delivered_on")
    with _statements_following(tranche, user):
        tranche.delivered_on = day
        tranche.save(update_fields=["delivered_on"])
    detail = f"Delivered on {day}" if day else f"It had been recorded as delivered on {was}"
    detail += f", not {was}" if day and was else ""
    log_activity(user, action, tranche, f"{detail}. {reason}" if reason else detail)
    review_reports(tranche)


def _lock(tranche: Tranche) -> None:
    """The contract's lock comes first, as an amendment takes it before it moves any tranche."""
    Contract.unscoped.select_for_update().get(pk=tranche.contract_id)
    Tranche.unscoped.select_for_update().get(pk=tranche.pk)
    tranche.refresh_from_db()


def _check_in_terms(tranche: Tranche) -> None:
    check_stands(tranche.contract)
    if tranche.dropped:
        raise ClashError(
            msg("tranche.dropped", "The contract's terms no longer have this tranche.")
        )


def _check_day(tranche: Tranche, day: date, *, place: str) -> None:
    schema.check(schema.Day, day, place=place)
    if day < (signed := tranche.contract.signed_on):
        cause = msg("tranche.before_signing", "should not be before signing, on {day}", day=signed)
        raise InputError(cause, place=place)


@contextmanager
def _statements_following(tranche: Tranche, user: User | None) -> Iterator[None]:
    before, billed = (days_in_service(tranche), tranche.node_names), billable_days(tranche)
    yield
    if billable_days(tranche) != billed:
        request_billing_review(tranche.contract)
    if (days_in_service(tranche), tranche.node_names) != before:
        follow_tranches(tranche.contract, user)


def request_report(tranche: Tranche, *, user: User | None = None) -> Job:
    return _request(tranche, "procurement.issue_acceptance_report", {}, user)


def _request(tranche: Tranche, task: str, arguments: dict[str, object], user: User | None) -> Job:
    _check_in_terms(tranche)
    job = enqueue(
        task,
        {"tranche_id": tranche.pk, **arguments},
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


def request_correction(
    report: AcceptanceReport, *, as_of: date, reason: str, user: User | None
) -> Job:
    reason = check_reason(reason)
    _check_correctable(report, as_of)
    arguments = {"report_id": report.pk, "as_of": as_of.isoformat(), "reason": reason}
    return _request(report.tranche, "procurement.correct_acceptance_report", arguments, user)


def correct_report(
    report: AcceptanceReport, *, as_of: date, reason: str, user: User | None
) -> AcceptanceReport:
    """Withdraws it for a new version, from the tests now on record, with a verdict on `as_of`."""
    _check_correctable(report, as_of)
    return issue(_Reports(report.tranche, as_of, corrects=(report, reason)), user=user)


def _check_correctable(report: AcceptanceReport, day: date) -> None:
    """Verdicts are taken in the order of their versions, so their days must keep that order."""
    tranche = report.tranche
    _check_day(tranche, day, place="as_of")
    others = tranche.reports.filter(withdrawn=False).exclude(pk=report.pk)
    later = others.filter(version__gt=report.version)
    if later.exclude(as_of=day).exists() or (later.exists() and not report.withdrawn):
        raise ClashError(msg("report.not_last", "Withdraw the tranche's later reports first."))
    first = max([tranche.delivered_on or date.min, *others.values_list("as_of", flat=True)])
    if day < first:
        cause = msg(
            "report.too_early",
            "should not be before the delivery or an earlier report, on {day}",
            day=first,
        )
        raise InputError(cause, place="as_of")
    if day > max(tranche.contract.today(), report.as_of):
        raise InputError(msg("report.future", "should not be in the future"), place="as_of")


@transaction.atomic
def withdraw_report(report: AcceptanceReport, *, reason: str, user: User | None) -> None:
    """The tranche then stands as its other reports leave it."""
    _lock(tranche := report.tranche)
    with _statements_following(tranche, user):
        if withdraw(report, reason=reason, user=user):
            _follow_withdrawal(report)


@transaction.atomic
def reinstate_report(report: AcceptanceReport, *, reason: str, user: User | None) -> None:
    _lock(tranche := report.tranche)
    with _statements_following(tranche, user):
        if not reinstate(report, reason=reason, user=user):
            return
        _follow_withdrawal(report)
    days = list(tranche.reports.filter(withdrawn=False).values_list("as_of", flat=True))
    delivered, accepted = tranche.delivered_on, tranche.accepted_on
    if days != sorted(days, reverse=True) or (delivered and accepted and accepted < delivered):
        cause = msg(
            "report.out_of_order",
            "Its day no longer fits the tranche's delivery and other reports. Correct it instead.",
        )
        raise ClashError(cause)
    review_reports(tranche)


def _follow_withdrawal(report: AcceptanceReport) -> None:
    report.refresh_from_db(fields=["withdrawn", "stale_since", "stale_causes"])
    set_withdrawn(report, report.is_withdrawn)
    _set_standing(report.tranche)


def review_reports(tranche: Tranche) -> list[AcceptanceReport]:
    return review(_Reports(tranche))


@dataclass
class _Reports(Series[AcceptanceReport, Acceptance]):
    tranche: Tranche
    day: date | None = None
    #: A report that the new version takes the place of, and why.
    corrects: tuple[AcceptanceReport, str] | None = None

    @property
    def subject(self) -> Tranche:
        return self.tranche

    def lock(self) -> None:
        _lock(self.tranche)

    def versions(self) -> QuerySet[AcceptanceReport]:
        return self.tranche.reports.all()

    def as_of(self) -> date:
        return self.day or self.tranche.contract.today()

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
        with _statements_following(self.tranche, document.issued_by):
            document.save()
            if self.corrects:
                wrong, reason = self.corrects
                withdraw(wrong, reason=reason, user=document.issued_by, action="corrected")
                _follow_withdrawal(wrong)
            _set_standing(self.tranche)


def _amended(tranche: Tranche) -> list[object]:
    standing = tranche.contract.amendments.filter(withdrawn_at=None)
    return list(standing.filter(effective_on__lte=tranche.terms_day).values_list("changes"))


def _set_standing(tranche: Tranche) -> None:
    standing, accepted_on = Tranche.Standing.UNTESTED, None
    for report in tranche.reports.filter(withdrawn=False).order_by("version"):
        verdict = Verdict(report.verdict)
        if verdict in _ACCEPTED:
            standing, accepted_on = _ACCEPTED[verdict], min(accepted_on or date.max, report.as_of)
        else:
            # Missing tests do not lift a rejection.
            rejected = verdict is Verdict.REJECT or standing == Tranche.Standing.REJECTED
            standing = Tranche.Standing.REJECTED if rejected else Tranche.Standing.UNTESTED
            accepted_on = None
    tranche.standing, tranche.accepted_on = standing, accepted_on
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

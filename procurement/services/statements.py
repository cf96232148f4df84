"""Issues a contract's monthly statements."""

from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import store
from clustervet.i18n.messages import msg
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from procurement.contracts.service_days import service_days
from procurement.contracts.statement import InService, MonthSnapshot, StatementInputs
from procurement.documents.issuing import issue
from procurement.documents.reviews import request_contract_review
from procurement.documents.series import Grounds, Series
from procurement.documents.staleness import review, set_withdrawn
from procurement.models import AcceptanceReport, Cause, Contract, Statement, Tranche
from procurement.services.claims import drop_draft, prepare_claim
from procurement.services.contract_lock import check_stands
from ratings.records import ClusterEvidence
from ratings.services.gathering import describe_files, gather
from ratings.services.uploads import wait_for_files

if TYPE_CHECKING:
    from procurement.contracts.period import Period


def current_statements(contract: Contract) -> list[Statement]:
    """The newest version for each month, latest month first."""
    newest = {statement.month: statement for statement in reversed(contract.statements.all())}
    return sorted(newest.values(), key=lambda statement: statement.month, reverse=True)


def days_in_service(tranche: Tranche) -> tuple[InService, ...]:
    verdict, contract = AcceptanceReport.Verdict, tranche.contract
    if tranche.dropped or contract.is_withdrawn:
        return ()
    issued = list(tranche.reports.exclude(verdict=verdict.NOT_ENOUGH_EVIDENCE).order_by("version"))
    reports = [report for report in issued if not report.withdrawn]
    delivered, counted = tranche.delivered_on, False
    rejection = next((report for report in reports if report.verdict == verdict.REJECT), None)
    if rejection and delivered and delivered >= rejection.as_of:
        # The day on record is that of a second delivery. The report kept the first.
        delivered = rejection.contents.schedule.delivered_on
    if reports:
        # Withdrawn or not, since correcting a verdict must not make it a late one.
        first = issued[0]
        counted = contract.statements.filter(
            month__gte=(delivered or tranche.due_on).replace(day=1), issued_at__lt=first.issued_at
        ).exists()
    return service_days(
        tranche.nodes,
        due_on=tranche.due_on,
        delivered_on=delivered,
        verdicts=[(report.as_of, report.verdict != verdict.REJECT) for report in reports],
        terms=tranche.terms.inputs.bid.delivery,
        already_counted=counted,
        resized=[(date.fromisoformat(each["since"]), each["nodes"]) for each in tranche.resized],
    )


@transaction.atomic
def follow_tranches(contract: Contract, user: User | None = None) -> None:
    """After the terms or days change, draw up each month again, or withdraw it if it has none."""
    Contract.unscoped.select_for_update().get(pk=contract.pk)
    # Withdrawals come first, as they change what later months count towards termination.
    standing = []
    for month in contract.statements.dates("month", "month"):
        try:
            period_in_service(contract, month)
        except InputError:
            drop_draft(contract, month)
        else:
            standing.append(month)
    for statement in contract.statements.all():
        set_withdrawn(statement, statement.month not in standing)
    if standing:
        request_contract_review(contract)
    for month in standing:
        _queue_statement(contract, month, None, user)


def period_in_service(contract: Contract, month: date) -> "Period":
    """Raises `InputError` if no tranche was in service in the month."""
    from procurement.contracts.period import period_of

    check_stands(contract)
    return period_of(_inputs(contract, month, ClusterEvidence(cluster=contract.fleet.spec)))


def request_statement(
    contract: Contract,
    month: date,
    *,
    provider_percent: float | None = None,
    user: User | None = None,
) -> Job:
    """Without `provider_percent`, any figure given earlier for this month is kept."""
    if provider_percent is not None and not 0 <= provider_percent <= 100:
        cause = msg("statement.provider_percent", "should be from 0 to 100")
        raise InputError(cause, place="provider_percent")
    # Refuses a month outside the term now, while its sender is still there to correct it.
    schema.check(schema.Day, month, place="month")
    period_in_service(contract, month)
    return log_request(_queue_statement(contract, month, provider_percent, user), contract)


def _queue_statement(
    contract: Contract, month: date, provider_percent: float | None, user: User | None
) -> Job:
    return enqueue(
        "procurement.issue_statement",
        {
            "contract_id": contract.pk,
            "month": month.replace(day=1).isoformat(),
            "provider_percent": provider_percent,
        },
        title=f"Statement for {month:%Y-%m}: {contract.title}",
        owner=contract.owner,
        requested_by=user,
        queue="render",
    )


def issue_statement(
    contract: Contract,
    month: date,
    *,
    provider_percent: float | None = None,
    user: User | None = None,
) -> Statement:
    """Issue a version unless it would repeat the last, and draft the claim for any credit."""
    statement = issue(_Statements(contract, month.replace(day=1), provider_percent), user=user)
    prepare_claim(statement)
    return statement


@transaction.atomic
def review_statements(contract: Contract) -> list[Statement]:
    Contract.unscoped.select_for_update().get(pk=contract.pk)
    months = contract.statements.dates("month", "month")
    logs = gather(contract.fleet, contract.owner)
    return [each for month in months for each in review(_Statements(contract, month, logs=logs))]


def contract_grounds(contract: Contract) -> list[object]:
    """What every report and statement takes from its contract."""
    signed = [contract.title, contract.reference, contract.signed_on, contract.timezone]
    return [*signed, contract.snapshot.sha256]


@dataclass
class _Statements(Series[Statement, MonthSnapshot]):
    contract: Contract
    month: date
    provider_percent: float | None = None
    #: Given where many months are reviewed at once, so that they are gathered only once.
    logs: ClusterEvidence | None = None

    @property
    def subject(self) -> Contract:
        return self.contract

    def versions(self) -> QuerySet[Statement]:
        return self.contract.statements.filter(month=self.month)

    def as_of(self) -> date:
        return timezone.localdate()

    def grounds(self, as_of: date) -> Grounds:
        """Only the logs and days that bear on this month, so that the next leaves it current."""
        from procurement.contracts.build import logs_used
        from procurement.contracts.period import period_of

        inputs, contract = self._inputs(), self.contract
        period = period_of(inputs)
        used = {file.sha256 for file in logs_used(inputs, period)}
        files = describe_files([contract.fleet], contract.owner)
        amended = [
            (day, terms.inputs.tender.need, terms.inputs.bid)
            for day, terms in inputs.amended
            if day <= period.days[-1].on
        ]
        return {
            Cause.CONTRACT: [*contract_grounds(contract), *amended],
            Cause.DELIVERY: period.in_service,
            Cause.EVIDENCE: [file for file in files if file["sha256"] in used],
            Cause.EARLIER_MONTHS: sorted(m for m in inputs.missed_months if m < self.month),
        }

    def wait_for_files(self) -> None:
        wait_for_files(self.contract.fleet, self.contract.owner)

    def calculate(self, as_of: date, previous: Statement | None) -> MonthSnapshot:
        from procurement.contracts.build import build_statement

        theirs = self.provider_percent
        if theirs is None and previous:
            theirs = previous.provider_percent
        return build_statement(replace(self._inputs(), provider_percent=theirs))

    def render(
        self, contents: MonthSnapshot, *, version: int, language: str, previous: Statement | None
    ) -> Statement:
        from procurement.contracts.build import without_prices
        from procurement.rendering.statement import render_statement

        number = f"{self.month:%Y-%m}/{version}"
        credit = contents.charges and contents.charges.credit
        return Statement(
            contract=self.contract,
            month=self.month,
            availability_percent=contents.contract_percent,
            provider_percent=contents.provider_percent,
            commitment_met=contents.commitment_met,
            stored_credit=credit and schema.dump(credit),
            claim_by=contents.claim_by,
            may_terminate=contents.may_terminate,
            pdf=store(render_statement(contents, number=number)),
            pdf_without_prices=store(render_statement(without_prices(contents), number=number)),
        )

    def save(self, document: Statement, previous: Statement | None) -> None:
        document.save()
        was_missed = previous is not None and previous.commitment_met is False
        if was_missed != (document.commitment_met is False):
            _recount_breaches(self.contract, self.month, document.issued_by)

    def _inputs(self) -> StatementInputs:
        contract = self.contract
        return _inputs(contract, self.month, self.logs or gather(contract.fleet, contract.owner))


def _recount_breaches(contract: Contract, month: date, user: User | None) -> None:
    """Later months count this one towards the right to terminate."""
    standing = contract.statements.filter(month__gt=month, withdrawn=False)
    if standing.exists():
        request_contract_review(contract)
    for later in standing.dates("month", "month"):
        _queue_statement(contract, later, None, user)


def _in_service(contract: Contract) -> tuple[InService, ...]:
    tranches = contract.tranches.order_by("number")
    return tuple(days for tranche in tranches for days in days_in_service(tranche))


def _inputs(contract: Contract, month: date, logs: ClusterEvidence) -> StatementInputs:
    return StatementInputs(
        title=contract.title,
        reference=contract.reference,
        signed_on=contract.signed_on,
        month=month,
        timezone=contract.timezone,
        baseline=contract.baseline,
        amended=contract.amended,
        ended_on=contract.ended_on,
        in_service=_in_service(contract),
        logs=logs,
        missed_months=tuple(
            each.month
            for each in current_statements(contract)
            if each.commitment_met is False and not each.withdrawn
        ),
    )

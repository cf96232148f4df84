"""Issues a contract's monthly statements."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.files.storage import store
from clustervet.i18n.messages import msg
from clustervet.intake.typed_numbers import check_uptime
from clustervet.jobs.models import Job
from clustervet.jobs.services import enqueue, log_request
from procurement.contracts.service_days import service_days
from procurement.contracts.statement import InService, MonthSnapshot, StatementInputs
from procurement.documents.issuing import issue
from procurement.documents.reviews import request_contract_review
from procurement.documents.series import Grounds, Series
from procurement.documents.staleness import changed_causes, review, set_withdrawn
from procurement.models import AcceptanceReport, Cause, Contract, Statement, Tranche
from procurement.services.claims import drop_draft, prepare_claim
from procurement.services.contract_lock import check_stands, lock_contract
from ratings.records import ClusterEvidence
from ratings.services.gathering import describe_files, gather, gather_events
from ratings.services.uploads import wait_for_files

if TYPE_CHECKING:
    from procurement.contracts.period import Period
    from procurement.contracts.sources import History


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
        set_withdrawn(statement, statement.is_withdrawn or statement.month not in standing)
    if standing:
        request_contract_review(contract)
    for month in standing:
        follow_month(contract, month, user)


def follow_month(contract: Contract, month: date, user: User | None) -> None:
    """Draw it up again as the result of another deed, which leaves a withdrawn one withdrawn."""
    queue_statement(contract, month, user, provider_percent=None, following=True)


def recount_breaches(contract: Contract, month: date, user: User | None) -> None:
    """Later months count this one towards the right to terminate."""
    later = contract.statements.filter(month__gt=month, withdrawn=False)
    if later.exists():
        request_contract_review(contract)
    for each in later.dates("month", "month"):
        follow_month(contract, each, user)


def period_in_service(contract: Contract, month: date) -> "Period":
    """Raises `InputError` if no tranche was in service in the month."""
    from procurement.contracts.period import period_of

    check_stands(contract)
    return period_of(_terms_and_days(contract, month))


def request_statement(
    contract: Contract,
    month: date,
    *,
    provider_percent: float | None = None,
    user: User | None = None,
) -> Job:
    """Without `provider_percent`, any figure given earlier for this month is kept."""
    check_provider_percent(provider_percent)
    # Refuses a month outside the term now, while its sender is still there to correct it.
    schema.check(schema.Day, month, place="month")
    period_in_service(contract, month)
    job = queue_statement(contract, month, user, provider_percent=provider_percent)
    return log_request(job, contract)


def check_provider_percent(percent: float | None) -> None:
    if percent is not None and not 0 <= percent <= 100:
        cause = msg("statement.provider_percent", "should be from 0 to 100")
        raise InputError(cause, place="provider_percent")
    check_uptime(percent or 0, place="provider_percent")


def queue_statement(contract: Contract, month: date, user: User | None, **options: object) -> Job:
    """`options` are those of the job's handler."""
    return enqueue(
        "procurement.issue_statement",
        {"contract_id": contract.pk, "month": month.replace(day=1).isoformat(), **options},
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
    reason: str = "",
    user: User | None = None,
) -> Statement:
    """Issue a version unless it would repeat the last, and draft the claim for any credit.

    A correction has a `reason`, and takes `provider_percent` as it is given, None included.
    """
    series = _Statements(contract, month.replace(day=1), provider_percent, reason, user)
    statement = issue(series, user=user)
    prepare_claim(statement)
    return statement


@transaction.atomic
def review_statements(contract: Contract) -> list[Statement]:
    lock_contract(contract)
    months = contract.statements.dates("month", "month")
    if not months:
        return []
    known = _Known(contract, statement_inputs(contract, months[0]))
    return [each for month in months for each in review(_Statements(contract, month, known=known))]


def record_grounds(contract: Contract) -> None:
    """Before a change of rulings or node names, of which an older release kept no hash."""
    if any(Cause.RULINGS not in each.grounds for each in current_statements(contract)):
        review_statements(contract)


def contract_grounds(contract: Contract) -> list[object]:
    """What every report and statement takes from its contract."""
    signed = [contract.title, contract.reference, contract.signed_on, contract.timezone]
    return [*signed, contract.snapshot.sha256]


@dataclass
class _Known:
    """What the grounds of every month share."""

    contract: Contract
    #: Any month's.
    inputs: StatementInputs

    @cached_property
    def history(self) -> "History":
        from procurement.contracts.sources import History

        return History(self.inputs)

    @cached_property
    def files(self) -> list[dict[str, Any]]:
        return describe_files([self.contract.fleet], self.contract.owner)


@dataclass
class _Statements(Series[Statement, MonthSnapshot]):
    contract: Contract
    month: date
    provider_percent: float | None = None
    reason: str = ""
    user: User | None = None
    #: Given where many are reviewed at once, so that they are gathered only once.
    known: _Known | None = None
    _hashed: dict[str, str] = field(default_factory=dict)

    @property
    def subject(self) -> Contract:
        return self.contract

    def versions(self) -> QuerySet[Statement]:
        return self.contract.statements.filter(month=self.month)

    def as_of(self) -> date:
        return timezone.localdate()

    def grounds(self, as_of: date) -> Grounds:
        """Only the logs and days that bear on this month, so that the next leaves it current."""
        from procurement.contracts import sources
        from procurement.contracts.period import period_of

        inputs, contract = self._inputs(), self.contract
        period = period_of(inputs)
        known = self.known or _Known(contract, inputs)
        cases, cited = known.history.cases_near(inputs, period), sources.logs_cited(inputs, period)
        followed = sources.logs_followed(cases, period) - cited
        waiting = sources.logs_awaiting_an_end(inputs, cases, period)
        files = [file for file in known.files if file["sha256"] not in waiting]
        amended = [
            (day, terms.inputs.tender.need, terms.inputs.bid)
            for day, terms in inputs.amended
            if day <= period.days[-1].on
        ]
        return {
            Cause.CONTRACT: [*contract_grounds(contract), *amended],
            Cause.DELIVERY: period.in_service,
            f"{Cause.DELIVERY}/nodes": sources.nodes_placed(inputs, cases, period),
            Cause.EVIDENCE: [file for file in files if file["sha256"] in cited],
            f"{Cause.EVIDENCE}/followed": [file for file in files if file["sha256"] in followed],
            Cause.RULINGS: [each.id for each in sources.rulings_on(inputs, cases, period)],
            Cause.EARLIER_MONTHS: sorted(m for m in inputs.missed_months if m < self.month),
        }

    def hashed_grounds(self, as_of: date) -> dict[str, str]:
        self._hashed = super().hashed_grounds(as_of)
        return self._hashed

    def wait_for_files(self) -> None:
        wait_for_files(self.contract.fleet, self.contract.owner)

    def calculate(self, as_of: date, previous: Statement | None) -> MonthSnapshot:
        from procurement.contracts.build import build_statement

        theirs = self.provider_percent
        if theirs is None and previous and not self.reason:
            theirs = previous.provider_percent
        return build_statement(replace(self._inputs(), provider_percent=theirs))

    def render(
        self, contents: MonthSnapshot, *, version: int, language: str, previous: Statement | None
    ) -> Statement:
        from procurement.contracts.build import without_prices
        from procurement.rendering.statement import Reissue, render_statement

        number = f"{self.month:%Y-%m}/{version}"
        credit = contents.charges and contents.charges.credit
        reissue = (
            None
            if previous is None
            else Reissue(
                replaces=f"{self.month:%Y-%m}/{previous.version}",
                on=self.contract.today(),
                by=(self.user.get_full_name() or self.user.username) if self.user else "",
                reason=self.reason or self._what_changed(previous, contents),
            )
        )
        return Statement(
            contract=self.contract,
            month=self.month,
            availability_percent=contents.contract_percent,
            provider_percent=contents.provider_percent,
            commitment_met=contents.commitment_met,
            stored_credit=credit and schema.dump(credit),
            claim_by=contents.claim_by,
            may_terminate=contents.may_terminate,
            reason=reissue.reason if reissue else "",
            pdf=store(render_statement(contents, number=number, reissue=reissue)),
            pdf_without_prices=store(
                render_statement(without_prices(contents), number=number, reissue=reissue)
            ),
        )

    def save(self, document: Statement, previous: Statement | None) -> None:
        document.save()
        was_missed = bool(previous and previous.commitment_met is False and not previous.withdrawn)
        if was_missed != (document.commitment_met is False):
            recount_breaches(self.contract, self.month, document.issued_by)

    def _what_changed(self, previous: Statement, contents: MonthSnapshot) -> str:
        causes = changed_causes(previous.grounds, self._hashed)
        said = [str(cause.label) for cause in Cause if cause in causes]
        if previous.provider_percent != contents.provider_percent:
            said.append("The provider's figure changed.")
        if previous.withdrawn:
            said.append("The last version was withdrawn.")
        return " ".join(said) or "It was calculated again."

    def _inputs(self) -> StatementInputs:
        if self.known:
            return replace(self.known.inputs, month=self.month)
        return statement_inputs(self.contract, self.month)


def _terms_and_days(contract: Contract, month: date) -> StatementInputs:
    tranches = contract.tranches.order_by("number")
    return StatementInputs(
        title=contract.title,
        reference=contract.reference,
        signed_on=contract.signed_on,
        month=month,
        timezone=contract.timezone,
        baseline=contract.baseline,
        amended=contract.amended,
        ended_on=contract.ended_on,
        in_service=tuple(days for tranche in tranches for days in days_in_service(tranche)),
        logs=ClusterEvidence(cluster=contract.fleet.spec),
    )


def statement_inputs(contract: Contract, month: date) -> StatementInputs:
    named = []
    for tranche in contract.tranches.order_by("number"):
        names = tranche.node_names
        # One that never served still tells whose its nodes are.
        served = days_in_service(tranche) or (InService(0, tranche.due_on, tranche.due_on),)
        named += [replace(days, names=names) for days in served]
    standing = contract.rulings.filter(withdrawn_at=None).order_by("id")
    return replace(
        _terms_and_days(contract, month),
        in_service=tuple(named),
        logs=gather(contract.fleet, contract.owner),
        events=gather_events(contract.fleet, contract.owner),
        rulings=tuple(each.record for each in standing),
        missed_months=tuple(
            each.month
            for each in current_statements(contract)
            if each.commitment_met is False and not each.withdrawn
        ),
    )

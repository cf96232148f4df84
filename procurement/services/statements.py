"""Issues a contract's monthly statements."""

from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from clustervet import schema
from clustervet.accounts.models import User
from clustervet.errors import InputError
from clustervet.fingerprint import fingerprint
from clustervet.intake.storage import store, store_json
from clustervet.jobs.models import Job
from clustervet.jobs.services import NotYetError, enqueue
from clustervet.messages import msg
from procurement.contracts.service_days import service_days
from procurement.contracts.statement import InService, StatementInputs
from procurement.models import AcceptanceReport, Claim, Contract, Statement, Tranche
from procurement.services.claims import prepare_claim
from ratings.records import ClusterEvidence
from ratings.services.gathering import gather
from ratings.services.uploads import wait_for_files

if TYPE_CHECKING:
    from procurement.contracts.period import Period


def current_statements(contract: Contract) -> list[Statement]:
    """The newest version for each month, latest month first."""
    newest = {statement.month: statement for statement in reversed(contract.statements.all())}
    return sorted(newest.values(), key=lambda statement: statement.month, reverse=True)


def days_in_service(tranche: Tranche) -> tuple[InService, ...]:
    verdict, contract = AcceptanceReport.Verdict, tranche.contract
    reports = list(tranche.reports.exclude(verdict=verdict.NOT_ENOUGH_EVIDENCE).order_by("version"))
    delivered, counted = tranche.delivered_on, False
    rejection = next((report for report in reports if report.verdict == verdict.REJECT), None)
    if rejection and delivered and delivered >= rejection.as_of:
        # The day on record is that of a second delivery. The report kept the first.
        delivered = rejection.contents.schedule.delivered_on
    if reports:
        first = reports[0]
        counted = contract.statements.filter(
            month__gte=(delivered or tranche.due_on).replace(day=1), issued_at__lt=first.issued_at
        ).exists()
    return service_days(
        tranche.nodes,
        due_on=tranche.due_on,
        delivered_on=delivered,
        verdicts=[(report.as_of, report.verdict != verdict.REJECT) for report in reports],
        terms=contract.baseline.inputs.bid.delivery,
        already_counted=counted,
    )


@transaction.atomic
def follow_tranches(contract: Contract, user: User | None = None) -> None:
    """After the days in service change, draw up each month again, or withdraw it if it has none."""
    Contract.objects.select_for_update().get(pk=contract.pk)
    # Withdrawals come first, as they change what later months count towards termination.
    standing = []
    for month in contract.statements.dates("month", "month"):
        try:
            period_in_service(contract, month)
        except InputError:
            contract.claims.filter(month=month, state=Claim.State.DRAFT).delete()
        else:
            standing.append(month)
    contract.statements.filter(month__in=standing).update(withdrawn=False)
    contract.statements.exclude(month__in=standing).update(withdrawn=True)
    for month in standing:
        request_statement(contract, month, user=user)


def period_in_service(contract: Contract, month: date) -> "Period":
    """Raises `InputError` if no tranche was in service in the month."""
    from procurement.contracts.period import period_of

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
    period_in_service(contract, month)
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
    from procurement.contracts.reckoning import draw_up, without_prices
    from procurement.rendering.statement import render_statement

    wait_for_files(contract.fleet, contract.owner)
    month = month.replace(day=1)
    previous = contract.statements.filter(month=month).first()
    if provider_percent is None and previous:
        provider_percent = previous.provider_percent
    inputs = _inputs(contract, month, gather(contract.fleet, contract.owner))
    contents = draw_up(replace(inputs, provider_percent=provider_percent))
    content = fingerprint(schema.dump(contents))
    if previous and previous.fingerprint == content:
        prepare_claim(previous)
        return previous

    version = previous.version + 1 if previous else 1
    number = f"{month:%Y-%m}/{version}"
    files = {
        "pdf": store(render_statement(contents, number=number)),
        "pdf_without_prices": store(render_statement(without_prices(contents), number=number)),
        "snapshot": store_json(contents),
    }
    credit = contents.charges and contents.charges.credit
    with transaction.atomic():
        Contract.objects.select_for_update().get(pk=contract.pk)
        taken = contract.statements.filter(month=month, version=version).exists()
        if taken or _in_service(contract) != inputs.in_service:
            # Something changed while the PDFs were being rendered.
            raise NotYetError
        statement = Statement.objects.create(
            contract=contract,
            month=month,
            version=version,
            language="en",
            as_of=timezone.localdate(),
            fingerprint=content,
            availability_percent=contents.contract_percent,
            provider_percent=provider_percent,
            commitment_met=contents.commitment_met,
            stored_credit=credit and schema.dump(credit),
            claim_by=contents.claim_by,
            may_terminate=contents.may_terminate,
            issued_by=user,
            **files,
        )
        was_missed = previous is not None and previous.commitment_met is False
        if was_missed != (contents.commitment_met is False):
            _recount_breaches(contract, month, user)
    prepare_claim(statement)
    return statement


def _recount_breaches(contract: Contract, month: date, user: User | None) -> None:
    """Later months count this one towards the right to terminate."""
    standing = contract.statements.filter(month__gt=month, withdrawn=False)
    for later in standing.dates("month", "month"):
        request_statement(contract, later, user=user)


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
        in_service=_in_service(contract),
        logs=logs,
        missed_months=tuple(
            each.month
            for each in current_statements(contract)
            if each.commitment_met is False and not each.withdrawn
        ),
    )

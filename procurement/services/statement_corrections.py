"""Corrects a month's statement, withdraws it and reinstates it."""

from django.db import transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import ClashError
from clustervet.i18n.messages import msg
from clustervet.jobs.models import UNFINISHED, Job
from procurement.documents.staleness import set_withdrawn
from procurement.models import Statement
from procurement.services.claims import drop_draft
from procurement.services.contract_lock import lock_contract, lock_standing
from procurement.services.statements import (
    check_provider_percent,
    follow_month,
    period_in_service,
    queue_statement,
    recount_breaches,
    review_statements,
)


@transaction.atomic
def correct_statement(
    statement: Statement, *, provider_percent: float | None, reason: str, user: User | None
) -> Job | None:
    """Draw its month up again, with this figure or none. None if that would change nothing."""
    reason, contract = check_reason(reason), statement.contract
    check_provider_percent(provider_percent)
    lock_standing(contract)
    period_in_service(contract, statement.month)
    review_statements(contract)
    newest = contract.statements.filter(month=statement.month)[0]
    if not newest.is_stale and newest.provider_percent == provider_percent:
        return None
    arguments = {"provider_percent": provider_percent, "reason": reason}
    for job in Job.objects.owned_by(contract.owner).filter(
        status__in=UNFINISHED, arguments__contract_id=contract.pk, arguments__reason=reason
    ):
        if job.arguments.items() >= {"month": statement.month.isoformat(), **arguments}.items():
            return job
    log_activity(user, "corrected", newest, reason)
    return queue_statement(contract, statement.month, user, **arguments)


@transaction.atomic
def withdraw_statement(statement: Statement, *, reason: str, user: User | None) -> None:
    """Its month then has no statement, until it is reinstated or drawn up again."""
    lock_contract(statement.contract)
    statement.refresh_from_db()
    if not statement.is_withdrawn:
        _check_newest(statement)
    if withdraw(statement, reason=reason, user=user):
        set_withdrawn(statement, True)
        drop_draft(statement.contract, statement.month)
        if statement.commitment_met is False:
            recount_breaches(statement.contract, statement.month, user)


@transaction.atomic
def reinstate_statement(statement: Statement, *, reason: str, user: User | None) -> None:
    lock_standing(contract := statement.contract)
    statement.refresh_from_db()
    if statement.withdrawn:
        _check_newest(statement)
        period_in_service(contract, statement.month)
    if reinstate(statement, reason=reason, user=user):
        set_withdrawn(statement, False)
        review_statements(contract)
        follow_month(contract, statement.month, user)
        if statement.commitment_met is False:
            recount_breaches(contract, statement.month, user)


def _check_newest(statement: Statement) -> None:
    if statement.is_superseded:
        raise ClashError(msg("statement.superseded", "A newer version has replaced this one."))

"""Lets a person exclude an outage, count it, or give it another end."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.db import transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason, reinstate, withdraw
from clustervet.errors import ClashError, InputError
from clustervet.i18n.messages import msg
from procurement.contracts.rulings import match_rulings
from procurement.contracts.statement import Entry
from procurement.models import Cause, Contract, Ruling, Statement
from procurement.services.contract_lock import lock_standing
from procurement.services.days import check_has_come
from procurement.services.statements import follow_month, record_grounds, review_statements
from ratings.hardware.identity import may_be_one
from ratings.reliability.outages import Outage, outages_of
from ratings.services.gathering import gather, gather_events

_Verdict = Ruling.Verdict


def find_entry(statement: Statement, node: str, occurred_at: datetime, kind: str = "") -> Entry:
    found = [
        entry
        for entry in statement.contents.entries
        if may_be_one(entry.incident.node, node)
        and abs(entry.incident.occurred_at - occurred_at) < timedelta(seconds=1)
        and kind in ("", entry.incident.kind)
    ]
    found = [entry for entry in found if entry.incident.node == node] or found
    if not found:
        cause = msg("ruling.no_outage", "The statement lists no outage of this node at this time.")
        raise InputError(cause, place="occurred_at")
    if len({(entry.incident.node, entry.incident.kind) for entry in found}) > 1:
        cause = msg(
            "ruling.several", "Several outages fit. Give its kind and its node's full name."
        )
        raise InputError(cause, place="kind")
    return found[0]


@transaction.atomic
def rule_on_outage(
    contract: Contract,
    entry: Entry,
    *,
    verdict: str,
    ended_at: datetime | None = None,
    reason: str,
    user: User | None,
) -> Ruling:
    """It replaces any ruling that stands on the same outage."""
    lock_standing(contract)
    incident = entry.incident
    ruling = Ruling(
        contract=contract,
        node=incident.node,
        occurred_at=incident.occurred_at,
        kind=incident.kind,
        cause=incident.cause,
        verdict=_Verdict(verdict),
        ended_at=ended_at and ended_at.astimezone(UTC),
        reason=check_reason(reason),
        made_by=(user.get_full_name() or user.username) if user else "",
        created_by=user,
    )
    outage, earlier = _place(ruling)
    if outage is None:
        cause = msg(
            "ruling.gone", "The logs no longer show this outage. Draw up the statement again."
        )
        raise ClashError(cause)
    _check_end(ruling, outage)
    said = (ruling.verdict, ruling.ended_at, ruling.reason)
    if earlier and said == (earlier[-1].verdict, earlier[-1].ended_at, earlier[-1].reason):
        return earlier[-1]
    with _statements_following(contract, user):
        for each in earlier:
            withdraw(each, reason="Replaced by a later ruling.", user=user)
        ruling.save()
        log_activity(user, "created", ruling, f"{ruling.get_verdict_display()}. {ruling.reason}")
    return ruling


@transaction.atomic
def withdraw_ruling(ruling: Ruling, *, reason: str, user: User | None) -> None:
    lock_standing(ruling.contract)
    with _statements_following(ruling.contract, user):
        withdraw(ruling, reason=reason, user=user)


@transaction.atomic
def reinstate_ruling(ruling: Ruling, *, reason: str, user: User | None) -> None:
    lock_standing(ruling.contract)
    if any(each != ruling for each in _place(ruling)[1]):
        cause = msg("ruling.replaced", "Another ruling stands on this outage. Withdraw it first.")
        raise ClashError(cause)
    with _statements_following(ruling.contract, user):
        reinstate(ruling, reason=reason, user=user)


def _place(ruling: Ruling) -> tuple[Outage | None, list[Ruling]]:
    """Its outage in today's logs, and the rulings that stand on that, oldest first."""
    contract = ruling.contract
    logs = gather(contract.fleet, contract.owner)
    outages = outages_of(logs, gather_events(contract.fleet, contract.owner))
    place = match_rulings(outages, [ruling.record]).keys()
    if not place:
        return None, []
    standing = contract.rulings.filter(withdrawn_at=None).order_by("id")
    same = [each for each in standing if match_rulings(outages, [each.record]).keys() == place]
    return outages[min(place)], same


def _check_end(ruling: Ruling, outage: Outage) -> None:
    contract, end = ruling.contract, ruling.ended_at
    if end is None:
        untimed = not outage.incident.recovered_at and outage.down_until <= ruling.occurred_at
        if ruling.verdict == _Verdict.ENDED or (ruling.verdict == _Verdict.COUNTED and untimed):
            cause = msg("ruling.no_end", "Give the time at which a working node was back.")
            raise InputError(cause, place="ended_at")
        return
    after = datetime.combine(contract.last_day + timedelta(1), time(), ZoneInfo(contract.timezone))
    if ruling.verdict == _Verdict.EXCLUDED:
        cause = msg("ruling.needless_end", "An outage that is excluded takes no end.")
    elif end < ruling.occurred_at:
        cause = msg("ruling.early_end", "This is before the outage began.")
    elif end > after:
        cause = msg("ruling.late_end", "This is after the contract's last day.")
    else:
        check_has_come(end.date(), place="ended_at")
        return
    raise InputError(cause, place="ended_at")


@contextmanager
def _statements_following(contract: Contract, user: User | None) -> Iterator[None]:
    record_grounds(contract)
    before = set(contract.rulings.filter(withdrawn_at=None))
    yield
    if before != set(contract.rulings.filter(withdrawn_at=None)):
        for statement in review_statements(contract):
            if Cause.RULINGS in statement.stale_causes:
                follow_month(contract, statement.month, user)

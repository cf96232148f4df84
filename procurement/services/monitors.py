"""Connects a contract to its monitoring: a collector's token, or a Prometheus to poll."""

import secrets
from datetime import date
from pathlib import Path

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User, digest_of
from clustervet.accounts.reasons import check_reason
from clustervet.errors import InputError
from clustervet.i18n.messages import msg, verbatim
from procurement.models import Contract, Monitor
from procurement.services.contract_lock import lock_contract, lock_standing
from ratings.kit.collect import TOKEN_PREFIX
from ratings.kit.options import KitError
from ratings.kit.prometheus import checked_match
from ratings.kit.web import SourceError, authorization, checked_address
from ratings.models import Evidence
from ratings.services.removal import remove_evidence


def monitor_of(contract: Contract) -> Monitor | None:
    monitor = Monitor.objects.owned_by(contract.owner).filter(contract=contract).first()
    if monitor:
        monitor.contract = contract
    return monitor


def monitor_with(secret: bytes) -> Monitor | None:
    with_contract = Monitor.unscoped.select_related("contract__owner")
    return with_contract.filter(token_digest=digest_of(secret)).first()


@transaction.atomic
def issue_collector_token(contract: Contract, *, user: User | None) -> str:
    """It takes the place of any earlier one, and this is the one time that it can be read."""
    monitor = _connecting(contract)
    monitor.token_key = f"{TOKEN_PREFIX}{secrets.token_hex(6)}"
    secret = monitor.token_key + secrets.token_hex(32)
    monitor.token_digest = digest_of(secret.encode())
    monitor.save()
    log_activity(user, "created", monitor, f"The collector's token {monitor.token_key}")
    return secret


@transaction.atomic
def revoke_collector_token(contract: Contract, *, user: User | None) -> None:
    lock_contract(contract)
    if (monitor := monitor_of(contract)) and monitor.token_digest:
        log_activity(user, "revoked", monitor, f"The collector's token {monitor.token_key}")
        monitor.token_key = monitor.token_digest = ""
        monitor.save()


@transaction.atomic
def start_polling(
    contract: Contract, address: str, *, credentials: Path | None, match: str, step_seconds: int
) -> Monitor:
    """Only a command calls this, since the server fetches no address that a user typed."""
    try:
        address, match = checked_address(address), checked_match(match)
        authorization(credentials)
    except KitError as error:
        raise InputError(verbatim(str(error))) from None
    except SourceError:
        cause = msg("monitor.credentials", "should hold a bearer token, or user:password")
        raise InputError(cause, file=str(credentials)) from None
    monitor = _connecting(contract)
    monitor.address, monitor.match, monitor.step_seconds = address, match, step_seconds
    monitor.credentials_file = str(credentials.absolute()) if credentials else ""
    monitor.save()
    log_activity(None, "changed", monitor, "An operator gave the server a Prometheus to poll.")
    return monitor


@transaction.atomic
def stop_polling(contract: Contract) -> None:
    lock_contract(contract)
    if (monitor := monitor_of(contract)) and monitor.address:
        monitor.address = monitor.credentials_file = monitor.match = ""
        monitor.save()
        log_activity(None, "changed", monitor, "An operator stopped the polling.")


def _connecting(contract: Contract) -> Monitor:
    lock_standing(contract)
    monitor = monitor_of(contract) or Monitor(contract=contract)
    if not monitor.is_connected:
        monitor.connected_at = timezone.now()
    monitor.problem = ""
    if monitor.pk:
        # Another source may have the days for which the last had nothing.
        monitor.days.filter(draft=b"", evidence_ids=[]).delete()
    return monitor


@transaction.atomic
def collect_again(contract: Contract, *, since: date, reason: str, user: User | None) -> None:
    """For days that came from the wrong source. Their files are kept, and stop counting."""
    reason = check_reason(reason)
    lock_standing(contract)
    monitor = monitor_of(contract)
    days = list(monitor.days.filter(day__gte=since).defer("draft", "records")) if monitor else []
    if not (monitor and days):
        cause = msg("monitor.nothing_since", "nothing has been collected since then")
        raise InputError(cause, place="since")
    kept = [pk for day in days for pk in day.evidence_ids]
    for evidence in Evidence.objects.owned_by(contract.owner).filter(pk__in=kept):
        remove_evidence(evidence, reason=reason, user=user)
    monitor.days.filter(day__gte=since).delete()
    standing = monitor.days.exclude(draft=b"", evidence_ids=[])
    monitor.data_until, monitor.nodes = standing.aggregate(last=Max("until"))["last"], []
    monitor.save()
    log_activity(user, "removed", monitor, f"What was collected since {since}. {reason}")

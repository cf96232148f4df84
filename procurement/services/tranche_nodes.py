"""Tells a tranche the names of its nodes."""

from django.db import transaction

from clustervet.accounts.activity import log_activity
from clustervet.accounts.models import User
from clustervet.accounts.reasons import check_reason
from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.intake.hostlists import typed_hosts
from procurement.models import Tranche
from procurement.services.contract_lock import lock_standing
from procurement.services.statements import follow_tranches, record_grounds, review_statements


@transaction.atomic
def name_nodes(tranche: Tranche, *, names: str, reason: str, user: User | None) -> None:
    """With no names, it goes back to those of its acceptance report."""
    reason = check_reason(reason)
    try:
        typed = list(typed_hosts(names))
    except ValueError as error:
        cause = msg("tranche.bad_names", "This {fault}.", fault=str(error))
        raise InputError(cause, place="names") from None
    lock_standing(contract := tranche.contract)
    tranche.refresh_from_db(fields=["typed_names"])
    before = tranche.node_names
    if typed == tranche.typed_names or set(typed) == set(before) != set():
        return
    record_grounds(contract)
    tranche.typed_names = typed
    tranche.save(update_fields=["typed_names"])
    changes = {
        "Added": set(tranche.node_names) - set(before),
        "Removed": set(before) - set(tranche.node_names),
    }
    detail = "".join(f"{verb} {', '.join(sorted(n))}. " for verb, n in changes.items() if n)
    log_activity(user, "corrected", tranche, f"Its nodes. {detail}{reason}")
    review_statements(contract)
    follow_tranches(contract, user)

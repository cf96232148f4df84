from typing import Any

from clustervet.accounts.models import User


def signed(record: Any, user: User | None, reason: str) -> Any:
    """The record, set to note who changed it and why when it is next saved or deleted."""
    record._history_user, record._change_reason = user, reason[:100]
    return record

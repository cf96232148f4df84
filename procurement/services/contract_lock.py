"""The lock under which a contract, and whatever it holds, is changed."""

from clustervet.errors import ClashError
from clustervet.i18n.messages import msg
from procurement.models import Contract


def lock_contract(contract: Contract) -> None:
    """Also reads it again, as it may have changed while the lock was awaited."""
    Contract.unscoped.select_for_update().get(pk=contract.pk)
    contract.refresh_from_db()


def lock_standing(contract: Contract) -> None:
    lock_contract(contract)
    check_stands(contract)


def check_stands(contract: Contract) -> None:
    if contract.is_withdrawn:
        raise ClashError(
            msg("contract.withdrawn", "This contract was withdrawn. Reinstate it first.")
        )

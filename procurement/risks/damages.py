"""What late delivery earns the buyer, in a dossier's forecast and in an acceptance report."""

from dataclasses import dataclass
from decimal import Decimal

from clustervet.money import Money
from procurement.terms.bid import Delivery


@dataclass(frozen=True)
class Damages:
    #: The days that earn them, within the cap.
    days: int
    amount: Money


def delay_damages(
    terms: Delivery, per_gpu_hour: Money, gpus: int, days_late: int
) -> Damages | None:
    """None where the terms state no damages."""
    if terms.delay_damages_percent is None:
        return None
    cap = terms.delay_damages_cap_days
    days = days_late if cap is None else min(days_late, cap)
    fees = per_gpu_hour.amount * gpus * 24 * days
    share = Decimal(str(terms.delay_damages_percent)) / 100
    return Damages(days, Money.total(fees * share, per_gpu_hour.currency))

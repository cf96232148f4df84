"""What a month's service is charged, line by line."""

import numpy as np

from pricing.costing.billing import Bill
from pricing.costing.factors import Factors
from pricing.costing.formulas import Values
from pricing.costing.plan import Plan
from pricing.costing.results import LineKind
from pricing.costing.tariff import Tariff


def invoice_for(plan: Plan, factors: Factors, bill: Bill, use: Values) -> dict[LineKind, Values]:
    fee = bill.owed(use, factors.price)
    return invoice(plan, factors, fee, bill.is_first, bill.is_last, bill.in_term)


def invoice(
    plan: Plan, factors: Factors, fee: Values, is_first: float, is_last: float, in_term: float = 1
) -> dict[LineKind, Values]:
    """A month's invoice, from its GPU fee in the offer's currency."""
    tariff = plan.tariff
    egress = (in_term * tariff.egress + is_last * tariff.exit_egress) * factors.data_volume
    lines = {
        LineKind.GPU: fee * (tariff.exchange * (1 + tariff.premium)),
        LineKind.STORAGE: in_term * tariff.storage * factors.data_volume,
        LineKind.NETWORK: egress + (in_term * tariff.addresses + is_last * tariff.exit_fee),
        LineKind.CONTROL_PLANE: in_term * tariff.control_plane,
    }
    lines[LineKind.SUPPORT] = is_first * tariff.setup_fee + support_on(tariff, sum(lines.values()))
    scale = (1 + tariff.tax) * (factors.exchange if plan.is_foreign else 1.0)
    return {kind: amount * scale for kind, amount in lines.items()}


def support_on(tariff: Tariff, bill: Values) -> Values:
    """For one month's bill."""
    support: Values = 0.0
    share_below = 0.0
    for threshold, share in tariff.support_bands:
        support = support + (share - share_below) * np.maximum(bill - threshold, 0)
        share_below = share
    return support

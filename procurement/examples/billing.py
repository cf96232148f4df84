"""Invented invoices and a renewal brief for the demo's contract."""

import io
from datetime import date, timedelta
from decimal import Decimal

from clustervet.accounts.models import User
from clustervet.jobs.embedded import run_until_idle
from pricing.costing.months import add_months
from procurement.models import Contract
from procurement.services.invoices import upload_invoices
from procurement.services.renewal_briefs import issue_brief

_HEADER = "Invoice,Invoice date,Description,From,To,Quantity,Unit,Unit price,Amount"


def load_example_billing(contract: Contract, user: User) -> None:
    """Two right invoices, and a third that raises the price and bills the rejected tranche."""
    first, second = contract.tranches.all()
    terms = contract.baseline
    price = terms.inputs.bid.price.per_gpu_hour
    assert price is not None
    for number in range(3):
        month = add_months(terms.cost.starts_on, number)
        end = add_months(month, 1)
        lines = [_gpus(1, first.gpus, month, end, price + Decimal("0.15") * (number == 2))]
        if number == 2:
            lines.append(_gpus(2, second.gpus, second.delivered_on or month, end, price))
            lines.append(f"Priority ticket handling,{month},{end - timedelta(1)},1,,450.00,450.00")
        table = "\n".join([_HEADER, *(f"ANT-{number + 101},{end},{line}" for line in lines), ""])
        upload_invoices(
            contract, f"invoice-{month:%Y-%m}.csv", io.BytesIO(table.encode()), user=user
        )
    run_until_idle()
    issue_brief(contract, user=user)


def _gpus(tranche: int, gpus: int, first: date, end: date, price: Decimal) -> str:
    hours = gpus * 24 * (end - first).days
    days = f"{first},{end - timedelta(1)}"
    return f"H100 SXM GPUs (tranche {tranche}),{days},{hours},GPU-hours,{price},{hours * price}"

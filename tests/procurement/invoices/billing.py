"""A contract for 512 GPUs in 64 nodes at $2 a GPU-hour through 2027, and invoices under it.

A month of 30 days has 368,640 GPU-hours, which cost $737,280.
"""

from calendar import monthrange
from datetime import date
from decimal import Decimal
from io import BytesIO

from clustervet.jobs.embedded import run_until_idle
from procurement.models.invoices import check_of
from procurement.services.acceptance import record_delivery
from procurement.services.contracts import enter_contract
from procurement.services.invoices import enter_invoice, typed_line, upload_invoices
from tests.procurement.builders import bid_inputs

APRIL_HOURS = 512 * 720


def sign(user, *, delivered=True, timezone="UTC", tender=None, **changes):
    inputs = bid_inputs(tender=tender, **{"delivery__billing_starts": "delivery"} | changes)
    contract = enter_contract(
        user.organisation,
        inputs.tender,
        inputs.bid,
        signed_on=date(2026, 12, 10),
        timezone=timezone,
    )
    for tranche in contract.tranches.all() if delivered else ():
        record_delivery(tranche, tranche.due_on)
    return contract


def line(description, amount=None, *, month=4, until=None, **more):
    until = until or month
    days = {"first": date(2027, month, 1), "last": date(2027, until, monthrange(2027, until)[1])}
    amount = None if amount is None else Decimal(str(amount))
    return typed_line(**days | {"currency": "USD"} | more, description=description, amount=amount)


def gpus(hours=APRIL_HOURS, price=2, unit="GPU-hours", **more):
    return line(
        "H100 GPUs", quantity=Decimal(hours), unit=unit, unit_price=Decimal(str(price)), **more
    )


def bill(contract, *lines, number=None, **options):
    number = number or f"INV-{contract.invoices.count() + 1}"
    invoice, _ = enter_invoice(contract, number=number, lines=lines, **options)
    run_until_idle()
    return invoice


def upload(contract, content, name="invoice.csv", **options):
    content = content.encode() if isinstance(content, str) else content
    made = upload_invoices(contract, name, BytesIO(content), **options)
    run_until_idle()
    return made


def found(contract):
    """Each finding that does not agree, with its difference."""
    contract.refresh_from_db()
    others = (each for each in check_of(contract).findings if each.outcome != "agrees")
    return [(f.key, f.outcome, f.difference and float(f.difference.amount)) for f in others]


def claimed(contract):
    standing = (c for c in contract.claims.all() if c.stands and not c.replaced_by)
    return {claim.month.month: float(claim.amount.amount) for claim in standing}

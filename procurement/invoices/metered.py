"""Storage, egress and addresses. The contract fixes their price, and not how much is used."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from clustervet.i18n.messages import msg
from pricing.costing.tariff import TB_PER_UNIT
from pricing.terms import StoragePrice
from procurement.invoices.allowance import Allowance
from procurement.invoices.findings import InvoiceFinding
from procurement.invoices.gpu_hours import NEAR
from procurement.invoices.lines import InvoiceLine
from procurement.invoices.other_fees import unpriced
from procurement.invoices.stretches import Charge, Stretch, stretches_of

_ZERO = Decimal(0)
_SIZE = re.compile(r"(?i)(?<![a-z])[gt]i?b(?![a-z])")
_BRIEF = re.compile(r"(?i)hour|hr|day|sec|시간")
_MONTHLY = re.compile(r"(?i)mo|월")
#: Clouds sell these beside a cluster's file system, each at a price of its own.
_OTHER_STORAGE = re.compile(
    r"(?i)snapshot|backup|archive|object|bucket|blob|block|boot|volume|disk|image|transfer"
    r"|스냅샷|백업|오브젝트|블록"
)


def findings(charges: Sequence[Charge], allowance: Allowance) -> Iterator[InvoiceFinding]:
    """For lines of one kind."""
    for stretch in stretches_of(charges):
        products = {line.description.casefold() for line in stretch.lines if line.amount > 0}
        yield from (_on(charge, allowance, alone=len(products) < 2) for charge in stretch.charges)


def _on(charge: Charge, allowance: Allowance, *, alone: bool) -> InvoiceFinding:
    """`alone` where nothing else of its kind is charged for in its days."""
    line, stretch = charge.line, Stretch.of(charge)
    price = allowance.terms_on(line.first).bid.price
    per, each, guessed = "TB", price.egress_per_tb, False
    if line.kind == "addresses":
        per, each = "address", price.address_per_month
    elif line.kind == "storage":
        tier = _tier_named(line, price.storage)
        if tier is None and len(price.storage) > 1:
            return _of_no_tier(stretch, price.storage)
        guessed = tier is None and (not alone or bool(_OTHER_STORAGE.search(line.description)))
        tier = tier or next(iter(price.storage), None)
        per, each = (tier.unit, tier.per_month) if tier else ("", None)
    if each is None:
        return unpriced(stretch)
    units = _units(line, per, each, allowance) if each else line.units or _ZERO
    if line.amount < 0 and (units is None or line.amount > units * each):
        reason = msg("invoice.discount", "It lowers the price of what was billed.")
        return stretch.finding(line.kind, line.label, reason, allowed=_ZERO)
    if units is None:
        reason = msg(
            "invoice.no_quantity",
            "The contract's price is {rate} per {per}, but the line has no quantity in that unit.",
            rate=stretch.rate(each),
            per=per,
        )
        return stretch.finding(line.kind, line.label, reason)
    if guessed and not stretch.is_rounding(line.amount - units * each):
        return _of_no_tier(stretch, price.storage)
    reason = msg(
        "invoice.metered",
        "The contract's price is {rate} per {per}{time}. The quantity is the provider's own.",
        rate=stretch.rate(each),
        per=per,
        time="" if line.kind == "egress" else " a month",
    )
    # A free allowance, or a cheaper product, is no concession to set against an overcharge.
    counts = line.amount < 0 or (alone and line.amount > 0)
    return stretch.finding(line.kind, line.label, reason, allowed=units * each, counts=counts)


def _tier_named(line: InvoiceLine, tiers: Sequence[StoragePrice]) -> StoragePrice | None:
    words = line.description.casefold()
    named = [t for t in tiers if re.search(rf"(?<!\w){re.escape(t.tier.casefold())}(?!\w)", words)]
    return max(named, key=lambda tier: len(tier.tier), default=None)


def _of_no_tier(stretch: Stretch, tiers: Sequence[StoragePrice]) -> InvoiceFinding:
    reason = msg(
        "invoice.no_tier",
        "It may be other storage than the contract prices ({tiers}). If it is not, add the tier's "
        "name to the line's description.",
        tiers=[each.tier for each in tiers],
    )
    return stretch.finding("storage", stretch.lines[0].label, reason)


def _units(line: InvoiceLine, per: str, each: Decimal, allowance: Allowance) -> Decimal | None:
    """In the unit that the contract prices, times the months for which they were held."""
    if not line.units or _BRIEF.search(line.unit):
        return None
    units, named = line.units, None if per == "address" else _SIZE.search(line.unit)
    if named:
        sizes = {name.casefold(): Decimal(str(size)) for name, size in TB_PER_UNIT.items()}
        units *= sizes[named[0].casefold()] / sizes[per.casefold()]
    if line.kind != "egress":
        months = sum((day.share for day in allowance.days(line.first, line.last)), _ZERO)
        # Part of a month may be prorated, and a quantity in TB-months has the time in it already.
        whole = Decimal(max(round(months), 1))
        spans = (whole, months, Decimal(1) if _MONTHLY.search(line.unit) else whole)
        billed = line.amount / (units * each)
        units *= min(spans, key=lambda span: abs(span - billed))
    return units if named or each / NEAR <= line.amount / units <= each * NEAR else None
